"""The tables of MCP."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Prose, UtcDateTime
from memory.sql.migrations.tables import create_owned

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    create_owned(
        "mcp_servers",
        sa.Column("name", sa.String(length=40), nullable=False),
        sa.Column("url", Prose, nullable=False),
        sa.Column("header", sa.String(length=64), nullable=False),
        sa.Column("secret", Prose, nullable=False),
        sa.Column("about", Prose, nullable=False),
        sa.UniqueConstraint("user_id", "name", name="mcp_servers_name"),
    )
    create_owned(
        "mcp_tokens",
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("label", sa.String(length=60), nullable=False),
        sa.Column("used_at", UtcDateTime),
    )
    op.create_index("mcp_tokens_digest", "mcp_tokens", ["digest"], unique=True)
    op.create_index("mcp_tokens_user", "mcp_tokens", ["user_id"])
