"""Working memory with no server: windows in the process, locks in files."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from memory.working import Window


class LocalCache:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder
        self._windows: dict[int, Window] = {}
        self._queues: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def get(self, user: int) -> Window | None:
        return self._windows.get(user)

    async def put(self, user: int, window: Window) -> None:
        self._windows[user] = window

    async def drop(self, user: int) -> None:
        self._windows.pop(user, None)

    @asynccontextmanager
    async def lock(self, user: int) -> AsyncIterator[None]:
        # The queue keeps this process's turns in order. The system frees the file lock if we are killed.
        async with self._queues[user]:
            file = FileLock(self._folder / f"user-{user}.lock")
            while True:
                try:
                    file.acquire(blocking=False)
                    break
                except Timeout:
                    await asyncio.sleep(0.05)
            try:
                yield
            finally:
                file.release()

    async def close(self) -> None:
        self._windows.clear()
