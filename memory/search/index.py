"""Keeps the index in step with SQL, and gives each user their own view of it."""

import asyncio
import logging
import re
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from core.errors import IndexUnavailable, Problem
from core.events import SILENT, Reporter
from memory.search.pieces import Hit, Piece, Query, Searcher, spans
from memory.search.vectors import Kind
from memory.sql import schema
from memory.sql.database import Database
from memory.sql.store import Condition, Rows, Store, reads, writes

log = logging.getLogger(__name__)
T = TypeVar("T")
TABLES: dict[Kind, sa.Table] = {
    "message": schema.messages,
    "fact": schema.facts,
    "passage": schema.passages,
    "entry": schema.journal_pieces,
    "event": schema.events,
}
# The assistant writes far more than the user. On one shelf its text would fill every list of hits.
_SHELVES: dict[Kind, tuple[Kind, ...]] = {"message": ("message", "answer")}
_ROWS_AT_ONCE, _PIECES_AT_ONCE = 128, 32
_BARE_COMMAND = re.compile(r"/\w+[\s\d]*")  # such as /journal 5, which says nothing worth finding
_REST_SECONDS = 20  # after a failure, so that a dead server does not slow every step of a turn


class Connection:
    """The process's connection to the index, opened when it is first needed."""

    def __init__(self, database: Database, open_searcher: Callable[[], Searcher]) -> None:
        self._database = database
        self._open_searcher = open_searcher
        self._searcher: Searcher | None = None
        self._opening = threading.Lock()
        self._failure: tuple[float, Problem] | None = None
        # Each caller holds a thread that SQL needs too, so users with books to index take turns.
        self.bulk = asyncio.Lock()

    async def use(self, operation: Callable[[Searcher], T]) -> T:
        if self._failure and time.monotonic() < self._failure[0]:
            raise self._failure[1].with_traceback(None)
        try:
            return await asyncio.to_thread(lambda: operation(self._opened()))
        except Exception as error:  # Edge and the server's client have no common error type
            log.debug("The search index failed", exc_info=True)
            problem = (
                error
                if isinstance(error, Problem)
                else IndexUnavailable("index_failed", reason=str(error)[:200])
            )
            self._failure = (time.monotonic() + _REST_SECONDS, problem)
            raise problem from error.__cause__

    async def reconcile(self) -> bool:
        """If this is not the index that the rows were put in, mark them all to be indexed again."""
        identity = await self.use(lambda searcher: searcher.identity())
        return await asyncio.to_thread(self._adopt, identity)

    def close(self) -> None:
        with self._opening:
            if self._searcher:
                self._searcher.close()
                self._searcher = None

    def _opened(self) -> Searcher:
        with self._opening:
            self._searcher = self._searcher or self._open_searcher()
            return self._searcher

    def _adopt(self, identity: str) -> bool:
        known = schema.installation.c.index_identity
        [before] = self._database.values(sa.select(known))
        if before == identity:
            return False
        with self._database.transaction(write=True) as connection:
            change = schema.installation.update().where(known == before).values(index_identity=identity)
            if connection.execute(change).rowcount:
                for table in TABLES.values():
                    searchable = [table.c.position.is_not(None)] if table is schema.messages else []
                    connection.execute(
                        table.update().where(table.c.indexed, *searchable).values(indexed=False)
                    )
        return before is not None


def reindex(db: Rows, kind: Kind, row: int) -> None:
    """For a row whose text has changed. It is marked as waiting once its old points are erased."""
    db.add(schema.erasures, kind=kind, row_id=row)


