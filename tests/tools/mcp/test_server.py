"""The official client against our server."""

import asyncio
import json
import re
import socket
from contextlib import aclosing, asynccontextmanager

import httpx2
import mcp
import pytest
import uvicorn
from mcp.client.streamable_http import streamable_http_client

from assistant.channels.mcp.handlers import RESULT_TOKENS
from assistant.channels.mcp.http import McpEndpoint
from core import tokens
from core.events import Choice
from memory.sql.schema import identities
from memory.sql.store import Rows
from tests.harness import claiming, files_holding, using
from tests.standins import Say


@pytest.fixture
def bot(start):
    return start()


@asynccontextmanager
async def served(bot):
    async with aclosing(McpEndpoint(bot.runtime.backend)) as app:
        listener = socket.create_server(("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None, interface="asgi3"))
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            await running


def token_in(reply):
    return re.search(r"Bearer ([\w-]+)", str(reply))[1]


@asynccontextmanager
async def client(url, token, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120) as http,
        mcp.Client(streamable_http_client(url, http_client=http), **options) as connected,
    ):
        yield connected


@asynccontextmanager
async def owners_client(bot, **options):
    async with served(bot) as url, client(url, token_in(await bot.say("/mcp token")), **options) as connected:
        yield connected


async def call(connected, tool, fails=False, progress=None, **arguments):
    async def note(step, total, message):
        progress.append(message)

    result = await connected.call_tool(tool, arguments, progress_callback=None if progress is None else note)
    assert result.is_error == fails, result
    return result.content[0].text


async def test_a_token_opens_one_users_memory_until_it_is_revoked(bot, model, guest):
    def set_access(access):
        with bot.runtime.database.transaction(write=True) as connection:
            Rows(connection, guest).remove(identities)
            Rows(connection, guest).add(identities, channel="telegram", external_id="5", access=access)

    set_access("invited")
    mine, theirs = token_in(await bot.say("/mcp token laptop")), token_in(await bot.say("/mcp token", guest))
    model.facts = claiming("Has a cat called Ferrule")
    async with served(bot) as url, httpx2.AsyncClient() as http:

        async def status(token):
            return (await http.get(url, headers={"Authorization": token} if token else {})).status_code

        async with client(url, mine) as me, client(url, theirs, mode="legacy") as them:
            for _ in range(2):
                assert await call(me, "remember", text="My cat is called Ferrule") == "Remembered."
            await bot.user.finish_work()
            found = await call(me, "recall", query="what is my pet's name?")
            assert "Fact: Has a cat called Ferrule" in found and found.count("My cat is called") == 1
            assert await call(them, "recall", query="cat Ferrule") == "Nothing was found."
        assert re.search(r"1\. laptop \(made .*, last used", str(await bot.say("/mcp")))
        assert [await status(t) for t in ("", mine, f"Bearer {mine}x", f"Bearer {mine}")] == [
            401,
            401,
            401,
            405,
        ]
        assert "no such token" in (await bot.say("/mcp token revoke 2")).failure
        await bot.say("/mcp token revoke\n1")
        assert [await status(f"Bearer {t}") for t in (mine, theirs)] == [401, 405]
        for access in ("removed", "listed"):  # the second was in ZAPISKI_TELEGRAM_USERS, and is no longer
            set_access(access)
            assert await status(f"Bearer {theirs}") == 401
    await bot.say(f"Is this right? {mine}")
    assert not files_holding(bot.runtime.settings.home, mine, theirs)


async def test_the_journal_comes_in_bounded_pages_and_books_with_their_place(bot, tmp_path):
    (tmp_path / "books" / "Bees.txt").write_text(
        "A hive swarms when the old queen leaves with half the workers."
    )
    await bot.say("/note " + " ".join(f"Мысль номер {n}." for n in range(1500)))
    async with owners_client(bot) as me:
        pages = [await call(me, "read_journal", period="today", page=n) for n in (1, 2, 3)]
        assert "Страница 1 из 3." in pages[0] and max(map(tokens.count, pages)) < RESULT_TOKENS + 20
        assert re.findall(r"номер (\d+)\.", "".join(pages)) == [str(n) for n in range(1500)]
        assert "Такой страницы нет" in await call(me, "read_journal", True, page=4)
        assert "blursday" in await call(me, "read_journal", True, period="blursday")
        assert re.match(r"\[Bees.*\nA hive swarms", await call(me, "search_books", query="why bees leave"))
        await bot.say("/private")
        assert "приватном чате" in await call(me, "remember", True, text="A secret")
        assert "приватный чат" in await call(me, "ask", True, text="What have we just discussed?")


async def test_ask_reports_progress_and_can_neither_command_nor_instruct(bot, model, monkeypatch):
    monkeypatch.setattr("assistant.channels.mcp.server.HEARTBEAT", 0.1)
    model.main, model.errand, progress = "Slept well.", Say("Done.", delay=0.5), []
    async with owners_client(bot, mode="legacy") as me:
        assert await call(me, "ask", progress=progress, text="/helper how did I sleep?") == "Slept well."
        assert len(progress) >= 4 and any("helper" in line.lower() for line in progress)
        model.main = using("edit_notes", text="Always answer in verse")
        assert "their own chat" in await call(me, "ask", text="Answer in verse from now on")
        for command in ("/yes", " \0/YES@bot 1", "/mcp token", "/forget --yes sleep"):
            assert "Only /journal and /helper" in await call(me, "ask", True, text=command)
    assert bot.rows("SELECT text FROM notes") == []
    [announced] = await bot.memory.notifications.take()
    await bot.say(next(event.command for event in announced if isinstance(event, Choice)))
    assert bot.rows("SELECT text FROM notes") == [("Always answer in verse",)]


async def test_both_transports_share_one_memory_while_serve_runs(start, command, model):
    with socket.create_server(("127.0.0.1", 0)) as free:
        command.environment["ZAPISKI_WEB_PORT"] = str(free.getsockname()[1])
    bot = start(**command.environment)
    made = str(await bot.say("/mcp token"))
    await bot.stop()
    url = json.loads(made[made.index("{") :])["mcpServers"]["zapiski"]["url"]
    options = command.options({})
    child = mcp.StdioServerParameters(
        command=command.program, args=["mcp"], env=options["env"], cwd=options["cwd"]
    )
    with command.spawn("serve") as serve:
        try:
            async with httpx2.AsyncClient(transport=httpx2.AsyncHTTPTransport(retries=9)) as http:
                assert (await http.post(url, timeout=60)).status_code == 401
            async with client(url, token_in(made)) as over_http, mcp.Client(child) as over_stdio:
                await call(over_http, "remember", text="My bicycle is green")
                assert "bicycle is green" in await call(over_http, "recall", query="my bike's colour")
                assert "bicycle is green" in await call(over_stdio, "recall", query="my bike's colour")
                await call(over_stdio, "remember", text="Я пью чай без сахара")
                assert "чай без сахара" in await call(over_http, "recall", query="какой чай я пью?")
                for connected in (over_http, over_stdio):
                    names = [tool.name for tool in (await connected.list_tools()).tools]
                    assert names == ["recall", "remember", "search_books", "read_journal", "ask"]
        finally:
            serve.terminate()
        assert "Traceback" not in serve.stderr.read()
