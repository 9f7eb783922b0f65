"""A message among its neighbours, and its conversation before and after them."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from assistant.channels.web.pages.memory.highlight import highlighted
from assistant.channels.web.pages.memory.paging import lists_of
from assistant.channels.web.request import PageRequest

_AROUND, _PAGE = 3, 20  # messages


async def page(request: PageRequest) -> Response:
    """`until` and `since` are positions in the conversation. An `event` or a `fact` stands for `q`."""
    memory, lists = request.user.memory, lists_of(request)
    chosen = next(iter(await memory.archive.get([request.count("message")])), None)
    if not chosen or chosen.position is None:
        raise HTTPException(404)
    until, since, conversation = request.count("until"), request.count("since"), chosen.conversation
    if until:
        shown = await lists.neighbours(conversation, until, -_PAGE)
    elif since:
        shown = await lists.neighbours(conversation, since, _PAGE)
    else:
        before = await lists.neighbours(conversation, chosen.position, -_AROUND)
        shown = [*before, chosen, *await lists.neighbours(conversation, chosen.position, _AROUND)]
    if not shown:
        raise HTTPException(404)
    first, last = shown[0].position or 0, shown[-1].position or 0
    words = request.query("q")
    if event := request.count("event"):
        words = " ".join(each.quote or each.text for each in await memory.events.get([event]))
    elif fact := request.count("fact"):
        words = " ".join(each.text for each in await memory.facts.get([fact]))
    return await request.page(
        "memory/message.html",
        chosen=chosen,
        shown=await request.views.as_shown(shown),
        in_view=chosen in shown,
        query=request.query("q"),
        words=words,
        title=(await memory.archive.titles([conversation])).get(conversation, ""),
        earlier=await lists.neighbours(conversation, first, -1) and request.address(until=first, since=0),
        later=await lists.neighbours(conversation, last, 1) and request.address(since=last, until=0),
        itself=request.address(since=0, until=0),
        traces=await request.views.traced(),
        highlighted=highlighted,
    )
