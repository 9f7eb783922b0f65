"""Waiting for events and tasks."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")


async def wait_for(event: asyncio.Event, seconds: float) -> bool:
    """False if the time ran out before it was set."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):  # in Python 3.11, asyncio.wait_for can swallow a cancellation
            await event.wait()
    return event.is_set()


def is_cancelled() -> bool:
    """For a loop around a library that may swallow the cancellation, as redis does through `wait_for`."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())


async def cancel_all(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Cancel them, and wait until they have ended."""
    tasks = list(tasks)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


@asynccontextmanager
async def running(*jobs: Coroutine[Any, Any, T]) -> AsyncIterator[list[asyncio.Task[T]]]:
    """Runs the jobs beside the block, and cancels those that outlast it."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        yield tasks
    finally:
        await cancel_all(tasks)


async def wait_despite_cancellation(task: asyncio.Future[Any]) -> None:
    """For clean-up after a cancellation, which each task above this one repeats."""
    while not task.done():
        with suppress(asyncio.CancelledError):
            await asyncio.wait([task])
