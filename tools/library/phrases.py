"""Finds an exact phrase, which the index cannot: it knows neither small words nor their order.

Each passage is stored with its word codes, two characters for each word. A phrase is then a substring in any
database, whatever its case and punctuation, and there is little to scan. Words can collide, so a match
is confirmed on the text.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache

from memory.search.forms import WORD
from memory.search.terms import words

# Two alphabets, so that a match never starts in mid-word. Neither has capitals or what is special to LIKE.
_FIRST, _SECOND = "abcdefghijklmnopqrstuvwxyz012345", "6789!#$&()*+,-./:;<=>?@[]^`{|}~"
Span = tuple[int, int]
_QUOTED = re.compile(r'["“„«]([^"“”„«»]+)["”“»]')


@lru_cache(maxsize=20_000)
def _code(word: str) -> str:
    rest, first = divmod(zlib.crc32(word.encode()), len(_FIRST))
    return _FIRST[first] + _SECOND[rest % len(_SECOND)]


def word_codes(text: str) -> str:
    return "".join(map(_code, words(text)))


def phrase_of(query: str) -> str:
    """What the query puts in quotation marks, else all of it. Empty for a single word."""
    found = words(max(_QUOTED.findall(query), key=len, default=query))
    return " ".join(found) if len(found) > 1 else ""


def has_phrase(text: str, phrase: str) -> bool:
    return f" {phrase} " in f" {' '.join(words(text))} "


def word_spans(text: str) -> list[tuple[str, Span]]:
    """Each word as search sees it, with its place in the text."""
    return [(word, found.span()) for found in WORD.finditer(text) for word in words(found[0])]


def phrase_spans(text: str, phrase: str) -> Iterator[Span]:
    found, wanted = word_spans(text), phrase.split()
    plain = [word for word, _ in found]
    for start in range(len(plain)) if wanted else ():
        if plain[start : start + len(wanted)] == wanted:
            yield found[start][1][0], found[start + len(wanted) - 1][1][1]


def quotation_span(text: str, pieces: Sequence[str], start: int = 0) -> Span | None:
    """From the first of these phrases to the last, if they follow one another after `start`."""
    found = []
    for piece in pieces:
        if not (span := next((span for span in phrase_spans(text, piece) if span[0] >= start), None)):
            return None
        found.append(span)
        start = span[1]
    return found[0][0], start
