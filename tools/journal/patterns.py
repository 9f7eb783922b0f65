"""What goes with what in a journal, on the same day and the next. No model is involved."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from tools.journal.associations import FEWEST_DAYS, FEWEST_UNUSUAL, Array, associations, residuals
from tools.journal.columns import plain_name
from tools.journal.days import DayColumn, day_table
from tools.journal.entries import Entry
from tools.journal.statistics import is_mood

_MOST_COLUMNS = 150
_LONGEST_GAP = 70  # days; whole weeks, and longer than the smoother sees


@dataclass(frozen=True)
class Group:
    days: list[date]  # of the outcome; the factor's are `lag` days earlier
    mean: float  # of the outcome; for a yes/no one, the share of days with a yes


@dataclass(frozen=True)
class Pattern:
    outcome: DayColumn
    factor: DayColumn
    lag: int  # days from the factor to the outcome
    effect: float  # their correlation without drift, weekday and carry-over
    under: float | None  # the factor's limit that divides the days; None for a yes/no factor
    marked: Group  # the days under that limit, or with a yes
    others: Group
    adjusted: bool  # the means are without drift and weekday, because those hide the difference

    @property
    def days(self) -> int:
        return len(self.marked.days) + len(self.others.days)

    @property
    def estimated(self) -> bool:
        return self.outcome.estimated or self.factor.estimated


@dataclass(frozen=True)
class Patterns:
    found: list[Pattern]  # strongest first
    days: int  # with entries
    compared: list[DayColumn]  # empty when there is too little to compare


def find_patterns(entries: Sequence[Entry]) -> Patterns:
    """Blocks."""
    table = day_table(entries, FEWEST_UNUSUAL)
    columns = _worth_comparing(table.columns)
    if len(columns) < 2:
        return Patterns([], len(table.days), [])
    days = np.array(list(table.days), object)
    gaps = np.diff([day.toordinal() for day in days], prepend=days[0].toordinal())
    places = np.minimum(gaps, _LONGEST_GAP + gaps % 7).cumsum()  # a mistyped year must not take gigabytes
    series = np.full((len(columns), places[-1] + 1), np.nan)
    series[:, places] = [[column.values.get(day, np.nan) for day in table.days] for column in columns]
    calendar = np.empty(series.shape[1], object)
    calendar[places] = days
    families = np.array([_family(column) for column in columns])
    tested = associations(series, families[:, None] != families)
    found = []
    for outcome, factor, lag, effect in tested.found:
        if not lag and _as_outcome(columns[factor]) > _as_outcome(columns[outcome]):
            outcome, factor = factor, outcome
        pair = columns[outcome], columns[factor]
        if pattern := _pattern(*pair, lag, effect, series[outcome], series[factor], calendar):
            found.append(pattern)
    return Patterns(found, len(table.days), [columns[n] for n in tested.compared])


def _worth_comparing(columns: list[DayColumn]) -> list[DayColumn]:
    scored = {_family(column) for column in columns if column.kind == "number"}
    choices = Counter(column.field for column in columns if column.kind == "choice")
    kept: list[tuple[int, DayColumn]] = []
    for column in columns:
        if len(column.values) < FEWEST_DAYS:
            continue
        if column.kind == "choice":  # a mood's words repeat its score; the second of two repeats the first
            is_second = choices[column.field] == 2 and any(c.field == column.field for _, c in kept)
            if _family(column) in scored or is_second:
                continue
        unusual = len(column.values) - max(Counter(column.values.values()).values())
        if unusual >= FEWEST_UNUSUAL:
            kept.append((unusual, column))
    least = sorted((unusual for unusual, _ in kept), reverse=True)[_MOST_COLUMNS:][:1] or [0]
    return [column for unusual, column in kept if unusual > least[0]]


def _family(column: DayColumn) -> str:
    """The same for columns that say one thing: mood, mood_score and ≈mood; run, #run and "sport: run"."""
    name = column.name.rpartition(": ")[2] if column.kind == "tag" else column.field
    return re.sub(r" (score|rating|h|hours|min|minutes|балл|оценка)$", "", plain_name(name)) or name


def _as_outcome(column: DayColumn) -> tuple[bool, bool, bool]:
    """One day gives no direction, so the order is the one that reads best: mood by sleep, sleep by a tag."""
    return column.kind == "number", is_mood(column.name), not re.search("(?i)sleep|slept|сон", column.name)


def _pattern(
    outcome: DayColumn, factor: DayColumn, lag: int, effect: float, ys: Array, xs: Array, calendar: Array
) -> Pattern | None:
    """None if too few days are on one side, or the two sides do not differ the way that the test says."""
    at = np.flatnonzero(~np.isnan(ys[lag:] + xs[: len(xs) - lag])) + lag
    x, y = xs[at - lag], ys[at]
    under = _limit(x) if factor.kind == "number" else None
    marked = x > 0 if under is None else x < under
    if min(marked.sum(), (~marked).sum()) < FEWEST_UNUSUAL:
        return None
    direction = effect if under is None else -effect
    for adjusted in (False, True):
        if adjusted:
            y = residuals(ys[None])[0, at] + y.mean()
        sides = [Group(calendar[at[side]].tolist(), float(y[side].mean())) for side in (marked, ~marked)]
        if (sides[0].mean - sides[1].mean) * direction > 0:
            return Pattern(outcome, factor, lag, effect, under, sides[0], sides[1], adjusted)
    return None


def _limit(values: Array) -> float:
    """The roundest number with about a third of the values under it. The outcome has no say in it."""
    distinct, counts = np.unique(values, return_counts=True)
    shares = (counts.cumsum() - counts) / len(values)
    exact = float(distinct[1:][np.abs(shares[1:] - 1 / 3).argmin()]) if len(distinct) > 1 else math.inf
    if len(distinct) > 2:
        largest = math.floor(math.log10(distinct[-1] - distinct[0]))
        for step in (size * 10.0**power for power in range(largest, largest - 4, -1) for size in (1, 0.5)):
            limit = float(f"{round(exact / step) * step:.12g}")
            if 0.15 <= (values < limit).mean() <= 0.55:
                return limit
    return exact
