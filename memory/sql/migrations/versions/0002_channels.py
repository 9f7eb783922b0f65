"""The tables of the messengers."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Prose, UtcDateTime
from memory.sql.migrations.tables import create_owned, create_table

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    create_owned(
        "identities",
        sa.Column("channel", sa.String(length=16), nullable=False),
        sa.Column("external_id", sa.String(length=64), nullable=False),
        sa.Column("name", Prose, nullable=False),
        sa.Column("access", sa.String(length=16), nullable=False),
        sa.Column("welcome", sa.String(length=16), nullable=False),
        sa.UniqueConstraint("channel", "external_id", name="identities_address"),
    )
    create_table(
        "bots",
        sa.Column("channel", sa.String(length=16), nullable=False),
        sa.Column("name", sa.String(length=64), nullable=False),
    )
    create_table(
        "invitations",
        sa.Column("channel", sa.String(length=16), nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("for_owner", sa.Boolean(), nullable=False),
        sa.Column("expires_at", UtcDateTime, nullable=False),
    )
    create_owned(
        "inbox",
        sa.Column("channel", sa.String(length=16), nullable=False),
        sa.Column("key", sa.String(length=64), nullable=False),
        sa.Column("payload", sa.JSON(none_as_null=True)),
        sa.Column("turn", sa.String(length=64)),
        sa.Column("checksum", sa.Integer()),
        sa.UniqueConstraint("user_id", "channel", "key", name="inbox_key"),
    )
    create_owned(
        "outbox",
        sa.Column("channel", sa.String(length=16), nullable=False),
        sa.Column("payload", sa.JSON(), nullable=False),
    )
    op.create_index("outbox_user", "outbox", ["user_id"])
