"""The journal that /note writes and /entry changes."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from core import clock
from core.errors import Problem
from core.periods import Period
from core.prompts import paragraphs
from memory.archive.messages import ATTACHED
from memory.removals import last_removal
from memory.sql.database import Database
from memory.sql.schema import checkins, journal_estimates, users
from memory.sql.schema import entry_changes as changes
from memory.sql.schema import journal_entries as table
from memory.sql.store import Condition, Rows, Store, reads, writes
from tools.journal.entries import Entry, JournalResult
from tools.journal.typed_fields import typed_fields

UNDO_DAYS = 7
_MOST_DAYS_NAMED = 500  # in one statement


@dataclass(frozen=True)
class EntryChange:
    number: int | None  # for `undo`; None if the entry was already so
    before: Entry | None  # None for a deleted entry
    after: Entry | None


@dataclass(frozen=True)
class JournalVersion:
    """Differs after any change to the entries or their estimates, by any process."""

    era: tuple[int, date]  # ends when the record of changes may have a gap: at a /forget, and as they expire
    entry: int  # the newest
    change: int
    answers: dict[int, str]  # the entries of a check-in's day, since it changes its own with no record
    estimates: tuple[int, int]  # the newest, and how many there are


class BuiltinJournal(Store):
    """A `key` is that of the message which asks, so that a second delivery changes nothing."""

    def __init__(self, database: Database, user: int, zone: ZoneInfo) -> None:
        super().__init__(database, user)
        self._zone = zone
        # Finding an entry's fields takes far longer than fetching it. By number, with a hash of its text.
        self._fields: dict[int, tuple[int, dict[str, str]]] = {}

    @reads
    def written_by(self, db: Rows, key: str | None) -> Entry | None:
        """The entry that this message has already made, even if it has been deleted since."""
        return self._written_by(db, key)

    @writes
    def add(
        self, db: Rows, text: str, written_at: datetime, key: str | None = None, day: date | None = None
    ) -> Entry:
        """An entry for another day has no time of day."""
        if earlier := self._written_by(db, key):
            return earlier
        local = written_at.astimezone(self._zone)
        at = f"{local:%H:%M:%S}" if day in (None, local.date()) else ""
        return self._entry(db.get(table, db.add(table, day=day or local.date(), time=at, text=text, key=key)))

    @reads
    def read(self, db: Rows, period: Period) -> JournalResult:
        entries = [
            self._entry(row) for row in db.find(table, within(table.c.day, period)) if row.day in period
        ]
        return JournalResult(entries, db.value(table, sa.func.max(table.c.day)))

    @reads
    def days(self, db: Rows) -> Counter[date]:
        return Counter(day for (day,) in db.find(table, columns=[table.c.day], order=()))

    @reads
    def version(self, db: Rows) -> JournalVersion:
        entry, change, estimate = (
            db.value(each, sa.func.max(each.c.id)) or 0 for each in (table, changes, journal_estimates)
        )
        estimates = estimate, db.value(journal_estimates, sa.func.count()) if estimate else 0
        checkin = db.first(checkins)
        answers = (
            db.find(table, table.c.day == checkin.day, columns=[table.c.id, table.c.text]) if checkin else ()
        )
        return JournalVersion(
            (last_removal(db), clock.today(self._zone)), entry, change, dict(answers), estimates
        )

    @reads
    def changed(self, db: Rows, old: JournalVersion, new: JournalVersion) -> tuple[set[int], list[Entry]]:
        """Within one era: the numbers of the entries that may differ, and those of them that still exist."""
        numbers = {*db.ids(table, table.c.id > old.entry), *old.answers, *new.answers}
        numbers |= {row.entry_id for row in db.find(changes, changes.c.id > old.change)}
        return numbers, [self._entry(row) for row in db.among(table.c.id, numbers)]

    @reads
    def get(self, db: Rows, number: int) -> Entry:
        return self._entry(_existing(db, number))

    @writes
    def rewrite(self, db: Rows, number: int, text: str, key: str | None = None) -> EntryChange:
        """What was attached stays, unless the new text has attachments of its own."""

        def wanted() -> dict[str, Any]:
            _, label, rest = _existing(db, number).text.partition(ATTACHED)
            return {"text": _not_empty(text if ATTACHED in text else paragraphs(text.strip(), label + rest))}

        return self._change(db, number, key, wanted)

    @writes
    def replace(self, db: Rows, number: int, old: str, new: str, key: str | None = None) -> EntryChange:
        """Change words that stand in the entry exactly once."""

        def wanted() -> dict[str, Any]:
            text = _existing(db, number).text
            # As whole words and numbers: "5" is in "5h", and not in "15" or "5.5".
            end = r"(?![.,:]?\d)" if old[-1:].isdigit() else r"(?!\w)"
            pattern = r"(?<!\w)(?<!\d[.,:])" + r"\s+".join(map(re.escape, old.split())) + end
            changed, count = re.subn(pattern, lambda _: new, text, flags=re.IGNORECASE)
            if count != 1 or changed.count(ATTACHED) < text.count(ATTACHED):
                raise Problem("entry_words_not_once", number=number, words=old[:80], count=count)
            return {"text": _not_empty(changed.strip())}

        return self._change(db, number, key, wanted)

    @writes
    def redate(self, db: Rows, number: int, day: date, key: str | None = None) -> EntryChange:
        def wanted() -> dict[str, Any]:
            row = _existing(db, number)
            return {"day": day, "time": row.time if day == row.day else ""}

        return self._change(db, number, key, wanted)

    @writes
    def delete(self, db: Rows, number: int, key: str | None = None) -> EntryChange:
        def wanted() -> dict[str, Any]:
            _existing(db, number)
            return {"text": ""}

        return self._change(db, number, key, wanted)

    @writes
    def undo(self, db: Rows, number: int, change: int | None = None, key: str | None = None) -> EntryChange:
        """Make the entry what it was before that change, or before its latest. This can be undone too."""

        def wanted() -> dict[str, Any]:
            which = [] if change is None else [changes.c.id == change]
            old = db.first(changes, changes.c.entry_id == number, *which, order=[changes.c.id.desc()])
            if old is None:
                raise Problem("entry_nothing_to_undo", number=number, days=UNDO_DAYS)
            state = {"day": old.day, "time": old.time, "text": old.text}
            return state | {"created_at": old.entry_created_at, "key": old.entry_key}

        return self._change(db, number, key, wanted)

    def _change(
        self, db: Rows, number: int, key: str | None, wanted: Callable[[], dict[str, Any]]
    ) -> EntryChange:
        """`wanted` gives the new values of the columns. An empty text deletes the entry."""
        db.remove(changes, _expired())
        if not (done := key and db.first(changes, changes.c.key == key, changes.c.entry_id == number)):
            values, row = wanted(), db.get(table, number)
            old = row._asdict() if row else values | {"text": ""}
            if old | values == old:
                same = self._entry(row) if row else None
                return EntryChange(None, same, same)
            state = {name: old[name] for name in ("day", "time", "text")}
            origin = {"entry_id": number, "entry_created_at": old["created_at"], "entry_key": old["key"]}
            done = db.get(changes, db.add(changes, key=key, **state, **origin))
            if values.get("text") == "":
                db.remove(table, table.c.id == number)
            elif row:
                db.change(table, table.c.id == number, **values)
            else:
                db.add(table, id=number, **values)
        before, after = self._entry(done, number) if done.text else None, db.get(table, number)
        return EntryChange(done.id, before, self._entry(after) if after else None)

    def _written_by(self, db: Rows, key: str | None) -> Entry | None:
        if key and (row := db.first(table, table.c.key == key)):
            return self._entry(row)
        if key and (row := db.first(changes, changes.c.entry_key == key)):
            return self._entry(row, row.entry_id)
        return None

    def _entry(self, row: Any, number: int = 0) -> Entry:
        at = _likely_time(row, self._zone) if row.time is None else row.time
        own, label, _ = row.text.partition(ATTACHED)
        moment = time.fromisoformat(at) if at else None
        number = number or row.id
        known, fields = self._fields.get(number, (None, {}))
        if known != hash(own):
            _, fields = self._fields[number] = hash(own), typed_fields(own)
        return Entry(row.day, row.text, moment, fields, bool(label), number)


def within(column: sa.ColumnElement[date], period: Period) -> Condition:
    """Without the days between the parts of a period, if those are a few single days."""
    if 0 < len(period.parts) <= _MOST_DAYS_NAMED and all(part.first == part.last for part in period.parts):
        return column.in_([part.first for part in period.parts])
    return column.between(period.first, period.last)


def _existing(db: Rows, number: int) -> Any:
    if (row := db.get(table, number)) is None:
        raise Problem("entry_missing", number=number)
    return row


def _not_empty(text: str) -> str:
    if not text:
        raise Problem("message_empty")
    return text


def _expired() -> Condition:
    return changes.c.created_at < clock.surely_ago(timedelta(UNDO_DAYS))


def drop_old_changes(database: Database) -> None:
    """For every user: the text of a deleted entry must go even if they never change another."""
    with database.transaction(write=False) as connection:
        any_expired = connection.execute(sa.select(changes.c.id).where(_expired()).limit(1)).all()
    if any_expired:
        with database.transaction(write=True) as connection:
            connection.execute(changes.delete().where(_expired()))


def pin_entry_times(database: Database, default_zone: ZoneInfo) -> None:
    """Give a local time to the entries that were stored without one, before a change of zone can move it."""
    query = sa.select(table.c.id, table.c.day, table.c.created_at, users.c.timezone)
    with database.transaction(write=False) as connection:
        rows = connection.execute(query.join_from(table, users).where(table.c.time.is_(None))).all()
    if rows:
        with database.transaction(write=True) as connection:
            for row in rows:
                at = _likely_time(row, ZoneInfo(row.timezone) if row.timezone else default_zone)
                connection.execute(table.update().where(table.c.id == row.id).values(time=at))


def _likely_time(row: Any, zone: ZoneInfo) -> str:
    """Empty when the entry's day shows that it was written in some other zone."""
    local = row.created_at.astimezone(zone)
    return f"{local:%H:%M:%S}" if local.date() == row.day else ""
