"""/files: the documents, tables and transcripts that the user sent."""

import asyncio
from typing import Any

from assistant.commands.showing import day_of, offer, show
from assistant.openings import says_yes, without_yes
from assistant.session import Confirmation, Session
from core.texts import Problem
from tools.files import SentFile, size_text

_SHOWN = 50


async def files(session: Session, argument: str) -> None:
    verb, _, name = without_yes(argument).partition(" ")
    if verb.lower() == "remove":
        await _ask_to_remove(session, name.strip(), says_yes(argument))
    else:
        await _list(session, argument.strip())


async def _list(session: Session, part: str) -> None:
    say = session.reporter.say
    found = await asyncio.to_thread(session.person.files.listing, part)
    if not found:
        show(session, say("file_unknown", name=part[:80]) if part else say("files_none"))
        return
    more = [say("files_more", count=len(found) - _SHOWN)] if len(found) > _SHOWN else []
    show(session, *(_line(session, file) for file in found[:_SHOWN]), *more, "", say("files_hint"))


async def _ask_to_remove(session: Session, name: str, confirmed: bool) -> None:
    person = session.person
    await person.memory.actions.withdraw("remove_file")  # a bare /yes must never confirm an earlier request
    if not name:
        raise Problem("usage", usage=Problem("usage_files"))
    path = await asyncio.to_thread(person.files.find, name)
    if confirmed:
        await _remove(session, {"name": path.name})
        return
    file = await asyncio.to_thread(SentFile.at, path)
    session.reporter.notice("files_remove_ask", file=_line(session, file))
    action = await person.memory.actions.propose("remove_file", {"name": path.name})
    offer(session, "remove", f"/yes {action}")
    offer(session, "cancel", f"/no {action}")


async def _remove(session: Session, details: dict[str, Any]) -> None:
    await asyncio.to_thread(session.person.files.remove, details["name"])
    session.reporter.notice("files_removed", name=details["name"])


def _line(session: Session, file: SentFile) -> str:
    return f"{file.name} ({size_text(file.size, session.reporter.language)}, {day_of(session, file.time)})"


CONFIRMATIONS: dict[str, Confirmation] = {"remove_file": _remove}
