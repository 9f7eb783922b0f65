"""The browsers' zones that a user was offered, and the pad of a server that waits to be replaced."""

import sqlalchemy as sa

from memory.sql.columns import Prose
from memory.sql.migrations.tables import add_column

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    add_column("users", sa.Column("offered_zones", sa.JSON(none_as_null=True)))
    add_column("mcp_servers", sa.Column("pad", Prose))
