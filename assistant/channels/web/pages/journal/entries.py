"""The journal page: the entries of a period, and charts of them."""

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
from tools.journal.mentions import find_mentions
from tools.journal.statistics import caveats, measures, tallies
from tools.journal.trends import series_of
from tools.journal.user_folder import UserFolderSource

_PERIODS = (30, 90, 365)  # days
_PAGE = 30  # entries
_MOST_CHARTS, _FEWEST_DAYS = 4, 3


async def page(request: PageRequest) -> Response:
    query, skipped = request.query("q"), request.count("skip")
    days = 0 if query or request.query("days") == "all" else request.count("days") or _PERIODS[0]
    try:
        period = last_days(days, request.today) if days else ALL_TIME
        result = await request.user.journal.read(period, estimates=not query)
    except Problem as problem:
        result = JournalResult([], warnings=[problem])
    entries = result.entries
    if query:
        entries = [each.entry for each in reversed(await asyncio.to_thread(find_mentions, entries, query))]
    warnings = [*result.warnings, *await asyncio.to_thread(caveats, entries)]
    result = replace(result, entries=entries, warnings=warnings)
    return await request.page(
        "journal/entries.html",
        result=result,
        query=query,
        days=days,
        periods=_PERIODS,
        entries=entries[::-1][skipped : skipped + _PAGE],
        more=skipped + _PAGE if len(entries) > skipped + _PAGE else 0,
        trends=[] if skipped else await asyncio.to_thread(_trends, entries, request.language),
        can_connect=isinstance(request.user.journal.source, UserFolderSource),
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
