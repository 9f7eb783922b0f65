"""One user's reminders. Routines are reminders too, of their own kinds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any, Literal
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from pydantic import TypeAdapter

from core import clock
from core.errors import Problem
from core.events import Event
from memory import topics
from memory.queues.notifications import post
from memory.sql.database import Database
from memory.sql.schema import users
from memory.sql.schema.planner import reminders
from memory.sql.store import Condition, Rows, Store, reads, writes
from tools.planner.grammar import TimePhrase
from tools.planner.idempotency import ChangeRequest, gist
from tools.planner.resolve import schedule_of
from tools.planner.schedule import Schedule

Kind = Literal["reminder", "request", "brief", "review", "checkin", "followup"]
Outcome = Literal["", "sent", "quiet", "failed", "capped", "private"]
WITH_TEXT = ("reminder", "request")  # of each other kind a user has one
MOST, MOST_REQUESTS = 200, 20
MOST_FAILURES = 3  # in a row, after which a routine is paused
LEAST_INTERVAL = timedelta(hours=1)  # between two runs that call a model
_KEPT = timedelta(days=30)  # after it is over, so that it can still be snoozed or restored
_SCHEDULE = TypeAdapter(Schedule)


@dataclass(frozen=True)
class Runs:
    """How a routine's runs have gone."""

    count: int = 0  # of those that came to an end
    failures: int = 0  # since the last of those
    last: Outcome = ""
    state: dict[str, Any] = field(default_factory=dict)  # its writer's own

    @property
    def must_stop(self) -> bool:
        return self.last == "failed" and self.failures >= MOST_FAILURES


@dataclass(frozen=True)
class Reminder:
    id: int
    kind: Kind
    text: str
    outside: bool
    schedule: Schedule
    zone: ZoneInfo
    fired_at: datetime | None = None  # the last occurrence
    told_at: datetime | None = None  # when the user was notified, which is later after downtime
    owed_at: datetime | None = None
    paused: bool = False
    runs: Runs = field(default_factory=Runs)
    topic: int | None = None

    @property
    def due(self) -> datetime | None:
        return self.schedule.due(self.zone)

    def has_just_fired(self, now: datetime) -> bool:
        """Whether "move it" means the occurrence that went off last, and not the one to come."""
        return self.told_at is not None and (self.due is None or now - self.told_at < self.due - now)


