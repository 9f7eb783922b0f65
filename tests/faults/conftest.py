import asyncio
import contextlib

import pytest

from assistant.channels.telegram.bot import TelegramChannel
from assistant.channels.web import server
from core.events import Reporter
from tests.assistant.channels.telegram.conftest import empty_home, serving, telegram, turns  # noqa: F401
from tests.assistant.channels.telegram.people import GUEST, OWNER, until
from tests.faults.cable import Cable


@pytest.fixture
def cable():
    with contextlib.ExitStack() as stack:
        yield lambda url: stack.enter_context(Cable(url))


@pytest.fixture
def worker(start, serving, telegram):  # noqa: F811
    """The channel behind its webhook, in this process. `serving` is here for its short pauses."""

    @contextlib.asynccontextmanager
    async def worker(**settings):
        usual = {
            "TELEGRAM_BOT_TOKEN": telegram.token,
            "ZAPISKI_TELEGRAM_API_URL": telegram.url,
            "ZAPISKI_TELEGRAM_USERS": f"{OWNER}, {GUEST}",
            "ZAPISKI_WEB_URL": "https://bot.example",
            "ZAPISKI_TELEGRAM_WEBHOOK_URL": "https://bot.example",
            "ZAPISKI_TELEGRAM_WEBHOOK_SECRET": "a-secret-for-all-workers",
        }
        bot = start(**usual | settings)
        runtime, listener = bot.runtime, server._listen(bot.runtime.settings)
        bot.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        channel, printed = TelegramChannel(runtime.backend, Reporter()), []
        for user in (1, 2):
            await runtime.user(user).memory.profile.set_zone(runtime.settings.timezone)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(server, "_listen", lambda _: listener)  # with a public URL it prints no port
            web = asyncio.create_task(
                server.run(runtime.backend, Reporter(emit=printed.append), channel.routes)
            )
            await until(lambda: printed)
        tasks = [web, asyncio.create_task(channel.run())]
        telegram.proxy = telegram.proxy or (lambda update: bot.url)
        try:
            await until(
                lambda: channel._chats and (channel._pubsub._client or not runtime.settings.redis_url)
            )
            yield bot
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await bot.stop()

    return worker
