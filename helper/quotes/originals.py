"""The texts that an errand read, searchable for a quotation."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from helper.chunks import SourceText, without_links
from helper.quotes.attribution import names_in
from memory.search.terms import words

_OMISSION = re.compile(r"\.{3}|…|\[[^\[\]]*\]|<[^<>]*>")  # also a word that was put in brackets for clarity
_CHANGED_CASE = re.compile(r"\[(\w)\](?=\w)")  # "[t]he"
_LONGEST_OMISSION = 2000  # characters


def pieces_of(quotation: str) -> list[str]:
    """The bare words of each stretch between its omissions."""
    quotation = _CHANGED_CASE.sub(r"\1", without_links(quotation))
    return [" ".join(found) for found in map(words, _OMISSION.split(quotation)) if found]


class Originals:
    """Case, punctuation, «ё» and line breaks make no difference; words and their order do."""

    def __init__(self, sources: Sequence[SourceText]) -> None:
        self._sources = sources

    @cached_property
    def names(self) -> set[str]:
        """Of the authors, books and pages."""
        return names_in(" ".join({source.heading for source in self._sources if not source.day}))

    @cached_property
    def _joined(self) -> tuple[str, list[int]]:
        texts = [source.wording for source in self._sources]
        return "".join(texts), list(accumulate(map(len, texts)))

    def holding(self, quotation: str) -> list[SourceText]:
        pieces = [f" {piece}" for piece in pieces_of(quotation)]
        if not pieces:
            return []
        (text, ends), found = self._joined, []
        start = text.find(f"{pieces[0]} ")
        while start >= 0:
            number, end = bisect_right(ends, start), start + len(pieces[0])
            for piece in pieces[1:]:
                at = text.find(f"{piece} ", end, min(ends[number], end + len(piece) + _LONGEST_OMISSION))
                if at < 0:
                    break
                end = at + len(piece)
            else:
                found.append(self._sources[number])
            start = text.find(f"{pieces[0]} ", start + 1)
        return found
