"""The chat through pipes: a message on each line in, and an answer for each out."""

import asyncio
import json
import sys
import threading
from collections.abc import AsyncIterator

from assistant.channels.terminal.output import Status, plain, print_json
from assistant.user.backend import Backend
from assistant.user.incoming import Incoming
from core.events import Failure
from core.texts import say
from core.transcript import Transcript
from memory.sql.database import OWNER


async def input_lines() -> AsyncIterator[str]:
    """The lines of standard input that are not blank."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        # Its own file object, on a daemon thread, so that a blocked read never holds up the exit.
        with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
            for line in stream:
                loop.call_soon_threadsafe(lines.put_nowait, line)
        loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        if text := line.decode("utf-8-sig", "replace").strip():
            yield text


async def take_turn(backend: Backend, incoming: Incoming, status: Status) -> Transcript:
    transcript = await backend.take_turn(incoming, OWNER, status.show_progress)
    status.clear()
    return transcript


async def chat(backend: Backend, lines: AsyncIterator[str], as_json: bool, status: Status) -> None:
    async for line in lines:
        text = _json_string(line) if as_json else line
        if text is None:
            transcript = Transcript([Failure(say("line_not_json", backend.settings.language))])
        else:
            transcript = await take_turn(backend, Incoming(text), status)
        if as_json:
            print_json(text=str(transcript), failed=bool(transcript.failure))
        else:
            print(plain(transcript), flush=True)


def _json_string(line: str) -> str | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, str) else None
