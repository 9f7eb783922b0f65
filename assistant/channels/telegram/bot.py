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
from assistant.user.backend import Backend
from core.errors import Problem
from core.events import Reporter
from core.loop import together
from core.waiting import cancel_all, wait_for
from memory import presence
from memory.accounts.users import link_accounts
from memory.queues.mailbox import users_with_work
from memory.sql.database import OWNER
from memory.working.pubsub import PubSub

log = logging.getLogger(__name__)


class TelegramChannel:
    def __init__(self, backend: Backend, reporter: Reporter) -> None:
        link_accounts(backend.database, api.CHANNEL, list(backend.settings.telegram_users))
        self._backend = backend
        self._reporter = reporter
        self._bot = api.connect(backend.settings)
        self._limiter = api.RateLimiter(api.BOT_SECONDS)
        self._gate = AccessGate(backend, self._bot, self._limiter, reporter)
        self._chats: dict[int, Chat] = {}
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._ready = asyncio.Event()
        self._syncing = asyncio.Lock()
        self._alone = asyncio.Lock()
        self._pairing = False
        settings, name = backend.settings, backend.database.name
        self._pubsub = PubSub(settings.redis_url, name)
        self._source = (
            Webhook(self._bot, settings, name, self._receive)
            if settings.telegram_webhook_url
            else Poller(self._bot, name, self._receive)
        )
        self.routes = self._source.routes  # for the web server

    async def run(self) -> None:
        try:
            with presence.running(self._backend.settings.home, "telegram"):
                await together(
                    [
                        self._listen(),
                        self._set_menu(),
                        self._watch(),
                        self._gate.run(),
                        self._pubsub.listen(self._on_signal),
                    ]
                )
        finally:
            await cancel_all(self._tasks.values())
            await self._bot.session.close()

    async def _listen(self) -> None:
        last_warning = ""
        while True:
            try:
                if not self._ready.is_set():
                    await self._start_up()
                await self._source.step()
                last_warning = ""
            except (TelegramUnauthorizedError, TelegramNotFound):
                raise Problem("telegram_bad_token") from None
            except TelegramRetryAfter as error:
                await asyncio.sleep(error.retry_after)
            except (*api.FAULTS, Problem) as error:
                if (now := _explain(error).say(self._reporter.language)) != last_warning:
                    log.warning("%s", last_warning := now)
                await asyncio.sleep(api.PAUSE_SECONDS)

    async def _start_up(self) -> None:
        self._gate.bot_name = name = (await self._bot.get_me()).username or ""
        await self._gate.access.name_bot(name)
        await self._gate.access.remove_unlisted()
        self._reporter.notice("telegram_ready", name=name)
        await self._sync_chats()
        self._ready.set()

    async def _set_menu(self) -> None:
        await self._ready.wait()
        with suppress(*api.FAULTS):  # the bot works without its menu
            await self._bot.set_my_commands(menu("en", owner=False))
            await self._bot.set_my_commands(menu("ru", owner=False), language_code="ru")

    async def _watch(self) -> None:
        await self._ready.wait()
        while True:
            with suppress(Problem):  # the chats report a database that is down
                await self._sync_chats()
                await self._wake_busy_chats()
            await asyncio.sleep(api.PAUSE_SECONDS)

    async def _sync_chats(self) -> None:
        """Open and close chats as people are let in and removed, by this process or by another."""
        async with self._syncing:
            accounts = {int(account.id): account for account in await self._gate.access.accounts()}
            for known, chat in list(self._chats.items()):
                if known not in accounts or accounts[known].user != chat.account.user:
                    del self._chats[known]
                    self._tasks[known].cancel()
                    await asyncio.wait([self._tasks[known]])
            for new in accounts.keys() - self._chats.keys():
                user = await self._backend.open_user(accounts[new].user)
                self._chats[new] = Chat(
                    self._backend, user, self._bot, self._limiter, self._pubsub, accounts[new], self._alone
                )
                self._tasks[new] = asyncio.create_task(self._chats[new].run())
            ownerless = all(account.user != OWNER for account in accounts.values())
            if ownerless and not self._pairing:
                await self._gate.offer_pairing()
            self._pairing = ownerless

    async def _wake_busy_chats(self) -> None:
        """Pick up work that a dead worker left, or that another process queued."""
        busy = await asyncio.to_thread(users_with_work, self._backend.database, api.CHANNEL)
        for chat in self._chats.values():
            if chat.account.user in busy:
                chat.wake()
            else:
                chat.inbox.tidy()

    def _on_signal(self, signal: dict[str, Any]) -> None:
        if chat := self._chats.get(signal["chat"]):
            chat.on_signal(signal)

    async def _receive(self, raw: list[dict[str, Any]]) -> None:
        await wait_for(self._ready, api.PAUSE_SECONDS)
        if not self._ready.is_set():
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
                    chat.report_outage(messages.topic_of(message))
            raise

    async def _store(self, updates: list[types.Update]) -> None:
        await self._sync_chats()
        arrivals: dict[Chat, list[Arrival]] = defaultdict(list)
        presses = []
        for update in updates:
            if message := update.message or update.edited_message:
                await self._on_message(update, message, arrivals)
            elif (press := update.callback_query) and (chat := self._chats.get(press.from_user.id)):
                presses.append(press.id)
                if (parsed := TelegramMessage(incoming.storable(press.data or ""))).command:
                    parsed = replace(parsed, topic=messages.topic_of(press.message))
                    arrivals[chat].append(Arrival(f"{self._bot.id}:b{press.id}", parsed))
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
                self._gate.refuse_in_group(message, sender)
            return
        if sender.id not in self._chats and update.message and await self._gate.admit(message, sender):
            await self._sync_chats()
        if not (chat := self._chats.get(sender.id)):
            return
        await chat.set_name(name_of(sender))
        try:
            parsed = messages.read(message, sender, self._bot.id)
        except Exception as error:  # it would come again at every start, and fail again
            log.warning(
                "Update %s from Telegram could not be read (%s)", update.update_id, type(error).__name__
            )
            parsed = TelegramMessage(unread="message")
        if not parsed:
            return
        parsed = replace(parsed, topic=messages.topic_of(message))
        if parsed.command_name == "start":  # an invitation code must not be stored
            parsed = replace(parsed, text="/start")
        key = f"{self._bot.id}:m{message.message_id}"
        if update.message:
            arrivals[chat].append(Arrival(key, parsed))
        else:
            arrivals[chat].append(
                Arrival(f"{self._bot.id}:e{update.update_id}", parsed, key, message.edit_date or 0)
            )


def _parse(raw: dict[str, Any]) -> types.Update | None:
    """A message that aiogram cannot parse is kept without its content, so that its sender gets a reply."""
    with suppress(ValidationError):
        return types.Update.model_validate(raw)
    log.warning("Update %s from Telegram could not be read", raw["update_id"])
    if not isinstance(message := raw.get("message"), dict):
        return None
    kept = ("message_id", "date", "chat", "from", "message_thread_id", "is_topic_message")
    bare = {name: message.get(name) for name in kept}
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
