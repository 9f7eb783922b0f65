"""Events, promises and people."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Id, Prose
from memory.sql.migrations.tables import add_column, create_owned

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    add_column("messages", sa.Column("events_mined", sa.Boolean()))
    create_owned(
        "events",
        sa.Column("message_id", Id, nullable=False),
        sa.Column("quote", Prose, nullable=False),
        sa.Column("text", Prose, nullable=False),
        sa.Column("promise", sa.Boolean(), nullable=False),
        sa.Column("day", sa.Date()),
        sa.Column("span", sa.String(length=8), nullable=False),
        sa.Column("outcome", sa.String(length=8)),
        sa.Column("closed_on", sa.Date()),
        sa.Column("indexed", sa.Boolean(), nullable=False),
    )
    op.create_index("events_day", "events", ["user_id", "day"])
    op.create_index("events_indexed", "events", ["user_id", "indexed"])
    create_owned(
        "people",
        sa.Column("person", Id, nullable=False),
        sa.Column("message_id", Id, nullable=False),
        sa.Column("quote", Prose, nullable=False),
        sa.Column("names", sa.JSON(), nullable=False),
        sa.Column("relation", Prose, nullable=False),
        sa.Column("birthday", sa.String(length=10), nullable=False),
    )
    op.create_index("people_user", "people", ["user_id"])
