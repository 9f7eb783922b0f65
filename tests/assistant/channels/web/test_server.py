"""Starting and stopping."""

import asyncio
import signal
import socket

import pytest

from core.errors import DatabaseUnavailable
from memory.accounts.web_sessions import WebSessions, holder
from tests.standins import Say


async def test_it_stops_cleanly_in_the_middle_of_a_turn(serve, model):
    handler = signal.getsignal(signal.SIGTERM)
    site = await serve()
    browser = await site.sign_in()
    assert signal.getsignal(signal.SIGTERM) is handler
    model.main = Say("Late", delay=30)
    stream = asyncio.create_task(browser.frames(await browser.begin("A long question")))
    while not model.calls():
        await asyncio.sleep(0.02)
    for _ in range(2):
        site.task.cancel()
        await asyncio.sleep(0)
    assert "Stopped" in (await stream)[-1]["html"]
    await site.stop()
    socket.create_server(("127.0.0.1", int(site.url.rpartition(":")[2]))).close()
    assert "not running" in (await site.bot.say("/web")).failure
    await site.bot.stop()

    model.main = "At last"
    again = await serve()
    returning = again.stranger()
    returning.copy_session(browser)
    assert "At last" in (await returning.press(await returning.open("/"), "Try again")).text_content()


async def test_another_process_finds_the_port(site, command):
    printed = (await asyncio.to_thread(command.run, "ask", "/web")).stdout
    [link] = [word for word in printed.split() if word.startswith(site.url)]
    assert (await site.stranger().get(link)).status_code == 200


async def test_a_port_in_use_is_a_notice(serve):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        site = await serve(ZAPISKI_WEB_PORT=str(port))
        assert await site.task is None
        assert f"Port {port}" in site.notices[0] and "in use" in site.notices[0]
        assert "not running" in (await site.bot.say("/web")).failure


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"ZAPISKI_WEB_ADDRESS": "0.0.0.0"}, "ZAPISKI_WEB_URL must give"),
        ({"ZAPISKI_WEB_URL": "https://example.org/notes"}, "with no path"),
    ],
)
async def test_settings_that_cannot_work(serve, settings, why):
    site = await serve(**settings)
    assert await site.task is None
    assert why in site.notices[0] and why in (await site.bot.say("/web")).failure


async def test_health_follows_the_database_and_tells_nothing(site, browser, monkeypatch):
    probe = site.stranger()
    assert (await probe.get("/health", headers={"Host": "zapiski:8742"})).text == "ok\n"

    def fail(write):
        raise DatabaseUnavailable("database_failed", address="mysql://secret-host", reason="gone")

    with monkeypatch.context() as patch:
        patch.setattr(site.bot.runtime.database, "transaction", fail)
        for response in (
            await probe.get("/health"),
            await browser.get("/"),
            await probe.get("/enter?code=1"),
        ):
            assert response.status_code == 503 and "secret-host" not in response.text


async def test_on_mysql(serve, mysql_url):
    site = await serve(ZAPISKI_DATABASE_URL=mysql_url)
    sessions = WebSessions(site.bot.runtime.database, 1)
    link = await sessions.new_link()
    won = await asyncio.gather(*(sessions.exchange(link, session) for session in "abcd"))
    assert sum(won) == 1
    assert [holder(sessions.database, "session", session) == 1 for session in "abcd"] == won
    browser = await site.sign_in()
    await browser.say("/note Ёлка 🎄")
    assert "Ёлка 🎄" in await browser.read("/journal")
    for address in ("/", "/news", "/memory?ended=1", "/spending"):
        await browser.open(address)
    await site.stop()
    await site.bot.stop()
