"""The tables of English practice."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Id, Prose, UtcDateTime
from memory.sql.migrations.tables import create_owned

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    create_owned(
        "practice",
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("sifted_through", Id, nullable=False),
        sa.Column("question", sa.Integer(), nullable=False),
        sa.Column("card_id", Id),
        sa.Column("shown", sa.Boolean(), nullable=False),
        sa.Column("listening_since", UtcDateTime),
        sa.Column("answer_key", sa.String(length=64)),
        sa.UniqueConstraint("user_id", name="practice_user"),
    )
    create_owned(
        "card_queue",
        sa.Column("message_id", Id, nullable=False),
        sa.Column("practising", sa.Boolean(), nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
    )
    op.create_index("card_queue_user", "card_queue", ["user_id"])
    create_owned(
        "cards",
        sa.Column("message_id", Id, nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("cue", Prose, nullable=False),
        sa.Column("answer", Prose, nullable=False),
        sa.Column("also", sa.JSON(), nullable=False),
        sa.Column("note", Prose, nullable=False),
        sa.Column("due", UtcDateTime, nullable=False),
        sa.Column("schedule", sa.JSON(none_as_null=True)),
    )
    op.create_index("cards_due", "cards", ["user_id", "due"])
