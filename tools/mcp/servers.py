"""The MCP servers of one user."""

import asyncio
import importlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.errors import McpTimeout, Problem
from core.prompts import defuse, prompt
from memory.sql.database import OWNER, Database
from tools.mcp import config
from tools.mcp.remote_tools import RemoteResult, RemoteTool
from tools.mcp.saved import Saved
from tools.mcp.server_config import LONGEST_ABOUT, LONGEST_NAME, ServerConfig, check_address
from tools.text import one_line

if TYPE_CHECKING:
    from tools.mcp.connection import McpConnection

MOST_SERVERS = 20  # that one user adds by address
_CLOSE_SECONDS = 10.0


@dataclass(frozen=True)
class Listed:
    """What may be shown of a server."""

    name: str
    where: str  # the scheme and host, or the program's name
    about: str
    removable: bool  # with `/mcp remove NAME`; the others are in the owner's file


class Servers:
    def __init__(self, database: Database, user: int, owners_file: Path) -> None:
        """`owners_file` is the `mcpServers` JSON, which need not exist."""
        self._trusted = user == OWNER
        self.file = owners_file if self._trusted else None
        self._saved = Saved(database, user)
        self._connections: list[McpConnection] = []

    async def read(self) -> config.Config:
        """Afresh each time, so that an edit, or a change from another process, needs no restart."""
        found = await asyncio.to_thread(config.read, self.file) if self.file else config.Config()
        filed = {server.name.casefold() for server in found.servers}
        found.servers.extend(e for e in await self._saved.all() if e.name.casefold() not in filed)
        return found

    async def all(self) -> list[ServerConfig]:
        return (await self.read()).servers

    async def listing(self) -> list[Listed]:
        return [Listed(e.name, e.where, e.about, not e.from_file) for e in await self.all()]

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

    async def add(self, name: str, url: str, headers: dict[str, str], about: str = "") -> list[RemoteTool]:
        """Saved only once it has answered. It replaces a server of the same name, as for a new key."""
        if not re.fullmatch(rf"\w[\w.-]{{0,{LONGEST_NAME - 1}}}", name):
            raise Problem("mcp_bad_name", limit=LONGEST_NAME)
        check_address(url, headers)
        servers = await self.all()
        if old := next((server for server in servers if server.name.casefold() == name.casefold()), None):
            self._check_removable(old)
        elif sum(not server.from_file for server in servers) >= MOST_SERVERS:
            raise Problem("mcp_too_many", limit=MOST_SERVERS)
        about = one_line(about, LONGEST_ABOUT) or (old.about if old else "")
        server = ServerConfig(old.name if old else name, about, url, headers, config.is_sse(url))
        try:
            tools = await self.list_tools(server)
        except Problem as problem:
            self._stop(server.name)
            raise Problem("mcp_not_added", reason=problem) from None
        await self._saved.put(server)
        return tools

    async def remove(self, name: str) -> ServerConfig:
        server = await self.named(name)
        self._check_removable(server)
        await self._saved.remove(server.name)
        self._stop(server.name)
        await asyncio.to_thread(self._saved.database.scrub)
        return server

    async def list_tools(self, server: ServerConfig) -> list[RemoteTool]:
        """The server's tools. Ask for them before `call`, since this replaces a stale connection."""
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
        for connection in self._connections:
            connection.stop()
        if self._connections:
            await asyncio.wait([connection.task for connection in self._connections], timeout=_CLOSE_SECONDS)

    def _check_removable(self, server: ServerConfig) -> None:
        if server.from_file:
            raise Problem("mcp_in_file", name=server.name, path=self.file)

    def _stop(self, name: str) -> None:
        for connection in self._connections:
            if connection.server.name == name:
                connection.stop()

    async def _connection(self, server: ServerConfig) -> "McpConnection":
        await asyncio.to_thread(importlib.import_module, "tools.mcp.connection")  # slow the first time
        from tools.mcp.connection import McpConnection

        self._connections = [connection for connection in self._connections if not connection.task.done()]
        for connection in self._connections:
            if connection.server == server and connection.is_alive:
                return connection
        self._stop(server.name)
        self._connections.append(McpConnection(server, self._trusted))
        return self._connections[-1]


def lines_about(servers: list[ServerConfig]) -> str:
    return defuse("\n".join(f"- {e.name}: {e.about}" if e.about else f"- {e.name}" for e in servers))
