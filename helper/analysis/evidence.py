"""Finds the words of an entry that the helper has quoted from it."""

import re
from difflib import SequenceMatcher

from memory.search.terms import fold

Span = tuple[int, int]

_WORD = re.compile(r"(?:[^\W_]\u0301?)+|[^\w\s\x00-\x7f\u2000-\u206f«»]")  # an emoji counts as a word
_SENTENCE_END = re.compile(r"[.!?…]\s+|\n")
_SHORTEST_RUN = 3  # words
_LONGEST = 200  # characters


def locate(quotation: str, text: str, whole: bool = False) -> Span | None:
    """Case and punctuation make no difference. Unless `whole`, half of its words in a row will do,
    since a cheap model often mends a spelling or drops a word."""
    wanted = [fold(word) for word in _WORD.findall(quotation)]
    found = list(_WORD.finditer(text))
    run = SequenceMatcher(
        None, [fold(word[0]) for word in found], wanted, autojunk=False
    ).find_longest_match()
    enough = len(wanted) if whole else min(len(wanted), max(_SHORTEST_RUN, (len(wanted) + 1) // 2))
    if not wanted or run.size < enough:
        return None
    # The words that did not match may be the ones that matter, so as many are taken from the entry.
    first, last = max(run.a - run.b, 0), min(run.a - run.b + len(wanted), len(found)) - 1
    return found[first].start(), found[last].end()


def excerpt(text: str, span: Span) -> str:
    """The whole sentence if it is short, since a "not" may stand outside the quotation."""
    start, end = span
    ends = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    before, after = max(at for at in ends if at <= start), min(at for at in ends if at >= end)
    if after - before <= _LONGEST:
        return " ".join(text[before:after].split())
    if end - start > _LONGEST:
        end = max(text.rfind(" ", start, start + _LONGEST), start + _LONGEST // 2)
    return "…" * (start > before) + " ".join(text[start:end].split()) + "…" * (end < after)
