"""The text in a file that its reader may leave out: comments, menus, undated notes, deleted rows. Blocks."""

import html
import io
import mimetypes
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from core.decoding import decode
from core.errors import Problem
from tools.journal.files import journal_limits
from tools.readers.zips import ZIP_SIGNATURES, ReadLimits, member_name, open_zip, read_member

_MEDIA = ("image/", "audio/", "video/", "font/", "text/css")
# Parts of an office file that hold no words of the user's. A sheet's numbers point into its list of strings.
_MACHINERY = re.compile(r"(?:^|/)(?:theme/|styles\.xml|settings\.xml|app\.xml|mimetype|drawings/.*\.vml)")
_UNSEEN = re.compile(r"<(style|v|binary)\b[^<>]*>[^<]*</\1>|</?w:(?!p>|br\b|tab\b)[^<>]*>")
_TAG = re.compile(r"<[/?!]?[A-Za-z][^<>]*>")
_WORDED_ATTRIBUTE = re.compile(r"\b(?:alt|title|href|content)=\"([^\"]*)\"")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_NESTED_ZIPS = 2


def raw_text(path: Path) -> str:
    """Empty for a binary format, such as PDF, in which only its reader finds any."""
    from tools.journal.sources import SQLITE_SIGNATURE  # the journal's readers are not needed at start

    limits = journal_limits()
    limits.damaged = limits.encrypted = limits.too_large = Problem("file_not_unpacked")
    with path.open("rb") as file:
        is_database = file.read(len(SQLITE_SIGNATURE)) == SQLITE_SIGNATURE
    return "\n\n".join(_rows(path) if is_database else _texts(path.name, path.read_bytes(), limits, 0))


def _texts(name: str, data: bytes, limits: ReadLimits, depth: int) -> Iterator[str]:
    if data.startswith(ZIP_SIGNATURES) and depth <= _NESTED_ZIPS:
        with open_zip(io.BytesIO(data), limits) as zipped:
            for member in zipped.infolist():
                inner = member_name(member)
                if name.lower().endswith(".zip"):  # other formats name their own parts
                    yield inner
                if not (
                    _MACHINERY.search(inner) or (mimetypes.guess_type(inner)[0] or "").startswith(_MEDIA)
                ):
                    yield from _texts(inner, read_member(zipped, member, limits), limits, depth + 1)
    elif data.startswith((b"\xff\xfe", b"\xfe\xff")) or not (b"\0" in data[:1000] or b"%PDF-" in data[:1000]):
        text = _ESCAPE.sub(lambda found: chr(int(found[1] or "a", 16)), _UNSEEN.sub("", decode(data)))
        yield html.unescape(
            _TAG.sub(lambda tag: "\n".join(["", *_WORDED_ATTRIBUTE.findall(tag[0]), ""]), text)
        )


def _rows(path: Path) -> Iterator[str]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            for (table,) in database.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table'"
            ).fetchall():
                for row in database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""'))):
                    yield " | ".join(str(cell) for cell in row if not isinstance(cell, bytes | None))
    except sqlite3.Error:
        raise Problem("file_not_unpacked") from None
