"""Saying yes or no to a stored action."""

from typing import Any

from assistant.commands import books, files, forgetting, outward, planning, talking
from assistant.session import Confirmation, Session
from assistant.turn import announce
from core.texts import Problem

_AGREEMENTS = ("yes", "ok", "okay", "sure", "go on", "go ahead", "да", "ок", "давай", "продолжай", "ага")


async def _write_note(session: Session, details: dict[str, Any]) -> None:
    version = await session.person.memory.notes.write(details["number"], details["text"], details["message"])
    announce(version, session.reporter)


CONFIRMATIONS: dict[str, Confirmation] = {
    "note": _write_note,
    "reading": talking.read_at_a_cost,
    "forget": forgetting.confirmed,
    **planning.CONFIRMATIONS,
    **outward.CONFIRMATIONS,
    **books.CONFIRMATIONS,
    **files.CONFIRMATIONS,
}


async def yes(session: Session, argument: str) -> None:
    kind, details = await _take(session, argument)
    await CONFIRMATIONS[kind](session, details)


async def no(session: Session, argument: str) -> None:
    await _take(session, argument)
    session.reporter.notice("cancelled")


async def _take(session: Session, argument: str) -> tuple[str, dict[str, Any]]:
    valid = not argument or (argument.isdecimal() and len(argument) < 12)
    action = await session.person.memory.actions.take(int(argument) if argument else None) if valid else None
    if action is None:
        raise Problem("nothing_to_confirm")
    return action


async def in_words(session: Session) -> bool:
    """Take a plain "yes" as the answer, when the question about a cost is the last thing that was said."""
    incoming, memory = session.incoming, session.person.memory
    if incoming.forwarded_from is not None or incoming.text.lower().strip(" .!") not in _AGREEMENTS:
        return False
    waiting, said = await memory.actions.latest(), await memory.archive.latest("user")
    if not said or waiting != ("reading", {"message": said.id}):
        return False
    await yes(session, "")
    return True
