"""The tables of the web app."""

import sqlalchemy as sa
from sqlalchemy import Index, String, UniqueConstraint

from memory.sql.columns import Id, UtcDateTime
from memory.sql.schema.base import owned, required

web_passes = owned(
    "web_passes",
    required("kind", String(16)),  # link or session
    required("digest", String(64)),  # of the secret, so that a backup lets nobody in
    required("expires_at", UtcDateTime),
    UniqueConstraint("digest", name="web_passes_digest"),
)

# What the chat page shows beside the archive: the files that turns made, and notifications.
web_cards = owned(
    "web_cards",
    required("conversation_id", Id),
    required("message_id", Id),  # that began the turn, or 0
    required("announced", sa.Boolean),
    required("events", sa.JSON),
    Index("web_cards_conversation", "user_id", "conversation_id"),
    forget=["events"],
)
