"""Entries as a table with a row for each day, which figures, patterns and queries share."""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from tools.journal.columns import is_named
from tools.journal.entries import Entry
from tools.journal.formats.properties import labelled_values
from tools.journal.quantities import QUANTITY, is_count, read_numbers, unit_of

ESTIMATED = "≈"  # begins the name of a field that a model read from prose
LONGEST_CHOICE = 30  # characters
TAGS = "tags"

Cells = list[tuple[date, str]]

_NOT_A_MEASURE = re.compile(
    r"(?i:(^|[\W_])(id|uuid|lat|latitude|lon|lng|longitude|year|version|№|at|timestamp|created|updated"
    r"|modified))$|[a-z](Id|ID|At)$"
)
_HASHTAG = re.compile(r"#(?<!\S#)([^\W\d][\w/-]*+)(?!:-?\d)")  # #weight:72 is a number
_TAGS_NAME = "tags?|теги?|тэги?|метки"
_LIST_NAME = "activit(y|ies)|people|habits|symptoms|занятия|люди|привычки|симптомы"
_ADDS_UP = (
    r"(.* )?(spent|expenses?|income|profit|pnl|p l|trades|cups|drinks|cigarettes|calories|kcal|km|distance"
    r"|pages|words|потрачено|расходы?|доход|прибыль|сделки|сделок|чашки|чашек|сигареты|калории|ккал|км|страниц\w*)"
)
# Someone who writes in both languages keeps one field, unless an entry has it under both names.
_TRANSLATIONS = (
    ("mood", "настроение"),
    ("sleep", "сон"),
    ("energy", "энергия"),
    ("stress", "стресс"),
    ("anxiety", "тревога"),
    ("pain", "боль"),
    ("weight", "вес"),
    ("steps", "шаги"),
)
_ANSWERS = dict.fromkeys(("true", "yes", "y", "да", "x", "+", "✓", "✔", "✅"), 1.0)
_ANSWERS |= dict.fromkeys(("false", "no", "n", "нет", "✗", "❌"), 0.0)


@dataclass(frozen=True)
class DayColumn:
    name: str  # "sleep", "#run", "weather: rain"
    field: str  # the one it comes from
    # A "tag" is an item of a list, and a "choice" rules out the others. All but numbers are 0 or 1.
    kind: Literal["number", "yes_no", "tag", "choice"]
    values: dict[date, float]  # a day that says nothing is absent
    unit: str = ""

    @property
    def estimated(self) -> bool:
        return self.field.startswith(ESTIMATED)


@dataclass(frozen=True)
class DayTable:
    days: dict[date, int]  # those with entries, oldest first, and how many each has
    columns: list[DayColumn]


def day_table(entries: Sequence[Entry], fewest: int = 1) -> DayTable:
    """Tags and choices that are on fewer than `fewest` days are left out."""
    days = dict(sorted(Counter(entry.day for entry in entries).items()))
    columns: list[DayColumn] = []
    for name, cells, known in field_cells(entries):
        if name != TAGS and (column := yes_no_column(name, cells, known) or number_column(name, cells)):
            columns.append(column)
        elif name == TAGS or is_choice(cells):
            columns += _choices(name, cells, known, fewest)
    return DayTable(days, columns)


def field_cells(entries: Sequence[Entry]) -> Iterator[tuple[str, Cells, list[date]]]:
    """Each field that may be a measure, with the days on which it could have had a value. Tags come last."""
    days = sorted({entry.day for entry in entries})
    fields = cells_by_field(entries)
    estimated = {day for name, cells in fields.items() if name.startswith(ESTIMATED) for day, _ in cells}
    tags = [
        cell
        for name in list(fields)
        if is_named(name, _TAGS_NAME) and name[0] != ESTIMATED
        for cell in fields.pop(name)
    ]
    tags += [(e.day, tag) for e in entries if "#" in e.text for tag in _HASHTAG.findall(e.own_words)]
    for name, cells in fields.items():
        if not _NOT_A_MEASURE.search(name):
            yield name, cells, sorted(estimated) if name.startswith(ESTIMATED) else days
    yield TAGS, tags, days


