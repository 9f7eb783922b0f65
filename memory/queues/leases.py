"""Leases on background work, so that two processes do not pay for the same work."""

import asyncio
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from functools import partial

from core import clock
from core.errors import Problem
from memory.sql.schema import jobs
from memory.sql.store import Rows, Store, writes

LEASE_SECONDS = 12.0  # how long a killed process holds up its work
Confirm = Callable[[], Awaitable[None]]


class LeaseLost(Exception):
    """The lease expired, and another process holds it now."""


class Leases(Store):
    @asynccontextmanager
    async def lease(self, kind: str) -> AsyncIterator[None]:
        """Wait for the lease to be free, and hold it."""
        holder = uuid.uuid4().hex
        while not await self._claim(kind, holder):  # noqa: ASYNC110 (the holder may be another process)
            await asyncio.sleep(0.2)
        renewal = asyncio.create_task(self._renew(kind, holder))
        try:
            yield
        finally:
            renewal.cancel()
            await self._let_go(kind, holder)

    async def run_if_free(self, kind: str, work: Callable[[Confirm], Awaitable[None]]) -> None:
        """For work that must never be done twice. If the lease is lost, it is cancelled with `LeaseLost`.

        It is given a check to await before each step that cannot be taken back."""
        holder = uuid.uuid4().hex
        if not await self._claim(kind, holder):
            return
        confirm = partial(self._extend, kind, holder)
        working = asyncio.ensure_future(work(confirm))
        try:
            while not (await asyncio.wait([working], timeout=LEASE_SECONDS / 3))[0]:
                with suppress(Problem):
                    await confirm()
            working.result()
        finally:
            working.cancel()
            await asyncio.gather(working, return_exceptions=True)
            await self._let_go(kind, holder)

    async def _let_go(self, kind: str, holder: str) -> None:
        with suppress(Problem):  # the lease expires by itself, and this error would hide a cancellation
            await asyncio.shield(self._release(kind, holder))

    async def _renew(self, kind: str, holder: str) -> None:
        while True:
            await asyncio.sleep(LEASE_SECONDS / 3)
            with suppress(Problem):  # the work itself will report a database that is down
                await self._claim(kind, holder)

    @writes
    def _claim(self, db: Rows, kind: str, holder: str) -> bool:
        lease = db.first(jobs, jobs.c.kind == kind)
        # One that runs too far ahead was left before the clock was set back.
        if lease and lease.holder != holder and clock.now() < lease.leased_until <= _expiry() + clock.JUMP:
            return False
        db.remove(jobs, jobs.c.kind == kind)
        db.add(jobs, kind=kind, holder=holder, leased_until=_expiry())
        return True

    @writes
    def _extend(self, db: Rows, kind: str, holder: str) -> None:
        if not db.change(jobs, jobs.c.kind == kind, jobs.c.holder == holder, leased_until=_expiry()):
            raise LeaseLost

    @writes
    def _release(self, db: Rows, kind: str, holder: str) -> None:
        db.remove(jobs, jobs.c.kind == kind, jobs.c.holder == holder)


def _expiry() -> datetime:
    return clock.now() + timedelta(seconds=LEASE_SECONDS)
