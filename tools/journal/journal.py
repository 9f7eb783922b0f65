"""A user's whole journal: their own source, if they have one, and what they wrote with /note."""

import asyncio
from dataclasses import dataclass

from core.errors import NoEntries, Problem
from core.events import SILENT, Reporter
from core.periods import ALL_TIME, Period
from tools.journal.builtin import BuiltinJournal
from tools.journal.days import ESTIMATED
from tools.journal.entries import Entry, JournalCount, JournalResult, Source, oldest_first
from tools.journal.estimates import Estimates, with_estimates
from tools.journal.mentions import WordMatch, find_mentions
from tools.journal.search import JournalSearch, by_words

_PATIENCE = 3.0  # seconds that a search waits for new entries to be embedded
_SOURCE_AWAY = "journal_source_away"


@dataclass(frozen=True)
class Journal:
    builtin: BuiltinJournal
    source: Source
    searcher: JournalSearch
    estimates: Estimates

    async def read(self, period: Period, estimates: bool = False) -> JournalResult:
        """With `estimates`, the entries also have the fields that /estimate has stored."""
        return await self.beside(await asyncio.to_thread(self.source.read, period), period, estimates)

    async def read_available(self, period: Period, estimates: bool = False) -> JournalResult:
        """For showing: if the source fails, any built-in entries come with a warning in its place."""
        try:
            return await self.read(period, estimates)
        except Problem as problem:
            result = await self.beside(JournalResult([], None, [source_away(problem)]), period, estimates)
            if not result.entries:
                raise
            return result

    async def beside(self, other: JournalResult, period: Period, estimates: bool) -> JournalResult:
        """The built-in entries together with what was read from the source."""
        own = await self.builtin.read(period)
        latest = max(filter(None, (own.latest, other.latest)), default=None)
        entries = oldest_first(other.entries + own.entries)
        if estimates:
            entries = with_estimates(entries, await self.estimates.of(period))
        return JournalResult(entries, latest, other.warnings)

    async def count(self) -> JournalCount:
        other = await asyncio.to_thread(self.source.count)
        return JournalCount(await self.builtin.days() + other.days, other.warnings)

    async def count_available(self) -> JournalCount:
        """As `read_available` is to `read`."""
        try:
            return await self.count()
        except Problem as problem:
            if not (days := await self.builtin.days()):
                raise
            return JournalCount(days, [source_away(problem)])

    async def search(self, query: str, limit: int, period: Period, reporter: Reporter) -> list[Entry]:
        """The parts of entries that best match by meaning and by words."""
        result = await self.read_available(ALL_TIME)
        if not (within := [entry for entry in result.entries if entry.day in period]):
            raise why_empty(period, result)
        if any(map(is_source_away, result.warnings)):
            reporter.tell(result.warnings[0])
            return await by_words(within, query, limit)  # the index must not lose the source's entries
        try:
            indexed = await self.searcher.sync(result.entries, _PATIENCE, reporter)
            if indexed.waiting:
                reporter.notice("journal_partly_indexed", day=indexed.pieces[indexed.waiting[-1]].day)
            return await self.searcher.search(indexed, query, limit, period)
        except Problem as problem:
            reporter.notice("journal_words_only", reason=problem)
            return await by_words(within, query, limit)

    async def mentions(
        self, query: str, period: Period = ALL_TIME, reporter: Reporter = SILENT
    ) -> list[WordMatch]:
        """Every entry that has the query's words in any form, newest first."""
        result = await self.read_available(period)
        for warning in filter(is_source_away, result.warnings):
            reporter.tell(warning)
        return await asyncio.to_thread(find_mentions, result.entries, query)

    async def search_words(self, query: str, limit: int) -> list[Entry]:
        return await by_words((await self.read_available(ALL_TIME)).entries, query, limit)

    async def update_index(self, seconds: float) -> None:
        """Also drops the estimates of entries that have changed or gone."""
        entries = (await self.read(ALL_TIME)).entries
        await self.estimates.remove(await self.estimates.orphans(entries))
        await self.searcher.sync(entries, seconds, SILENT)


def source_away(problem: Problem) -> Problem:
    return Problem(_SOURCE_AWAY, reason=problem)


def is_source_away(warning: Problem) -> bool:
    return warning.key == _SOURCE_AWAY


def heading(entry: Entry) -> str:
    when = f"{entry.day} {entry.at:%H:%M}" if entry.at else str(entry.day)
    written = (f"{name}: {value}" for name, value in entry.fields.items() if not name.startswith(ESTIMATED))
    return "; ".join([when, *written])


def why_empty(period: Period, result: JournalResult) -> Problem:
    if result.latest:
        return NoEntries("entries_none_in_period", period=period, latest=result.latest)
    return NoEntries("entries_none")
