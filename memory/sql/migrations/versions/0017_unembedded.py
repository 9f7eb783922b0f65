"""The pieces that wait for their vectors. A row that was indexed before this has them all."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Id
from memory.sql.migrations.tables import create_owned

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    create_owned(
        "unembedded",
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("row_id", Id, nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("book_id", Id),
    )
    op.create_index("unembedded_order", "unembedded", ["user_id", "kind", "priority", "row_id"])
    op.create_index("unembedded_book", "unembedded", ["user_id", "book_id"])
