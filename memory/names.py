"""Finds a name, or the words for a subject, in a text: in any case, and without its lookalikes."""

from collections.abc import Iterable
from functools import lru_cache

from memory.search.forms import LIKELY, WORD, dictionary
from memory.search.terms import fold, is_russian, stem

_PROPER = {"Name", "Surn", "Patr"}  # the dictionary's tags


def written_words(text: str) -> list[str]:
    """With their capitals."""
    return WORD.findall(text)


@lru_cache(maxsize=5000)
def _forms(written: str) -> frozenset[str]:
    word = fold(written)
    if not is_russian(word):
        return frozenset([word])
    readings = dictionary().parse(word)
    proper = [each for each in readings if _PROPER & each.tag.grammemes]
    if written[0].isupper() and proper:
        # «Александра» is a woman before she is a form of «Александр», and «Александров» is neither.
        readings = [each for each in proper if "nomn" in each.tag and "plur" not in each.tag] or proper
        forms = [form for each in readings for form in each.lexeme if "plur" not in form.tag]
    else:
        readings = [each for each in readings if each is readings[0] or each.score >= LIKELY]
        forms = [form for each in readings for form in each.lexeme]
    return frozenset({word, *(fold(form.word) for form in forms)})


@lru_cache(maxsize=50_000)
def _folded(word: str) -> str:
    return fold(word) or word


@lru_cache(maxsize=5000)
def _is_only_a_name(word: str) -> bool:
    """«кирилл» is, and «вера» is not."""
    return all(_PROPER & each.tag.grammemes for each in dictionary().parse(word))


class Wording:
    """The words of one text, in which many names can be looked for."""

    def __init__(self, text: str, any_case: bool = False) -> None:
        self.words = written_words(text)
        self._folded = list(map(_folded, self.words))
        self._any_case = any_case
        self._no_capitals = text.islower()

    def places(self, names: Iterable[str]) -> set[int]:
        """The positions of the words that make up any of these names."""
        found: set[int] = set()
        for parts in filter(None, map(written_words, names)):
            each = [self._of_word(part) for part in parts]
            for start in each[0]:
                if all(start + n in places for n, places in enumerate(each)):
                    found.update(range(start, start + len(parts)))
        return found

    def _of_word(self, wanted: str) -> set[int]:
        forms, folded = _forms(wanted), _folded(wanted)
        if wanted[0].isupper():
            return {n for n, word in enumerate(self._folded) if word in forms and self._may_be_name(n)}
        root = None if is_russian(folded) else stem(folded)
        return {n for n, word in enumerate(self._folded) if word in forms or (root and stem(word) == root)}

    def _may_be_name(self, place: int) -> bool:
        """Tells Bill from "the bill", and «Жене» from «жене»."""
        if self._any_case or self.words[place][0].isupper():
            return True
        word = self._folded[place]
        return _is_only_a_name(word) if is_russian(word) else self._no_capitals


def spellings(name: str) -> frozenset[str]:
    """Any text that has the name has a word with the stem of one of these."""
    return _forms(word) if (word := max(written_words(name), key=len, default="")) else frozenset()


def beginnings(name: str) -> set[str]:
    """Any text that has the name holds one of these, in lower case. They rule most texts out cheaply."""
    word = max(written_words(name), key=len, default="")
    if not word:
        return set()
    if not is_russian(folded := _folded(word)):
        return {folded if word[0].isupper() else stem(folded)[:-1] or folded}
    length = max(3, min(map(len, _forms(word))) - 1)
    return {form[:length] for form in _forms(word)}
