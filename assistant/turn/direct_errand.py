"""Errands that the user starts, which run before the main model is first called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from difflib import get_close_matches

from core.errors import Problem, UnknownPeriod
from core.periods import Period, find_periods, last_days, parse_periods
from core.prompts import prompt
from helper.toolsets.journal import DEFAULT_DAYS

# Phones turn two hyphens into a dash.
_YES = re.compile(r"(?:^|\s+)(?:--|—|–)yes(?=\s|$)")
_UNITS = ("weeks", "months", "years", "недель", "месяцев", "года")
_MONTHS = ("january", "february", "march", "april", "august", "september", "october", "november", "december")
_MONTHS_RU = ("января", "февраля", "марта", "апреля", "августа", "сентября", "октября", "ноября", "декабря")
_BEFORE_A_LENGTH = ("за", "итоги", "прошел", "прошёл", "прошла", "for", "over")
_ASKS = re.compile(r"(?i)(?:how|what|why|when|which|did|do|was|were|is|am|как\w*|что|почему|когда|был\w?)\b")
_COMPARES = re.compile(r"(?i)\b(?:compar\w+|than|vs|versus|against|сравн\w+|чем)\b")
_SEARCHES = re.compile(r"(?i)when (?:did|was|have)\b|(?:did|have|was) i ever\b|когда\b|find\b|найди")
_EXCEPT = ("except", "excluding", "кроме")
_OPEN_START = re.compile(r"(?i)(?:before|until|till|up to|до|перед|раньше) (.+)")
_LONGEST_PERIOD = 12  # words


@dataclass(frozen=True)
class DirectErrand:
    task: str
    periods: list[Period] = field(default_factory=list)  # for /journal, which needs no model to choose them
    period_words: str = ""
    assumed: bool = False  # no period was named


def says_yes(text: str) -> bool:
    return bool(_YES.search(text))


def without_yes(text: str) -> str:
    return _YES.sub("", text).strip()


def direct_errand_of(text: str, helper_words: Sequence[str], today: date) -> DirectErrand | None:
    text = without_yes(text)
    if match := re.fullmatch(r"/journal(?:@\w+)?(?:\s+(.*))?", text, re.DOTALL | re.IGNORECASE):
        return _journal(match[1] or "", today)
    starts = [r"/helper(?:@\w+)?\s", *(rf"{re.escape(word)}\s*[,:]" for word in helper_words)]
    if match := re.match(rf"(?:{'|'.join(starts)})\s*(?=\S)", text, re.IGNORECASE):
        return DirectErrand(text[match.end() :][:2000])
    return None


def _journal(argument: str, today: date) -> DirectErrand:
    """A period, a question, or one followed by the other: /journal 5 how did I sleep?"""
    task, words = prompt("assistant", "journal_task"), argument.split()
    unknown = UnknownPeriod("period_unknown", text=" ".join(words)[:80])
    if (bound := _OPEN_START.fullmatch(" ".join(words))) and _leading(bound[1].split(), today)[0]:
        raise unknown  # "before March" is not March
    periods, end = _leading(words, today, strict=True)
    start, rest = " ".join(words[:end]).rstrip(",:"), words[end:]
    if periods and rest and start[-1].isdecimal() and _is_mistyped(rest[0]):
        raise unknown
    if periods and rest and rest[0].lower() in _EXCEPT:  # the figures would count those days too
        raise unknown
    # "All" and "may" can begin a question too.
    if periods and not (rest and start.lower() in ("all", "everything", "may", "day", "все", "всё")):
        others = _mentioned(rest, today)
        if others and _COMPARES.search(" ".join(rest)):
            return DirectErrand(task, list(dict.fromkeys([*periods, *others])), start)
        # "3 main themes of last month" does not ask for three days.
        is_a_count = start.isdecimal() and len(start) < 3 and rest and not _ASKS.match(rest[0])
        if is_a_count and any((other.last - other.first).days >= 6 for other in others):
            return DirectErrand(task, others)
        return DirectErrand(task, periods, start)
    if periods := _mentioned(words, today):
        return DirectErrand(task, periods)
    if 1 <= len(words) <= 2 and "?" not in argument:  # a mistyped period, not a question
        raise unknown
    if _SEARCHES.match(argument):  # the last few days cannot say when something last happened
        return DirectErrand(f"Search the journal: {argument[:2000]}")
    return DirectErrand(task, [last_days(DEFAULT_DAYS, today)], assumed=True)


def _leading(words: list[str], today: date, strict: bool = False) -> tuple[list[Period], int]:
    """The periods that the words begin with, and how many words name them."""
    for end in range(min(len(words), _LONGEST_PERIOD), 0, -1):
        try:
            return parse_periods(" ".join(words[:end]).rstrip(",:"), today), end
        except Problem as problem:
            if strict and not isinstance(problem, UnknownPeriod):
                raise
    return [], 0


def _mentioned(words: list[str], today: date) -> list[Period]:
    """After /journal, «за месяц» and "over 30 days" are periods, though in other text they may not be."""
    if periods := find_periods(" ".join(words), today):
        return periods
    for number, word in enumerate(words[:100], 1):
        if word.lower() in _BEFORE_A_LENGTH:
            periods, end = _leading(["for", *words[number : number + _LONGEST_PERIOD]], today)
            if periods and not re.search(r"(?i)hour|час", " ".join(words[number : number + end - 1])):
                return periods
    return []


def _is_mistyped(word: str) -> bool:
    return bool(get_close_matches(word.lower(), (*_UNITS, *_MONTHS, *_MONTHS_RU), 1, 0.8))
