"""A journal in an SQL table."""

from dataclasses import dataclass, field
from pathlib import Path
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from core.errors import Problem
from core.periods import Period
from tools.journal.collector import reading_of
from tools.journal.entries import JournalResult
from tools.journal.options import JournalOptions
from tools.journal.sql.connection import read_only
from tools.journal.sql.dates import DateColumn
from tools.journal.sql.table import find_table


@dataclass(frozen=True)
class SqlSource:
    location: str | Path = field(repr=False)  # a server's URL, with its password, or an SQLite file
    layout: JournalOptions
    zone: ZoneInfo

    def read(self, period: Period) -> JournalResult:
        with read_only(self.location) as connection:
            table = find_table(connection, self.layout)
            table.keep_own_rows(self.layout)
            columns = table.choose_columns(self.layout)
            dates = DateColumn(table, columns.date, self.layout.date_order, self.zone)
            selection = dates.select(period)
            names = [name for name in (columns.date, columns.text, columns.time, *columns.others) if name]
            query = sa.select(*(table.sql.c[name] for name in names))
            query = query.order_by(*(table.sql.c[name] for name in table.key))
            rows = [
                dict(zip(names, row, strict=True))
                for condition in selection.conditions
                for row in connection.execute(query.where(condition))
            ]
        entries = []
        unreadable = dict(selection.unreadable)
        for row in rows:
            value = row[columns.date]
            if moment := dates.moment(value):
                entries.append(columns.entry(moment, row))
            else:  # a database may accept 30 February
                unreadable[value] = unreadable.get(value, 0) + 1
        unread = [(_warning(columns.date, value, count), count) for value, count in unreadable.items()]
        return reading_of(entries, selection.latest, unread)


def _warning(column: str, value: object, count: int) -> Problem:
    shown = "NULL" if value is None else str(value)[:40]
    return Problem("journal_rows_unread", name=column, value=shown, count=count)
