"""Fields that the helper has estimated from journal entries."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Prose
from memory.sql.migrations.tables import create_owned

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    create_owned(
        "journal_estimates",
        sa.Column("digest", sa.String(length=32), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("name", Prose, nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("value", Prose, nullable=False),
    )
    op.create_index("journal_estimates_user", "journal_estimates", ["user_id", "day"])
