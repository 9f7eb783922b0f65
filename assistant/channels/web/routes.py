"""The route table. Whatever is in PAGES needs a session; the few open routes are named in `build`."""

import asyncio
from collections.abc import Sequence
from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from assistant.channels.web import auth, send, zone
from assistant.channels.web.pages import chat, journal, library, memory, servers, spending
from assistant.channels.web.request import (
    MOST_FILES,
    SCRIPT_HEADER,
    STATIC,
    UPLOAD_MB,
    Page,
    PageRequest,
    Site,
    page_of,
    root_of,
)
from assistant.channels.web.security import HEALTH
from core.errors import Problem
from memory.accounts.users import Profile
from memory.sql.database import OWNER

_SECTIONS = (chat, memory, journal, library, spending, servers)
PAGES: list[tuple[str, str, Page]] = [
    *(("GET", path, page) for section in _SECTIONS for path, page in section.PAGES.items()),
    ("POST", "/send", send.send),
    ("GET", "/turns/{turn}", send.follow),
    ("POST", "/turns/{turn}/stop", send.stop),
    ("GET", "/files/{name}", send.file),
    ("GET", "/zone", zone.offer),
    ("POST", "/leave", auth.sign_out),
]
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_ASSETS = {path.name: _MEDIA_TYPES[path.suffix] for path in STATIC.iterdir() if path.suffix in _MEDIA_TYPES}
_PROBLEMS = {
    404: Problem("ui_not_found"),
    413: Problem("ui_too_much", megabytes=UPLOAD_MB, files=MOST_FILES),
}


def build(site: Site, extra_routes: Sequence[BaseRoute] = ()) -> Starlette:
    async def missing(request: PageRequest) -> Response:
        raise HTTPException(404)

    root = root_of("{key}")
    routes = [
        Route(HEALTH, partial(_health, site)),
        Route("/static/{asset}", _asset),
        Route("/enter", partial(auth.open_link, site), methods=["GET"]),
        Route("/enter", partial(auth.sign_in, site), methods=["POST"]),
        *extra_routes,
        # Without the session's key they show the sign-in page, whose script adds the key if it has one.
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
        """The problem names the database, so it is not shown to someone who has not signed in."""
        return await auth.sign_in_page(site, request, "ui_unavailable", 503)

    async def gone(request: Request, error: Exception) -> Response:
        return Response(status_code=400)

    app = Starlette(
        routes=routes, exception_handlers={404: not_found, Problem: failed, ClientDisconnect: gone}
    )
    app.router.redirect_slashes = False
    return app


async def _signed_in(site: Site, page: Page, http: Request) -> Response:
    request = await auth.authenticate(site, http)
    if request is None and SCRIPT_HEADER in http.headers:
        return PlainTextResponse(Problem("ui_signed_out").say(auth.browser_language(site, http)), 401)
    if request is None:
        onward = page_of(http) if http.method == "GET" else "/"
        return await auth.sign_in_page(site, http, "ui_signed_out", onward=onward)
    try:
        return await page(request)
    except HTTPException as error:
        status = error.status_code
        problem = _PROBLEMS.get(status) or Problem("ui_bad_request", files=MOST_FILES)
    except Problem as error:
        status, problem = 503, error
    return await request.refuse(problem, status)


async def _health(site: Site, request: Request) -> Response:
    try:
        await asyncio.wait_for(Profile(site.backend.database, OWNER).get(), 5)
    except (Problem, TimeoutError):
        return PlainTextResponse("unavailable\n", 503)
    return PlainTextResponse("ok\n")


async def _asset(request: Request) -> Response:
    name = request.path_params["asset"]
    if name not in _ASSETS:
        raise HTTPException(404)
    forever = {"Cache-Control": "max-age=31536000, immutable"}  # the address changes with the content
    return FileResponse(STATIC / name, media_type=_ASSETS[name], headers=forever)
