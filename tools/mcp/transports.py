"""Stdio and HTTP to a server. Each records what went wrong, which the library does not pass on."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from core.errors import Problem
from tools.mcp.server_config import ServerConfig
from tools.ssrf import PublicOnly
from tools.text import one_line

MEGABYTES = 4  # of one answer over HTTP
_STDERR_KEPT = 16_000  # bytes of a child's standard error


class Transport:
    def __init__(self, server: ServerConfig, trusted: bool) -> None:
        """Only a `trusted` user may start a command or reach a private address."""
        self._server = server
        self._trusted = trusted
        self._errors = b""
        self.problem: Problem | None = None

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        assert self._trusted or not self._server.command
        async with self._child() if self._server.command else self._http() as streams:
            yield streams

    def broken(self) -> Problem:
        name = self._server.name
        if not self._server.command:
            return Problem("mcp_unreachable", name=name)
        lines = self._server.without_secrets(self._errors.decode(errors="replace")).strip().splitlines()
        if not lines:
            return Problem("mcp_stopped", name=name)
        telling = [line for line in lines if "error" in line.lower() and not line[0].isspace()] or lines
        return Problem("mcp_stopped_saying", name=name, words=one_line(telling[-1], 200))

    def too_large(self) -> Problem:
        return Problem("mcp_too_large", name=self._server.name, megabytes=MEGABYTES)

    @asynccontextmanager
    async def _child(self) -> AsyncIterator[Any]:
        server, loop = self._server, asyncio.get_running_loop()
        # The library passes on no variable of ours but HOME, PATH and the like. Nor does the child get our
        # working folder, where many a server would load our .env.
        parameters = StdioServerParameters(
            command=server.command, args=list(server.args), env=server.env, cwd=Path.home() / server.cwd
        )
        reading, writing = os.pipe()
        os.set_blocking(reading, False)

        def listen() -> None:
            with suppress(BlockingIOError):
                self._errors = (self._errors + os.read(reading, 1 << 16))[-_STDERR_KEPT:]

        loop.add_reader(reading, listen)
        try:
            with os.fdopen(writing, "w") as errors:
                async with stdio_client(parameters, errors) as streams:
                    yield streams
        except OSError as error:
            reason = f"{error.strerror} ({Path(error.filename or server.command).name})"
            raise Problem("mcp_not_started", name=server.name, reason=reason) from None
        finally:
            loop.remove_reader(reading)
            listen()
            os.close(reading)

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[Any]:
        client = await asyncio.to_thread(self._client)  # it reads the root certificates
        url, largest = self._server.url, MEGABYTES << 20
        if self._server.sse:
            transport = sse_client(url, httpx_client_factory=lambda **_: client, max_sse_event_size=largest)  # type: ignore[arg-type]
            async with transport as streams:
                yield streams
        else:
            async with (
                client,
                streamable_http_client(url, http_client=client, max_sse_event_size=None) as streams,
            ):
                yield streams

    def _client(self) -> httpx2.AsyncClient:
        private = Problem("mcp_private_address", name=self._server.name)
        return httpx2.AsyncClient(
            # A compressed answer could unpack to any size.
            headers={**self._server.headers, "Accept-Encoding": "identity"},
            timeout=httpx2.Timeout(10, read=None),
            transport=None if self._trusted else PublicOnly(private, Problem("mcp_needs_https")),
            trust_env=self._trusted,  # a proxy would resolve the name for itself
            event_hooks={"response": [self._watch]},
        )

    async def _watch(self, response: httpx2.Response) -> None:
        name, status = self._server.name, response.status_code
        if response.request.method == "POST" or self._server.sse:  # servers may refuse the other methods
            if status in (401, 403):
                self.problem = Problem("mcp_refused", name=name)
            elif response.is_redirect:
                self.problem = Problem("mcp_redirected", name=name)
            else:
                # A 400 carries the protocol's own error, which says more.
                self.problem = Problem("mcp_status", name=name, status=status) if status > 400 else None
        if response.headers.get("content-encoding", "identity").lower() != "identity":
            raise Problem("mcp_not_mcp", name=name)
        # The older transport has one stream for all its answers, and limits each event instead.
        if not (self._server.sse and response.request.method == "GET" and response.is_success):
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _Limited(response.stream, self)


class _Limited(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, transport: Transport) -> None:
        self._stream = stream
        self._transport = transport

    async def __aiter__(self) -> AsyncIterator[bytes]:
        room = MEGABYTES << 20
        async for chunk in self._stream:
            room -= len(chunk)
            if room < 0:
                self._transport.problem = self._transport.too_large()
                raise self._transport.problem
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
