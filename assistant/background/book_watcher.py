"""Keeps each user's library in step with their folder while `serve` runs, and tells them of new books."""

import asyncio
import logging
from contextlib import aclosing, suppress
from functools import partial

from assistant.user.backend import Backend
from assistant.user.services import UserServices
from core.errors import Problem
from core.events import Notice, Progress, Reporter
from core.loop import together
from core.texts import for_guest
from core.waiting import cancel_all
from memory.accounts.users import all_users
from memory.sql.database import OWNER
from tools.library import notifications

log = logging.getLogger(__name__)
RESCAN_SECONDS = 60.0  # network drives and some Docker mounts report no changes
LOOK_SECONDS = 1.0
_QUIET_MILLISECONDS = 300


async def watch_books(backend: Backend, reporter: Reporter) -> None:
    watches: dict[int, asyncio.Task[object]] = {}
    try:
        while True:
            with suppress(Problem):  # the database is down, which the sync reports
                ids = await asyncio.to_thread(all_users, backend.database)
                await cancel_all(watches.pop(removed) for removed in watches.keys() - ids)
                for new in ids - watches.keys():
                    user = await backend.open_user(new)
                    watches[new] = asyncio.create_task(
                        together([_watch(user), _report(backend, user, reporter)])
                    )
            for watch in filter(asyncio.Task.done, watches.values()):
                watch.result()
            await asyncio.sleep(LOOK_SECONDS)
    finally:
        await cancel_all(watches.values())


async def _watch(user: UserServices) -> None:
    from watchfiles import awatch

    for_guest.set(user.memory.user != OWNER)
    while True:
        user.library_sync.start()
        watch = awatch(
            user.library.folder,
            step=_QUIET_MILLISECONDS,
            rust_timeout=int(RESCAN_SECONDS * 1000),
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        try:
            async with aclosing(watch):
                async for changes in watch:
                    if not changes:  # start afresh, since the folder itself may have been replaced
                        break
                    user.library_sync.start()
        except (OSError, RuntimeError) as error:  # no such folder, or the system is out of watches
            log.debug("%s cannot be watched: %s", user.library.folder, error)
            await asyncio.sleep(RESCAN_SECONDS)


async def _report(backend: Backend, user: UserServices, console: Reporter) -> None:
    """Follows every sync of this process, whoever started it."""
    for_guest.set(user.memory.user != OWNER)
    catalogue, activity = user.library.catalogue, user.library.activity
    with suppress(Problem):  # books finished before `serve` started get no notification
        await catalogue.announce([book for book in await catalogue.books() if book.finished])
    shown: Progress | None = None
    was_stuck = False
    while True:
        await activity.started.wait()
        await asyncio.sleep(LOOK_SECONDS)
        if not (working := activity.running):
            activity.started.clear()
        problem = user.library_sync.problem
        if working and activity.progress and activity.progress != shown:
            console.emit(shown := activity.progress)
        with suppress(Problem):  # the database is down, which the sync reports; the next pass tries again
            books = await catalogue.books()
            reporter = backend.reporter(await backend.open_user(user.memory.user))
            if due := notifications.due(books, working):
                await catalogue.announce(due, partial(notifications.message, reporter=reporter))
                user.notified.set()
            if not working:
                stuck = bool(problem) and any(not book.finished for book in books)
                if stuck and not was_stuck:
                    notice = Notice(reporter.say("shelving_put_off", reason=problem))
                    await backend.notify(user.memory.user, [notice])
                was_stuck = stuck
