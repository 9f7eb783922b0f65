"""/mcp: the MCP servers that the helper can use, and the tokens of programs that can use the assistant."""

import asyncio
import json
import re
from typing import Any

from assistant import web_address
from assistant.commands.command import Command, UsageError, on_yes
from assistant.commands.replies import day_of
from assistant.turn.direct_errand import says_yes, without_yes
from assistant.user.context import Context
from core.errors import Problem
from core.loop import together
from core.redaction import without_keys
from memory.accounts.tokens import LONGEST_LABEL, Token, Tokens
from tools.mcp.remote_tools import RemoteTool
from tools.mcp.server_config import ServerConfig
from tools.text import one_line

_MOST_TOOLS = 50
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
    if not (match := _ADD.fullmatch(without_yes(given))):
        raise UsageError("mcp_usage_add")
    name, url, header, key = (part.strip(_QUOTES) for part in match.groups(""))
    if without_keys(name) != name:
        raise UsageError("mcp_usage_add")
    key = " ".join(key.split())
    headers = {header or "Authorization": key if header or " " in key else f"Bearer {key}"} if key else {}
    about = ServerConfig(name, url=url, headers=headers).without_secrets(about)
    server, old = await context.user.servers.prepare(name, url, headers, about)
    if old and not says_yes(given):
        context.reporter.notice("mcp_replace_asked", name=old.name, old=old.where, new=server.where)
        await context.ask_to_confirm(
            "mcp_server", await context.user.servers.saved.seal(server), "mcp_replace"
        )
    else:
        await _connect(context, server)
    if key:
        context.reporter.notice("mcp_key_kept")


@on_yes("mcp_server")
async def _replace(context: Context, details: dict[str, Any]) -> None:
    server = await context.user.servers.saved.unseal(**details)
    if server is None:
        raise Problem("mcp_replace_lapsed", name=details["name"])
    await _connect(context, server)


async def _connect(context: Context, server: ServerConfig) -> None:
    context.reporter.progress("mcp_connecting", name=server.name)
    tools = await context.user.servers.add(server)
    context.reporter.notice("mcp_added", name=server.name, **_counts(tools))


async def _remove(context: Context, name: str) -> None:
    context.reporter.notice("mcp_removed", name=(await context.user.servers.remove(name)).name)


async def _check(context: Context, name: str) -> None:
    servers, reporter = context.user.servers, context.reporter
    found = await servers.read()

    async def check(server: ServerConfig) -> str:
        reporter.progress("mcp_connecting", name=server.name)
        try:
            tools = await servers.list_tools(server)
        except Problem as problem:
            return problem.say(reporter.language)
        lines = [reporter.say("mcp_works", name=server.name, **_counts(tools))]
        if name:
            lines += [
                reporter.say("mcp_tool_reads" if tool.read_only else "mcp_tool_asks", name=tool.name)
                for tool in tools[:_MOST_TOOLS]
            ]
            lines += [reporter.say("and_more", count=len(tools) - _MOST_TOOLS)] if tools[_MOST_TOOLS:] else []
        return "\n".join(lines)

    lines = await together(map(check, [await servers.named(name)] if name else found.servers))
    lines += [problem.say(reporter.language) for problem in found.problems]
    context.reporter.show(*lines or [reporter.say("mcp_none")])


def _counts(tools: list[RemoteTool]) -> dict[str, int]:
    return {"count": len(tools), "reading": sum(tool.read_only for tool in tools)}


async def _token(context: Context, argument: str) -> None:
    verb, which = _first_word(argument)
    if verb in ("revoke", "remove", "delete"):
        await _revoke(context, which)
        return
    if verb == "list":
        await _list(context, "")
        return
    # After "#" even "list" or "revoke all" is only a name.
    label = " ".join(without_keys(which if verb == "#" else argument).split())
    if len(label) > LONGEST_LABEL:
        raise Problem("mcp_token_long_name", limit=LONGEST_LABEL)
    settings = context.settings
    try:
        origin = await asyncio.to_thread(web_address.find, settings)
    except Problem:  # `serve` is not running yet
        origin = web_address.origin("http", settings.web_address, settings.web_port)
    number, token = await _tokens(context).make(one_line(label, LONGEST_LABEL))
    server = {"type": "http", "url": f"{origin}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
    config = json.dumps({"mcpServers": {"zapiski": server}}, indent=2)
    context.reporter.reveal(f"{context.reporter.say('mcp_token_made', number=number)}\n\n{config}", config)


async def _revoke(context: Context, which: str) -> None:
    """By its number, by a name that no other has, or all."""
    if not which:
        raise UsageError("mcp_usage_token")
    tokens = _tokens(context)
    if which.lower() == "all":
        context.reporter.notice("mcp_tokens_revoked", count=await tokens.revoke(None))
        return
    made = await tokens.all()
    meant = [t for t in made if which.casefold() == (str(t.id) if which.isdecimal() else t.label.casefold())]
    if len(meant) != 1:
        raise Problem("mcp_token_namesakes" if meant else "mcp_token_unknown")
    await tokens.revoke(meant[0].id)
    context.reporter.notice("mcp_token_revoked", name=meant[0].label or meant[0].id)


def _tokens(context: Context) -> Tokens:
    return Tokens(context.user.memory.database, context.user.memory.user)


def _token_line(context: Context, token: Token) -> str:
    dates = context.reporter.say(
        "mcp_token_used" if token.used else "mcp_token_unused",
        made=day_of(context, token.made),
        used=token.used and day_of(context, token.used),
    )
    return f"{token.id}. {token.label} ({dates})" if token.label else f"{token.id}. {dates}"
