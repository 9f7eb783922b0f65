"""Shows a turn while it runs: the answer so far and what the helper is doing, with a button to stop it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from aiogram.exceptions import TelegramBadRequest, TelegramNotFound
from aiogram.methods import SendMessageDraft

from assistant.channels.telegram import api
from assistant.channels.telegram.formatting import draft_of
from assistant.channels.telegram.outbox import Outbox
from core.events import Choice, Event, Notice, Progress, Text
from core.transcript import Transcript
from core.waiting import wait_for

log = logging.getLogger(__name__)
TICK_SECONDS = 0.25
RENEW_SECONDS = 20.0  # Telegram drops a draft after 30
_TYPING_SECONDS = 4.5


class Draft:
    """`ahead` sends at once the notices that open the turn, such as a voice's transcript."""

    def __init__(
        self,
        outbox: Outbox,
        number: int,
        topic: int | None,
        can_stop: bool,
        ahead: Callable[[str], Awaitable[None]] | None,
    ) -> None:
        self.number = number
        self.events: list[Event] = []
        self.finished = asyncio.Event()
        self._outbox = outbox
        self._topic = topic
        self.can_stop = can_stop
        self._ahead = ahead
        self._progress = ""
        self._shown: object = None
        self._renew_at = self._type_at = 0.0
        self._refused = False

    def add(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._progress = event.text
        else:
            self._progress = "" if isinstance(event, Text) else self._progress
            self.events.append(event)

    async def run(self) -> None:
        """Runs until `finished` is set. If cancelled instead, a late draft could linger below the answer."""
        while True:
            await wait_for(self.finished, TICK_SECONDS)  # so a quick command shows no draft at all
            await self._send_ahead()
            if self.finished.is_set():
                return
            try:
                await self._draw()
                await self._type()
            except api.FAULTS:
                continue
            except Exception:  # a failed preview must not fail the turn
                log.exception("A draft could not be shown")
                self._refused = True

    async def _send_ahead(self) -> None:
        while self._ahead and self.events and isinstance(first := self.events[0], Notice):
            if any(isinstance(event, Choice) for event in self.events[1:2]):  # it stays with its buttons
                return
            await self._ahead(first.text)
            del self.events[0]

    async def _draw(self) -> None:
        view = (len(self.events), self._progress, self._outbox.delivered)  # any message erases the draft
        if (
            self._refused
            or not self._outbox.idle
            or (view == self._shown and time.monotonic() < self._renew_at)
        ):
            return
        content = await asyncio.to_thread(draft_of, Transcript(self.events), self._progress)
        fixed = {"chat_id": self._outbox.chat_id, "draft_id": self.number, "parse_mode": None}
        method = SendMessageDraft.model_validate(
            content | fixed | {"can_stop": self.can_stop, "message_thread_id": self._topic}
        )
        try:
            if not self.finished.is_set() and await self._outbox.send_if_idle(method):
                self._shown, self._renew_at = view, time.monotonic() + RENEW_SECONDS
        except (TelegramBadRequest, TelegramNotFound):  # an older Bot API server has no drafts
            self._refused = True

    async def _type(self) -> None:
        """Show "typing", for apps that show no drafts."""
        if time.monotonic() >= self._type_at and not (self.finished.is_set() or self._outbox.held):
            self._type_at = time.monotonic() + _TYPING_SECONDS
            await self._outbox.bot.send_chat_action(
                self._outbox.chat_id, "typing", message_thread_id=self._topic, request_timeout=5
            )
