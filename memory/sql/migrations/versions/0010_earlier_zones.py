"""The time zones that a user had before the present one."""

import sqlalchemy as sa

from memory.sql.migrations.tables import add_column

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    add_column("users", sa.Column("earlier_zones", sa.JSON(none_as_null=True)))
