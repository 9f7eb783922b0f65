"""Confirmations: actions that wait for /yes. They are stored, so nothing waits in memory or holds a lock."""

from datetime import timedelta
from typing import Any

from core import clock
from memory.sql.schema import actions
from memory.sql.store import Rows, Store, reads, writes

LIFETIME = timedelta(minutes=30)


class Confirmations(Store):
    @writes
    def propose(self, db: Rows, kind: str, details: dict[str, Any]) -> int:
        db.remove(actions, actions.c.expires_at < clock.now())
        return db.add(actions, kind=kind, details=details, expires_at=clock.now() + LIFETIME)

    @writes
    def withdraw(self, db: Rows, kind: str) -> None:
        db.remove(actions, actions.c.kind == kind)

    @reads
    def latest(self, db: Rows) -> tuple[str, dict[str, Any]] | None:
        row = db.first(actions, actions.c.expires_at >= clock.now(), order=[actions.c.id.desc()])
        return (row.kind, row.details) if row else None

    @writes
    def take(self, db: Rows, number: int | None) -> tuple[str, dict[str, Any]] | None:
        """Remove and return that confirmation, or the latest, so that each is acted on once."""
        which = [] if number is None else [actions.c.id == number]
        row = db.first(actions, actions.c.expires_at >= clock.now(), *which, order=[actions.c.id.desc()])
        if row is None:
            return None
        db.remove(actions, actions.c.id == row.id)
        return row.kind, row.details
