"""The page of servers and tokens, and secrets that are shown once."""

import asyncio
import re
import threading

import pytest

from memory.accounts.tokens import Tokens, holder_of
from tests.assistant.channels.web.site import GUEST, words
from tests.tools.mcp.conftest import Remote
from tests.tools.mcp.remote import tool
from tools.mcp.server_config import ServerConfig

TOKEN = re.compile(r"sk-zapiski1-\w+")


def states(page):
    return {state.get("data-state"): words(state) for state in page.xpath("//*[@data-state]")}


def tokens(page):
    return [words(row) for row in page.xpath("//*[contains(@class, 'tokens')]/li/span")]


async def test_each_server_shows_its_tools_as_text_or_why_not(site, browser, monkeypatch):
    monkeypatch.setattr("tools.mcp.servers.PATIENCE_SECONDS", 60)
    hostile = '<img src=x onerror="alert(1)"> [go](https://example.org) {{ 7 * 7 }} s3cret-key'
    offered = [tool("find", hostile), tool("close", "Close an issue.", read_only=False)]
    with Remote(key="s3cret-key", tools=offered) as remote:
        saved = site.bot.user.servers.saved
        await saved.put(ServerConfig("tracker", url=remote.url, headers={"X-API-Key": "s3cret-key"}))
        await saved.put(ServerConfig("locked", url=remote.url))
        page = await browser.open("/servers")
        shown = hostile.replace("s3cret-key", "[key removed]")
        assert f"find only reads {shown} close asks you first Close an issue." in states(page)["tracker"]
        assert "wants a key" in states(page)["locked"] and not page.xpath("//main//img | //main//a")
        asked = len(remote.requests)
        assert states(await browser.open("/servers")) == states(page) and len(remote.requests) == asked
        assert states(await (await site.sign_in(GUEST)).open("/servers")) == {}
        remote.key = None
        assert "Tools: 2" in states(await browser.press(page, "Check"))["locked"]
        assert "• close: asks you first" in str(await site.bot.say("/mcp check tracker"))


async def test_the_page_does_not_wait_for_a_silent_server(site, browser, monkeypatch):
    monkeypatch.setattr("tools.mcp.servers.PATIENCE_SECONDS", 0)
    release, servers = threading.Event(), site.bot.user.servers

    async def silent(request):
        await asyncio.to_thread(release.wait, 60)

    with Remote() as remote:
        remote.instead = silent
        await servers.saved.put(server := ServerConfig("slow", url=remote.url))
        try:
            assert states(await browser.open("/servers"))["slow"].startswith("Connecting…")
            assert servers.is_trying(server)
        finally:
            release.set()
        await servers.list_tools(server)
        assert "find_issues" in states(await browser.open("/servers"))["slow"]


async def test_the_form_adds_a_server_and_asks_before_it_replaces_one(site, browser):
    async def saved():
        return [(s.name, s.headers, s.about) for s in await site.bot.user.servers.all()]

    with Remote() as remote:
        page = await browser.open("/servers")
        page = await browser.press(page, "Add", ["wiki", remote.url, "s3cret", "Our wiki"])
        assert "s3cret" not in words(page)
        page = await browser.press(page, "Add", ["WIKI", remote.url, "", "--yes"])
        assert await saved() == [("wiki", {"Authorization": "Bearer s3cret"}, "Our wiki")]
        await browser.press(page, "Replace")
        assert await saved() == [("wiki", {}, "--yes")]
        await browser.say(f"/mcp add wiki {remote.url} s3cret")
        assert "s3cret" not in await browser.read("/")


async def test_a_refused_server_stays_in_its_form_without_the_key(browser):
    typed = ["wiki", "ftp://127.0.0.1/mcp", "s3cret", "Our wiki"]
    page = await browser.press(await browser.open("/servers"), "Add", typed)
    assert [field.value for field in page.xpath("//label/input")] == [*typed[:2], None, typed[3]]


async def test_a_mistake_in_the_file_of_servers_is_shown_to_the_owner_alone(site, browser):
    site.bot.user.servers.file.write_text('{"mcpServers": {')
    assert "line 1" in await browser.read("/servers")
    assert "line 1" not in await (await site.sign_in(GUEST)).read("/servers")


async def test_tokens_have_names_and_are_revoked_one_by_one(site, time_machine):
    time_machine("2026-03-01T12:00Z")
    database, browser = site.bot.runtime.database, await site.sign_in()
    _, unnamed = await Tokens(database, 1).make("")
    page, made = await browser.open("/servers"), []
    for name in ("revoke all", "Мой <b>ноутбук"):
        made += TOKEN.findall(words(await browser.press(page, "Get a token", [name])))
    assert "up to 60" in words(await browser.press(page, "Get a token", ["x" * 61]))
    time_machine("2026-03-02T18:00Z")
    assert holder_of(database, made[0]) == 1
    page = await browser.open("/servers")
    assert tokens(page) == [
        "Token 1 made 1 Mar, never used",
        "revoke all made 1 Mar, last used 3 Mar",
        "Мой <b>ноутбук made 1 Mar, never used",
    ]
    assert holder_of(database, unnamed) == 1 and len(tokens(await browser.press(page, "Revoke"))) == 2
    assert "is revoked" in str(await site.bot.say("/mcp token revoke мой <b>ноутбук"))
    assert [holder_of(database, token) for token in (unnamed, *made)] == [None, 1, None]
    await site.bot.say("/mcp token # Revoke all")
    assert "give the number" in (await site.bot.say("/mcp token revoke revoke all")).failure


async def test_a_token_from_the_form_is_shown_by_its_page_once(site, browser):
    sent = await browser.post("/send", data={"page": "/servers", "text": ["/mcp token #", "Laptop"]})
    address = sent.headers["location"]
    turn = re.search(r"reply=(\w+)", address)[1]
    assert not TOKEN.search(f"{await browser.frames(turn)} {await browser.read('/')}")
    assert TOKEN.search(await browser.read(address))
    again = await browser.open(address)
    assert "shown only once" in words(again) and len(tokens(again)) == 1
    assert not TOKEN.search(f"{words(again)} {await browser.frames(turn)} {await browser.read('/')}")


@pytest.mark.parametrize(("command", "secret"), [("/mcp token", "sk-zapiski1-"), ("/web", "/enter?code=")])
async def test_a_secret_in_the_chat_is_shown_once(browser, command, secret):
    turn = await browser.begin(command)
    assert secret in (await browser.frames(turn))[-1]["html"]
    assert secret not in f"{await browser.frames(turn)} {await browser.read('/')}"
    await browser.post("/send", data={"text": command})  # without scripts
    assert [secret in await browser.read("/") for _ in range(2)] == [True, False]
