"""A zip file that holds a book, read within the limit on unpacked text."""

import unicodedata
from typing import Any
from zipfile import ZipFile

from core.errors import Problem
from tools.library.formats import limits
from tools.library.formats.parsing import decode_markup, parse_xml

ENCRYPTED = 0x1
UTF8_NAME = 0x800


class BookZip:
    def __init__(self, zipped: ZipFile) -> None:
        self._zipped = zipped
        self._unpacked = 0
        self._members = {_key(member.filename): member for member in zipped.infolist()}
        for member in zipped.infolist():
            # Many packers write UTF-8 names without saying so.
            if not member.flag_bits & UTF8_NAME:
                name = member.filename.encode("cp437", "replace").decode(errors="replace")
                self._members.setdefault(_key(name), member)

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._members

    def read(self, name: str) -> bytes:
        if name not in self:
            raise Problem("book_part_missing", part=name)
        member = self._members[_key(name)]
        if member.flag_bits & ENCRYPTED:
            raise Problem("book_password")
        self._unpacked += member.file_size
        limits.check_text(self._unpacked)
        with self._zipped.open(member) as file:
            return file.read(member.file_size)  # no further, even if the stated size is false

    def xml(self, name: str) -> Any:
        return parse_xml(decode_markup(self.read(name)))


def _key(name: str) -> str:
    # Books made on Windows or macOS refer to their files in any case and normal form.
    return unicodedata.normalize("NFC", name).casefold()
