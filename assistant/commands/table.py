"""All the commands of this package. `python -m assistant.commands.table` prints the manual's table."""

import difflib
import importlib
import pkgutil
import re
from typing import get_args

import assistant.commands
from assistant.commands.command import Command, Page, UsageError, commands
from assistant.user.context import Context
from core.errors import Problem
from memory.sql.database import OWNER

_COMMAND = re.compile(r"/([A-Za-z]+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL)


@Command("help", "commands", "reads")
async def show_help(context: Context, argument: str) -> None:
    reporter = context.reporter
    lines = [
        f"{each.usage(reporter.language)} — {each.help(reporter.language)}" for each in COMMANDS.values()
    ]
    reporter.show(reporter.say("help_intro"), "", *lines)


def _load() -> dict[str, Command]:
    for module in pkgutil.iter_modules(assistant.commands.__path__):
        if module.name not in ("table", "for_model"):  # these two use the table
            importlib.import_module(f"assistant.commands.{module.name}")

    def place(name: str) -> tuple[int, str]:
        command, handler = commands[name]
        return get_args(Page).index(command.page), handler.__code__.co_filename

    return {name: commands[name][0] for name in sorted(commands, key=place)}


COMMANDS = _load()


def recognise(text: str) -> tuple[str, str] | None:
    """The command's name and argument. A path such as /etc/hosts is an ordinary message."""
    match = _COMMAND.fullmatch(text)
    return (match[1].lower(), match[2] or "") if match else None


async def run(context: Context, name: str, argument: str) -> None:
    name = "help" if name == "start" else name
    if name not in COMMANDS:
        near = difflib.get_close_matches(name, COMMANDS, 1)
        raise Problem("command_unknown", name=name[:40], meant=near[0] if near else "help")
    command, handler = commands[name]
    if command.owner_only and context.user.memory.user != OWNER:
        raise Problem("owner_only")
    if context.incoming.attachments and not command.takes_files:
        context.reporter.notice("attachment_unused", command=name)
    try:
        await handler(context, argument)
    except UsageError as error:
        raise Problem("usage", usage=Problem(error.usage or f"usage_{name}")) from None


def manual_table() -> str:
    lines = ["| Command | Does | More |", "|---|---|---|"]
    for command in COMMANDS.values():
        usage = command.usage("en").replace("|", r"\|")
        page = "" if command.page == "commands" else f"[{command.page}]({command.page}.md)"
        lines.append(f"| `{usage}` | {command.help('en')} | {page} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(manual_table())
