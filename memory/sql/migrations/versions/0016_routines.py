"""How a routine's runs have gone, and which routine a call was made for."""

import sqlalchemy as sa

from memory.sql.columns import Id
from memory.sql.migrations.tables import add_column

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    add_column("reminders", sa.Column("paused", sa.Boolean()))
    add_column("reminders", sa.Column("runs", sa.JSON(none_as_null=True)))
    add_column("calls", sa.Column("routine_id", Id))