def cells_by_field(entries: Sequence[Entry]) -> dict[str, Cells]:
    """Each field's values. A line such as "Sleep: badly" counts if other entries have that field."""
    spellings = dict.fromkeys(name for entry in entries for name in entry.fields)
    names = {name.casefold(): name for name in reversed(spellings)}
    for pair in _TRANSLATIONS:
        if all(name in names for name in pair):
            both = [names[name] for name in pair]
            if not any(all(name in entry.fields for name in both) for entry in entries):
                names |= dict.fromkeys(pair, min(both, key=list(spellings).index))
    usual = {name: names[name.casefold()] for name in spellings}
    columns: dict[str, Cells] = defaultdict(list)
    for entry in entries:
        values = {usual[name]: value for name, value in entry.fields.items()}
        for name, value in labelled_values(entry.own_words) if names else ():
            if name.casefold() in names:
                values.setdefault(names[name.casefold()], value)
        for name, value in values.items():
            if value.strip():
                columns[name].append((entry.day, value))
    return dict(columns)


def is_measure(name: str, numbers: int, cells: int) -> bool:
    return numbers * 2 >= cells and not _NOT_A_MEASURE.search(name)


def daily(name: str, values: Sequence[tuple[date, float]]) -> dict[date, float]:
    """One number a day: the sum of amounts such as money, the highest count of steps, or else the mean."""
    if len(single := dict(values)) == len(values):
        return single
    grouped = defaultdict(list)
    for day, value in values:
        grouped[day].append(value)
    combine: Callable[[list[float]], float] = statistics.fmean
    if is_named(name, _ADDS_UP):
        combine = math.fsum
    elif is_count(name):
        combine = max  # each entry has the count so far
    return {day: combine(numbers) for day, numbers in grouped.items()}


def items(value: str) -> list[str]:
    return [item for part in re.split(r"[|;]|,(?!\d)| (?=#)", value) if (item := part.strip())]


def is_word(item: str) -> bool:
    return len(item) <= LONGEST_CHOICE and not QUANTITY.fullmatch(item)


def is_choice(cells: Cells) -> bool:
    """Whether the field holds short words, and not sentences such as a title."""
    counts = Counter(item for _, value in cells for item in items(value))
    return sum(count for item, count in counts.items() if is_word(item)) >= 0.8 * counts.total()


def number_column(name: str, cells: Cells) -> DayColumn | None:
    written = [value for _, value in cells]
    numbers, _ = read_numbers(name, written)
    values = [(day, n) for (day, _), n in zip(cells, numbers, strict=True) if n is not None]
    if not is_measure(name, len(values), len(cells)):
        return None
    unit = unit_of(name, written)
    if not unit and set(numbers) - {None} == {0, 1} and not is_named(name, _ADDS_UP):
        return DayColumn(name, name, "yes_no", dict(sorted(values)))
    return DayColumn(name, name, "number", daily(name, values), unit)


def yes_no_column(name: str, cells: Cells, days: list[date]) -> DayColumn | None:
    """One yes makes the day a yes. A box that is only ever ticked is a no when it is empty."""
    if any(value.strip().casefold() not in _ANSWERS for _, value in cells):
        return None
    answers = sorted((day, _ANSWERS[value.strip().casefold()]) for day, value in cells)
    unticked = dict.fromkeys(days, 0.0) if all(answer for _, answer in answers) else {}
    return DayColumn(name, name, "yes_no", unticked | dict(answers))


def _choices(name: str, cells: Cells, days: list[date], fewest: int) -> Iterator[DayColumn]:
    spellings: dict[str, str] = {}
    chosen: dict[str, set[date]] = defaultdict(set)
    is_list = name == TAGS or name.startswith(ESTIMATED) or is_named(name, _LIST_NAME)
    for day, value in cells:
        listed = [item.lstrip("#") for item in items(value) if len(item) <= LONGEST_CHOICE]
        is_list |= len(listed) > 1
        for item in filter(None, listed):
            chosen[spellings.setdefault(item.casefold(), item)].add(day)
    is_list |= len(chosen) == 1
    # An empty list says "none of them"; an empty choice says nothing.
    unchosen = dict.fromkeys(days if is_list else (day for day, _ in cells), 0.0)
    for item, its_days in chosen.items():
        if len(its_days) >= fewest:
            label = f"#{item}" if name == TAGS else f"{name}: {item}"
            yield DayColumn(
                label, name, "tag" if is_list else "choice", unchosen | dict.fromkeys(its_days, 1.0)
            )
