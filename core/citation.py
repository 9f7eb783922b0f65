"""What ties some words of a reply to their place in a book or the journal."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Citation:
    """The words are known by a checksum alone, so a stored citation holds no text for /forget to miss."""

    length: int  # in words
    checksum: int
    book: int = 0
    passage: int = 0  # its number in the book
    day: int = 0  # of the journal, as an ordinal
    is_quotation: bool = False  # the words are the book's own, and not the name of a place in it
    query: str = ""  # that found the place; never stored

    @classmethod
    def of(cls, words: Sequence[str], book: int = 0, passage: int = 0, **more: Any) -> "Citation":
        return cls(len(words), _checksum(words), book, passage, **more)

    def is_of(self, words: Sequence[str]) -> bool:
        return bool(words) and _checksum(words) == self.checksum

    def stored(self) -> list[int]:
        return [self.length, self.checksum, self.book, self.passage, self.day, self.is_quotation]


def citations_in(sources: dict[str, Any] | None) -> tuple[Citation, ...]:
    """Of a stored answer."""
    return tuple(Citation(*stored) for stored in (sources or {}).get("cited", ()))


def _checksum(words: Sequence[str]) -> int:
    return zlib.crc32(" ".join(words).encode())
