"""The tables of English practice."""

import sqlalchemy as sa
from sqlalchemy import Boolean, Index, Integer, String, UniqueConstraint

from memory.sql.columns import Id, Prose, UtcDateTime
from memory.sql.schema.base import optional, owned, required

# One row for each user: the switch, and the quiz question that is open.
practice = owned(
    "practice",
    required("active", Boolean, default=False),
    required("sifted_through", Id, default=0),  # messages up to this id are queued, or need not be
    required("question", Integer, default=0),  # counts the questions asked; a button names its own
    optional("card_id", Id),
    required("shown", Boolean, default=False),  # the answer has been shown
    optional("listening_since", UtcDateTime),  # null once the user has turned to something else
    optional("topic", Id),  # where the question was asked
    optional("answer_key", String(64)),  # of the last typed answer, so that a second delivery is harmless
    UniqueConstraint("user_id", name="practice_user"),
)

# Messages that the helper has yet to make cards from.
card_queue = owned(
    "card_queue",
    required("message_id", Id),
    required("practising", Boolean),  # whether practice was on when it was written
    required("tries", Integer),
    Index("card_queue_user", "user_id"),
)

cards = owned(
    "cards",
    required("message_id", Id),
    required("kind", String(16)),  # mistake or phrase
    required("cue", Prose),
    required("answer", Prose),
    required("also", sa.JSON),  # other right answers
    required("note", Prose),
    required("due", UtcDateTime),
    optional("schedule", sa.JSON(none_as_null=True)),  # the fsrs card, from the first review on
    Index("cards_due", "user_id", "due"),
    export="cards",
    forget=["cue", "answer", "also", "note"],
)
