"""Telegram's topics. All that was stored before has none, and so belongs to the main chat."""

import sqlalchemy as sa

from memory.sql.columns import Id
from memory.sql.migrations.tables import add_column

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    for table in ("conversations", "actions", "announcements", "traces", "reminders", "practice"):
        add_column(table, sa.Column("topic", Id))
    add_column("conversations", sa.Column("open_in_topic", sa.Boolean()))
    add_column("conversations", sa.Column("saw_private", sa.Boolean()))
