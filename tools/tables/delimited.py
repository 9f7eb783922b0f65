"""CSV and its relatives, a row at a time."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from tools.journal.formats.csv_rows import SEPARATOR_LINE, SEPARATORS, split_rows
from tools.tables.cells import is_value, read_number
from tools.tables.sections import sheets_of
from tools.tables.sheet import Row, Sheet

LINE = re.compile(r"([^\r\n]*)(?:\r*\n|\r|\Z)")
NO_SEPARATOR = "\x1f"
LONGEST_CELL = 1_000_000


def read_delimited(text: str, name: str = "") -> list[Sheet]:
    csv.field_size_limit(LONGEST_CELL)
    if declared := SEPARATOR_LINE.match(text[:100].replace("\r", "\n")):
        separator = declared[1]
    else:
        separator = max(
            (*SEPARATORS, NO_SEPARATOR), key=lambda candidate: _fitness(text[:200_000], candidate)
        )
    rows = _rows(text, separator, declared.end() if declared else 0)
    return sheets_of(rows, name, separator)


def _fitness(text: str, separator: str) -> float:
    """How many rows have the usual number of cells, and less so how many cells are values."""
    rows = [cells for _, cells in islice(_rows(text, separator), 100) if any(cells)]
    if separator == NO_SEPARATOR:
        # A single column of 7,5 and 8,25 has commas, but not in its header.
        is_one_column = (
            rows and "," not in rows[0][0] and all(read_number(row[0].strip()) for row in rows[1:])
        )
        return len(rows) * (2 if is_one_column else 0.25)
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0
    width, count = widths.most_common(1)[0]
    cells = [cell.strip() for row in rows[:30] if len(row) == width for cell in row[:30]]
    torn = sum(any(other in cell for other in ";\t") for cell in cells) / max(len(cells), 1)
    values = sum(map(is_value, cells)) / max(len(cells), 1)
    return (count + widths.total()) / 2 * (1 - torn / 2) + values / 10


def _rows(text: str, separator: str, position: int = 0) -> Iterator[Row]:
    line = 0

    def lines() -> Iterator[str]:
        nonlocal position, line
        for found in LINE.finditer(text, position):
            position, line = found.end(), line + 1
            yield found[1] + "\n"

    while True:
        start, done = position, line
        try:
            for cells in csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=True):
                yield done + 1, cells
                start, done = position, line
            return
        except csv.Error:
            # A quote left open would swallow the rows after it, so its line is split alone.
            position, line = start, done
            rows, _ = split_rows(f"sep={separator}\n{next(lines())}")
            yield line, rows[0].cells if rows else []
