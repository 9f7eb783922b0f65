"""The tables of the library."""

import sqlalchemy as sa
from sqlalchemy import Boolean, Index, Integer, String

from memory.sql.columns import Id, Prose
from memory.sql.schema.base import optional, owned, required

books = owned(
    "books",
    required("path", Prose),  # within the user's folder
    required("stamp", String(64)),  # reader version, size and time of change
    required("digest", String(64)),  # of the file
    required("content", String(64), default=""),  # the digest of its text
    required("title", Prose, default=""),
    required("author", Prose, default=""),
    optional("length", Integer),  # in passages; null until the file has been read
    optional("problem", sa.JSON(none_as_null=True)),
    optional("copy_of", Id),
    required("announced", Boolean, default=False),
    Index("books_user", "user_id"),
    export="books",
)

passages = owned(
    "passages",
    required("book_id", Id),
    required("number", Integer),
    required("indexed", Boolean, default=False),
    required("chapter", Prose),
    optional("page", Integer),
    required("text", Prose),
    Index("passages_book", "user_id", "book_id", "number"),
    Index("passages_indexed", "user_id", "indexed", "book_id"),
)

# For exact phrases: see tools/library/phrases.py. It is scanned whole, so it is kept apart from the text.
wordings = owned(
    "wordings",
    required("book_id", Id),
    required("passage_id", Id),
    required("marks", Prose),
    Index("wordings_book", "user_id", "book_id"),
)
