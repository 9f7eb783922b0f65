"""The tables of the library."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Id, Prose
from memory.sql.migrations.tables import create_owned

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    create_owned(
        "books",
        sa.Column("path", Prose, nullable=False),
        sa.Column("stamp", sa.String(length=64), nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("content", sa.String(length=64), nullable=False),
        sa.Column("title", Prose, nullable=False),
        sa.Column("author", Prose, nullable=False),
        sa.Column("length", sa.Integer()),
        sa.Column("problem", sa.JSON(none_as_null=True)),
        sa.Column("copy_of", Id),
        sa.Column("announced", sa.Boolean(), nullable=False),
    )
    op.create_index("books_user", "books", ["user_id"])
    create_owned(
        "passages",
        sa.Column("book_id", Id, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("indexed", sa.Boolean(), nullable=False),
        sa.Column("chapter", Prose, nullable=False),
        sa.Column("page", sa.Integer()),
        sa.Column("text", Prose, nullable=False),
    )
    op.create_index("passages_book", "passages", ["user_id", "book_id", "number"])
    op.create_index("passages_indexed", "passages", ["user_id", "indexed", "book_id"])
    create_owned(
        "wordings",
        sa.Column("book_id", Id, nullable=False),
        sa.Column("passage_id", Id, nullable=False),
        sa.Column("marks", Prose, nullable=False),
    )
    op.create_index("wordings_book", "wordings", ["user_id", "book_id"])
