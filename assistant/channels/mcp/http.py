"""`/mcp` under `serve`."""

import asyncio
import importlib
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from assistant.user.backend import Backend
from core.errors import Problem
from core.waiting import cancel_all
from memory.accounts.tokens import holder_of

_USER = "zapiski.user"  # in the request's scope, where no client can write
_LARGEST_REQUEST = 1024 * 1024


class McpEndpoint:
    """An ASGI app that checks the bearer token itself. Host and Origin are the web server's to check."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._running: asyncio.Task[None] | None = None
        self._app: asyncio.Future[ASGIApp] = asyncio.get_running_loop().create_future()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        try:
            user = None
            if scheme.lower() == "bearer":
                holder = await asyncio.to_thread(holder_of, self._backend.database, token.strip())
                user = await self._backend.admitted(holder)
            app = await self._started() if user else self._refusal()
        except Problem:  # its text names the database, and the caller may be a stranger
            app = JSONResponse({"error": "temporarily_unavailable"}, 503)
        await app({**scope, _USER: user}, receive, send)

    async def aclose(self) -> None:
        await cancel_all([self._running] if self._running else [])

    def _refusal(self) -> ASGIApp:
        why = Problem("mcp_token_needed").say(self._backend.settings.language)
        body = {"error": "invalid_token", "error_description": why}
        return JSONResponse(body, 401, {"WWW-Authenticate": "Bearer"})

    async def _started(self) -> ASGIApp:
        """The library takes a second and 60 MB, so it waits for the first client that has a token."""
        self._running = self._running or asyncio.create_task(self._run())
        either: list[asyncio.Future[Any]] = [self._app, self._running]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self._running.done():
            self._running.result()
        return self._app.result()

    async def _run(self) -> None:
        module = await asyncio.to_thread(importlib.import_module, "assistant.channels.mcp.server")
        from mcp.server.transport_security import TransportSecuritySettings

        server = module.build(self._backend, lambda request: request.scope[_USER])
        # With no sessions, each request stands on its own token, and a revoked one stops at once.
        server.streamable_http_app(
            stateless_http=True,
            max_request_body_size=_LARGEST_REQUEST,
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        async with server.session_manager.run():
            self._app.set_result(server.session_manager.handle_request)
            await asyncio.Event().wait()
