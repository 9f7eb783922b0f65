"""The bot: keeps a chat for each user, and hands each update to its chat."""

import asyncio
import logging
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

from aiogram import types
from aiogram.exceptions import (
    TelegramConflictError,
    TelegramNotFound,
    TelegramRetryAfter,
    TelegramUnauthorizedError,
)
from pydantic import ValidationError

from assistant.channels.telegram import api, messages
from assistant.channels.telegram.access import AccessGate, name_of
from assistant.channels.telegram.chat import Chat
from assistant.channels.telegram.messages import Arrival, TelegramMessage
from assistant.channels.telegram.onboarding import menu
from assistant.channels.telegram.polling import Poller
from assistant.channels.telegram.webhook import Webhook
from assistant.user import incoming
from assistant.wiring import Runtime
from core.errors import Problem
from core.events import Reporter
from core.loop import together
from memory import presence
from memory.accounts.access import Identity
from memory.accounts.users import link_accounts
from memory.queues.mailbox import users_with_work
from memory.sql.database import OWNER
from memory.working.pubsub import PubSub

log = logging.getLogger(__name__)


class Telegram:
    def __init__(self, runtime: Runtime, reporter: Reporter) -> None:
        link_accounts(runtime.database, api.CHANNEL, list(runtime.settings.telegram_users))
        self._runtime = runtime
        self._reporter = reporter
        self._bot = api.connect(runtime.settings)
        self._pace = api.RateLimiter(api.BOT_SECONDS)
        self._door = AccessGate(runtime, self._bot, self._pace, reporter)
        self._chats: dict[int, Chat] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._names: dict[int, str] = {}
        self._introduced = asyncio.Event()
        self._admitting = asyncio.Lock()
        self._pairing = False
        settings, name = runtime.settings, runtime.database.name
        self._relay = PubSub(settings.redis_url, name)
        self._source = (
            Webhook(self._bot, settings, name, self._take)
            if settings.telegram_webhook_url
            else Poller(self._bot, name, self._take)
        )
        self.routes = self._source.routes  # for the web server

    async def run(self) -> None:
        try:
            with presence.running(self._runtime.settings.home, "telegram"):
                await together(
                    [
                        self._listen(),
                        self._set_menu(),
                        self._watch(),
                        self._door.run(),
                        self._relay.listen(self._hear),
                    ]
                )
        finally:
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)
            await self._bot.session.close()

    async def _listen(self) -> None:
        trouble = ""
        while True:
            try:
                if not self._introduced.is_set():
                    await self._introduce()
                await self._source.step()
                trouble = ""
            except (TelegramUnauthorizedError, TelegramNotFound):
                raise Problem("telegram_bad_token") from None
            except TelegramRetryAfter as error:
                await asyncio.sleep(error.retry_after)
            except (*api.FAULTS, Problem) as error:
                if (now := _explain(error).say(self._reporter.language)) != trouble:
                    log.warning("%s", trouble := now)
                await asyncio.sleep(api.PAUSE_SECONDS)

    async def _introduce(self) -> None:
        self._door.bot_name = name = (await self._bot.get_me()).username or ""
        await self._door.access.name_bot(name)
        await self._door.access.remove_unlisted()
        self._reporter.notice("telegram_ready", name=name)
        await self._follow_access()
        self._introduced.set()

    async def _set_menu(self) -> None:
        await self._introduced.wait()
        with suppress(*api.FAULTS):  # the bot works without its menu
            await self._bot.set_my_commands(menu("en", owner=False))
            await self._bot.set_my_commands(menu("ru", owner=False), language_code="ru")

    async def _watch(self) -> None:
        await self._introduced.wait()
        while True:
            with suppress(Problem):  # the chats report a database that is down
                await self._follow_access()
                await self._sweep()
            await asyncio.sleep(api.PAUSE_SECONDS)

    async def _follow_access(self) -> None:
        """Open and close chats as people are let in and removed, by this process or by another."""
        async with self._admitting:
            accounts = {int(account.id): account for account in await self._door.access.accounts()}
            for known, chat in list(self._chats.items()):
                if known not in accounts or accounts[known].user != chat.account.user:
                    del self._chats[known]
                    self._tasks[known].cancel()
                    await asyncio.wait([self._tasks[known]])
            for new in accounts.keys() - self._chats.keys():
                self._chats[new] = Chat(self._runtime, self._bot, self._pace, self._relay, accounts[new])
                self._tasks[new] = asyncio.create_task(self._chats[new].run())
                self._names[new] = accounts[new].name
            ownerless = all(account.user != OWNER for account in accounts.values())
            if ownerless and not self._pairing:
                await self._door.offer_pairing()
            self._pairing = ownerless

    async def _sweep(self) -> None:
        """Find what a dead worker has left, or another process has written."""
        busy = await asyncio.to_thread(users_with_work, self._runtime.database, api.CHANNEL)
        for chat in self._chats.values():
            if chat.account.user in busy:
                chat.wake()
            else:
                chat.inbox.tidy()

    def _hear(self, word: dict[str, Any]) -> None:
        if chat := self._chats.get(word["chat"]):
            chat.hear(word)

    async def _take(self, raw: list[dict[str, Any]]) -> None:
        await api.wait_for(self._introduced, api.PAUSE_SECONDS)
        if not self._introduced.is_set():
            raise Problem("telegram_starting")
        updates = list(filter(None, map(_parse, raw)))
        for stop in filter(None, (update.stopped_message_generation for update in updates)):
            if chat := self._chats.get(stop.chat.id):
                await chat.stop(stop.draft_id)
        try:
            await self._store(updates)
        except Problem:
            for message in filter(None, (update.message for update in updates)):
                if chat := self._chats.get(message.chat.id):
                    chat.apologise()
            raise

    async def _store(self, updates: list[types.Update]) -> None:
        await self._follow_access()
        arrivals: dict[Chat, list[Arrival]] = defaultdict(list)
        presses = []
        for update in updates:
            if message := update.message or update.edited_message:
                await self._on_message(update, message, arrivals)
            elif (press := update.callback_query) and (chat := self._chats.get(press.from_user.id)):
                presses.append(press.id)
                if (letter := TelegramMessage(incoming.storable(press.data or ""))).command:
                    arrivals[chat].append(Arrival(f"{self._bot.id}:b{press.id}", letter))
        for chat, arrived in arrivals.items():
            await chat.receive(arrived)
        for query in presses:
            with suppress(*api.FAULTS):
                await self._bot.answer_callback_query(query, request_timeout=5)

    async def _on_message(
        self, update: types.Update, message: types.Message, arrivals: dict[Chat, list[Arrival]]
    ) -> None:
        if (sender := message.from_user) is None:
            return
        if message.chat.type != "private":
            if update.message and sender.id in self._chats:
                self._door.in_group(message, sender)
            return
        if sender.id not in self._chats and update.message and await self._door.knock(message, sender):
            await self._follow_access()
        if not (chat := self._chats.get(sender.id)):
            return
        if (name := name_of(sender)) != self._names[sender.id]:
            await Identity(self._runtime.database, api.CHANNEL, chat.account).set_name(name)
            self._names[sender.id] = name
        try:
            letter = messages.read(message, sender, self._bot.id)
        except Exception as error:  # it would come again at every start, and fail again
            log.warning(
                "Update %s from Telegram could not be read (%s)", update.update_id, type(error).__name__
            )
            letter = TelegramMessage(unread="message")
        if not letter:
            return
        if letter.command_name == "start":  # a link's code is not the user's words
            letter = replace(letter, text="/start")
        key = f"{self._bot.id}:m{message.message_id}"
        if update.message:
            arrivals[chat].append(Arrival(key, letter))
        else:
            arrivals[chat].append(
                Arrival(f"{self._bot.id}:e{update.update_id}", letter, key, message.edit_date or 0)
            )


def _parse(raw: dict[str, Any]) -> types.Update | None:
    """A message of a shape that aiogram does not know becomes one of an unknown kind, and is told so."""
    with suppress(ValidationError):
        return types.Update.model_validate(raw)
    log.warning("Update %s from Telegram could not be read", raw["update_id"])
    if not isinstance(message := raw.get("message"), dict):
        return None
    bare = {name: message.get(name) for name in ("message_id", "date", "chat", "from")}
    with suppress(ValidationError):
        return types.Update.model_validate({"update_id": raw["update_id"], "message": bare})
    return None


def _explain(error: BaseException) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, TelegramConflictError):
        return Problem("telegram_conflict")
    key = "telegram_no_proxy" if isinstance(error, api.PROXY_FAULTS) else "telegram_unreachable"
    return Problem(key, reason=type(error).__name__)
