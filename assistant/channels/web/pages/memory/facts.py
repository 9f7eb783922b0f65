"""The memory page and its tabs: facts, notes and the archive."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from assistant.channels.web.request import PageRequest
from core.errors import Problem
from memory.notes import current_notes

_PAGE = 100
_CHANGES_SHOWN = 20
_SEARCH_TOKENS = 3000
_AROUND = 3  # messages on each side


async def facts(request: PageRequest) -> Response:
    store, ended, skipped = request.user.memory.facts, bool(request.query("ended")), request.count("skip")
    found = (await store.get(await request.views.ended_facts()))[::-1] if ended else await store.current()
    return await request.page(
        "memory/facts.html",
        facts=found[skipped : skipped + _PAGE],
        ended=ended,
        more=skipped + _PAGE if len(found) > skipped + _PAGE else 0,
    )


async def fact(request: PageRequest) -> Response:
    memory = request.user.memory
    if not (found := await memory.facts.get([request.count("fact")])):
        raise HTTPException(404)
    newer = await request.views.successor(found[0].id)
    return await request.page(
        "memory/fact.html",
        fact=found[0],
        sources=await memory.archive.get([found[0].message_id]),
        newer=await memory.facts.get([newer]) if newer else [],
        earlier=await memory.facts.before(found[0].id),
    )


async def notes(request: PageRequest) -> Response:
    history = await request.user.memory.notes.history()
    return await request.page(
        "memory/notes.html",
        notes=current_notes(history),
        changes=history[::-1][:_CHANGES_SHOWN],
    )


async def search(request: PageRequest) -> Response:
    memory, query = request.user.memory, request.query("q")
    facts, messages, problem, shortfall = [], [], None, None
    if query:
        try:
            shortfall = await memory.index.freshen()
            found = await memory.recall.search(query, _SEARCH_TOKENS)
        except Problem as error:
            problem = error
        else:
            facts = sorted(await memory.facts.get(found.facts), key=lambda f: found.facts.index(f.id))
            messages = await memory.archive.get(found.messages)
            messages.sort(key=lambda message: found.messages.index(message.id))
    return await request.page(
        "memory/search.html",
        query=query,
        facts=facts,
        messages=messages,
        problem=problem,
        shortfall=shortfall,
    )


async def message(request: PageRequest) -> Response:
    archive = request.user.memory.archive
    found = await archive.get([request.count("message")])
    if not found or (place := found[0].position) is None:
        raise HTTPException(404)
    around = await archive.at({found[0].conversation: set(range(place - _AROUND, place + _AROUND + 1))})
    return await request.page(
        "memory/message.html",
        chosen=found[0],
        around=sorted(around, key=lambda each: each.position or 0),
        traces=await request.views.traced(),
    )
