"""A user's whole journal: their own source, if they have one, and what they wrote with /note."""

import asyncio
from dataclasses import dataclass
from datetime import time

from core.errors import Problem
from core.events import SILENT, Reporter
from core.periods import ALL_TIME, Period
from tools.journal.builtin import BuiltinJournal
from tools.journal.entries import Entry, JournalResult, Source
from tools.journal.search import JournalSearch, by_words

_PATIENCE = 45.0  # seconds that a search waits for new entries to be embedded


@dataclass(frozen=True)
class Journal:
    builtin: BuiltinJournal
    source: Source
    topics: JournalSearch

    async def read(self, period: Period) -> JournalResult:
        own = await self.builtin.read(period)
        other = await asyncio.to_thread(self.source.read, period)
        entries = sorted([*other.entries, *own.entries], key=lambda entry: (entry.day, entry.at or time()))
        return JournalResult(
            entries, max(filter(None, (own.latest, other.latest)), default=None), other.warnings
        )

    async def search(self, query: str, limit: int, period: Period, reporter: Reporter) -> list[Entry]:
        """The parts of entries that best match by meaning and by words."""
        reading = await self.read(ALL_TIME)
        if not (within := [entry for entry in reading.entries if entry.day in period]):
            raise why_empty(period, reading)
        try:
            shelf = await self.topics.follow(reading.entries, _PATIENCE, reporter)
            if shelf.waiting:
                reporter.notice("journal_partly_indexed", day=shelf.pieces[shelf.waiting[-1]].day)
            return await self.topics.search(shelf, query, limit, period)
        except Problem as problem:
            reporter.notice("journal_words_only", reason=problem)
            return await by_words(within, query, limit)

    async def search_words(self, query: str, limit: int) -> list[Entry]:
        return await by_words((await self.read(ALL_TIME)).entries, query, limit)

    async def update_index(self, seconds: float) -> None:
        await self.topics.follow((await self.read(ALL_TIME)).entries, seconds, SILENT)


def heading(entry: Entry) -> str:
    moment = f"{entry.day} {entry.at:%H:%M}" if entry.at else str(entry.day)
    return "; ".join([moment, *(f"{name}: {value}" for name, value in entry.fields.items())])


def why_empty(period: Period, reading: JournalResult) -> Problem:
    if reading.latest:
        return Problem("entries_none_in_period", period=period, latest=reading.latest)
    return Problem("entries_none")
