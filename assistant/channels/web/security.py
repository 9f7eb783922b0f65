"""What every request must pass, whoever sends it, and the headers of every response."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from assistant.web_address import is_loopback
from core.texts import Language, say

HEALTH = "/health"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # with no-referrer, our own forms would come with `Origin: null`
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
    "X-Robots-Tag": "noindex",
}


class SecurityMiddleware:
    def __init__(self, app: ASGIApp, public_origin: str, language: Language) -> None:
        self._app = app
        self._public = public_origin
        self._language = language

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app, headers = self._app, Headers(scope=scope)
        # A container's probe comes by whatever address the container has.
        if scope["path"] != HEALTH and not self._is_our_host(headers.get("host", "")):
            app = PlainTextResponse(say("app_wrong_host", self._language), 421)
        elif self._is_cross_site(scope["method"], headers):
            app = PlainTextResponse(say("app_cross_site", self._language), 403)
        await app(scope, receive, send_with_headers)

    def _is_our_host(self, host: str) -> bool:
        """Another name that leads here is how a foreign page would read us. A tunnel may change the port."""
        return is_loopback(_name(host)) or _name(host) == urlsplit(self._public).hostname

    def _is_cross_site(self, method: str, headers: Headers) -> bool:
        """Browsers name the origin of every POST, and a page cannot forge it."""
        if origin := headers.get("origin"):
            host = headers.get("host", "").lower()
            return origin != self._public and not (is_loopback(_name(host)) and origin == f"http://{host}")
        changes = method not in ("GET", "HEAD")
        return changes and headers.get("sec-fetch-site", "none") not in ("same-origin", "none")


def _name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
