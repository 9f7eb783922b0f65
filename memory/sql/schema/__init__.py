"""The SQL tables. A change here needs a migration in memory/sql/migrations/versions."""

from memory.sql.schema import planner, practice, servers, web
from memory.sql.schema.base import metadata
from memory.sql.schema.channels import identities, inbox, outbox
from memory.sql.schema.core import (
    actions,
    announcements,
    calls,
    conversations,
    erasures,
    facts,
    forgotten,
    installation,
    jobs,
    journal_entries,
    messages,
    mining_batches,
    notes,
    removals,
    speakers,
    summaries,
    traces,
    unembedded,
    users,
)
from memory.sql.schema.journal import checkins, entry_changes, journal_estimates, journal_pieces
from memory.sql.schema.library import books, passages
from memory.sql.schema.life import events, people

__all__ = [
    "actions",
    "announcements",
    "books",
    "calls",
    "checkins",
    "conversations",
    "entry_changes",
    "erasures",
    "events",
    "facts",
    "forgotten",
    "identities",
    "inbox",
    "installation",
    "jobs",
    "journal_entries",
    "journal_estimates",
    "journal_pieces",
    "messages",
    "metadata",
    "mining_batches",
    "notes",
    "outbox",
    "passages",
    "people",
    "planner",
    "practice",
    "removals",
    "servers",
    "speakers",
    "summaries",
    "traces",
    "unembedded",
    "users",
    "web",
]
