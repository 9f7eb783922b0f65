"""Which messages wait to be mined, and the storing of what was found in them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import takewhile

import sqlalchemy as sa

from core import clock
from memory.archive.imports import NOT_ASKED
from memory.archive.messages import MINING_TRIES, StoredMessage
from memory.events import NewEvent, PromiseOutcome, add_event, close_promise
from memory.facts import NewFact, add_fact
from memory.people import Introduction, add_introductions
from memory.search.terms import fold
from memory.sql.schema import events, messages
from memory.sql.store import Rows, Store, reads, writes

_GIVEN_UP = -2  # in mining_tries
_FAILED = messages.c.mining_tries.in_([_GIVEN_UP, *range(1, MINING_TRIES)])
_HAS_FACTS = messages.c.events_mined == sa.false()
_OWN = sa.and_(messages.c.role == "user", messages.c.origin.in_(["typed", "imported"]))
_FACTS_ONLY = sa.and_(
    _OWN,
    messages.c.mining_tries == 0,
    messages.c.events_mined.is_(None),
    ~messages.c.text.startswith("/"),
)
_REREAD = sa.and_(messages.c.events_mined.is_not(None), _HAS_FACTS)
_JUST_TOLD = timedelta(hours=1)  # what a program asks to remember is stored as an import, and is no history
_NEVER_MINED = sa.and_(_OWN, messages.c.mining_tries == NOT_ASKED)


@dataclass(frozen=True)
class PromiseEnd:
    message_id: int
    promise: int | str  # its id, or its label among those found with this
    outcome: PromiseOutcome
    day: date


@dataclass(frozen=True)
class Mined:
    facts: Sequence[NewFact] = ()
    events: Sequence[NewEvent] = ()  # promises too
    labels: Mapping[int | str, NewEvent] = field(default_factory=dict)  # of the new promises
    ends: Sequence[PromiseEnd] = ()
    people: Sequence[Introduction] = ()


@dataclass(frozen=True)
class Backlog:
    """The user's messages that have not been mined for events, and wait to be asked for."""

    messages: int
    characters: int
    last: int  # the id of the newest


class Mining(Store):
    @writes
    def record(self, db: Rows, mined: Collection[int], found: Mined, complete: bool = True) -> None:
        """Store what was found in these messages, and mark them as done or take one of their tries."""
        # Without those that were forgotten, or mined by another process, in the meantime.
        sources = db.ids(messages, messages.c.id.in_(mined), messages.c.mining_tries > 0)
        with_facts = db.ids(messages, messages.c.id.in_(mined), _HAS_FACTS)
        for fact in found.facts:
            if fact.message_id in sources and fact.message_id not in with_facts:
                add_fact(db, fact)
        _add_events(db, found, sources)
        add_introductions(db, [each for each in found.people if each.message_id in sources])
        fewer = sa.case((messages.c.mining_tries > 1, messages.c.mining_tries - 1), else_=_GIVEN_UP)
        marks = {"mining_tries": 0, "events_mined": True} if complete else {"mining_tries": fewer}
        db.change(messages, messages.c.id.in_(sources), **marks)

    @reads
    def with_facts(self, db: Rows, ids: Collection[int]) -> list[int]:
        """Those of these messages whose facts were mined earlier."""
        return db.ids(messages, messages.c.id.in_(ids), _HAS_FACTS)

    @reads
    def waiting(
        self, db: Rows, after: int, limit: int, old: bool | None = None, beside: Collection[int] = ()
    ) -> list[StoredMessage]:
        """`old` takes only, or leaves out, imports and history being read again that have not failed yet."""
        where = [messages.c.mining_tries > 0, messages.c.id > after, messages.c.id.not_in(beside)]
        imported = (messages.c.origin == "imported") & (messages.c.created_at < clock.now() - _JUST_TOLD)
        is_old = (messages.c.mining_tries == MINING_TRIES) & (_REREAD | imported)
        rows = db.find(
            messages, *where, sa.true() if old is None else is_old if old else ~is_old, limit=limit
        )
        # Those that have failed are not put with fresh ones, and have their last try alone.
        alike = takewhile(lambda row: row.mining_tries == rows[0].mining_tries, rows)
        return list(map(StoredMessage.of, rows[:1] if rows and rows[0].mining_tries == 1 else alike))

    @reads
    def count_waiting(self, db: Rows) -> int:
        return int(db.value(messages, sa.func.count(), messages.c.mining_tries > 0))

    @reads
    def backlog(self, db: Rows) -> Backlog:
        totals = [
            sa.func.count(),
            sa.func.sum(sa.func.char_length(messages.c.text)),
            sa.func.max(messages.c.id),
        ]
        [row] = db.find(messages, _FACTS_ONLY | _NEVER_MINED, columns=totals, order=())
        return Backlog(*(int(total or 0) for total in row))

    @writes
    def allow_backlog(self, db: Rows, last: int) -> None:
        """Up to that message, since what was imported after the estimate has not been agreed to."""
        db.change(messages, messages.c.id <= last, _FACTS_ONLY, mining_tries=MINING_TRIES, events_mined=False)
        db.change(messages, messages.c.id <= last, _NEVER_MINED, mining_tries=MINING_TRIES)

    @reads
    def count_failed(self, db: Rows) -> int:
        """The messages that could not be mined, with or without tries left."""
        return int(db.value(messages, sa.func.count(), _FAILED))

    @writes
    def retry_failed(self, db: Rows) -> None:
        db.change(messages, _FAILED, mining_tries=MINING_TRIES - 1)  # counted as failed until they succeed

    @writes
    def skip_failed(self, db: Rows) -> None:
        db.change(messages, _FAILED, mining_tries=0, events_mined=True)


def _add_events(db: Rows, found: Mined, sources: list[int]) -> None:
    earlier = db.among(events.c.message_id, sources)

    def stored(new: NewEvent) -> int:
        """A second try at a message may word an event otherwise, but takes it from the same words."""
        for old in earlier:
            shorter, longer = sorted((fold(old.quote), fold(new.quote)), key=len)
            if (old.message_id, old.promise) == (new.message_id, new.promise) and shorter in longer:
                return int(old.id)
        return add_event(db, new)

    ids = {new: stored(new) for new in dict.fromkeys(found.events) if new.message_id in sources}
    for end in (end for end in found.ends if end.message_id in sources):
        promise = ids.get(found.labels[end.promise]) if end.promise in found.labels else end.promise
        if isinstance(promise, int):
            close_promise(db, promise, end.outcome, end.day)
