"""Confirmations: actions that wait for /yes. They are stored, so nothing waits in memory or holds a lock.

Each belongs to the topic in which it was asked.
"""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from core import clock, trace
from memory import topics
from memory.sql.schema import actions
from memory.sql.store import Condition, Rows, Store, reads, writes

LIFETIME = timedelta(minutes=30)


class Confirmation(NamedTuple):
    number: int
    kind: str
    details: dict[str, Any]


def _open() -> Condition:
    return actions.c.expires_at.between(clock.now(), clock.horizon() + LIFETIME)


def pass_over(db: Rows) -> None:
    """Something else has been said, so from now on only /yes answers what is waiting."""
    db.change(actions, topics.here(actions), actions.c.just_asked, just_asked=False)


def just_asked(db: Rows) -> dict[int, datetime]:
    """When each was asked, by its number."""
    found = db.find(actions, topics.here(actions), actions.c.just_asked, _open())
    return {row.id: row.created_at for row in found}


def show(db: Rows, numbers: list[int]) -> None:
    """A routine's questions can be answered from when its message is sent."""
    db.change(actions, actions.c.id.in_(numbers), just_asked=False, expires_at=clock.now() + LIFETIME)


class Confirmations(Store):
    @writes
    def propose(self, db: Rows, kind: str, details: dict[str, Any]) -> int:
        db.remove(actions, ~_open())
        seen = None if trace.routine() else True
        topic, expiry = topics.current.get(), clock.now() + LIFETIME
        return db.add(actions, kind=kind, details=details, just_asked=seen, expires_at=expiry, topic=topic)

    @writes
    def withdraw(self, db: Rows, kind: str) -> None:
        """Those of earlier messages. The main model may ask twice in one turn."""
        db.remove(actions, topics.here(actions), actions.c.kind == kind, actions.c.just_asked.is_not(True))

    @reads
    def waiting(self, db: Rows, kind: str) -> list[dict[str, Any]]:
        found = db.find(actions, topics.here(actions), actions.c.kind == kind, _open())
        return [row.details for row in found]

    @reads
    def just_asked(self, db: Rows) -> dict[int, datetime]:
        return just_asked(db)

    @writes
    def pass_over(self, db: Rows) -> None:
        pass_over(db)

    @writes
    def take(self, db: Rows, number: int | None) -> Confirmation | None:
        """Remove and return that confirmation, or the latest, so that each is acted on once."""
        which = [actions.c.just_asked.is_not(None) if number is None else actions.c.id == number]
        # A question whose topic was deleted is sent to the main chat, and its buttons must work there.
        if number is None or topics.current.get():
            which.append(topics.here(actions))
        row = db.first(actions, _open(), *which, order=[actions.c.id.desc()])
        if row is None:
            return None
        db.remove(actions, actions.c.id == row.id)
        return Confirmation(row.id, row.kind, row.details)
