"""The grammar: which runs of symbols (see `lexer`) name a period, and which period."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from core.errors import Problem
from core.periods.lexer import compiled
from core.periods.period import ALL_TIME, DAY, Period, calendar_unit, last_units, shift, span, starting

Found = re.Match[str]
Meaning = Callable[[Found, date], Period]  # raises ValueError or OverflowError for an impossible date

STEPS = {"earlier": -2, "last": -1, "previous": -1, "past": -1, "this": 0, "next": 1}
WHICH = f"(?P<which>{'|'.join(STEPS)}) "
UNIT = "(?P<unit>day|week|month|quarter|year)s? "
COUNT = r"(?:(?P<low>\d+) (?:to|or) )?(?:(?P<count>\d+) )?"
YEAR_NUMBER = r"(?:1\d|2[01])\d\d"
ANY_YEAR = rf"(?:(?:y\d+|{YEAR_NUMBER}) (?:year )?|(?:in )?(?:earlier|last|previous|this|next) year )"
YEAR = f"(?P<year>{ANY_YEAR})"
MONTH = r"m(?P<month>\d+) "
DAYS = r"(?P<day>\d\d?)(?:th)? (?:to (?P<last_day>\d\d?)(?:th)? )?"
DAYS_AFTER_MONTH = r"(?P<day>\d\d?)(?:th)? (?:to (?P<last_day>\d\d?)(?:th)? (?!m\d))?(?!day|week|month)"
MONTH_OR_SEASON = r"(?P<kind>[ms])(?P<month>\d+) "
WEEKDAY = r"(?:w(?P<weekday>\d)|weekend) "
# Whatever "the first week of" or "the end of" can refer to.
WHOLE = rf"(?P<whole>(?:(?:{'|'.join(STEPS)}) )?(?:[ms]\d+ {ANY_YEAR}?|week |month |year )|{ANY_YEAR})"


@dataclass(frozen=True)
class Phrase:
    source: str
    meaning: Meaning

    @property
    def pattern(self) -> re.Pattern[str]:
        return compiled(self.source)


def _count(found: Found) -> int:
    return max(int(found["low"] or 0), int(found["count"] or 1))


def _year(found: Found, today: date) -> int:
    words = found["year"].removeprefix("in ").split()
    return today.year + STEPS[words[0]] if words[0] in STEPS else int(words[0].removeprefix("y"))


def _latest_begun(in_year: Callable[[int], Period], today: date) -> Period:
    for year in range(today.year + 1, today.year - 9, -1):  # far enough back to meet a 29 February
        with suppress(ValueError):
            if (period := in_year(year)).first <= today:
                return period
    raise ValueError("no such day in any year")


def _near_day(found: Found, today: date) -> Period:
    return calendar_unit(today - DAY if found[0] == "yesterday " else today, "day")


def _rolling(found: Found, today: date) -> Period:
    return last_units(_count(found), found["unit"], today)


def _hours(found: Found, today: date) -> Period:
    # The time of day is unknown, so take every day that those hours could touch.
    return last_units((_count(found) + 23) // 24 + 1, "day", today)


def _calendar(found: Found, today: date) -> Period:
    return calendar_unit(shift(today, STEPS[found["which"]], found["unit"]), found["unit"])


def _ago(found: Found, today: date) -> Period:
    unit = found["unit"]
    counts = [int(count) for count in (found["low"], found["count"]) if count] or [1]
    size = "day" if "today" in found[0] else unit  # "a year ago today"
    return span([calendar_unit(shift(today, -count, unit), size) for count in counts])


def _days_of_month(found: Found, today: date) -> Period:
    month, first = int(found["month"]), int(found["day"])
    last = int(found["last_day"] or first)
    if last < first:
        raise Problem("period_reversed")

    def in_year(year: int) -> Period:
        return Period(date(year, month, first), date(year, month, last))

    return in_year(_year(found, today)) if found["year"] else _latest_begun(in_year, today)


def _month_or_season(found: Found, today: date) -> Period:
    month, length = int(found["month"]), 3 if found["kind"] == "s" else 1

    def in_year(year: int) -> Period:
        is_winter = month + length > 13  # belongs to the year of its January
        return starting(date(year - is_winter, month, 1), length, "month")

    if found["year"]:
        return in_year(_year(found, today))
    latest = _latest_begun(in_year, today)
    if found["which"] == "this" and today not in latest:
        return in_year(today.year)
    return in_year(latest.last.year + _steps_from(latest, found["which"], today))


def _weekday(found: Found, today: date) -> Period:
    weekday, length = (int(found["weekday"]), 1) if found["weekday"] else (5, 2)
    if found["week"]:
        monday = calendar_unit(shift(today, STEPS[found["week"]], "week"), "week").first
        return starting(monday + DAY * weekday, length, "day")
    latest = starting(today - DAY * ((today.weekday() - weekday) % 7), length, "day")
    return starting(shift(latest.first, _steps_from(latest, found["which"], today), "week"), length, "day")


def _steps_from(latest: Period, which: str | None, today: date) -> int:
    """How far "last" or "next" is from the latest that has begun. The last one is one that has ended."""
    steps = STEPS[which or "this"]
    return steps + 1 if steps < 0 and today not in latest else steps


def _whole_year(found: Found, today: date) -> Period:
    year = _year(found, today)
    return Period(date(year, 1, 1), date(year, 12, 31))


def _whole(found: Found, today: date) -> Period:
    symbols = found["whole"] or "year "
    if symbols in ("week ", "month ", "year "):
        symbols = f"this {symbols}"
    for phrase in PHRASES + TERSE_PHRASES:
        if whole := phrase.pattern.fullmatch(symbols):
            return phrase.meaning(whole, today)
    raise ValueError("not a period")


def _numbered_part(found: Found, today: date) -> Period:
    whole, unit, count = _whole(found, today), found["unit"], _count(found)
    if found["nth"]:
        part = starting(shift(whole.first, (int(found["nth"]) - 1) * count, unit), count, unit)
    else:
        part = Period(shift(whole.last + DAY, -count, unit), whole.last)
    if part.first not in whole or part.last < part.first:
        raise ValueError("the part lies outside the whole")
    return Period(part.first, min(part.last, whole.last))


def _third(found: Found, today: date) -> Period:
    whole = _whole(found, today)
    length = round(((whole.last - whole.first).days + 1) / 3)
    first = whole.first + DAY * length * ["early", "mid", "late"].index(found["third"])
    return Period(first, whole.last) if found["third"] == "late" else starting(first, length, "day")


def _phrases(meanings: dict[str, Meaning]) -> list[Phrase]:
    return [Phrase(pattern, meaning) for pattern, meaning in meanings.items()]


# The longest match wins, and among equals the first.
PHRASES = _phrases(
    {
        "alltime ": lambda found, today: ALL_TIME,
        "today |yesterday ": _near_day,
        f"(?!past ){WHICH}{UNIT}": _calendar,
        f"(?:last|past|previous) {COUNT}{UNIT}": _rolling,
        rf"(?=\d){COUNT}past {UNIT}": _rolling,  # «два последних дня»
        f"(?:last|past) {COUNT}hour ": _hours,
        f"(?:today )?{COUNT}{UNIT}ago (?:today )?": _ago,
        f"{DAYS}{MONTH}{YEAR}?": _days_of_month,
        f"{MONTH}{DAYS_AFTER_MONTH}{YEAR}?": _days_of_month,
        f"(?:{WHICH})?{MONTH_OR_SEASON}{YEAR}?": _month_or_season,
        f"(?:{WHICH})?{WEEKDAY}(?:(?:for |in )?(?P<week>earlier|last|previous|this|next) week )?": _weekday,
        rf"(?:(?P<nth>\d\d?)th|last|past) {COUNT}{UNIT}(?:in )?{WHOLE}": _numbered_part,
        rf"(?P<nth>[1-4])th {COUNT}(?P<unit>quarter) {WHOLE}?": _numbered_part,
        f"(?P<third>early|mid|late) {WHOLE}": _third,
        # In free text a number is a year only when its neighbours say so.
        f"(?P<year>{YEAR_NUMBER}) year ": _whole_year,
        rf"(?:(?<=\bin )|(?<=since )|(?<=from )|(?<=after )|(?<=\d{{4}} to )|(?<=\d{{4}} and ))"
        rf"(?P<year>{YEAR_NUMBER}) (?!day |week |month |years |hour )": _whole_year,
    }
)
# These name a period only when the whole text is known to be one.
TERSE_PHRASES = _phrases(
    {
        f"(?P<year>{YEAR_NUMBER}) ": _whole_year,
        f"(?!{YEAR_NUMBER} to ){COUNT}{UNIT}": _rolling,
        rf"(?=\d){COUNT}hour ": _hours,
    }
)
