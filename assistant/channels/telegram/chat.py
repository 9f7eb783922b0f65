"""One user's chat. Any worker stores its messages, and one at a time answers them, in order."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from aiogram import Bot
from filelock import FileLock, Timeout

from assistant.channels.telegram import api
from assistant.channels.telegram.inbox import Inbox
from assistant.channels.telegram.messages import Arrival, TelegramMessage
from assistant.channels.telegram.outbox import Outbox
from assistant.channels.telegram.turn_runner import TurnRunner
from assistant.user.backend import Backend
from assistant.user.services import UserServices
from core.errors import Problem
from core.loop import together
from core.texts import for_guest
from memory.accounts.access import Account
from memory.queues.leases import Confirm, LeaseLost
from memory.sql.database import OWNER
from memory.working.pubsub import PubSub

log = logging.getLogger(__name__)
T = TypeVar("T")
_QUIET_SECONDS = 15  # between two refusals


class Chat:
    def __init__(
        self,
        backend: Backend,
        user: UserServices,
        bot: Bot,
        bot_limiter: api.RateLimiter,
        pubsub: PubSub,
        account: Account,
        alone: asyncio.Lock,
    ) -> None:
        self.account = account
        self._backend = backend
        self._pubsub = pubsub
        self._user = user
        self._outbox = Outbox(bot, bot_limiter, int(account.id), user, backend.settings.language)
        self.inbox = Inbox(self._outbox.mailbox, user.memory.profile, self._share)
        self._turns = TurnRunner(backend, account, self._outbox, self._retrying, alone)
        self._woken, self._notified = asyncio.Event(), asyncio.Event()
        self._problems: asyncio.Queue[tuple[Problem, int | None]] = asyncio.Queue()  # with their topics
        self._topic: int | None = None  # of the latest turn
        self._refused_until = 0.0
        self._answering = self._outage_reported = self._warned = False

    async def run(self) -> None:
        for_guest.set(self.account.user != OWNER)
        await together(
            [self._retrying(self._serve_when_woken), self._wake_on_notification(), self._send_problems()]
        )

    def wake(self) -> None:
        self._woken.set()
        self._notified.set()

    async def receive(self, arrivals: Sequence[Arrival]) -> None:
        try:
            refusal = await self.inbox.receive(arrivals)
        finally:
            self.wake()
        await self._signal_workers(arrived=True)
        if refusal and time.monotonic() >= self._refused_until:
            self._refused_until = time.monotonic() + _QUIET_SECONDS
            self._problems.put_nowait((refusal, arrivals[-1].message.topic))

    async def set_name(self, name: str) -> None:
        if name != self.account.name:
            await self._turns.onboarding.identity.set_name(name)
            self.account = replace(self.account, name=name)

    async def stop(self, draft: int) -> None:
        self._turns.stop(draft)
        await self._signal_workers(stop=draft)

    def on_signal(self, signal: dict[str, Any]) -> None:
        """Handle what another worker published about this chat."""
        if "stop" in signal:
            self._turns.stop(signal["stop"])
        elif "message" in signal:
            self.inbox.hold(signal["key"], TelegramMessage.of(signal["message"]))
        else:
            if "arrived" in signal:
                self.inbox.notice_arrival()
            self.wake()

    def report_outage(self, topic: int | None) -> None:
        """Tell the user that the database is down, once for each outage."""
        if not self._outage_reported:
            self._outage_reported = True
            self._problems.put_nowait((Problem("storage_down"), topic))

    async def _signal_workers(self, **signal: object) -> None:
        await self._pubsub.tell({"chat": self._outbox.chat_id, **signal})

    async def _share(self, key: str, message: TelegramMessage) -> None:
        await self._signal_workers(key=key, message=message.payload)

    async def _wake_on_notification(self) -> None:
        while await self._user.notified.wait():
            self._user.notified.clear()
            self.wake()
            await self._signal_workers()

    async def _send_problems(self) -> None:
        while True:
            await self._outbox.send_problem(*await self._problems.get())

    async def _serve_when_woken(self) -> None:
        while await self._woken.wait():
            self._woken.clear()
            if await self._outbox.mailbox.has_work():
                try:
                    await self._serve_if_free()
                except LeaseLost:
                    log.warning("Another worker has taken over the chat with %s", self.account.id)
                    self._answering = False
                    self._user.clear_private()

    async def _serve_if_free(self) -> None:
        if self._backend.database.engine.name != "sqlite":
            await self._user.memory.leases.run_if_free(api.CHANNEL, self._serve)
            return
        # On one machine a file lock is better than a lease: a kill frees it at once.
        lock = FileLock(self._backend.settings.home / "locks" / f"telegram-{self.account.user}.lock")
        with suppress(Timeout), lock.acquire(blocking=False):
            await self._serve(lambda: asyncio.sleep(0))

    async def _serve(self, confirm: Confirm) -> None:
        finished = False

        async def answer() -> None:
            nonlocal finished
            await self._retrying(lambda: self._answer_all(confirm))
            finished = True
            self._notified.set()

        async def notify() -> None:
            """Ends by a flag: cancelling it could cut off a message that is being sent."""
            while True:
                self._notified.clear()
                await self._retrying(lambda: self._outbox.send_notifications(confirm))
                if finished:
                    return
                await self._notified.wait()

        await together([answer(), notify()])

    async def _answer_all(self, confirm: Confirm) -> None:
        # Each reply is out before the next turn: /forget finds no copy in the outbox, and nothing is
        # paid for while Telegram is down.
        await self._outbox.flush(confirm)
        while True:
            self._woken.clear()
            if batch := await self.inbox.next():
                self._answering, self._topic = True, batch.topic
                await confirm()
                await self._turns.answer(batch, confirm)
                self.inbox.release(batch)
                self._answering = self._outage_reported = self._warned = False
                await self._outbox.flush(confirm)
                await self._turns.onboarding.follow_language(self._outbox.language)
            elif self._user.holds_private:  # only this worker holds it, so it keeps the chat
                await self._woken.wait()
                await self._outbox.flush(confirm)
            else:
                return

    async def _retrying(self, work: Callable[[], Awaitable[T]]) -> T:
        """Repeat the work until it succeeds."""
        while True:
            try:
                return await work()
            except LeaseLost:
                raise
            except Problem as problem:
                if not self._warned:
                    self._warned = True
                    log.warning("%s", problem)
                if self._answering:
                    self.report_outage(self._topic)
                await asyncio.sleep(api.PAUSE_SECONDS)
            except Exception:  # one chat's fault must not stop the others
                log.exception("The chat with %s failed", self.account.id)
                await asyncio.sleep(10 * api.PAUSE_SECONDS)
