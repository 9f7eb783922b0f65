"""Asks Telegram for updates. One is stored before it is confirmed, which aiogram's own loop does not do."""

from aiogram import Bot
from aiogram.exceptions import TelegramConflictError

from assistant.channels.telegram import api, webhook

_POLL_SECONDS = 25


class Poller:
    routes = ()

    def __init__(self, bot: Bot, installation: str, receive: api.Receive) -> None:
        self._bot = bot
        self._installation = installation
        self._receive = receive
        self._offset: int | None = None

    async def step(self) -> None:
        poll = api.GetRawUpdates(offset=self._offset, timeout=_POLL_SECONDS, allowed_updates=api.UPDATES)
        try:
            updates = await self._bot(poll, request_timeout=_POLL_SECONDS + 15)
        except TelegramConflictError:
            if await webhook.remove_if_ours(self._bot, self._installation):
                return
            raise
        if updates:
            await self._receive(updates)
        # After a quiet week the numbers start anywhere, and an old offset could confirm new updates unseen.
        self._offset = updates[-1]["update_id"] + 1 if updates else None
