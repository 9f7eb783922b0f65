"""The one way in which a page changes anything: it sends a message, and follows the turn."""

import asyncio
import json
import re
from collections.abc import AsyncIterator

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response, StreamingResponse

from assistant.channels.web.forms import read_form
from assistant.channels.web.request import MOST_FILES, UPLOAD_MB, PageRequest
from assistant.channels.web.turns import WebTurn
from assistant.user.context import Attachment, Incoming

SCRIPT_HEADER = "x-zapiski-script"
_PATIENCE = 3.0  # seconds that a form waits for its reply, before the page shows it in progress
_FRAME_SECONDS = 0.08
_KEEP_ALIVE_SECONDS = 20
_OWN_PAGE = re.compile(r"/|(/[a-z0-9]+)+")
_SANDBOX = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
_SHOWN_IN_PLACE = (".png", ".html")


async def send(visit: PageRequest) -> Response:
    """A form may spell a command in several `text` fields: its fixed part, and what the user typed."""
    async with read_form(visit.request, (UPLOAD_MB + 1) * 2**20, MOST_FILES) as form:
        fields = [part for part in form.getlist("text") if isinstance(part, str)]
        uploads = [file for file in form.getlist("files") if isinstance(file, UploadFile) and file.filename]
        files = tuple([Attachment("document", file.filename or "", await file.read()) for file in uploads])
        page, is_typed = str(form.get("page", "/")), "page" not in form
    if not _OWN_PAGE.fullmatch(page):
        raise HTTPException(400)
    incoming = Incoming(" ".join(fields).replace("\r\n", "\n"), attachments=files)
    turn = visit.site.turns.start(visit.user, incoming, page, await visit.browsing.view(), visit.language)
    turn.text = turn.text if is_typed else ""
    if not is_typed:
        turn.keep_form(fields)
    if SCRIPT_HEADER in visit.request.headers and page == "/":
        return HTMLResponse(await visit.part("turn.html", turn=turn.snapshot(), whole=True))
    await asyncio.wait([turn.task], timeout=_PATIENCE)
    return _back_to(visit, turn)


def _back_to(visit: PageRequest, turn: WebTurn) -> Response:
    address = visit.root + ("/#end" if turn.page == "/" else f"{turn.page}?reply={turn.id}")
    return RedirectResponse(address, 204 if SCRIPT_HEADER in visit.request.headers else 303)


async def _named_turn(visit: PageRequest) -> WebTurn:
    if turn := visit.turn(visit.request.path_params["turn"], await visit.browsing.view()):
        return turn
    raise HTTPException(404)


async def follow(visit: PageRequest) -> Response:
    """Server-sent events. Each holds the whole reply so far, so a broken connection loses nothing."""
    turn = await _named_turn(visit)

    async def frames() -> AsyncIterator[str]:
        while True:
            now = turn.snapshot()
            html, done = await visit.part("turn.html", turn=now, whole=False), bool(now.finished)
            yield f"data: {json.dumps({'html': html, 'done': done, 'reload': now.outdates_page})}\n\n"
            if done:
                return
            await asyncio.sleep(_FRAME_SECONDS)
            while not await _is_set_soon(now.changed):
                yield ":\n\n"

    return StreamingResponse(frames(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


async def _is_set_soon(event: asyncio.Event) -> bool:
    try:
        return await asyncio.wait_for(event.wait(), _KEEP_ALIVE_SECONDS)
    except TimeoutError:
        return False


async def stop(visit: PageRequest) -> Response:
    turn = await _named_turn(visit)
    if turn.stoppable and not turn.task.cancelling():
        turn.task.cancel()
    await asyncio.wait([turn.task], timeout=_PATIENCE)
    return _back_to(visit, turn)


async def file(visit: PageRequest) -> Response:
    """A dashboard holds the words of someone's table, so it is shown as a foreign page would be."""
    path = await asyncio.to_thread(visit.made_file, visit.request.path_params["name"])
    if path is None:
        raise HTTPException(404)
    return FileResponse(
        path,
        headers={"Content-Security-Policy": _SANDBOX},
        filename=path.name,
        content_disposition_type="inline" if path.suffix in _SHOWN_IN_PLACE else "attachment",
    )
