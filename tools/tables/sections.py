"""Finds the tables of a sheet: one below another, or side by side."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise, tee

from core.errors import Problem
from tools.readers.numbers import PLAIN_NUMBER, read_number
from tools.readers.rows import Row, by_shape, filled_cells, is_value, split_rows
from tools.tables import limits
from tools.tables.balances import balance_block
from tools.tables.header import HEADER_SEARCH_ROWS, are_names, find_header, is_total, sheet_of, stripped
from tools.tables.sheet import BLANKS, Sheet

_AHEAD = 8  # rows in which a table must show its title, its header and its first values
_SURVEYED = 1000  # rows in which tables are seen to stand side by side
_PAGE_MARK = re.compile(r"(?:page|страница|стр\.?|лист) ?\d", re.IGNORECASE)
_PLACEHOLDERS = BLANKS | {
    "?",
    "x",
    "х",
    "unknown",
    "free",
    "pending",
    "tbd",
    "нет",
    "неизвестно",
    "бесплатно",
}


def read_delimited(text: str, name: str = "") -> list[Sheet]:
    rows, separator = split_rows(text, by_shape)
    return sheets_of(rows, name, separator)


def sheets_of(rows: Iterable[Row], name: str, separator: str = "") -> list[Sheet]:
    rows = iter(rows)
    head = list(islice(rows, HEADER_SEARCH_ROWS))
    start = balance_block(head)
    sheets = _tables(chain(head[start:], rows), name, separator)
    sheets[0].above[:0] = [stripped(row) for row in head[:start] if filled_cells(row.cells)]
    return sheets


def _tables(rows: Iterable[Row], name: str, separator: str) -> list[Sheet]:
    sheets = [
        sheet_of(table, Sheet(name, separator))
        for strip in _side_by_side(rows)
        for section in _one_below_another(strip)
        for table in _side_by_side(section)
    ]
    if len(sheets) < 2:
        return sheets or [Sheet(name, separator)]
    for sheet in sheets:
        title = filled_cells(sheet.above[-1][1]) if sheet.above else []
        sheet.name = title[0][:80] if len(title) == 1 else name
    if len(sheets) > limits.TABLES and all(sheet.header == sheets[0].header for sheet in sheets):
        return [_as_one(sheets, Sheet(name, separator))]
    sheets[0].notes.insert(0, Problem("table_several", count=len(sheets)))
    return sheets


def _as_one(sheets: list[Sheet], whole: Sheet) -> Sheet:
    """A section for each day or month is one table, with the titles in a column."""
    whole.header = ["section", *sheets[0].header]
    whole.notes.append(Problem("table_sections", count=len(sheets)))
    for sheet in sheets:
        columns = [chain.from_iterable(sheet.column(index)) for index in range(sheet.width)]
        for cells in zip(*columns, strict=True):
            whole.add([sheet.name, *cells])
        whole.aside += sheet.above + sheet.aside
        whole.notes += sheet.notes
    return whole


def _one_below_another(rows: Iterable[Row]) -> Iterator[Iterator[Row]]:
    """Each table must be read to its end before the next, so that a large file is never held whole."""
    rows = iter(rows)
    ahead = deque(islice(rows, _AHEAD))

    def section() -> Iterator[Row]:
        head: list[Row] = []
        current = None
        while ahead:
            yield (row := ahead.popleft())
            ahead.extend(islice(rows, 1))
            if len(head) < HEADER_SEARCH_ROWS:
                head, current = [*head, stripped(row)], None
            if ahead and _may_begin(ahead[0][1], after_gap := _is_gap(row, ahead[0])):
                current = current or _CurrentTable(head)
                if current.ends_before(list(ahead), after_gap):
                    return

    while ahead:
        yield section()


def _is_gap(row: Row, following: Row) -> bool:
    """Line breaks inside a quoted cell are not blank lines."""
    return following[0] > row[0] + 1 and following[0] > row[0] + 1 + "".join(row[1]).count("\n")


def _may_begin(cells: list[str], after_gap: bool) -> bool:
    """A cheap test for a title or a header, which rules out nearly all rows of data."""
    if not any(cells[1:]) or not re.search("[0-9]", "".join(cells)):
        return True
    numbers = list(filter(PLAIN_NUMBER.fullmatch, cells)) if after_gap else []
    could_be_years = len(numbers) > 1 and all(map(str.isdecimal, numbers))
    return after_gap and (not numbers or could_be_years or len(filled_cells(cells)) == 1)


class _CurrentTable:
    """The table that is being read, as its first rows show it."""

    def __init__(self, head: list[Row]) -> None:
        self.head = head
        start, has_header = find_header(head)
        self.header = head[start][1] if has_header else []
        self.names = {name.casefold() for name in self.header if name}
        self.body = [cells for _, cells in head[start + has_header :]]
        columns = (_column(self.body, index) for index in range(max(map(len, self.body), default=0)))
        self.value_columns = {
            index for index, cells in enumerate(columns) if sum(map(is_value, cells)) * 2 > len(cells)
        }

    def ends_before(self, ahead: list[Row], after_gap: bool) -> bool:
        if not (self.body and (after_gap or self.value_columns)):
            return False
        ahead = [stripped(row) for row in ahead]
        index = next((n for n, (_, cells) in enumerate(ahead[:-1]) if len(filled_cells(cells)) > 1), None)
        if index is None or (not after_gap and any(_is_gap(*pair) for pair in pairwise(ahead[: index + 1]))):
            return False  # what comes before a blank line is still this table's
        if not are_names(filled_cells(ahead[index][1]), filled_cells(ahead[index + 1][1])):
            return False
        seen = [filled_cells(cells) for _, cells in self.head]
        titles = [filled_cells(cells) for _, cells in ahead[:index]]
        is_titled = any(title not in seen and not _PAGE_MARK.search(title[0]) for title in titles)
        if ahead[index][1] == self.header:  # as on each page of a report
            return is_titled and self._is_table(ahead)
        below = [cells for _, cells in ahead[index + 1 : index + 3]]
        return self._is_header(ahead[index][1], below, is_titled, after_gap) and self._is_table(ahead)

    def _is_header(self, cells: list[str], below: list[list[str]], is_titled: bool, after_gap: bool) -> bool:
        """Whether the row is a new header, and not a row of this table with words for numbers."""
        names = {index: cell for index, cell in enumerate(cells) if cell.lower() not in _PLACEHOLDERS}
        shared = {index for index, name in names.items() if name.casefold() in self.names}
        words = {index for index, name in names.items() if not re.search("[0-9]", name)}
        first = next((row for row in below if any(map(is_value, row))), [])
        values = {index for index, cell in enumerate(first) if is_value(cell)}
        if not (is_titled or after_gap):
            # Words where there were figures, and below them figures where there were words.
            were_words = any(_column(self.body, index) for index in values - self.value_columns)
            is_swapped = were_words and values <= words and bool(words & self.value_columns)
            return is_swapped or bool(shared & self.value_columns) or len(words & self.value_columns) > 2
        if not values & names.keys():
            return bool(shared) or (is_titled and len(words & self.value_columns) > 1)
        if shared or len(words & self.value_columns) > 1:
            return True
        is_unlike = values - self.value_columns or values & (names.keys() if is_titled else words)
        return bool(is_unlike) and values - {0} <= names.keys() and (is_titled or bool(values & words))

    def _is_table(self, ahead: list[Row]) -> bool:
        """Whether the rows so far are a table, and not a preamble such as "Account: 123"."""
        first, height = filled_cells(self.header or self.body[-1]), len(self.body)
        if self.value_columns:
            is_large = bool(self.header) or height > 2
        else:
            is_large = height > _AHEAD or (height > 1 and len(first) > 2)
        if is_large and len(first) > 1 and not first[0].endswith(":"):
            return True
        return find_header(self.head + ahead)[0] + 1 < len(self.head)


def _column(rows: list[list[str]], index: int) -> list[str]:
    return [cells[index] for cells in rows if index < len(cells) and cells[index].lower() not in BLANKS]


def _side_by_side(rows: Iterable[Row]) -> Iterator[Iterator[Row]]:
    rows = iter(rows)
    head = list(islice(rows, _SURVEYED))
    lefts = _left_edges(head)
    if len(lefts) == 1:
        yield chain(head, rows)
        return
    for copy, left, right in zip(tee(chain(head, rows), len(lefts)), lefts, [*lefts[1:], None], strict=True):
        yield _cut(copy, left, right)


def _cut(rows: Iterable[Row], left: int, right: int | None) -> Iterator[Row]:
    return (stripped(Row(line, cells[left:right])) for line, cells in rows if filled_cells(cells[left:right]))


def _left_edges(rows: list[Row]) -> list[int]:
    """An empty column separates two tables if each is complete alone. Otherwise it is spacing."""
    wide = (cells for _, cells in rows if len(filled_cells(cells)) > 1)
    used = sorted({index for cells in wide for index, cell in enumerate(cells) if cell.strip()})
    edges = [index for before, index in pairwise(used) if index > before + 1]
    lefts = [0]
    for edge, end in zip(edges, [*edges[1:], None], strict=False):
        left, right = list(_cut(rows, lefts[-1], edge)), list(_cut(rows, edge, end))
        if (names := _own_names(left)) and (others := _own_names(right)):
            lines, other_lines = _named_lines(left), _named_lines(right)
            shorter, longer = sorted((lines, other_lines), key=len)
            ends_sooner = len(shorter) < len(longer) and shorter == longer[: len(shorter)]
            if names & others or ends_sooner or lines[:1] != other_lines[:1]:
                lefts.append(edge)
    return lefts


def _named_lines(rows: list[Row]) -> list[int]:
    """The line numbers of the header and the data, without titles and totals."""
    return [
        line
        for line, cells in rows
        if any(cells[1:]) and not is_total(cells) and not all(map(read_number, filled_cells(cells)))
    ]


def _own_names(rows: list[Row]) -> set[str]:
    """Empty unless the rows have a header, a column that names them, and a column of numbers after it."""
    table = _CurrentTable(rows[:HEADER_SEARCH_ROWS])
    indexes = [index for index, name in enumerate(table.header) if name]
    numbers = [
        p for p in indexes if p in table.value_columns and any(map(read_number, _column(table.body, p)))
    ]
    labels = [index for index in indexes if index not in numbers]
    return table.names if labels and numbers and labels[0] < numbers[-1] else set()
