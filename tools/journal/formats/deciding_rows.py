"""Picks the few rows of a large table from which all that `JournalTable` decides comes out the same.

Each pick is the first of its kind, so appending to a table only adds to the picks.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from tools.journal.formats.table import SAMPLE_ROWS, Header, JournalTable
from tools.readers.dates import LONGEST_DATE, YEAR_LAST, looks_like_date
from tools.readers.rows import Row

MOST_VALUES = 1000  # of a column that says whose a row is, or whether it is deleted

Span = tuple[int, int]  # a row's first line, and the one after its last


class Samples:
    """Finds the rows that hold the first values of each column, among rows of each width."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._missing: dict[int, dict[int, int]] = {}  # by width and column

    def takes(self, row: Row) -> bool:
        width = min(len(row.cells), self._width + 2)  # one more may be a spare separator
        if is_first := width not in self._missing:
            self._missing[width] = dict.fromkeys(range(width), SAMPLE_ROWS)
        if not (missing := self._missing[width]):
            return False
        filled = [index for index in missing if row.cells[index].strip()]
        for index in filled:
            missing[index] -= 1
            if not missing[index]:
                del missing[index]
        return is_first or bool(filled)

    def are_complete(self) -> bool:
        return self._missing.get(self._width) == {}


class OrderClues:
    """Finds the dates that `reader_for` goes by to tell whether the day or the month comes first."""

    def __init__(self) -> None:
        self._seen: set[tuple[bool, bool, str]] = set()

    def takes(self, value: str) -> bool:
        if value[:4].isdigit() or not (found := YEAR_LAST.search(value[:LONGEST_DATE])):
            return False
        first, second = int(found[1]), int(found[3])
        kind = first > 12, second > 12, found[2]
        if kind in self._seen or first == second or not looks_like_date(value):
            return False
        self._seen.add(kind)
        return True


def for_columns(body: Iterable[Row], header: Header, width: int) -> Iterator[Row]:
    samples, all_spare = Samples(width), True
    for row in body:
        ends_spare = all_spare and not header.has_spare_separator(row)
        all_spare &= not ends_spare
        if samples.takes(row) or ends_spare:
            yield row
            if samples.are_complete() and not all_spare:
                return


def for_filter(
    rows: Callable[[], Iterable[Row]], table: JournalTable, name: str
) -> tuple[Counter[str], list[Span]]:
    """The values of a column, and the rows with the first of each and with the first that repeats."""
    counts: Counter[str] = Counter()
    picked, repeated = [], ""
    for row in rows():
        counts[value := table.cell(row, name)] += 1
        if counts[value] == 1 and len(counts) <= MOST_VALUES:
            picked.append(span(row))
        elif counts[value] == 2 and not repeated:
            repeated = value
    pair = islice((row for row in rows() if table.cell(row, name) == repeated), 2 if repeated else 0)
    return counts, [*picked, *map(span, pair)]


def for_conventions(own_rows: Iterable[Row], table: JournalTable) -> Iterator[Row]:
    samples, clues = Samples(len(table.names)), OrderClues()
    return (row for row in own_rows if samples.takes(row) | clues.takes(table.written_date(row)))


def span(row: Row) -> Span:
    return row.line, row.line + 1 + sum(cell.count("\n") for cell in row.cells)
