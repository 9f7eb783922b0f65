"""What lets a browser in: one-time links, and the sessions that they are exchanged for."""

import hashlib
import secrets
from datetime import timedelta
from typing import Literal

import sqlalchemy as sa

from core import clock
from memory.sql.database import Database
from memory.sql.schema.web import web_passes
from memory.sql.store import Rows, Store, writes

Kind = Literal["link", "session"]
LINK_MINUTES, SESSION_DAYS = 10, 30
_LIFETIMES = {"link": timedelta(minutes=LINK_MINUTES), "session": timedelta(days=SESSION_DAYS)}


def holder(database: Database, kind: Kind, secret: str) -> int | None:
    """The user whose pass this is, while it is good. Blocks."""
    with database.transaction(write=False) as connection:
        user: int | None = connection.scalar(sa.select(web_passes.c.user_id).where(*_good(kind, secret)))
    return user


class WebSessions(Store):
    @writes
    def new_link(self, db: Rows) -> str:
        return _issue(db, "link")

    @writes
    def exchange(self, db: Rows, link: str) -> str | None:
        """A session for the link, which is used up. None if someone else was first."""
        return _issue(db, "session") if db.remove(web_passes, *_good("link", link)) else None

    @writes
    def end(self, db: Rows, session: str) -> None:
        db.remove(web_passes, web_passes.c.digest == _digest(session))

    @writes
    def end_all(self, db: Rows) -> None:
        db.remove(web_passes)


def _issue(db: Rows, kind: Kind) -> str:
    secret, now = secrets.token_hex(24), clock.now()
    if kind == "session":  # in two halves, which a browser keeps apart
        secret = f"{secrets.token_hex(16)}.{secret}"
    db.remove(web_passes, web_passes.c.expires_at <= now)
    db.add(web_passes, kind=kind, digest=_digest(secret), expires_at=now + _LIFETIMES[kind])
    return secret


def _good(kind: Kind, secret: str) -> list[sa.ColumnElement[bool]]:
    row = web_passes.c
    return [row.kind == kind, row.digest == _digest(secret), row.expires_at > clock.now()]


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
