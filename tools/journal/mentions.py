"""Finds every entry that has the words of a query, in any of their forms."""

import sys
from collections.abc import Container, Iterable
from dataclasses import dataclass

from memory.search.forms import asked_words, forms_among, places
from memory.search.terms import is_russian, words
from tools.journal.entries import Entry, oldest_first

_MOST_WORDS = 20


@dataclass(frozen=True)
class WordMatch:
    entry: Entry
    text: str  # the entry's text, or the field that has the word
    position: int  # of the word in it

    def excerpt(self, length: int) -> str:
        start = max(0, min(self.position - length // 3, len(self.text) - length))
        start = (start and self.text.find(" ", start, self.position) + 1) or start
        part = " ".join(self.text[start : start + length].split())
        return "…" * bool(start) + part + "…" * (start + length < len(self.text))


class EntryWords:
    """The words of each entry, for searching more than once. Its methods block."""

    def __init__(self) -> None:
        self._entries: list[tuple[Entry, frozenset[str]]] = []
        # Apart, because an English word is compared with every word that it is given.
        self._russian: set[str] = set()
        self._others: set[str] = set()

    def updated(self, new: Iterable[Entry], without: Container[int | None] = ()) -> "EntryWords":
        """A copy that has these entries too, and not the earlier ones with those numbers."""
        gone = [pair for pair in self._entries if pair[0].number in without]
        known = {_text(entry): present for entry, present in gone}
        added = [(e, known.get(text := _text(e)) or frozenset(map(sys.intern, words(text)))) for e in new]
        vocabulary: set[str] = set().union(*(present for _, present in added))
        russian, copy = set(filter(is_russian, vocabulary)), EntryWords()
        copy._entries = [pair for pair in self._entries if pair[0].number not in without] + added
        copy._russian, copy._others = self._russian | russian, self._others | (vocabulary - russian)
        return copy

    def find(self, query: str) -> tuple[list[Entry], list[set[str]]]:
        """The entries that have every word, newest first, and the forms of each word."""
        asked = asked_words(query)
        if not 0 < len(asked) <= _MOST_WORDS:
            return [], []
        wanted = [forms_among(word, self._russian if is_russian(word) else self._others) for word in asked]
        found = self._entries
        for forms in wanted:
            found = [pair for pair in found if not pair[1].isdisjoint(forms)]
        # A corrected entry keeps its place among those that have no time.
        by_number = sorted((entry for entry, _ in found), key=lambda entry: entry.number or 0)
        return oldest_first(by_number)[::-1], wanted


def first_match(entry: Entry, forms: set[str]) -> WordMatch:
    matches = (WordMatch(entry, part, start) for part in _parts(entry) for start, _ in places(part, forms))
    return next(matches, WordMatch(entry, entry.text, 0))


def find_mentions(entries: Iterable[Entry], query: str) -> list[WordMatch]:
    """Newest first."""
    found, wanted = EntryWords().updated(entries).find(query)
    return [first_match(entry, wanted[0]) for entry in found]


def _parts(entry: Entry) -> list[str]:
    return [entry.text, *(f"{name}: {value}" for name, value in entry.fields.items())]


def _text(entry: Entry) -> str:
    return "\n".join(_parts(entry))
