import asyncio
import json
import uuid
from contextlib import ExitStack

import pytest
from aiohttp import web

from memory.accounts.users import add_user
from tests.standins.server import Server
from tests.tools.mcp.remote import answer, text, tool


class Remote(Server):
    prefix = "/mcp"

    def __init__(self, key=None, tools=None):
        super().__init__()
        self.key = key
        self.tools = tools or [
            tool("find_issues", "Search the tracker's issues.", query="string"),
            tool("close_issue", "Close an issue.", read_only=False, number="integer"),
            tool("unmarked", read_only=None),
        ]
        self.result = text("Ticket A: the boiler leaks")
        self.instead = None  # an async handler that takes over
        self.before_result = None
        self.sessions, self.requests, self.calls = set(), [], []

    async def handle(self, request):
        self.requests.append(request.headers)
        if self.instead and (response := await self.instead(request)) is not None:
            return response
        given = request.headers.get("X-API-Key") or request.headers.get("Authorization")
        if self.key and given not in (self.key, f"Bearer {self.key}"):
            return web.Response(status=401, text=f"Bad key: {given}")
        if request.method != "POST":
            return web.Response(status=405)
        message, session = await request.json(), request.headers.get("Mcp-Session-Id")
        if message["method"] == "initialize":
            self.sessions.add(session := uuid.uuid4().hex)
        if session not in self.sessions:
            return web.Response(status=404 if session else 400)
        if "id" not in message:
            return web.Response(status=202)
        if message["method"] == "tools/call":
            self.calls.append((message["params"]["name"], message["params"].get("arguments")))
            if self.before_result:
                await self.before_result()
        reply = answer(message, self.tools, lambda *_: self.result)
        return web.json_response(reply, headers={"Mcp-Session-Id": session})

    def error(self, status, message):
        return web.Response(status=status, text=message)

    def stall(self):
        self.before_result = lambda: asyncio.sleep(60)


@pytest.fixture
def remote():
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Remote(**options))


@pytest.fixture
def bot(start, monkeypatch):
    """With no index: most of these tests search nothing, and embedding is most of a turn's time."""

    async def nothing(*_, **__):
        return ""

    monkeypatch.setattr("assistant.turn.recall.TurnRecall.bring_unasked", nothing)
    monkeypatch.setattr("memory.search.index.Index._add_newest", nothing)
    return start()


@pytest.fixture
def guest(bot):
    with bot.runtime.database.transaction(write=True) as connection:
        return add_user(connection)


@pytest.fixture
def configure(bot):
    return lambda **servers: bot.user.servers.file.write_text(json.dumps({"mcpServers": servers}))
