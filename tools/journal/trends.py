"""The chart that goes with a journal's figures."""

from collections.abc import Sequence

from core.events import File, Reporter
from core.texts import Language, say
from tools.charts import Chart, Series, png
from tools.files import Files
from tools.journal.entries import Entry
from tools.journal.statistics import Measure, figure, is_mood, measures, tallies

_MOST_CHARTS, _FEWEST_DAYS = 3, 3


def draw(entries: Sequence[Entry], question: str, files: Files, reporter: Reporter) -> File | None:
    """None when there is nothing to draw. Blocks."""
    entries = sorted(entries, key=lambda entry: entry.day)
    shown = [m for m in measures(entries, question) if len(m.by("day")) >= _FEWEST_DAYS][:_MOST_CHARTS]
    counted = {} if shown or len({entry.day for entry in entries}) < _FEWEST_DAYS else tallies(entries)
    moods = {name: counts for name, counts in counted.items() if is_mood(name)}
    if not shown and not moods:
        return None
    charts = [Chart(measure.name, series_of(measure, reporter.language)) for measure in shown] + [
        Chart(name, [Series(name, [choice for choice, _ in counts], [n for _, n in counts], "bars")])
        for name, counts in moods.items()
    ]
    path = files.produce(f"journal-{entries[0].day}-{entries[-1].day}.png", png(charts, reporter.language))
    means = [reporter.say("trend_mean", name=m.name, mean=figure(m.mean), count=len(m.values)) for m in shown]
    return File(str(path), "; ".join(means or moods))


def series_of(measure: Measure, language: Language) -> list[Series]:
    daily = measure.by("day")
    if len(daily) <= 45:
        return [Series(measure.name, list(daily), list(daily.values()))]
    unit = "week" if len(daily) <= 400 else "month"
    means = measure.by(unit)
    return [
        Series(say("trend_day", language), list(daily), list(daily.values()), "points"),
        Series(say(f"trend_{unit}", language), list(means), list(means.values())),
    ]
