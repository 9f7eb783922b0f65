"""The rows that a query takes and gives, and what can be made of them."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any, NamedTuple, Self

from tools.charts import COLOURS, Chart, Series, Style

Cell = int | float | date | str | None


class QueryError(Exception):
    """What went wrong, in words for the model, which can correct its query."""


class MemoryTable(NamedTuple):
    """Rows that are handed over with each query, and never written to disk."""

    name: str
    types: dict[str, str]  # of each column
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Result:
    names: list[str]
    kinds: list[str]  # "number", "date" or "text"
    rows: list[list[Cell]]
    cut: bool  # there were more rows

    @classmethod
    def parse(cls, names: list[str], kinds: list[str], rows: list[list[str | None]], cut: bool) -> Self:
        return cls(names, kinds, [list(map(_cell, row, kinds)) for row in rows], cut)

    def lines(self) -> list[str]:
        """The header and the rows, for a model."""
        return [" | ".join(map(_written, self.names)), *(" | ".join(map(_written, row)) for row in self.rows)]

    def chart(self, title: str, style: Style, unit: str = "") -> Chart:
        """From x and a column for each series, or from x, the series' name and its value."""
        if not self.rows:
            raise QueryError("The query gave no rows, so there is nothing to draw.")
        if self.cut:
            raise QueryError(f"A chart takes up to {len(self.rows)} rows. Group them by day, week or month.")
        rows: list[list[Any]] = self.rows
        if self.kinds[0] == "text":
            rows = [["—" if row[0] is None else row[0], *row[1:]] for row in rows]
        elif any(row[0] is None for row in rows):
            raise QueryError(
                "Some rows have NULL for x. Leave them out with WHERE, and say so in the report."
            )
        points: dict[str, list[tuple[Any, Any]]] = {}
        if self.kinds[1:] == ["text", "number"]:
            for x, name, y in rows:
                points.setdefault(name or "—", []).append((x, y))
        elif set(self.kinds[1:]) == {"number"} and len(set(self.names)) == len(self.names):
            points = {name: [(row[0], row[n]) for row in rows] for n, name in enumerate(self.names) if n}
        else:
            raise QueryError(
                "Select x and then one or more numbers with different names; or x, a series' name as text, "
                f"and a number. This query gave: {', '.join(self.kinds)}."
            )
        if len(points) > len(COLOURS):
            raise QueryError(f"That is {len(points)} series. Keep the {len(COLOURS)} largest, or fewer.")
        series = []
        for name, pairs in points.items():
            xs, ys = zip(*pairs, strict=True)
            [(x, count)] = Counter(xs).most_common(1)
            if count > 1 and style != "points":
                raise QueryError(f"x = {_written(x)} comes {count} times in one series. GROUP BY it.")
            series.append(Series(name, xs, ys, style))
        return Chart(title, series, unit, self.names[0] if self.kinds[0] == "number" else "")


def _cell(text: str | None, kind: str) -> Cell:
    if text is None or kind == "text":
        return text
    if kind == "number":
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    with suppress(ValueError):
        when = datetime.fromisoformat(text)
        return when.date() if when.time() == time() else when
    return text  # infinity, or a year before the first


def _written(cell: Cell) -> str:
    if isinstance(cell, float) and math.isfinite(cell):
        # Enough digits for a kopeck in any sum and a pip in a price, and none of a double's noise.
        return f"{round(cell, 4 if abs(cell) >= 1000 else 6):.14g}" if abs(cell) >= 1 else f"{cell:.6g}"
    text = "NULL" if cell is None else " ".join(str(cell).split())
    return f'"{text}"' if "|" in text else text
