"""Splits «завтра в 9 позвонить маме» into the time and the text."""

import re

from tools.planner.grammar import (
    CLOCK,
    LONGEST_PHRASE,
    UNIT,
    Fields,
    TimePhrase,
    not_understood,
    phrase_of,
    read_pieces,
)
from tools.planner.lexer import Word, spelt, words_of

_UNREAD = re.compile(
    rf"(?:, )?(?:every (?:{UNIT}|[w\d])|except |z:|(?:on )?#|\d+:\d|and (?:at |on )?[dw]?\d|(?:at|on) w\d"
    r"|(?:at|in|until|from|to) (?:[\d#]|half|quarter)|(?:at )?without (?:quarter|\d)|minute \d+th)"
)
_PREPOSITIONS = ("for", "about", "after", "beyond", "to", "until", "from", "except")
_INCIDENTAL = re.compile(r"morning|afternoon|evening|night|w\d|\d+\.\d+")
# Within a text, only these are surely about time: «зайти в 3 корпус» and "Black Friday" are not.
_TIME_INSIDE = re.compile(rf"at (?:{CLOCK}|\d\d? (?:hour|oclock|about|for|to|,) )")
_DAY_INSIDE = re.compile(
    r"d\d |(?:at |on )(?:this |next )?w\d |(?:this|next) w\d |(?:on )?\d\d?(?:th)? m\d|on m\d+ \d"
)
_REPEAT_INSIDE = re.compile(rf"\b(?:every (?:\d+ )?(?:{UNIT}|w\d|work)|except w\d|and $)")
_ADDRESS = re.compile(r"\s*(?:(?:напомни|remind)\s+)?(?:(?:me|мне)\s+)?", re.IGNORECASE)
_JOINT = re.compile(r"^[,:;.]?\s*(?:[–—-]\s+)?(?:(?:to|that|что|чтобы)\s+)?", re.IGNORECASE)


def split_phrase(text: str) -> tuple[TimePhrase, str]:
    """The time that a text names, and the rest of the text as it was written."""
    text = _ADDRESS.sub("", text, count=1)
    words = words_of(text)
    leading, taken = read_pieces(words, {})
    if _runs_on(text, words, taken):
        raise not_understood(text)  # better no reminder than one that ignores "except Sunday"
    fields, rest = _take_end(text[words[taken - 1].end if taken else 0 :], leading)
    fields, rest = _take_inside(rest, fields, wants_day=not leading)
    # In "pills every day except Sunday at 9", the last two words are not the whole of the time.
    if not fields or (fields != leading and _REPEAT_INSIDE.search(spelt(words_of(rest)))):
        raise not_understood(text)
    return phrase_of(fields), _JOINT.sub("", rest).rstrip(" \n,–—-")


def _take_end(text: str, fields: Fields) -> tuple[Fields, str]:
    words = words_of(text)
    if fields and any(word.symbol == "that" for word in words):
        return fields, text  # «завтра сказать, что встреча в 15»
    while words and text[words[-1].start : words[-1].end] == "!":
        del words[-1]
    for first in range(max(1, len(words) - LONGEST_PHRASE), len(words)):
        whole, length = read_pieces(words[first:], fields)
        if first + length == len(words) and ("start" not in whole or whole.keys() & {"every", "habit"}):
            # "Tickets for Friday", "say good night" and «поздравить с 8 марта» do not say when to remind.
            incidental = fields and _INCIDENTAL.fullmatch(words[first].symbol)
            if not incidental and words[first - 1].symbol not in _PREPOSITIONS:
                return whole, text[: words[first].start]
            if words[first - 1].symbol != "from":
                break
    return fields, text


def _take_inside(text: str, fields: Fields, wants_day: bool) -> tuple[Fields, str]:
    """The day or the hour that is still missing, as in «позвонить завтра маме»."""
    words = words_of(text)
    for first, word in enumerate(words):
        if word.symbol == "that" and fields:
            break
        ahead = spelt(words[first : first + 6])
        is_time = _TIME_INSIDE.match(ahead) or (wants_day and _DAY_INSIDE.match(ahead))
        if is_time and not (first and words[first - 1].symbol in _PREPOSITIONS):
            whole, length = read_pieces(words[first:], fields)
            if length and _runs_on(text, words, first + length):
                raise not_understood(text)
            if length:
                rest = text[: word.start] + text[words[first + length - 1].end :].lstrip()
                return _take_inside(rest, whole, wants_day)
    return fields, text


def _runs_on(text: str, words: list[Word], taken: int) -> bool:
    """Whether the time goes on in words that were not understood."""
    following = spelt(words[taken : taken + 4])
    if not taken or not following or text[words[taken].start : words[taken].end].endswith("ly"):
        return False  # "daily standup"
    is_range = re.match(r"- \d", following) and text[words[taken].start - 1].isdigit()
    return bool(is_range or _UNREAD.match(following))
