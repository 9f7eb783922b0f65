"""A range of days, and the calendar arithmetic that makes one."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta

from core.errors import Problem

DAY = timedelta(days=1)
DAYS_IN = {"day": 1, "week": 7}
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_SHOWN = 6  # parts of a period


@dataclass(frozen=True)
class Period:
    first: date
    last: date  # included
    parts: tuple["Period", ...] = ()  # when it has gaps, as November's weekends do

    def __contains__(self, day: date) -> bool:
        return any(day in part for part in self.parts) if self.parts else self.first <= day <= self.last

    def __str__(self) -> str:
        if self.parts:
            shown = (
                self.parts if len(self.parts) <= _SHOWN else (*self.parts[: _SHOWN - 2], "…", self.parts[-1])
            )
            return ", ".join(map(str, shown))
        return str(self.first) if self.first == self.last else f"{self.first} – {self.last}"


ALL_TIME = Period(date.min, date.max)


def last_days(n: int, today: date) -> Period:
    """The n days that end with today."""
    return last_units(n, "day", today)


def last_units(n: int, unit: str, today: date) -> Period:
    """The n days, weeks, months, quarters or years that end with today."""
    if n < 1:
        raise Problem("period_too_short")
    try:
        return Period(shift(today, -n, unit) + DAY, today)
    except (OverflowError, ValueError):  # reaches back beyond the year 1
        return Period(date.min, today)


def shift(day: date, n: int, unit: str) -> date:
    if unit in DAYS_IN:
        return day + DAY * (n * DAYS_IN[unit])
    year, months_passed = divmod(day.year * 12 + day.month - 1 + n * MONTHS_IN[unit], 12)
    month = months_passed + 1
    return date(year, month, min(day.day, monthrange(year, month)[1]))


def starting(first: date, n: int, unit: str) -> Period:
    return Period(first, shift(first, n, unit) - DAY)


def calendar_unit(day: date, unit: str) -> Period:
    """The calendar week (Monday first), month, quarter or year that holds the day."""
    if unit == "week":
        day -= DAY * day.weekday()
    elif unit in MONTHS_IN:
        day = date(day.year, day.month - (day.month - 1) % MONTHS_IN[unit], 1)
    return starting(day, 1, unit)


def union(periods: list[Period]) -> Period:
    """The days of all the periods, and none of those between them."""
    parts: list[Period] = []
    for period in sorted((part for p in periods for part in p.parts or (p,)), key=lambda part: part.first):
        if parts and (period.first - parts[-1].last).days <= 1:
            parts[-1] = span([parts[-1], period])
        else:
            parts.append(period)
    return Period(parts[0].first, parts[-1].last, tuple(parts) if parts[1:] else ())


def span(periods: list[Period]) -> Period:
    return Period(min(period.first for period in periods), max(period.last for period in periods))
