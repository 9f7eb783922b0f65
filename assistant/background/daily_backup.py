"""Makes a backup each day while `serve` runs."""

import asyncio
import logging
import threading
from contextlib import suppress

from assistant.backups.automatic import found, keep
from assistant.backups.create import explained
from assistant.user.backend import Backend
from core import clock
from core.errors import Problem
from core.events import Notice
from memory.sql.database import OWNER

log = logging.getLogger(__name__)
_LOOK_SECONDS = 1800.0


async def run(backend: Backend) -> None:
    """Until it is cancelled."""
    settings, database, stopping, told = backend.settings, backend.database, threading.Event(), False

    def checkpoint() -> None:
        if stopping.is_set():
            raise asyncio.CancelledError

    def if_due() -> None:
        today = str(clock.today(settings.timezone))
        with explained(settings.backup_folder):
            if not any(path.name.startswith(today) for path in found(settings, database, "daily")):
                keep(settings, database, "daily", checkpoint)

    try:
        while True:
            try:
                await asyncio.to_thread(if_due)
                told = False
            except Problem as problem:
                failure = Problem("backup_daily_failed", reason=problem)
                log.warning("%s", failure)
                if not told:  # nobody reads the log until the backup is needed
                    with suppress(Problem):
                        language = backend.reporter(await backend.open_user(OWNER)).language
                        await backend.notify(OWNER, [Notice(failure.say(language))])
                        told = True
            except Exception:  # the bot that shares this process must go on
                log.exception("The daily backup failed")
            await _pause()
    finally:
        stopping.set()


async def _pause() -> None:
    await asyncio.sleep(_LOOK_SECONDS)
