"""The files of a folder or a zip, listed alike, and read within a limit on size."""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Protocol
from zipfile import ZipFile, ZipInfo

from core.errors import JournalTooLarge, Problem
from tools.journal.values import clean_text
from tools.readers.zips import ZIP_ERRORS, ReadLimits, member_name, open_member

MOST_MEGABYTES = 300  # in one file, or unpacked in one read; photos are never unpacked
MOST_FILES = 200_000
OBSIDIAN_SETTINGS = (".obsidian", "daily-notes.json")
CLUTTER = ("__MACOSX", "node_modules", "@eaDir")
SETTLED_SECONDS = 2  # the coarsest clock that a file system has


class Content(Protocol):
    def size(self) -> int: ...

    def stamp(self) -> str | None:
        """Differs after any change. None if the file is so new that a second change might not show."""

    def open(self) -> AbstractContextManager[IO[bytes]]: ...


@dataclass(frozen=True)
class OnDisk:
    location: Path | os.DirEntry[str]  # the second asks for the file's status only once

    def size(self) -> int:
        return self.location.stat().st_size

    def stamp(self) -> str | None:
        try:
            status = self.location.stat()
        except OSError:  # reported when it is read
            return None
        if abs(time.time() - status.st_ctime) < SETTLED_SECONDS:
            return None
        # A program may put back the time of modification, but not ctime.
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

    def open(self) -> IO[bytes]:
        journal_limits().spend(self.size())
        return Path(self.location).open("rb")


@dataclass(eq=False)
class InZip:
    zipped: ZipFile
    member: ZipInfo
    limits: ReadLimits

    def size(self) -> int:
        return self.member.file_size

    def stamp(self) -> str:
        return (
            f"{self.member.CRC} {self.member.file_size} {self.member.compress_size} {self.member.date_time}"
        )

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with open_member(self.zipped, self.member, self.limits) as file:
                self.limits = replace(
                    self.limits, spent=-self.size()
                )  # it counts once, however often it is read
                yield file
        except ZIP_ERRORS:
            raise self.limits.damaged from None


@dataclass(frozen=True, eq=False)
class JournalFile:
    path: PurePosixPath  # within the folder or zip
    content: Content

    def read(self) -> bytes:
        with self.content.open() as file:
            return file.read(self.content.size())  # no further, even if a zip's stated size is false


def journal_limits() -> ReadLimits:
    return ReadLimits(
        MOST_MEGABYTES,
        too_large=JournalTooLarge("journal_too_large", megabytes=MOST_MEGABYTES),
        encrypted=Problem("journal_encrypted"),
        damaged=Problem("journal_damaged"),
        unusual_method=Problem("journal_zip_method"),
        sheet_too_large_key="journal_sheet_too_large",
    )


def folder_files(root: Path) -> list[JournalFile]:
    # Of the folder's own name only a year matters, for notes called 03/01.md.
    return _limited(_walk(root, PurePosixPath(root.name if root.name.isdigit() else ""), set()))


def zip_files(zipped: ZipFile, limits: ReadLimits) -> list[JournalFile]:
    members = (member for member in zipped.infolist() if member.filename and not member.is_dir())
    files = _limited(JournalFile(_member_path(m), InZip(zipped, m, limits)) for m in members)
    return sorted((file for file in files if _is_visible(file.path)), key=lambda file: file.path)


def _limited(files: Iterator[JournalFile]) -> list[JournalFile]:
    if len(listed := list(islice(files, MOST_FILES + 1))) > MOST_FILES:
        raise JournalTooLarge("journal_too_many_files", count=MOST_FILES)
    return listed


def _walk(folder: Path, inside: PurePosixPath, seen: set[Path]) -> Iterator[JournalFile]:
    if (real := folder.resolve()) in seen:  # a symlink loop
        return
    seen.add(real)
    with os.scandir(folder) as listing:
        items = sorted(listing, key=lambda item: item.name)
    for item in items:
        path = inside / clean_text(item.name)
        if item.is_file():
            if _is_visible(path):
                yield JournalFile(path, OnDisk(item))
        elif item.is_dir() and _is_visible(path / OBSIDIAN_SETTINGS[1]):
            try:
                yield from _walk(folder / item.name, path, seen)
            except PermissionError:  # listed as a note, so that its reader reports the refusal
                yield JournalFile(path / "*.md", OnDisk(item))


def _is_visible(path: PurePosixPath) -> bool:
    parts = path.parts[:-2] if path.parts[-2:] == OBSIDIAN_SETTINGS else path.parts
    return not any(part.startswith((".", "~$")) or part in CLUTTER for part in parts)


def _member_path(member: ZipInfo) -> PurePosixPath:
    parts = clean_text(member_name(member)).replace("\\", "/").split("/")
    return PurePosixPath(*(part for part in parts if part != ".."))
