"""`zapiski chat`: the terminal channel, with the scheduler beside it so that reminders go off."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack

from assistant.channels.terminal import pipe
from assistant.channels.terminal.output import Status
from assistant.user.backend import Backend
from assistant.wiring import Runtime
from core.waiting import running
from memory.sql.database import OWNER
from tools.planner.planner import Planner

_IDLE_SECONDS = 1


async def chat(runtime: Runtime, as_json: bool, status: Status) -> None:
    backend = runtime.backend
    if as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        await pipe.chat(backend, pipe.input_lines() if as_json else _lines(backend), as_json, status)
        return
    from assistant.channels.terminal import interactive

    async with delivering_reminders(backend):
        await interactive.chat(backend)
    user = await backend.open_user(OWNER)
    planner = Planner(user.memory, backend.reporter(user))
    if await planner.reminders.active() and (warning := planner.warn_if_undelivered()):
        print(warning)


def delivering_reminders(backend: Backend) -> AbstractAsyncContextManager[object]:
    from assistant.background import scheduler
    from assistant.channels.terminal.interactive import print_notifications

    return running(scheduler.run(backend, owner_only=True), print_notifications(backend))


async def _lines(backend: Backend) -> AsyncIterator[str]:
    """Reminders start once the input is left open and idle, so that a batch job does not swallow them."""
    lines, started = pipe.input_lines(), False
    async with AsyncExitStack() as stack:
        while True:
            line = asyncio.ensure_future(anext(lines, ""))
            if not started and not (await asyncio.wait([line], timeout=_IDLE_SECONDS))[0]:
                await stack.enter_async_context(delivering_reminders(backend))
                started = True
            if not await line:
                return
            yield line.result()
