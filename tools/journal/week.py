"""A week of the journal against the weeks before it, in the user's words and units."""

import hashlib
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from core.periods import Period
from core.texts import Language, say
from tools.journal.days import DayColumn, day_table
from tools.journal.entries import Entry
from tools.journal.pattern_report import amount, name_of, sentence
from tools.journal.patterns import find_patterns
from tools.journal.statistics import is_mood

USUAL_WEEKS = 8
_FEWEST_NOW, _FEWEST_USUAL = 3, 7  # days with a value
_UNUSUAL = 2.0  # standard errors
_MOST_LINES = 6
_PATTERN_REST = timedelta(weeks=8)


@dataclass(frozen=True)
class _Field:
    column: DayColumn
    now: list[float]
    before: list[float]

    @property
    def has_usual(self) -> bool:
        return len(self.before) >= _FEWEST_USUAL

    @property
    def shift(self) -> float:
        """How far the week's mean is from the usual one, in standard errors. 0 with too little to go on."""
        if len(self.now) < _FEWEST_NOW or not self.has_usual:
            return 0
        error = statistics.stdev(self.now + self.before) * math.sqrt(1 / len(self.now) + 1 / len(self.before))
        difference = statistics.fmean(self.now) - statistics.fmean(self.before)
        by_one_day = self.column.kind != "number" and abs(difference) * len(self.now) < 1.5
        return difference / error if error and not by_one_day else 0

    def line(self, language: Language) -> str:
        verdict = "higher" if self.shift >= _UNUSUAL else "lower" if self.shift <= -_UNUSUAL else "usual"
        if not self.has_usual or len(self.now) < _FEWEST_NOW:
            verdict = "few" if self.has_usual else "alone"
        return say(
            f"week_{verdict}",
            language,
            name=name_of(self.column, language),
            now=self._figure(self.now, language),
            usual=self._figure(self.before or self.now, language),
        )

    def _figure(self, values: list[float], language: Language) -> str:
        mean = statistics.fmean(values)
        if self.column.kind != "number":
            return say("week_share", language, count=round(mean * len(self.now)), days=len(self.now))
        return amount(
            round(mean, 0 if abs(mean) >= 100 else 1 if abs(mean) >= 1 else 2), self.column, language
        )


def against_usual(entries: Sequence[Entry], week: Period, language: Language) -> list[str]:
    """`entries` are the journal up to the end of the week, oldest first. Blocks."""
    # One entry of long ago must not make weeks without a journal count as usual.
    if not (recent := [entry for entry in entries if (week.first - entry.day).days <= 7 * USUAL_WEEKS]):
        return []
    table, span = day_table(recent), max(0, (week.first - recent[0].day).days)
    written = sum(day in week for day in table.days)
    if span < _FEWEST_USUAL:
        lines = [say("week_days_first", language, count=written)]
    else:
        usual = round(7 * (len(table.days) - written) / span)
        lines = [say("week_days", language, count=written, usual=usual)]
    fields = [
        _Field(column, now, [value for day, value in column.values.items() if day not in week])
        for column in table.columns
        if (now := [value for day, value in column.values.items() if day in week])
    ]
    # A tag or a word is worth a line only when it stands out.
    fields = [f for f in fields if f.column.kind in ("number", "yes_no") or abs(f.shift) >= _UNUSUAL]
    fields.sort(key=lambda f: (not (f.column.kind == "number" and is_mood(f.column.name)), -abs(f.shift)))
    shown = fields[:_MOST_LINES]
    if shown:
        lines.append(say("week_means", language))
    lines += [f"• {field.line(language)}" for field in shown]
    if any(field.column.estimated for field in shown):
        lines.append(say("patterns_estimated", language))
    return lines


def fresh_pattern(entries: Sequence[Entry], day: date, told: dict[str, str], language: Language) -> str:
    """The strongest that holds up and has not been told lately, or nothing. Blocks.

    `told` has the day on which each was, by a hash, and is brought up to date.
    """
    for mark, when in list(told.items()):
        if not timedelta() < day - date.fromisoformat(when) < _PATTERN_REST:
            del told[mark]
    for pattern in find_patterns(entries).found:
        pair = sorted((pattern.outcome.name, pattern.factor.name))
        if (mark := hashlib.sha256(repr(pair).encode()).hexdigest()[:8]) not in told:
            told[mark] = day.isoformat()
            return say("week_pattern", language, pattern=sentence(pattern, language))
    return ""
