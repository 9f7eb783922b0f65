"""Counts the tries at a turn that ended with the death of the process."""

from dataclasses import dataclass
from datetime import datetime

from core import clock
from memory.sql.schema import calls, inbox, messages
from memory.sql.store import Rows, Store, writes

_IN_BACKGROUND = ("facts", "summary", "cards")  # calls that say nothing of what a turn was doing


@dataclass(frozen=True)
class Deaths:
    total: int = 0
    at_work: int = 0  # the latest in a row at which the turn was neither waiting for a model nor answered


class Tries(Store):
    """The counts are in the payload of the turn's first row in the inbox, and go when it is answered."""

    @writes
    def begin(self, db: Rows, row: int) -> None:
        _note(db, row, began=clock.now().isoformat())

    @writes
    def end(self, db: Rows, row: int) -> None:
        """The process has outlived the try."""
        _note(db, row, began=None)

    @writes
    def count(self, db: Rows, row: int, archive_key: str) -> Deaths:
        """A try that began and never ended is one more death."""
        payload = db.get(inbox, row).payload or {}
        deaths = Deaths(**payload.get("deaths", {}))
        if began := payload.get("began"):
            idle = _was_waiting(db, datetime.fromisoformat(began)) or _is_answered(db, archive_key)
            deaths = Deaths(deaths.total + 1, 0 if idle else deaths.at_work + 1)
            _note(db, row, began=None, deaths=vars(deaths))
        return deaths


def _note(db: Rows, row: int, **fields: object) -> None:
    if (found := db.get(inbox, row)) and found.payload:
        db.change(inbox, inbox.c.id == row, payload=found.payload | fields)


def _was_waiting(db: Rows, since: datetime) -> bool:
    """The ledger records a call before it is made, and settles it when it ends."""
    its_own = calls.c.created_at >= since, calls.c.purpose.not_in(_IN_BACKGROUND)
    return db.first(calls, *its_own, ~calls.c.settled) is not None


def _is_answered(db: Rows, key: str) -> bool:
    if not (asked := db.first(messages, messages.c.key == key)):
        return False
    turn = messages.c.conversation_id == asked.conversation_id, messages.c.turn_id == asked.id
    return (
        db.first(messages, *turn, messages.c.role == "assistant", messages.c.position.is_not(None))
        is not None
    )
