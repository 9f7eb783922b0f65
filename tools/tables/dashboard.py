"""One HTML page that needs no script and no network."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from importlib.resources import files
from xml.etree import ElementTree

from core.texts import Language, say
from tools import charts
from tools.charts import Chart
from tools.tables.results import Cell, Result

TABLE_ROWS = 30
THEMED = {charts.INK: "var(--ink)", charts.FAINT: "var(--faint)", charts.GRID: "var(--line)"}
NOT_A_QUANTITY = re.compile(r"\b(?:year|id|год|номер)\b|_id$|№", re.IGNORECASE)


@dataclass(frozen=True)
class Figures:
    """One row, each column of which is a key figure."""

    result: Result


@dataclass(frozen=True)
class Listing:
    title: str
    result: Result


Panel = Figures | Chart | Listing


def page(
    title: str, subtitle: str, panels: Sequence[Panel], notes: Sequence[str], language: Language
) -> bytes:
    """Blocks."""
    from jinja2 import Template  # not needed at start

    source = (files("tools.tables") / "dashboard.html").read_text(encoding="utf-8")
    figures = [panel.result for panel in panels if isinstance(panel, Figures)]
    html: str = Template(source, autoescape=True, trim_blocks=True).render(
        language=language,
        title=title,
        subtitle=subtitle,
        figures=[pair for result in figures for pair in zip(result.names, result.rows[0], strict=True)],
        panels=[panel for panel in panels if not isinstance(panel, Figures)],
        notes=notes,
        most_rows=TABLE_ROWS,
        say=say,
        text=_text,
        drawing=_chart,
        # The numbers of a column get the same decimals, so that they line up.
        decimals=lambda rows: [_decimals(cells) for cells in zip(*rows, strict=True)],
    )
    return html.encode(errors="replace")


def _chart(chart: Chart, language: Language) -> str:
    """Inline, so that the page's theme reaches its text and grid."""
    untitled = Chart("", chart.series, chart.y_label, chart.x_label, chart.y_range)
    root = ElementTree.fromstring(charts.svg(untitled, language))
    for element in list(root.iter()):
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
        element[:] = [child for child in element if not child.tag.endswith(("metadata", "style"))]
        if element.tag == "g":
            element.attrib.pop("id", None)  # the same in every chart
        if style := element.get("style"):
            element.set("style", re.sub(r"#\w{6}", lambda colour: THEMED.get(colour[0], colour[0]), style))
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": chart.title}
    return ElementTree.tostring(root, "unicode")


def _decimals(cells: Sequence[Cell]) -> int | None:
    """Two, but a price such as 1.08453 keeps those that it was written with."""
    fractions = [cell for cell in cells if isinstance(cell, float) and cell % 1]
    if not fractions:
        return None
    exact = (n for n in range(2, 6) if all(math.isclose(round(c, n), c, rel_tol=1e-12) for c in fractions))
    return next(exact, None if any(map(_is_small, cells)) else 2)


def _is_small(cell: Cell) -> bool:
    return isinstance(cell, float) and 0 < abs(cell) < 1 and round(cell, 2) != cell


def _text(cell: Cell, name: str, language: Language, decimals: int | None = None) -> str:
    if cell is None or (isinstance(cell, float) and not math.isfinite(cell)):
        return "—"
    if isinstance(cell, date):
        day = f"{cell.day} {say('chart_months_after_day', language).split()[cell.month - 1]} {cell.year}"
        return f"{day}, {cell:%H:%M}" if isinstance(cell, datetime) else day
    if isinstance(cell, str) or (isinstance(cell, int) and (NOT_A_QUANTITY.search(name) or abs(cell) > 1e15)):
        return str(cell)
    return charts.number(cell, language, decimals)
