"""What the assistant has to say unasked, such as a reminder. It waits here until a channel has shown it."""

from collections.abc import Sequence

from core.events import Event, from_json, to_json
from memory import topics
from memory.queues.confirmations import pass_over
from memory.sql.schema import announcements
from memory.sql.store import Rows, Store, reads, writes


def post(db: Rows, events: Sequence[Event], topic: int | None = None) -> None:
    """Queue a notification in the caller's transaction, so that it commits with the change it reports."""
    with topics.inside(topic):
        pass_over(db)  # an "ok" to a reminder must not confirm something else
    db.add(announcements, events=[to_json(event) for event in events], topic=topic)


def take(db: Rows) -> list[tuple[list[Event], int | None]]:
    """Empty the queue in the caller's transaction, which must pass each on. They come with their topics."""
    rows = db.find(announcements)
    db.remove(announcements, announcements.c.id.in_([row.id for row in rows]))
    return [([from_json(event) for event in row.events], row.topic) for row in rows]


class Notifications(Store):
    @writes
    def post(self, db: Rows, events: Sequence[Event]) -> None:
        post(db, events)

    @reads
    def waiting(self, db: Rows) -> bool:
        return db.first(announcements) is not None

    @reads
    def peek(self, db: Rows) -> list[list[Event]]:
        return [[from_json(event) for event in row.events] for row in db.find(announcements)]

    @writes
    def take(self, db: Rows) -> list[list[Event]]:
        return [events for events, _ in take(db)]
