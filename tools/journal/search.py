"""Searches a journal by meaning and by words. Each search first brings the index up to date."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from core.events import Reporter
from core.periods import Period
from memory.search.index import Index
from memory.search.pieces import Piece, Query, spans
from memory.search.terms import best_matches
from memory.sql import schema
from memory.sql.database import Database
from memory.sql.schema import journal_pieces as table
from memory.sql.store import Rows, Store, batches, writes
from tools.journal.entries import Entry
from tools.journal.quantities import QUANTITY

_MOST_REPEATS = 3  # a field's value that comes more often is a label, such as a mood, and not prose


@dataclass(frozen=True)
class IndexedEntries:
    pieces: dict[int, Entry]  # by row
    waiting: list[int]  # rows that are not in the index, oldest entry first


class JournalSearch(Store):
    def __init__(self, database: Database, user: int, index: Index) -> None:
        super().__init__(database, user)
        self._index = index

    async def sync(self, entries: list[Entry], seconds: float, reporter: Reporter) -> IndexedEntries:
        """Drop deleted entries from the index. New ones are embedded in the background, newest first,
        and waited for up to `seconds`."""
        await self._index.check(reporter)
        indexed = await self._register(await asyncio.to_thread(_pieces, entries))
        await self._index.erase_forgotten()
        new = [(row, indexed.pieces[row]) for row in indexed.waiting]
        left = self._index.queue_entries([Piece(row, 0, e.text, _timestamp(e)) for row, e in new])
        if seconds and left:
            self._index.journal.start()
            await self._index.journal.wait(reporter, seconds)
        return replace(indexed, waiting=list(left))

    async def search(self, indexed: IndexedEntries, query: str, limit: int, period: Period) -> list[Entry]:
        """Best first. What is not yet embedded is searched by words, and takes every second place."""
        between = (_timestamp(Entry(period.first, "")), _timestamp(Entry(period.last, "")) + 1)
        hits = await self._index.search("entry", Query(query, 2 * limit, between=between))
        found = [indexed.pieces[hit.row] for hit in hits if hit.row in indexed.pieces]
        found = [piece for piece in found if piece.day in period]  # it may have gaps
        rest = [piece for row in indexed.waiting if (piece := indexed.pieces[row]).day in period]
        for index, piece in enumerate(await by_words(rest, query, limit)):
            found.insert(2 * index, piece)
        return found[:limit]

    @writes
    def _register(self, db: Rows, pieces: dict[str, Entry]) -> IndexedEntries:
        columns = [table.c.id, table.c.digest, table.c.indexed]
        rows = db.find(table, columns=columns)
        gone = [row.id for row in rows if row.digest not in pieces]
        for batch in batches(gone):
            db.remove(table, table.c.id.in_(batch))
        db.add_all(schema.erasures, [{"kind": "entry", "row_id": row} for row in gone])
        known = {row.digest for row in rows}
        db.add_all(table, [{"digest": digest} for digest in pieces if digest not in known])
        current = {row.digest: row for row in db.find(table, columns=columns)}
        return IndexedEntries(
            {current[digest].id: piece for digest, piece in pieces.items()},
            [current[digest].id for digest in pieces if not current[digest].indexed],
        )


async def by_words(entries: list[Entry], query: str, limit: int) -> list[Entry]:
    def search() -> list[Entry]:
        pieces = list(_pieces(entries, with_labels=True).values())
        return [pieces[position] for position in best_matches(query, [piece.text for piece in pieces], limit)]

    return await asyncio.to_thread(search)


def _pieces(entries: list[Entry], with_labels: bool = False) -> dict[str, Entry]:
    texts = _texts(entries, with_labels)
    pieces = (replace(entry, text=entry.text[a:b].strip()) for entry in texts for a, b in spans(entry.text))
    return {_hash(piece): piece for piece in pieces if piece.text}


def _texts(entries: list[Entry], with_labels: bool) -> Iterator[Entry]:
    """Each entry, then each of its fields that holds words, as an entry of its own."""
    repeats = Counter(field for entry in entries for field in entry.fields.items())
    for entry in entries:
        yield entry
        for name, value in entry.fields.items():
            is_words = any(map(str.isalpha, value)) and not QUANTITY.fullmatch(value)
            if (
                is_words
                and value not in entry.text
                and (with_labels or repeats[name, value] <= _MOST_REPEATS)
            ):
                others = {other: entry.fields[other] for other in entry.fields if other != name}
                yield replace(entry, text=f"{name}: {value}", fields=others)


def _hash(piece: Entry) -> str:
    return hashlib.sha256(f"{piece.day} {piece.text}".encode(errors="replace")).hexdigest()[:32]


def _timestamp(entry: Entry) -> float:
    return datetime(entry.day.year, entry.day.month, entry.day.day, tzinfo=UTC).timestamp()
