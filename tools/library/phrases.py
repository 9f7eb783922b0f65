"""Finds an exact phrase, which the index cannot: it knows neither small words nor their order.

Each passage is stored with its word codes, two characters for each word. A phrase is then a substring in any
database, whatever its case and punctuation, and there is little to scan. Words can collide, so a match
is confirmed on the text.
"""

import re
import zlib
from functools import lru_cache

from memory.search.terms import words

# Two alphabets, so that a match never starts in mid-word. Neither has capitals or what is special to LIKE.
_FIRST, _SECOND = "abcdefghijklmnopqrstuvwxyz012345", "6789!#$&()*+,-./:;<=>?@[]^`{|}~"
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
