"""A chart of every field over a period, with its figures."""

import statistics
from dataclasses import dataclass, field, replace
from datetime import date

from starlette.responses import Response

from assistant.channels.web.pages.journal.colours import figure, labels
from assistant.channels.web.pages.journal.plots import Plot, plot, round_ticks, stretches, unit_for
from assistant.channels.web.pages.journal.section import DateWords, JournalPage
from assistant.channels.web.request import PageRequest
from core.periods import Period
from core.texts import Language, say
from tools.charts import number
from tools.journal.day_fields import DayField, day_fields
from tools.journal.entries import Entry
from tools.journal.statistics import caveats

_USUAL_DAYS = 30
_MOST_WORDS = 50


@dataclass(frozen=True)
class FieldChart:
    label: str
    summary: str = ""
    plot: Plot | None = None
    is_joined: bool = True  # by a line
    extremes: list[tuple[str, date]] = field(default_factory=list)
    counts: list[tuple[str, int]] = field(default_factory=list)  # days with each word
    rows: list[tuple[date, str]] = field(default_factory=list)  # by the first day of each stretch


async def page(request: PageRequest) -> Response:
    page, language = await JournalPage.of(request), request.language
    period = page.period(_USUAL_DAYS)
    charts = await page.journal.derived(_charts, period, period, language)
    unit = unit_for(period)
    return await page.show(
        "charts",
        period=period,
        usual_days=_USUAL_DAYS,
        charts=charts,
        unit=unit,
        stretch=lambda first: _stretch(first, unit, page.dates),
        caveats=[
            each for each in await page.journal.derived(caveats, period) if each.key != "figures_skipped"
        ],
        has_estimates=any(each.label.startswith("≈") for each in charts),
        can_estimate=bool(request.user.models and page.journal.days_in(period)),
    )


def _charts(entries: list[Entry], period: Period, language: Language) -> list[FieldChart]:
    fields, drawers = day_fields(entries), {"number": _numbers, "yes_no": _answers}
    return [
        drawers.get(each.kind, _words)(FieldChart(label), each, period, language)
        for each, label in zip(fields, labels(fields, language), strict=True)
    ]


def _numbers(chart: FieldChart, field: DayField, period: Period, language: Language) -> FieldChart:
    values, unit = field.numbers, say("pattern_hours", language) if field.unit == "h" else field.unit

    def amount(value: float) -> str:
        return f"{figure(value, language)} {unit}".strip()

    low, high = min(values, key=values.__getitem__), max(values, key=values.__getitem__)
    ticks = round_ticks(values[low], values[high], all(value.is_integer() for value in values.values()))
    return replace(
        chart,
        summary=say("ui_mean", language, mean=amount(statistics.fmean(values.values()))),
        plot=plot(values, period, {tick: number(tick, language) for tick in ticks}),
        extremes=[
            (say(key, language, value=amount(values[day])), day)
            for key, day in (("ui_journal_lowest", low), ("ui_journal_highest", high))
        ],
        rows=[
            (first, amount(statistics.fmean(days.values())))
            for first, days in stretches(values, unit_for(period)).items()
        ],
    )


def _answers(chart: FieldChart, field: DayField, period: Period, language: Language) -> FieldChart:
    yes, no, unit = say("ui_journal_yes", language), say("ui_journal_no", language), unit_for(period)

    def share(days: dict[date, float]) -> str:
        return say("ui_journal_share", language, count=round(sum(days.values())), total=len(days))

    ticks = {0.0: no, 1.0: yes} if unit == "day" else {0.0: "0%", 0.5: "50%", 1.0: "100%"}
    return replace(
        chart,
        summary=share(field.numbers),
        plot=plot(field.numbers, period, ticks, dots=False),
        is_joined=unit != "day",
        rows=[
            (first, ticks[days[first]] if unit == "day" else share(days))
            for first, days in stretches(field.numbers, unit).items()
        ],
    )


def _words(chart: FieldChart, field: DayField, period: Period, language: Language) -> FieldChart:
    counts = field.counts
    ranked = {day: float(field.ranks[w[-1]]) for day, w in field.words.items() if w[-1] in field.ranks}
    ticks = {float(field.ranks[word]): word for word, _ in reversed(counts) if word in field.ranks}
    return replace(
        chart,
        summary=say("ui_journal_day_count", language, count=len(field.words)),
        plot=plot(ranked, period, ticks) if ranked else None,
        counts=counts[:_MOST_WORDS],
        rows=[(day, ", ".join(words)) for day, words in field.words.items()]
        if unit_for(period) == "day"
        else [],
    )


def _stretch(first: date, unit: str, dates: DateWords) -> tuple[str, str]:
    """Its name, and the page that shows it."""
    if unit == "day":
        return dates.short(first), f"/journal/day?on={first}"
    if unit == "year":
        return str(first.year), f"/journal/year?year={first.year:04}"
    name = dates.short(first) if unit == "week" else f"{dates.month(first)} {first.year}"
    return name + " …" * (unit != "month"), f"/journal?month={str(first)[:7]}"
