"""Titles within one table, such as "Income" above some of its rows. They become a column."""

from collections.abc import Callable
from itertools import chain, pairwise, repeat

from core.errors import Problem
from tools.readers.rows import Row, filled_cells, is_value
from tools.tables.sheet import Sheet


class Titles:
    def __init__(
        self, sheet: Sheet, head: list[Row], waiting: list[Row], is_total: Callable[[list[str]], bool]
    ) -> None:
        """`head` is the first rows of data, and `waiting` holds those that are not in the sheet yet."""
        self._sheet, self._waiting, self._is_total = sheet, waiting, is_total
        above = sheet.above[-1].cells if sheet.above and not sheet.header else []
        lone = [_lone_text(row.cells) for row in head] or [""]
        self._starts = {0: lone[0] or _lone_text(above)}  # by the number of rows before
        # A row that only lacks its figure looks the same. So a title follows a blank line, or is one of
        # a few in a table that opens with one.
        count = sum(map(bool, lone))
        self._is_titled = bool(self._starts[0]) and bool(lone[0]) < count <= len(head) / 3
        self._gaps_count = len(head) < 4 or not all(b.line > a.line + 1 for a, b in pairwise(head))
        self._before = head[0] if head else Row(0, [])

    def takes(self, row: Row, following: Row) -> bool:
        before, self._before = self._before, row
        if (row.cells[0] and any(row.cells[1:])) or not (title := _lone_text(row.cells)):
            return False
        after_gap = self._gaps_count and row.line > before.line + 1 + "".join(before.cells).count("\n")
        below = filled_cells(following.cells)
        heads_data = len(below) > 1 and any(map(is_value, below)) and not self._is_total(following.cells)
        if not (heads_data and (after_gap or self._is_titled)) or self._is_total(row.cells):
            return False
        self._starts[self._sheet.height + len(self._waiting)] = title
        return True

    def add_column(self) -> None:
        if len(self._starts) > 1:
            sizes = (end - start for start, end in pairwise([*self._starts, self._sheet.height]))
            self._sheet.append_column(
                "section", chain.from_iterable(map(repeat, self._starts.values(), sizes))
            )
            self._sheet.notes.append(Problem("table_sections", count=len(self._starts)))


def _lone_text(cells: list[str]) -> str:
    filled = filled_cells(cells)
    return filled[0].strip()[:80] if len(filled) == 1 and not is_value(filled[0].strip()) else ""
