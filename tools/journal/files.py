"""The files of a folder or a zip, listed alike, and read within a limit on size."""

import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from core.decoding import decode
from core.errors import JournalTooLarge, Problem
from tools.journal.values import clean_text

MOST_MEGABYTES = 300  # in one file, or unpacked in one reading; photos are never unpacked
MOST_FILES = 200_000
OBSIDIAN_SETTINGS = (".obsidian", "daily-notes.json")
CLUTTER = ("__MACOSX", "node_modules", "@eaDir")
ENCRYPTED, UTF8_NAME = 0x1, 0x800
ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


@dataclass(frozen=True)
class JournalFile:
    path: PurePosixPath  # within the folder or zip
    read: Callable[[], bytes]


class Allowance:
    """What one reading may still unpack."""

    def __init__(self) -> None:
        self._left = MOST_MEGABYTES * 2**20

    def spend(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise JournalTooLarge("journal_too_large", megabytes=MOST_MEGABYTES)


def read_bounded(path: Path) -> bytes:
    Allowance().spend(path.stat().st_size)
    return path.read_bytes()


def folder_files(root: Path) -> list[JournalFile]:
    files = []
    # Of the folder's own name only a year matters, for notes called 03/01.md.
    inside = PurePosixPath(root.name if root.name.isdigit() else "")
    for file in _walk(root, inside, set()):
        files.append(file)
        if len(files) > MOST_FILES:
            raise JournalTooLarge("journal_too_many_files", count=MOST_FILES)
    return files


def zip_files(zipped: ZipFile, allowance: Allowance) -> list[JournalFile]:
    if len(zipped.infolist()) > MOST_FILES:
        raise JournalTooLarge("journal_too_many_files", count=MOST_FILES)
    members = [member for member in zipped.infolist() if member.filename and not member.is_dir()]
    files = [
        JournalFile(_member_path(member), partial(_unpack, zipped, member, allowance)) for member in members
    ]
    return sorted((file for file in files if _is_visible(file.path)), key=lambda file: file.path)


def _walk(folder: Path, inside: PurePosixPath, seen: set[Path]) -> Iterator[JournalFile]:
    if (real := folder.resolve()) in seen:  # a link back up
        return
    seen.add(real)
    with os.scandir(folder) as listing:
        items = sorted(listing, key=lambda item: item.name)
    for item in items:
        path = inside / clean_text(item.name)
        if item.is_file():
            if _is_visible(path):
                yield JournalFile(path, partial(read_bounded, folder / item.name))
        elif item.is_dir() and _is_visible(path / OBSIDIAN_SETTINGS[1]):
            try:
                yield from _walk(folder / item.name, path, seen)
            except PermissionError:  # listed as a note, so that its reader reports the refusal
                yield JournalFile(path / "*.md", partial(read_bounded, folder / item.name))


def _is_visible(path: PurePosixPath) -> bool:
    parts = path.parts[:-2] if path.parts[-2:] == OBSIDIAN_SETTINGS else path.parts
    return not any(part.startswith((".", "~$")) or part in CLUTTER for part in parts)


def _member_path(member: ZipInfo) -> PurePosixPath:
    name = member.filename
    if not member.flag_bits & UTF8_NAME and not name.isascii():  # Windows writes cp866, macOS UTF-8
        name = decode(name.encode("cp437", "replace"))
    parts = clean_text(name).replace("\\", "/").split("/")
    return PurePosixPath(*(part for part in parts if part != ".."))


def _unpack(zipped: ZipFile, member: ZipInfo, allowance: Allowance) -> bytes:
    if member.flag_bits & ENCRYPTED:
        raise Problem("journal_encrypted")
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile cannot bound the others
        raise Problem("journal_zip_method")
    allowance.spend(member.file_size)
    try:
        with zipped.open(member) as file:
            return file.read(member.file_size)  # no further, even if the stated size is false
    except ZIP_ERRORS:
        raise Problem("journal_damaged") from None
