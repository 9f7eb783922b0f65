"""Sends a chat's outbox in order, within the flood limits, whatever its turn is doing."""

import asyncio
import logging
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiogram import Bot
from aiogram.exceptions import (
    TelegramBadRequest,
    TelegramEntityTooLarge,
    TelegramForbiddenError,
    TelegramRetryAfter,
)
from aiogram.methods import SendDocument, SendMessage, SendPhoto, TelegramMethod
from aiogram.types import BufferedInputFile

from assistant.channels.telegram import api
from assistant.channels.telegram.formatting import in_topic, messages_for
from assistant.user.services import UserServices
from core.errors import Problem
from core.texts import Language, say
from core.transcript import Transcript
from memory.queues.leases import Confirm
from memory.queues.mailbox import Mailbox, Payload

log = logging.getLogger(__name__)
_MOST_BYTES = 50 * 2**20
_UPLOAD_SECONDS = 300


class Outbox:
    def __init__(
        self, bot: Bot, bot_limiter: api.RateLimiter, chat_id: int, user: UserServices, default: Language
    ) -> None:
        self.bot = bot
        self.chat_id = chat_id
        self.delivered = 0
        self.user = user
        self._default_language = default
        self._unrecorded: int | None = None  # a part that went out while the database could not be told
        self.mailbox = Mailbox(user.memory.database, user.memory.user, api.CHANNEL)
        self._chat_limiter, self._bot_limiter = api.RateLimiter(api.CHAT_SECONDS), bot_limiter
        self._sending = asyncio.Lock()

    @property
    def idle(self) -> bool:
        return self._chat_limiter.idle and not self._sending.locked()

    @property
    def held(self) -> bool:
        """Telegram has told us to wait."""
        return self._chat_limiter.held

    @property
    def language(self) -> Language:
        return self.user.language or self._default_language

    async def send_notifications(self, confirm: Confirm) -> None:
        if await self.user.memory.notifications.waiting():
            await self.mailbox.take_notifications(
                lambda events, topic: in_topic(messages_for(Transcript(events)), topic)
            )
            await self.flush(confirm)

    async def flush(self, confirm: Confirm, unstored: list[Payload] | None = None) -> None:
        """Send the stored messages, and then the `unstored` ones, removing each from that list."""
        async with self._sending:
            await self._record()
            for part, payload in await self.mailbox.unsent():
                if not await self._send(payload, confirm, part):
                    await self.mailbox.sent(part)
            while unstored:
                await self._send(unstored[0], confirm)
                del unstored[0]

    async def send_problem(self, problem: Problem, topic: int | None) -> None:
        """Try once, bypassing the stored outbox, since the database may be down."""
        with suppress(*api.FAULTS):
            await self._wait_for_limits()
            text = problem.say(self.language)
            message = SendMessage(chat_id=self.chat_id, message_thread_id=topic, text=text, parse_mode=None)
            try:
                await self._request(message, None)
            except TelegramBadRequest:  # its topic has been deleted
                await self._request(message.model_copy(update={"message_thread_id": None}), None)
            self.delivered += 1

    async def _record(self) -> None:
        if self._unrecorded is not None:
            await self.mailbox.sent(self._unrecorded)
            self._unrecorded = None

    async def send_if_idle(self, method: TelegramMethod[bool]) -> bool:
        """Send something optional, unless a message would have to wait for it. Raises Telegram's faults."""
        if not self.idle:
            return False
        async with self._sending:
            await self._wait_for_limits()
            await self._request(method, seconds=5)
        return True

    async def _wait_for_limits(self) -> None:
        await self._chat_limiter.wait()
        await self._bot_limiter.wait()

    async def _request(self, method: TelegramMethod[Any], seconds: int | None) -> None:
        try:
            await self.bot(method, request_timeout=seconds)
        except TelegramRetryAfter as error:
            self._chat_limiter.hold(error.retry_after)
            raise

    async def _deliver(self, method: TelegramMethod[Any], part: int | None) -> None:
        await self._request(method, None if isinstance(method, SendMessage) else _UPLOAD_SECONDS)
        self.delivered += 1
        self._unrecorded = part
        await self._record()

    async def _send(self, payload: Payload, confirm: Confirm, part: int | None = None) -> bool:
        """`part` is its row in the outbox, which goes once it is delivered. False if it never can be."""
        while True:
            try:
                method = await asyncio.to_thread(_method, self.chat_id, payload)
                if method:
                    await self._wait_for_limits()
                    await confirm()  # after the wait, in which another worker may have taken the chat over
                    if part and not await self.mailbox.is_unsent(part):  # forgotten while Telegram was down
                        return False
                    # Stopped between sending and recording, the bot would send it again at its next start.
                    await api.finish_before_stopping(self._deliver(method, part))
                    return True
                reason = "the file is missing or too large"
            except TelegramRetryAfter:
                continue
            except TelegramForbiddenError:
                log.warning("A message to %s was dropped: they have blocked the bot", self.chat_id)
                return False
            except (TelegramBadRequest, TelegramEntityTooLarge) as error:
                reason = error.message
            except api.FAULTS as error:
                log.warning("A reply could not be sent yet (%s)", type(error).__name__)
                await asyncio.sleep(api.PAUSE_SECONDS)
                continue
            log.warning("Telegram did not take a message to %s: %s", self.chat_id, reason)
            if (simpler := self._simplified(payload, reason)) is None:
                return False
            if payload.get("message_thread_id") and not simpler.get("message_thread_id"):
                await self.user.memory.confirmations.pass_over()  # an "ok" to it is no yes in the main chat
            payload = simpler

    def _simplified(self, payload: Payload, reason: str) -> Payload | None:
        """A simpler form of a message that Telegram refused, or None if there is none."""
        topic = payload.get("message_thread_id")
        if topic and re.search("thread|topic", reason, re.IGNORECASE):  # deleted or closed meanwhile
            return payload | {"message_thread_id": None}
        if payload.get("photo"):  # a picture can be too large or too long to be a photo
            return payload | {"photo": False}
        if "file" in payload:
            text = say("telegram_not_sent", self.language, name=Path(payload["file"]).name)
            return {"text": text, "reply_markup": payload.get("reply_markup"), "message_thread_id": topic}
        extra = next(
            (name for name in ("entities", "reply_markup", "message_thread_id") if payload.get(name)), None
        )
        return payload | {extra: None} if extra else None


def _method(chat_id: int, payload: Payload) -> TelegramMethod[Any] | None:
    fields = {"chat_id": chat_id, "parse_mode": None, "reply_markup": payload.get("reply_markup")}
    fields["message_thread_id"] = payload.get("message_thread_id")
    if "file" not in payload:
        # Telegram would fetch a preview of any link, and a planted link could carry private words out.
        return SendMessage.model_validate(payload | fields | {"link_preview_options": {"is_disabled": True}})
    path = Path(payload["file"])
    try:
        if not 0 < path.stat().st_size <= _MOST_BYTES:
            return None
        file = BufferedInputFile(path.read_bytes(), path.name)
    except OSError:
        return None
    fields["caption"] = payload["caption"]
    if payload["photo"]:
        return SendPhoto.model_validate(fields | {"photo": file})
    return SendDocument.model_validate(fields | {"document": file})
