"""Decides whether a text mentions what the user asked to forget, and in which sentences."""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from memory.search.terms import fold, stem, stems

_DISTINCTIVE = 8  # characters; a shorter text inside another word is a coincidence
# A stemmer cuts «кредит» shorter than «кредиту», and takes «Лена» for «лень». Endings are safer here.
_ENDINGS = ("", *re.findall(r"\w+", "а я у ю е и ы о ь й ом ем ой ей ою ею ью ам ям ах ях ами ями ов ев"))
_ENDINGS += tuple(re.findall(r"\w+", "ий ый ая яя ое ее ые ие ого его ому ему ым им ых их ую ыми ими"))
_FLEETING = re.compile(r"(?<=..)[ое](?=[кцнлв]$)")  # «отец», «отца»
_ENGLISH_ENDING = re.compile(r"(?:ies|ied|es|ed|ing|[esy])$")
_SENTENCE_END = re.compile(r"(?<!\bDr)(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\bул)[.!?…][\"'”»)]?\s+|\n\s*")


@lru_cache(maxsize=50_000)
def _bases(word: str) -> frozenset[str]:
    """What the word may be without its ending."""
    if not "а" <= word[0] <= "я":
        # The stem alone would take "universe" for "university".
        return frozenset([stem(word) + " " + re.sub(r"(.)\1$", r"\1", _ENGLISH_ENDING.sub("", word))])
    bases = {word.removesuffix(ending) for ending in _ENDINGS} | {_FLEETING.sub("", word)}
    return frozenset({word} | {base for base in bases if len(base) >= 3})


def _normal(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\u0301", "").replace("ё", "е").replace("Ё", "Е")
    return " ".join(text.replace("’", "'").split())


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).replace("\u0301", ""))


def _sentences(text: str) -> list[str]:
    """Each with the space that follows it, so that together they are the text."""
    ends = [found.end() for found in _SENTENCE_END.finditer(text)]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if start < end]


class Cut(NamedTuple):
    kept: str  # empty when nothing but the matching sentences was there
    removed: list[str]


class TextMatcher:
    """A text with other endings, or its main words in any order. An `exact` one matches only as typed."""

    def __init__(self, text: str, exact: bool = False) -> None:
        self._literal = fold(text)
        self._words = _words(text)
        self._main = [word for word in self._words if stems(word)]
        self._is_name = len(self._words) == 1 and self._words[0].istitle()
        self._exact = None
        if exact:
            typed = _normal(text)
            start = r"(?<![^\W_])" if typed[:1].isalnum() else ""
            self._exact = re.compile(
                start + re.escape(typed) + (r"(?![^\W_])" if typed[-1:].isalnum() else "")
            )
        self.forms: Counter[str] = Counter()  # the other forms that matched, for the user to check
        self.doubtful: Counter[str] = Counter()  # spellings that did not match, and may yet be meant

    def is_in(self, text: str) -> bool:
        folded = fold(text)
        if self._exact:
            found = bool(self._exact.search(_normal(text)))
        elif self._literal in folded and self._is_code():
            found = True
        else:
            found = self._has_words(text, folded)
        if self._literal in folded:
            self._note_doubtful(text, found)
        return found

    def cut(self, text: str) -> Cut:
        """Take out the sentences that match."""
        kept, removed = [], []
        for sentence in _sentences(text):
            if not self.is_in(sentence):
                kept.append(sentence)
                continue
            removed.append(sentence.strip())
            space = sentence[len(sentence.rstrip()) :]
            if kept and space.count("\n") > kept[-1].count("\n"):  # the next line stays a line of its own
                kept[-1] = kept[-1].rstrip() + space
        while kept and self.is_in("".join(kept)):  # a phrase that runs over the end of a sentence or line
            end = bisect_left(range(len(kept)), True, key=lambda n: self.is_in("".join(kept[:n])))
            start = bisect_left(range(end), True, key=lambda n: not self.is_in("".join(kept[n:end]))) - 1
            removed.append("".join(kept[start:end]).strip())
            del kept[start:end]
        rest = "".join(kept)
        return Cut(rest if _words(rest) else "", removed)

    def _is_code(self) -> bool:
        """A password, a number or an emoji counts inside another word too."""
        has_signs = not self._literal.replace(" ", "").isalpha()
        return not self._words or (has_signs and len(self._literal) >= _DISTINCTIVE)

    def _has_words(self, text: str, folded: str) -> bool:
        # Only endings differ, so this rules out most texts cheaply.
        if not self._words or not all(fold(word)[: max(2, len(word) - 4)] in folded for word in self._main):
            return False
        words, length = _words(text), len(self._words)
        for start in range(len(words) - length + 1):
            if all(map(self._same, self._words, words[start : start + length])):
                return self._found(words[start : start + length])
        for sentence in _sentences(text) if len(self._main) > 1 else ():
            words = _words(sentence)
            found = [next((word for word in words if self._same(main, word)), "") for main in self._main]
            if all(found):
                return self._found(found)
        return False

    def _same(self, typed: str, word: str) -> bool:
        if fold(typed) == fold(word):
            return word[0].isupper() or not self._is_name  # "Bill", but not "the bill"
        # Of a name, only forms that look like one: «Жене», but not «жену». An English one has none.
        if typed[0].isupper() and (not word[0].isupper() or (self._is_name and typed.isascii())):
            return False
        return bool(_bases(fold(typed)) & _bases(fold(word)))

    def _found(self, words: list[str]) -> bool:
        if fold(" ".join(words)) != fold(" ".join(self._words)):
            self.forms[" ".join(words)] += 1
        return True

    def _note_doubtful(self, text: str, found: bool) -> None:
        """The same letters in another case, or inside a longer word."""
        around = r"[^\W_]{0,30}" if len(self._literal) >= _DISTINCTIVE else ""
        pattern = rf"(?<![^\W_]){around}{re.escape(self._literal)}{around}(?![^\W_])"
        for spelling in set(re.findall(pattern, _normal(text), re.IGNORECASE)):
            if not (found and self._matches(spelling)):
                self.doubtful[spelling] += 1

    def _matches(self, spelling: str) -> bool:
        if self._exact:
            return bool(self._exact.search(spelling))
        return self._is_code() or all(map(self._same, self._words, _words(spelling)))
