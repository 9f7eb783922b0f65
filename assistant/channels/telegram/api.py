"""The connection to the Bot API, its faults and its flood limits."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from aiogram import Bot
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import PRODUCTION, TelegramAPIServer
from aiogram.exceptions import ClientDecodeError, TelegramAPIError
from aiogram.methods import TelegramMethod
from aiohttp import ClientError
from aiohttp_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError

from assistant.settings import Settings
from core.errors import Problem
from core.waiting import wait_despite_cancellation

T = TypeVar("T")
CHANNEL = "telegram"
PAUSE_SECONDS = 3.0  # after a fault, and between looks at what another process may have written
STOP_SECONDS = 4.0  # how long shutdown waits for a message that is being sent
CHAT_SECONDS, BOT_SECONDS = 1.0, 1 / 25  # between messages: Telegram allows about 1 and 30 a second
UPDATES = ["message", "edited_message", "callback_query", "stopped_message_generation"]
PROXY_FAULTS = (ProxyError, ProxyConnectionError, ProxyTimeoutError)
# Never log their text: it can hold the request's address, and so the token.
# ClientDecodeError is a gateway's HTML page; the last three come from downloads and broken proxies.
FAULTS = (TelegramAPIError, ClientDecodeError, *PROXY_FAULTS, ClientError, OSError, EOFError)
Receive = Callable[[list[dict[str, Any]]], Awaitable[None]]  # returns once the updates are stored


def connect(settings: Settings) -> Bot:
    url = settings.telegram_api_url
    server = TelegramAPIServer.from_base(url) if url else PRODUCTION
    try:
        session = AiohttpSession(settings.telegram_proxy or None, api=server)
    except ValueError:
        raise Problem("telegram_proxy_port") from None
    return Bot(settings.telegram_bot_token, session)


class GetRawUpdates(TelegramMethod[list[dict[str, Any]]]):
    """Unparsed updates: with aiogram's own method, one that it cannot parse would block all later ones."""

    __returning__ = list[dict[str, Any]]
    __api_method__ = "getUpdates"

    offset: int | None
    timeout: int
    allowed_updates: list[str]


class RateLimiter:
    """Lets a few requests through at once, and then one in each interval."""

    def __init__(self, seconds: float, burst: int = 3) -> None:
        self._seconds = seconds
        self._slack = (burst - 1) * seconds
        self._due = self._held_until = 0.0

    @property
    def idle(self) -> bool:
        """Whether a request now would leave the rest of the burst for something more urgent."""
        return time.monotonic() >= max(self._due, self._held_until)

    @property
    def held(self) -> bool:
        return time.monotonic() < self._held_until

    def hold(self, seconds: float) -> None:
        self._held_until = max(self._held_until, time.monotonic() + seconds)

    async def wait(self) -> None:
        while (left := max(self._due - self._slack, self._held_until) - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(left)
        self._due = max(self._due, time.monotonic()) + self._seconds


async def finish_before_stopping(step: Awaitable[T]) -> T:
    """A cancellation waits for this step, for up to `STOP_SECONDS`. `shield` alone would not wait."""
    task = asyncio.ensure_future(step)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        deadline = asyncio.get_running_loop().call_later(STOP_SECONDS, task.cancel)
        await wait_despite_cancellation(task)
        deadline.cancel()
        if not task.cancelled():
            task.exception()  # keeps asyncio from logging it; the step is done again at the next start
        raise
