"""The bill at the rhythm of a real messenger chat, from real processes whose clock is moved."""

import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.cost.chats import Bill, Chat, bill_of, settings_for
from benchmarks.cost.peer import Peer, PipedChat
from benchmarks.cost.provider import Provider

TURNS, SIZES = 300, (30, 110)
MESSAGES_A_MONTH = 30 * 30
# The share of the pauses, and their least and most seconds.
_PAUSES = ((0.37, 15, 300), (0.37, 300, 3600), (0.26, 3600, 12 * 3600))
_PEER_IDLE = 16 * 60  # nanobot compacts a chat after 15 idle minutes, and looks every minute
_CHAT = """
import asyncio, json, sys
from assistant import Assistant

async def main():
    async with Assistant() as bot:
        user = (getattr(bot._runtime, "user", None) or bot._runtime.person)()  # by either version's name
        while line := await asyncio.to_thread(sys.stdin.readline):
            answer = await bot.ask(json.loads(line))
            await user.finish_work()
            print(json.dumps(answer), flush=True)

asyncio.run(main())
"""


def pauses(turns: int) -> list[float]:
    """Seconds before each message, spread evenly on a log scale within each band."""
    dice = random.Random(0)
    found = [
        least * (most / least) ** dice.random()
        for share, least, most in _PAUSES
        for _ in range(round(share * turns))
    ]
    dice.shuffle(found)
    return found


class MovedClock:
    """The stand-in's clock, and through libfaketime that of the processes with this `environment`."""

    def __init__(self, api: Provider, folder: Path) -> None:
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
        if library is None:
            raise SystemExit("`rhythm` needs libfaketime: apt install faketime")
        self._api, self._file = api, folder / "clock"
        self._start = datetime.now(UTC).replace(hour=8, minute=0).timestamp() + 86_400 - api.seconds
        self.environment = {
            "LD_PRELOAD": str(library),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",  # or threaded Python crawls
        }
        self.move(0)

    def move(self, seconds: float) -> None:
        self._api.seconds += seconds
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{self._start + self._api.seconds - time.time():+.0f}\n")
        draft.replace(self._file)


@contextmanager
def _chatting(python: Path, folder: Path, environment: dict[str, str]) -> Iterator[PipedChat]:
    pipe = subprocess.PIPE
    with subprocess.Popen([python, "-c", _CHAT], env=environment, cwd=folder, stdin=pipe, stdout=pipe) as bot:
        yield PipedChat(bot)


def our_bill(api: Provider, python: Path, folder: Path, environment: dict[str, str], chat: Chat) -> Bill:
    """Of whichever version of Zapiski that Python has."""
    clock, first = MovedClock(api, folder), len(api.bills)
    with _chatting(python, folder, environment | clock.environment | settings_for(api, folder)) as talk:
        for pause, (text, api.answer) in zip(pauses(len(chat)), chat, strict=True):
            clock.move(pause)
            talk.say(text)
    return bill_of(api, first)


def peers_bill(api: Provider, peer: Peer, folder: Path, chat: Chat) -> Bill:
    clock = MovedClock(api, folder)
    peer.environment |= clock.environment
    with peer.chatting() as talk:
        first = len(api.bills)
        api.server.expire_cache()
        for pause, (text, api.answer) in zip(pauses(len(chat)), chat, strict=True):
            clock.move(min(pause, _PEER_IDLE))
            if pause > _PEER_IDLE:
                talk.say(None)
                clock.move(pause - _PEER_IDLE)
            talk.say(text)
    return bill_of(api, first)
