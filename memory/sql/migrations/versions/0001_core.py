"""The tables of the memory layers, the ledger and background work."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Id, Prose, UtcDateTime
from memory.sql.migrations.tables import create_owned, create_table

revision = "0001"
down_revision = None


def upgrade() -> None:
    create_table(
        "installation",
        sa.Column("name", sa.String(length=32), nullable=False),
        sa.Column("index_identity", sa.String(length=64)),
    )
    create_table(
        "users",
        sa.Column("language", sa.String(length=8)),
        sa.Column("timezone", sa.String(length=64)),
        sa.Column("conversation_id", Id),
        sa.Column("cap_warnings", sa.JSON(none_as_null=True)),
        sa.Column("private", sa.Boolean(), nullable=False),
    )
    create_owned(
        "conversations",
        sa.Column("import_key", sa.String(length=64)),
        sa.Column("title", Prose, nullable=False),
        sa.Column("summary", Prose, nullable=False),
        sa.Column("window_start", Id, nullable=False),
        sa.Column("trimmed_through", Id, nullable=False),
        sa.Column("frozen", sa.JSON(none_as_null=True)),
        sa.Column("epoch", sa.String(length=32), nullable=False),
    )
    op.create_index("conversations_import", "conversations", ["user_id", "import_key"])
    create_owned(
        "messages",
        sa.Column("conversation_id", Id, nullable=False),
        sa.Column("turn_id", Id, nullable=False),
        sa.Column("position", sa.Integer()),
        sa.Column("role", sa.String(length=16), nullable=False),
        sa.Column("origin", sa.String(length=16), nullable=False),
        sa.Column("speaker", Prose, nullable=False),
        sa.Column("text", Prose, nullable=False),
        sa.Column("calls", sa.JSON(none_as_null=True)),
        sa.Column("call_id", sa.String(length=128), nullable=False),
        sa.Column("sources", sa.JSON(none_as_null=True)),
        sa.Column("key", sa.String(length=64)),
        sa.Column("indexed", sa.Boolean(), nullable=False),
        sa.Column("mining_tries", sa.Integer(), nullable=False),
        sa.UniqueConstraint("user_id", "key", name="messages_key"),
    )
    op.create_index("messages_indexed", "messages", ["user_id", "indexed"])
    op.create_index("messages_mining", "messages", ["user_id", "mining_tries"])
    op.create_index("messages_position", "messages", ["user_id", "conversation_id", "position"])
    op.create_index("messages_turn", "messages", ["user_id", "conversation_id", "turn_id"])
    create_owned(
        "speakers",
        sa.Column("name", Prose, nullable=False),
    )
    op.create_index("speakers_user", "speakers", ["user_id"])
    create_owned(
        "facts",
        sa.Column("subject", Prose, nullable=False),
        sa.Column("text", Prose, nullable=False),
        sa.Column("core", sa.Boolean(), nullable=False),
        sa.Column("message_id", Id, nullable=False),
        sa.Column("since", sa.Date(), nullable=False),
        sa.Column("until", sa.Date()),
        sa.Column("superseded_by", Id),
        sa.Column("indexed", sa.Boolean(), nullable=False),
    )
    op.create_index("facts_indexed", "facts", ["user_id", "indexed"])
    create_owned(
        "notes",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("text", Prose),
        sa.Column("message_id", Id),
    )
    op.create_index("notes_user", "notes", ["user_id"])
    create_owned(
        "journal_entries",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("text", Prose, nullable=False),
        sa.Column("key", sa.String(length=64)),
    )
    op.create_index("journal_entries_day", "journal_entries", ["user_id", "day"])
    create_owned(
        "calls",
        sa.Column("model", sa.String(length=200), nullable=False),
        sa.Column("purpose", sa.String(length=32), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.Column("input", sa.Integer(), nullable=False),
        sa.Column("cache_read", sa.Integer(), nullable=False),
        sa.Column("cache_write", sa.Integer(), nullable=False),
        sa.Column("output", sa.Integer(), nullable=False),
        sa.Column("estimate", sa.Integer(), nullable=False),
    )
    op.create_index("calls_model", "calls", ["user_id", "model"])
    op.create_index("calls_time", "calls", ["created_at", "cost"])
    create_owned(
        "jobs",
        sa.Column("kind", sa.String(length=32), nullable=False),
        sa.Column("holder", sa.String(length=32), nullable=False),
        sa.Column("leased_until", UtcDateTime, nullable=False),
        sa.UniqueConstraint("user_id", "kind", name="jobs_kind"),
    )
    create_owned(
        "actions",
        sa.Column("kind", sa.String(length=32), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("expires_at", UtcDateTime, nullable=False),
    )
    op.create_index("actions_user", "actions", ["user_id"])
    create_owned(
        "erasures",
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("row_id", Id, nullable=False),
    )
    op.create_index("erasures_user", "erasures", ["user_id"])
    create_owned(
        "forgotten",
        sa.Column("digest", sa.String(length=64), nullable=False),
    )
    op.create_index("forgotten_digest", "forgotten", ["user_id", "digest"])
    create_owned(
        "removals",
        sa.Column("kind", sa.String(length=64), nullable=False),
        sa.Column("row_id", Id, nullable=False),
        sa.Column("made_at", UtcDateTime, nullable=False),
    )
    op.create_index("removals_user", "removals", ["user_id"])
    create_owned(
        "summaries",
        sa.Column("key", sa.String(length=64), nullable=False),
        sa.Column("text", Prose, nullable=False),
    )
    op.create_index("summaries_key", "summaries", ["user_id", "key"])
    create_owned(
        "announcements",
        sa.Column("events", sa.JSON(), nullable=False),
    )
    op.create_index("announcements_user", "announcements", ["user_id"])
    create_owned(
        "traces",
        sa.Column("message_id", Id, nullable=False),
        sa.Column("steps", sa.JSON(), nullable=False),
    )
    op.create_index("traces_user", "traces", ["user_id"])
