"""Reports how much of a period was read. Code counts it, so that the model cannot overstate it."""

from collections.abc import Iterable
from datetime import date
from itertools import pairwise

from core.errors import Problem
from core.periods import ALL_TIME, Period
from core.periods.period import union

_MOST_LISTED = 4


def gaps(period: Period, days: Iterable[date]) -> list[Period]:
    """The stretches of the period that hold none of the days."""
    if period.parts:
        known = list(days)
        return [gap for part in period.parts for gap in gaps(part, (day for day in known if day in part))]
    marks = [
        period.first.toordinal() - 1,
        *sorted({day.toordinal() for day in days}),
        period.last.toordinal() + 1,
    ]
    return [Period(date.fromordinal(a + 1), date.fromordinal(b - 1)) for a, b in pairwise(marks) if b - a > 1]


def bounded(period: Period, days: list[date], today: date) -> Period:
    """Without the days before the journal began, when all was asked for, and those still to come."""
    first = days[0] if period.first == date.min else period.first
    last = days[-1] if period == ALL_TIME else max(today, days[-1])
    parts = (Period(max(part.first, first), min(part.last, last)) for part in period.parts or (period,))
    return union([part for part in parts if part.first <= part.last])


def coverage(period: Period, days: list[date], unread: int) -> Problem:
    counts = {"read": len(days) - unread, "total": len(days), "period": period}
    if not (empty := gaps(period, days)):
        return Problem("entries_read", **counts)
    if len(empty) <= _MOST_LISTED:
        return Problem("entries_read_gaps", **counts, gaps=", ".join(map(str, empty)))
    missing = sum(map(_length, empty))
    return Problem("entries_read_many_gaps", **counts, missing=missing, longest=max(empty, key=_length))


def unread_stretches(days: list[date], unread: list[int]) -> str:
    runs: list[list[int]] = []
    for position in unread:
        if runs and runs[-1][1] == position - 1:
            runs[-1][1] = position
        else:
            runs.append([position, position])
    listed = [str(Period(days[first], days[last])) for first, last in runs]
    return ", ".join(
        listed if len(listed) <= _MOST_LISTED else [*listed[: _MOST_LISTED - 1], "…", listed[-1]]
    )


def _length(period: Period) -> int:
    return (period.last - period.first).days + 1
