"""The tables of the memory layers, the ledger and background work."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import TABLE_OPTIONS, Id, Prose, UtcDateTime

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "installation",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("name", sa.String(length=32), nullable=False),
        sa.Column("index_identity", sa.String(length=64)),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_table(
        "users",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("language", sa.String(length=8)),
        sa.Column("timezone", sa.String(length=64)),
        sa.Column("conversation_id", Id),
        sa.Column("cap_warnings", sa.JSON(none_as_null=True)),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_table(
        "conversations",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("import_key", sa.String(length=64)),
        sa.Column("title", Prose, nullable=False),
        sa.Column("summary", Prose, nullable=False),
        sa.Column("window_start", Id, nullable=False),
        sa.Column("trimmed_through", Id, nullable=False),
        sa.Column("frozen", sa.JSON(none_as_null=True)),
        sa.Column("epoch", sa.String(length=32), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("conversations_import", "conversations", ["user_id", "import_key"])
    op.create_table(
        "messages",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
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
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("user_id", "key", name="messages_key"),
        **TABLE_OPTIONS,
    )
    op.create_index("messages_indexed", "messages", ["user_id", "indexed"])
    op.create_index("messages_mining", "messages", ["user_id", "mining_tries"])
    op.create_index("messages_position", "messages", ["user_id", "conversation_id", "position"])
    op.create_index("messages_turn", "messages", ["user_id", "conversation_id", "turn_id"])
    op.create_table(
        "speakers",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("name", Prose, nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("speakers_user", "speakers", ["user_id"])
    op.create_table(
        "facts",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("subject", Prose, nullable=False),
        sa.Column("text", Prose, nullable=False),
        sa.Column("core", sa.Boolean(), nullable=False),
        sa.Column("message_id", Id, nullable=False),
        sa.Column("since", sa.Date(), nullable=False),
        sa.Column("until", sa.Date()),
        sa.Column("superseded_by", Id),
        sa.Column("indexed", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("facts_indexed", "facts", ["user_id", "indexed"])
    op.create_table(
        "notes",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("text", Prose),
        sa.Column("message_id", Id),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("notes_user", "notes", ["user_id"])
    op.create_table(
        "journal_entries",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("text", Prose, nullable=False),
        sa.Column("key", sa.String(length=64)),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("journal_entries_day", "journal_entries", ["user_id", "day"])
    op.create_table(
        "calls",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("model", sa.String(length=200), nullable=False),
        sa.Column("purpose", sa.String(length=32), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.Column("input", sa.Integer(), nullable=False),
        sa.Column("cache_read", sa.Integer(), nullable=False),
        sa.Column("cache_write", sa.Integer(), nullable=False),
        sa.Column("output", sa.Integer(), nullable=False),
        sa.Column("estimate", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("calls_model", "calls", ["user_id", "model"])
    op.create_index("calls_time", "calls", ["created_at", "cost"])
    op.create_table(
        "jobs",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("kind", sa.String(length=32), nullable=False),
        sa.Column("holder", sa.String(length=32), nullable=False),
        sa.Column("leased_until", UtcDateTime, nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("user_id", "kind", name="jobs_kind"),
        **TABLE_OPTIONS,
    )
    op.create_table(
        "actions",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("kind", sa.String(length=32), nullable=False),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("expires_at", UtcDateTime, nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("actions_user", "actions", ["user_id"])
    op.create_table(
        "erasures",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("row_id", Id, nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("erasures_user", "erasures", ["user_id"])
    op.create_table(
        "forgotten",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("forgotten_digest", "forgotten", ["user_id", "digest"])
    op.create_table(
        "removals",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("kind", sa.String(length=64), nullable=False),
        sa.Column("row_id", Id, nullable=False),
        sa.Column("made_at", UtcDateTime, nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("removals_user", "removals", ["user_id"])
    op.create_table(
        "summaries",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("key", sa.String(length=64), nullable=False),
        sa.Column("text", Prose, nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("summaries_key", "summaries", ["user_id", "key"])
    op.create_table(
        "announcements",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("events", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("announcements_user", "announcements", ["user_id"])
    op.create_table(
        "traces",
        sa.Column("id", Id, nullable=False),
        sa.Column("created_at", UtcDateTime, nullable=False),
        sa.Column("user_id", Id, nullable=False),
        sa.Column("message_id", Id, nullable=False),
        sa.Column("steps", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"],
            ["users.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
        **TABLE_OPTIONS,
    )
    op.create_index("traces_user", "traces", ["user_id"])
