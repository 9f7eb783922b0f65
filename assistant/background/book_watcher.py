"""Keeps each user's library in step with their folder while `serve` runs, and tells them of new books."""

import asyncio
import logging
from contextlib import aclosing, suppress
from functools import partial

from assistant.user.services import UserServices
from assistant.wiring import Runtime
from core.errors import Problem
from core.events import Notice, Progress, Reporter
from core.loop import together
from core.texts import Language, for_guest
from memory.sql.database import OWNER
from tools.library import notifications

log = logging.getLogger(__name__)
RESCAN_SECONDS = 60.0  # network drives and some Docker mounts report no changes
LOOK_SECONDS = 1.0
_QUIET_MILLISECONDS = 300


async def watch_books(runtime: Runtime, reporter: Reporter) -> None:
    watches: dict[int, asyncio.Task[object]] = {}
    try:
        while True:
            for user in watches.keys() - runtime.users.keys():
                watches.pop(user).cancel()
            for user, person in runtime.users.items():
                if user not in watches:
                    jobs = [_watch(person), _report(person, reporter, runtime.settings.language)]
                    watches[user] = asyncio.create_task(together(jobs))
                elif watches[user].done():
                    watches[user].result()
            await asyncio.sleep(LOOK_SECONDS)
    finally:
        for watch in watches.values():
            watch.cancel()
        await asyncio.gather(*watches.values(), return_exceptions=True)


async def _watch(person: UserServices) -> None:
    from watchfiles import awatch

    for_guest.set(person.memory.user != OWNER)
    while True:
        person.library_sync.start()
        watch = awatch(
            person.library.folder,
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
                    person.library_sync.start()
        except (OSError, RuntimeError) as error:  # no such folder, or the system is out of watches
            log.debug("%s cannot be watched: %s", person.library.folder, error)
            await asyncio.sleep(RESCAN_SECONDS)


async def _report(person: UserServices, console: Reporter, language: Language) -> None:
    """Follows every sync of this process, whoever started it."""
    for_guest.set(person.memory.user != OWNER)
    catalogue, activity = person.library.catalogue, person.library.activity
    with suppress(Problem):  # what was done before `serve` started is no news
        await catalogue.announce([book for book in await catalogue.books() if book.finished])
    shown: Progress | None = None
    put_off = False
    while True:
        await activity.started.wait()
        await asyncio.sleep(LOOK_SECONDS)
        if not (working := activity.running):
            activity.started.clear()
        problem = person.library_sync.problem
        if working and activity.progress and activity.progress != shown:
            console.emit(shown := activity.progress)
        with suppress(Problem):  # the database is down, which the sync reports; the news will keep
            books = await catalogue.books()
            reporter = Reporter((await person.memory.profile.get()).language or language)
            if due := notifications.due(books, working):
                await catalogue.announce(due, partial(notifications.message, reporter=reporter))
                person.news.set()
            if not working:
                stuck = bool(problem) and any(not book.finished for book in books)
                if stuck and not put_off:
                    notice = Notice(reporter.say("shelving_put_off", reason=problem))
                    await person.memory.notifications.post([notice])
                    person.news.set()
                put_off = stuck
