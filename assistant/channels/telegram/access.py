"""Admits a stranger who has an invitation link, and refuses other strangers and groups."""

import asyncio
import re
import time
from contextlib import suppress

from aiogram import Bot, types

from assistant.channels.telegram import api
from assistant.channels.telegram.messages import topic_of
from assistant.commands.users import link
from assistant.user import incoming
from assistant.user.backend import Backend
from core.events import Notice, Reporter
from core.texts import language_of_app, say
from memory.accounts.access import Access
from memory.sql.database import OWNER

_START = re.compile(r"/start(?:@\w+)?(?:\s+(\S+))?\s*", re.IGNORECASE)
_QUIET_SECONDS = 60  # between two refusals in one chat


class AccessGate:
    def __init__(self, backend: Backend, bot: Bot, limiter: api.RateLimiter, reporter: Reporter) -> None:
        self.access = Access(backend.database, api.CHANNEL, backend.settings.telegram_users)
        self.bot_name = ""
        self._backend = backend
        self._bot = bot
        self._limiter = limiter
        self._reporter = reporter
        self._refusals: asyncio.Queue[tuple[int, int | None, str]] = asyncio.Queue(20)
        self._refused_at: dict[tuple[int, str], float] = {}

    async def run(self) -> None:
        """Sends the refusals. It is a task of its own, so that strangers cannot hold up users."""
        while True:
            chat, topic, text = await self._refusals.get()
            await self._limiter.wait()
            with suppress(*api.FAULTS):
                await self._bot.send_message(chat, text, message_thread_id=topic, parse_mode=None)

    async def offer_pairing(self) -> None:
        code = await self.access.invite(for_owner=True)
        self._reporter.notice("telegram_pair", link=link(self.bot_name, code))

    async def admit(self, message: types.Message, sender: types.User) -> bool:
        """Handle a stranger's private message. True if it held a valid invitation."""
        if not (start := _START.fullmatch(message.text or "")):
            return False
        name = name_of(sender)
        account = start[1] and await self.access.admit(incoming.storable(start[1]), str(sender.id), name)
        if not account:
            if self._refuse(message, sender, "telegram_bad_link" if start[1] else "telegram_by_invitation"):
                self._reporter.notice("telegram_turned_away", id=sender.id)
            return False
        if account.user == OWNER:
            self._reporter.notice("telegram_paired", name=name, id=account.id)
        else:  # a link can be passed on, so the owner hears who used it
            owner = self._backend.reporter(await self._backend.open_user(OWNER))
            await self._backend.notify(
                OWNER, [Notice(owner.say("telegram_joined", name=name, id=account.id))]
            )
        return True

    def refuse_in_group(self, message: types.Message, sender: types.User) -> None:
        """Everyone in a group would read the answer, so neither the model nor memory is used there."""
        text, earlier = message.text or message.caption or "", message.reply_to_message
        replied = earlier and earlier.from_user and earlier.from_user.id == self._bot.id
        if replied or re.search(rf"@{re.escape(self.bot_name)}\b", text, re.IGNORECASE):
            self._refuse(message, sender, "telegram_not_in_groups")

    def _refuse(self, message: types.Message, sender: types.User, key: str) -> bool:
        now = time.monotonic()
        self._refused_at = {each: at for each, at in self._refused_at.items() if now - at < _QUIET_SECONDS}
        if (message.chat.id, key) in self._refused_at or self._refusals.full():
            return False
        self._refused_at[message.chat.id, key] = now
        text = say(key, language_of_app(sender.language_code), id=sender.id, name=self.bot_name)
        self._refusals.put_nowait((message.chat.id, topic_of(message), text))
        return True


def name_of(user: types.User) -> str:
    return " ".join(
        incoming.storable(f"{user.full_name} {f'@{user.username}' if user.username else ''}").split()
    )
