"""The tables of the memory layers, the ledger and background work."""

import sqlalchemy as sa
from sqlalchemy import Boolean, Date, Double, Index, Integer, String, UniqueConstraint

from memory.sql.columns import Id, Prose, UtcDateTime
from memory.sql.schema.base import optional, owned, required, table

# One row. Its name keeps this database's keys and collections apart from another's on shared servers.
installation = table("installation", required("name", String(32)), optional("index_identity", String(64)))

users = table(
    "users",
    optional("language", String(8)),
    optional("language_chosen", Boolean),
    optional("timezone", String(64)),
    optional("earlier_zones", sa.JSON(none_as_null=True)),  # pairs of "until when" and a zone, oldest first
    optional("offered_zones", sa.JSON(none_as_null=True)),  # of their browsers, each offered once
    optional("conversation_id", Id),  # the one that is open in the main chat
    optional("cap_warnings", sa.JSON(none_as_null=True)),  # for each cap, when the user last heard of it
    required("private", Boolean, default=False),
    optional("quiet_hours", String(16)),
    optional("entry_in_brief", Boolean),
    optional("welcome", String(16)),  # asked (for the time zone) or done
    export="profile",
)

conversations = owned(
    "conversations",
    optional("import_key", String(64)),
    required("title", Prose, default=""),  # of an imported messenger chat
    required("summary", Prose, default=""),  # of the turns before window_start
    required("window_start", Id, default=0),
    required("trimmed_through", Id, default=0),  # large messages up to this id are sent trimmed
    optional("frozen", sa.JSON(none_as_null=True)),  # ids of the facts and notes in the cached prefix
    required("epoch", String(32)),  # changes whenever the window does, other than by growing
    optional("topic", Id),  # Telegram's number for it. Here and in other tables, empty for the main chat
    optional("open_in_topic", Boolean),  # of a topic's conversations, the one that its next message joins
    optional("saw_private", Boolean),  # its topic has yet to be told that the private chat is over
    Index("conversations_import", "user_id", "import_key"),
    export="conversations",
)

messages = owned(
    "messages",
    required("conversation_id", Id),
    required("turn_id", Id),  # the user's message that began the turn
    optional("position", Integer),  # among the conversation's searchable messages
    required("role", String(16)),  # user, assistant, tool, or other (a third person in an import)
    required("origin", String(16)),  # one of `archive.messages.Origin`
    required("speaker", Prose, default=""),
    required("text", Prose),
    optional("calls", sa.JSON(none_as_null=True)),
    required("call_id", String(128), default=""),
    optional("sources", sa.JSON(none_as_null=True)),  # what an answer drew on
    optional("key", String(64)),  # makes a second delivery or import harmless
    required("indexed", Boolean, default=False),
    optional("edited_at", UtcDateTime),  # of an imported message, as its export gave it
    required("mining_tries", Integer, default=0),  # left for fact extraction
    # Empty until it is mined, and if that was for facts alone. False: it waits for all but its facts.
    optional("events_mined", Boolean),
    UniqueConstraint("user_id", "key", name="messages_key"),
    Index("messages_turn", "user_id", "conversation_id", "turn_id"),
    Index("messages_position", "user_id", "conversation_id", "position"),
    Index("messages_indexed", "user_id", "indexed"),
    Index("messages_mining", "user_id", "mining_tries"),
    Index("messages_time", "user_id", "created_at"),
)

# The distinct speakers of a user's messages, which every search needs.
speakers = owned("speakers", required("name", Prose), Index("speakers_user", "user_id"))

facts = owned(
    "facts",
    required("subject", Prose),  # empty for the user
    required("text", Prose),
    required("core", Boolean),
    required("message_id", Id),
    required("since", Date),
    optional("until", Date),
    optional("superseded_by", Id),
    required("indexed", Boolean, default=False),
    Index("facts_indexed", "user_id", "indexed"),
    Index("facts_until", "user_id", "until", "core"),
    Index("facts_time", "user_id", "created_at"),
    export="facts",
)

