"""One user's chat. Any worker stores its messages, and one at a time answers them, in order."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

from aiogram import Bot
from filelock import FileLock, Timeout

from assistant.channels.telegram import api
from assistant.channels.telegram.inbox import Inbox
from assistant.channels.telegram.messages import Arrival, TelegramMessage
from assistant.channels.telegram.outbox import Outbox
from assistant.channels.telegram.turn_runner import TurnRunner
from assistant.wiring import Runtime
from core.errors import Problem
from core.loop import together
from core.texts import for_guest
from memory.accounts.access import Account
from memory.queues.leases import Confirm, LeaseLost
from memory.queues.mailbox import Mailbox
from memory.sql.database import OWNER
from memory.working.pubsub import PubSub

log = logging.getLogger(__name__)
_QUIET_SECONDS = 15  # between two refusals


class Chat:
    def __init__(
        self, runtime: Runtime, bot: Bot, overall: api.RateLimiter, relay: PubSub, account: Account
    ) -> None:
        self.account = account
        self._runtime = runtime
        self._relay = relay
        self._person = person = runtime.user(account.user)
        self._mailbox = Mailbox(runtime.database, account.user, api.CHANNEL)
        self.inbox = Inbox(self._mailbox, person.memory.profile, self._share)
        self._courier = Outbox(bot, overall, int(account.id), person, runtime.settings.language)
        self._answering = TurnRunner(runtime, account, self._courier, self._wait_out)
        self._woken, self._news = asyncio.Event(), asyncio.Event()
        self._remarks: asyncio.Queue[Problem] = asyncio.Queue()
        self._refused_until = 0.0
        self._in_hand = self._apologised = self._warned = False

    async def run(self) -> None:
        for_guest.set(self.account.user != OWNER)
        await together([self._keep_up(self._attend), self._pass_on_news(), self._make_remarks()])

    def wake(self) -> None:
        self._woken.set()
        self._news.set()

    async def receive(self, arrivals: Sequence[Arrival]) -> None:
        try:
            refusal = await self.inbox.receive(arrivals)
        finally:
            self.wake()
        await self._tell_others(arrived=True)
        if refusal and time.monotonic() >= self._refused_until:
            self._refused_until = time.monotonic() + _QUIET_SECONDS
            self._remarks.put_nowait(refusal)

    async def stop(self, draft: int) -> None:
        self._answering.stop(draft)
        await self._tell_others(stop=draft)

    def hear(self, word: dict[str, Any]) -> None:
        """From another worker."""
        if "stop" in word:
            self._answering.stop(word["stop"])
        elif "letter" in word:
            self.inbox.hold(word["key"], TelegramMessage.of(word["letter"]))
        else:
            if "arrived" in word:
                self.inbox.notice_arrival()
            self.wake()

    def apologise(self) -> None:
        """Once in an outage of the database."""
        if not self._apologised:
            self._apologised = True
            self._remarks.put_nowait(Problem("storage_down"))

    async def _tell_others(self, **word: object) -> None:
        await self._relay.tell({"chat": self._courier.chat_id, **word})

    async def _share(self, key: str, letter: TelegramMessage) -> None:
        await self._tell_others(key=key, letter=letter.payload)

    async def _pass_on_news(self) -> None:
        while await self._person.news.wait():
            self._person.news.clear()
            self.wake()
            await self._tell_others()

    async def _make_remarks(self) -> None:
        with suppress(Problem):
            await self._courier.language()  # while it can be read
        while True:
            await self._courier.remark(await self._remarks.get())

    async def _attend(self) -> None:
        while await self._woken.wait():
            self._woken.clear()
            if await self._mailbox.has_work():
                try:
                    await self._serve_if_free()
                except LeaseLost:
                    log.warning("Another worker has taken over the chat with %s", self.account.id)
                    self._in_hand = False
                    self._person.private_chat.clear()

    async def _serve_if_free(self) -> None:
        if self._runtime.database.engine.name != "sqlite":
            await self._person.memory.leases.run_if_free(api.CHANNEL, self._serve)
            return
        # On one machine a file lock is better than a lease: a kill frees it at once.
        lock = FileLock(self._runtime.settings.home / "locks" / f"telegram-{self.account.user}.lock")
        with suppress(Timeout), lock.acquire(blocking=False):
            await self._serve(lambda: asyncio.sleep(0))

    async def _serve(self, confirm: Confirm) -> None:
        finished = False

        async def answer() -> None:
            nonlocal finished
            await self._keep_up(lambda: self._answer_all(confirm))
            finished = True
            self._news.set()

        async def announce() -> None:
            """It is never cancelled for being done: a message could be on its way."""
            while True:
                self._news.clear()
                await self._keep_up(lambda: self._courier.announce(confirm))
                if finished:
                    return
                await self._news.wait()

        await together([answer(), announce()])

    async def _answer_all(self, confirm: Confirm) -> None:
        # Each reply is out before the next turn: /forget finds no copy in the outbox, and nothing is
        # paid for while Telegram is down.
        await self._courier.flush(confirm)
        while True:
            self._woken.clear()
            if burst := await self.inbox.next():
                self._in_hand = True
                await confirm()
                await self._answering.answer(burst, confirm)
                self.inbox.release(burst)
                self._in_hand = self._apologised = self._warned = False
                await self._courier.flush(confirm)
                await self._answering.update_menu()
            elif self._person.private_chat:  # it is in this worker's memory alone, so the chat stays here
                await self._woken.wait()
                await self._courier.flush(confirm)
            else:
                return

    async def _keep_up(self, work: Callable[[], Awaitable[None]]) -> None:
        """Until it has come to its end."""
        while True:
            try:
                return await work()
            except LeaseLost:
                raise
            except Problem as problem:
                await self._wait_out(problem)
            except Exception:  # one chat's fault must not stop the others
                log.exception("The chat with %s failed", self.account.id)
                await asyncio.sleep(10 * api.PAUSE_SECONDS)

    async def _wait_out(self, problem: Problem) -> None:
        if not self._warned:
            self._warned = True
            log.warning("%s", problem)
        if self._in_hand:
            self.apologise()
        await asyncio.sleep(api.PAUSE_SECONDS)
