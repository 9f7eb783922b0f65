"""Finds every entry that has the words of a query, in any of their forms."""

from collections.abc import Iterable
from dataclasses import dataclass

from memory.search.forms import asked_words, forms_among, places
from memory.search.terms import words
from tools.journal.entries import Entry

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


def find_mentions(entries: Iterable[Entry], query: str) -> list[WordMatch]:
    """Newest first, if the entries are oldest first."""
    asked = asked_words(query)
    if not 0 < len(asked) <= _MOST_WORDS:
        return []
    texts = [(entry, [entry.text, *(f"{n}: {v}" for n, v in entry.fields.items())]) for entry in entries]
    vocabulary = {word for _, parts in texts for part in parts for word in words(part)}
    wanted = [forms_among(word, vocabulary) for word in asked]
    found = []
    for entry, parts in reversed(texts) if all(wanted) else ():
        present = set(words("\n".join(parts)))
        if all(forms & present for forms in wanted):
            matches = (
                WordMatch(entry, part, start) for part in parts for start, _ in places(part, wanted[0])
            )
            found.append(next(matches, WordMatch(entry, entry.text, 0)))
    return found
