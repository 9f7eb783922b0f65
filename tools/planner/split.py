"""Splits «завтра в 9 позвонить маме» into the time and the text: all of the time, or it refuses."""

import re

from core.periods.time_words import is_number, is_preposition, mentions_time, tokens_of
from tools.planner.exact import read_when
from tools.planner.grammar import (
    CLOCK,
    LONGEST_PHRASE,
    Fields,
    TimePhrase,
    not_understood,
    phrase_of,
    read_pieces,
)
from tools.planner.lexer import spelt, words_of

SEPARATOR = re.compile(r"(?<!\s)\s++\|\s+")  # what follows it is text, whatever its words
# "Tickets for Friday" and «поздравить с 8 марта» do not say when to remind.
_PREPOSITIONS = ("for", "about", "after", "beyond", "to", "until", "from", "except")
_INCIDENTAL = re.compile(r"morning|afternoon|evening|night|w\d|\d+\.\d+")  # "say good night"
# Within a text, only these are surely about time: «зайти в 3 корпус» and "Black Friday" are not.
_TIME_INSIDE = re.compile(rf"at (?:{CLOCK}|\d\d? (?:hour|oclock|about|,) )")
_DAY_INSIDE = re.compile(
    r"d\d |(?:at |on )(?:this |next )?w\d |(?:this|next) w\d |(?:on )?\d\d?(?:th)? m\d|on m\d+ \d"
)
_ADDRESS = re.compile(r"\s*(?:(?:напомни|remind)\s+)?(?:(?:me|мне)\s+)?", re.IGNORECASE)
_JOINT = re.compile(r"^[,:;.]?\s*(?:[–—-]\s+)?(?:(?:to|that|что|чтобы)\s+)?", re.IGNORECASE)
_GOES_ON = re.compile(
    r"[^\s,:;.!]|[,\s]+(?:or|and|but|if|when|или|и|но|если|когда|как|по [\w-]+[ое]му|in (?-i:[A-Z])\w+)\b",
    re.IGNORECASE,
)
_HINTS_AT_HOUR = re.compile(r"(?i)\b(?:breakfast|lunch|dinner|bed|завтрак|обед|ужин|сном)|\b\d\d?\W*$")
_EVERY_OTHER_DAY = re.compile(r"(?i)\bчерез день\b")  # or in one day
_EVENING = re.compile(r"\b(?:dinner|supper|drinks|party|bed|ужин|поужин|спать|вечеринк)", re.IGNORECASE)
_CUT = "\0"  # where the time was


def split_phrase(text: str) -> tuple[TimePhrase, str]:
    """The time that a text names, and the rest of the text as it was written."""
    text = _ADDRESS.sub("", text, count=1)
    when, *separated = SEPARATOR.split(text, maxsplit=1)
    if separated:
        return read_when(when), separated[0]
    words = words_of(text)
    leading, taken = read_pieces(words, {})
    fields, rest = _take_end(_CUT + text[words[taken - 1].end :] if taken else text, leading)
    fields, rest = _take_inside(rest, fields, wants_day=not leading)
    phrase = phrase_of(fields)
    if (
        not fields
        or _has_time_left(rest)
        or _hints_at_another_hour(phrase, rest)
        or _EVERY_OTHER_DAY.search(text)
    ):
        raise not_understood(text)
    return phrase, _JOINT.sub("", re.sub(f"(?<= ){_CUT} +|{_CUT}", "", rest)).rstrip(" \n,–—-")


def _has_time_left(rest: str) -> bool:
    """A word about time anywhere, or right beside the time something that may be a part of it."""
    parts = rest.split(_CUT)
    before = [token for part in parts[:-1] for token in tokens_of(part)[-1:]]
    after = [token for part in parts[1:] for token in tokens_of(part)[:1]]
    return (
        mentions_time(" ".join(parts))
        or any(map(is_number, [*before, *after]))
        or any(map(is_preposition, before))
        or any(_GOES_ON.match(part) for part in parts[1:])
    )


def _hints_at_another_hour(phrase: TimePhrase, rest: str) -> bool:
    """As in "tomorrow over lunch", «завтра врач 15» and "tomorrow at 7 dinner"."""
    if not phrase.has_time:
        return bool(_HINTS_AT_HOUR.search(rest))
    unmarked = not phrase.part and any(not at.half and 5 < at.hour < 12 for at in phrase.hours)
    return unmarked and bool(_EVENING.search(rest))


def _take_end(text: str, fields: Fields) -> tuple[Fields, str]:
    words = words_of(text.rstrip("! "))
    if fields and any(word.symbol == "that" for word in words):
        return fields, text  # «завтра сказать, что встреча в 15»
    for first in range(max(1, len(words) - LONGEST_PHRASE), len(words)):
        whole, length = read_pieces(words[first:], fields)
        if first + length == len(words) and ("start" not in whole or whole.keys() & {"every", "habit"}):
            incidental = fields and _INCIDENTAL.fullmatch(words[first].symbol)
            if not incidental and words[first - 1].symbol not in _PREPOSITIONS:
                return whole, text[: words[first].start] + _CUT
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
            if length:
                rest = text[: word.start] + _CUT + text[words[first + length - 1].end :]
                return _take_inside(rest, whole, wants_day)
    return fields, text
