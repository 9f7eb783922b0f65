"""The backups that nobody asks for: daily, before a migration and before a restore."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Literal

from filelock import FileLock

from assistant.backups.create import explained, make
from assistant.backups.tarball import clear_scratch
from assistant.settings import Settings
from core import clock
from core.errors import DatabaseDamaged, Problem, file_errors
from memory.sql.database import Database, name_of

Occasion = Literal["daily", "before-upgrade", "before-restore"]
_KEPT_AFTER_CHANGE = timedelta(days=30)


def open_database(settings: Settings) -> Database:
    """A database that has to be migrated is backed up first."""
    make_home(settings)
    clear_scratch(settings.home, settings.backup_folder)

    def back_up_first(database: Database) -> None:
        try:
            keep(settings, database, "before-upgrade")
        except DatabaseDamaged:
            raise
        except Problem as problem:
            raise Problem("backup_before_upgrade_failed", reason=problem) from problem

    return Database(settings.database_url, settings.home, back_up_first)


def make_home(settings: Settings) -> None:
    with file_errors(f"ZAPISKI_HOME ({settings.home})"):
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)


def keep(
    settings: Settings, database: Database, occasion: Occasion, checkpoint: Callable[[], None] = lambda: None
) -> Path | None:
    """Make a backup in the backup folder, unless backups are off, and drop those that are too old."""
    if not settings.backups_kept:
        return None
    stamp = f"{clock.now().astimezone(settings.timezone):%Y-%m-%d-%H%M%S.%f}"[:-3]
    target = settings.backup_folder / f"{stamp}-{occasion}-{name_of(database)}.tar.gz"
    with explained(settings.backup_folder), backup_lock(settings):
        settings.backup_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        make(settings, database, target, checkpoint)
        if occasion == "daily":  # never at a restore, which may be reading one of them
            oldest = str(clock.surely_ago(_KEPT_AFTER_CHANGE).astimezone(settings.timezone).date())
            others = [path for path in found(settings, database, "daily") if path != target]
            old = [path for path in found(settings, database, "before-*") if path.name < oldest]
            for path in [*others[settings.backups_kept - 1 :], *old]:
                path.unlink(missing_ok=True)
    return target


def backup_lock(settings: Settings) -> FileLock:
    """Held while an automatic backup is made or rewritten."""
    return FileLock(settings.home / "backup.lock")


def found(settings: Settings, database: Database, occasion: str) -> list[Path]:
    """Newest first. Only this installation's: an empty new one must not push out those of a lost one.

    Those dated in the future, by a clock that was ahead, come last, or they would push out the rest."""
    paths = settings.backup_folder.glob(f"[0-9]*-{occasion}-{name_of(database)}.tar.gz")
    future = str(clock.today(settings.timezone) + timedelta(days=2))  # the zone may have been changed
    return sorted(paths, key=lambda path: (path.name < future, path.name), reverse=True)
