"""Decides whether a text mentions what the user asked to forget, and in which sentences."""

import re
from bisect import bisect_left
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from core.unicode import normalize
from memory.forget.sentences import sentences
from memory.search.terms import fold, is_russian, stem, stems

_DISTINCTIVE = 8  # characters; a shorter text inside another word is a coincidence
# A stemmer cuts «кредит» shorter than «кредиту», and takes «Лена» for «лень». Endings are safer here.
_ENDINGS = ("", *re.findall(r"\w+", "а я у ю е и ы о ь й ом ем ой ей ою ею ью ам ям ах ях ами ями ов ев"))
_ENDINGS += tuple(re.findall(r"\w+", "ий ый ая яя ое ее ые ие ого его ому ему ым им ых их ую ыми ими"))
_FLEETING = re.compile(r"(?<=..)[ое](?=[кцнлв]$)")  # «отец», «отца»
_ENGLISH_ENDING = re.compile(r"(?:ies|ied|es|ed|ing|[esy])$")
_THOUSANDS = r"[1-9]\d{0,2}(?:(?: \d{3})+|(?:,\d{3})+)(?!\d)"
_NUMBER = re.compile(rf"(?>{_THOUSANDS}|\d+)(?:[.,]\d+)*+")
_WORD = re.compile(rf"{_NUMBER.pattern}|[^\W\d_]+")  # «45000р» is two, and 12,500 is one
_CODE = re.compile(r"[^\W_]+")  # for a text such as "B12", which is not to be split


@lru_cache(maxsize=50_000)
def _bases(word: str, shortest: int) -> frozenset[str]:
    """What the word may be without its ending."""
    if not is_russian(word):
        # The stem alone would take "universe" for "university".
        return frozenset([stem(word) + " " + re.sub(r"(.)\1$", r"\1", _ENGLISH_ENDING.sub("", word))])
    bases = {word.removesuffix(ending) for ending in _ENDINGS} | {_FLEETING.sub("", word)}
    return frozenset({word} | {base for base in bases if len(base) >= shortest})


def _normal(text: str) -> str:
    text = normalize("NFKC", text).replace("\u0301", "").replace("ё", "е").replace("Ё", "Е")
    return " ".join(text.replace("’", "'").split())


def _without_grouping(number: str) -> str:
    return re.sub(rf"^{_THOUSANDS}", lambda found: re.sub(r"\D", "", found[0]), number)


class Cut(NamedTuple):
    kept: str  # empty when nothing but the matching sentences was there
    removed: list[str]


class TextMatcher:
    """A text with other endings, or its main words in any order. An `exact` one matches only as typed."""

    def __init__(self, text: str, exact: bool = False) -> None:
        self._literal = fold(text)
        is_mixed = re.search(r"\d[^\W\d_]|[^\W\d_]\d", text)
        self._word = _CODE if is_mixed else _WORD
        self._words = self._split(text)
        self._main = [word for word in self._words if stems(word)]
        self._is_name = len(self._words) == 1 and self._words[0].istitle()
        self._is_number = bool(_NUMBER.fullmatch(self._literal))
        self._exact = None
        if exact:
            typed = _normal(text)
            start = r"(?<!\d)(?<!\d[.,])" if typed[:1].isdigit() else r"(?<![^\W_])" * typed[:1].isalnum()
            end = r"(?![.,]?\d)" if typed[-1:].isdigit() else r"(?![^\W_])" * typed[-1:].isalnum()
            self._exact = re.compile(start + re.escape(typed) + end)
        self.forms: Counter[str] = Counter()  # the other forms that matched, for the user to check
        self.doubtful: Counter[str] = Counter()  # spellings that did not match, and may yet be meant

    def is_in(self, text: str) -> bool:
        folded = fold(text)
        if self._exact:
            found = bool(self._exact.search(_normal(text)))
            found = found and (not self._is_number or self._literal in self._split(text))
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
        for sentence in sentences(text):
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
        return Cut(rest if self._word.search(rest) else "", removed)

    def _split(self, text: str) -> list[str]:
        return self._word.findall(normalize("NFKC", text).replace("\u0301", ""))

    def _is_code(self) -> bool:
        """A password or an emoji counts inside another word too."""
        has_signs = not (self._is_number or self._literal.replace(" ", "").isalpha())
        return not self._words or (has_signs and len(self._literal) >= _DISTINCTIVE)

    def _has_words(self, text: str, folded: str) -> bool:
        # Only endings differ, so this rules out most texts cheaply.
        starts = (fold(word)[: 1 if word[0].isdigit() else max(2, len(word) - 4)] for word in self._main)
        if not self._words or not all(start in folded for start in starts):
            return False
        words, length = self._split(self._without_names(text)), len(self._words)
        for start in range(len(words) - length + 1):
            if all(map(self._same, self._words, words[start : start + length])):
                return self._found(words[start : start + length])
        for sentence in sentences(text) if len(self._main) > 1 else ():
            words = self._split(sentence)
            found = [next((word for word in words if self._same(main, word)), "") for main in self._main]
            if all(found):
                return self._found(found)
        return False

    def _without_names(self, text: str) -> str:
        """An English name has no other forms, so "bills" is not in "Lunch with Bill"."""
        if not re.fullmatch("[a-z]+", typed := " ".join(self._words)):
            return text

        def unless_name(found: re.Match[str]) -> str:
            if found[0].lower() == typed or not self._same(typed, found[0]):
                return found[0]
            self.doubtful[found[0]] += 1
            return ""

        return re.sub(r"(?<=[\w,] )[A-Z][a-z]+\b", unless_name, text)

    def _same(self, typed: str, word: str) -> bool:
        if typed[0].isdigit():
            return _without_grouping(fold(typed)) == _without_grouping(fold(word))
        if fold(typed) == fold(word):
            return word[0].isupper() or not self._is_name  # "Bill", but not "the bill"
        # Of a name, only forms that look like one: «Жене», but not «жену». An English one has none.
        if typed[0].isupper() and (not word[0].isupper() or (self._is_name and typed.isascii())):
            return False
        shortest = 2 if typed[0].isupper() else 3  # «Оля» and «Оле», but not «сон» and «со»
        return bool(_bases(fold(typed), shortest) & _bases(fold(word), shortest))

    def _found(self, words: list[str]) -> bool:
        if fold(" ".join(words)) != fold(" ".join(self._words)):
            self.forms[" ".join(words)] += 1
        return True

    def _note_doubtful(self, text: str, found: bool) -> None:
        """The same letters in another case, or inside a longer word or number."""
        if self._is_number:
            is_long = len(self._literal) >= _DISTINCTIVE
            part = re.escape(self._literal) if is_long else rf"(?<!\d){re.escape(self._literal)}(?!\d)"
            self.doubtful.update({n for n in self._split(text) if n != self._literal and re.search(part, n)})
            return
        around = r"[^\W_]{0,30}" if len(self._literal) >= _DISTINCTIVE else ""
        pattern = rf"(?<![^\W_]){around}{re.escape(self._literal)}{around}(?![^\W_])"
        for spelling in set(re.findall(pattern, _normal(text), re.IGNORECASE)):
            if not (found and self._matches(spelling)):
                self.doubtful[spelling] += 1

    def _matches(self, spelling: str) -> bool:
        if self._exact:
            return bool(self._exact.search(spelling))
        return self._is_code() or all(map(self._same, self._words, self._split(spelling)))
