"""A search that leaves nothing out: the phrase, then all its words, each newest first; and what is near.

The index knows words and not their order, so a phrase is found by reading. That stops at a horizon, past
which the phrase is among the other matches. In quotation marks it alone is looked for, to the very end.
"""

import asyncio
import re
import sys
from contextlib import suppress
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from core import tokens
from memory.browse.sweep import Bookmark, Remembered, Sweep, Swept
from memory.search.backlog import BARE_COMMAND
from memory.search.forms import asked_words, dictionary, forms_among, known_forms
from memory.search.index import REMEMBERED, Index
from memory.search.terms import fold, is_russian, stems, words
from memory.search.vectors import IndexPaused, Kind

_LOOKED_UP = 5  # of a query's words, the longest; the others are only checked in the text
_READ_FOR_PHRASE = 800  # rows, for one page
_QUOTED = re.compile(r'["“«„][^"«»“”]+["”»“]')
_NEAR_ASKED, _NEAR_SHOWN = 20, 8
_LONGEST_COMPARED = 1000  # characters
# Scores. In a large archive something is spelt a little like any nonsense, so that has a higher bar.
_NEAR, _NEAR_TO_NONSENSE, _SHARE_OF_BEST = 0.23, 0.4, 0.75


class SearchPlace(NamedTuple):
    phrase: bool  # it has the very phrase, and not only its words
    bookmark: Bookmark
    horizon: Bookmark | None = None


class SearchMatch(NamedTuple):
    item: Remembered
    place: SearchPlace


class NearMatch(NamedTuple):
    item: Remembered
    start: int  # of the part of its text that is near
    score: float


class FullSearch:
    def __init__(self, index: Index, query: str) -> None:
        """Blocks, the first time, to load the Russian dictionary."""
        self._index, self._query = index, query
        self._phrase, self._asked = words(query), asked_words(query)
        self.is_phrase = len(self._phrase) > 1
        self._only_phrase = self.is_phrase and bool(_QUOTED.fullmatch(query))
        self._asked.sort(key=len, reverse=True)
        self.sweep = Sweep(index, [known_forms(word) for word in self._asked[:_LOOKED_UP]])

    async def matches(self, kind: Kind, after: SearchPlace | None, limit: int) -> list[SearchMatch]:
        found: list[SearchMatch] = []
        start, horizon = (after.bookmark, after.horizon) if after else (None, None)
        if self.is_phrase and (not after or after.phrase):
            most = sys.maxsize if self._only_phrase else _READ_FOR_PHRASE
            swept, horizon = await self.sweep.find(kind, self._keep_phrase, start, limit, most)
            found, start = [SearchMatch(each.item, SearchPlace(True, each.bookmark)) for each in swept], None
        if self._asked and len(found) < limit and not self._only_phrase:
            swept, _ = await self.sweep.find(
                kind, partial(self._keep_words, horizon), start, limit - len(found)
            )
            found += [SearchMatch(each.item, SearchPlace(False, each.bookmark, horizon)) for each in swept]
        return found

    async def near(self) -> list[NearMatch]:
        """The few that stand out by their meaning, best first. None of them is among the `matches`."""
        text = self._query[:_LONGEST_COMPARED]
        bar = _NEAR if await asyncio.to_thread(_is_language, text) else _NEAR_TO_NONSENSE
        found: list[NearMatch] = []
        with suppress(IndexPaused):  # there is no model yet
            for kind in REMEMBERED if self._asked and not self._only_phrase else ():
                hits = sorted(await self._index.resembling(kind, text, _NEAR_ASKED), key=itemgetter(2))
                best = {row: (start, score) for row, start, score in hits if score >= bar}
                items = await asyncio.to_thread(self._without_matches, await self.sweep.get(kind, set(best)))
                found += [NearMatch(item, *best[item.id]) for item in items]
        found.sort(key=lambda each: -each.score)
        return [each for each in found[:_NEAR_SHOWN] if each.score >= _SHARE_OF_BEST * found[0].score]

    def _keep_phrase(self, rows: list[Swept]) -> list[bool]:
        """The pattern rules most rows out sooner than their words would."""
        likely = re.compile(r"[\W_]+".join(map(re.escape, self._phrase))).search
        return [bool(likely(fold(row.text))) and self._has_phrase(_words_of(row)) for row in rows]

    def _keep_words(self, horizon: Bookmark | None, rows: list[Swept]) -> list[bool]:
        """But for those that were already found by the phrase."""
        texts = list(map(_words_of, rows))
        return [
            has_words and (bool(horizon and row.bookmark < horizon) or not self._has_phrase(text))
            for row, text, has_words in zip(rows, texts, self._have_words(texts), strict=True)
        ]

    def _without_matches(self, rows: list[Swept]) -> list[Remembered]:
        pairs = zip(rows, self._have_words(list(map(_words_of, rows))), strict=True)
        return [row.item for row, has_words in pairs if not has_words]

    def _has_phrase(self, text: list[str]) -> bool:
        return self.is_phrase and f" {' '.join(self._phrase)} " in f" {' '.join(text)} "

    def _have_words(self, texts: list[list[str]]) -> list[bool]:
        left = dict(enumerate(texts))
        for word in self._asked:
            forms = forms_among(word, set().union(*left.values()))
            # "will" has the stem of "willing", but is not in the index.
            forms = {form for form in forms if stems(form) or form in known_forms(word)}
            if not (left := {number: text for number, text in left.items() if not forms.isdisjoint(text)}):
                break
        return [number in left for number in range(len(texts))]


def _words_of(row: Swept) -> list[str]:
    return [] if BARE_COMMAND.fullmatch(text := row.text) else words(text)


def _is_language(text: str) -> bool:
    """Whether at least half of its words are real ones. An English one takes few tokens."""

    def is_word(word: str) -> bool:
        if is_russian(word):
            return bool(dictionary().word_is_known(word))
        return word.isalpha() and tokens.count(f" {word}") <= max(2, len(word) // 4)

    written = words(text)
    return 2 * sum(map(is_word, written)) >= len(written)
