"""Charts that are legible on a phone. Matplotlib is imported when the first one is drawn."""

import io
import math
import sys
import textwrap
import threading
import warnings
from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from core.texts import Language, say
from tools.text import one_line

Style = Literal["line", "points", "bars"]

WIDTH, HEIGHT = 4.6, 3.0  # inches; so narrow that 10-point type is still legible on a phone
MOST_BARS = 25  # of named categories
MOST_UPRIGHT_BARS = 200  # more would be thinner than a pixel, and are drawn as strokes
INK, FAINT, GRID = "#1f2430", "#646c7c", "#e3e6ec"
COLOURS = ("#2f7ed8", "#e8802a", "#2ea572", "#d6486a", "#8d6bd1", "#b39419", "#1aa3b5", "#8a8f99")
_SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # "$5 to $10" is not a formula
    "svg.fonttype": "none",
    "font.size": 11,
    "text.color": INK,
    "axes.edgecolor": GRID,
    "axes.axisbelow": True,
    "grid.color": GRID,
    **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
    **{f"{axis}tick.labelcolor": FAINT for axis in "xy"},
    **{f"{axis}tick.color": GRID for axis in "xy"},
    **{f"{axis}tick.labelsize": 10 for axis in "xy"},
    "ytick.major.size": 0,
}
_drawing = threading.Lock()  # Matplotlib's settings and font cache belong to the whole process


@dataclass(frozen=True)
class Series:
    name: str  # for the legend, which is shown when a chart has several series
    x: Sequence[date | float | str]
    y: Sequence[float | None]  # None breaks a line
    style: Style = "line"


@dataclass(frozen=True)
class Chart:
    title: str
    series: Sequence[Series]
    y_label: str = ""
    x_label: str = ""
    y_range: tuple[float, float] | None = None  # of a fixed scale, such as a mood from 1 to 5


def png(charts: Sequence[Chart], language: Language) -> bytes:
    """The charts one above another. Blocks; safe to call from any thread."""
    labels = [text for chart in charts for text in (chart.title, chart.x_label, chart.y_label)]
    labels += [
        x for chart in charts for each in chart.series for x in (each.name, *each.x) if isinstance(x, str)
    ]
    return _render(charts, language, format="png", dpi=240, metadata={"Description": "\n".join(labels)})


def labels_in(path: Path) -> str:
    """The words on a chart that `png` drew, so that /forget can find them."""
    from PIL import Image

    with Image.open(path) as image:
        return str(image.info.get("Description", ""))


def svg(chart: Chart, language: Language) -> bytes:
    return _render([chart], language, format="svg", transparent=True)


def number(value: float, language: Language, decimals: int | None = None) -> str:
    """With the language's separators. By default to two decimals, or three digits of a small number."""
    if decimals is None:
        decimals = 2 if abs(value) >= 1 or not value else min(12, 2 - math.floor(math.log10(abs(value))))
        text = f"{value:,.{decimals}f}".rstrip("0").rstrip(".")
    else:
        text = f"{value:,.{decimals}f}"
    text = text.replace("-", "−" if text.strip("-0.") else "")
    return text.replace(",", "\xa0").replace(".", ",") if language == "ru" else text


def _render(charts: Sequence[Chart], language: Language, **options: Any) -> bytes:
    image = io.BytesIO()
    with _drawing, warnings.catch_warnings():
        from matplotlib import rc_context
        from matplotlib.figure import Figure
        from matplotlib.font_manager import findfont, get_font

        warnings.filterwarnings("ignore", "Glyph .* missing")
        with rc_context(_SETTINGS):
            font = get_font(findfont("DejaVu Sans")).get_charmap()
            glyphs = font if options["format"] == "png" else range(sys.maxunicode)  # a browser has its own
            drawings = [_Drawing(chart, language, glyphs) for chart in charts]
            heights = [drawing.height for drawing in drawings]
            figure = Figure((WIDTH, sum(heights)), layout="constrained")
            panels = figure.subfigures(len(charts), 1, squeeze=False, height_ratios=heights)
            for drawing, panel in zip(drawings, panels.flat, strict=True):
                drawing.draw(panel)
            figure.savefig(image, **options)
    return image.getvalue()


