"""Puts a period into the WHERE clause, for each way in which a table can keep its dates."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, tzinfo
from decimal import Decimal

import sqlalchemy as sa

from core.periods import Period
from tools.journal.sql.table import SqlTable
from tools.readers.dates import EPOCH_SIZES, DateReader, reader_for

Condition = sa.ColumnElement[bool]
VALUES_PER_QUERY = 10_000  # under every database's limit on parameters
# A day inside the calendar's ends, so that no change of zone can overflow.
EARLIEST, LATEST = date(1, 1, 3), date(9999, 12, 29)


@dataclass(frozen=True)
class Selection:
    conditions: list[Condition]  # one query each; together they fetch the period's rows and no others
    latest: date | None
    unreadable: dict[object, int]  # a value that is not a date: the number of rows that hold it


def _is_naive_utc(dialect: str, kind: object, default: str) -> bool:
    """Whether times are kept in UTC without saying so, as the column's type or its default shows."""
    if dialect == "sqlite":  # with a modifier such as 'localtime' after it, the time is not UTC
        return bool(re.search(r"(?i)(current_timestamp|['\"]now['\"])\s*(\)|$|,\s*'subsec\w*'\))", default))
    if isinstance(kind, sa.Date) or getattr(kind, "timezone", False):
        return False
    return "utc" in default.lower() or (dialect == "mysql" and isinstance(kind, sa.TIMESTAMP))


class DateColumn:
    def __init__(self, table: SqlTable, name: str, date_order: str, zone: tzinfo) -> None:
        self.connection = table.connection
        self.column = table.sql.c[name]
        self.type = table.types[name]
        self.dialect = table.connection.dialect.name
        self.date_order = date_order
        self.zone = zone
        self.is_naive_utc = _is_naive_utc(self.dialect, self.type, table.defaults[name])
        self.reader = self._reader([])

    def _reader(self, values: Iterable[object]) -> DateReader:
        return replace(reader_for(values, self.date_order, self.zone), is_utc=self.is_naive_utc)

    def select(self, period: Period) -> Selection:
        start = datetime.combine(min(max(period.first, EARLIEST), LATEST), time.min, self.zone)
        end = datetime.combine(min(max(period.last, EARLIEST), LATEST), time.max, self.zone)
        if self.dialect != "sqlite" and isinstance(self.type, sa.Date | sa.DateTime):
            return self._native(start, end)
        if self._holds_epochs():
            return self._epochs(start, end)
        return self._by_value(period)

    def _native(self, start: datetime, end: datetime) -> Selection:
        inside = self.column.between(self._as_stored(start), self._as_stored(end))
        if self.dialect == "mysql":  # which allows 0000-00-00 and 2026-03-00
            is_date = sa.and_(sa.func.month(self.column) > 0, sa.func.dayofmonth(self.column) > 0)
            return self._selection([sa.and_(inside, is_date)], [is_date])
        return self._selection([inside], [self.column.is_not(None)])

    def _as_stored(self, when: datetime) -> date:
        if self.is_naive_utc:
            return when.astimezone(UTC).replace(tzinfo=None)
        if isinstance(self.type, sa.DateTime):
            return when if self.type.timezone else when.replace(tzinfo=None)
        return when.date()

    def _holds_epochs(self) -> bool:
        # SQLite sorts text after numbers, so a number as the greatest value means there is no text.
        query = sa.select(sa.func.min(self.column), sa.func.max(self.column))
        ends = self.connection.execute(query).one()
        sizes = [abs(float(end)) for end in ends if isinstance(end, int | float | Decimal)]
        return len(sizes) == 2 and EPOCH_SIZES[1][0] <= max(sizes) < EPOCH_SIZES[1000][1]

    def _epochs(self, start: datetime, end: datetime) -> Selection:
        first, after_last = int(start.timestamp()), int(end.replace(microsecond=0).timestamp()) + 1
        size = sa.func.abs(self.column)
        inside, readable = [], []
        for ticks, (smallest, largest) in EPOCH_SIZES.items():
            fits = sa.and_(size >= smallest, size < largest)
            readable.append(fits)
            # The year 9999 in nanoseconds would overflow the database's integers.
            low, high = (max(-largest, min(second * ticks, largest)) for second in (first, after_last))
            inside.append(sa.and_(self.column >= low, self.column < high, fits))
        return self._selection(inside, readable)

    def _selection(self, inside: list[Condition], readable: list[Condition]) -> Selection:
        greatest = [self.connection.scalar(sa.select(sa.func.max(self.column)).where(c)) for c in readable]
        days = [when.day for when in map(self.reader.read, greatest) if when]
        unreadable = self._counts(sa.or_(self.column.is_(None), sa.not_(sa.or_(*readable))))
        return Selection(inside, max(days, default=None), unreadable)

    def _by_value(self, period: Period) -> Selection:
        """SQL cannot compare dates kept as text, so read the dates alone, then ask for the right ones."""
        counts = self._counts(sa.true())
        self.reader = self._reader(counts)
        days = {value: when.day for value in counts if (when := self.reader.read(value))}
        wanted = [value for value, day in days.items() if day in period]
        batches = [wanted[at : at + VALUES_PER_QUERY] for at in range(0, len(wanted), VALUES_PER_QUERY)]
        conditions: list[Condition] = [self.column.in_(batch) for batch in batches]
        unreadable = {value: count for value, count in counts.items() if value not in days}
        return Selection(conditions, max(days.values(), default=None), unreadable)

    def _counts(self, condition: Condition) -> dict[object, int]:
        query = sa.select(self.column, sa.func.count()).where(condition).group_by(self.column)
        return {row[0]: row[1] for row in self.connection.execute(query)}
