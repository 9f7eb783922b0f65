"""Places values on a plot. The template draws it as SVG, which needs no library and follows the theme."""

import math
import statistics
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from core.periods import Period
from core.periods.period import calendar_unit

_LONGEST = {"day": 45, "week": 200, "month": 1500, "quarter": 4500}  # days of a period that is shown by this
_MOST_DOTS = 400
_MOST_TICKS = 5


@dataclass(frozen=True)
class Plot:
    """Places are in percent, from the left and from the top."""

    ticks: list[tuple[float, str]]
    dots: list[tuple[float, float]]  # single days, behind the means of longer stretches
    line: list[tuple[float, float]]


def unit_for(period: Period) -> str:
    return next((unit for unit, days in _LONGEST.items() if (period.last - period.first).days < days), "year")


def stretches(values: Mapping[date, float], unit: str) -> dict[date, dict[date, float]]:
    """By the first day of each week, month and so on."""
    grouped: dict[date, dict[date, float]] = defaultdict(dict)
    for day, value in sorted(values.items()):
        grouped[day if unit == "day" else calendar_unit(day, unit).first][day] = value
    return grouped


def round_ticks(low: float, high: float, is_whole: bool) -> list[float]:
    """From at or under `low` to at or over `high`."""
    low, high = (low - 1, high + 1) if low == high else (low, high)
    size = 10.0 ** math.floor(math.log10((high - low) / _MOST_TICKS))
    steps = (max(size * times, is_whole) for times in (1, 2, 5, 10, 20))
    step = next(each for each in steps if math.ceil(high / each) - math.floor(low / each) < _MOST_TICKS)
    return [round(n * step, 12) for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def plot(values: Mapping[date, float], period: Period, ticks: Mapping[float, str], dots: bool = True) -> Plot:
    low, high, unit = min(ticks), max(ticks), unit_for(period)
    first, width = period.first.toordinal(), (period.last - period.first).days

    def x(ordinal: float) -> float:
        return round(100 * (ordinal - first) / width, 1) if width else 50

    def y(value: float) -> float:
        return round(100 * (high - value) / (high - low), 1) if high > low else 50

    has_dots = dots and unit != "day" and len(values) <= _MOST_DOTS
    return Plot(
        [(y(value), label) for value, label in ticks.items()],
        [(x(day.toordinal()), y(value)) for day, value in values.items()] if has_dots else [],
        [
            (x(statistics.fmean(map(date.toordinal, days))), y(statistics.fmean(days.values())))
            for days in stretches(values, unit).values()
        ],
    )
