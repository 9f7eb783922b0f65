"""The HTTP server of `serve`."""

import asyncio
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import urlsplit

import uvicorn
from starlette.routing import BaseRoute

from assistant import web_address
from assistant.channels.web import routes
from assistant.channels.web.request import Site
from assistant.channels.web.security import SecurityMiddleware
from assistant.channels.web.turns import WebTurns
from assistant.settings import Settings
from assistant.user.backend import Backend
from core.errors import Problem
from core.events import Reporter
from core.waiting import wait_despite_cancellation

_LAST_REQUESTS_SECONDS = 2


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """`serve` handles the signals, and cancels this server."""
        yield


async def run(backend: Backend, reporter: Reporter, extra_routes: Sequence[BaseRoute] = ()) -> None:
    """Until it is cancelled; or says why it cannot start, and returns. `extra_routes` need no sign-in."""
    settings = backend.settings
    try:
        public = web_address.public_origin(settings)
        listener = _listen(settings)
    except Problem as problem:
        reporter.notice("app_not_started", reason=problem)
        return
    site = Site(backend, WebTurns(backend), public)
    url = public or web_address.origin("http", *listener.getsockname()[:2])
    server = _Server(_config(SecurityMiddleware(routes.build(site, extra_routes), public, settings.language)))
    serving = asyncio.create_task(server.serve([listener]))
    try:
        with web_address.published(settings, url):
            reporter.notice("app_listening", url=url)
            if not site.secure and not web_address.is_loopback(urlsplit(url).hostname or ""):
                reporter.notice("app_unencrypted")
            await asyncio.shield(serving)
    finally:  # a second cancellation must not leave the port or a turn behind
        await wait_despite_cancellation(asyncio.create_task(site.turns.close()))  # which ends their streams
        server.should_exit = True
        await wait_despite_cancellation(serving)
        listener.close()


def _listen(settings: Settings) -> socket.socket:
    host, port = settings.web_address.strip("[]"), settings.web_port
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # TypeError for a malformed host name
        code = getattr(error, "errno", None) or 0
        reason = os.strerror(code) if code > 0 else error
        raise Problem("app_cannot_listen", address=host, port=port, reason=reason) from error


def _config(app: SecurityMiddleware) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,  # addresses hold sign-in codes and searches
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=_LAST_REQUESTS_SECONDS,
    )
