"""The tables of the web app."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Id, UtcDateTime
from memory.sql.migrations.tables import create_owned

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    create_owned(
        "web_passes",
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("expires_at", UtcDateTime, nullable=False),
        sa.UniqueConstraint("digest", name="web_passes_digest"),
    )
    create_owned(
        "web_cards",
        sa.Column("conversation_id", Id, nullable=False),
        sa.Column("message_id", Id, nullable=False),
        sa.Column("announced", sa.Boolean(), nullable=False),
        sa.Column("events", sa.JSON(), nullable=False),
    )
    op.create_index("web_cards_conversation", "web_cards", ["user_id", "conversation_id"])
