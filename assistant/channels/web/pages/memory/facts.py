"""The facts, current and past, and the page of one."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from assistant.channels.web.pages.memory.highlight import snippet
from assistant.channels.web.pages.memory.paging import lists_of, next_page
from assistant.channels.web.request import PageRequest

_PAGE = 50


async def listed(request: PageRequest) -> Response:
    ended = bool(request.query("ended"))
    found = await lists_of(request).facts(ended, request.count("skip"), _PAGE + 1)
    return await request.page(
        "memory/facts.html", facts=found[:_PAGE], ended=ended, more=next_page(request, found, _PAGE)
    )


async def one(request: PageRequest) -> Response:
    memory = request.user.memory
    if not (found := await memory.facts.get([request.count("fact")])):
        raise HTTPException(404)
    return await request.page(
        "memory/fact.html",
        fact=found[0],
        sources=await memory.archive.get([found[0].message_id]),
        newer=await lists_of(request).successor(found[0].id),
        earlier=await memory.facts.before(found[0].id),
        snippet=snippet,
    )
