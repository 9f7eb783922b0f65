"""The fields that a user fills in day after day, and the values that they give them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from tools.journal.columns import MOOD_NAME, is_named
from tools.journal.days import Cells, DayColumn, cells_by_field, day_table
from tools.journal.entries import Entry
from tools.journal.quantities import read_numbers
from tools.journal.typed_fields import typed_fields

SLEEP_NAME = "(hours? (of )?)?(sleep|сон)( hours| ч)?"
_RECENT_DAYS = 30  # of those that have entries
_MOST_OPTIONS = 7
_DAYS_TO_KNOW_A_SCALE = 5  # two moods of 4 may well be out of ten
_RATED = MOOD_NAME + "|energy|stress|anxiety|pain|focus|энергия|стресс|тревога|тревожность|боль|самочувствие"
# Diary apps and watches fill these in by themselves.
_AUTOMATIC = (
    "(.* )?(starred|pinned|favou?rite|weather|temperature|humidity|pressure hpa|wind|altitude|words"
    "|word count|steps|step count|editing time|погода|шаги)( .*)?"
)
_OUT_OF = re.compile(r"(?:/|of|из) ?(5|10|100)$")


@dataclass(frozen=True)
class TrackedField:
    name: str
    options: list[str]  # a scale's numbers, or the usual words; none for an amount
    unit: str = ""
    is_yes_no: bool = False


def scale(low: int, high: int) -> list[str]:
    return [str(number) for number in range(low, high + 1)]


def tracked_fields(entries: Sequence[Entry], day: date) -> list[TrackedField]:
    """Those that the day still lacks: the mood, and then the most often filled."""
    days = sorted({entry.day for entry in entries})[-_RECENT_DAYS:]
    recent = [entry for entry in entries if entry.day >= days[0]]
    cells = cells_by_field(recent)
    columns = {column.field: column for column in day_table(recent).columns if column.field in cells}
    filled = {name: {its_day for its_day, _ in cells[name]} for name in columns}
    usual = [name for name in columns if len(filled[name]) * 4 >= len(days) and day not in filled[name]]
    usual.sort(key=lambda name: (not is_named(name, MOOD_NAME), -len(filled[name])))
    # A name that an entry's text cannot hold would make another field, or none.
    usable = (name for name in usual if name in typed_fields(f"{name}: 1") and not is_named(name, _AUTOMATIC))
    return [found for name in usable if (found := _described(columns[name], cells[name]))]


def _described(column: DayColumn, cells: Cells) -> TrackedField | None:
    name, written = column.field, [value.strip() for _, value in cells]
    if column.kind == "yes_no":
        return TrackedField(name, [], is_yes_no=True)
    if column.kind != "number":
        words = [word for word, _ in Counter(written).most_common(_MOST_OPTIONS)]
        return TrackedField(name, words) if is_named(name, MOOD_NAME) and len(words) > 1 else None
    if column.unit or is_named(name, SLEEP_NAME):
        return TrackedField(name, [], column.unit or "h")
    numbers = [number for number in read_numbers(name, written)[0] if number is not None]
    stated = [int(found[1]) for value in written if (found := _OUT_OF.search(value))]
    low, high = min(numbers), max(numbers)
    is_known = len(numbers) >= _DAYS_TO_KNOW_A_SCALE
    is_rated = stated or is_named(name, _RATED) or (is_known and all(n.is_integer() for n in numbers))
    top = stated[-1] if stated else 5 if is_known and high <= 5 else 10
    if not is_rated or top > 10 or high > 10 or low < -5:
        return TrackedField(name, [])
    if low < 0:
        reach = int(max(-low, high))
        return TrackedField(name, scale(-reach, reach) if reach <= 5 else [])
    return TrackedField(name, scale(0 if low < 1 else 1, top))
