"""Counts, means and trends of the fields that go with entries, such as mood."""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from core.errors import Problem
from core.periods.period import calendar_unit
from tools.journal.days import LONGEST_CHOICE, cells_by_field, daily, is_measure, is_word, items
from tools.journal.entries import Entry
from tools.journal.quantities import read_numbers

_HOW_MUCH = re.compile(r"(?i)\b(total|sum|altogether|how (much|many)|всего|итого|сумм\w+|сколько)\b")
_MOOD = re.compile(r"(?i)mood|настроен|sentiment|feeling|самочувств")
_MOST_STRETCHES, _MOST_KINDS, _MOST_NAMED = 12, 8, 5
_MOSTLY = 0.8


@dataclass(frozen=True)
class Measure:
    """A numeric field."""

    name: str
    values: list[tuple[date, float]]
    skipped: list[str]  # values that are not numbers
    doubt: Problem | None  # about a number that can be read in two ways

    @property
    def mean(self) -> float:
        return statistics.fmean(value for _, value in self.values)

    def by(self, unit: str) -> dict[date, float]:
        """The mean of the days in each day, week, month, quarter or year that has a value."""
        grouped = defaultdict(list)
        for day, value in daily(self.name, self.values).items():
            grouped[calendar_unit(day, unit).first].append(value)
        return {day: statistics.fmean(values) for day, values in sorted(grouped.items())}

    def summary(self, with_total: bool) -> str:
        low, high = (pick(self.values, key=lambda pair: pair[1]) for pick in (min, max))
        parts = [
            f"{self.name}: {len(self.values)} values",
            f"mean {figure(self.mean)}",
            *([f"total {figure(math.fsum(value for _, value in self.values))}"] if with_total else []),
            f"lowest {figure(low[1])} ({low[0]})",
            f"highest {figure(high[1])} ({high[0]})",
        ]
        if len(by_day := self.by("day")) >= 3:
            days = [day.toordinal() for day in by_day]
            slope = statistics.linear_regression(days, list(by_day.values())).slope
            parts.append(f"linear trend {slope * (days[-1] - days[0]):+.2f} from first day to last")
        if self.skipped:
            parts.append(f"{len(self.skipped)} not scored: {_named(self.skipped)}")
        return "; ".join(parts)

    def stretches(self) -> str:
        """Means by week or a longer unit; nothing for a short period."""
        if len(self.by("day")) > 14:
            for unit in ("week", "month", "quarter", "year"):
                if len(means := self.by(unit)) <= _MOST_STRETCHES:
                    listed = ", ".join(figure(mean) + f" ({day})" for day, mean in means.items())
                    return f"{self.name}, mean by {unit}, with its first day: {listed}"
        return ""


def is_mood(name: str) -> bool:
    return bool(_MOOD.search(name))


def figure(value: float) -> str:
    return f"{value:z.2f}".rstrip("0").rstrip(".")


def measures(entries: Sequence[Entry], question: str = "") -> list[Measure]:
    """Fields that the question names come first, then mood, then those with the most values."""
    found = []
    for name, column in cells_by_field(entries).items():
        cells = [value for _, value in column]
        numbers, doubt = read_numbers(name, cells)
        values = [(day, n) for (day, _), n in zip(column, numbers, strict=True) if n is not None]
        if is_measure(name, len(values), len(column)):
            skipped = [cell for cell, number in zip(cells, numbers, strict=True) if number is None]
            found.append(Measure(name, values, skipped + _unscored(name, entries), doubt))
    asked = question.casefold()
    return sorted(
        found, key=lambda m: (m.name.casefold()[:4] not in asked, not is_mood(m.name), -len(m.values))
    )


def _unscored(name: str, entries: Sequence[Entry]) -> list[str]:
    """The moods that have no `mood_score`: Daylio's CSV does not say what a custom one is worth."""
    scored = name.removesuffix("_score")
    return [e.fields[scored] for e in entries if scored in e.fields and name not in e.fields]


def caveats(entries: Sequence[Entry]) -> list[Problem]:
    """What the user has to know before trusting the figures."""
    found = measures(entries)
    skipped = [
        Problem("figures_skipped", name=m.name[:40], count=len(m.skipped), values=_named(m.skipped))
        for m in found
        if m.skipped
    ]
    return skipped + [m.doubt for m in found if m.doubt]


def _named(values: list[str]) -> str:
    counts = Counter(" ".join(value.split())[:LONGEST_CHOICE] for value in values)
    named = [f"“{value}”" + f" ×{n}" * (n > 1) for value, n in counts.most_common(_MOST_NAMED)]
    return ", ".join(named) + ", …" * (len(counts) > _MOST_NAMED)


def _tallies(entries: Sequence[Entry]) -> Iterator[tuple[str, list[tuple[str, int]], int]]:
    """Each field's name, its commonest values with their counts, and the count of all the rest."""
    for name, column in sorted(cells_by_field(entries).items(), key=lambda pair: not is_mood(pair[0])):
        choices = [item for _, value in column for item in items(value)]
        counts = Counter(filter(is_word, choices))
        repeats = is_mood(name) or len(counts) <= counts.total() / 2
        if counts and repeats and counts.total() >= (0.5 if is_mood(name) else _MOSTLY) * len(choices):
            commonest = counts.most_common(_MOST_KINDS)
            yield name, commonest, len(choices) - sum(count for _, count in commonest)


def tallies(entries: Sequence[Entry]) -> dict[str, list[tuple[str, int]]]:
    """The commonest values of each field that is a choice among a few words, such as a mood or tags."""
    return {name: counts for name, counts, _ in _tallies(entries)}


def describe(entries: Sequence[Entry], question: str = "") -> list[str]:
    """A line for each field, the likeliest to matter first."""
    found = measures(entries, question)
    numeric = [measure.summary(bool(_HOW_MUCH.search(question))) for measure in found]
    stretches = [line for measure in found if (line := measure.stretches())]
    counted = [
        f"{name}: "
        + ", ".join(f"{choice} ×{n}" for choice, n in counts)
        + f", and {rest} others" * bool(rest)
        for name, counts, rest in _tallies(entries)
    ]
    return [*numeric[:2], *counted[:1], *stretches[:1], *numeric[2:], *counted[1:], *stretches[1:]]
