"""The batches that a provider is mining."""

import sqlalchemy as sa

from memory.sql.columns import Id
from memory.sql.migrations.tables import create_owned

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    create_owned(
        "mining_batches",
        sa.Column("ticket", sa.JSON(), nullable=False),
        sa.Column("shown", sa.JSON(), nullable=False),
        sa.Column("last_removal", Id, nullable=False),
    )
