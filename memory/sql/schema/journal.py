"""What the index knows of a journal."""

from sqlalchemy import Boolean, Index, String

from memory.sql.schema.base import owned, required

# A hash for each piece of an entry. The text stays in the journal.
journal_pieces = owned(
    "journal_pieces",
    required("digest", String(32)),
    required("indexed", Boolean, default=False),
    Index("journal_pieces_user", "user_id"),
)
