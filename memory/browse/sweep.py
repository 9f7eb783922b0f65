"""Goes through every message, fact or event that has some words, newest first, reading few of the others.

The text in SQL decides what matches. While matches are frequent the rows are simply read in order. When they
are not, the index names the rows that are worth reading, and those that it still lacks are read as well.
"""

import asyncio
import sys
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
from memory.sql.store import Rows, Store, reads

Remembered = StoredMessage | Fact | LifeEvent
_MAKERS: dict[Kind, Callable[[Any], Remembered]] = {
    "message": StoredMessage.of,
    "fact": Fact.of,
    "event": LifeEvent.of,
}
_UNUSED = {"user_id", "sources", "key", "indexed", "edited_at", "mining_tries", "events_mined"}
_READ_FOR_EACH = 5  # rows at once, for each that is wanted
_MOST_AT_ONCE = 2000
_WORTH_READING = 1000  # rows; to fill a page from more, it is quicker to ask the index
_MOST_NAMED, _MOST_SORTED = 20_000, 500  # rows in one statement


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
        self._likely: dict[Kind, set[int] | None] = {}
        self.failure: Problem | None = None  # of the index, without which all is found, but slowly

    async def check_index(self) -> None:
        """Call it first: if the index was lost, this marks all rows as lacking from it."""
        try:
            await self._index.check()
        except Problem as problem:
            self.failure = problem

    async def find(
        self, kind: Kind, keep: Keep, after: Bookmark | None, limit: int, most_read: int = sys.maxsize
    ) -> tuple[list[Swept], Bookmark | None]:
        """The matches; and the last row that was read, if it gave up there with too few."""
        found: list[Swept] = []
        read, at_once = 0, limit * _READ_FOR_EACH
        while len(found) < limit:
            if read >= most_read:
                return found, after
            if kind not in self._likely and len(found) * _WORTH_READING < read * limit:
                self._likely[kind] = await self._ask_index(kind)
                # Naming thousands of rows costs more than reading hundreds, so a bounded search does it once.
                at_once = most_read if most_read <= _MOST_AT_ONCE else limit * 2
            at_once = min(at_once, most_read - read)
            batch = await self._rows.latest(kind, self._likely.get(kind), after, at_once)
            verdicts = await asyncio.to_thread(keep, batch)
            found += [each for each, kept in zip(batch, verdicts, strict=True) if kept]
            if len(batch) < at_once:
                break
            after, read = batch[-1].bookmark, read + at_once
            at_once = min(_MOST_AT_ONCE, at_once * 8 if kind in self._likely else max(at_once, read // 2))
        return found[:limit], None

    async def get(self, kind: Kind, rows: set[int]) -> list[Swept]:
        return await self._rows.latest(kind, rows, None, len(rows))

    async def _ask_index(self, kind: Kind) -> set[int] | None:
        """None if any row may match."""
        if self.failure or not self._needed:
            return None
        # These first, or a row that is indexed between the two questions would be in neither answer.
        if len(lacking := await self._rows.unindexed(kind)) >= _MOST_NAMED:
            return None
        try:
            holding = [await self._index.holding(kind, " ".join(forms)) for forms in self._needed]
        except Problem as problem:
            self.failure = problem
            return None
        likely = lacking | set.intersection(*holding)
        return likely if len(likely) < _MOST_NAMED else None


class _SweptRows(Store):
    @reads
    def latest(
        self, db: Rows, kind: Kind, among: set[int] | None, after: Bookmark | None, limit: int
    ) -> list[Swept]:
        table = TABLES[kind]
        time, where = table.c.created_at, searchable(table)
        if among is not None:
            # A few are fetched by id and sorted. Many are picked off the index of times, up to the limit.
            where.append((table.c.id if len(among) < _MOST_SORTED else table.c.id + 0).in_(among))
        if after:
            where += [time <= after.time, (time < after.time) | (table.c.id < after.row)]
        columns = [column for column in table.c if column.name not in _UNUSED]
        rows = db.find(table, *where, columns=columns, order=[time.desc(), table.c.id.desc()], limit=limit)
        return [Swept(kind, row) for row in rows]

    @reads
    def unindexed(self, db: Rows, kind: Kind) -> set[int]:
        """Those whose present words the index does not have: new ones, and reworded ones."""
        table = TABLES[kind]
        reworded = db.find(erasures, erasures.c.kind == kind, columns=[erasures.c.row_id])
        new = db.find(table, table.c.indexed == sa.false(), columns=[table.c.id], order=(), limit=_MOST_NAMED)
        return {row[0] for row in (*reworded, *new)}