class _Drawing:
    def __init__(self, chart: Chart, language: Language, glyphs: Container[int]) -> None:
        self.glyphs = glyphs
        self.chart, self.language, self.series = chart, language, chart.series
        xs = [x for series in self.series for x in series.x]
        self.dates = [x for x in xs if isinstance(x, date)]
        is_named = any(isinstance(x, str) for x in xs) or 0 < len(self.dates) < len(xs)
        self.names = list(dict.fromkeys(map(str, xs))) if is_named else []
        self.bars = [n for n, series in enumerate(self.series) if series.style == "bars"]
        # Hours, years and the like run along the bottom; words are easier to read beside their bars.
        in_sequence = all(name[:1].isdigit() and len(name) <= 10 for name in self.names)
        self.sideways = len(self.bars) == len(self.series) and not in_sequence
        self.heading = textwrap.wrap(self._legible(chart.title, 120), 36)
        self.remarks = [self._legible(chart.y_label, 30)] if chart.y_label else []
        self.height = HEIGHT
        if self.sideways:
            if len(self.names) > (shown := max(6, min(MOST_BARS, 50 // len(self.series)))):
                self.remarks.append(say("chart_first_of", language, shown=shown, total=len(self.names)))
                self.names = self.names[:shown]
            self.height = 0.7 + len(self.names) * max(0.36, 0.1 + 0.17 * len(self.series))
        legend_lines = math.ceil(len(self.series) / 2) if len(self.series) > 1 else 0
        self.height += 0.22 * (len(self.heading) + bool(self.remarks) + legend_lines - 1)

    def draw(self, panel: Any) -> None:
        axes = panel.subplots()
        if self.heading:
            panel.suptitle("\n".join(self.heading), x=0.015, ha="left", fontsize=12, fontweight="bold")
        axes.set_title(" · ".join(self.remarks), loc="left", fontsize=10, color=FAINT)
        points = [self._points(series) for series in self.series]
        if all(math.isnan(y) for _, ys in points for y in ys):
            axes.text(0.5, 0.5, say("chart_empty", self.language), ha="center", color=FAINT)
            axes.set_axis_off()
            return
        places = sorted({x for n in self.bars for x in points[n][0]})
        step = min((right - left for left, right in pairwise(places)), default=1)
        marks = [self._plot(axes, n, xs, ys, step) for n, (xs, ys) in enumerate(points)]
        if self.sideways:
            self._label_bars(axes, marks)
        else:
            self._label_x(axes, sorted({x for xs, _ in points for x in xs}))
            self._label_y(axes)
        if len(self.series) > 1:
            names = [self._legible(series.name, 21) for series in self.series]
            panel.legend(marks, names, loc="outside lower center", ncols=2, frameon=False, fontsize=10)

    def _legible(self, text: str, length: int) -> str:
        """Without the emoji that the font would draw as boxes."""
        kept = "".join(c for c in text if ord(c) in self.glyphs or c.isalnum() or c.isspace())
        return one_line(kept if kept.strip() else text, length)

    def _points(self, series: Series) -> tuple[list[float], list[float]]:
        from matplotlib.dates import date2num

        pairs: Any = zip(series.x, series.y, strict=True)
        if self.names:
            places = {name: place for place, name in enumerate(self.names)}
            pairs = [(places[str(x)], y) for x, y in pairs if str(x) in places]
        elif self.dates:
            pairs = [(date2num(_moment(x)), y) for x, y in pairs]  # type: ignore[no-untyped-call]
        pairs = sorted((pair for pair in pairs if math.isfinite(pair[0])), key=lambda pair: pair[0])
        ys = [math.nan if y is None or math.isinf(y) else float(y) for _, y in pairs]
        return [float(x) for x, _ in pairs], ys

    def _plot(self, axes: Any, index: int, xs: list[float], ys: list[float], step: float) -> Any:
        style, colour = self.series[index].style, COLOURS[index % len(COLOURS)]
        if style == "points":
            size = 5 if len(xs) < 200 else 2.5
            return axes.plot(xs, ys, "o", color=colour, markersize=size, markeredgewidth=0, alpha=0.6)[0]
        if style == "line":
            # A value between two gaps has no line, and would not be seen without its dot.
            gaps = [True, *map(math.isnan, ys), True]
            dots = [len(xs) <= 31 or (gaps[n] and gaps[n + 2]) for n in range(len(xs))]
            width = 2 if len(xs) < 150 else 1.2
            return axes.plot(xs, ys, "o-", color=colour, linewidth=width, markersize=3.5, markevery=dots)[0]
        width = step * 0.8 / len(self.bars)
        xs = [x + width * (self.bars.index(index) - (len(self.bars) - 1) / 2) for x in xs]
        if len(xs) > MOST_UPRIGHT_BARS:
            return axes.vlines(xs, 0, ys, color=colour, linewidth=0.8)
        return (axes.barh if self.sideways else axes.bar)(xs, ys, width, color=colour)

    def _label_bars(self, axes: Any, marks: list[Any]) -> None:
        labels = [_two_lines(self._legible(name, 60), 20) for name in self.names]
        axes.set_yticks(range(len(labels)), labels, color=INK, linespacing=1)
        axes.set(xticks=[], ylim=(len(labels) - 0.5, -0.5))
        axes.spines["bottom"].set_visible(False)
        axes.axvline(0, color=GRID, linewidth=1)
        values = [value for bars in marks for value in bars.datavalues if not math.isnan(value)]
        decimals = 0 if min((abs(value) for value in values if value), default=0) >= 100 else None
        for bars in marks:
            for bar, value in zip(bars, bars.datavalues, strict=True):
                if not math.isnan(value):
                    text = number(value, self.language, 0 if abs(value) >= 10_000 else decimals)
                    place = (max(value, 0), bar.get_y() + bar.get_height() / 2)
                    axes.annotate(text, place, (4, 0), textcoords="offset points", va="center", fontsize=10)

    def _label_y(self, axes: Any) -> None:
        axes.grid(axis="y")
        if self.chart.y_range:
            low, high = self.chart.y_range
            axes.set_ylim(low - (high - low) * 0.04, high + (high - low) * 0.04)
        is_whole = all(y is None or y % 1 == 0 for series in self.series for y in series.y)
        ticks = _ticks(axes.get_ylim(), 6, is_whole)
        axes.set_yticks(ticks, self._scale(ticks))

    def _label_x(self, axes: Any, xs: list[float]) -> None:
        axes.set_xlabel(self._legible(self.chart.x_label, 50), color=FAINT, fontsize=10)
        if self.names:
            names = [self._legible(name, 14) for name in self.names]
            every = math.ceil(len(names) * (max(map(len, names)) + 1.5) / 44)
            axes.set_xticks(range(0, len(names), every), names[::every])
        elif self.dates:
            self._label_dates(axes, xs)
        else:
            is_whole = all(x % 1 == 0 for x in xs)
            are_short = is_whole and xs[0] >= 0 and xs[-1] < 32  # hours or days
            ticks = _ticks(axes.get_xlim(), 12 if are_short else 5, is_whole)
            are_years = is_whole and xs[0] >= 1500 and xs[-1] <= 2200
            axes.set_xticks(ticks, [f"{tick:.0f}" for tick in ticks] if are_years else self._scale(ticks))

    def _label_dates(self, axes: Any, xs: list[float]) -> None:
        from matplotlib import dates

        calendar: Any = dates
        if len(xs) == 1:
            axes.set_xlim(xs[0] - 2, xs[0] + 2)
        low, high = axes.get_xlim()
        if len(xs) == 1 or (len(xs) <= 7 and min(b - a for a, b in pairwise(xs)) > (high - low) / 7):
            ticks = xs
        else:
            locator = calendar.AutoDateLocator(minticks=3, maxticks=7, interval_multiples=True)
            locator.intervald[calendar.DAILY] = [1, 2, 3, 7, 14, 21]
            found = locator.tick_values(*calendar.num2date([max(low, -719_000), min(high, 2_932_000)]))
            ticks = []
            for tick in found:  # a month's last tick can fall next to the first of the next
                if ticks and tick - ticks[-1] < (high - low) / 14:
                    ticks.pop()
                ticks += [tick] if low <= tick <= high else []
            ticks = ticks[:: math.ceil(len(ticks) / 6) or 1]
        axes.set_xticks(ticks, _date_labels(calendar.num2date(ticks), self.language))

    def _scale(self, ticks: list[float]) -> list[str]:
        step = ticks[1] - ticks[0] if len(ticks) > 1 else 1
        power = min(4, int(math.log10(max([1, *map(abs, ticks)]))) // 3) if step >= 5000 else 0
        unit = ["", *say("chart_magnitudes", self.language).split("|")][power]
        decimals = max(0, -math.floor(math.log10(step / 1000**power) + 1e-6))
        return [number(t / 1000**power, self.language, decimals) + unit if t else "0" for t in ticks]


def _two_lines(text: str, width: int) -> str:
    first, *rest = textwrap.wrap(text, width, drop_whitespace=False) or [""]
    return f"{first.strip()}\n{one_line(''.join(rest), width)}".strip()


def _ticks(span: tuple[float, float], most: int, is_whole: bool) -> list[float]:
    from matplotlib.ticker import MaxNLocator

    low, high = span
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=is_whole, min_n_ticks=1 if is_whole else 2)
    return [tick for tick in locator.tick_values(low, high) if low <= tick <= high]


def _moment(x: date) -> datetime:
    return x.replace(tzinfo=None) if isinstance(x, datetime) else datetime.combine(x, time())


def _date_labels(moments: list[datetime], language: Language) -> list[str]:
    """Each has the finest unit that tells it from the others, and below it the larger one if that changed."""
    months, after_day = (say(key, language).split() for key in ("chart_months", "chart_months_after_day"))
    days = [f"{moment.day} {after_day[moment.month - 1]}" for moment in moments]
    years = [str(moment.year) for moment in moments]
    if any(moment.time() != time() for moment in moments):
        upper, lower = [f"{moment:%H:%M}" for moment in moments], days
    elif len(moments) == 1 or any(moment.day != 1 for moment in moments):
        upper, lower = days, years
    elif any(moment.month != 1 for moment in moments):
        upper, lower = [months[moment.month - 1] for moment in moments], years
    else:
        return years
    return [top if n and lower[n] == lower[n - 1] else f"{top}\n{lower[n]}" for n, top in enumerate(upper)]
