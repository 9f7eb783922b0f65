"""What is derived from a journal: the index's record of it, and the helper's estimates."""

import hashlib
from datetime import date

from sqlalchemy import JSON, Boolean, Date, Index, String

from memory.sql.columns import Id, Prose, UtcDateTime
from memory.sql.schema.base import optional, owned, required

# A hash for each piece of an entry. The text stays in the journal.
journal_pieces = owned(
    "journal_pieces",
    required("digest", String(32)),
    required("indexed", Boolean, default=False),
    Index("journal_pieces_user", "user_id"),
)

journal_estimates = owned(
    "journal_estimates",
    required("digest", String(32)),  # the `entry_hash`
    required("day", Date),
    required("name", Prose),
    required("kind", String(16)),
    required("value", Prose),  # empty when the entry was read and says nothing about it
    Index("journal_estimates_user", "user_id", "day"),
    export="journal_estimates",
    forget=["name", "value"],
)


def entry_hash(day: date, text: str) -> str:
    """An entry in the user's own file has no id, so what is derived from an entry names it by content."""
    return hashlib.sha256(f"{day} {text}".encode(errors="replace")).hexdigest()[:32]


# An entry as it was before a change. Kept for a few days, and left out of backups.
entry_changes = owned(
    "entry_changes",
    required("entry_id", Id),
    required("entry_created_at", UtcDateTime),
    optional("entry_key", String(64)),
    required("day", Date),
    optional("time", String(8)),
    required("text", Prose),  # empty if the entry had been deleted
    optional("key", String(64)),  # of the message that asked for the change
    Index("entry_changes_user", "user_id"),
    export="journal_changes",
    forget=["text"],
)

CHECKIN_KEY = "checkin "  # begins the key of an entry that a check-in made

# A user's latest check-in. Its answers are in the journal, and nowhere else.
checkins = owned(
    "checkins",
    required("token", String(16)),  # names it in its buttons and in its entry's key
    required("day", Date),
    required("questions", JSON),
    required("replies", JSON),  # one for each question that has been answered or skipped
    required("engaged", Boolean),  # the user asked for it, or has responded
    required("stopped", Boolean, default=False),
    optional("listening_since", UtcDateTime),
    optional("topic", Id),  # in which it listens
    Index("checkins_user", "user_id"),
    export="checkin",
    forget=["questions"],
)
