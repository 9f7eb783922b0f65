"""The one way in which a page changes anything: it sends a message, and follows the turn."""

import asyncio
import hashlib
import json
import re
import secrets
from collections.abc import AsyncIterator
from urllib.parse import urlsplit

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
    StreamingResponse,
)

from assistant.channels.web.forms import read_form
from assistant.channels.web.request import MOST_FILES, UPLOAD_MB, PageRequest
from assistant.channels.web.turns import WebTurn
from assistant.user.incoming import Attachment, Incoming, storable
from core.errors import Problem, TooManyTurns
from core.redaction import without_keys
from core.waiting import wait_for

_REPLY_SECONDS = 3.0  # seconds that a form waits for its reply, before the page shows it in progress
_FRAME_SECONDS = 0.08
_KEEP_ALIVE_SECONDS = 20
_OWN_PAGE = re.compile(r"/|(?:/[\w%~-][\w%~.-]*)+(?:\?[^#\s]*)?(?:#[\w-]*)?")
_SANDBOX = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
_SHOWN_IN_PLACE = (".png", ".html")


async def send(request: PageRequest) -> Response:
    """A form may spell a command in several `text` fields: its fixed part, and what the user typed."""
    async with read_form(request.http, (UPLOAD_MB + 1) * 2**20, MOST_FILES) as form:
        fields = [part.replace("\r\n", "\n") for part in form.getlist("text") if isinstance(part, str)]
        uploads = [file for file in form.getlist("files") if isinstance(file, UploadFile) and file.filename]
        files = tuple([Attachment("document", file.filename or "", await file.read()) for file in uploads])
        page, nonce = str(form.get("page", "/")), str(form.get("nonce") or secrets.token_hex(12))
        incoming = Incoming(
            " ".join(fields), attachments=files, private="private" in form, from_form="page" in form
        )
    if not _OWN_PAGE.fullmatch(page):
        raise HTTPException(400)
    turn_id, view = await asyncio.to_thread(_id_of, nonce, incoming), await request.view()
    typed = without_keys(storable(fields[-1])) if len(fields) > incoming.from_form else ""
    if incoming.private and not view.private:
        return await request.refuse(Problem("private_ended"), 409, typed)
    if not (turn := request.turn(turn_id, view)):
        try:
            turn = request.site.turns.start(request.user_id, turn_id, incoming, page, view, request.language)
        except TooManyTurns as problem:
            return await request.refuse(problem, 429, typed)
        if incoming.from_form:
            turn.keep_form(fields)
            turn.take_back_form(request.site.turns.of(request.user_id, view))
    if request.by_script and page == "/":
        return HTMLResponse(await request.part("turn.html", turn=turn.snapshot(), whole=True))
    await asyncio.wait([turn.task], timeout=_REPLY_SECONDS)
    if (
        request.by_script
        and turn.finished
        and turn.reply.failure
        and turn.refused
        and not (turn.reply.choices or files)
    ):
        return PlainTextResponse(turn.reply.remarks, 422)  # the form stays as it was filled in
    return _back_to(request, turn)


def _id_of(nonce: str, incoming: Incoming) -> str:
    """The same each time that one form is sent with the same content, so a repeat is not a second message."""
    files = [(file.name, hashlib.sha256(file.data).hexdigest()) for file in incoming.attachments]
    return hashlib.sha256(json.dumps([nonce, incoming.text, files]).encode()).hexdigest()[:24]


def _back_to(request: PageRequest, turn: WebTurn) -> Response:
    page = urlsplit(turn.page)
    page = page._replace(query="&".join(filter(None, [page.query, f"reply={turn.id}"])))
    address = request.root + ("/#end" if turn.page == "/" else page.geturl())
    return RedirectResponse(address, 204 if request.by_script else 303)


async def _named_turn(request: PageRequest) -> WebTurn:
    if turn := request.turn(request.http.path_params["turn"], await request.view()):
        return turn
    raise HTTPException(404)


async def follow(request: PageRequest) -> Response:
    """Server-sent events. Each holds the whole reply so far, so a broken connection loses nothing."""
    turn = await _named_turn(request)

    async def frames() -> AsyncIterator[str]:
        while True:
            now = turn.snapshot()
            html, done = await request.part("turn.html", turn=now, whole=False), bool(now.finished)
            yield f"data: {json.dumps({'html': html, 'done': done, 'reload': now.outdates_page})}\n\n"
            if done:
                return
            await asyncio.sleep(_FRAME_SECONDS)
            while not await wait_for(now.changed, _KEEP_ALIVE_SECONDS):
                yield ":\n\n"

    return StreamingResponse(frames(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


async def stop(request: PageRequest) -> Response:
    turn = await _named_turn(request)
    if turn.stoppable and not turn.task.cancelling():
        turn.task.cancel()
    await asyncio.wait([turn.task], timeout=_REPLY_SECONDS)
    return _back_to(request, turn)


async def file(request: PageRequest) -> Response:
    """A dashboard holds text from a table that anyone may have written, so it is sandboxed."""
    path = await asyncio.to_thread(request.made_file, request.http.path_params["name"])
    if path is None:
        raise HTTPException(404)
    return FileResponse(
        path,
        headers={"Content-Security-Policy": _SANDBOX},
        filename=path.name,
        content_disposition_type="inline" if path.suffix in _SHOWN_IN_PLACE else "attachment",
    )
