"""Tells a message that kills the process from one that was only there when it died."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from assistant.channels.telegram import api
from assistant.channels.telegram.inbox import Batch
from core.errors import Problem
from memory.queues.tries import Deaths, Tries

ALONE_SECONDS = 30.0  # how long other chats hold back for a suspect
_MOST_DEATHS = 10  # whatever the turn seemed to be doing: it may work while it waits for a model


class CrashGuard:
    """One for each chat. `alone` is shared by the chats of a process, and held while a suspect runs."""

    def __init__(self, tries: Tries, alone: asyncio.Lock) -> None:
        self._tries = tries
        self._alone = alone
        self._survived: int | None = None  # a try whose end the database could not be told of

    async def deaths(self, batch: Batch) -> Deaths:
        await self._record()
        return await self._tries.count(batch.number, batch.archive_key) if batch.tried else Deaths()

    @asynccontextmanager
    async def trying(self, batch: Batch, deaths: Deaths) -> AsyncIterator[None]:
        """A suspect runs alone, so that its next death is not put down to another message."""
        if not deaths.at_work and self._alone.locked():
            with suppress(TimeoutError):
                async with asyncio.timeout(ALONE_SECONDS), self._alone:
                    pass
        async with self._alone if deaths.at_work else asyncio.Lock():
            try:
                await api.finish_before_stopping(self._tries.begin(batch.number))
                yield
            except BaseException:  # a stop or a fault. A turn that ends well has cleared its own row.
                self._survived = batch.number
                with suppress(Problem):
                    await api.finish_before_stopping(self._record())
                raise

    async def _record(self) -> None:
        if self._survived is not None:
            await self._tries.end(self._survived)
            self._survived = None


def is_fatal(batch: Batch, deaths: Deaths) -> bool:
    """Files and commands set readers to work. Plain words are seldom to blame, and get one more try."""
    return deaths.at_work >= (2 if batch.has_files or batch.command else 3) or deaths.total >= _MOST_DEATHS
