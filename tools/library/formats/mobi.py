"""MOBI and AZW3 (KF8). The libraries that read them are under the GPL or LGPL, so none is used."""

import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from html import unescape
from pathlib import Path

from core.decoding import decode
from core.errors import Problem
from tools.library.document import Document
from tools.library.formats import limits
from tools.library.formats.chapters import names_chapters, with_chapters
from tools.library.formats.markup import blocks_of
from tools.library.formats.outline import Heading, sections_of
from tools.library.formats.palm import Huffman, number, read_index, records_of, unpack_palmdoc

# Offsets in the first record.
COMPRESSION, TEXT_LENGTH, TEXT_RECORDS, ENCRYPTION, HEADER_LENGTH, CODE_PAGE, VERSION = (
    0,
    4,
    8,
    12,
    20,
    28,
    36,
)
NAME, HUFFMAN, TRAILERS, CONTENTS, FRAGMENTS, SKELETONS = 84, 112, 242, 244, 248, 252
ABSENT = 0xFFFFFFFF
AUTHOR, TITLE = 100, 503  # fields of the EXTH header
OFFSET, LABEL, DEPTH, PLACE = 1, 3, 4, 6  # tags of an index entry

INNER_LINK = re.compile(r"""\bfilepos=["']?\d+["']?|\bhref=["']kindle:pos:[^"']*["']""", re.IGNORECASE)
FILE_EDGES = re.compile(
    r"<head\b(?:(?!</?head\b).)*+</head>|</?(?:html|body|mbp:pagebreak)\b[^<>]*>|<\?xml[^<>]*>", re.I | re.S
)
PRINTED_ENTRY = re.compile(rb"<a\b(?>[^<>]*\bfilepos=[\"']?(\d+))[^<>]*+>(.{1,400}?)</a>", re.I | re.S)


def read(path: Path) -> Document:
    # A file with both versions of the book starts with the older one, which has the same text.
    records = records_of(path.read_bytes())
    header = records[0]
    if number(header, ENCRYPTION, 2):
        raise Problem("book_drm")
    text = _text(records)
    starts: list[int] = []
    if text.startswith(b"%MOP"):  # a print replica, which is a PDF in a wrapper
        raise Problem("book_damaged")
    if number(header, VERSION) >= 8:
        text, starts = _assemble(text, records)
    entries = _contents(records, starts) or _printed_contents(text)
    anchors: dict[str, list[Heading]] = defaultdict(list)
    pieces, done = [], 0
    for offset, heading in sorted(entries, key=lambda entry: entry[0]):
        if text.rfind(b"<", done, offset) > text.rfind(b">", done, offset):  # it points into a tag
            offset = text.rfind(b"<", done, offset)
        anchors[f"entry-{offset}"].append(heading)
        pieces += [text[done:offset], b'<a id="entry-%d"></a>' % offset]
        done = offset
    html = _decoded(b"".join([*pieces, text[done:]]), header)
    blocks = blocks_of(INNER_LINK.sub('href="#"', FILE_EDGES.sub("<hr>", html)), anchors)
    if entries:
        blocks = [b.title if isinstance(b, Heading) and b.printed else b for b in blocks]
    title, author = _metadata(header)
    return Document(title, author, sections_of(blocks if entries else with_chapters(blocks), title))


def _decoded(data: bytes, header: bytes) -> str:
    # The only other code page is 1252, and Russian books made long ago put windows-1251 under it.
    return data.decode(errors="replace") if number(header, CODE_PAGE) == 65001 else decode(data)


def _field(header: bytes, at: int, size: int = 4) -> int | None:
    """Older books have shorter headers."""
    if at + size > 16 + number(header, HEADER_LENGTH) or number(header, at, size) == ABSENT:
        return None
    return number(header, at, size)


