"""The entries of a week, a month and each year before a day."""

from dataclasses import dataclass
from datetime import date

from core.errors import Problem
from core.periods import Period
from core.periods.period import shift, union
from tools.journal.entries import Entry
from tools.journal.journal import Journal


@dataclass(frozen=True)
class EarlierDay:
    day: date
    count: int
    unit: str  # week, month or year; or day, for the day itself
    entries: list[Entry]


def distance(earlier: date, day: date) -> tuple[int, str] | None:
    """None unless it is a week, a month or whole years back. A short month's last day stands for the days
    that it lacks, in both directions, so that no entry is passed over."""
    if (day - earlier).days == 7:
        return 1, "week"
    months = (day.year - earlier.year) * 12 + day.month - earlier.month
    if months != 1 and (months <= 0 or months % 12):
        return None
    if shift(earlier, months, "month") != day and shift(day, -months, "month") != earlier:
        return None
    return (1, "month") if months == 1 else (months // 12, "year")


async def earlier_days(
    journal: Journal, day: date, itself: bool = False
) -> tuple[list[EarlierDay], list[Problem]]:
    """Those with entries, the latest first, and what could not be read."""
    counted = await journal.count()
    back = {each: far for each in counted.days if (far := distance(each, day))}
    if itself and day in counted.days:
        back[day] = (0, "day")
    entries = (await journal.read(union([Period(each, each) for each in back]))).entries if back else []
    found = [EarlierDay(each, *back[each], [e for e in entries if e.day == each]) for each in back]
    return sorted(found, key=lambda each: each.day, reverse=True), counted.warnings
