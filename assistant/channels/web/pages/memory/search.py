"""Search of the memory. The first page has a few of each kind, and each kind goes on by itself."""

import asyncio
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.responses import Response

from assistant.channels.web.pages.memory.highlight import snippet
from assistant.channels.web.pages.memory.paging import bookmark_of, spelled
from assistant.channels.web.request import PageRequest
from core.errors import Problem
from memory.browse.search import FullSearch, NearMatch, SearchMatch, SearchPlace
from memory.search.terms import words
from memory.search.vectors import Kind

_PAGE = 20
_AT_FIRST: dict[Kind, int] = {"fact": 4, "event": 4, "message": _PAGE}


@dataclass(frozen=True)
class _Section:
    kind: Kind
    matches: list[SearchMatch]
    more: str


async def page(request: PageRequest) -> Response:
    query, only = request.query("q"), request.query("only")
    if not (sizes := {kind: _PAGE for kind in _AT_FIRST if kind == only} if only else _AT_FIRST):
        raise HTTPException(404)
    bookmark, horizon = bookmark_of(request), bookmark_of(request, "horizon")
    after = SearchPlace(bool(request.count("phrase")), bookmark, horizon) if bookmark else None
    search = await asyncio.to_thread(FullSearch, request.user.memory.index, query)
    if query:
        await search.sweep.check_index()
    sections = [await _section(request, search, kind, after, size) for kind, size in sizes.items()]
    near: list[NearMatch] = []
    failure, shortfall = search.sweep.failure, None
    if query and not failure and sections[-1].kind == "message" and not sections[-1].more:
        try:
            shortfall = await request.user.memory.index.freshen()
            near = await search.near()
        except Problem as problem:
            failure = problem
    return await request.page(
        "memory/search.html",
        query=query,
        only=only,
        sections=[section for section in sections if section.matches],
        is_phrase=search.is_phrase,
        as_phrase=" ".join(words(query)),
        near=near,
        failure=failure,
        shortfall=shortfall,
        snippet=snippet,
    )


async def _section(
    request: PageRequest, search: FullSearch, kind: Kind, after: SearchPlace | None, size: int
) -> _Section:
    if len(found := await search.matches(kind, after, size + 1)) <= size:
        return _Section(kind, found, "")
    last = found[size - 1].place
    more = request.address(
        only=kind,
        phrase=int(last.phrase),
        below=spelled(last.bookmark),
        horizon=spelled(last.horizon),
    )
    return _Section(kind, found[:size], more)