class Reminders(Store):
    def __init__(self, database: Database, user: int, zone: ZoneInfo) -> None:
        super().__init__(database, user)
        self.zone = zone

    @writes
    def add(self, db: Rows, kind: Kind, text: str, phrase: TimePhrase, request: ChangeRequest) -> Reminder:
        """There is one brief and one review, so a second replaces the first."""
        key = request.key(kind, gist(text), phrase)
        if key and (earlier := db.first(reminders, reminders.c.key == key)):
            return self._of(earlier)
        schedule, topic = schedule_of(phrase, request.time, self.zone), topics.current.get()
        _check_interval(kind, schedule, self.zone)
        if kind not in WITH_TEXT and (earlier := db.first(reminders, reminders.c.kind == kind)):
            return self._save(db, earlier, schedule, key=key, previous=earlier.schedule, topic=topic)
        if db.value(reminders, sa.func.count(), reminders.c.due_at.is_not(None)) >= MOST:
            raise Problem("reminders_too_many", limit=MOST)
        kept = reminders.c.due_at.is_not(None) | reminders.c.paused.is_(True)
        if kind == "request" and len(db.ids(reminders, reminders.c.kind == kind, kept)) >= MOST_REQUESTS:
            raise Problem("routines_too_many", limit=MOST_REQUESTS)
        made = {"kind": kind, "text": text, "outside": request.outside, "message_id": request.message}
        return self._of(row_of(db, db.add(reminders, key=key, topic=topic, **made, **self._timing(schedule))))

    @reads
    def get(self, db: Rows, number: int) -> Reminder:
        return self._of(row_of(db, number))

    @reads
    def active(self, db: Rows) -> list[Reminder]:
        """Soonest first."""
        found = map(self._of, db.find(reminders, reminders.c.due_at.is_not(None)))
        return sorted(found, key=lambda reminder: (reminder.due, reminder.id))

    @reads
    def made_by(self, db: Rows, message: int) -> list[Reminder]:
        return [self._of(row) for row in db.find(reminders, reminders.c.message_id == message)]

    @reads
    def fired_since(self, db: Rows, moment: datetime, most: int) -> list[Reminder]:
        """Latest first. A topic leaves out other topics'; the main chat gets those of deleted ones."""
        recent = [reminders.c.told_at >= moment, reminders.c.kind == "reminder"]
        if topics.current.get():
            recent.append(topics.here(reminders) | reminders.c.topic.is_(None))
        order = [reminders.c.told_at.desc(), reminders.c.id.desc()]
        return [self._of(row) for row in db.find(reminders, *recent, order=order, limit=most)]

    @writes
    def change(
        self, db: Rows, number: int, key: str | None, how: Callable[[Reminder], Schedule]
    ) -> Reminder | None:
        """None if it is so already. A second delivery of the same request gets the first one's result."""
        row = row_of(db, number)
        before = self._of(row)
        if key and key == row.change_key:
            return before
        if (schedule := how(before)) == before.schedule:
            return None
        if row.paused:  # the change would take the place of the schedule that waits in `previous`
            raise Problem("routine_resume_first", number=number)
        _check_interval(before.kind, schedule, self.zone)
        return self._save(db, row, schedule, previous=row.schedule, change_key=key)

    @writes
    def undo(self, db: Rows, number: int) -> Reminder:
        row = row_of(db, number)
        if row.previous is None:
            raise Problem("reminder_no_undo", number=number)
        schedule = _SCHEDULE.validate_python(row.previous)
        # A repeat does not make up for the time that it was off. A one-off that is overdue goes off at once.
        resumed = replace(schedule.after(clock.now(), self.zone), once=schedule.once)
        return self._save(db, row, resumed, previous=None, change_key=None)

    @writes
    def follow_zone(self, db: Rows, render: Callable[[list[Reminder]], Sequence[Event]]) -> bool:
        """Work the moments out again after a change of zone. True if any moved, which the user is told."""
        rows = db.find(reminders, reminders.c.due_at.is_not(None), reminders.c.zone != self.zone.key)
        saved = [(row, self._save(db, row, self._of(row).schedule)) for row in rows]
        moved = [reminder for row, reminder in saved if reminder.due != row.due_at]
        if moved:
            post(db, render(sorted(moved, key=lambda reminder: (reminder.due, reminder.id))))
        return bool(moved)

    @writes
    def rewind(self, db: Rows, render: Callable[[list[Reminder]], Sequence[Event]]) -> bool:
        """Restore what went off while the clock was ahead. True if there was any, which the user is told."""
        back = []
        for row in db.find(reminders, *_fired_early()):
            before = self._of(row)
            schedule = before.schedule.rewound(clock.now(), self.zone)
            after = self._save(db, row, schedule, fired_at=None, told_at=None, owed_at=None)
            back += [after] if schedule != before.schedule else []
        if back:
            post(db, render(sorted(back, key=lambda reminder: (reminder.due, reminder.id))))
        return bool(back)

    @writes
    def fire(self, db: Rows, render: Callable[[Reminder, Reminder], Sequence[Event]]) -> bool:
        """Advance each due reminder, and notify with `render(before, after)`. True if it notified.

        One transaction under the user's write lock, so each occurrence fires once, whoever else is trying.
        """
        now, posted = clock.now(), False
        due = (reminders.c.due_at <= now, reminders.c.zone == self.zone.key)
        for row in db.find(reminders, *due, order=[reminders.c.due_at, reminders.c.id]):
            before = self._of(row)
            last = before.schedule.latest(now, self.zone)
            if last is None:  # the zone's rules have changed since it was set
                self._save(db, row, before.schedule)
                continue
            owed = None if before.kind == "reminder" else last
            if row.owed_at and abs(last - row.owed_at) < LEAST_INTERVAL:  # the run on its way will do
                owed = row.owed_at
                last = owed if owed == row.fired_at else last  # or it would pass for one asked for by hand
            rest = before.schedule.fired(now, self.zone)
            after = self._save(db, row, rest, fired_at=last, told_at=now, owed_at=owed, previous=None)
            if not owed:
                post(db, render(before, after), row.topic)
                posted = True
        over = (reminders.c.due_at.is_(None), reminders.c.owed_at.is_(None), reminders.c.paused.is_not(True))
        db.remove(reminders, *over, reminders.c.changed_at < clock.surely_ago(_KEPT))
        return posted

    def _save(self, db: Rows, row: Any, schedule: Schedule, **values: Any) -> Reminder:
        if schedule.due(self.zone) is None:
            values.setdefault("owed_at", None)
        elif row.paused:  # it is on again, with a clean record
            values |= {"paused": False, "runs": row.runs and row.runs | {"failures": 0}}
        db.change(reminders, reminders.c.id == row.id, **self._timing(schedule), **values)
        return self._of(row_of(db, row.id))

    def _timing(self, schedule: Schedule) -> dict[str, Any]:
        return {
            "schedule": _SCHEDULE.dump_python(schedule, mode="json", exclude_defaults=True),
            "due_at": schedule.due(self.zone),
            "zone": self.zone.key,
            "changed_at": clock.now(),
        }

    def _of(self, row: Any) -> Reminder:
        schedule = _SCHEDULE.validate_python(row.schedule)
        moments = (row.fired_at, row.told_at, row.owed_at)
        runs = (bool(row.paused), Runs(**(row.runs or {})))
        return Reminder(
            row.id, row.kind, row.text, row.outside, schedule, self.zone, *moments, *runs, row.topic
        )


