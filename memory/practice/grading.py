"""Compares what was typed with a card, and tells an attempted answer from a message about something else."""

import re
from difflib import SequenceMatcher
from typing import Literal

from memory.practice.cards import NewCard
from memory.practice.english import Words, is_english, readings, spelt_out, within
from memory.search.terms import stem, stems

# A guess at a phrase is short and in English, but has nothing in common with the card.
Mark = Literal["right", "typo", "wrong", "guess", "unrelated"]

_LONGEST = 600  # characters
_LONGEST_GUESS = 4  # words
_SHORTEST_WITH_TYPO = 5  # letters; one letter turns most shorter words into others
_OPTIONAL = frozenset(("to", "a", "an", "the"))  # before a phrase, as in a dictionary
_CONVERSATION = re.compile(
    r"(hi|hello|hey|thanks?|okay|yes|no|done|bye|good (morning|evening|night)|please|remind|tell|show|add"
    r"|find|search|read|help|explain|translate|what|when|where|who|why|how|(can|could|do|are) you|let us)\b"
)


def mark(card: NewCard, text: str) -> Mark:
    if len(text) > _LONGEST or not is_english(text):
        return "unrelated"
    typed, cue = spelt_out(text), spelt_out(card.cue)
    answers = [reading for answer in (card.answer, *card.also) for reading in readings(answer)]
    if card.kind == "mistake" and typed == cue:
        return "wrong"
    pairs = [(given, answer) for given in readings(text) for answer in answers]
    if card.kind == "phrase":
        pairs += [(_bare(given), _bare(answer)) for given, answer in pairs]
    if any(given == answer for given, answer in pairs):
        return "right"
    if card.kind == "mistake" and any(_is_the_fix(given, answer, cue) for given, answer in pairs):
        return "right"
    # In a mistake, one letter of the corrected word may be the whole point.
    tested = {word for answer in answers for word in answer} - set(cue) if card.kind == "mistake" else set()
    if any(_has_one_typo(given, answer, tested) for given, answer in pairs):
        return "typo"
    asks = "?" in text and not any("?" in side for side in (card.answer, card.cue))
    opening = _CONVERSATION.match(" ".join(typed))
    if asks or (opening and not any(within(side, tuple(opening[0].split())) for side in (*answers, cue))):
        return "unrelated"
    if any(_resembles(_bare(typed), _bare(side)) for side in (*answers, cue)):
        return "wrong"
    short = len(typed) <= min(_LONGEST_GUESS, len(answers[0]) + 1)
    return "guess" if short and card.kind == "phrase" else "unrelated"


def _bare(words: Words) -> Words:
    return words[1:] if len(words) > 1 and words[0] in _OPTIONAL else words


def _is_the_fix(given: Words, answer: Words, cue: Words) -> bool:
    """Whether it is a part of the answer that has every correction in it."""
    changes = [op for op in SequenceMatcher(None, cue, answer).get_opcodes() if op[0] != "equal"]
    if not changes or within(cue, given):
        return False
    # A dropped word shows only in the words on either side of it.
    start = max(0, changes[0][3] - (changes[0][0] == "delete"))
    end = changes[-1][4] + (changes[-1][0] == "delete")
    return within(answer, given) and within(given, answer[start:end])


def _has_one_typo(given: Words, answer: Words, tested: set[str]) -> bool:
    if len(given) != len(answer):
        return "".join(given) == "".join(answer) and not tested  # "e-mail" and "email"
    differing = [(typed, right) for typed, right in zip(given, answer, strict=True) if typed != right]
    if len(differing) != 1:
        return False
    typed, right = differing[0]
    grammar = stem(typed) == stem(right) and typed[-1] != right[-1]  # "works" for "work"
    return len(right) >= _SHORTEST_WITH_TYPO and right not in tested and not grammar and _slip(typed, right)


def _slip(typed: str, right: str) -> bool:
    """Whether one letter is wrong, missing or extra, or two are swapped."""
    while typed and right and typed[0] == right[0]:
        typed, right = typed[1:], right[1:]
    swapped = typed[1::-1] + typed[2:]
    return right in (typed[1:], swapped) or right[1:] in (typed, typed[1:])


def _resembles(typed: Words, side: Words) -> bool:
    """Whether half of the words are shared, and one of them carries meaning if any does."""
    meaning = set(stems(" ".join(side)))
    if meaning and not meaning & set(stems(" ".join(typed))):
        return False
    return SequenceMatcher(None, list(map(stem, typed)), list(map(stem, side))).ratio() >= 0.5
