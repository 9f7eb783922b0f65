"""The tables of reminders and tasks."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Id, Prose, UtcDateTime
from memory.sql.migrations.tables import create_owned

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    create_owned(
        "reminders",
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("text", Prose, nullable=False),
        sa.Column("outside", sa.Boolean(), nullable=False),
        sa.Column("message_id", Id),
        sa.Column("key", sa.String(length=64)),
        sa.Column("change_key", sa.String(length=64)),
        sa.Column("schedule", sa.JSON(), nullable=False),
        sa.Column("previous", sa.JSON(none_as_null=True)),
        sa.Column("zone", sa.String(length=64), nullable=False),
        sa.Column("due_at", UtcDateTime),
        sa.Column("fired_at", UtcDateTime),
        sa.Column("told_at", UtcDateTime),
        sa.Column("owed_at", UtcDateTime),
        sa.Column("changed_at", UtcDateTime, nullable=False),
    )
    op.create_index("reminders_user", "reminders", ["user_id"])
    create_owned(
        "tasks",
        sa.Column("text", Prose, nullable=False),
        sa.Column("outside", sa.Boolean(), nullable=False),
        sa.Column("message_id", Id),
        sa.Column("key", sa.String(length=64)),
        sa.Column("done_at", UtcDateTime),
    )
    op.create_index("tasks_user", "tasks", ["user_id"])
