"""Signing in and out.

A browser sends a cookie to every port of a host, so the cookie is only half of a session. The other half, the
key, begins the address of every page, file and stream, and is never told to someone who has not given it.
"""

import asyncio

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from assistant.channels.web.forms import read_form
from assistant.channels.web.request import PageRequest, Site, render, root_of
from core.texts import for_guest
from memory.accounts.admission import admitted
from memory.accounts.users import Profile
from memory.accounts.web_sessions import SESSION_DAYS, Kind, WebSessions, holder
from memory.sql.database import OWNER


async def _holder(site: Site, kind: Kind, secret: str) -> int | None:
    user = await asyncio.to_thread(holder, site.runtime.database, kind, secret) if secret else None
    return await admitted(site.runtime, user)


def _session(site: Site, request: Request) -> str:
    key = request.path_params.get("key")
    return f"{key}.{request.cookies.get(site.cookie, '')}" if key else ""


async def recognise(site: Site, request: Request) -> PageRequest | None:
    user = await _holder(site, "session", _session(site, request))
    if user is None:
        return None
    for_guest.set(user != OWNER)
    person = site.runtime.user(user)
    preferences = await person.memory.profile.get()
    site.runtime.follow_zone(person, preferences.zone)
    return PageRequest(site, request, person, preferences.language or site.runtime.settings.language)


async def door(site: Site, message: str, status: int = 401, onward: str = "") -> Response:
    """The page for someone who is not recognised. A browser that has kept its key goes on to `onward`."""
    page = await render("door.html", site.runtime.settings.language, message=message, code="", onward=onward)
    return HTMLResponse(page, status)


async def offer(site: Site, request: Request) -> Response:
    """Only the button uses the link up, so a preview or a prefetch does no harm."""
    code = request.query_params.get("code", "")
    if user := await _holder(site, "link", code):
        language = (await Profile(site.runtime.database, user).get()).language
        page = await render("door.html", language or site.runtime.settings.language, code=code)
        return HTMLResponse(page)
    return await door(site, "ui_link_spent", onward="/")


async def enter(site: Site, request: Request) -> Response:
    async with read_form(request) as form:
        code = str(form.get("code", ""))
    user = await _holder(site, "link", code)
    session = await WebSessions(site.runtime.database, user).exchange(code) if user else None
    if not session:
        return await door(site, "ui_link_spent")
    key, _, cookie = session.partition(".")
    response = RedirectResponse(f"{root_of(key)}/", 303)
    response.set_cookie(site.cookie, cookie, SESSION_DAYS * 86400, secure=site.secure, httponly=True)
    return response


async def leave(visit: PageRequest) -> Response:
    site = visit.site
    await WebSessions(site.runtime.database, visit.user).end(_session(site, visit.request))
    response = RedirectResponse("/", 303)
    response.delete_cookie(site.cookie, secure=site.secure, httponly=True)
    return response
