"""The tables of reminders and tasks."""

import sqlalchemy as sa
from sqlalchemy import Index, String

from memory.sql.columns import Id, Prose, UtcDateTime
from memory.sql.schema.base import optional, owned, required

reminders = owned(
    "reminders",
    required("kind", String(16)),  # reminder, or the kind of a routine
    required("text", Prose),
    required("outside", sa.Boolean),  # the text may not be the user's own
    optional("message_id", Id),
    optional("key", String(64)),  # of the request that made it, and of the last that changed it:
    optional("change_key", String(64)),  # a request that comes again does nothing
    required("schedule", sa.JSON),
    optional("previous", sa.JSON(none_as_null=True)),  # the schedule that an undo brings back
    required("zone", String(64)),  # the one that due_at was worked out in
    optional("due_at", UtcDateTime),  # empty once it is over or cancelled
    optional("fired_at", UtcDateTime),  # the last occurrence that came due
    optional("told_at", UtcDateTime),  # when the user was notified of it
    optional("owed_at", UtcDateTime),  # the occurrence of a routine that has not been run yet
    optional("paused", sa.Boolean),  # its schedule waits in `previous`
    optional("runs", sa.JSON(none_as_null=True)),  # how a routine's runs have gone
    optional("topic", Id),  # where it was set, and where it arrives
    required("changed_at", UtcDateTime),
    Index("reminders_user", "user_id"),
    export="reminders",
    forget=["text"],
)

tasks = owned(
    "tasks",
    required("text", Prose),
    required("outside", sa.Boolean),
    optional("message_id", Id),
    optional("key", String(64)),
    optional("done_at", UtcDateTime),
    Index("tasks_user", "user_id"),
    export="tasks",
    forget=["text"],
)
