from itertools import accumulate
from struct import pack, pack_into

import pytest

from tests.tools.library.builders import chapters_of, refusal, text_of
from tools.library.formats import read_book
from tools.library.formats.palm import unpack_palmdoc

HTML = "<p>Глава 1</p><p>Сон<sup><a filepos=09>1</a></sup> в руку.</p><p>Глава 2</p><p>Явь.</p>".encode()
TEXT = "Глава 1\n\nСон в руку.\n\nГлава 2\n\nЯвь."
PLAIN, PALMDOC, HUFFMAN = 1, 2, 17480


def write_mobi(path, text, *, compression=PLAIN, encrypted=0, version=6, indexes=None):
    """`indexes` maps an offset in the header to the records that it points at."""
    # Short records split letters in two. Each ends in an empty multibyte entry and a three-byte one.
    chunks = [text[at : at + 25] for at in range(0, len(text), 25)]
    records = [PACKERS[compression](chunk) + b"\x00" + b"xx\x83" for chunk in chunks]
    header = bytearray(280)
    pack_into(">HHIHHH", header, 0, compression, 0, len(text), len(records), 4096, encrypted)
    pack_into(">4s5I", header, 16, b"MOBI", 264, 2, 65001, 1, version)
    header[40:80], header[164:172], header[244:264] = b"\xff" * 40, b"\xff" * 8, b"\xff" * 20
    pack_into(">I", header, 128, 0x40)
    pack_into(">H", header, 242, 3)
    if compression == HUFFMAN:
        pack_into(">II", header, 112, len(records) + 1, 2)
        records += huffman_tables()
    for at, more in (indexes or {}).items():
        pack_into(">I", header, at, len(records) + 1)
        records += more
    author, title = "Юнг".encode(), "Сны".encode()
    fields = b"EXTH" + pack(">4I", 20 + len(author), 1, 100, 8 + len(author)) + author
    pack_into(">II", header, 84, len(header) + len(fields), len(title))
    records = [bytes(header) + fields + title + bytes(4), *records, b"\xe9\x8e\r\n"]
    starts = accumulate(map(len, records[:-1]), initial=78 + 8 * len(records))
    table = b"".join(pack(">II", start, index) for index, start in enumerate(starts))
    path.write_bytes(
        b"book".ljust(60, b"\0") + b"BOOKMOBI" + pack(">8xH", len(records)) + table + b"".join(records)
    )
    return path


def huffman_tables():
    """`<p>` has the code 1 and is itself packed. A byte has nine bits: 0, and 256 less its value."""
    by_first_byte = [9] * 128 + [1 << 8 | 0x80 | 1] * 128
    bounds = [0] * 16 + [0, 256] + [0] * 46
    codes = b"HUFF" + pack(">3I8x256I64I", 24, 24, 24 + 1024, *by_first_byte, *bounds)
    codes += pack("<256I64I", *by_first_byte, *bounds)
    inner = huffman(b"<p>", phrase=b"none")
    phrases = [pack(">H", len(inner)) + inner] + [pack(">HB", 0x8001, byte) for byte in range(1, 256)]
    offsets = accumulate(map(len, phrases[:-1]), initial=2 * len(phrases))
    return [codes, b"CDIC" + pack(">3I256H", 16, 256, 8, *offsets) + b"".join(phrases)]


def huffman(chunk, phrase=b"<p>"):
    bits = "1".join("".join(f"{256 - byte:09b}" for byte in part) for part in chunk.split(phrase))
    bits += "0" * (-len(bits) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8)


def literals(chunk):
    return b"".join(bytes([len(chunk[at : at + 8])]) + chunk[at : at + 8] for at in range(0, len(chunk), 8))


PACKERS = {PLAIN: bytes, PALMDOC: literals, HUFFMAN: huffman}


def varint(value):
    return bytes([value >> 7, value & 0x7F | 0x80])


def index(tags, entries, labels=None):
    """`tags` maps a tag to its number of values. An entry is a key and all its values."""
    table = b"".join(bytes([tag, count, 1 << bit, 0]) for bit, (tag, count) in enumerate(tags.items()))
    header = b"INDX" + pack(">I16xI24xI", 56, 1, bool(labels)) + b"TAGX" + pack(">II", 16 + len(table), 1)
    rows = [
        bytes([len(key)]) + key + bytes([(1 << len(tags)) - 1]) + b"".join(map(varint, values))
        for key, *values in entries
    ]
    *starts, end = accumulate(map(len, rows), initial=28)
    record = (
        b"INDX" + pack(">16xII", end, len(rows)) + b"".join(rows) + b"IDXT" + pack(f">{len(rows)}H", *starts)
    )
    return [header + table + b"\0\0\0\1", record, *([labels] if labels else [])]


@pytest.mark.parametrize("compression", PACKERS)
def test_every_compression(tmp_path, compression):
    book = read_book(write_mobi(tmp_path / "b.mobi", HTML, compression=compression))
    assert (book.title, book.author, text_of(book)) == ("Сны", "Юнг", TEXT)
    assert chapters_of(book) == ["Глава 1", "Глава 2"]


def test_palmdoc_copies_may_overlap_their_own_output():
    assert unpack_palmdoc(b"ab" + pack(">H", 0x8000 | 2 << 3 | 5 - 3) + b"\xe3") == b"abababa c"


def test_kf8_is_put_together_and_named_by_its_index(tmp_path):
    skeleton, first, second = b"<html><body><div></div>End.</body></html>", b"<p>One.</p>", b"<p>Two.</p>"
    at = skeleton.index(b"</div>")
    places = [(b"%d" % at, 0, len(first)), (b"%d" % (at + len(first)), len(first), len(second))]
    indexes = {
        244: index({3: 1, 4: 1, 6: 2}, [(b"0", 0, 0, 0, 0), (b"1", 5, 1, 1, 1)], b"\x84Fear\x84Hope"),
        248: index({6: 2}, places),
        252: index({1: 1, 6: 2}, [(b"SKEL0", 2, 0, len(skeleton))]),
    }
    path = write_mobi(tmp_path / "b.azw3", skeleton + first + second + b"p {}", version=8, indexes=indexes)
    assert [(s.chapter, s.text) for s in read_book(path).sections] == [
        ("Fear", "One."),
        ("Fear › Hope", "Two.\n\nEnd."),
    ]


def test_without_an_index_the_printed_contents_name_the_chapters(tmp_path):
    parts = [b'<head><reference type="toc" filepos=300 /></head>', b"<p>Sell.</p>", b"<p>Buy.</p>"]
    contents = (
        b"<a filepos=100>Fear</a><br><a filepos=200><b>Hope</b></a><mbp:pagebreak/><a filepos=9>Top</a>"
    )
    book = read_book(write_mobi(tmp_path / "b.mobi", b"".join(part.ljust(100) for part in parts) + contents))
    assert [(s.chapter, s.text) for s in book.sections] == [("Fear", "Sell."), ("Hope", "Buy.")]


def test_bad_files(tmp_path):
    path = tmp_path / "b.mobi"
    assert refusal(write_mobi(path, HTML, encrypted=2)) == "book_drm"
    path.write_bytes(write_mobi(path, HTML).read_bytes()[:-40])
    assert refusal(path) == "book_damaged"
