"""A live connection to one server. Whatever goes wrong with it becomes one sentence."""

import asyncio
import json
import logging
import re
import ssl
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import Context
from importlib.metadata import version
from typing import Any, TypeVar

import anyio
import httpx2
from mcp import Client, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from core.errors import McpTimeout, Problem
from tools.mcp.remote_tools import RemoteResult, RemoteTool
from tools.mcp.server_config import ServerConfig
from tools.mcp.transports import Transport

T = TypeVar("T")
CONNECT_SECONDS, CALL_SECONDS, IDLE_SECONDS = 30.0, 60.0, 600.0
_CLOSE_SECONDS = 10.0
_MOST_TOOLS, _MOST_PAGES = 1000, 100
_LONGEST_RESULT = 4_000_000  # characters
_TOOL_NAME = re.compile(r"[\w./:-]{1,128}")  # it is shown to the user, and must not pass for a sentence

# These log addresses, keys in them included, and whatever a server sends that they cannot parse.
for _name in ("mcp.client", "mcp.shared", "client", "httpx2", "httpcore2"):
    logging.getLogger(_name).setLevel(logging.CRITICAL + 1)


class McpConnection:
    """The library wants a client opened and closed by one task, so each has a task of its own."""

    def __init__(self, server: ServerConfig, trusted: bool) -> None:
        self.server = server
        self._transport = Transport(server, trusted)
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._life = anyio.CancelScope()
        self._failure: Exception | None = None
        self.task = asyncio.create_task(self._run(), context=Context())

    @property
    def is_alive(self) -> bool:
        return not (self.task.done() or self._life.cancel_called)

    @property
    def has_worked(self) -> bool:
        return self._client.done()

    def stop(self) -> None:
        self._life.cancel()

    async def list_tools(self) -> list[RemoteTool]:
        async def ask(client: Client) -> list[types.Tool]:
            found: list[types.Tool] = []
            cursor = None
            for _ in range(_MOST_PAGES if client.server_capabilities.tools else 0):
                page = await client.list_tools(cursor=cursor)
                found += page.tools
                if not (cursor := page.next_cursor) or len(found) >= _MOST_TOOLS:
                    break
            return found[:_MOST_TOOLS]

        try:
            found = await self._use(ask, CONNECT_SECONDS)
        except MCPError:
            raise Problem("mcp_not_mcp", name=self.server.name) from None
        tools = {tool.name: tool for tool in found if _TOOL_NAME.fullmatch(tool.name)}
        return await asyncio.to_thread(lambda: list(map(self._remote_tool, tools.values())))

    async def call(
        self, tool: str, arguments: dict[str, Any], others: Sequence[ServerConfig]
    ) -> RemoteResult:
        """The keys of the `others` are taken out of the result too."""
        try:
            result = await self._use(lambda client: client.call_tool(tool, arguments), CALL_SECONDS)
            text, failed = _text_of(result), result.is_error
        except MCPError as error:
            text, failed = error.error.message, True
        if len(text) > _LONGEST_RESULT:
            raise self._transport.too_large()
        return RemoteResult(
            await asyncio.to_thread(self.server.without_secrets, text.replace("\0", ""), others), failed
        )

    def _remote_tool(self, tool: types.Tool) -> RemoteTool:
        hints, hide = tool.annotations, self.server.without_secrets
        promised = bool(hints and hints.read_only_hint and not hints.destructive_hint)
        return RemoteTool(
            tool.name,
            hide(tool.description or tool.title or ""),
            _with_texts(tool.input_schema, hide),
            promised or tool.name in self.server.read_only,
        )

    async def _run(self) -> None:
        client = Client(
            self._transport.open(),
            client_info=types.Implementation(name="zapiski", version=version("zapiski")),
            validate_tool_results=False,  # that would run the server's regular expressions on our thread
            cache=None,
        )
        with self._life:
            try:
                async with client:
                    self._client.set_result(client)
                    await anyio.sleep_forever()
            except Exception as error:
                self._failure = error

    async def _use(self, request: Callable[[Client], Awaitable[T]], seconds: float) -> T:
        """Raises MCPError for the server's own refusal of a request, and Problem for all else."""
        self._life.deadline = anyio.current_time() + IDLE_SECONDS
        await self._wait(self._client, CONNECT_SECONDS)
        if not self._client.done():
            raise self._explain(self._failure)
        answer = asyncio.ensure_future(request(self._client.result()))
        try:
            await self._wait(answer, seconds)
            if answer.done() and not answer.exception():
                return answer.result()
            error = answer.exception() if answer.done() else None
        finally:
            answer.cancel()
        if (
            isinstance(error, MCPError)
            and error.error.code != types.CONNECTION_CLOSED
            and not self._transport.problem
        ):
            raise error
        problem = self._transport.problem
        self.stop()
        await asyncio.wait([self.task], timeout=_CLOSE_SECONDS)  # the cause and stderr are known once it ends
        raise problem or self._explain(self._failure or error)

    async def _wait(self, future: asyncio.Future[Any], seconds: float) -> None:
        done, _ = await asyncio.wait(
            [future, self.task], timeout=seconds, return_when=asyncio.FIRST_COMPLETED
        )
        if not done:
            if not self.has_worked:  # one slow call is no reason to break off the others
                self.stop()
            raise McpTimeout("mcp_slow", name=self.server.name, seconds=round(seconds))

    def _explain(self, error: BaseException | None) -> Problem:
        """Never in the error's own words, which may quote an address with its key."""
        causes, name = list(_causes(error)), self.server.name
        problems = (cause for cause in causes if isinstance(cause, Problem))
        if problem := next(problems, self._transport.problem):
            return problem
        if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
            return Problem("mcp_bad_certificate", name=name)
        breaks = (ConnectionClosedError, httpx2.TransportError, anyio.BrokenResourceError, OSError)
        if not causes or any(isinstance(cause, breaks) for cause in causes):
            return self._transport.broken()
        return Problem("mcp_not_mcp", name=name)


def _causes(error: BaseException | None, depth: int = 12) -> Iterator[BaseException]:
    if error and depth:
        yield error
        inner = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
        for cause in inner or [error.__cause__ or error.__context__]:
            yield from _causes(cause, depth - 1)


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _text_of(result: types.CallToolResult) -> str:
    parts = []
    for block in result.content:
        match block:
            case types.TextContent():
                parts.append(_compact(block.text))
            case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
                parts.append(f"{resource.uri}\n{resource.text}")
            case types.ResourceLink():
                parts.append(f"{block.name}: {block.uri}")
            case _:
                parts.append(f"[{block.type} left out]")
    if not any(parts) and result.structured_content is not None:
        parts = [json.dumps(result.structured_content, ensure_ascii=False)]
    return "\n".join(parts).strip()


def _compact(text: str) -> str:
    """JSON with Russian in \\u escapes takes several times the tokens, and no search finds words in it."""
    if text.startswith(("{", "[")) and "\\u04" in text:
        with suppress(ValueError, RecursionError):
            return json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace").decode()
    return text
