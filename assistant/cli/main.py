"""The `zapiski` command. Each subcommand imports what it needs, so that --help is instant."""

import io
import logging
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from core.errors import Problem

if TYPE_CHECKING:
    from assistant.cli.subcommands import Subcommands
    from assistant.settings import Settings

_JSON = click.option("--json", "as_json", is_flag=True, help="Read and write JSON Lines.")
_FROM = click.option("--from", "first", metavar="DAY", help="The first day, such as 2026-03-01.")
_TO = click.option("--to", "last", metavar="DAY", help="The last day, included.")
_USER = click.option("--user", metavar="TELEGRAM_ID", default="", help="For this user instead of the owner.")


def _with_settings(action: Callable[["Settings"], None], first_run: bool = False, cwd: bool = True) -> None:
    from assistant import settings

    os.umask(0o077)  # our files hold a diary, so only their owner may read them
    for stream in (sys.stdout, sys.stderr):  # under cron or systemd the locale may be ASCII
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        current = settings.load(cwd=cwd)
        if first_run and sys.stdin.isatty():
            from assistant import models
            from assistant.cli.first_run import ask_for_key

            current = current if models.choose(current) else ask_for_key(current)
    except Problem as problem:
        _fail(problem.say(settings.system_language()), 2)
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    # Not the SDKs' own loggers: their debug lines hold message text.
    for package in ("assistant", "helper", "tools", "memory", "core"):
        logging.getLogger(package).setLevel(current.log_level)
    try:
        action(current)
    except Problem as problem:
        _fail(problem.say(current.language), 1)


def _run(
    action: Callable[["Subcommands"], Awaitable[Any]], first_run: bool = False, cwd: bool = True
) -> None:
    _with_settings(lambda settings: _start(settings, action), first_run, cwd)


def _start(settings: "Settings", action: Callable[["Subcommands"], Awaitable[Any]]) -> None:
    from assistant.cli.process import tune_process

    tune_process()
    import asyncio

    from assistant.cli.subcommands import open_subcommands

    async def run() -> None:
        async with open_subcommands(settings) as cli:
            await action(cli)

    asyncio.run(run())


def _ask(text: str, files: tuple[Path, ...] = ()) -> None:
    from assistant.cli import ipc_client

    def ask(settings: "Settings") -> None:
        # A file may be one that only this process can read, such as a pipe.
        if files or not ipc_client.ask(settings, text):
            _start(settings, lambda cli: cli.ask(text, files))

    _with_settings(ask)


def _fail(text: str, status: int) -> NoReturn:
    click.echo(text, err=True)
    sys.exit(status)


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="zapiski", prog_name="zapiski")
@click.pass_context
def main(context: click.Context) -> None:
    """A personal assistant that remembers. With no command, it opens the chat."""
    if context.invoked_subcommand is None:
        _run(lambda cli: cli.chat(as_json=False), first_run=True)


@main.command()
@_JSON
def chat(as_json: bool) -> None:
    """Chat. Piped input is one message on each line."""
    _run(lambda cli: cli.chat(as_json))


@main.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.option("--file", "files", multiple=True, type=click.Path(path_type=Path), help="Send this file too.")
@click.argument("text", nargs=-1, type=click.UNPROCESSED)
def ask(text: tuple[str, ...], files: tuple[Path, ...]) -> None:
    """Send one message or slash command. A lone - reads it from standard input."""
    from core.decoding import decode

    if not text and not files:
        raise click.UsageError("Missing argument 'TEXT...'.")
    message = decode(sys.stdin.buffer.read()) if text == ("-",) else " ".join(text)
    _ask(message, files)


@main.command()
def serve() -> None:
    """Run the Telegram bot, the web app, reminders and daily backups."""
    _run(lambda cli: cli.serve())


