"""The chat through pipes: a message on each line in, and an answer for each out."""

import asyncio
import json
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack

from assistant import dispatch
from assistant.channels.terminal.output import Status, print_json, printable
from assistant.user.context import Incoming
from assistant.wiring import Runtime
from core.events import Failure, Progress
from core.texts import say
from core.transcript import Transcript

_IDLE_SECONDS = 1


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


async def take_turn(runtime: Runtime, incoming: Incoming, status: Status) -> Transcript:
    transcript = Transcript()
    async for event in dispatch.reply(runtime, incoming):
        transcript.add(event)
        if isinstance(event, Progress):
            status(event)
    status.clear()
    return transcript


async def chat(runtime: Runtime, as_json: bool, status: Status) -> None:
    async for line in input_lines() if as_json else _lines_with_reminders(runtime):
        text = _json_string(line) if as_json else line
        if text is None:
            transcript = Transcript([Failure(say("line_not_json", runtime.settings.language))])
        else:
            transcript = await take_turn(runtime, Incoming(text), status)
        if as_json:
            print_json(text=str(transcript), failed=bool(transcript.failure))
        else:
            print(printable(str(transcript)), flush=True)


async def _lines_with_reminders(runtime: Runtime) -> AsyncIterator[str]:
    """Reminders start once the input is left open and idle, so that a batch job does not swallow them."""
    lines, started = input_lines(), False
    async with AsyncExitStack() as stack:
        while True:
            line = asyncio.ensure_future(anext(lines, ""))
            if not started and not (await asyncio.wait([line], timeout=_IDLE_SECONDS))[0]:
                from assistant.channels.terminal.interactive import delivering_reminders

                await stack.enter_async_context(delivering_reminders(runtime))
                started = True
            if not await line:
                return
            yield line.result()


def _json_string(line: str) -> str | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, str) else None
