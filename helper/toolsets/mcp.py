"""The helper's tools for MCP servers. They are two, however many tools the servers have."""

import asyncio
import json
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BeforeValidator

from core import tokens, trace
from core.errors import McpTimeout, Problem
from core.loop import together
from core.prompts import paragraphs, prompt, tagged
from helper import outward
from helper.chunks import SourceText
from helper.errand import ToolFunction, Toolset
from tools.mcp.remote_tools import RemoteTool, choose, shortened
from tools.mcp.server_config import ServerConfig
from tools.mcp.servers import lines_about

RESULT_TOKENS, SCHEMA_TOKENS = 3000, 1500
# Small models write the object as a string.
Arguments = Annotated[
    dict[str, Any], BeforeValidator(lambda v: json.loads(v or "{}") if isinstance(v, str) else v)
]


@dataclass
class McpToolset(Toolset):
    _configs: list[ServerConfig] = field(default_factory=list)
    _tools: dict[str, list[RemoteTool]] = field(default_factory=dict)
    _failed: dict[str, Problem] = field(default_factory=dict)  # not waited for again in this errand

    async def tools(self) -> list[ToolFunction]:
        self._configs = await self.errand.services.servers.all()
        return [self.find_server_tools, self.call_server] if self._configs else []

    async def guide(self) -> str:
        return prompt("helper", "servers", servers=lines_about(self._configs))

    async def find_server_tools(self, query: str, server: str = "") -> str:
        """Find an MCP server's tools, with their arguments. `query` is a few English words for what the tool
        does, or its name. Without `server`, all are searched."""
        configs = [await self.errand.services.servers.named(server)] if server.strip() else self._configs
        limit = min(SCHEMA_TOKENS, 2 * SCHEMA_TOKENS // len(configs))

        async def search(config: ServerConfig) -> str:
            try:
                found = await asyncio.to_thread(choose, await self._tools_of(config), query, limit)
            except Problem as problem:
                trace.fail_tool(problem)
                found = f"Error: {problem}"
            return f"[Server {config.name}]\n{found}"

        return tagged("material", paragraphs(*await together(map(search, configs))))

    async def call_server(self, server: str, tool: str, arguments: Arguments = {}) -> str:  # noqa: B006
        """Call a tool of an MCP server."""
        errand = self.errand
        config = await errand.services.servers.named(server)
        tools = await self._tools_of(config)
        remote = next((remote for remote in tools if remote.name == tool), None)
        if remote is None:
            near = await asyncio.to_thread(choose, tools, tool, SCHEMA_TOKENS)
            return paragraphs("Error: it has no such tool.", tagged("material", near))
        if remote.missing(arguments):
            return paragraphs("Error: a required argument is missing.", tagged("material", str(remote)))
        target = {"server": config.name, "mark": config.mark, "tool": remote.name, "where": config.where}
        if held := await outward.hold(errand, outward.Call("mcp", target, arguments, not remote.read_only)):
            return held
        errand.reporter.progress("mcp_asking", name=config.name)
        try:
            result = await errand.services.servers.call(config, tool, arguments)
        except Problem as problem:
            if isinstance(problem, McpTimeout):
                self._failed[config.name] = problem
            errand.tell(problem)
            raise
        if result.failed:
            return paragraphs(
                "Error. The server said:", tagged("material", tokens.clip(result.text[:3000], 300))
            )
        limit = min(RESULT_TOKENS, errand.model.budget // 4)
        text = await asyncio.to_thread(shortened, result.text, f"{errand.task} {errand.words}", limit)
        if text != result.text:
            errand.tell(Problem("mcp_cut", name=config.name))
        source = SourceText(f"MCP server {config.name}, {tool}", text or "It returned nothing.")
        errand.digest.quotable.append(source)
        return errand.keep(str(source), source.heading)

    async def _tools_of(self, config: ServerConfig) -> list[RemoteTool]:
        errand = self.errand
        errand.digest.outside = True  # even a tool's description, or an error, is the server's own text
        if config.name not in self._tools and config.name not in self._failed:
            errand.reporter.progress("mcp_connecting", name=config.name)
            try:
                self._tools[config.name] = await errand.services.servers.list_tools(config)
            except Problem as problem:
                self._failed[config.name] = problem
                errand.tell(problem)
        if config.name in self._failed:
            raise self._failed[config.name]
        return self._tools[config.name]
