"""The journal that /note writes."""

from datetime import datetime, time
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from core.periods import Period
from memory.archive.messages import ATTACHED
from memory.sql.database import Database
from memory.sql.schema import journal_entries as table
from memory.sql.schema import users
from memory.sql.store import Rows, Store, reads, writes
from tools.journal.entries import Entry, JournalResult
from tools.journal.formats.properties import fields_in_text


class BuiltinJournal(Store):
    def __init__(self, database: Database, user: int, zone: ZoneInfo) -> None:
        super().__init__(database, user)
        self._zone = zone

    @reads
    def has(self, db: Rows, key: str | None) -> bool:
        """Whether the message with this key is already stored, as after a redelivery."""
        return bool(key and db.first(table, table.c.key == key))

    @writes
    def add(self, db: Rows, text: str, written_at: datetime, key: str | None = None) -> None:
        if not (key and db.first(table, table.c.key == key)):
            local = written_at.astimezone(self._zone)
            db.add(table, day=local.date(), time=f"{local:%H:%M:%S}", text=text, key=key)

    @reads
    def read(self, db: Rows, period: Period) -> JournalResult:
        rows = [
            row for row in db.find(table, table.c.day.between(period.first, period.last)) if row.day in period
        ]
        return JournalResult(list(map(self._entry, rows)), db.value(table, sa.func.max(table.c.day)))

    def _entry(self, row: Any) -> Entry:
        at = _likely_time(row, self._zone) if row.time is None else row.time
        fields = fields_in_text(row.text.partition(ATTACHED)[0])
        return Entry(row.day, row.text, time.fromisoformat(at) if at else None, fields, ATTACHED in row.text)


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
