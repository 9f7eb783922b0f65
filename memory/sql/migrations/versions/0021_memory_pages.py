"""Indexes by which the memory's pages read only what they show."""

from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_index("messages_time", "messages", ["user_id", "created_at"])
    op.create_index("facts_until", "facts", ["user_id", "until", "core"])
    op.create_index("facts_time", "facts", ["user_id", "created_at"])
    op.create_index("events_time", "events", ["user_id", "created_at"])
    op.create_index("people_person", "people", ["user_id", "person"])
