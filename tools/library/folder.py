"""The files in a user's books folders."""

import hashlib
import os
import signal
import stat
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from core.errors import MissingBooksFolder, Problem

READER_VERSION = 1  # raise it when the readers improve, and every book is read again
_REVISED = {".md": 1, ".markdown": 1}  # added to it; raise one to have only that format read again
SETTLE_SECONDS = 1.0  # a file that changed more recently may still be growing
_STALLED_SECONDS = 120  # a file open for writing but unchanged this long is being edited, not copied
SENT = ".sent/"  # prefixes the key of a book that was sent; no scanned subfolder starts with a dot
_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".tmp", ".!qb", ".aria2", "~")
_NOT_BOOKS = ("readme.md", "thumbs.db", "desktop.ini", "metadata.opf", "metadata.db", "cover.jpg")
_SKIPPED_FOLDERS = ("__macosx", "@eadir", "lost+found", "$recycle.bin", "#recycle")


@dataclass(frozen=True)
class BookFile:
    path: Path
    size: int
    changed: int  # in nanoseconds

    @property
    def reader_version(self) -> int:
        return READER_VERSION + _REVISED.get(self.path.suffix.lower(), 0)

    @property
    def stamp(self) -> str:
        """Differs when the file may have changed."""
        return f"{self.reader_version}:{self.size}:{self.changed}"

    def file_hash(self) -> str:
        try:
            with self.path.open("rb") as file:
                return hashlib.file_digest(
                    file, lambda: hashlib.sha256(b"%d" % self.reader_version)
                ).hexdigest()
        except OSError:  # reading it as a book will say why
            return ""

    def is_being_copied(self) -> bool:
        age = abs(time.time() - self.changed / 1e9)  # a network drive's clock may be ahead of ours
        return age < SETTLE_SECONDS or (age < _STALLED_SECONDS and _is_open_for_writing(self.path))


@dataclass
class FolderListing:
    files: dict[str, BookFile] = field(default_factory=dict)  # by name within the folder
    unreadable: list[str] = field(default_factory=list)  # subfolders that could not be listed, ending in "/"
    problem: Problem | None = None  # why the user's own folder could not be listed

    def covers(self, name: str) -> bool:
        """Whether a file of this name would have been seen."""
        return not name.startswith(tuple(self.unreadable)) and (not self.problem or name.startswith(SENT))


@dataclass(frozen=True)
class Folders:
    """The two folders of a library. For a guest they are the same one."""

    own: Path  # which the user fills, and where nothing is ever written or deleted
    sent: Path  # in the data folder

    def scan(self) -> FolderListing:
        """The files of both. Blocks."""
        if self.sent == self.own or not self.sent.exists():
            return scan(self.own)
        try:
            listing = scan(self.own)
        except Problem as problem:  # an unmounted disk must not hold up the books that were sent
            listing = FolderListing(problem=problem)
        sent = scan(self.sent)
        listing.files |= {SENT + name: file for name, file in sent.files.items()}
        listing.unreadable += [SENT + name for name in sent.unreadable]
        return listing

    def path_of(self, name: str) -> Path:
        return self.sent / name.removeprefix(SENT) if name.startswith(SENT) else self.own / name

    def sent_key(self, name: str) -> str:
        return name if self.sent == self.own else SENT + name

    def was_sent(self, name: str) -> bool:
        """Whether we saved the file. We never make subfolders, links, or names that need escaping."""
        path = self.path_of(name)
        return path.parent == self.sent and not path.is_symlink() and "\\" not in name


def size_in(stamp: str) -> int:
    return int(stamp.split(":")[1])


def file_at(path: Path) -> BookFile | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return BookFile(path, status.st_size, status.st_ctime_ns) if stat.S_ISREG(status.st_mode) else None


def scan(folder: Path) -> FolderListing:
    """A folder that cannot be listed is an error, never an empty library."""
    listing, visited = FolderListing(), set()

    def name_of(path: Path) -> str:
        return os.fsencode(path.relative_to(folder).as_posix()).decode(errors="backslashreplace")

    def on_error(error: OSError) -> None:
        if Path(error.filename) == folder:
            raise MissingBooksFolder("library_no_folder", folder=folder, reason=error.strerror)
        if not isinstance(error, FileNotFoundError):
            listing.unreadable.append(f"{name_of(Path(error.filename))}/")

    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:  # a link can lead in a circle
            folders.clear()
            continue
        visited.add(real)
        siblings = {name.lower() for name in names}
        folders[:] = sorted(name for name in folders if _is_book_folder(name.lower(), siblings))
        for name in sorted(names):
            if _is_book(name.lower(), siblings) and (file := file_at(Path(parent, name))):
                listing.files[name_of(file.path)] = file
    return listing


def _is_book(name: str, siblings: set[str]) -> bool:
    # Some downloaders make the file at once, and keep a second one beside it until they are done.
    downloading = f"{name}.part" in siblings or f"{name}.aria2" in siblings
    return not (
        downloading or name.startswith((".", "~$")) or name.endswith(_UNFINISHED) or name in _NOT_BOOKS
    )


def _is_book_folder(name: str, siblings: set[str]) -> bool:
    page = name.removesuffix("_files")  # where a browser puts the pictures of a saved page
    of_page = page != name and bool({f"{page}.html", f"{page}.htm"} & siblings)
    return not (
        of_page or name.startswith(".") or name.endswith((".download", ".sdr")) or name in _SKIPPED_FOLDERS
    )


def _is_open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on such a file. Elsewhere, and for another user's file, we cannot tell."""
    if sys.platform == "linux":
        import fcntl

        try:
            with path.open("rb") as file:
                # A writer that comes during the lease sends a signal, and the default one would kill us.
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False