@main.command()
@click.argument("query", nargs=-1)
@click.option(
    "--budget", type=click.IntRange(1), help="The most tokens to return (default: 500, or 2,000 with --deep)."
)
@click.option("--deep", is_flag=True, help="Have the helper pick the messages, as the `recall` tool does.")
@_JSON
def recall(query: tuple[str, ...], budget: int | None, deep: bool, as_json: bool) -> None:
    """Show what memory would hand the model. Without QUERY, read one on each line."""
    _run(lambda cli: cli.recall(" ".join(query), budget, deep, as_json))


@main.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--me", metavar="NAME", default="", help="Which speaker is you, when the file does not say.")
@click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy", "ymd"], case_sensitive=False),
    help="For WhatsApp dates such as 03/04/25, when the file does not show it.",
)
@click.option("--facts", is_flag=True, help="Also have the helper look for facts. The cost is shown first.")
@click.option("--yes", is_flag=True, help="Accept that cost.")
@_USER
def import_history(file: Path, me: str, date_order: str | None, facts: bool, yes: bool, user: str) -> None:
    """Bring in old chats: a Telegram Desktop, WhatsApp, ChatGPT or Claude export, or JSON Lines."""
    _run(lambda cli: cli.import_history(file, me, date_order or "", facts, yes, user))


@main.command()
@click.argument("folder", type=click.Path(path_type=Path), required=False)
@_USER
def export(folder: Path | None, user: str) -> None:
    """Write all that is stored as JSON and Markdown, into a new folder."""
    _run(lambda cli: cli.export(folder, user))


@main.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--yes", is_flag=True, help="Replace FILE if it exists.")
def backup(file: Path, yes: bool) -> None:
    """Save everyone's data in one file, such as zapiski.tar.gz. Keys are left out."""
    from assistant.cli.backup import back_up

    _with_settings(lambda settings: back_up(settings, file, yes))


@main.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--yes", is_flag=True, help="Replace the data that is here.")
def restore(file: Path, yes: bool) -> None:
    """Bring back a backup, into whichever database is set."""
    from assistant.cli.backup import restore_backup

    _with_settings(lambda settings: restore_backup(settings, file, yes))


@main.command()
def doctor() -> None:
    """Check the set-up, and say how to mend it. Each model is sent one short request."""
    import asyncio

    from assistant.cli.doctor.run import examine

    _with_settings(lambda settings: sys.exit(0 if asyncio.run(examine(settings)) else 1))


@main.command()
def mcp() -> None:
    """Be an MCP server on standard input and output."""
    # A coding assistant starts it inside any repository, whose .env could name commands to run.
    _run(lambda cli: cli.mcp(), cwd=False)


@main.command()
def cost() -> None:
    """Show what has been spent today and this month."""
    _ask("/cost")


@main.group()
def books() -> None:
    """The library."""


@books.command("sync")
def sync_books() -> None:
    """Index new and changed books, and drop those that are gone."""
    _run(lambda cli: cli.list_books(sync=True))


@books.command("list")
def list_books() -> None:
    """List the books, and the files that could not be read."""
    _run(lambda cli: cli.list_books(sync=False))


@books.command("search")
@click.argument("query", nargs=-1, required=True)
@click.option("--book", default="", help="Only in this book. Part of its title is enough.")
@click.option("--author", default="", help="Only in this author's books.")
@click.option("--folder", default="", help="Only in this subfolder.")
@_JSON
def search_books(query: tuple[str, ...], as_json: bool, **within: str) -> None:
    """Find passages, best first."""
    _run(lambda cli: cli.search_books(" ".join(query), as_json, within))


@main.group()
def journal() -> None:
    """The journal."""


@journal.command()
@_FROM
@_TO
@_JSON
def entries(first: str | None, last: str | None, as_json: bool) -> None:
    """Print the entries as they were read."""
    _run(lambda cli: cli.entries(first, last, as_json))


@journal.command()
@_FROM
@_TO
@_JSON
def patterns(first: str | None, last: str | None, as_json: bool) -> None:
    """Print what goes with what, on the same day and the next, strongest first."""
    _run(lambda cli: cli.patterns(first, last, as_json))
