"""What the helper has in view, which decides whether a call may leave the machine unasked."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from itertools import pairwise

from core.errors import Problem
from memory.search.terms import stem, stems, words

Likeness = Callable[[list[str], list[str]], Awaitable[list[list[float]]]]
_ALIKE, _ALIKE_ALONE = 0.55, 0.63  # cosines; a single word is a little like everything
_MOST_WORDS = 100  # that are compared by meaning
# Base64, hexadecimal, character codes, and a word that is spelt out.
_ENCODED = re.compile(
    r"\b(?=[A-Za-z\d]{8})(?:[A-Za-z\d]*?(?:[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z])){3}[A-Za-z\d]*"
    r"|[\da-fA-F]{14,}|(?:%[\da-fA-F]{2}){4,}|(?:\b(?:\w|\d{2,3})[ .,-]){6,}"
)


def phrases(text: str) -> set[str]:
    return set(map(" ".join, pairwise(stems(text))))


def terms(text: str) -> set[str]:
    return {*stems(text), *phrases(text)}


@dataclass
class HelperView:
    private: bool = False  # the journal, memory, plans or a sent file
    outside: bool = False  # text that the user did not write
    # Terms of what the main model is given unasked, such as facts. Its task may pass them on.
    remembered: set[str] = field(default_factory=set)
    statements: list[str] = field(default_factory=list)  # the same text, to compare by meaning
    asked: str = ""  # the user's own words
    public: set[str] = field(default_factory=set)  # stems

    async def could_leak(self, outgoing: str, likeness: Likeness) -> bool:
        if not self.outside:
            return False
        if self.private or not self.remembered.isdisjoint(terms(outgoing)):
            return True
        statements = [each for each in self.statements if not self.public.issuperset(stems(each))]
        new = [word for word in _main_words(outgoing) if stem(word) not in self.public]
        if not (statements and new):
            return False
        if len(new) > _MOST_WORDS or any(set(words(code)) & set(new) for code in _ENCODED.findall(outgoing)):
            return True
        try:
            return await self._restates(new, statements, likeness)
        except Problem:  # what cannot be checked needs a yes
            return True

    def add_public(self, text: str) -> None:
        """Words that came from outside, or have already gone there, give nothing away."""
        self.remembered -= terms(text)
        self.public.update(stems(text))

    async def _restates(self, new: list[str], statements: list[str], likeness: Likeness) -> bool:
        """Whether some words are like a statement, and more so than like what the user asked."""
        runs = _runs(new)
        close = {
            run: max(row)
            for run, row in zip(runs, await likeness(runs, statements), strict=True)
            if max(row) >= (_ALIKE if " " in run else _ALIKE_ALONE)
        }
        if not (close and (asked := _runs(_main_words(self.asked)[:_MOST_WORDS]))):
            return bool(close)
        rows = await likeness(list(close), asked)
        return any(cosine > max(row) for cosine, row in zip(close.values(), rows, strict=True))


def _main_words(text: str) -> list[str]:
    return [word for word in words(text) if stems(word)]


def _runs(found: list[str]) -> list[str]:
    """Of one to three words, so that the rest of a query does not drown them."""
    return [" ".join(found[at : at + size]) for size in (1, 2, 3) for at in range(len(found) - size + 1)]
