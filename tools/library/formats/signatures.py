"""Tells a format by what is in the file. Download sites often give a book the wrong extension."""

import re
from pathlib import Path
from zipfile import ZipFile

from core.errors import Problem

ZIP = b"PK\x03\x04"
FICTION_BOOK = re.compile(rb"\W*(?:\?xml[^>]*>\s*<)?FictionBook\b")
OFFICE_97 = b"\xd0\xcf\x11\xe0"  # Word also wraps a DOCX in this when it encrypts it
ENCRYPTED_OFFICE = "EncryptedPackage".encode("utf-16-le")


def reader_by_content(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(1024)
    if head.startswith(b"%PDF-"):
        return "pdf"
    if head[60:68] == b"BOOKMOBI":
        return "mobi"
    if head.startswith(ZIP):
        return _reader_of_archive(path)
    if FICTION_BOOK.match(head):
        return "fb2"
    if head.startswith(b"\xeaDRMION"):  # a book bought for a recent Kindle
        raise Problem("book_drm")
    if head.startswith(OFFICE_97) and ENCRYPTED_OFFICE in path.read_bytes():
        raise Problem("book_password")
    if head.startswith((OFFICE_97, b"{\\rtf")):
        raise Problem("book_old_word")
    return None


def members_ending(suffix: str, zipped: ZipFile) -> list[str]:
    """Without the `._name` shadows that macOS adds to an archive."""
    names = (name for name in zipped.namelist() if not name.rpartition("/")[2].startswith("._"))
    return [name for name in names if name.lower().endswith(suffix)]


def _reader_of_archive(path: Path) -> str:
    with ZipFile(path) as zipped:
        if members_ending(".opf", zipped) or members_ending("container.xml", zipped):
            return "epub"
        if any(re.fullmatch(r"word/document\d*\.xml", name) for name in zipped.namelist()):
            return "docx"
        if len(members_ending(".fb2", zipped)) == 1:
            return "fb2"
    raise Problem("book_archive")
