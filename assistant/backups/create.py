"""Makes a backup. All of it blocks."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from assistant.backups import tarball
from assistant.settings import Settings
from core import clock
from core.errors import Problem
from memory.backup import snapshot
from memory.sql.database import FILE, Database


@dataclass
class BackupContents:
    messages: int = 0
    files: dict[str, Path] = field(default_factory=dict)  # by name within the data folder
    elsewhere: list[Path] = field(default_factory=list)  # links, mounts and the owner's own folders


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn an OSError, such as a full disk, into a Problem that names the path."""
    try:
        yield
    except OSError as error:
        named = error.filename if error.filename and ".backup-" not in str(error.filename) else path
        raise Problem("bad_file", path=named, reason=error.strerror or error) from error


def make(
    settings: Settings, database: Database, target: Path, checkpoint: Callable[[], None] = lambda: None
) -> BackupContents:
    """`checkpoint` is called now and then, and may raise to give up."""
    with explained(settings.home), tarball.scratch_in(settings.home) as scratch:
        made = _gather(settings)
        taken = snapshot.take(database, scratch / FILE, checkpoint)
        made.messages = taken.messages
        with explained(target):
            tarball.pack(
                target, taken.revision, clock.now(), {FILE: scratch / FILE, **made.files}, checkpoint
            )
    return made


def _gather(settings: Settings) -> BackupContents:
    home, made = settings.home, BackupContents()

    def walk(path: Path) -> None:
        if path.is_symlink() or os.path.ismount(path):
            made.elsewhere.append(path)
        elif path.is_file():
            made.files[path.relative_to(home).as_posix()] = path
        elif path.is_dir() and path != settings.backup_folder:
            for inner in sorted(path.glob("[!.]*")):
                walk(inner)

    named = {"persona.md": settings.persona or home / "persona.md", "models.toml": home / "models.toml"}
    made.files = {name: path for name, path in named.items() if path.is_file()}
    walk(home / "books")
    for path in sorted(home.glob("users/*/[!.]*")):
        walk(path / "sent" if path.name == "files" else path)  # the charts beside them can be made again
    if not settings.books.is_relative_to(home / "books"):
        made.elsewhere.append(settings.books)
    return made
