"""Keeps the index in step with SQL, and gives each user their own view of it."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import sqlalchemy as sa

from core.errors import IndexUnavailable, Problem
from core.events import SILENT, Reporter
from core.worker import Worker
from memory.queues.leases import LeaseLost, Leases
from memory.search.backlog import TABLES, IndexBacklog, searchable
from memory.search.pieces import Hit, Piece, Query, Searcher
from memory.search.vectors import IndexPaused, Kind
from memory.sql import schema
from memory.sql.database import Database
from memory.sql.store import Store

log = logging.getLogger(__name__)
T = TypeVar("T")
REMEMBERED: tuple[Kind, ...] = ("fact", "event", "message")
PATIENCE_SECONDS = 2.0  # how long a search, or a command that is ending, waits for a backlog
FEW = 16  # rows or pieces: as many as a turn leaves, and no backlog yet
# The assistant writes far more than the user. On one shelf its text would fill every list of hits.
_SHELVES: dict[Kind, tuple[Kind, ...]] = {"message": ("message", "answer")}
_WORDS_AT_ONCE, _VECTORS_AT_ONCE, _ENTRIES_AT_ONCE = 500, 64, 32
_REST_SECONDS = 20  # after a failure, so that a dead server does not slow every step of a turn
_STALLED_SECONDS = 20  # without a further megabyte of the model
_POLL_SECONDS = 0.25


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
        self.rebuilds = 0  # how often this process has found the index lost

    async def use(self, operation: Callable[[Searcher], T]) -> T:
        if self._failure and time.monotonic() < self._failure[0]:
            raise self._failure[1].with_traceback(None)
        try:
            return await asyncio.to_thread(lambda: operation(self._opened()))
        except IndexPaused:  # which takes no time to find out, and stops only some of the operations
            raise
        except Exception as error:  # Edge and the server's client have no common error type
            log.debug("The search index failed", exc_info=True)
            problem = (
                error
                if isinstance(error, Problem)
                else IndexUnavailable("index_failed", reason=str(error)[:200])
            )
            self._failure = (time.monotonic() + _REST_SECONDS, problem)
            raise problem from error.__cause__

    async def reconcile(self) -> None:
        """If this is not the index that the rows were put in, mark them all to be indexed again."""
        identity = await self.use(lambda searcher: searcher.identity())
        if await asyncio.to_thread(self._adopt, identity):
            self.rebuilds += 1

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
                connection.execute(schema.unembedded.delete())
                for table in TABLES.values():
                    marked = table.update().where(table.c.indexed, *searchable(table))
                    connection.execute(marked.values(indexed=False))
        return before is not None


class Index(Store):
    """Text is searchable by its words first. Its vector follows, when there is time and a model."""

    def __init__(self, database: Database, user: int, connection: Connection) -> None:
        super().__init__(database, user)
        self._connection = connection
        self._backlog = IndexBacklog(database, user)
        self._leases = Leases(database, user)
        self._rebuilds_told = connection.rebuilds
        self._entries: dict[int, Piece] = {}
        # Separate, so that what was just said never waits behind a backlog.
        self.newest = Worker("Indexing", self._add_newest, retried=IndexPaused)
        self.older = Worker("Indexing the backlog", partial(self._drain, REMEMBERED), retried=IndexPaused)
        self.journal = Worker("Indexing the journal", self._add_entries, retried=IndexPaused)

    async def search(self, kind: Kind, query: Query, most: int | None = None) -> list[Hit]:
        """Each language and way of matching gives `query.limit` hits, and each shelf `most` of them."""

        def search(searcher: Searcher) -> list[Hit]:
            return [
                hit
                for shelf in _SHELVES.get(kind, (kind,))
                for hit in searcher.search(self.user, shelf, query)[:most]
            ]

        return sorted(await self._connection.use(search), key=lambda hit: -hit.score)

    async def holding(self, kind: Kind, words: str) -> set[int]:
        """Every indexed row that has the stem of one of the words. None of them may be a stop word."""

        def holding(searcher: Searcher) -> set[int]:
            shelves = _SHELVES.get(kind, (kind,))
            return {row for shelf in shelves for row in searcher.holding(self.user, shelf, words)}

        return await self._connection.use(holding)

    async def resembling(self, kind: Kind, text: str, limit: int) -> list[tuple[int, int, float]]:
        """By meaning alone: rows, the starts of their pieces and their scores. Each shelf gives `limit`."""

        def resembling(searcher: Searcher) -> list[tuple[int, int, float]]:
            shelves = _SHELVES.get(kind, (kind,))
            return [hit for shelf in shelves for hit in searcher.resembling(self.user, shelf, text, limit)]

        return await self._connection.use(resembling)

    async def likeness(self, texts: list[str], others: list[str]) -> list[list[float]]:
        return await self._connection.use(lambda searcher: searcher.likeness(texts, others))

    async def erase_forgotten(self) -> None:
        def remove(kind: Kind, rows: list[int], searcher: Searcher) -> None:
            for shelf in _SHELVES.get(kind, (kind,)):
                searcher.remove(self.user, shelf, rows)

        while erasures := await self._backlog.erasures():
            for kind in TABLES:
                if rows := [each.row_id for each in erasures if each.kind == kind]:
                    await self._connection.use(partial(remove, kind, rows))
            await self._backlog.erased(erasures)

    async def check(self, reporter: Reporter = SILENT) -> None:
        """Open the index, and notice if it was lost or its model changed."""
        await self._connection.reconcile()
        self.tell_if_rebuilt(reporter)

    def tell_if_rebuilt(self, reporter: Reporter) -> None:
        """It may have been found out in the background, with nobody to tell."""
        if reporter is not SILENT and self._rebuilds_told < self._connection.rebuilds:
            self._rebuilds_told = self._connection.rebuilds
            reporter.notice("index_rebuilding")

    async def expect(self, question: str = "") -> None:
        """Load the model, and have the question embedded while the caller does something else."""
        await self._connection.use(lambda searcher: searcher.warm_up(question))

    async def obstacle(self) -> IndexPaused | None:
        """Why nothing can be embedded just now."""
        try:
            await self._connection.use(lambda searcher: searcher.check_ready())
        except IndexPaused as problem:
            return problem
        return None

    async def wait_for_model(self, reporter: Reporter) -> None:
        """For a command whose very job is to index. It gives up on a download that fails or stalls."""
        last, deadline = None, 0.0
        while (problem := await self.obstacle()) and problem.values.get("running"):
            if (megabytes := problem.values.get("megabytes", 0)) != last:
                last, deadline = megabytes, time.monotonic() + _STALLED_SECONDS
                reporter.progress("embedding_downloading", megabytes=megabytes)
            elif time.monotonic() > deadline:
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def waiting(self, *kinds: Kind) -> int:
        """How many rows and pieces cannot yet be found by meaning."""
        return sum(await self._backlog.size(kinds))

    async def freshen(self, reporter: Reporter = SILENT, seconds: float | None = None) -> Problem | None:
        """Before a search: give the indexing a moment. Returns what the search will lack, if anything."""
        await self.check(reporter)
        deadline = time.monotonic() + (PATIENCE_SECONDS if seconds is None else seconds)
        if await self.waiting(*REMEMBERED):
            self.newest.start()
            for worker in (self.newest, self.older):
                await worker.wait(reporter, max(0, deadline - time.monotonic()))
        return await self._shortfall()

    async def before_turn(self, reporter: Reporter) -> Problem | None:
        """Like `freshen`, but it waits for no worker, and not for the turn's own message."""
        await self.check(reporter)
        deadline = time.monotonic() + PATIENCE_SECONDS / 4
        with suppress(IndexPaused):
            while (await self._backlog.size(REMEMBERED))[0] > 1 and time.monotonic() < deadline:
                await self._step(REMEMBERED, vectors=False)
            # What an earlier process left, perhaps for want of the model, and no worker has taken up.
            if not self.newest.times_asked and 0 < (await self._backlog.size(REMEMBERED))[1] <= FEW:
                for kind in REMEMBERED:
                    await self.add_vectors(kind, FEW, said=True)
        return await self._shortfall(beyond=FEW)

    async def _shortfall(self, beyond: int = 0) -> Problem | None:
        """What a search will lack: up to `beyond` waiting rows and pieces count as nothing."""
        count = await self.waiting(*REMEMBERED)
        if obstacle := await self.obstacle():
            return Problem("index_paused", reason=obstacle, count=count)
        return Problem("index_behind", count=count) if count > beyond else None

    async def catch_up(self, *kinds: Kind, reporter: Reporter = SILENT, vectors: bool = True) -> None:
        """Index all that is not yet in. It can be stopped anywhere and run again."""
        await self.check(reporter)
        await self._drain(kinds, reporter, vectors)

    async def add_words(
        self, kind: Kind, limit: int = _WORDS_AT_ONCE, book: int | None = None, said: bool = False
    ) -> bool:
        """Make a batch of rows searchable by their words. False if none was waiting."""
        batch = await self._backlog.lacking_words(kind, limit, book, said)
        for start in range(0, len(batch.pieces), _WORDS_AT_ONCE):
            await self._add(batch.pieces[start : start + _WORDS_AT_ONCE], vectors=False)
        if batch.rows and not await self._backlog.words_added(kind, batch):
            await self.erase_forgotten()
        return bool(batch.rows)

    async def add_vectors(
        self, kind: Kind, limit: int = _VECTORS_AT_ONCE, book: int | None = None, said: bool = False
    ) -> bool:
        """Embed a batch of pieces. False if none was waiting."""
        batch = await self._backlog.lacking_vectors(kind, limit, book, said)
        if said:
            await self._add(batch.pieces)
        elif batch.pieces:
            async with self._connection.bulk:
                await self._add(batch.pieces)
        if batch.queued and not await self._backlog.vectors_added(kind, batch):
            await self.erase_forgotten()
        return bool(batch.queued)

    def queue_entries(self, pieces: list[Piece]) -> dict[int, Piece]:
        """For the `journal` worker, as their text is not in SQL. Returns a live view of what is left."""
        self._entries = {piece.row: piece for piece in pieces}
        return self._entries

    async def _add_entries(self, reporter: Reporter) -> None:
        total = len(self._entries)
        while batch := list(self._entries.values())[-_ENTRIES_AT_ONCE:]:
            if (total := max(total, len(self._entries))) > FEW:
                reporter.progress("indexing_entry", percent=100 - 100 * len(self._entries) // total)
            async with self._connection.bulk:
                await self._add([("entry", piece) for piece in batch])
            if not await self._backlog.given_added("entry", [piece.row for piece in batch]):
                await self.erase_forgotten()
            for piece in batch:
                self._entries.pop(piece.row, None)

    async def _add_newest(self, reporter: Reporter) -> None:
        await self.check()
        await self.erase_forgotten()
        for kind in REMEMBERED:
            await self.add_words(kind, FEW, said=True)
        try:
            for kind in reversed(REMEMBERED):
                await self.add_vectors(kind, FEW, said=True)
        finally:  # words need no model
            if await self.waiting(*REMEMBERED):
                self.older.start()

    async def _drain(self, kinds: Sequence[Kind], reporter: Reporter, vectors: bool = True) -> None:
        total, working = 0, False

        async def left() -> bool:
            nonlocal total
            words, pieces = await self._backlog.size(kinds)
            if (total := max(total, words + pieces)) > 2 * FEW and words:
                reporter.progress("indexing_words", count=words)
            elif total > 2 * FEW and pieces and vectors:
                reporter.progress("indexing_meaning", percent=100 - 100 * pieces // total)
            return bool(words or (vectors and pieces))

        async def work(_: object) -> None:
            nonlocal working
            working = True
            while await left():
                until = time.monotonic() + 1  # counting takes longer than a batch of words
                while await self._step(kinds, vectors) and time.monotonic() < until:
                    pass

        await self.erase_forgotten()
        while not working and await left():
            with suppress(LeaseLost):  # else two processes would embed the same pieces
                await self._leases.run_if_free("indexing", work)
            if not working:
                before = await self._backlog.size(kinds)
                await asyncio.sleep(4 * _POLL_SECONDS)
                # If the lease's holder has been killed, words should not wait until it expires.
                if await self._backlog.size(kinds) == before:
                    await self._step(kinds, vectors=False)

    async def _step(self, kinds: Sequence[Kind], vectors: bool) -> bool:
        """A batch of each kind: of words while any are missing, and then of vectors."""
        if any([await self.add_words(kind) for kind in kinds]):
            return True
        return vectors and any([await self.add_vectors(kind) for kind in kinds])

    async def _add(self, pieces: list[tuple[Kind, Piece]], vectors: bool = True) -> None:
        def add(searcher: Searcher) -> None:
            for shelf in {shelf for shelf, _ in pieces}:
                own = [piece for its_shelf, piece in pieces if its_shelf == shelf]
                (searcher.add if vectors else searcher.add_words)(self.user, shelf, own)

        if pieces:
            await self._connection.use(add)
