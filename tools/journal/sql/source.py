"""A journal in an SQL table."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, tzinfo
from pathlib import Path

import sqlalchemy as sa

from core.periods import ALL_TIME, Period
from tools.journal.collector import EntryCollector
from tools.journal.entries import JournalCount, JournalResult
from tools.journal.options import JournalOptions
from tools.journal.sql.connection import read_only
from tools.journal.sql.dates import DateColumn
from tools.journal.sql.table import find_table


@dataclass(frozen=True)
class SqlSource:
    location: str | Path = field(repr=False)  # a server's URL, with its password, or an SQLite file
    options: JournalOptions
    zone: tzinfo

    def count(self) -> JournalCount:
        collector = EntryCollector(ALL_TIME, self.options, self.zone, counted=(days := Counter[date]()))
        return JournalCount(days, self.collect(collector).warnings)

    def stamp(self) -> None:
        return None

    def read(self, period: Period) -> JournalResult:
        return self.collect(EntryCollector(period, self.options, self.zone))

    def collect(self, collector: EntryCollector) -> JournalResult:
        """For a collector that counts, only the dates are fetched."""
        counted = collector.counted
        with read_only(self.location) as connection:
            table = find_table(connection, self.options)
            table.keep_own_rows(self.options)
            columns = table.choose_columns(self.options)
            dates = DateColumn(table, columns.date, self.options.date_order, self.zone)
            selection = dates.select(collector.period)
            names = [name for name in (columns.date, columns.text, columns.time, *columns.others) if name]
            names = names if counted is None else [columns.date]
            query = sa.select(*(table.sql.c[name] for name in names))
            query = query.order_by(*(table.sql.c[name] for name in table.key))
            rows = [
                dict(zip(names, row, strict=True))
                for condition in selection.conditions
                for row in connection.execute(query.where(condition))
            ]
        collector.latest = selection.latest
        unreadable = Counter(selection.unreadable)
        for row in rows:
            value = row[columns.date]
            if not (when := dates.reader.read(value)):  # a database may accept 30 February
                unreadable[value] += 1
            elif counted is None:
                collector.entries.append(columns.entry(when, row))
            else:
                counted[when.day] += 1
        for value, count in unreadable.items():
            shown = "NULL" if value is None else str(value)[:40]
            collector.warn("journal_rows_unread", count, name=columns.date, value=shown, count=count)
        return collector.result()