# Each row is one version of the note with that number. No text means removed.
notes = owned(
    "notes",
    required("number", Integer),
    optional("text", Prose),
    optional("message_id", Id),
    Index("notes_user", "user_id"),
    export="notes",
)

journal_entries = owned(
    "journal_entries",
    required("day", Date),  # as it was where the user wrote it
    optional("time", String(8)),  # HH:MM:SS, likewise; empty when it is not known
    required("text", Prose),
    optional("key", String(64)),
    Index("journal_entries_day", "user_id", "day"),
    export="journal",
)

calls = owned(
    "calls",
    required("model", String(200)),
    required("purpose", String(32)),
    required("cost", Double),  # dollars; an estimate until the call is settled
    required("settled", Boolean, default=False),
    *(required(name, Integer, default=0) for name in ("input", "cache_read", "cache_write", "output")),
    required("estimate", Integer, default=0),  # our count of the prompt, if the provider reported its own
    optional("routine_id", Id),  # if it was made for one
    Index("calls_time", "created_at", "cost"),
    Index("calls_model", "user_id", "model"),
    export="spending",
)

# Leases. What is left to do is marked on the rows themselves; a lease says who is doing it.
jobs = owned(
    "jobs",
    required("kind", String(32)),
    required("holder", String(32)),
    required("leased_until", UtcDateTime),
    UniqueConstraint("user_id", "kind", name="jobs_kind"),
)

# What a provider's batch service is mining. `shown` holds ids, and no text.
mining_batches = owned(
    "mining_batches", required("ticket", sa.JSON), required("shown", sa.JSON), required("last_removal", Id)
)

# Confirmations: actions that wait for /yes.
actions = owned(
    "actions",
    required("kind", String(32)),
    required("details", sa.JSON),
    required("expires_at", UtcDateTime),
    # Nothing has been said since, so a plain "yes" answers it. Empty while a routine has yet to show it.
    optional("just_asked", Boolean),
    optional("topic", Id),
    Index("actions_user", "user_id"),
)

# Forgotten rows whose points are still in the index.
erasures = owned(
    "erasures", required("kind", String(16)), required("row_id", Id), Index("erasures_user", "user_id")
)

# Pieces of text that the index has by their words, and that wait for their vectors.
unembedded = owned(
    "unembedded",
    required("kind", String(16)),
    required("row_id", Id),
    required("start", Integer),  # within the row's text
    required("priority", Integer),  # the highest goes first
    optional("book_id", Id),  # of a passage
    Index("unembedded_order", "user_id", "kind", "priority", "row_id"),
    Index("unembedded_book", "user_id", "book_id"),
)

# Hashes of forgotten messages, so that an import does not bring them back.
forgotten = owned(
    "forgotten",
    required("digest", String(64)),
    Index("forgotten_digest", "user_id", "digest"),
)

# Which rows were forgotten, so that an earlier backup does not bring them back. None of their text is kept.
removals = owned(
    "removals",
    required("kind", String(64)),  # the table
    required("row_id", Id),
    required("made_at", UtcDateTime),  # tells the row from one that another installation gave the same id
    Index("removals_user", "user_id"),
)

# The chunk cache: the helper's notes on a chunk of a journal or a book, so that it is paid for once.
summaries = owned(
    "summaries",
    required("key", String(64)),  # of the material, the question, the model and the prompt
    required("text", Prose),
    Index("summaries_key", "user_id", "key"),
)

# Notifications: what the assistant has to say unasked, until a channel has shown it.
announcements = owned(
    "announcements",
    required("events", sa.JSON),
    optional("topic", Id),
    Index("announcements_user", "user_id"),
    forget=["events"],
)

traces = owned(
    "traces",
    required("message_id", Id),
    required("steps", sa.JSON),
    optional("topic", Id),
    Index("traces_user", "user_id"),
)
