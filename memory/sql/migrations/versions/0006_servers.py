"""The tables of MCP."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import TABLE_OPTIONS, Id, Prose, UtcDateTime

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "mcp_servers",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("name", sa.String(length=40), nullable=False),
        sa.Column("url", Prose, nullable=False),
        sa.Column("header", sa.String(length=64), nullable=False),
        sa.Column("secret", Prose, nullable=False),
        sa.Column("about", Prose, nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("user_id", "name", name="mcp_servers_name"),
        **TABLE_OPTIONS,
    )
    op.create_table(
        "mcp_tokens",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("label", sa.String(length=60), nullable=False),
        sa.Column("used_at", UtcDateTime),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("mcp_tokens_digest", "mcp_tokens", ["digest"], unique=True)
    op.create_index("mcp_tokens_user", "mcp_tokens", ["user_id"])
