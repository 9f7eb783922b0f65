"""The gate that every call to another service passes."""

import json
import re
from dataclasses import dataclass
from typing import Any

from core.events import Choice
from helper.digest import WAITING
from helper.errand import Errand

_LONGEST = 12_000  # characters that a person can be asked to look over


@dataclass(frozen=True)
class Call:
    kind: str  # of the confirmation that makes the call after a yes
    target: dict[str, str]  # who gets it, for that confirmation and for the question
    arguments: str | dict[str, Any]
    changes: bool = False  # it may change something there, so it always needs a yes


async def hold(errand: Errand, call: Call) -> str | None:
    """None if the call may go. Otherwise the user has been asked, and this is the tool's result."""
    shown = _visible(call.arguments)
    text = re.sub(r"\\(u....|.)", " ", shown)  # an escape would stick to the next word
    if not (call.changes or await errand.view.could_leak(text, errand.services.memory.index.likeness)):
        errand.view.add_public(text)
        return None
    if len(shown) > _LONGEST:
        return "Error: the arguments are too long for the user to check. Do it in smaller steps."
    # As text, because MySQL would reorder the fields of an object.
    details = {**call.target, "arguments": shown, "read_only": not call.changes, "message": errand.message}
    if not errand.conversation.persistent:  # the question is in no archive
        details["question"] = errand.words
    if details not in errand.held:
        errand.held.append(details)
        confirmation, reporter = await errand.conversation.propose(call.kind, details), errand.reporter
        question = "mcp_call_asked" if call.changes else f"{call.kind}_leak_asked"
        reporter.notice(question, number=confirmation, arguments=shown, **call.target)
        reporter.emit(Choice(f"{reporter.say('confirm')} ({confirmation})", f"/yes {confirmation}"))
        reporter.emit(Choice(f"{reporter.say('cancel')} ({confirmation})", f"/no {confirmation}"))
    errand.digest.waiting = True
    return f"{WAITING} Do not try it another way."


def _visible(arguments: str | dict[str, Any]) -> str:
    """JSON in which nothing can hide: invisible characters, and those that reorder text, are escaped."""
    text = json.dumps(arguments, ensure_ascii=False, indent=2)
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)
