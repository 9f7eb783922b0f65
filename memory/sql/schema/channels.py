"""The tables of the messengers."""

import sqlalchemy as sa
from sqlalchemy import Index, Integer, String, UniqueConstraint

from memory.sql.columns import Prose, UtcDateTime
from memory.sql.schema.base import optional, owned, required, table

identities = owned(
    "identities",
    required("channel", String(16)),
    required("external_id", String(64)),
    required("name", Prose, default=""),  # as the messenger showed it
    required("access", String(16), default="listed"),  # listed (in the settings), invited or removed
    required("welcome", String(16), default="due"),  # due, asked (for the time zone) or done
    UniqueConstraint("channel", "external_id", name="identities_address"),
    export="accounts",
)

# The bot's public name, from which any process can make a link to it.
bots = table("bots", required("channel", String(16)), required("name", String(64)))

# One-time links that have not been used.
invitations = table(
    "invitations",
    required("channel", String(16)),
    required("digest", String(64)),  # of the code, so that a backup lets nobody in
    required("for_owner", sa.Boolean),
    required("expires_at", UtcDateTime),
)

inbox = owned(
    "inbox",
    required("channel", String(16)),
    required("key", String(64)),
    optional("payload", sa.JSON(none_as_null=True)),  # cleared once answered
    optional("turn", String(64)),  # the key of the first message of its turn, once that has begun
    optional("checksum", Integer),  # 16 bits: enough to notice an edit, and too few to give the words away
    UniqueConstraint("user_id", "channel", "key", name="inbox_key"),
)

outbox = owned(
    "outbox",
    required("channel", String(16)),
    required("payload", sa.JSON),
    Index("outbox_user", "user_id"),
    forget=["payload"],
)
