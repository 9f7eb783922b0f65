"""/mcp: the MCP servers that the helper can use, and the tokens of programs that can use the assistant."""

import asyncio
import json
import re

from assistant import web_address
from assistant.commands.command import Command, UsageError, number_in
from assistant.commands.replies import day_of
from assistant.user.context import Context
from core.errors import Problem
from core.loop import together
from core.redaction import without_keys
from memory.accounts.tokens import Token, Tokens
from tools.mcp.remote_tools import RemoteTool
from tools.mcp.server_config import ServerConfig
from tools.text import one_line

_QUOTES = "\"'`«»“”‘’<>"
_ADD = re.compile(r"(\S+)\s+(\S+)(?:\s+(?:([\w-]+):\s+)?((?:(?i:bearer|basic|token)\s+)?\S+))?")


@Command("mcp", "mcp", secret_argument=True, takes_key=True)
async def mcp(context: Context, argument: str) -> None:
    """No reply repeats what was typed, which may hold a key in any position."""
    verb, rest = _first_word(argument)
    handlers = {"": _list, "list": _list, "add": _add, "remove": _remove, "check": _check, "token": _token}
    if verb not in handlers:
        raise UsageError
    await handlers[verb](context, rest)


def _first_word(argument: str) -> tuple[str, str]:
    word, rest = [*argument.split(maxsplit=1), "", ""][:2]
    return word.lower(), rest.strip()


async def _list(context: Context, _: str) -> None:
    servers, say = context.user.servers, context.reporter.say
    found, made = await servers.read(), await _tokens(context).all()
    lines = [say("mcp_heading" if found.servers else "mcp_none")]
    for server in found.servers:
        where = f"{server.where}, {say('mcp_from_file')}" if server.from_file else server.where
        lines.append(f"• {server.name} ({where})" + (f": {server.about}" if server.about else ""))
    lines += [problem.say(context.reporter.language) for problem in found.problems]
    if made:
        lines += ["", say("mcp_tokens_heading"), *(_token_line(context, token) for token in made)]
    lines += ["", say("mcp_how", usage=Problem("mcp_usage_add"))]
    context.reporter.show(*lines, say("mcp_how_file", path=servers.file) if servers.file else "")


async def _add(context: Context, argument: str) -> None:
    # A key may itself begin with "#", and must not be taken for the description, which models see.
    mark = re.search(r"\s#(?!\S)", argument) or re.search(r"\s#", argument)
    given, about = (
        (argument[: mark.start()].rstrip(), argument[mark.end() :].strip()) if mark else (argument, "")
    )
    if not (match := _ADD.fullmatch(given)):
        raise UsageError("mcp_usage_add")
    name, url, header, key = (part.strip(_QUOTES) for part in match.groups(""))
    if without_keys(name) != name:
        raise UsageError("mcp_usage_add")
    key = " ".join(key.split())
    headers = {header or "Authorization": key if header or " " in key else f"Bearer {key}"} if key else {}
    about = ServerConfig(name, url=url, headers=headers).without_secrets(about)
    context.reporter.progress("mcp_connecting", name=one_line(name, 40))
    tools = await context.user.servers.add(name, url, headers, about)
    context.reporter.notice("mcp_added", name=name, **_counts(tools))
    if key:
        context.reporter.notice("mcp_key_kept")


async def _remove(context: Context, name: str) -> None:
    context.reporter.notice("mcp_removed", name=(await context.user.servers.remove(name)).name)


async def _check(context: Context, name: str) -> None:
    servers, reporter = context.user.servers, context.reporter
    found = await servers.read()

    async def check(server: ServerConfig) -> str:
        reporter.progress("mcp_connecting", name=server.name)
        try:
            return reporter.say("mcp_works", name=server.name, **_counts(await servers.list_tools(server)))
        except Problem as problem:
            return problem.say(reporter.language)

    lines = await together(map(check, [await servers.named(name)] if name else found.servers))
    lines += [problem.say(reporter.language) for problem in found.problems]
    context.reporter.show(*lines or [reporter.say("mcp_none")])


def _counts(tools: list[RemoteTool]) -> dict[str, int]:
    return {"count": len(tools), "reading": sum(tool.read_only for tool in tools)}


async def _token(context: Context, argument: str) -> None:
    verb, which = _first_word(argument)
    if verb in ("revoke", "remove", "delete"):
        number = None if which.lower() == "all" else number_in(which, "mcp_usage_token")
        if not (count := await _tokens(context).revoke(number)):
            raise Problem("mcp_token_unknown")
        context.reporter.notice("mcp_tokens_revoked", count=count)
        return
    if verb == "list":
        await _list(context, "")
        return
    settings = context.settings
    try:
        origin = await asyncio.to_thread(web_address.find, settings)
    except Problem:  # `serve` is not running yet
        origin = web_address.origin("http", settings.web_address, settings.web_port)
    number, token = await _tokens(context).make(one_line(without_keys(argument), 60))
    server = {"type": "http", "url": f"{origin}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
    config = json.dumps({"mcpServers": {"zapiski": server}}, indent=2)
    context.reporter.show(context.reporter.say("mcp_token_made", number=number), "", config)


def _tokens(context: Context) -> Tokens:
    return Tokens(context.user.memory.database, context.user.memory.user)


def _token_line(context: Context, token: Token) -> str:
    dates = context.reporter.say(
        "mcp_token_used" if token.used else "mcp_token_unused",
        made=day_of(context, token.made),
        used=token.used and day_of(context, token.used),
    )
    return f"{token.id}. {token.label} ({dates})" if token.label else f"{token.id}. {dates}"
