"""The helper's tools for MCP servers. There are two, however many the servers have."""

import asyncio
import json
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BeforeValidator

from core import tokens
from core.errors import McpTimeout, Problem
from core.loop import together
from core.prompts import paragraphs, prompt, tagged
from helper import outward
from helper.chunks import SourceText
from helper.errand import ToolFunction, Toolset
from tools.mcp.remote_tools import RemoteTool, choose, shortened
from tools.mcp.server_config import ServerConfig
from tools.mcp.servers import lines_about

RESULT_TOKENS, OFFER_TOKENS = 3000, 1500
# Small models write the object as a string.
Arguments = Annotated[
    dict[str, Any], BeforeValidator(lambda v: json.loads(v or "{}") if isinstance(v, str) else v)
]


@dataclass
class McpToolset(Toolset):
    _entries: list[ServerConfig] = field(default_factory=list)
    _offers: dict[str, list[RemoteTool]] = field(default_factory=dict)
    _failed: dict[str, Problem] = field(default_factory=dict)  # not waited for again in this errand

    async def tools(self) -> list[ToolFunction]:
        self._entries = await self.errand.services.servers.entries()
        return [self.find_server_tools, self.call_server] if self._entries else []

    async def guide(self) -> str:
        return prompt("helper", "servers", servers=lines_about(self._entries))

    async def find_server_tools(self, query: str, server: str = "") -> str:
        """Find an MCP server's tools, with their arguments. `query` is a few English words for what the tool
        does, or its name. Without `server`, all are searched."""
        entries = [await self.errand.services.servers.named(server)] if server.strip() else self._entries
        limit = min(OFFER_TOKENS, 2 * OFFER_TOKENS // len(entries))

        async def search(entry: ServerConfig) -> str:
            try:
                found = await asyncio.to_thread(choose, await self._offers_of(entry), query, limit)
            except Problem as problem:
                found = f"Error: {problem}"
            return f"[Server {entry.name}]\n{found}"

        return tagged("material", paragraphs(*await together(map(search, entries))))

    async def call_server(self, server: str, tool: str, arguments: Arguments = {}) -> str:  # noqa: B006
        """Call a tool of an MCP server."""
        errand = self.errand
        entry = await errand.services.servers.named(server)
        offers = await self._offers_of(entry)
        offer = next((offer for offer in offers if offer.name == tool), None)
        if offer is None:
            near = await asyncio.to_thread(choose, offers, tool, OFFER_TOKENS)
            return paragraphs("Error: it has no such tool.", tagged("material", near))
        if offer.missing(arguments):
            return paragraphs("Error: a required argument is missing.", tagged("material", str(offer)))
        target = {"server": entry.name, "mark": entry.mark, "tool": offer.name, "where": entry.where}
        if held := await outward.hold(errand, outward.Call("mcp", target, arguments, not offer.read_only)):
            return held
        errand.reporter.progress("mcp_asking", name=entry.name)
        try:
            result = await errand.services.servers.call(entry, tool, arguments)
        except Problem as problem:
            if isinstance(problem, McpTimeout):
                self._failed[entry.name] = problem
            errand.tell(problem)
            raise
        if result.failed:
            return paragraphs(
                "Error. The server said:", tagged("material", tokens.clip(result.text[:3000], 300))
            )
        limit = min(RESULT_TOKENS, errand.model.budget // 4)
        text = await asyncio.to_thread(shortened, result.text, f"{errand.task} {errand.words}", limit)
        if text != result.text:
            errand.tell(Problem("mcp_cut", name=entry.name))
        unit = SourceText(f"MCP server {entry.name}, {tool}", text or "It returned nothing.")
        errand.digest.quotable.append(unit)
        return errand.keep(str(unit), unit.heading)

    async def _offers_of(self, entry: ServerConfig) -> list[RemoteTool]:
        errand = self.errand
        errand.digest.outside = True  # even a tool's description, or an error, is the server's own text
        if entry.name not in self._offers and entry.name not in self._failed:
            errand.reporter.progress("mcp_connecting", name=entry.name)
            try:
                self._offers[entry.name] = await errand.services.servers.offers(entry)
            except Problem as problem:
                self._failed[entry.name] = problem
                errand.tell(problem)
        if entry.name in self._failed:
            raise self._failed[entry.name]
        return self._offers[entry.name]
