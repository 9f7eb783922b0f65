"""Reads any lines of a text file that is too large to hold in memory."""

import codecs
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import IO

from core.decoding import encoding_of
from tools.readers.rows import unix_lines

BLOCK_BYTES = 2**15
HEAD_BYTES = 2**20


@dataclass
class LargeText:
    """The file is cut into blocks of whole lines, each of which can be decoded by itself."""

    file: IO[bytes]
    encoding: str
    offsets: list[int]  # where each block begins, and then the file's size
    lines: list[int]  # the first line of each block, from 1
    _split: tuple[int, list[str]] = (-1, [])  # the block that was read last

    @classmethod
    def of(cls, file: IO[bytes], earlier: "LargeText | None" = None) -> "LargeText":
        """`earlier` is the same file before something was appended to it."""
        text = cls(file, _encoding(file), [0], [1])
        if earlier and earlier.encoding == text.encoding:
            text.offsets, text.lines = earlier.offsets[:-1], earlier.lines[:]
        file.seek(text.offsets[-1])
        for data in _blocks(file, text.encoding):
            text.offsets.append(text.offsets[-1] + len(data))
            text.lines.append(text.lines[-1] + unix_lines(data.decode(text.encoding, "replace")).count("\n"))
        text.lines.pop()
        return text

    def between(self, first: int, end: int | None = None) -> Iterator[str]:
        """The text from the line `first` up to the line `end`, in pieces of whole Unix lines."""
        blocks = range(bisect_right(self.lines, first) - 1, len(self.lines))
        for block in takewhile(lambda block: end is None or self.lines[block] < end, blocks):
            line = self.lines[block]
            if first <= line and end is None:
                yield self._block(block)
                continue
            if self._split[0] != block:
                self._split = block, self._block(block).split("\n")
            lines, stop = self._split[1], None if end is None else end - line
            has_more = stop is not None and stop < len(lines)
            yield "\n".join(lines[max(first - line, 0) : stop]) + "\n" * has_more

    def line_at(self, offset: int) -> int:
        """A line that begins at or before this byte."""
        return self.lines[bisect_right(self.offsets, max(offset, 0), hi=len(self.lines)) - 1]

    def _block(self, block: int) -> str:
        self.file.seek(self.offsets[block])
        data = self.file.read(self.offsets[block + 1] - self.offsets[block])
        text = unix_lines(data.decode(self.encoding, "replace"))
        text = text if block else text.lstrip("\ufeff")
        return text.rstrip("\0\x1a") if block == len(self.lines) - 1 else text


def encoding_of_file(file: IO[bytes]) -> str:
    """From its beginning and the next lines that are not plain ASCII, however late they come."""
    file.seek(0)
    parts = iter(lambda: file.read(HEAD_BYTES) + file.readline(BLOCK_BYTES), b"")
    head, later = next(parts, b""), b""
    while b"\0" not in head and len(later) < HEAD_BYTES and (part := next(parts, b"")):
        later += b"".join(line for line in part.splitlines(keepends=True) if not line.isascii())
    file.seek(0)
    return encoding_of(head + later)


def _encoding(file: IO[bytes]) -> str:
    """The name says the byte order, as no later block does."""
    encoding = encoding_of_file(file).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if file.read(2) == codecs.BOM_UTF16_LE else "-be")
    return encoding


def _blocks(file: IO[bytes], encoding: str) -> Iterator[bytes]:
    held: list[bytes] = []
    while data := file.read(BLOCK_BYTES):
        if end := _last_line_end(data, encoding):
            yield b"".join([*held, data[:end]])
            held = []
        held.append(data[end:])
    if rest := b"".join(held):
        yield rest


def _last_line_end(data: bytes, encoding: str) -> int:
    """0 if there is none. A carriage return ends a line only if neither of the two follows it."""
    newline, carriage_return = "\n".encode(encoding), "\r".encode(encoding)
    width = len(newline)
    for mark in (newline, carriage_return):
        at = len(data)
        while (at := data.rfind(mark, 0, at + width - 1)) >= 0:
            following = data[at + width : at + 2 * width]
            if not at % width and (mark == newline or following not in (b"", newline, carriage_return)):
                return at + width
    return 0
