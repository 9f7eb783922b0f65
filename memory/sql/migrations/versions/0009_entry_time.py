"""The local time of a journal entry, and when an imported message was edited."""

import sqlalchemy as sa

from memory.sql.columns import UtcDateTime
from memory.sql.migrations.tables import add_column

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    # The times of existing entries need the configured zone, so `pin_entry_times` fills them in.
    add_column("journal_entries", sa.Column("time", sa.String(length=8)))
    add_column("messages", sa.Column("edited_at", UtcDateTime))
