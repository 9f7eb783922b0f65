"""The assistant's notes, and the latest changes to them."""

from starlette.responses import Response

from assistant.channels.web.request import PageRequest
from memory.notes import current_notes

_CHANGES_SHOWN = 20


async def page(request: PageRequest) -> Response:
    history = await request.user.memory.notes.history()
    return await request.page(
        "memory/notes.html", notes=current_notes(history), changes=history[::-1][:_CHANGES_SHOWN]
    )
