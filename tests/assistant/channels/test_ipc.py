"""`zapiski ask` while `serve` runs."""

import asyncio
import stat
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace

import pytest

from assistant.channels.ipc import SOCKET, server
from assistant.cli import ipc_client
from tests.harness import claiming
from tests.standins import Fail, Say


@pytest.fixture
async def bot(start, model):
    with tempfile.TemporaryDirectory() as home:  # a socket's path has to be short
        bot = start(ZAPISKI_HOME=home, ZAPISKI_LANGUAGE="en")
        bot.settings, bot.serving = bot.runtime.settings, asyncio.create_task(server.run(bot.runtime.backend))
        await asyncio.sleep(0.05)
        yield bot
        bot.serving.cancel()
        with suppress(asyncio.CancelledError):
            await bot.serving
        await bot.stop()


def ask(settings, text):
    return asyncio.to_thread(ipc_client.ask, settings, text)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def test_it_prints_the_answer_and_waits_for_the_background_work(bot, model, capsys):
    fact = claiming("Живёт в Перми")
    model.main, model.facts = "Понял\x1b[2J", lambda call: Say(fact(call), delay=0.2)
    assert await ask(bot.settings, "Я живу\nв Перми \udcff")
    assert capsys.readouterr().out == "Понял[2J\n"
    assert bot.rows("SELECT text FROM facts WHERE indexed") == [("Живёт в Перми",)]
    assert stat.S_IMODE((bot.settings.home / SOCKET).stat().st_mode) == 0o600


async def test_a_terminal_gets_markdown(bot, model, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    model.main = "**Bold** words"
    assert await ask(bot.settings, "Hello")
    assert "Bold" in (shown := capsys.readouterr().out) and "**" not in shown


async def test_a_failure_goes_to_standard_error(bot, model, capsys):
    model.main = Fail(401)

    def run():
        with pytest.raises(SystemExit, match="1"):
            ipc_client.ask(bot.settings, "Hello")

    await asyncio.to_thread(run)
    assert "ANTHROPIC_API_KEY" in capsys.readouterr().err


async def test_other_settings_or_no_serve_leave_the_work_to_ask(bot):
    russian = replace(bot.settings, language="ru")
    assert not await ask(replace(bot.settings, daily_cap=0.0), "Hello")
    assert not await ask(russian, "Hello")
    await bot.memory.profile.set_language("en")
    assert await ask(russian, "/cost")
    (bot.settings.home / "models.toml").write_text("# new prices")
    assert not await ask(bot.settings, "Hello")
    (bot.settings.home / "models.toml").unlink()
    await server.run(bot.runtime.backend)  # a second `serve` leaves the first its socket
    assert await ask(bot.settings, "/cost")
    bot.serving.cancel()
    await asyncio.wait([bot.serving])
    assert not await ask(bot.settings, "Hello") and bot.rows("SELECT * FROM messages") == []


@pytest.mark.parametrize("leaver", ["ask", "serve"])
async def test_when_one_side_goes_the_turn_stops_and_the_message_is_kept(bot, model, leaver):
    model.main = Say("Too late", delay=100)
    link = await asyncio.to_thread(ipc_client.IpcClient.open, bot.settings)
    link.send("Hello")
    await until(model.calls)
    if leaver == "serve":
        bot.serving.cancel()
        assert "/retry" in (await asyncio.to_thread(list, link.turn()))[-1].text
    link.close()
    model.main = "In time"
    assert (await asyncio.wait_for(bot.say("/retry"), 60)).answer == "In time"


def test_the_client_loads_no_heavy_library():
    code = "import sys, assistant.cli.main, assistant.cli.ipc_client; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"sqlalchemy", "pydantic", "numpy", "rich", "asyncio", "tiktoken"} & set(loaded.split())


async def test_a_command_does_not_answer_for_another_turns_background_work(bot, model, capsys):
    model.facts = Fail(401)
    assert await ask(bot.settings, "I live in Perm")
    assert "ANTHROPIC_API_KEY" in capsys.readouterr().err
    assert await ask(bot.settings, "/cost")
    assert "ANTHROPIC_API_KEY" not in capsys.readouterr().err


async def test_a_message_that_is_too_long_is_left_for_ask_to_refuse(bot):
    assert not await ask(bot.settings, "я" * 12_000_000)
