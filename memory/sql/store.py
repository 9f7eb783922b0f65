"""Access to SQL on behalf of one user. A store cannot name another user's rows."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from sqlalchemy.sql.operators import gt, in_op

from core import clock
from memory.sql import schema
from memory.sql.database import Database

Condition = sa.ColumnElement[bool]
K = TypeVar("K")
_KEYS_AT_ONCE = 500


def batches(keys: Sequence[K]) -> Iterator[Sequence[K]]:
    """The keys in runs that are short enough for one statement's IN."""
    return (keys[start : start + _KEYS_AT_ONCE] for start in range(0, len(keys), _KEYS_AT_ONCE))


class Rows:
    """One transaction, in which every statement is limited to the user."""

    def __init__(self, connection: sa.Connection, user: int) -> None:
        self.connection = connection
        self._user = user

    def _mine(self, table: sa.Table, where: Sequence[Condition]) -> list[Condition]:
        owner = table.c.id if table is schema.users else table.c.user_id
        # Given a list or a range of ids, SQLite would rather walk all of the user's rows by their index.
        on_id = [c.operator for c in where if isinstance(c, sa.BinaryExpression) and c.left is table.c.id]
        by_ids = in_op in on_id or (on_id == [gt] and len(where) == 1)
        return [(owner + 0 if by_ids else owner) == self._user, *where]

    def find(
        self,
        table: sa.Table,
        *where: Condition,
        columns: Sequence[Any] = (),
        order: Sequence[Any] | None = None,
        limit: int | None = None,
        skip: int = 0,
    ) -> Sequence[Any]:
        query = sa.select(*(columns or table.c)).select_from(table).where(*self._mine(table, where))
        return self.connection.execute(
            query.order_by(*([table.c.id] if order is None else order)).limit(limit).offset(skip or None)
        ).all()

    def first(self, table: sa.Table, *where: Condition, order: Sequence[Any] | None = None) -> Any:
        return next(iter(self.find(table, *where, order=order, limit=1)), None)

    def get(self, table: sa.Table, row: int) -> Any:
        """The row with that id, or None. The id may come from a user, and be too large for SQL."""
        return self.first(table, table.c.id == row) if 0 < row < 2**63 else None

    def among(self, column: Any, keys: Iterable[Any]) -> list[Any]:
        """The rows in which the column has one of these values, however many there are."""
        return [
            row for batch in batches(sorted(set(keys))) for row in self.find(column.table, column.in_(batch))
        ]

    def ids(self, table: sa.Table, *where: Condition) -> list[int]:
        return [row.id for row in self.find(table, *where, columns=[table.c.id])]

    def by_id(self, column: Any, ids: Iterable[int]) -> dict[int, Any]:
        """That column's value in each of these rows."""
        key = column.table.c.id
        return dict(self.find(column.table, key.in_(ids), columns=[key, column]))

    def scan(self, table: sa.Table, *where: Condition, after: int = 0) -> Iterator[Any]:
        """Every row with an id above `after`, oldest first, with only a few in memory at a time."""
        while rows := self.find(table, table.c.id > after, *where, limit=1000):
            yield from rows
            after = rows[-1].id

    def value(self, table: sa.Table, aggregate: Any, *where: Condition) -> Any:
        return self.find(table, *where, columns=[aggregate], order=())[0][0]

    def add(self, table: sa.Table, /, **values: Any) -> int:
        result = self.connection.execute(table.insert(), self._stamped(values))
        assert result.inserted_primary_key
        return int(result.inserted_primary_key[0])

    def add_all(self, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            self.connection.execute(table.insert(), [self._stamped(values) for values in rows])

    def change(self, table: sa.Table, /, *where: Condition, **values: Any) -> int:
        return self.connection.execute(
            table.update().where(*self._mine(table, where)).values(values)
        ).rowcount

    def remove(self, table: sa.Table, *where: Condition) -> int:
        return self.connection.execute(table.delete().where(*self._mine(table, where))).rowcount

    def _stamped(self, values: dict[str, Any]) -> dict[str, Any]:
        return {"created_at": clock.now(), **values, "user_id": self._user}


class Store:
    def __init__(self, database: Database, user: int) -> None:
        self.database = database
        self.user = user


S = TypeVar("S", bound=Store)
P = ParamSpec("P")
T = TypeVar("T")


class _Transactional:
    """Makes a store's method async: it runs in a thread, and is given its transaction as `db`."""

    def __init__(self, write: bool) -> None:
        self._write = write

    def __call__(
        self, method: Callable[Concatenate[S, Rows, P], T]
    ) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
        @wraps(method)
        async def call(store: S, /, *args: P.args, **options: P.kwargs) -> T:
            def run() -> T:
                with store.database.transaction(self._write) as connection:
                    # One writer per user at a time, on a server as on SQLite.
                    if self._write and connection.dialect.name != "sqlite":
                        user = sa.select(schema.users.c.id).where(schema.users.c.id == store.user)
                        connection.execute(user.with_for_update()).all()
                    return method(store, Rows(connection, store.user), *args, **options)

            return await asyncio.to_thread(run)

        return call


reads = _Transactional(write=False)
writes = _Transactional(write=True)
