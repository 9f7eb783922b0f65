"""Tells whoever holds a user's text for a while that a /forget has run meanwhile."""

import sqlalchemy as sa

from memory.sql.schema import removals
from memory.sql.store import Rows


def last_removal(db: Rows) -> int:
    """It changes with each /forget. Read it before the text."""
    return int(db.value(removals, sa.func.max(removals.c.id)) or 0)
