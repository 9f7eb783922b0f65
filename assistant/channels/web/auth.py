"""Signing in and out.

A browser sends a cookie to every port of a host, so the cookie is only half of a session. The other half, the
key, begins the address of every page, file and stream, and is never told to someone who has not given it.
"""

import asyncio
import hmac
import secrets

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from assistant.channels.web.forms import read_form
from assistant.channels.web.request import PageRequest, Site, render, root_of
from core.texts import Language, for_guest, language_of_app
from memory.accounts.web_sessions import SESSION_DAYS, Kind, WebSessions, holder
from memory.sql.database import OWNER


async def _holder(site: Site, kind: Kind, secret: str) -> int | None:
    user = await asyncio.to_thread(holder, site.backend.database, kind, secret) if secret else None
    return await site.backend.admitted(user)


def _session(site: Site, request: Request) -> str:
    key = request.path_params.get("key")
    return f"{key}.{request.cookies.get(site.cookie, '')}" if key else ""


async def authenticate(site: Site, request: Request) -> PageRequest | None:
    user = await _holder(site, "session", _session(site, request))
    if user is None:
        return None
    for_guest.set(user != OWNER)
    services = await site.backend.open_user(user)
    language = services.language or browser_language(site, request)
    if not services.language and language != site.backend.settings.language:  # so that replies match the page
        await services.memory.profile.set_language(language)
        services.speak(language)
    return PageRequest(site, request, services, language)


def browser_language(site: Site, request: Request) -> Language:
    """Many who write Russian have an English browser, so only a Russian one overrules the setting."""
    is_russian = language_of_app(request.headers.get("accept-language")) == "ru"
    return "ru" if is_russian else site.backend.settings.language


async def sign_in_page(
    site: Site, request: Request, message: str, status: int = 401, onward: str = ""
) -> Response:
    """The page for someone who is not signed in. A browser that has kept its key goes on to `onward`."""
    page = await render(
        "sign_in.html", browser_language(site, request), message=message, code="", onward=onward
    )
    return HTMLResponse(page, status)


async def open_link(site: Site, request: Request) -> Response:
    """Only the button uses the link up, so a preview or a prefetch does no harm."""
    code = request.query_params.get("code", "")
    if user := await _holder(site, "link", code):
        language = (await site.backend.open_user(user)).language or browser_language(site, request)
        return HTMLResponse(await render("sign_in.html", language, code=code, nonce=secrets.token_hex(24)))
    return await sign_in_page(site, request, "ui_link_spent", onward="/")


async def sign_in(site: Site, request: Request) -> Response:
    """The session follows from the link and the page's nonce, so a second press gets the same one."""
    async with read_form(request) as form:
        code, nonce = str(form.get("code", "")), str(form.get("nonce") or secrets.token_hex(24))
    secret = hmac.new(code.encode(errors="replace"), nonce.encode(errors="replace"), "sha512").hexdigest()
    key, cookie = secret[:32], secret[32:80]
    if user := await _holder(site, "link", code):
        await WebSessions(site.backend.database, user).exchange(code, f"{key}.{cookie}")
    if not await _holder(site, "session", f"{key}.{cookie}"):
        return await sign_in_page(site, request, "ui_link_spent", onward="/")
    response = RedirectResponse(f"{root_of(key)}/", 303)
    response.set_cookie(site.cookie, cookie, SESSION_DAYS * 86400, secure=site.secure, httponly=True)
    return response


async def sign_out(request: PageRequest) -> Response:
    site = request.site
    await WebSessions(site.backend.database, request.user_id).end(_session(site, request.http))
    response = RedirectResponse("/", 303)
    response.delete_cookie(site.cookie, secure=site.secure, httponly=True)
    return response
