import asyncio
import contextlib
import shutil

import pytest

from assistant import dispatch
from assistant.channels.telegram.bot import TelegramChannel
from core.events import Reporter, Text
from memory.accounts.users import link_accounts
from memory.sql.database import Database
from tests.assistant.channels.telegram.people import GUEST, OWNER
from tests.standins import Telegram

QUICK = {
    "api.PAUSE_SECONDS": 0.1,
    "api.CHAT_SECONDS": 0.01,
    "api.BOT_SECONDS": 0.001,
    "batching.SHORT_SECONDS": 0.02,
    "batching.LONG_SECONDS": 0.02,
    "draft.TICK_SECONDS": 0.03,
}


@pytest.fixture
def telegram():
    with Telegram() as server:
        yield server
    assert server.refused == [] and not server.too_soon


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    """Copying a database is much quicker than migrating one."""
    home = tmp_path_factory.mktemp("empty")
    Database("", home).close()
    return home


@pytest.fixture
def serving(start, telegram, monkeypatch, empty_home, environment):
    """Runs the channel in this process. Unless `new`, the listed users have given their time zone."""
    shutil.copytree(empty_home, environment["ZAPISKI_HOME"])
    for name, seconds in QUICK.items():
        monkeypatch.setattr(f"assistant.channels.telegram.{name}", seconds)

    @contextlib.asynccontextmanager
    async def serving(users=f"{OWNER}, {GUEST}", token=telegram.token, new=False, **settings):
        bot = start(
            TELEGRAM_BOT_TOKEN=token,
            ZAPISKI_TELEGRAM_API_URL=telegram.url,
            ZAPISKI_TELEGRAM_USERS=users,
            **settings,
        )
        runtime, bot.printed = bot.runtime, []
        accounts = link_accounts(runtime.database, "telegram", list(runtime.settings.telegram_users))
        for user in () if new else accounts.values():
            await runtime.user(user).memory.profile.set_zone(runtime.settings.timezone)
        reporter = Reporter(emit=lambda event: bot.printed.append(event.text))
        bot.task = asyncio.create_task(TelegramChannel(runtime.backend, reporter).run())
        try:
            yield bot
        finally:
            bot.task.cancel()
            await asyncio.wait([bot.task])
            await bot.stop()

    return serving


@pytest.fixture
def turns(monkeypatch):
    """Stands between the channel and the assistant: records each message, and plays `turns.script`.

    A step of the script is an event to emit, or an asyncio.Event to wait for."""

    class Turns(list):
        script = ()

    seen = Turns()

    async def reply(settings, user, incoming):
        seen.append(incoming)
        for step in seen.script or [Text("OK")]:
            if isinstance(step, asyncio.Event):
                await step.wait()
            else:
                yield step

    monkeypatch.setattr(dispatch, "reply", reply)
    return seen
