"""A chart of a journal's figures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from core.errors import Problem
from core.events import File, Reporter
from core.texts import Language, say
from tools.charts import Chart, Series, png
from tools.files import Files
from tools.journal.entries import Entry
from tools.journal.statistics import Measure, figure, is_mood, measures, tallies
from tools.text import one_line

_MOST_CHARTS, _FEWEST_DAYS = 3, 3


class NothingToDraw(Problem):
    pass


def draw(
    entries: Sequence[Entry], labels: Mapping[str, str], files: Files, reporter: Reporter, question: str = ""
) -> File:
    """`labels` has the fields to draw, each with its label or "". With none, the likeliest. Blocks."""
    entries = sorted(entries, key=lambda entry: entry.day)
    numbers = {m.name: m for m in measures(entries, question) if len(m.by("day")) >= _FEWEST_DAYS}
    counted = tallies(entries) if len({entry.day for entry in entries}) >= _FEWEST_DAYS else {}
    likeliest = list(numbers) or list(filter(is_mood, counted))
    if not (likeliest or (labels and counted)):
        raise NothingToDraw("trend_nothing", days=_FEWEST_DAYS)
    chosen = {_field(name, [*numbers, *counted]): label for name, label in labels.items()}
    charts, captions = [], []
    for name in list(chosen or likeliest)[:_MOST_CHARTS]:
        label = one_line(chosen.get(name) or _label(name, reporter), 60)
        if name in numbers:
            measure = replace(numbers[name], name=label)
            charts.append(Chart(label, series_of(measure, reporter.language)))
            captions.append(
                reporter.say("trend_mean", name=label, mean=figure(measure.mean), count=len(measure.values))
            )
        else:
            choices, counts = zip(*counted[name], strict=True)
            charts.append(Chart(label, [Series(label, list(choices), list(counts), "bars")]))
            captions.append(label)
    path = files.produce(f"journal-{entries[0].day}-{entries[-1].day}.png", png(charts, reporter.language))
    return File(str(path), "; ".join(captions))


def _field(asked: str, names: list[str]) -> str:
    """Part of a name is enough, and "mood" finds it in either language. Numbers come before counts."""
    found = [name for name in names if asked.casefold() in name.casefold()]
    found = found or [name for name in names if is_mood(asked) and is_mood(name)]
    if not found:
        raise Problem("trend_no_field", name=one_line(asked, 40), fields=one_line(", ".join(names), 200))
    return next(
        (name for name in found if name.casefold() == asked.casefold() and not is_mood(name)), found[0]
    )


def _label(name: str, reporter: Reporter) -> str:
    # These two come from an app's export. Any other name is the user's own.
    return reporter.say("trend_mood") if name.lower() in ("mood", "mood_score") else name.replace("_", " ")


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
