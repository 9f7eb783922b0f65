"""Sends a chat's outbox in order, within the flood limits, whatever its turn is doing."""

import asyncio
import logging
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
from assistant.channels.telegram.formatting import messages_for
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
        self, bot: Bot, overall: api.RateLimiter, chat_id: int, person: UserServices, default: Language
    ) -> None:
        self.bot = bot
        self.chat_id = chat_id
        self.delivered = 0
        self._person = person
        self._language = default
        self._unrecorded: int | None = None  # a part that went out while the database could not be told
        self._mailbox = Mailbox(person.memory.database, person.memory.user, api.CHANNEL)
        self._pace, self._overall = api.RateLimiter(api.CHAT_SECONDS), overall
        self._sending = asyncio.Lock()

    @property
    def idle(self) -> bool:
        return self._pace.rested and not self._sending.locked()

    @property
    def held(self) -> bool:
        """Telegram has told us to wait."""
        return self._pace.held

    async def language(self) -> Language:
        self._language = (await self._person.memory.profile.get()).language or self._language
        return self._language

    async def announce(self, confirm: Confirm) -> None:
        if await self._person.memory.notifications.waiting():
            await self._mailbox.take_announcements(lambda events: messages_for(Transcript(events)))
            await self.flush(confirm)

    async def flush(self, confirm: Confirm, unstored: list[Payload] | None = None) -> None:
        """Send all that is in the outbox, and then empty this list."""
        async with self._sending:
            await self._record()
            for part, payload in await self._mailbox.unsent():
                if not await self._send(payload, confirm, part):
                    await self._mailbox.sent(part)
            while unstored:
                await self._send(unstored[0], confirm)
                del unstored[0]

    async def remark(self, problem: Problem) -> None:
        """One try, without the database."""
        with suppress(*api.FAULTS):
            await self._call(
                SendMessage(chat_id=self.chat_id, text=problem.say(self._language), parse_mode=None)
            )
            self.delivered += 1

    async def _record(self) -> None:
        if self._unrecorded is not None:
            await self._mailbox.sent(self._unrecorded)
            self._unrecorded = None

    async def in_passing(self, method: TelegramMethod[bool]) -> bool:
        """Send what can be skipped, if no message would have to wait for it. Raises Telegram's faults."""
        if not self.idle:
            return False
        async with self._sending:
            await self._call(method, seconds=5)
        return True

    async def _call(self, method: TelegramMethod[Any], seconds: int | None = None) -> None:
        await self._wait_for_pace()
        await self._request(method, seconds)

    async def _wait_for_pace(self) -> None:
        await self._pace.wait()
        await self._overall.wait()

    async def _request(self, method: TelegramMethod[Any], seconds: int | None) -> None:
        try:
            await self.bot(method, request_timeout=seconds)
        except TelegramRetryAfter as error:
            self._pace.hold(error.retry_after)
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
                    await self._wait_for_pace()
                    await confirm()  # after the wait, in which another worker may have taken the chat over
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
            if (plainer := await self._plainer(payload)) is None:
                return False
            payload = plainer

    async def _plainer(self, payload: Payload) -> Payload | None:
        """Better plain than lost."""
        if payload.get("photo"):  # a picture can be too large or too long to be a photo
            return payload | {"photo": False}
        if "file" in payload:
            text = say("telegram_not_sent", await self.language(), name=Path(payload["file"]).name)
            return {"text": text, "reply_markup": payload.get("reply_markup")}
        extra = next((name for name in ("entities", "reply_markup") if payload.get(name)), None)
        return payload | {extra: None} if extra else None


def _method(chat_id: int, payload: Payload) -> TelegramMethod[Any] | None:
    fields = {"chat_id": chat_id, "parse_mode": None, "reply_markup": payload.get("reply_markup")}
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
