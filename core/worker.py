"""Runs one background job at a time, and again if it was asked for meanwhile."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextvars import Context

from core.errors import Problem
from core.events import SILENT, Reporter
from core.texts import for_guest

log = logging.getLogger(__name__)
RETRY_SECONDS = 10.0


class Worker:
    def __init__(
        self, name: str, job: Callable[[Reporter], Awaitable[None]], retried: type[Problem] | None = None
    ) -> None:
        """After a problem of the `retried` type, the job is run again now and then."""
        self._retried = retried
        self._retry: asyncio.TimerHandle | None = None
        self._name = name
        self._job = job
        self._task: asyncio.Task[None] | None = None
        self._requested = False
        self._reporter = SILENT
        self.language = SILENT.language  # of the job's progress messages
        self.problem: Problem | None = None  # from the latest run
        self.times_asked = 0

    def start(self) -> None:
        self._requested = True
        self.times_asked += 1
        if self._task is None or self._task.done():
            context = Context()  # empty, to keep the job out of the turn's trace
            context.run(for_guest.set, for_guest.get())
            self._task = asyncio.create_task(self._run(), context=context)

    async def wait(self, reporter: Reporter = SILENT, seconds: float | None = None) -> bool:
        """Show the job's progress until it ends. False if it is still going."""
        if self._task is None:
            return True
        self._reporter = reporter
        if reporter is not SILENT:
            self.language = reporter.language
        try:
            done, _ = await asyncio.wait([self._task], timeout=seconds)
        finally:
            self._reporter = SILENT
        return bool(done)

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await self.wait()
        if self._retry:
            self._retry.cancel()

    async def _run(self) -> None:
        while self._requested:
            self._requested = False
            if self._retry:
                self._retry.cancel()
            before, self.problem = self.problem, None
            try:
                await self._job(Reporter(self.language, lambda event: self._reporter.emit(event)))
            except Problem as problem:
                self.problem = problem
                if self._retried and isinstance(problem, self._retried):  # which the user is told of
                    self._retry = asyncio.get_running_loop().call_later(RETRY_SECONDS, self.start)
                    log.debug("%s waits: %s", self._name, problem.for_log())
                elif before is None or before.for_log() != problem.for_log():
                    log.warning("%s is put off: %s", self._name, problem.for_log())
            except Exception:
                log.exception("%s failed", self._name)
