"""What the index knows of a journal."""

import sqlalchemy as sa
from alembic import op

from memory.sql.migrations.tables import create_owned

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    create_owned(
        "journal_pieces",
        sa.Column("digest", sa.String(length=32), nullable=False),
        sa.Column("indexed", sa.Boolean(), nullable=False),
    )
    op.create_index("journal_pieces_user", "journal_pieces", ["user_id"])
