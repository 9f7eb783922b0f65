"""The local time of a journal entry, and when an imported message was edited."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import UtcDateTime

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    # The times of existing entries need the configured zone, so `pin_entry_times` fills them in.
    _add("journal_entries", sa.Column("time", sa.String(length=8)))
    _add("messages", sa.Column("edited_at", UtcDateTime))


def _add(table: str, column: sa.Column[Any]) -> None:
    """MySQL commits each ALTER by itself, so one may be left from a migration that was killed."""
    if column.name not in {known["name"] for known in sa.inspect(op.get_bind()).get_columns(table)}:
        op.add_column(table, column)
