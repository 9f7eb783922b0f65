"""What a journal entry was before it was corrected or deleted."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Id, Prose, UtcDateTime
from memory.sql.migrations.tables import create_owned

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    create_owned(
        "entry_changes",
        sa.Column("entry_id", Id, nullable=False),
        sa.Column("entry_created_at", UtcDateTime, nullable=False),
        sa.Column("entry_key", sa.String(length=64)),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("time", sa.String(length=8)),
        sa.Column("text", Prose, nullable=False),
        sa.Column("key", sa.String(length=64)),
    )
    op.create_index("entry_changes_user", "entry_changes", ["user_id"])
