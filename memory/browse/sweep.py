"""Goes through every message, fact or event that has some words, newest first, reading few of the others.

The text in SQL decides what matches. While matches are frequent the rows are simply read in order. When they
are not, the index names the rows that are worth reading, and those that it still lacks are read as well.
"""

import asyncio
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa

from core.errors import Problem
from memory.archive.messages import StoredMessage
from memory.events import LifeEvent
from memory.facts import Fact
from memory.search.backlog import TABLES, searchable
from memory.search.index import Index
from memory.search.terms import stems
from memory.search.vectors import Kind
from memory.sql.schema import erasures
from memory.sql.store import Rows, Store, batches, reads

Remembered = StoredMessage | Fact | LifeEvent
_MAKERS: dict[Kind, Callable[[Any], Remembered]] = {
    "message": StoredMessage.of,
    "fact": Fact.of,
    "event": LifeEvent.of,
}
_READ_FOR_EACH = 5  # rows at once, for each that is wanted
_WORTH_READING = 1000  # rows; to fill a page from more, it is quicker to ask the index
_MOST_UNINDEXED = 5000


class Bookmark(NamedTuple):
    """A row's place in the order. It holds when rows come and go, and when that row itself does."""

    time: datetime
    row: int


class Swept:
    """A row. Most are only glanced at, so nothing is made of one until it is asked for."""

    def __init__(self, kind: Kind, row: Any) -> None:
        self._kind, self._row = kind, row

    @property
    def text(self) -> str:
        return str(f"{self._row.subject}: {self._row.text}" if self._kind == "fact" else self._row.text)

    @property
    def bookmark(self) -> Bookmark:
        return Bookmark(self._row.created_at, self._row.id)

    @cached_property
    def item(self) -> Remembered:
        return _MAKERS[self._kind](self._row)


Keep = Callable[[list[Swept]], list[bool]]  # which of these match; it runs in a thread


class Sweep:
    def __init__(self, index: Index, needed: Sequence[Collection[str]]) -> None:
        """A match has, for each of `needed`, a word with the stem of one of its words."""
        self._index = index
        self._rows = _SweptRows(index.database, index.user)
        # The index has no stop words.
        self._needed = [forms for forms in needed if forms and all(map(stems, forms))]
        self._likely: dict[Kind, list[Bookmark] | None] = {}
        self.failure: Problem | None = None  # of the index, without which all is found, but slowly

    async def check_index(self) -> None:
        """Call it first: if the index was lost, this marks all rows as lacking from it."""
        try:
            await self._index.check()
        except Problem as problem:
            self.failure = problem

    async def find(self, kind: Kind, keep: Keep, after: Bookmark | None, limit: int) -> list[Swept]:
        found: list[Swept] = []
        read, at_once = 0, limit * _READ_FOR_EACH
        while len(found) < limit:
            is_slow = len(found) * _WORTH_READING < read * limit
            if (is_slow or kind in self._likely) and (likely := await self._worth_reading(kind)) is not None:
                rest = [each.row for each in likely if not after or each < after]
                return found + await self._among(kind, keep, rest, limit - len(found))
            batch = await self._rows.latest(kind, after, at_once)
            found += await _kept(batch, keep)
            if len(batch) < at_once:
                break
            after, read = batch[-1].bookmark, read + at_once
            at_once = min(_WORTH_READING, max(at_once, read // 2))
        return found[:limit]

    async def get(self, kind: Kind, rows: list[int]) -> list[Swept]:
        return await self._rows.get(kind, rows) if rows else []

    async def _among(self, kind: Kind, keep: Keep, rows: list[int], limit: int) -> list[Swept]:
        found: list[Swept] = []
        at_once = limit
        while rows and len(found) < limit:
            found += await _kept(await self._rows.get(kind, rows[:at_once]), keep)
            rows, at_once = rows[at_once:], min(_WORTH_READING, at_once * 4)
        return found[:limit]

    async def _worth_reading(self, kind: Kind) -> list[Bookmark] | None:
        """Newest first. None if any row may match."""
        if kind not in self._likely:
            rows = await self._ask_index(kind) if self._needed and not self.failure else None
            self._likely[kind] = None if rows is None else await self._rows.bookmarks(kind, rows)
        return self._likely[kind]

    async def _ask_index(self, kind: Kind) -> set[int] | None:
        # These first, or a row that is indexed between the two questions would be in neither answer.
        if len(lacking := await self._rows.unindexed(kind)) >= _MOST_UNINDEXED:
            return None
        try:
            holding = [await self._index.holding(kind, " ".join(forms)) for forms in self._needed]
        except Problem as problem:
            self.failure = problem
            return None
        return lacking | set.intersection(*holding)


async def _kept(batch: list[Swept], keep: Keep) -> list[Swept]:
    verdicts = await asyncio.to_thread(keep, batch)
    return [each for each, kept in zip(batch, verdicts, strict=True) if kept]


class _SweptRows(Store):
    @reads
    def latest(self, db: Rows, kind: Kind, after: Bookmark | None, limit: int) -> list[Swept]:
        table = TABLES[kind]
        time, where = table.c.created_at, searchable(table)
        if after:
            where += [time <= after.time, (time < after.time) | (table.c.id < after.row)]
        rows = db.find(table, *where, order=[time.desc(), table.c.id.desc()], limit=limit)
        return [Swept(kind, row) for row in rows]

    @reads
    def get(self, db: Rows, kind: Kind, ids: list[int]) -> list[Swept]:
        found = (Swept(kind, row) for row in db.among(TABLES[kind].c.id, ids))
        return sorted(found, key=lambda each: each.bookmark, reverse=True)

    @reads
    def bookmarks(self, db: Rows, kind: Kind, ids: set[int]) -> list[Bookmark]:
        table = TABLES[kind]
        columns, where = [table.c.created_at, table.c.id], searchable(table)
        found = (
            db.find(table, table.c.id.in_(some), *where, columns=columns) for some in batches(sorted(ids))
        )
        return sorted((Bookmark(*row) for rows in found for row in rows), reverse=True)

    @reads
    def unindexed(self, db: Rows, kind: Kind) -> set[int]:
        """Those whose present words the index does not have: new ones, and reworded ones."""
        table = TABLES[kind]
        reworded = db.find(erasures, erasures.c.kind == kind, columns=[erasures.c.row_id])
        new = db.find(
            table, table.c.indexed == sa.false(), columns=[table.c.id], order=(), limit=_MOST_UNINDEXED
        )
        return {row[0] for row in (*reworded, *new)}
