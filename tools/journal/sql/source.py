"""A journal in an SQL table."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import tzinfo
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
        return JournalCount.of(self.read(ALL_TIME))

    def read(self, period: Period) -> JournalResult:
        with read_only(self.location) as connection:
            table = find_table(connection, self.options)
            table.keep_own_rows(self.options)
            columns = table.choose_columns(self.options)
            dates = DateColumn(table, columns.date, self.options.date_order, self.zone)
            selection = dates.select(period)
            names = [name for name in (columns.date, columns.text, columns.time, *columns.others) if name]
            query = sa.select(*(table.sql.c[name] for name in names))
            query = query.order_by(*(table.sql.c[name] for name in table.key))
            rows = [
                dict(zip(names, row, strict=True))
                for condition in selection.conditions
                for row in connection.execute(query.where(condition))
            ]
        collector = EntryCollector(period, self.options, self.zone, latest=selection.latest)
        unreadable = Counter(selection.unreadable)
        for row in rows:
            value = row[columns.date]
            if when := dates.reader.read(value):
                collector.entries.append(columns.entry(when, row))
            else:  # a database may accept 30 February
                unreadable[value] += 1
        for value, count in unreadable.items():
            shown = "NULL" if value is None else str(value)[:40]
            collector.warn("journal_rows_unread", count, name=columns.date, value=shown, count=count)
        return collector.result()
