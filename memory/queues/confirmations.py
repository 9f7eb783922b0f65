"""Confirmations: actions that wait for /yes. They are stored, so nothing waits in memory or holds a lock."""

from datetime import timedelta
from typing import Any

from core import clock
from memory.sql.schema import actions
from memory.sql.store import Rows, Store, reads, writes

LIFETIME = timedelta(minutes=30)


def pass_over(db: Rows) -> None:
    """Something else has been said, so from now on only /yes answers what is waiting."""
    db.change(actions, actions.c.just_asked, just_asked=False)


class Confirmations(Store):
    @writes
    def propose(self, db: Rows, kind: str, details: dict[str, Any]) -> int:
        db.remove(actions, actions.c.expires_at < clock.now())
        return db.add(actions, kind=kind, details=details, just_asked=True, expires_at=clock.now() + LIFETIME)

    @writes
    def withdraw(self, db: Rows, kind: str) -> None:
        db.remove(actions, actions.c.kind == kind)

    @reads
    def just_asked(self, db: Rows) -> list[int]:
        return [row.id for row in db.find(actions, actions.c.just_asked, actions.c.expires_at >= clock.now())]

    @writes
    def pass_over(self, db: Rows) -> None:
        pass_over(db)

    @writes
    def take(self, db: Rows, number: int | None) -> tuple[str, dict[str, Any]] | None:
        """Remove and return that confirmation, or the latest, so that each is acted on once."""
        which = [] if number is None else [actions.c.id == number]
        row = db.first(actions, actions.c.expires_at >= clock.now(), *which, order=[actions.c.id.desc()])
        if row is None:
            return None
        db.remove(actions, actions.c.id == row.id)
        return row.kind, row.details
