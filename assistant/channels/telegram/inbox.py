"""One user's messages from their arrival to the start of their turn."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from assistant.channels.telegram import api, batching, formatting
from assistant.channels.telegram.messages import Arrival, TelegramMessage
from assistant.commands.table import COMMANDS
from assistant.user import incoming, outages
from core.errors import Problem
from core.redaction import without_keys
from core.waiting import wait_for
from memory.accounts.users import Profile
from memory.queues.mailbox import Mailbox, Payload, Postponed, Received

_LOST = "telegram_lost"  # the excuse that is stored in place of a private message, whose text stays in memory
SHARE_SECONDS = 0.5  # to wait for a private message from the worker that received it
HELD_SECONDS = 30.0


@dataclass(frozen=True)
class Batch:
    """The messages of one turn."""

    number: int
    keys: list[str]
    messages: list[TelegramMessage]
    unstored: bool
    tried: bool  # an earlier try may have ended with the process
    postponed: Postponed | None
    behind: bool  # postponed turns have to be answered first
    told: bool  # one of those is of this topic, so it has been told of the wait

    @property
    def archive_key(self) -> str:
        return f"{api.CHANNEL}:{self.keys[0]}"

    @property
    def command(self) -> str:
        return next((each.command_name for each in self.messages if each.command), "")

    @property
    def has_files(self) -> bool:
        return any(each.upload for each in self.messages)

    @property
    def topic(self) -> int | None:
        return self.messages[0].topic

    def in_topic(self, parts: list[Payload]) -> list[Payload]:
        return formatting.in_topic(parts, self.topic)


class Inbox:
    """`share` hands the other workers a message that is not to be stored."""

    def __init__(
        self, mailbox: Mailbox, profile: Profile, share: Callable[[str, TelegramMessage], Awaitable[None]]
    ) -> None:
        self._mailbox = mailbox
        self._profile = profile
        self._share = share
        self._rate = incoming.MessageRate()
        self._unstored: dict[str, TelegramMessage] = {}
        self._changing = asyncio.Lock()
        self._arrived = asyncio.Event()
        self._last_arrival = time.monotonic()  # after a restart, the rest of an album may be on its way

    async def receive(self, arrivals: Sequence[Arrival]) -> Problem | None:
        """Why some of them were refused, if any were."""
        refusal = None
        async with self._changing:
            try:
                for arrival in arrivals:
                    try:
                        await self._store(arrival)
                    except incoming.TooManyMessages as problem:
                        refusal = problem
            finally:
                self.notice_arrival()
        return refusal

    def notice_arrival(self) -> None:
        self._last_arrival = time.monotonic()
        self._arrived.set()

    def hold(self, key: str, message: TelegramMessage) -> None:
        self._unstored[key] = message
        self.notice_arrival()

    def release(self, batch: Batch) -> None:
        for key in batch.keys:
            self._unstored.pop(key, None)

    def tidy(self) -> None:
        """Drop held messages that another worker has answered. Call it only when none is unanswered."""
        if time.monotonic() - self._last_arrival > HELD_SECONDS:
            self._unstored.clear()

    async def next(self) -> Batch | None:
        """The next turn's messages, once no more seem to be coming. A turn cut short gets the same again.

        New messages go before postponed turns, since they may need no model."""
        shared_by = time.monotonic() + SHARE_SECONDS
        while True:
            async with self._changing:
                self._arrived.clear()
                unanswered = await self._mailbox.unanswered()
                first = next((row for row in unanswered if row.postponed), None)
                if not (rows := [row for row in unanswered if not row.postponed]):
                    return self._batch([first]) if first and await self._is_due(first) else None
                messages = [self._message(row) for row in rows]
                left = shared_by - time.monotonic()
                if left <= 0 or all(message.excuse != _LOST for message in messages):
                    if rows[0].turn:
                        ahead = [row for row in unanswered if row.postponed]
                        return self._batch([row for row in rows if row.turn == rows[0].turn], ahead)
                    count = batching.first_turn(messages)
                    left = self._last_arrival + batching.seconds_to_wait(messages[-1]) - time.monotonic()
                    if count < len(rows) or left <= 0:
                        await self._begin(rows[:count])
                        continue
            await wait_for(self._arrived, left)

    async def _is_due(self, row: Received) -> bool:
        """A stored message cannot be answered while the chat is private."""
        return (
            bool(row.postponed and outages.is_due(row.postponed)) and not (await self._profile.get()).private
        )

    async def _begin(self, rows: Sequence[Received]) -> None:
        if (message := self._message(rows[0])).command == ("private", ""):  # a rerun must not toggle it back
            text = "/private off" if (await self._profile.get()).private else "/private on"
            await self._mailbox.amend(rows[0].key, rows[0].checksum, replace(message, text=text).payload)
        await self._mailbox.begin_turn([row.key for row in rows])

    def _message(self, row: Received) -> TelegramMessage:
        return self._unstored.get(row.key) or TelegramMessage.of(row.payload)

    def _batch(self, rows: Sequence[Received], ahead: Sequence[Received] = ()) -> Batch:
        first, keys, messages = rows[0], [row.key for row in rows], list(map(self._message, rows))
        unstored = any(key in self._unstored for key in keys)
        tried, told = "began" in first.payload, any(row.topic == first.topic for row in ahead)
        return Batch(first.id, keys, messages, unstored, tried, first.postponed, bool(ahead), told)

    async def _store(self, arrival: Arrival) -> None:
        message, checksum = arrival.message, arrival.message.checksum
        waiting = await self._mailbox.unanswered()
        if message.command_name == "private":  # never refused, or the messages after it would be stored
            message = TelegramMessage(message.text, message.date, message.language, topic=message.topic)
        elif all(row.key != arrival.key for row in waiting):
            self._rate.check(arrival.key, arrival.edit_date or message.date or time.time(), len(waiting))
        secret = await self._is_secret(message, waiting)
        if arrival.edits:
            earlier = await self._mailbox.find(arrival.edits)
            # Telegram also reports changes that are not the user's, and may report an edit twice.
            if (earlier and earlier.checksum == checksum) or await self._mailbox.find(arrival.key):
                return
            secret |= earlier is not None and earlier.checksum is None  # it was said in private
            if earlier and earlier.payload and not earlier.turn:
                payload = await self._payload(earlier.key, message, secret)
                if await self._mailbox.amend(earlier.key, None if secret else checksum, payload):
                    await self._mailbox.receive(arrival.key, None)
                    return
            message = message.as_edit(arrival.edit_date)
            if not message.text and not message.excuse:
                return
            if secret and not await self._is_secret(message, waiting):  # as a turn it would be archived
                message = TelegramMessage(excuse="telegram_edited_command", topic=message.topic)
        if secret and await self._mailbox.find(arrival.key):  # a second delivery, perhaps edited since
            return
        payload = await self._payload(arrival.key, message, secret)
        await self._mailbox.receive(arrival.key, payload, None if secret else checksum)
        if arrival.edits and not secret:
            await self._mailbox.set_checksum(arrival.edits, checksum)

    async def _payload(self, key: str, message: TelegramMessage, secret: bool) -> Payload:
        """What to store. A secret reaches every worker's memory before its placeholder is stored."""
        if not secret:
            return message.payload
        self.hold(key, message)
        await self._share(key, message)
        return {"excuse": _LOST, "topic": message.topic}

    async def _is_secret(self, message: TelegramMessage, waiting: Sequence[Received]) -> bool:
        name, argument = message.command or ("", "")
        if name == "private":  # stored, so that the switch survives a restart
            return argument.lower() not in ("", "on", "off")
        if (name in COMMANDS and COMMANDS[name].secret_argument) or without_keys(
            message.text
        ) != message.text:
            return True
        # In this order, because /private changes the profile before it leaves the inbox.
        if any(self._message(row).command_name == "private" for row in waiting):
            return True
        return (await self._profile.get()).private
