"""Finds the journal's table in a database, and looks at its columns without fetching entries."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from core.errors import Problem
from tools.journal.columns import Columns, best_named, choose_columns, find_name, is_named, listed
from tools.journal.options import TABLE_NAMES, JournalOptions
from tools.journal.row_filter import People, allowed_values

SAMPLE_ROWS = 200
USERS_TABLE = "(.* )?(users?|accounts?|members?|profiles?|пользователи)"


class SqlTable:
    def __init__(self, connection: sa.Connection, name: str) -> None:
        self.connection = connection
        inspector = sa.inspect(connection)
        described = inspector.get_columns(name)
        self.types = {column["name"]: column["type"] for column in described}
        self.defaults = {column["name"]: column.get("default") or "" for column in described}
        self._user_keys = [
            key["constrained_columns"][0]
            for key in inspector.get_foreign_keys(name)
            if is_named(key["referred_table"], USERS_TABLE)
        ]
        self.key = inspector.get_pk_constraint(name)["constrained_columns"]
        # Columns are left untyped so that values arrive as stored: SQLite's DATE may hold anything.
        columns: list[sa.ColumnClause[object]] = [sa.column(sa.quoted_name(n, True)) for n in self.types]
        self.sql: sa.FromClause = sa.table(sa.quoted_name(name, True), *columns)

    def keep_own_rows(self, options: JournalOptions) -> None:
        """From here on, no query sees a row that is deleted or is someone else's."""
        people = People(options.user)
        allowed = allowed_values(list(self.types), self._distinct, self._filled, people, self._user_keys)
        people.check()
        conditions = []
        for name, values in allowed.items():
            column = self._comparable(name)
            among = column.in_([value for value in values if value is not None])
            conditions.append(sa.or_(among, column.is_(None)) if None in values else among)
        if conditions:
            self.sql = sa.select(self.sql).where(*conditions).subquery()

    def choose_columns(self, options: JournalOptions) -> Columns:
        names = [name for name in self.types if not self._is_blob(name) or name == options.text_column]
        return choose_columns(names, self, options)

    def samples(self, column: str) -> Sequence[object]:
        values = self.sql.c[column]
        query = sa.select(values).where(values.is_not(None)).limit(SAMPLE_ROWS)
        return [value for value in self.connection.scalars(query) if value != ""]

    def text_length(self, column: str) -> float:
        if not isinstance(self.types[column], sa.String | sa.types.NullType):
            return 0
        lengths = sa.select(sa.func.length(sa.cast(self.sql.c[column], sa.String)).label("length"))
        sample = lengths.limit(SAMPLE_ROWS).subquery()
        return float(self.connection.scalar(sa.select(sa.func.avg(sample.c.length))) or 0)

    def _distinct(self, column: str) -> Sequence[object]:
        return list(self.connection.scalars(sa.select(self._comparable(column)).distinct()))

    def _filled(self, column: str) -> int:
        return (
            self.connection.scalar(
                sa.select(sa.func.count()).where(sa.cast(self.sql.c[column], sa.String) != "")
            )
            or 0
        )

    def _comparable(self, column: str) -> sa.ColumnElement[Any]:
        """The column, cast so that a fetched value matches in a WHERE, even 0000-00-00 or an enum."""
        values, kind = self.sql.c[column], self.types[column]
        if self.connection.dialect.name == "postgresql" or isinstance(kind, sa.Date | sa.DateTime):
            return sa.cast(values, sa.String)
        return sa.cast(values, sa.Integer) if type(kind).__name__ == "BIT" else values

    def _is_blob(self, column: str) -> bool:
        kind = type(self.types[column]).__name__.upper()
        return any(word in kind for word in ("BLOB", "BINARY", "BYTEA"))


def find_table(connection: sa.Connection, options: JournalOptions) -> SqlTable:
    inspector = sa.inspect(connection)
    names = sorted(inspector.get_table_names() + inspector.get_view_names())
    if options.table:
        if name := find_name(options.table, names):
            return SqlTable(connection, name)
        raise Problem("journal_table_missing", name=options.table, names=listed(names))
    if not names:
        raise Problem("journal_no_tables")
    if len(names) == 1:
        return SqlTable(connection, names[0])
    for group in [*best_named(names, TABLE_NAMES), names]:
        fitting = [name for name in group if _could_be_journal(connection, name, options)]
        if len(fitting) == 1:
            return SqlTable(connection, fitting[0])
        if fitting:
            raise Problem("journal_table_unknown", names=listed(fitting))
        if len(group) == 1:  # better to ask about its columns than to read some other table
            return SqlTable(connection, group[0])
    raise Problem("journal_table_unknown", names=listed(names))


def _could_be_journal(connection: sa.Connection, name: str, options: JournalOptions) -> bool:
    with suppress(Problem, sa.exc.UnreflectableTableError):
        SqlTable(connection, name).choose_columns(options)
        return True
    return False
