"""The other tables of release 0.1.0. No release had a revision between 0001 and this one."""

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import Id, Prose, UtcDateTime
from memory.sql.migrations.tables import create_owned, create_table

revision = "0008"
down_revision = "0001"


def upgrade() -> None:
    # The tables of the messengers.
    create_owned(
        "identities",
        sa.Column("channel", sa.String(length=16), nullable=False),
        sa.Column("external_id", sa.String(length=64), nullable=False),
        sa.Column("name", Prose, nullable=False),
        sa.Column("access", sa.String(length=16), nullable=False),
        sa.Column("welcome", sa.String(length=16), nullable=False),
        sa.UniqueConstraint("channel", "external_id", name="identities_address"),
    )
    create_table(
        "bots",
        sa.Column("channel", sa.String(length=16), nullable=False),
        sa.Column("name", sa.String(length=64), nullable=False),
    )
    create_table(
        "invitations",
        sa.Column("channel", sa.String(length=16), nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("for_owner", sa.Boolean(), nullable=False),
        sa.Column("expires_at", UtcDateTime, nullable=False),
    )
    create_owned(
        "inbox",
        sa.Column("channel", sa.String(length=16), nullable=False),
        sa.Column("key", sa.String(length=64), nullable=False),
        sa.Column("payload", sa.JSON(none_as_null=True)),
        sa.Column("turn", sa.String(length=64)),
        sa.Column("checksum", sa.Integer()),
        sa.UniqueConstraint("user_id", "channel", "key", name="inbox_key"),
    )
    create_owned(
        "outbox",
        sa.Column("channel", sa.String(length=16), nullable=False),
        sa.Column("payload", sa.JSON(), nullable=False),
    )
    op.create_index("outbox_user", "outbox", ["user_id"])
    # The tables of the library.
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
    # The tables of reminders and tasks.
    create_owned(
        "reminders",
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("text", Prose, nullable=False),
        sa.Column("outside", sa.Boolean(), nullable=False),
        sa.Column("message_id", Id),
        sa.Column("key", sa.String(length=64)),
        sa.Column("change_key", sa.String(length=64)),
        sa.Column("schedule", sa.JSON(), nullable=False),
        sa.Column("previous", sa.JSON(none_as_null=True)),
        sa.Column("zone", sa.String(length=64), nullable=False),
        sa.Column("due_at", UtcDateTime),
        sa.Column("fired_at", UtcDateTime),
        sa.Column("told_at", UtcDateTime),
        sa.Column("owed_at", UtcDateTime),
        sa.Column("changed_at", UtcDateTime, nullable=False),
    )
    op.create_index("reminders_user", "reminders", ["user_id"])
    create_owned(
        "tasks",
        sa.Column("text", Prose, nullable=False),
        sa.Column("outside", sa.Boolean(), nullable=False),
        sa.Column("message_id", Id),
        sa.Column("key", sa.String(length=64)),
        sa.Column("done_at", UtcDateTime),
    )
    op.create_index("tasks_user", "tasks", ["user_id"])
    # The tables of English practice.
    create_owned(
        "practice",
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("sifted_through", Id, nullable=False),
        sa.Column("question", sa.Integer(), nullable=False),
        sa.Column("card_id", Id),
        sa.Column("shown", sa.Boolean(), nullable=False),
        sa.Column("listening_since", UtcDateTime),
        sa.Column("answer_key", sa.String(length=64)),
        sa.UniqueConstraint("user_id", name="practice_user"),
    )
    create_owned(
        "card_queue",
        sa.Column("message_id", Id, nullable=False),
        sa.Column("practising", sa.Boolean(), nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
    )
    op.create_index("card_queue_user", "card_queue", ["user_id"])
    create_owned(
        "cards",
        sa.Column("message_id", Id, nullable=False),
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("cue", Prose, nullable=False),
        sa.Column("answer", Prose, nullable=False),
        sa.Column("also", sa.JSON(), nullable=False),
        sa.Column("note", Prose, nullable=False),
        sa.Column("due", UtcDateTime, nullable=False),
        sa.Column("schedule", sa.JSON(none_as_null=True)),
    )
    op.create_index("cards_due", "cards", ["user_id", "due"])
    # The tables of MCP.
    create_owned(
        "mcp_servers",
        sa.Column("name", sa.String(length=40), nullable=False),
        sa.Column("url", Prose, nullable=False),
        sa.Column("header", sa.String(length=64), nullable=False),
        sa.Column("secret", Prose, nullable=False),
        sa.Column("about", Prose, nullable=False),
        sa.UniqueConstraint("user_id", "name", name="mcp_servers_name"),
    )
    create_owned(
        "mcp_tokens",
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("label", sa.String(length=60), nullable=False),
        sa.Column("used_at", UtcDateTime),
    )
    op.create_index("mcp_tokens_digest", "mcp_tokens", ["digest"], unique=True)
    op.create_index("mcp_tokens_user", "mcp_tokens", ["user_id"])
    # The tables of the web app.
    create_owned(
        "web_passes",
        sa.Column("kind", sa.String(length=16), nullable=False),
        sa.Column("digest", sa.String(length=64), nullable=False),
        sa.Column("expires_at", UtcDateTime, nullable=False),
        sa.UniqueConstraint("digest", name="web_passes_digest"),
    )
    create_owned(
        "web_cards",
        sa.Column("conversation_id", Id, nullable=False),
        sa.Column("message_id", Id, nullable=False),
        sa.Column("announced", sa.Boolean(), nullable=False),
        sa.Column("events", sa.JSON(), nullable=False),
    )
    op.create_index("web_cards_conversation", "web_cards", ["user_id", "conversation_id"])
    # What the index knows of a journal.
    create_owned(
        "journal_pieces",
        sa.Column("digest", sa.String(length=32), nullable=False),
        sa.Column("indexed", sa.Boolean(), nullable=False),
    )
    op.create_index("journal_pieces_user", "journal_pieces", ["user_id"])
