"""The MCP servers of one user."""

import asyncio
import importlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core import clock
from core.errors import McpTimeout, Problem
from core.prompts import defuse, prompt
from core.waiting import cancel_all
from memory.sql.database import OWNER, Database
from tools.mcp import config
from tools.mcp.remote_tools import RemoteResult, RemoteTool
from tools.mcp.saved import Saved
from tools.mcp.server_config import LONGEST_ABOUT, LONGEST_NAME, ServerConfig, check_address
from tools.text import one_line

if TYPE_CHECKING:
    from tools.mcp.connection import McpConnection

MOST_SERVERS = 20  # that one user adds by address
PATIENCE_SECONDS = 0.5  # that a page waits for a server
_CLOSE_SECONDS = 10.0
_FRESH = timedelta(minutes=5)


@dataclass(frozen=True)
class ServerState:
    """What a server last said when it was asked for its tools."""

    server: ServerConfig
    tools: list[RemoteTool]
    problem: Problem | None
    time: datetime

    @property
    def is_fresh(self) -> bool:
        return abs(clock.now() - self.time) < _FRESH


class Servers:
    def __init__(self, database: Database, user: int, owners_file: Path) -> None:
        """`owners_file` is the `mcpServers` JSON, which need not exist."""
        self._trusted = user == OWNER
        self.file = owners_file if self._trusted else None
        self.saved = Saved(database, user)
        self._connections: list[McpConnection] = []
        self._states: dict[str, ServerState] = {}
        self._trying: dict[str, asyncio.Task[None]] = {}

    async def read(self) -> config.Config:
        """Afresh each time, so that an edit, or a change from another process, needs no restart."""
        found = await asyncio.to_thread(config.read, self.file) if self.file else config.Config()
        filed = {server.name.casefold() for server in found.servers}
        found.servers.extend(e for e in await self.saved.all() if e.name.casefold() not in filed)
        return found

    async def all(self) -> list[ServerConfig]:
        return (await self.read()).servers

    async def states(self, servers: list[ServerConfig]) -> dict[str, ServerState]:
        """What is known of each, by its name. Any that was not tried lately is tried in the background,
        and gets only a moment to answer. One that is missing has yet to answer for the first time."""

        async def try_one(server: ServerConfig) -> None:
            try:
                with suppress(Problem):  # it is in the state
                    await self.list_tools(server)
            finally:
                self._trying.pop(server.name, None)

        def known(server: ServerConfig) -> ServerState | None:
            state = self._states.get(server.name)
            return state if state and state.server == server else None

        first_tries = []
        for server in servers:
            state = known(server)
            if server.name not in self._trying and not (state and state.is_fresh):
                self._trying[server.name] = task = asyncio.create_task(try_one(server))
                first_tries += [] if state else [task]
        if first_tries:
            await asyncio.wait(first_tries, timeout=PATIENCE_SECONDS)
        return {server.name: state for server in servers if (state := known(server))}

    def is_trying(self, server: ServerConfig) -> bool:
        return server.name in self._trying

    async def overview(self) -> str:
        """For the main model's prompt: a line for each server, in the user's own words. Connects to none."""
        found = await self.read()
        lines = [prompt("tools", "servers"), lines_about(found.servers)] if found.servers else []
        if found.problems:
            lines.append("The user's file of MCP servers has a mistake, which /mcp shows.")
        return "\n".join(lines)

    async def named(self, name: str) -> ServerConfig:
        servers = await self.all()
        for server in servers:
            if server.name.casefold() == name.strip().casefold():
                return server
        if not servers:
            raise Problem("mcp_none")
        raise Problem("mcp_unknown", names=", ".join(server.name for server in servers))

    async def prepare(
        self, name: str, url: str, headers: dict[str, str], about: str = ""
    ) -> tuple[ServerConfig, ServerConfig | None]:
        """A server that is fit to `add`, and the one that it would replace. Connects to neither."""
        if not re.fullmatch(rf"\w[\w.-]{{0,{LONGEST_NAME - 1}}}", name):
            raise Problem("mcp_bad_name", limit=LONGEST_NAME)
        check_address(url, headers)
        servers = await self.all()
        if old := next((server for server in servers if server.name.casefold() == name.casefold()), None):
            self._check_removable(old)
        elif sum(not server.from_file for server in servers) >= MOST_SERVERS:
            raise Problem("mcp_too_many", limit=MOST_SERVERS)
        about = one_line(about, LONGEST_ABOUT) or (old.about if old else "")
        return ServerConfig(old.name if old else name, about, url, headers, config.is_sse(url)), old

    async def add(self, server: ServerConfig) -> list[RemoteTool]:
        """Saved only once it has answered. Until then, one of the same name goes on working."""
        trial = (await _connection_class())(server, self._trusted)
        try:
            tools = await trial.list_tools()
            await self.saved.put(server)
            await self._let_go(server.name)
        except BaseException as error:
            trial.stop()
            if isinstance(error, Problem):
                raise Problem("mcp_not_added", reason=error) from None
            raise
        finally:
            self._connections.append(trial)
        self._note(server, tools)
        return tools

    async def remove(self, name: str) -> ServerConfig:
        server = await self.named(name)
        self._check_removable(server)
        await self.saved.remove(server.name)
        await self._let_go(server.name)
        await asyncio.to_thread(self.saved.database.scrub)
        return server

    async def list_tools(self, server: ServerConfig) -> list[RemoteTool]:
        """The server's tools. Ask for them before `call`, since this replaces a stale connection."""
        try:
            tools = await self._list_tools(server)
        except Problem as problem:
            self._note(server, [], problem)
            raise
        self._note(server, tools)
        return tools

    def _note(self, server: ServerConfig, tools: list[RemoteTool], problem: Problem | None = None) -> None:
        self._states[server.name] = ServerState(server, tools, problem, clock.now())

    async def _list_tools(self, server: ServerConfig) -> list[RemoteTool]:
        connection = await self._connection(server)
        was_open = connection.has_worked
        try:
            return await connection.list_tools()
        except Problem as problem:
            connection.stop()
            if not was_open or isinstance(problem, McpTimeout):
                raise
        return await (await self._connection(server)).list_tools()

    async def call(self, server: ServerConfig, tool: str, arguments: dict[str, Any]) -> RemoteResult:
        """Runs it at once, and never twice. Any confirmation is the caller's to get."""
        others = await self.all()
        return await (await self._connection(server)).call(tool, arguments, others)

    async def close(self) -> None:
        await cancel_all(self._trying.values())
        for connection in self._connections:
            connection.stop()
        if self._connections:
            await asyncio.wait([connection.task for connection in self._connections], timeout=_CLOSE_SECONDS)

    def _check_removable(self, server: ServerConfig) -> None:
        if server.from_file:
            raise Problem("mcp_in_file", name=server.name, path=self.file)

    async def _let_go(self, name: str) -> None:
        """Of a server that is no more, or a try that is under way would connect to it again."""
        await cancel_all([self._trying.pop(name)] if name in self._trying else [])
        self._states.pop(name, None)
        self._stop(name)

    def _stop(self, name: str) -> None:
        for connection in self._connections:
            if connection.server.name == name:
                connection.stop()

    async def _connection(self, server: ServerConfig) -> "McpConnection":
        kind = await _connection_class()
        self._connections = [connection for connection in self._connections if not connection.task.done()]
        for connection in self._connections:
            if connection.server == server and connection.is_alive:
                return connection
        self._stop(server.name)
        self._connections.append(kind(server, self._trusted))
        return self._connections[-1]


async def _connection_class() -> type["McpConnection"]:
    await asyncio.to_thread(importlib.import_module, "tools.mcp.connection")  # slow the first time
    from tools.mcp.connection import McpConnection

    return McpConnection


def lines_about(servers: list[ServerConfig]) -> str:
    return defuse("\n".join(f"- {e.name}: {e.about}" if e.about else f"- {e.name}" for e in servers))
