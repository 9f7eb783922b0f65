"""Restores a backup. It is unpacked, checked and migrated on the side before anything is changed."""

import asyncio
import filecmp
import shutil
from collections.abc import Callable
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path

from assistant.backups import automatic, tarball
from assistant.backups.create import explained
from assistant.settings import Settings
from core import clock
from core.errors import DatabaseDamaged, DatabaseTaken, Problem
from core.events import Reporter
from memory.backup.restore import Replaced, holds_anything, replace, user_ids
from memory.backup.salvage import salvage
from memory.forget.erase import file_mark
from memory.sql.database import FILE, OWNER, Database
from memory.working.local import LocalCache


def restore(settings: Settings, source: Path, agreed: Callable[[], bool], reporter: Reporter) -> None:
    """`agreed` is asked only when something would be overwritten. Blocks."""
    with explained(source):
        source.open("rb").close()
    automatic.make_home(settings)
    with explained(settings.home), tarball.scratch_in(settings.home) as scratch:
        made, names = tarball.unpack(source, scratch)
        with closing(open_copy(scratch, source)) as copy:
            live = _open_unless_damaged(settings)
            try:
                occupied = live is None or holds_anything(live)
                occupied = occupied or any(_differs(settings.home / n, scratch / n) for n in names)
                if occupied and not agreed():
                    raise Problem("restore_not_empty")
                live = live or _start_afresh(settings, reporter)
                done = asyncio.run(_between_turns(settings, live, copy, occupied, reporter))
                with suppress(Problem):  # the next /forget does it too
                    live.scrub()
            finally:
                if live:
                    live.close()
        names = [name for name in names if not _is_forgotten(scratch, name, done.forgotten_files)]
        _place_files(settings.home, scratch, names, done.strangers)
    when = f"{made.astimezone(settings.timezone):%Y-%m-%d %H:%M}"
    reporter.notice("restore_done", when=when, messages=done.messages, files=len(names))
    if done.forgotten:
        reporter.notice("restore_forgotten", count=done.forgotten)
    if done.unchecked:
        reporter.notice("restore_unchecked", count=done.unchecked)
    if OWNER in done.strangers:
        reporter.notice("restore_elsewhere")


def open_copy(scratch: Path, source: Path) -> Database:
    try:
        if not (scratch / FILE).stat().st_size:  # SQLite would take it for a new database
            raise Problem("backup_damaged", path=source)
        return _checked(Database("", scratch))
    except (DatabaseDamaged, DatabaseTaken) as error:
        raise Problem("backup_damaged", path=source) from error


def _checked(database: Database) -> Database:
    try:
        database.check()
    except Problem:
        database.close()
        raise
    return database


def _open_unless_damaged(settings: Settings) -> Database | None:
    try:
        return _checked(automatic.open_database(settings))
    except DatabaseDamaged:
        if settings.database_url:
            raise
        return None


def _start_afresh(settings: Settings, reporter: Reporter) -> Database:
    """The damaged file is kept, since an expert may yet get something out of it."""
    folder = settings.backup_folder / f"{clock.now():%Y-%m-%d-%H%M%S}-damaged"
    settings.backup_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700)
    for path in sorted(settings.home.glob(f"{FILE}*"), reverse=True):
        shutil.move(path, folder)
    reporter.notice("restore_damaged_aside", folder=folder)
    fresh = automatic.open_database(settings)
    if not salvage(folder / FILE, fresh):
        reporter.notice("restore_record_lost")
    return fresh


def _differs(present: Path, coming: Path) -> bool:
    return present.exists() and not filecmp.cmp(present, coming, shallow=False)


async def _between_turns(
    settings: Settings, live: Database, copy: Database, occupied: bool, reporter: Reporter
) -> Replaced:
    """Under every user's lock, so that `serve` can go on running. Nothing else is on this event loop."""
    locks = LocalCache(settings.home / "locks")
    async with AsyncExitStack() as held:
        for user in user_ids(live):
            await held.enter_async_context(locks.lock(user))
        if occupied and (kept := automatic.keep(settings, live, "before-restore")):
            reporter.notice("restore_kept", path=kept)
        return replace(live, copy)


def _is_forgotten(scratch: Path, name: str, marks: dict[int, set[int]]) -> bool:
    theirs = next((found for user, found in marks.items() if name.startswith(f"users/{user}/")), None)
    return bool(theirs and file_mark((scratch / name).read_bytes()) in theirs)


def _place_files(home: Path, scratch: Path, names: list[str], strangers: set[int]) -> None:
    """Files that came after the backup stay."""
    for user in strangers - {OWNER}:  # the number is someone else's now, and they must not get this diary
        if (folder := home / "users" / str(user)).exists():
            folder.rename(folder.with_name(f"{user}-until-{clock.now():%Y-%m-%d-%H%M%S}"))
    for name in names:
        target = home / name
        if not target.exists() or _differs(target, scratch / name):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(scratch / name, target)
