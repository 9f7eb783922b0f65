"""A user's latest check-in, and how far a new user's welcome has gone."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Id, UtcDateTime
from memory.sql.migrations.tables import add_column, create_owned

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    add_column("users", sa.Column("welcome", sa.String(16)))
    create_owned(
        "checkins",
        sa.Column("token", sa.String(16), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("questions", sa.JSON(), nullable=False),
        sa.Column("replies", sa.JSON(), nullable=False),
        sa.Column("engaged", sa.Boolean(), nullable=False),
        sa.Column("stopped", sa.Boolean(), nullable=False),
        sa.Column("listening_since", UtcDateTime),
        sa.Column("topic", Id),
    )
    op.create_index("checkins_user", "checkins", ["user_id"])