def _metadata(header: bytes) -> tuple[str, str]:
    fields = defaultdict(list)
    start = 16 + number(header, HEADER_LENGTH)
    if header[start : start + 4] == b"EXTH":
        at = start + 12
        for _ in range(min(number(header, start + 8), len(header) // 8)):
            end = at + number(header, at + 4)
            fields[number(header, at)].append(header[at + 8 : end])
            at = end
    name = header[number(header, NAME) :][: number(header, NAME + 4)]
    title, author = next(iter(fields[TITLE]), name), b", ".join(dict.fromkeys(fields[AUTHOR]))
    return unescape(_decoded(title, header)), unescape(_decoded(author, header))


def _text(records: list[bytes]) -> bytes:
    header, text = records[0], bytearray()
    unpack: Callable[[bytes], bytes] = bytes
    if number(header, COMPRESSION, 2) == 2:
        unpack = unpack_palmdoc
    elif number(header, COMPRESSION, 2) != 1:
        unpack = Huffman(records[number(header, HUFFMAN) :][: number(header, HUFFMAN + 4)]).unpack
    limits.check_text(number(header, TEXT_LENGTH))
    for index in range(number(header, TEXT_RECORDS, 2)):
        text += unpack(_without_trailers(records[index + 1], _field(header, TRAILERS, 2) or 0))
        limits.check_text(len(text))
    if len(text) < number(header, TEXT_LENGTH) * 0.99:  # some writers count a few bytes too many
        raise Problem("book_damaged")
    return bytes(text)


def _without_trailers(record: bytes, flags: int) -> bytes:
    """Each flag adds an entry that ends in its own size. The lowest adds the rest of a split letter."""
    for _ in range((flags >> 1).bit_count()):
        size = 0
        for byte in record[-4:]:
            size = (0 if byte & 0x80 else size) << 7 | byte & 0x7F
        record = record[: len(record) - size]
    return record[: -(record[-1] & 3) - 1] if flags & 1 else record


def _assemble(text: bytes, records: list[bytes]) -> tuple[bytes, list[int]]:
    """KF8 keeps each file as a skeleton and fragments to put in it. Also gives where each fragment goes."""
    fragments = read_index(records, number(records[0], FRAGMENTS)).entries
    waiting, whole = iter(fragments), bytearray()
    for _, skeleton in read_index(records, number(records[0], SKELETONS)).entries:
        start, length = skeleton[PLACE][:2]
        file, at = bytearray(text[start : start + length]), start + length
        for _ in range(skeleton[OFFSET][0]):  # here the tag counts fragments
            position, fragment = next(waiting)
            size = fragment[PLACE][1]
            file[int(position) - start : int(position) - start] = text[at : at + size]
            at += size
        whole += file
        limits.check_text(len(whole))
    return bytes(whole), [int(position) for position, _ in fragments]


def _contents(records: list[bytes], starts: list[int]) -> list[tuple[int, Heading]]:
    entries = []
    if first := _field(records[0], CONTENTS):
        with suppress(LookupError, struct.error):  # the text is worth having without them
            entries = list(_entries(records, first, starts))
    return _if_useful(entries)


def _entries(records: list[bytes], first: int, starts: list[int]) -> Iterator[tuple[int, Heading]]:
    index = read_index(records, first)
    for _, tags in index.entries:
        offset = starts[tags[PLACE][0]] + tags[PLACE][1] if starts and PLACE in tags else tags[OFFSET][0]
        title = unescape(_decoded(index.label(tags[LABEL][0]), records[0]))
        yield offset, Heading(title, tags.get(DEPTH, [0])[0], printed=False)


def _printed_contents(text: bytes) -> list[tuple[int, Heading]]:
    """Without an index, the links on the page that the book's guide calls its contents."""
    guide = re.search(rb"""<reference\b(?=[^<>]*type=["']?toc)[^<>]*filepos=["']?(\d+)""", text, re.I)
    if not guide:
        return []
    page = re.split(
        rb"(?<=</a>)(?:(?!</?a\b).)*?<mbp:pagebreak", text[int(guide[1]) :][:100_000], maxsplit=1, flags=re.S
    )[0]
    links = [
        (int(at), unescape(decode(re.sub(rb"<[^<>]*>", b"", label))))
        for at, label in PRINTED_ENTRY.findall(page)
    ]
    return _if_useful([(at, Heading(label.strip(), 0, printed=False)) for at, label in links])


def _if_useful(entries: list[tuple[int, Heading]]) -> list[tuple[int, Heading]]:
    return entries if names_chapters([heading.title for _, heading in entries]) else []
