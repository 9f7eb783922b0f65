"""The people in the user's life, and the page of each."""

import asyncio
from dataclasses import dataclass
from datetime import date

from starlette.exceptions import HTTPException
from starlette.responses import Response

from assistant.channels.web.pages.memory.highlight import snippet
from assistant.channels.web.pages.memory.paging import bookmark_of, lists_of, next_page, spelled
from assistant.channels.web.request import PageRequest
from tools.about import AboutLine
from tools.journal.snapshots import JournalSnapshot
from tools.person_page import PersonPage, PersonPart

_PEOPLE, _PAGE = 30, 30
_AT_FIRST: dict[PersonPart, int] = {"facts": 8, "ended": 4, "events": 6, "messages": 6}
_DAYS_AT_FIRST, _SOURCES = 6, 3


@dataclass(frozen=True)
class _Section:
    name: str
    lines: list[AboutLine]
    more: str


async def listed(request: PageRequest) -> Response:
    lists, name, skip = lists_of(request), request.query("q"), request.count("skip")
    found = await (lists.people_called(name, skip, _PEOPLE + 1) if name else lists.people(skip, _PEOPLE + 1))
    return await request.page(
        "memory/people.html", people=found[:_PEOPLE], query=name, more=next_page(request, found, _PEOPLE)
    )


async def one(request: PageRequest) -> Response:
    memory, only = request.user.memory, request.query("only")
    found = await lists_of(request).person(request.count("person"))
    if not found or only not in ("", "journal", *_AT_FIRST):
        raise HTTPException(404)
    person, page = found[0], await asyncio.to_thread(PersonPage, memory, *found)
    await page.sweep.check_index()
    sections = [
        await _part(request, page, part, _PAGE if only else size)
        for part, size in _AT_FIRST.items()
        if only in ("", part)
    ]
    journal = await request.user.journal_snapshots.current()
    if only in ("", "journal"):
        sections.append(await _journal(request, page, journal, _PAGE if only else _DAYS_AT_FIRST))
    sources = [] if only else [*person.sources[-_SOURCES:], *filter(None, [person.birthday_source])]
    return await request.page(
        "memory/person.html",
        person=person,
        only=only,
        namesakes=page.namesakes,
        sections=[section for section in sections if section.lines],
        sources=(await memory.archive.get(sources))[::-1] if sources else [],
        warnings=journal.source.count.warnings,
        snippet=snippet,
    )


async def _part(request: PageRequest, page: PersonPage, part: PersonPart, size: int) -> _Section:
    found = await page.part(part, bookmark_of(request), size + 1)
    more = request.address(only=part, below=spelled(found[size - 1][1])) if found[size:] else ""
    return _Section(part, [line for line, _ in found[:size]], more)


async def _journal(request: PageRequest, page: PersonPage, journal: JournalSnapshot, size: int) -> _Section:
    try:
        last = date.fromisoformat(request.query("until") or str(date.max))
    except ValueError:
        raise HTTPException(404) from None
    words = await request.user.journal_snapshots.words(journal)
    found = await asyncio.to_thread(page.journal_days, words, last, size + 1)
    more = request.address(only="journal", until=found[size].day) if found[size:] else ""
    return _Section("journal", found[:size], more)
