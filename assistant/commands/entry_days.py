"""The day that /note or /entry names."""

import re
from datetime import date

from assistant.turn.dates import read_periods
from assistant.user.context import Context
from core.errors import Problem
from core.periods import parse_periods
from core.periods.period import union
from core.periods.time_words import is_number, is_preposition, mentions_time, tokens_of

_PREFIX = re.compile(r"((?:[^:\n]|(?<=\d):(?=\d)){1,60}+):(?!//)\s*(.*)", re.DOTALL)
_CLOCK = re.compile(r"(?i),?(?:(?<!\s)\s++)?(?:\b(?:at|в) )?(?<![\d.:-])\d\d?:\d\d(?: ?[ap]m)?\b")
# Headings that are made of words about time, and times of day.
_HEADING = re.compile(
    r"(?i)(?:day|week|month|день|неделя|месяц) ?\d*|\d+(?:st|nd|rd|th|-?[йя])? (?:day|week|день|неделя)"
    r"|time|время|next|later|earlier|before|after|до|после|позже|раньше|tom|\d+|\d\d?-\d\d?"
    r"|(?:in the )?(?:morning|evening)|вечером|(?:at|в) \d\d?|(?:at )?\d\d? ?[ap]m"
    r"|\d\d?\.(?:00|1[3-9]|[2-5]\d)"
)
_LINKS = ("a", "my", "our", "that", "new", "мой", "моего", "тот", "ту", "новый", "birthday", "рождения")


def split_prefix(text: str) -> tuple[str, str]:
    """The words before the first colon, if they mention a day, and the rest."""
    found = _PREFIX.fullmatch(text)
    if not found or not _mentions_day(found[1]):
        return "", text
    return found[1].strip(), found[2]


def is_only_a_day(words: str, today: date) -> bool:
    """True for "last Fridey", which is meant as a day, and false for "plans for Friday"."""
    if len(words) > 60 or not _mentions_day(words):
        return False
    try:
        return bool(parse_periods(_CLOCK.sub("", words), today))
    except Problem:
        return all(
            mentions_time(token) or is_number(token) or is_preposition(token) or token in (*_LINKS, "_")
            for token in tokens_of(words)
        )


def has_clock_time(words: str) -> bool:
    return bool(_CLOCK.search(words))


async def read_day(context: Context, words: str) -> date:
    period = union(await read_periods(context, _CLOCK.sub("", words)))
    if period.first != period.last:
        raise Problem("entry_day_several", words=words, period=period)
    return period.first


def _mentions_day(words: str) -> bool:
    words = _CLOCK.sub("", words).strip()
    return mentions_time(words, hours=False) and not _HEADING.fullmatch(words)
