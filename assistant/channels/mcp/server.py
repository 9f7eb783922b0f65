"""The tools as the protocol sees them: their names, descriptions, progress and errors."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.metadata import version
from itertools import count
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from assistant.channels.mcp.handlers import McpHandlers
from assistant.user.backend import Backend
from core.errors import Problem
from core.events import Event, Progress, Reporter
from core.prompts import prompt
from core.texts import for_guest
from core.waiting import running
from memory.sql.database import OWNER

HEARTBEAT = 10.0  # seconds; clients give up on a call that stays silent
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_ACTS = ToolAnnotations(read_only_hint=False, open_world_hint=True)


def build(backend: Backend, user_of: Callable[[Any], int]) -> MCPServer[Any]:
    """`user_of` is given the HTTP request, or None on stdio."""
    server: MCPServer[Any] = MCPServer(
        "zapiski", instructions=prompt("assistant", "mcp_server"), version=version("zapiski"), log_level=None
    )

    async def handle(context: Context, job: Callable[[McpHandlers], Awaitable[str]]) -> str:
        user_id = user_of(context.request_context.request)
        for_guest.set(user_id != OWNER)
        events: asyncio.Queue[Event] = asyncio.Queue()
        reporter = Reporter(backend.settings.language)
        try:
            user = await backend.open_user(user_id)
            reporter = backend.reporter(user, events.put_nowait)
            async with running(_report(context, events, reporter.say("mcp_working"))):
                return await job(McpHandlers(backend, user, reporter))
        except Problem as problem:
            raise ToolError(problem.say(reporter.language)) from None

    def tool(annotations: ToolAnnotations) -> Callable[[Callable[..., Awaitable[str]]], None]:
        def add(function: Callable[..., Awaitable[str]]) -> None:
            about = " ".join((function.__doc__ or "").split())
            server.add_tool(function, description=about, annotations=annotations, structured_output=False)

        return add

    @tool(_READS)
    async def recall(query: str, context: Context, period: str = "") -> str:
        """Search the user's long-term memory: facts about them and all their earlier conversations, with
        dates. `period` limits the dates, in plain words such as "last March"."""
        return await handle(context, lambda it: it.recall(query, period))

    @tool(_ADDS)
    async def remember(text: str, context: Context) -> str:
        """Keep something in the user's long-term memory. Write one self-contained statement in the user's
        voice and language, such as "I deploy on Fridays". Only for what the user said or asked to keep."""
        return await handle(context, lambda it: it.remember(text))

    @tool(_READS)
    async def search_books(query: str, context: Context, book: str = "", author: str = "") -> str:
        """Find passages in the user's own library, by meaning or exact wording, each with its book and
        place. `book` and `author` narrow the search."""
        return await handle(context, lambda it: it.search_books(query, book, author))

    @tool(_READS)
    async def read_journal(context: Context, period: str = "last 7 days", page: int = 1) -> str:
        """Read the user's journal entries of a period, oldest first: "last 5 days", "March 2024",
        "2026-03-01..2026-03-15". A long period comes in pages; to have one analysed, use `ask`."""
        return await handle(context, lambda it: it.read_journal(period, page))

    @tool(_ACTS)
    async def ask(text: str, context: Context) -> str:
        """Send a message to the user's personal assistant, which can analyse their journal and books, and
        get its answer. It costs the user money and joins their conversation, so prefer the other tools."""
        return await handle(context, lambda it: it.ask(text))

    return server


async def _report(context: Context, events: asyncio.Queue[Event], text: str) -> None:
    for step in count(1):
        with suppress(TimeoutError):
            async with asyncio.timeout(HEARTBEAT):
                while not isinstance(event := await events.get(), Progress):
                    pass
                text = event.text
        await context.report_progress(step, message=text)
