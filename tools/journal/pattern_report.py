"""Patterns in the user's words and units, and as a chart."""

import math
from dataclasses import dataclass

from core.events import File, Reporter
from core.texts import Language, say
from tools.charts import Chart, Series, number, png
from tools.files import Files
from tools.journal.associations import FEWEST_DAYS
from tools.journal.days import DayColumn
from tools.journal.patterns import Pattern, Patterns
from tools.text import one_line

_MOST_CHARTS, _MOST_NAMED = 3, 8


@dataclass(frozen=True)
class PatternComparison:
    """A pattern in parts, for a page."""

    title: str
    sides: list[tuple[str, str, float]]  # which days, their figure, and the length of its bar from 0 to 1
    basis: str


def comparison(pattern: Pattern, language: Language) -> PatternComparison:
    means, name = _means(pattern), name_of(pattern.outcome, language)
    longest = max(map(abs, means)) or 1
    return PatternComparison(
        say(f"pattern_chart_{pattern.lag}", language, name=name[:1].upper() + name[1:]),
        [
            (days, amount(mean, pattern.outcome, language), abs(mean) / longest)
            for days, mean in zip(
                (_when(pattern, language), say("pattern_other_days", language).capitalize()),
                means,
                strict=True,
            )
        ],
        say(
            "pattern_basis_mean" if pattern.outcome.kind == "number" else "pattern_basis_share",
            language,
            adjusted=say("pattern_adjusted", language) if pattern.adjusted else "",
            count=len(pattern.marked.days),
            days=pattern.days,
        ),
    )


def sentence(pattern: Pattern, language: Language) -> str:
    marked, others = (amount(mean, pattern.outcome, language) for mean in _means(pattern))
    return say(
        "pattern_mean" if pattern.outcome.kind == "number" else "pattern_share",
        language,
        when=_when(pattern, language),
        name=name_of(pattern.outcome, language),
        marked=marked,
        others=others,
        adjusted=say("pattern_adjusted", language) if pattern.adjusted else "",
        count=len(pattern.marked.days),
        days=pattern.days,
        latest=pattern.marked.days[-1],
    )


def remark(patterns: Patterns, language: Language) -> str:
    """How to take what was found, or why nothing was."""
    if not patterns.compared:
        key = "patterns_few_days" if patterns.days < FEWEST_DAYS else "patterns_few_fields"
        return say(key, language, days=patterns.days, fewest=FEWEST_DAYS)
    names = [name_of(column, language) for column in patterns.compared]
    fields = ", ".join(names[:_MOST_NAMED]) + ", …" * (len(names) > _MOST_NAMED)
    keys = ["patterns_not_cause" if patterns.found else "patterns_none", "patterns_compared"]
    if any(column.estimated for column in patterns.compared):
        keys.append("patterns_estimated")
    if any(p.outcome.estimated and p.factor.estimated and not p.lag for p in patterns.found):
        keys.append("patterns_same_words")
    return " ".join(say(key, language, days=patterns.days, fields=fields) for key in keys)


def draw(found: list[Pattern], files: Files, reporter: Reporter) -> File:
    """The strongest few. Blocks."""
    image = png([chart(pattern, reporter.language) for pattern in found[:_MOST_CHARTS]], reporter.language)
    return File(str(files.produce("patterns.png", image)), reporter.say("patterns_chart"))


def chart(pattern: Pattern, language: Language) -> Chart:
    outcome, name = pattern.outcome, name_of(pattern.outcome, language)
    labels = [_condition(pattern, language), say("pattern_other_days", language)]
    title = say(f"pattern_chart_{pattern.lag}", language, name=name)
    measure = say("pattern_chart_mean" if outcome.kind == "number" else "pattern_chart_share", language)
    unit = ", ".join(filter(None, (measure, _unit(outcome, language))))
    return Chart(title, [Series(name, labels, _means(pattern), "bars")], unit)


def _means(pattern: Pattern) -> list[float]:
    """Rounded to two digits of their difference at most. Shares are in percent."""
    means = [pattern.marked.mean, pattern.others.mean]
    if pattern.outcome.kind != "number":
        return [round(100 * min(1, max(0, mean))) for mean in means]
    difference = abs(means[0] - means[1])
    return [
        round(mean, 0 if difference >= 10 else max(1, -math.floor(math.log10(difference)))) for mean in means
    ]


def _when(pattern: Pattern, language: Language) -> str:
    return say(f"pattern_when_{pattern.lag}", language, condition=_condition(pattern, language))


def _condition(pattern: Pattern, language: Language) -> str:
    name = name_of(pattern.factor, language)
    if pattern.under is None:
        return name
    return say("pattern_under", language, name=name, limit=amount(pattern.under, pattern.factor, language))


def name_of(column: DayColumn, language: Language) -> str:
    if column.name == "mood_score":  # an app's name for it; any other is the user's own
        return say("trend_mood", language).lower()
    return one_line(column.name, 50)


def _unit(column: DayColumn, language: Language) -> str:
    return say("pattern_hours", language) if column.unit == "h" else column.unit


def amount(value: float, column: DayColumn, language: Language) -> str:
    unit = _unit(column, language) if column.kind == "number" else "%"
    text = number(value, language)
    if unit in ("$", "£", "€") and language == "en":
        return f"−{unit}{text[1:]}" if text.startswith("−") else unit + text
    return text + unit if unit == "%" else f"{text} {unit}".strip()
