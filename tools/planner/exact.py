"""The exact form of a time, for what the grammar cannot say: ISO date-times, or a recurrence rule.

2027-01-15T09:00, 2027-01-20T18:00
2027-01-04T18:00 FREQ=WEEKLY;BYDAY=MO;UNTIL=20270131
"""

import re
from dataclasses import replace
from datetime import date, datetime, time
from itertools import product

from core.errors import Problem
from tools.planner.grammar import Hour, TimePhrase, read_phrase

MOST_MOMENTS = 50
_MOMENT = r"\d{4}-\d\d-\d\dT\d\d:\d\d(?::00)?"
_MOMENTS = re.compile(rf"{_MOMENT}(?:, ?{_MOMENT}){{1,{MOST_MOMENTS - 1}}}")
_RULE = re.compile(r"(?:(?:DTSTART[:=])?(?P<start>\d[\dT:-]+)[\s;]+)?(?:RRULE:)?(?P<parts>FREQ=\S+?);?")
_UNITS = {"MINUTELY": "minute", "DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_NTHS = (-1, 1, 2, 3, 4)


def read_when(text: str) -> TimePhrase:
    """A text that is a time and nothing else, in the exact form or in words."""
    exact = text.strip().upper()
    try:
        if _MOMENTS.fullmatch(exact):
            moments = {datetime.fromisoformat(each.strip()) for each in exact.split(",")}
            return TimePhrase(every=(1, "list"), moments=tuple(sorted(moments)))
        if rule := _RULE.fullmatch(exact):
            return _rule(rule["start"], rule["parts"])
    except (ValueError, KeyError):
        raise Problem("time_bad_rule", text=text.strip()[:120]) from None
    return read_phrase(text)


def _rule(start: str | None, written: str) -> TimePhrase:
    pairs = [part.split("=") for part in written.split(";")]
    parts = dict(pairs)
    if len(parts) < len(pairs):
        raise ValueError("a part is given twice")

    def numbers(name: str, allowed: range | tuple[int, ...]) -> tuple[int, ...]:
        found = sorted({int(each) for each in parts.pop(name).split(",")}) if name in parts else []
        if not all(number in allowed for number in found):
            raise ValueError(name)
        return tuple(found)

    frequency, step = parts.pop("FREQ"), int(parts.pop("INTERVAL", 1))
    begins = _day(start) if start else None
    usual = begins.hours if begins else ()
    hours = numbers("BYHOUR", range(24)) or tuple(at.hour for at in usual)
    minutes = numbers("BYMINUTE", range(60)) or tuple(at.minute or 0 for at in usual)
    times = [time(*at) for at in product(hours, minutes or (0,))]
    if "BYTIME" in parts:  # ours: the standard cannot say "at 8:30 and 21:00"
        times = [time.fromisoformat(at.zfill(5)) for at in parts.pop("BYTIME").split(",")]
    weekdays, nths = _weekdays(parts.pop("BYDAY", ""))
    phrase = TimePhrase(
        every=(step * 60, "minute") if frequency == "HOURLY" else (step, _UNITS[frequency]),
        hours=tuple(Hour(at.hour, at.minute, "24") for at in times),
        weekdays=weekdays,
        nths=nths or numbers("BYSETPOS", _NTHS),
        days=numbers("BYMONTHDAY", (-1, *range(1, 32))),
        months=numbers("BYMONTH", range(1, 13)),
        count=max(numbers("COUNT", range(1, 1001)), default=0),
        start=begins and replace(begins, hours=()),
        until=_day(parts.pop("UNTIL")) if "UNTIL" in parts else None,
    )
    if parts or (minutes and not times) or (phrase.count and phrase.until):
        raise ValueError("a part would be passed over")
    return phrase


def _day(written: str) -> TimePhrase:
    """A date or a date-time, on the user's clock."""
    moment = datetime.fromisoformat(written)
    if moment.tzinfo or moment.date() == date.min:
        raise ValueError(written)
    hours = (Hour(moment.hour, moment.minute, "24"),) if "T" in written else ()
    return TimePhrase(date=(moment.year, moment.month, moment.day), hours=hours)


def _weekdays(written: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """MO,FR or 1MO,3MO: the weekdays, and which of them in a month."""
    days = written.split(",") if written else []
    weekdays = {_WEEKDAYS.index(day[-2:]) for day in days}
    nths = {int(day[:-2]) for day in days} if any(day[:-2] for day in days) else set()
    if nths and (len(weekdays) > 1 or not nths <= set(_NTHS)):
        raise ValueError(written)
    return tuple(sorted(weekdays)), tuple(sorted(nths))
