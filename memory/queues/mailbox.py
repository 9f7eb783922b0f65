"""What a channel has received and not yet answered, and has to send and not yet sent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from core import clock
from core.events import Event
from memory import topics
from memory.queues import notifications
from memory.sql import schema
from memory.sql.database import Database
from memory.sql.schema import inbox, messages, outbox
from memory.sql.store import Rows, Store, reads, writes

Payload = dict[str, Any]
_KEPT = timedelta(days=3)  # longer than Telegram keeps an unconfirmed update, or lets a message be edited
_UNANSWERED = inbox.c.payload.is_not(None)


@dataclass(frozen=True)
class Received:
    id: int
    key: str
    payload: Payload  # empty once it is answered
    turn: str | None
    checksum: int | None

    @classmethod
    def of(cls, row: Any) -> "Received":
        return cls(row.id, row.key, row.payload or {}, row.turn, row.checksum)

    @property
    def topic(self) -> int | None:
        return self.payload.get("topic")

    @property
    def postponed(self) -> "Postponed | None":
        return Postponed(**fields) if (fields := self.payload.get("postponed")) else None


@dataclass(frozen=True)
class Postponed:
    """A turn that waits for the provider. Its text is in the archive alone, where /forget finds it."""

    message: int
    since: float  # Unix time
    failures: int = 0
    failed_at: float = 0  # with none, it is due as soon as it is first in line


class Mailbox(Store):
    def __init__(self, database: Database, user: int, channel: str) -> None:
        super().__init__(database, user)
        self._channel = channel
        self._here = inbox.c.channel == channel

    @writes
    def receive(self, db: Rows, key: str, payload: Payload | None, checksum: int | None = None) -> bool:
        """False if it has been received before. With no payload it needs no answer."""
        db.remove(inbox, inbox.c.payload.is_(None), inbox.c.created_at < clock.now() - _KEPT)
        if db.first(inbox, self._here, inbox.c.key == key):
            return False
        db.add(inbox, channel=self._channel, key=key, payload=payload, checksum=checksum)
        return True

    @reads
    def find(self, db: Rows, key: str) -> Received | None:
        row = db.first(inbox, self._here, inbox.c.key == key)
        return Received.of(row) if row else None

    @writes
    def set_checksum(self, db: Rows, key: str, checksum: int) -> None:
        db.change(inbox, self._here, inbox.c.key == key, checksum=checksum)

    @writes
    def amend(self, db: Rows, key: str, checksum: int | None, payload: Payload) -> bool:
        """False if it is too late, because its turn has begun."""
        waiting = (inbox.c.key == key, inbox.c.turn.is_(None), _UNANSWERED)
        return bool(db.change(inbox, self._here, *waiting, checksum=checksum, payload=payload))

    @reads
    def unanswered(self, db: Rows) -> list[Received]:
        return [Received.of(row) for row in db.find(inbox, self._here, _UNANSWERED)]

    @reads
    def has_work(self, db: Rows) -> bool:
        return any(db.first(table, *where) for table, *where in _work(self._channel))

    @writes
    def begin_turn(self, db: Rows, keys: Sequence[str]) -> None:
        """Fix which messages are answered together. The turn goes by the key of the first."""
        these = (self._here, inbox.c.key.in_(keys))
        if not db.first(inbox, *these, inbox.c.turn.is_not(None)):
            db.change(inbox, *these, turn=keys[0])

    @writes
    def check_writable(self, db: Rows, key: str) -> None:
        """Raises if the database is down or its disk is full."""
        db.change(inbox, self._here, inbox.c.key == key, created_at=clock.now())

    @reads
    def archived(self, db: Rows, key: str) -> int | None:
        """The id of the message with this key in the archive."""
        return next(iter(db.ids(messages, messages.c.key == key)), None)

    @writes
    def say_ahead(self, db: Rows, turn: str, text: str, parts: list[Payload]) -> None:
        """Send something before the answer, and only once however often the turn is tried."""
        row = db.first(inbox, self._here, inbox.c.key == turn)
        if row and row.payload and text not in (said := row.payload.get("said", [])):
            db.change(inbox, inbox.c.id == row.id, payload=row.payload | {"said": [*said, text]})
            self._post(db, parts)

    @writes
    def answer(self, db: Rows, turn: str, parts: list[Payload]) -> None:
        """Only the first answer counts: a second comes from a repeated commit, or from another worker."""
        its_messages = sa.or_(inbox.c.key == turn, inbox.c.turn == turn)
        if db.change(inbox, self._here, its_messages, _UNANSWERED, payload=None):
            self._post(db, parts)

    @writes
    def postpone(
        self, db: Rows, turn: str, postponed: Postponed, payload: Payload, parts: list[Payload]
    ) -> None:
        """Send the `parts` now, and keep the turn's place in the line for `payload`."""
        its_messages = sa.or_(inbox.c.key == turn, inbox.c.turn == turn)
        if not db.change(inbox, self._here, its_messages, _UNANSWERED, payload=None):
            return
        line = self._postponed(db)
        if all(waiting.message != postponed.message for _, waiting in line):
            db.change(
                inbox, self._here, inbox.c.key == turn, payload=payload | {"postponed": vars(postponed)}
            )
        if line and not postponed.failures:  # the user is here, so see at once whether the provider is back
            row, first = line[0]
            due = {"postponed": vars(replace(first, failed_at=0))}
            db.change(inbox, inbox.c.id == row.id, payload=row.payload | due)
        self._post(db, parts)

    @writes
    def give_up(self, db: Rows) -> list[int]:
        """Drop the postponed turns: in a topic its own, and elsewhere all. Returns their messages."""
        line = [each for each in self._postponed(db) if topics.current.get() in (None, each[0].topic)]
        db.change(inbox, inbox.c.id.in_([row.id for row, _ in line]), payload=None)
        return [postponed.message for _, postponed in line]

    def _postponed(self, db: Rows) -> list[tuple[Received, Postponed]]:
        rows = map(Received.of, db.find(inbox, self._here, _UNANSWERED))
        return [(row, row.postponed) for row in rows if row.postponed]

    @writes
    def take_notifications(
        self, db: Rows, render: Callable[[list[Event], int | None], list[Payload]]
    ) -> None:
        self._post(db, [part for events, topic in notifications.take(db) for part in render(events, topic)])

    @reads
    def unsent(self, db: Rows) -> list[tuple[int, Payload]]:
        return [(row.id, row.payload) for row in db.find(outbox, outbox.c.channel == self._channel)]

    @reads
    def is_unsent(self, db: Rows, part: int) -> bool:
        return db.get(outbox, part) is not None

    @writes
    def sent(self, db: Rows, part: int) -> None:
        db.remove(outbox, outbox.c.id == part)

    def _post(self, db: Rows, parts: list[Payload]) -> None:
        db.add_all(outbox, [{"channel": self._channel, "payload": part} for part in parts])


def users_with_work(database: Database, channel: str) -> set[int]:
    """Those who have something to be answered or to be sent. This blocks."""
    query = sa.union(*(sa.select(table.c.user_id).where(*where) for table, *where in _work(channel)))
    return set(database.values(query))


def _work(channel: str) -> list[tuple[Any, ...]]:
    return [
        (inbox, inbox.c.channel == channel, _UNANSWERED),
        (outbox, outbox.c.channel == channel),
        (schema.announcements,),
    ]
