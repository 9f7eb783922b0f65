"""The line of events and plans, by year and month, and the page on which one is put right."""

from datetime import date
from itertools import groupby

from starlette.exceptions import HTTPException
from starlette.responses import Response

from assistant.channels.web.pages.memory.highlight import snippet
from assistant.channels.web.pages.memory.paging import lists_of, next_page
from assistant.channels.web.request import PageRequest
from memory.events import LifeEvent

_PAGE = 50


async def listed(request: PageRequest) -> Response:
    """The line begins at the end of `year`, and goes back from there."""
    lists, skip = lists_of(request), request.count("skip")
    show, year = request.query("show"), request.count("year")
    if year > date.max.year or show not in ("", "plans", "undated"):
        raise HTTPException(404)
    if show == "plans":
        found = await lists.events_told(skip, _PAGE + 1, only_open=True)
    else:
        last = None if show == "undated" else date(year, 12, 31) if year else date.max
        found = await lists.events_until(last, skip, _PAGE + 1)
    shown = found[:_PAGE]
    months = [(None, shown)] if show else _by_month(shown)
    return await request.page(
        "memory/events.html",
        months=months if shown else [],
        show=show,
        year=year,
        years=await lists.event_years(),
        has_undated=bool(await lists.events_until(None, 0, 1)),
        more=next_page(request, found, _PAGE),
    )


def _by_month(events: list[LifeEvent]) -> list[tuple[tuple[int, int] | None, list[LifeEvent]]]:
    """Month 0 has those of which only the year is known."""

    def month_of(event: LifeEvent) -> tuple[int, int]:
        assert event.day
        return event.day.year, 0 if event.span == "year" else event.day.month

    ordered = sorted(events, key=month_of, reverse=True)
    return [(month, list(theirs)) for month, theirs in groupby(ordered, month_of)]


async def one(request: PageRequest) -> Response:
    memory = request.user.memory
    if not (found := await memory.events.get([request.count("event")])):
        raise HTTPException(404)
    sources = await memory.archive.get([found[0].message_id])
    return await request.page("memory/event.html", event=found[0], sources=sources, snippet=snippet)
