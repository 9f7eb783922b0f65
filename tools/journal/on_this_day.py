"""The entries of a week, a month and each year before a day."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from datetime import date

from core.periods import Period
from core.periods.period import shift, union
from core.texts import Language, say
from tools.journal.entries import Entry, JournalResult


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


def how_long_ago(earlier: EarlierDay, language: Language) -> str:
    count, key = earlier.count, f"ago_{earlier.unit}"
    if count > 1:  # Russian has three forms: 21 год, 22 года, 25 лет
        last = 0 if 10 < count % 100 < 15 else count % 10
        key = "ago_years_one" if last == 1 else "ago_years_few" if 1 < last < 5 else "ago_years_many"
    return say(key, language, count=count)


async def earlier_days(
    days: Collection[date],
    day: date,
    read: Callable[[Period], Awaitable[JournalResult]],
    itself: bool = False,
) -> list[EarlierDay]:
    """Of the journal's `days`, the latest first. No other day is read."""
    near = (each for each in days if each.month == day.month or 0 < (day - each).days < 35)
    back = {each: far for each in near if (far := distance(each, day))}
    if itself and day in days:
        back[day] = (0, "day")
    entries = (await read(union([Period(each, each) for each in back]))).entries if back else []
    found = [EarlierDay(each, *back[each], [e for e in entries if e.day == each]) for each in back]
    return sorted(found, key=lambda each: each.day, reverse=True)
