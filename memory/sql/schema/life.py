"""Events, promises and people: what is mined from the user's messages beside facts."""

import sqlalchemy as sa
from sqlalchemy import Boolean, Date, Index, String

from memory.sql.columns import Id, Prose, UtcDateTime
from memory.sql.schema.base import optional, owned, required

# In both tables `created_at` is the time of the source message, and `quote` is the user's words in it.
events = owned(
    "events",
    required("message_id", Id),
    required("quote", Prose),
    required("text", Prose),
    required("promise", Boolean),
    optional("day", Date),  # when it happened, or is due
    required("span", String(8)),  # day, or the month or year that begins on that day
    optional("outcome", String(8)),  # of a promise: done, dropped or moved
    optional("closed_on", Date),
    optional("yearly", Boolean),  # its anniversary is worth naming
    optional("raised_at", UtcDateTime),  # when a model was told that the promise had come due
    optional("raised_in", Id),  # the turn in which the user may have been asked about it
    required("indexed", Boolean, default=False),
    Index("events_day", "user_id", "day"),
    Index("events_indexed", "user_id", "indexed"),
    Index("events_time", "user_id", "created_at"),
    export="events",
    forget=["text", "quote"],
)

# Each row is what one message says of who someone is, so a person lasts only as long as their sources.
people = owned(
    "people",
    required("person", Id),  # the id of their first row, which is never given again
    required("message_id", Id),
    required("quote", Prose),
    required("names", sa.JSON),
    required("relation", Prose),
    required("birthday", String(10)),  # YYYY-MM-DD, MM-DD or empty
    Index("people_user", "user_id"),
    Index("people_person", "user_id", "person"),
    export="people",
    forget=["names", "relation", "birthday", "quote"],
)