class Index(Store):
    def __init__(self, database: Database, user: int, connection: Connection) -> None:
        super().__init__(database, user)
        self._connection = connection

    async def search(self, kind: Kind, query: Query, most: int | None = None) -> list[Hit]:
        """Each language and way of matching gives `query.limit` hits, and each shelf `most` of them."""

        def search(searcher: Searcher) -> list[Hit]:
            return [
                hit
                for shelf in _SHELVES.get(kind, (kind,))
                for hit in searcher.search(self.user, shelf, query)[:most]
            ]

        return sorted(await self._connection.use(search), key=lambda hit: -hit.score)

    async def likeness(self, texts: list[str], others: list[str]) -> list[list[float]]:
        return await self._connection.use(lambda searcher: searcher.likeness(texts, others))

    async def remove(self, kind: Kind, rows: Sequence[int]) -> None:
        def remove(searcher: Searcher) -> None:
            for shelf in _SHELVES.get(kind, (kind,)):
                searcher.remove(self.user, shelf, list(rows))

        if rows:
            await self._connection.use(remove)

    async def erase_forgotten(self) -> None:
        while erasures := await self._erasures():
            for kind in TABLES:
                await self.remove(kind, [row.row_id for row in erasures if row.kind == kind])
            await self._erased(erasures)

    async def check(self, reporter: Reporter = SILENT, warm_up: bool = True) -> None:
        """Open the index, and notice if it was lost or its model changed."""
        if warm_up:
            await self._connection.use(lambda searcher: searcher.warm_up())
        if await self._connection.reconcile():
            reporter.notice("index_rebuilding")

    async def expect(self, question: str) -> None:
        """Have the question embedded while the caller does something else."""
        await self._connection.use(lambda searcher: searcher.warm_up(question))

    async def catch_up(self, kind: Kind, reporter: Reporter = SILENT) -> None:
        """Index the rows that are not yet in. It can be stopped anywhere and run again."""
        await self.check(reporter)
        await self.erase_forgotten()
        total, done = await self.waiting(kind), 0
        while rows := await self._next_rows(TABLES[kind]):
            pieces = [(_shelf(kind, row), piece) for row in rows for piece in _pieces(kind, row)]
            for start in range(0, len(pieces), _PIECES_AT_ONCE):
                if total > _PIECES_AT_ONCE or len(pieces) > _PIECES_AT_ONCE:
                    share = (done + len(rows) * start / len(pieces)) / max(total, done + len(rows))
                    reporter.progress(f"indexing_{kind}", percent=int(100 * share))
                await self._add(pieces[start : start + _PIECES_AT_ONCE])
            # Rows that were forgotten while they were being embedded must not stay in the index.
            await self.remove(kind, await self._mark_unchanged(TABLES[kind], rows))
            done += len(rows)

    async def add_some(self, kind: Kind, *where: Condition) -> None:
        """A few seconds' worth of `catch_up`, for a caller that has other things to look after."""
        rows = await self._next_rows(TABLES[kind], *where, limit=_PIECES_AT_ONCE)
        async with self._connection.bulk:
            await self._add([(_shelf(kind, row), piece) for row in rows for piece in _pieces(kind, row)])
        await self.remove(kind, await self._mark(TABLES[kind], [row.id for row in rows]))

    async def add_given(self, kind: Kind, pieces: list[Piece]) -> None:
        """For rows whose text is not in SQL."""
        async with self._connection.bulk:
            await self._add([(kind, piece) for piece in pieces])
        await self.remove(kind, await self._mark(TABLES[kind], [piece.row for piece in pieces]))

    async def _add(self, pieces: list[tuple[Kind, Piece]]) -> None:
        def add(searcher: Searcher) -> None:
            for shelf in {shelf for shelf, _ in pieces}:
                searcher.add(self.user, shelf, [piece for its_shelf, piece in pieces if its_shelf == shelf])

        await self._connection.use(add)

    @reads
    def waiting(self, db: Rows, kind: Kind) -> int:
        return int(db.value(TABLES[kind], sa.func.count(), TABLES[kind].c.indexed == sa.false()))

    @reads
    def _erasures(self, db: Rows) -> Sequence[Any]:
        return db.find(schema.erasures, limit=_ROWS_AT_ONCE)

    @writes
    def _erased(self, db: Rows, erasures: Sequence[Any]) -> None:
        db.remove(schema.erasures, schema.erasures.c.id.in_([row.id for row in erasures]))
        table, reworded = schema.messages, [row.row_id for row in erasures if row.kind == "message"]
        db.change(table, table.c.id.in_(reworded), table.c.position.is_not(None), indexed=False)

    @reads
    def _next_rows(
        self, db: Rows, table: sa.Table, *where: Condition, limit: int = _ROWS_AT_ONCE
    ) -> Sequence[Any]:
        return db.find(table, table.c.indexed == sa.false(), *where, limit=limit)

    @writes
    def _mark_unchanged(self, db: Rows, table: sa.Table, rows: Sequence[Any]) -> list[int]:
        """Mark the rows as indexed. Returns those that have since gone or been reworded."""
        ids = [row.id for row in rows]
        now = db.by_id(table.c.text, ids)
        same = [row.id for row in rows if now.get(row.id) == row.text]
        db.change(table, table.c.id.in_(same), indexed=True)
        return sorted(set(ids) - set(same))

    @writes
    def _mark(self, db: Rows, table: sa.Table, ids: list[int]) -> list[int]:
        """Mark the rows as indexed. Returns those that no longer exist."""
        db.change(table, table.c.id.in_(ids), indexed=True)
        return sorted(set(ids) - set(db.ids(table, table.c.id.in_(ids))))


def _shelf(kind: Kind, row: Any) -> Kind:
    return "answer" if kind == "message" and row.role == "assistant" else kind


def _pieces(kind: Kind, row: Any) -> list[Piece]:
    if _BARE_COMMAND.fullmatch(row.text):
        return []
    label = row.speaker if kind == "message" else row.subject if kind == "fact" else ""
    prefix = f"{label}: " if label else ""
    time = row.created_at.timestamp()
    return [Piece(row.id, start, prefix + row.text[start:end], time) for start, end in spans(row.text)]
