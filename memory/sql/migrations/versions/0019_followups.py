"""Which promises were asked about, which events are anniversaries, and two preferences."""

import sqlalchemy as sa

from memory.sql.columns import Id, UtcDateTime
from memory.sql.migrations.tables import add_column

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    add_column("events", sa.Column("yearly", sa.Boolean()))
    add_column("events", sa.Column("raised_at", UtcDateTime))
    add_column("events", sa.Column("raised_in", Id))
    add_column("users", sa.Column("quiet_hours", sa.String(length=16)))
    add_column("users", sa.Column("entry_in_brief", sa.Boolean()))
