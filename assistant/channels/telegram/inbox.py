"""One user's messages from their arrival to the start of their turn."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from assistant.channels.telegram import api, batching
from assistant.channels.telegram.messages import Arrival, TelegramMessage
from assistant.user import incoming
from core.errors import Problem
from core.redaction import without_keys
from memory.accounts.users import Profile
from memory.queues.mailbox import Mailbox, Payload, Received

_STUB: Payload = {"excuse": "telegram_lost"}  # stands on the disk for a message that must not
_LOST = TelegramMessage.of(_STUB)
RELAY_SECONDS = 0.5  # for such a message to come from the worker that received it
HELD_SECONDS = 30.0


@dataclass(frozen=True)
class Batch:
    """The messages of one turn."""

    number: int
    keys: list[str]
    letters: list[TelegramMessage]
    off_record: bool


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

    def hold(self, key: str, letter: TelegramMessage) -> None:
        self._unstored[key] = letter
        self.notice_arrival()

    def release(self, burst: Batch) -> None:
        for key in burst.keys:
            self._unstored.pop(key, None)

    def tidy(self) -> None:
        """For when nothing is unanswered: what is still held, another worker has dealt with."""
        if time.monotonic() - self._last_arrival > HELD_SECONDS:
            self._unstored.clear()

    async def next(self) -> Batch | None:
        """The next turn's messages, once no more seem to be coming. A turn cut short gets the same again."""
        relayed_by = time.monotonic() + RELAY_SECONDS
        while True:
            async with self._changing:
                self._arrived.clear()
                if not (rows := await self._mailbox.unanswered()):
                    return None
                letters = [self._letter(row) for row in rows]
                left = relayed_by - time.monotonic()
                if left <= 0 or _LOST not in letters:
                    if rows[0].turn:
                        return self._burst([row for row in rows if row.turn == rows[0].turn])
                    count = batching.first_turn(letters)
                    left = self._last_arrival + batching.patience(letters[-1]) - time.monotonic()
                    if count < len(rows) or left <= 0:
                        await self._begin(rows[:count])
                        continue
            await api.wait_for(self._arrived, left)

    async def _begin(self, rows: Sequence[Received]) -> None:
        if (letter := self._letter(rows[0])).command == ("private", ""):  # run twice, it would switch back
            text = "/private off" if (await self._profile.get()).private else "/private on"
            await self._mailbox.amend(rows[0].key, rows[0].checksum, replace(letter, text=text).payload)
        await self._mailbox.begin_turn([row.key for row in rows])

    def _letter(self, row: Received) -> TelegramMessage:
        return self._unstored.get(row.key) or TelegramMessage.of(row.payload)

    def _burst(self, rows: Sequence[Received]) -> Batch:
        keys = [row.key for row in rows]
        return Batch(rows[0].id, keys, list(map(self._letter, rows)), any(k in self._unstored for k in keys))

    async def _store(self, arrival: Arrival) -> None:
        letter, checksum = arrival.letter, arrival.letter.checksum
        waiting = await self._mailbox.unanswered()
        if letter.command_name == "private":  # never refused: what follows it would be stored
            letter = TelegramMessage(letter.text, letter.date, letter.language)
        elif all(row.key != arrival.key for row in waiting):
            self._rate.check(arrival.key, arrival.edit_date or letter.date or time.time(), len(waiting))
        secret = await self._is_secret(letter, waiting)
        if arrival.edits:
            earlier = await self._mailbox.find(arrival.edits)
            # Telegram also reports changes that are not the user's, and may report an edit twice.
            if (earlier and earlier.checksum == checksum) or await self._mailbox.find(arrival.key):
                return
            secret |= earlier is not None and earlier.checksum is None  # it was said in private
            if earlier and earlier.payload and not earlier.turn:
                payload = await self._payload(earlier.key, letter, secret)
                if await self._mailbox.amend(earlier.key, None if secret else checksum, payload):
                    await self._mailbox.receive(arrival.key, None)
                    return
            letter = letter.as_edit(arrival.edit_date)
            if not letter.text and not letter.excuse:
                return
            if secret and not await self._is_secret(letter, waiting):  # as a turn it would be archived
                letter = TelegramMessage(excuse="telegram_edited_command")
        if secret and await self._mailbox.find(arrival.key):  # a second delivery, perhaps edited since
            return
        payload = await self._payload(arrival.key, letter, secret)
        await self._mailbox.receive(arrival.key, payload, None if secret else checksum)
        if arrival.edits and not secret:
            await self._mailbox.set_checksum(arrival.edits, checksum)

    async def _payload(self, key: str, letter: TelegramMessage, secret: bool) -> Payload:
        """What goes on the disk. A secret is in every worker's memory before its stub can be seen."""
        if not secret:
            return letter.payload
        self.hold(key, letter)
        await self._share(key, letter)
        return _STUB

    async def _is_secret(self, letter: TelegramMessage, waiting: Sequence[Received]) -> bool:
        name, argument = letter.command or ("", "")
        if name == "private":  # it has to be kept, since what follows it must not be
            return argument.lower() not in ("", "on", "off")
        if name in ("forget", "mcp") or without_keys(letter.text) != letter.text:
            return True
        # In this order, because /private changes the profile before it leaves the inbox.
        if any(self._letter(row).command_name == "private" for row in waiting):
            return True
        return (await self._profile.get()).private
