"""The bearer tokens that let a program in as one user. Only their hashes are stored."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from core import clock
from core.errors import Problem
from memory.accounts import secret_hash
from memory.accounts.users import all_users
from memory.sql.database import Database
from memory.sql.schema.servers import mcp_tokens
from memory.sql.store import Rows, Store, reads, writes

MOST_TOKENS = 20
LONGEST_LABEL = 60  # characters
_PREFIX = "sk-zapiski1-"  # shaped like an API key, so that one pasted into the chat is removed


@dataclass(frozen=True)
class Token:
    id: int
    label: str
    made: datetime
    used: datetime | None


class Tokens(Store):
    @writes
    def make(self, db: Rows, label: str) -> tuple[int, str]:
        if len(db.find(mcp_tokens)) >= MOST_TOKENS:
            raise Problem("mcp_tokens_too_many", limit=MOST_TOKENS)
        token = _PREFIX + secrets.token_hex(24)
        return db.add(mcp_tokens, digest=secret_hash(token), label=label), token

    @reads
    def all(self, db: Rows) -> list[Token]:
        return [Token(row.id, row.label, row.created_at, row.used_at) for row in db.find(mcp_tokens)]

    @writes
    def revoke(self, db: Rows, number: int | None) -> int:
        """That token, or all of them. Returns how many went."""
        return db.remove(mcp_tokens, *([] if number is None else [mcp_tokens.c.id == number]))


def holder_of(database: Database, token: str) -> int | None:
    with database.transaction(write=False) as connection:
        row = connection.execute(
            sa.select(mcp_tokens).where(mcp_tokens.c.digest == secret_hash(token))
        ).first()
    if row is None or row.user_id not in all_users(database):
        return None
    if row.used_at is None or abs(clock.now() - row.used_at) > timedelta(hours=1):
        with database.transaction(write=True) as connection:
            Rows(connection, row.user_id).change(mcp_tokens, mcp_tokens.c.id == row.id, used_at=clock.now())
    return int(row.user_id)
