"""Pages of entries: a day, the same day in earlier years, and a search."""

import asyncio
from datetime import date

from markupsafe import Markup
from starlette.responses import Response

from assistant.channels.web.markup import with_marks
from assistant.channels.web.pages.journal.section import JournalPage
from assistant.channels.web.pages.journal.writing import offered_fields
from assistant.channels.web.request import PageRequest
from core.periods import Period
from memory.search.forms import places
from tools.journal.entries import Entry
from tools.journal.mentions import first_match
from tools.journal.on_this_day import earlier_days, how_long_ago

_HITS, _SNIPPET = 20, 240  # on a page; characters


async def one_day(request: PageRequest) -> Response:
    page = await JournalPage.of(request)
    day = page.day("on", request.today)
    entries, paging = page.part((await page.journal.read(Period(day, day), estimates=True)).entries)
    return await page.show("day", on=day, entries=entries, paging=paging, offered=await offered_fields(page))


async def on_this_day(request: PageRequest) -> Response:
    page = await JournalPage.of(request)
    day = page.day("on", request.today)
    found = await earlier_days(page.journal.days, day, page.journal.read)
    return await page.show(
        "on_this_day",
        on=day,
        found=[(how_long_ago(each, request.language), each) for each in found],
        neighbours=[date.fromordinal(max(1, day.toordinal() + step)) for step in (-1, 1)],
    )


async def search(request: PageRequest) -> Response:
    page, query = await JournalPage.of(request), request.query("q")
    found: list[Entry] = []
    wanted: list[set[str]] = []
    if query:
        words = await request.user.journal_snapshots.words(page.journal)
        found, wanted = await asyncio.to_thread(words.find, query)
    entries, paging = page.part(found, _HITS)
    hits = await asyncio.to_thread(lambda: [(entry, _snippet(entry, wanted)) for entry in entries])
    return await page.show("search", query=query, hits=hits, paging=paging)


def _snippet(entry: Entry, wanted: list[set[str]]) -> Markup:
    match = first_match(entry, wanted[0])
    text = match.excerpt(_SNIPPET)
    marks = places(text, set().union(*wanted))
    if match.text != entry.text and entry.text:  # the word is in a field
        text += f" · {first_match(entry, set()).excerpt(_SNIPPET // 2)}"
    return with_marks(text, marks)
