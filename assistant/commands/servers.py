"""/mcp: the MCP servers that the helper can use, and the tokens of programs that can use the assistant."""

import asyncio
import json
import re

from assistant import intake
from assistant.channels.mcp.tokens import Token, Tokens
from assistant.channels.web import address
from assistant.commands.showing import day_of, number_in, show
from assistant.session import Command, Session
from core.loop import together
from core.texts import Problem
from tools.mcp.entries import Entry, one_line
from tools.mcp.offers import Offer

_QUOTES = "\"'`«»“”‘’<>"
_ADD = re.compile(r"(\S+)\s+(\S+)(?:\s+(?:([\w-]+):\s+)?((?:(?i:bearer|basic|token)\s+)?\S+))?")


async def mcp(session: Session, argument: str) -> None:
    """No reply repeats what was typed, which may hold a key in any position."""
    action, rest = _first_word(argument)
    actions = {"": _list, "list": _list, "add": _add, "remove": _remove, "check": _check, "token": _token}
    if action not in actions:
        raise Problem("usage", usage=Problem("usage_mcp"))
    await actions[action](session, rest)


def _first_word(argument: str) -> tuple[str, str]:
    word, rest = [*argument.split(maxsplit=1), "", ""][:2]
    return word.lower(), rest.strip()


async def _list(session: Session, _: str) -> None:
    servers, say = session.person.servers, session.reporter.say
    found, made = await servers.read(), await _tokens(session).all()
    lines = [say("mcp_heading" if found.entries else "mcp_none")]
    for entry in found.entries:
        where = f"{entry.where}, {say('mcp_from_file')}" if entry.from_file else entry.where
        lines.append(f"• {entry.name} ({where})" + (f": {entry.about}" if entry.about else ""))
    lines += [problem.say(session.reporter.language) for problem in found.problems]
    if made:
        lines += ["", say("mcp_tokens_heading"), *(_token_line(session, token) for token in made)]
    lines += ["", say("mcp_how", usage=Problem("mcp_usage_add"))]
    show(session, *lines, say("mcp_how_file", path=servers.file) if servers.file else "")


async def _add(session: Session, argument: str) -> None:
    # A key may itself begin with "#", and must not be taken for the description, which models see.
    mark = re.search(r"\s#(?!\S)", argument) or re.search(r"\s#", argument)
    given, about = (
        (argument[: mark.start()].rstrip(), argument[mark.end() :].strip()) if mark else (argument, "")
    )
    if not (match := _ADD.fullmatch(given)):
        raise Problem("usage", usage=Problem("mcp_usage_add"))
    name, url, header, key = (part.strip(_QUOTES) for part in match.groups(""))
    if intake.without_keys(name) != name:
        raise Problem("usage", usage=Problem("mcp_usage_add"))
    key = " ".join(key.split())
    headers = {header or "Authorization": key if header or " " in key else f"Bearer {key}"} if key else {}
    about = Entry(name, url=url, headers=headers).without_secrets(about)
    session.reporter.progress("mcp_connecting", name=one_line(name, 40))
    offers = await session.person.servers.add(name, url, headers, about)
    session.reporter.notice("mcp_added", name=name, **_counts(offers))
    if key:
        session.reporter.notice("mcp_key_kept")


async def _remove(session: Session, name: str) -> None:
    session.reporter.notice("mcp_removed", name=(await session.person.servers.remove(name)).name)


async def _check(session: Session, name: str) -> None:
    servers, reporter = session.person.servers, session.reporter
    found = await servers.read()

    async def check(entry: Entry) -> str:
        reporter.progress("mcp_connecting", name=entry.name)
        try:
            return reporter.say("mcp_works", name=entry.name, **_counts(await servers.offers(entry)))
        except Problem as problem:
            return problem.say(reporter.language)

    lines = await together(map(check, [await servers.named(name)] if name else found.entries))
    lines += [problem.say(reporter.language) for problem in found.problems]
    show(session, *lines or [reporter.say("mcp_none")])


def _counts(offers: list[Offer]) -> dict[str, int]:
    return {"count": len(offers), "reading": sum(offer.read_only for offer in offers)}


async def _token(session: Session, argument: str) -> None:
    action, which = _first_word(argument)
    if action in ("revoke", "remove", "delete"):
        number = None if which.lower() == "all" else number_in(which, "mcp_usage_token")
        if not (count := await _tokens(session).revoke(number)):
            raise Problem("mcp_token_unknown")
        session.reporter.notice("mcp_tokens_revoked", count=count)
        return
    if action == "list":
        await _list(session, "")
        return
    settings = session.runtime.settings
    try:
        origin = await asyncio.to_thread(address.find, settings)
    except Problem:  # `serve` is not running yet
        origin = address.origin("http", settings.web_address, settings.web_port)
    number, token = await _tokens(session).make(one_line(intake.without_keys(argument), 60))
    server = {"type": "http", "url": f"{origin}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
    config = json.dumps({"mcpServers": {"zapiski": server}}, indent=2)
    show(session, session.reporter.say("mcp_token_made", number=number), "", config)


def _tokens(session: Session) -> Tokens:
    return Tokens(session.runtime.database, session.person.memory.user)


def _token_line(session: Session, token: Token) -> str:
    dates = session.reporter.say(
        "mcp_token_used" if token.used else "mcp_token_unused",
        made=day_of(session, token.made),
        used=token.used and day_of(session, token.used),
    )
    return f"{token.id}. {token.label} ({dates})" if token.label else f"{token.id}. {dates}"


COMMANDS: dict[str, Command] = {"mcp": mcp}
