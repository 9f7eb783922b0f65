"""What lets a browser in: one-time links, and the sessions that they are exchanged for."""

import secrets
from datetime import timedelta
from typing import Literal

import sqlalchemy as sa

from core import clock
from memory.accounts import secret_hash
from memory.sql.database import Database
from memory.sql.schema.web import web_passes
from memory.sql.store import Rows, Store, writes

Kind = Literal["link", "session"]
LINK_MINUTES, SESSION_DAYS = 10, 30
_LIFETIMES = {"link": timedelta(minutes=LINK_MINUTES), "session": timedelta(days=SESSION_DAYS)}


def holder(database: Database, kind: Kind, secret: str) -> int | None:
    """The user whose link or session this is, until it expires. Blocks."""
    return next(iter(database.values(sa.select(web_passes.c.user_id).where(*_valid(kind, secret)))), None)


class WebSessions(Store):
    @writes
    def new_link(self, db: Rows) -> str:
        _add(db, "link", link := secrets.token_hex(24))
        return link

    @writes
    def exchange(self, db: Rows, link: str, session: str) -> bool:
        """Uses the link up, and starts the session. False if someone else was first."""
        if is_first := bool(db.remove(web_passes, *_valid("link", link))):
            _add(db, "session", session)
        return is_first

    @writes
    def end(self, db: Rows, session: str) -> None:
        db.remove(web_passes, web_passes.c.digest == secret_hash(session))

    @writes
    def end_all(self, db: Rows) -> None:
        db.remove(web_passes)


def _add(db: Rows, kind: Kind, secret: str) -> None:
    now = clock.now()
    db.remove(web_passes, web_passes.c.expires_at <= now)
    db.add(web_passes, kind=kind, digest=secret_hash(secret), expires_at=now + _LIFETIMES[kind])


def _valid(kind: Kind, secret: str) -> list[sa.ColumnElement[bool]]:
    row = web_passes.c
    current = [row.created_at <= clock.horizon(), row.expires_at > clock.now()]
    return [row.kind == kind, row.digest == secret_hash(secret), *current]
