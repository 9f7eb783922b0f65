"""The route table. Whatever is in PAGES needs a session; the few open routes are named in `build`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from assistant.channels.web import auth
from assistant.channels.web import send as sending
from assistant.channels.web.pages import chat, journal, memory, spending
from assistant.channels.web.request import MOST_FILES, STATIC, UPLOAD_MB, PageRequest, Site, page_of, root_of
from assistant.channels.web.security import HEALTH
from core.errors import Problem, TooManyTurns
from memory.accounts.users import Profile
from memory.sql.database import OWNER

Page = Callable[[PageRequest], Awaitable[Response]]
PAGES: list[tuple[str, str, Page]] = [
    ("GET", "/", chat.chat),
    ("GET", "/news", chat.news),
    ("POST", "/send", sending.send),
    ("GET", "/turns/{turn}", sending.follow),
    ("POST", "/turns/{turn}/stop", sending.stop),
    ("GET", "/files/{name}", sending.file),
    ("GET", "/memory", memory.facts),
    ("GET", "/memory/facts/{fact}", memory.fact),
    ("GET", "/memory/notes", memory.notes),
    ("GET", "/memory/search", memory.search),
    ("GET", "/memory/messages/{message}", memory.message),
    ("GET", "/journal", journal.journal),
    ("GET", "/library", journal.library),
    ("GET", "/spending", spending.spending),
    ("GET", "/spending/traces/{trace}", spending.trace),
    ("GET", "/servers", spending.servers),
    ("POST", "/leave", auth.leave),
]
_ASSETS = {
    "address.js": "text/javascript",
    "app.css": "text/css",
    "app.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
_REFUSALS = {
    404: Problem("ui_not_found"),
    413: Problem("ui_too_much", megabytes=UPLOAD_MB, files=MOST_FILES),
}


def build(site: Site, mcp: ASGIApp, extra_routes: Sequence[BaseRoute] = ()) -> Starlette:
    async def missing(visit: PageRequest) -> Response:
        raise HTTPException(404)

    root = root_of("{key}")
    routes = [
        Route(HEALTH, partial(_health, site)),
        Route("/static/{asset}", _asset),
        Route("/enter", partial(auth.offer, site), methods=["GET"]),
        Route("/enter", partial(auth.enter, site), methods=["POST"]),
        Route("/mcp", _Whole(mcp)),
        *extra_routes,
        # Without the root they lead to the door, from which a browser finds its way back.
        *(
            Route(start + path, partial(_signed_in, site, page), methods=[method])
            for start in (root, "")
            for method, path, page in PAGES
        ),
        Route(root + "/{unknown:path}", partial(_signed_in, site, missing)),
    ]

    async def not_found(request: Request, error: Exception) -> Response:
        # An MCP client that looks for OAuth's metadata must be told that there is none.
        if "text/html" not in request.headers.get("accept", ""):
            return PlainTextResponse("Not found", 404)
        return await _signed_in(site, missing, request)

    async def failed(request: Request, problem: Exception) -> Response:
        """The database's address is not for someone who has not been recognised."""
        return await auth.door(site, "ui_unavailable", 503)

    async def gone(request: Request, error: Exception) -> Response:
        return Response(status_code=400)

    app = Starlette(
        routes=routes, exception_handlers={404: not_found, Problem: failed, ClientDisconnect: gone}
    )
    app.router.redirect_slashes = False
    return app


class _Whole:
    """Starlette would take a function for a handler of requests, not for an application."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


async def _signed_in(site: Site, page: Page, request: Request) -> Response:
    by_script = sending.SCRIPT_HEADER in request.headers
    visit = await auth.recognise(site, request)
    if visit is None and by_script:
        return PlainTextResponse(Problem("ui_signed_out").say(site.runtime.settings.language), 401)
    if visit is None:
        onward = page_of(request) if request.method == "GET" else "/"
        return await auth.door(site, "ui_signed_out", onward=onward)
    try:
        return await page(visit)
    except HTTPException as error:
        status = error.status_code
        problem = _REFUSALS.get(status) or Problem("ui_bad_request", files=MOST_FILES)
    except Problem as error:
        status, problem = 429 if isinstance(error, TooManyTurns) else 503, error
    if by_script:
        return PlainTextResponse(problem.say(visit.language), status)
    return await visit.page("refusal.html", status, problem=problem)


async def _health(site: Site, request: Request) -> Response:
    try:
        await asyncio.wait_for(Profile(site.runtime.database, OWNER).get(), 5)
    except (Problem, TimeoutError):
        return PlainTextResponse("unavailable\n", 503)
    return PlainTextResponse("ok\n")


async def _asset(request: Request) -> Response:
    name = request.path_params["asset"]
    if name not in _ASSETS:
        raise HTTPException(404)
    forever = {"Cache-Control": "max-age=31536000, immutable"}  # the address changes with the content
    return FileResponse(STATIC / name, media_type=_ASSETS[name], headers=forever)
