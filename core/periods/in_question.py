"""The periods of a question about the journal: all that it says about days, or it is refused."""

import re
from datetime import date

from core.errors import UnknownPeriod
from core.periods.parsing import exact_periods, find_periods, parse_periods
from core.periods.period import Period
from core.periods.time_words import is_number, is_preposition, mentions_time, tokens_of

_LONGEST_PERIOD = 12  # words
_LONGEST_RUN = 300  # characters in those words
_LONGEST_QUESTION = 200  # words
_BEFORE_A_LENGTH = ("за", "for", "over")  # «за месяц» is a period here, though in other text it may not be
_JOINTS = ("about", "and", "и")
_BEGIN_QUESTIONS_TOO = ("all", "everything", "may", "day", "все", "всё")
_ASKS = re.compile(
    r"how|what|why|when|where|which|who|did|do|does|was|were|is|am|are|have|has|any|all|my|summari[sz]e|show"
    r"|tell|list|find|about|как(?:ой|ая|ое|ие)?|что|чем|где|кто|кого|почему|когда|сколько|был[аио]?|мо[йяие]"
    r"|покажи|расскажи|найди|про|об?"
)
# With no period beside them, these stand for one that only the user knows.
_OCCASION = re.compile(r"(?i)\b(?:around|while|trip|vacation|пока|отпуск\w*|поездк\w+)\b|. (?:when|когда)\b")
_NARROWS = re.compile(
    r"minus|without|but|not|only|plus|только|не|но|плюс|минус|entries|notes|запис\w+|замет\w+"
)
_COMPARES = re.compile(r"(?i)\b(?:compar\w+|than|vs|versus|against|сравн\w+|чем)\b")


def periods_in(text: str, today: date) -> tuple[list[Period], str]:
    """The periods, and the words that name them. What follows a bar is never a period."""
    named, *question = re.split(r"(?<!\s)\s++\|\s+", text, maxsplit=1)
    if question or exact_periods(text):
        return parse_periods(named, today), named
    unknown = UnknownPeriod("period_unknown", text=" ".join(text.split())[:80])
    words = text.split()
    found: list[list[Period]] = []
    read: list[str] = []
    rest: list[str] = []
    place = 0
    while place < len(words):
        periods, end = _period_at(words, place, today) if place < _LONGEST_QUESTION else ([], place + 1)
        if periods:
            if _goes_on(words[place:end], words[end:]) or any(
                map(_may_belong, tokens_of(" ".join(rest))[-1:])
            ):
                raise unknown
            found.append(periods)
        (read if periods else rest).extend(words[place:end])
        place = end
    left = " ".join(rest)
    if mentions_time(left, hours=False) or (len(found) > 1 and not _COMPARES.search(text)):
        raise unknown
    # Where there is no period, and no question begins either, a period was not understood.
    is_question = all(map(_ASKS.fullmatch, tokens_of(left)[:1])) and (len(rest) > 2 or "?" in text)
    if rest and not found and (not is_question or _OCCASION.search(text)):
        raise unknown
    return list(dict.fromkeys(period for periods in found for period in periods)), " ".join(read)


def _period_at(words: list[str], place: int, today: date) -> tuple[list[Period], int]:
    """The longest run of words from there that names periods, and where it ends."""
    for end in range(min(len(words), place + _LONGEST_PERIOD), place, -1):
        run = " ".join(words[place:end]).rstrip(",:")
        if len(run) > _LONGEST_RUN:
            continue
        if place and not (find_periods(run, today) or words[place].lower() in _BEFORE_A_LENGTH):
            continue
        if words[1:] and run.lower() in _BEGIN_QUESTIONS_TOO:
            continue
        if place and re.search(r"(?i)\bfor \S+ hour|\bза \S+ час", run):  # "did I sleep for 9 hours?"
            continue
        try:
            return parse_periods(run, today), end
        except UnknownPeriod:
            continue
    return [], place + 1


def _goes_on(period: list[str], after: list[str]) -> bool:
    """Whether the next word may still belong to the period: "3 mo", "November 10ish", "March or so"."""
    following = tokens_of(" ".join(after[:1]))
    if not following or period[-1][-1] in ",:" or following[0] in _JOINTS or _ASKS.fullmatch(following[0]):
        return False
    is_unit = period[-1].isdecimal() and (
        len(following[0]) < 3 or period[0].lower().startswith(("last", "посл"))
    )
    is_described = period[0].lower() == "the" and len(period) == 2  # "the year I moved"
    return is_unit or is_described or _may_belong(following[0]) or bool(_NARROWS.fullmatch(following[0]))


def _may_belong(token: str) -> bool:
    return is_number(token) or (is_preposition(token) and token not in _JOINTS)
