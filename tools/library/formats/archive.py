"""A zip file that holds a book, read within the limit on unpacked text."""

from typing import Any
from zipfile import ZipFile

from core.errors import Problem
from core.unicode import normalize
from tools.library.formats import limits
from tools.library.formats.parsing import decode_markup, parse_xml
from tools.readers.zips import ReadLimits, member_name, read_member


class BookZip:
    def __init__(self, zipped: ZipFile) -> None:
        self._zipped = zipped
        refusals = Problem("book_too_much_text", limit=limits.TEXT_MB), Problem("book_password")
        self._limits = ReadLimits(limits.TEXT_MB, *refusals, damaged=Problem("book_damaged"))
        self._members = {_key(name): m for m in zipped.infolist() for name in (member_name(m), m.filename)}

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._members

    def read(self, name: str) -> bytes:
        if name not in self:
            raise Problem("book_part_missing", part=name)
        return read_member(self._zipped, self._members[_key(name)], self._limits)

    def xml(self, name: str) -> Any:
        return parse_xml(decode_markup(self.read(name)))


def _key(name: str) -> str:
    # Books made on Windows or macOS refer to their files in any case and normal form.
    return normalize("NFC", name).casefold()