def _check_interval(kind: Kind, schedule: Schedule, zone: ZoneInfo) -> None:
    if kind not in ("reminder", "brief"):
        now = clock.now()
        turns = replace(schedule, once=None).between(now, datetime.max.replace(tzinfo=UTC), zone, 60)
        if any(later - earlier < LEAST_INTERVAL for earlier, later in pairwise(turns)):
            raise Problem("routine_too_often")


def row_of(db: Rows, number: int) -> Any:
    row = db.get(reminders, number)
    if row is None:
        raise Problem("reminder_unknown", number=number)
    return row


def _fired_early() -> list[Condition]:
    # A clock that reads earlier than the reminder was made, as 1970 after a flat battery, is the wrong one.
    return [reminders.c.told_at > clock.horizon(), reminders.c.created_at <= clock.horizon()]


def fired_early(database: Database) -> set[int]:
    """The users with a reminder that went off at a time that is yet to come."""
    return set(database.values(sa.select(reminders.c.user_id).where(*_fired_early())))


def waiting(database: Database, default_zone: ZoneInfo) -> tuple[set[int], list[tuple[int, int]]]:
    """The users with a reminder that is due or in their old zone; and what is owed, as user and number."""
    moved = reminders.c.zone != sa.func.coalesce(users.c.timezone, default_zone.key)
    ripe = sa.and_(reminders.c.due_at.is_not(None), sa.or_(reminders.c.due_at <= clock.now(), moved))
    owed = reminders.c.owed_at.is_not(None)
    query = (
        sa.select(reminders.c.user_id, reminders.c.id, ripe.label("ripe"), owed.label("owed"))
        .join_from(reminders, users)
        .where(sa.or_(ripe, owed))
    )
    with database.transaction(write=False) as connection:
        rows = connection.execute(query).all()
    return {row.user_id for row in rows if row.ripe}, [(row.user_id, row.id) for row in rows if row.owed]
