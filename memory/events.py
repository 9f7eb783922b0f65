"""What happened to the user, and what they mean to do. Each is a further key to its source message."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

from core.periods.period import calendar_unit
from memory.search.backlog import reindex
from memory.sql.schema import events, messages
from memory.sql.store import Rows, Store, reads, writes

Span = Literal["day", "month", "year"]
PromiseOutcome = Literal["done", "dropped", "moved"]  # a moved one lives on as a new promise
_ISO_LENGTHS: dict[Span, int] = {"day": 10, "month": 7, "year": 4}
_OPEN = (events.c.promise, events.c.outcome.is_(None))


@dataclass(frozen=True)
class NewEvent:
    message_id: int
    text: str
    day: date | None = None  # when it happened, or when a promise is due
    span: Span = "day"  # a month or a year is given by its first day
    promise: bool = False
    quote: str = ""
    yearly: bool = False  # its anniversary is worth naming

    @property
    def when(self) -> str:
        """As exact as the user was: 2026-05-03, 2026-05, 2026 or nothing."""
        return self.day.isoformat()[: _ISO_LENGTHS[self.span]] if self.day else ""


@dataclass(frozen=True, kw_only=True)
class LifeEvent(NewEvent):
    id: int
    told: datetime
    outcome: PromiseOutcome | None
    closed_on: date | None

    @classmethod
    def of(cls, row: Any) -> "LifeEvent":
        said = (row.message_id, row.text, row.day, row.span, row.promise, row.quote, bool(row.yearly))
        return cls(*said, id=row.id, told=row.created_at, outcome=row.outcome, closed_on=row.closed_on)

    def as_told(self, zone: ZoneInfo) -> str:
        """A promise that has a day, for a model that may ask about it."""
        told = self.told.astimezone(zone)
        due = f"{self.day:%A %Y-%m-%d}" if self.span == "day" else f"some time in {self.when}"
        return f'{self.text} (for {due}; on {told:%Y-%m-%d} they wrote "{self.quote[:200]}")'

    def __str__(self) -> str:
        closed = f"{self.outcome} {self.closed_on}" if self.outcome else ""
        dates = ", ".join(
            filter(None, [f"due {self.when}" if self.promise and self.day else self.when, closed])
        )
        return f"{self.text} ({dates})" if dates else self.text


class LifeEvents(Store):
    @reads
    def get(self, db: Rows, ids: Collection[int]) -> list[LifeEvent]:
        return [LifeEvent.of(row) for row in db.among(events.c.id, ids)]

    @reads
    def between(self, db: Rows, first: date, last: date) -> list[LifeEvent]:
        """Events and promises whose day is one of these, in order."""
        rows = db.find(events, events.c.day.between(first, last), order=[events.c.day, events.c.id])
        return [LifeEvent.of(row) for row in rows]

    @reads
    def kept_between(self, db: Rows, first: date, last: date) -> list[LifeEvent]:
        """The promises that were done on one of these days."""
        rows = db.find(events, events.c.outcome == "done", events.c.closed_on.between(first, last))
        return [LifeEvent.of(row) for row in rows]

    @reads
    def all(self, db: Rows) -> list[LifeEvent]:
        return [LifeEvent.of(row) for row in db.scan(events)]

    @reads
    def open_promises(self, db: Rows) -> list[LifeEvent]:
        """The latest told first."""
        rows = db.find(events, *_OPEN, order=[events.c.created_at.desc(), events.c.id.desc()])
        return [LifeEvent.of(row) for row in rows]

    @writes
    def add(self, db: Rows, found: Sequence[NewEvent]) -> None:
        for event in found:
            add_event(db, event)

    @writes
    def close(self, db: Rows, promise: int, outcome: PromiseOutcome, day: date) -> bool:
        return close_promise(db, promise, outcome, day)

    @writes
    def reopen(self, db: Rows, promise: int) -> None:
        db.change(events, events.c.id == promise, outcome=None, closed_on=None)

    @writes
    def reword(self, db: Rows, event: int, text: str) -> None:
        db.change(events, events.c.id == event, text=text)
        reindex(db, "event", event)

    @writes
    def redate(self, db: Rows, event: int, day: date, span: Span) -> None:
        """A promise may then be asked about again, on its new day."""
        db.change(events, events.c.id == event, day=day, span=span, raised_at=None, raised_in=None)

    @writes
    def remove(self, db: Rows, event: int) -> None:
        """Its source message stays."""
        db.remove(events, events.c.id == event)
        reindex(db, "event", event)


def last_day(row: Any) -> date:
    """Of an event that has a day, a month or a year."""
    return calendar_unit(row.day, row.span).last


def add_event(db: Rows, new: NewEvent) -> int:
    return db.add(events, created_at=db.get(messages, new.message_id).created_at, **vars(new))


def close_promise(db: Rows, promise: int, outcome: PromiseOutcome, day: date) -> bool:
    """False if it is not an open promise."""
    return bool(db.change(events, events.c.id == promise, *_OPEN, outcome=outcome, closed_on=day))
