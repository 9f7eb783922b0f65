"""Reads the journal for pages, which ask again and again, at a cost that hardly grows with its age.

What is slow to work out is held in memory until the journal changes, which each request checks.
"""

import asyncio
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import date
from operator import attrgetter
from typing import Any, TypeVar, cast

from core.errors import Problem
from core.periods import ALL_TIME, Period
from tools.journal.builtin import JournalVersion
from tools.journal.entries import Entry, JournalCount, JournalResult
from tools.journal.journal import Journal, source_away
from tools.journal.mentions import EntryWords

T = TypeVar("T")

_LARGEST_HELD = 16 * 2**20  # bytes; of a larger source, and of a database, only the days are held
_MOST_REMEMBERED = 12
_DAY = attrgetter("day")


@dataclass(frozen=True, eq=False)
class _SourceCopy:
    mark: str  # empty if it cannot be used again
    count: JournalCount
    entries: list[Entry] | None  # oldest first; None if they are read when they are wanted


class JournalSnapshot:
    """The journal between two changes. A source that cannot be read is a warning, and no failure."""

    def __init__(self, journal: Journal, version: JournalVersion, source: _SourceCopy, own: Counter[date]):
        self._journal, self.version, self.source = journal, version, source
        self._remembered: dict[object, Any] = {}
        self.days = sorted({**own, **source.count.days})  # both are in order, so this only merges them
        self.years = sorted({day.year for day in self.days})

    async def read(self, period: Period, estimates: bool = False) -> JournalResult:
        if (held := self.source.entries) is None:
            return await self._journal.read(period, estimates)
        entries = [
            entry
            for part in period.parts or (period,)
            for entry in held[
                bisect_left(held, part.first, key=_DAY) : bisect_right(held, part.last, key=_DAY)
            ]
        ]
        return await self._journal.beside(JournalResult(entries), period, estimates)

    def before(self, day: date) -> date | None:
        """The nearest earlier day with entries."""
        return self.days[place - 1] if (place := bisect_left(self.days, day)) else None

    def after(self, day: date) -> date | None:
        return self.days[place] if (place := bisect_right(self.days, day)) < len(self.days) else None

    def days_in(self, period: Period) -> list[date]:
        return self.days[bisect_left(self.days, period.first) : bisect_right(self.days, period.last)]

    async def derived(self, work: Callable[..., T], period: Period, *given: Hashable) -> T:
        """`work(entries, *given)` for the period's entries, with their estimates. It runs in a thread."""
        if (value := self._remembered.pop(key := (work, period, given), None)) is None:
            value = await asyncio.to_thread(work, (await self.read(period, estimates=True)).entries, *given)
        self._remembered[key] = value
        for unused in list(self._remembered)[:-_MOST_REMEMBERED]:
            del self._remembered[unused]
        return cast(T, value)


class JournalSnapshots:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._latest: JournalSnapshot | None = None
        self._words: tuple[JournalSnapshot, EntryWords] | None = None
        self._reading_words = asyncio.Lock()

    async def current(self) -> JournalSnapshot:
        # A version is taken before what it describes, so that a change in between shows at the next call.
        latest, version = self._latest, await self._journal.builtin.version()
        source = await asyncio.to_thread(self._copy_source, latest.source if latest else None)
        if not (latest and latest.version == version and latest.source is source):
            latest = self._latest = JournalSnapshot(
                self._journal, version, source, await self._journal.builtin.days()
            )
        return latest

    async def prepare_search(self) -> None:
        if self._latest and self._latest.source.entries is not None:
            await self.words(self._latest)

    async def words(self, now: JournalSnapshot) -> EntryWords:
        if now.source.entries is None:
            return await asyncio.to_thread(EntryWords().updated, (await now.read(ALL_TIME)).entries)
        async with self._reading_words:
            return await self._updated_words(now, now.source.entries)

    async def _updated_words(self, now: JournalSnapshot, of_source: list[Entry]) -> EntryWords:
        """Only the entries that have changed since the last search are read."""
        then, words = self._words or (None, EntryWords())
        if then is now:
            return words
        gone: set[int | None] = set()
        if then and then.version.era == now.version.era:
            numbers, entries = await self._journal.builtin.changed(then.version, now.version)
            gone |= numbers
            if then.source is not now.source:
                gone, entries = gone | {None}, entries + of_source
        else:
            words, entries = EntryWords(), (await now.read(ALL_TIME)).entries
        words = await asyncio.to_thread(words.updated, entries, gone)
        self._words = now, words
        return words

    def _copy_source(self, known: _SourceCopy | None) -> _SourceCopy:
        source = self._journal.source
        mark = stamp.mark if (stamp := source.stamp()) else ""
        if mark and known and known.mark == mark:
            return known
        try:
            if not stamp or stamp.size > _LARGEST_HELD:
                return _SourceCopy(mark, source.count(), None)
            result = source.read(ALL_TIME)
            return _SourceCopy(mark, JournalCount.of(result), result.entries)
        except Problem as problem:
            return _SourceCopy("", JournalCount(Counter(), [source_away(problem)]), [])
