"""The backup file: a tar.gz of a manifest, an SQLite database and the users' own files."""

import errno
import gzip
import io
import json
import os
import shutil
import tarfile
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path, PurePosixPath

from filelock import FileLock

from core.errors import Problem
from core.texts import say
from memory.sql.database import FILE, revisions

FORMAT = 1
MANIFEST = "zapiski-backup.json"
_TOPS = (FILE, "persona.md", "models.toml", "books", "users")
_SCRATCH = ".backup-"
_DRAFT_LINK = "draft-folder"


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A private folder on the same disk."""
    clear_scratch(folder)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=folder) as name, FileLock(Path(name, "lock")):
        yield Path(name)


def clear_scratch(*folders: Path) -> None:
    """Remove what a killed backup or restore left: a plain copy of the database."""
    for old in [old for folder in folders for old in folder.glob(f"{_SCRATCH}*/")]:
        with suppress(OSError):  # filelock.Timeout is an OSError, so a folder in use is skipped
            # An empty one may have just been made, and be about to be locked.
            if {path.name for path in old.iterdir()} - {"lock"}:
                with FileLock(old / "lock", blocking=False):
                    if (link := old / _DRAFT_LINK).is_symlink():
                        clear_scratch(link.readlink().parent)
                    shutil.rmtree(old)


def pack(
    target: Path,
    revision: str,
    made: datetime,
    files: Mapping[str, Path],
    checkpoint: Callable[[], None] = lambda: None,
) -> None:
    """The target appears whole or not at all. A later version migrates the database from `revision`."""
    left_out = say("backup_left_out", "en")  # for whoever opens the file
    manifest = {"format": FORMAT, "revision": revision, "made": made.isoformat(), "left_out": left_out}
    with scratch_in(target.parent) as scratch:
        # A link to the draft's folder, so it is cleared after a kill even if no backup goes there again.
        (files[FILE].parent / _DRAFT_LINK).symlink_to(scratch.resolve())
        draft = scratch / "draft"
        draft.touch(mode=0o600)
        with draft.open("wb") as raw:
            with tarfile.open(fileobj=raw, mode="w:gz", compresslevel=3) as tar:
                text = json.dumps(manifest, indent=2).encode()
                tar.addfile(_member(MANIFEST, len(text), time.time()), io.BytesIO(text))
                for name, path in files.items():
                    checkpoint()
                    with suppress(FileNotFoundError), path.open("rb") as file:  # deleted meanwhile
                        status = os.fstat(file.fileno())
                        tar.addfile(_member(name, status.st_size, status.st_mtime), file)
            raw.flush()
            os.fsync(raw.fileno())
        draft.replace(target)


def _member(name: str, size: int, changed: float) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size, member.mtime, member.mode = size, changed, 0o600
    return member


def unpack(source: Path, folder: Path) -> tuple[datetime, list[str]]:
    """When it was made, and the names of its files other than the database."""
    made, names = None, []
    try:
        with gzip.open(source) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in tar:
                content = tar.extractfile(member) if member.isfile() else None
                if made is None and content and member.name == MANIFEST:
                    made = _read_manifest(content.read(100_000))
                elif made and content and _is_ours(member.name):
                    if member.size > shutil.disk_usage(folder).free:  # before the disk is filled with it
                        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                    path = folder / member.name
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.touch(mode=0o600)
                    with path.open("wb") as file:
                        shutil.copyfileobj(content, file)
                    os.utime(path, (member.mtime, member.mtime))
                    names.append(member.name)
                else:
                    raise ValueError(member.name)
            while stream.read(1 << 20):  # the checksum is at the very end
                pass
        if made is None or FILE not in names:
            raise ValueError(FILE)
    except (
        gzip.BadGzipFile,
        zlib.error,
        tarfile.TarError,
        EOFError,
        ValueError,
        KeyError,
        TypeError,
    ) as error:
        raise Problem("backup_damaged", path=source) from error
    return made, sorted(set(names) - {FILE})


def _read_manifest(text: bytes) -> datetime:
    fields = json.loads(text)
    if fields["format"] > FORMAT or fields["revision"] not in revisions():
        raise Problem("backup_newer")
    return datetime.fromisoformat(fields["made"])


def _is_ours(name: str) -> bool:
    parts = PurePosixPath(name).parts
    return bool(parts) and parts[0] in _TOPS and ".." not in parts
