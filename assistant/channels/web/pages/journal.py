"""The pages of the journal and the library."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from starlette.responses import Response

from assistant.channels.web.markup import picture
from assistant.channels.web.request import PageRequest
from core.errors import Problem
from core.periods import ALL_TIME, last_days
from core.texts import Language
from tools.charts import Chart, Series
from tools.journal.entries import Entry, JournalResult
from tools.journal.statistics import caveats, measures, tallies
from tools.journal.trends import series_of
from tools.journal.user_folder import UserFolderSource
from tools.library.formats import READERS

_STRETCHES = (30, 90, 365)  # days
_PAGE = 30  # entries
_MOST_CHARTS, _FEWEST_DAYS = 4, 3
_PASSAGES = 8


async def journal(visit: PageRequest) -> Response:
    everything, skipped = visit.query("days") == "all", visit.count("skip")
    days = 0 if everything else visit.count("days") or _STRETCHES[0]
    try:
        reading = await visit.person.journal.read(last_days(days, visit.today) if days else ALL_TIME)
    except Problem as problem:
        reading = JournalResult([], warnings=[problem])
    entries = reading.entries
    reading = replace(reading, warnings=[*reading.warnings, *await asyncio.to_thread(caveats, entries)])
    return await visit.page(
        "journal.html",
        reading=reading,
        days=days,
        stretches=_STRETCHES,
        entries=entries[::-1][skipped : skipped + _PAGE],
        more=skipped + _PAGE if len(entries) > skipped + _PAGE else 0,
        trends=[] if skipped else await asyncio.to_thread(_trends, entries, visit.language),
        can_connect=isinstance(visit.person.journal.source, UserFolderSource),
    )


def _trends(entries: Sequence[Entry], language: Language) -> list[dict[str, Any]]:
    if len({entry.day for entry in entries}) < _FEWEST_DAYS:
        return []
    charts: list[tuple[str, float | None, list[Series]]] = [
        (measure.name, measure.mean, series_of(measure, language))
        for measure in measures(entries)
        if len(measure.by("day")) >= _FEWEST_DAYS
    ]
    charts += [
        (name, None, [Series(name, [choice for choice, _ in counts], [n for _, n in counts], "bars")])
        for name, counts in tallies(entries).items()
    ]
    return [
        {"name": name, "mean": mean, "picture": picture(Chart("", series), language)}
        for name, mean, series in charts[:_MOST_CHARTS]
    ]


async def library(visit: PageRequest) -> Response:
    shelf, query = visit.person.library, visit.query("q")
    books = await shelf.catalogue.books()
    arriving, passages, problem = [], [], visit.person.library_sync.problem
    try:
        arriving = await shelf.unlisted()
        passages = await shelf.search(query, _PASSAGES) if query else []
    except Problem as error:
        problem = error
    return await visit.page(
        "library.html",
        books=sorted(books, key=lambda book: (book.finished, bool(book.problem), book.name.casefold())),
        arriving=arriving,
        working=bool(arriving) or any(not book.finished for book in books),
        query=query,
        passages=passages,
        problem=problem,
        suffixes=list(READERS),
    )
