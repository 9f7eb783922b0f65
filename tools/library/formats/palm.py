"""The Palm database in which a Kindle book is kept: its records, their compression and its indexes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from struct import unpack_from

from core.errors import Problem

LONGEST_RECORD = 1 << 16  # a record unpacks to about 4 KB


def number(data: bytes, at: int, size: int = 4) -> int:
    return int(unpack_from(">I" if size == 4 else ">H", data, at)[0])


def records_of(data: bytes) -> list[bytes]:
    starts = [number(data, 78 + 8 * index) for index in range(number(data, 76, 2))]
    if data[60:68] != b"BOOKMOBI" or starts != sorted(starts) or starts[-1] > len(data):
        raise Problem("book_damaged")
    return [data[start:end] for start, end in zip(starts, [*starts[1:], len(data)], strict=True)]


def unpack_palmdoc(packed: bytes) -> bytes:
    """LZ77, in which one byte can also stand for a space and a letter."""
    text, at = bytearray(), 0
    while at < len(packed):
        code = packed[at]
        at += 1
        if code >= 0xC0:
            text += bytes((32, code ^ 0x80))
        elif code >= 0x80:
            pair = (code << 8 | packed[at]) & 0x3FFF
            at += 1
            distance, length = pair >> 3, (pair & 7) + 3
            if not 0 < distance <= len(text):
                raise Problem("book_damaged")
            start = len(text) - distance
            text += (text[start : start + length] * (length // distance + 1))[:length]
        elif 1 <= code <= 8:
            text += packed[at : at + code]
            at += code
        else:
            text.append(code)
    return bytes(text)


class Huffman:
    """Amazon's compression. A HUFF record has the codes, and CDIC records the phrases they stand for."""

    def __init__(self, records: list[bytes]) -> None:
        codes, *dictionaries = records
        self._by_first_byte = unpack_from(">256I", codes, number(codes, 8))
        bounds = unpack_from(">64I", codes, number(codes, 12))
        self._lowest, self._highest = bounds[::2], bounds[1::2]  # code of each length, from 1 bit
        self._phrases: list[tuple[bytes, bool]] = []
        for record in dictionaries:
            for index in range(min(1 << number(record, 12), number(record, 8) - len(self._phrases))):
                at = 16 + number(record, 16 + 2 * index, 2)
                is_plain, length = divmod(number(record, at, 2), 0x8000)
                self._phrases.append((record[at + 2 : at + 2 + length], bool(is_plain)))
        self._phrase = cache(self._unpack_phrase)

    def unpack(self, packed: bytes) -> bytes:
        text, bit, padded = bytearray(), 0, packed + bytes(5)
        while True:
            window = int.from_bytes(padded[bit // 8 : bit // 8 + 5]) >> (8 - bit % 8) & 0xFFFFFFFF
            entry = self._by_first_byte[window >> 24]
            length, highest = entry & 0x1F, entry >> 8
            if not entry & 0x80:  # the code is longer than a byte
                while window >> (32 - length) < self._lowest[length - 1]:
                    length += 1
                highest = self._highest[length - 1]
            bit += length
            if bit > 8 * len(packed):
                return bytes(text)
            text += self._phrase(highest - (window >> (32 - length)))
            if not length or len(text) > LONGEST_RECORD:
                raise Problem("book_damaged")

    def _unpack_phrase(self, index: int) -> bytes:
        phrase, is_plain = self._phrases[index]
        return phrase if is_plain else self.unpack(phrase)


@dataclass(frozen=True)
class PalmIndex:
    entries: list[tuple[bytes, dict[int, list[int]]]]  # a key, and the values of each tag
    labels: list[bytes]

    def label(self, offset: int) -> bytes:
        record = self.labels[offset >> 16]
        length, at = _varint(record, offset & 0xFFFF)
        return record[at : at + length]


def read_index(records: list[bytes], first: int) -> PalmIndex:
    header = records[first]
    count, table = number(header, 24), number(header, 4)
    tags = [header[at : at + 4] for at in range(table + 12, table + number(header, table + 4), 4)]
    entries = []
    for record in records[first + 1 : first + 1 + count]:
        for index in range(number(record, 24)):
            at = number(record, number(record, 20) + 4 + 2 * index, 2)
            end = at + 1 + record[at]
            entries.append(
                (record[at + 1 : end], dict(_values(record, end, tags, number(header, table + 8))))
            )
    return PalmIndex(entries, records[first + 1 + count : first + 1 + count + number(header, 52)])


def _values(
    record: bytes, start: int, tags: list[bytes], control_bytes: int
) -> Iterator[tuple[int, list[int]]]:
    """Control bytes say how many values each tag has, or that their length in bytes follows."""
    at, present = start + control_bytes, []
    for tag, values_each, mask, ends_byte in tags:
        if ends_byte:
            start += 1
        elif (bits := record[start] & mask) == mask and mask.bit_count() > 1:
            size, at = _varint(record, at)
            present.append((tag, 0, size))
        elif bits:
            present.append((tag, bits // (mask & -mask) * values_each, 0))
    for tag, count, size in present:
        values: list[int] = []
        end = at + size
        while len(values) < count or at < end:
            value, at = _varint(record, at)
            values.append(value)
        yield tag, values


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Seven bits a byte; the last byte has its top bit set."""
    value = 0
    while data[at] < 0x80:
        value, at = value << 7 | data[at], at + 1
    return value << 7 | data[at] & 0x7F, at + 1
