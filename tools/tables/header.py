"""Finds the table among the rows of a file: its header, and the title, totals and footer around it."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise, product, zip_longest
from statistics import median_high

from core.errors import Problem
from tools.readers.dates import is_date
from tools.readers.numbers import Mark, read_number
from tools.readers.rows import Row, filled_cells, is_value
from tools.tables.balances import has_operations, is_balance
from tools.tables.sheet import BLANKS, Sheet, pack
from tools.tables.titles import Titles

HEADER_SEARCH_ROWS = 40
FOOTER_ROWS = 8
TOTAL = re.compile(
    r"(?:итого?|итоги|подытог|общий итог|grand total|sub-?total)\b.*|.+ (?:итого?|total):?"
    r"|(?:всего|сумма|среднее|totals?|sum|average)(?: ?:.*|,? (?:за|по|for|of|in) .+|, .{1,5})?",
    re.IGNORECASE,
)
# These are totals in whichever column they stand, and whatever else their row holds.
CERTAIN_TOTAL = re.compile(
    r"\0 *(?:итого|общий итог|подытог|grand total|sub-?total)(?: ?[:,].{0,20}| (?:за|по|for) .{1,30})? *\0"
)
# "Total expenses" may also be the name of a row of data, so its figures have to add up.
LIKELY_TOTAL = re.compile(r"\0 *((?:всего|общ(?:ая|ий|ее|ие)|сумма|totals?|overall|sum|ytd)\b[^\0]{0,40})\0")
MOST_SUMMED = 300_000  # cells, over all such checks: each goes through the whole sheet
_MARKS: tuple[Mark, ...] = (".", ",")


def sheet_of(rows: Iterable[Row], sheet: Sheet) -> Sheet:
    rows = (row for row in rows if any(map(str.strip, row.cells)))
    head = list(map(stripped, islice(rows, HEADER_SEARCH_ROWS * 3)))
    if not head:
        return sheet
    start, has_header = find_header(head)
    sheet.above, sheet.header = head[:start], head[start][1] if has_header else []
    body = head[start + has_header :]
    first_line = sheet.header
    if has_header:
        _join_header_rows(sheet, head[start][0], body)
    # Where most rows are called "… total", they are the data.
    has_totals = sum(is_total(cells) for _, cells in body) <= len(body) * 0.75
    is_statement = has_operations(body[:FOOTER_ROWS])
    width = len(sheet.header)
    last: list[Row] = []
    too_long = []
    totals = _Totals(sheet, last)
    titles = Titles(sheet, body, last, is_total)
    for row, following in pairwise(chain(body, rows, [Row(0, [])])):
        line, cells = row
        # Files that were joined into one repeat the header.
        is_header = first_line and cells[0].strip() == first_line[0] and stripped(row).cells == first_line
        is_aside = titles.takes(row, following) or is_header or (is_statement and is_balance(cells))
        if is_aside or (has_totals and totals.takes(cells)):
            sheet.aside.append(row)
            continue
        if sheet.separator and 0 < width < len(cells) and any(map(str.strip, cells[width:])):
            too_long.append(line)
        last.append(row)
        if len(last) > FOOTER_ROWS:
            sheet.add(last.pop(0)[1])
    _finish(sheet, last)
    titles.add_column()
    if too_long:
        sheet.notes.append(Problem("table_long_rows", count=len(too_long), line=too_long[0]))
    if sheet.aside:
        sheet.aside.sort()
        line, cells = sheet.aside[0]
        label = " ".join(filled_cells(cells)[0].split())[:40]
        sheet.notes.append(Problem("table_rows_aside", count=len(sheet.aside), line=line, value=label))
    return sheet


def stripped(row: Row) -> Row:
    return Row(row.line, [cell.strip() for cell in row.cells])


def find_header(rows: list[Row]) -> tuple[int, bool]:
    """The index of the header and True, or of the first row of data and False."""
    filled = [filled_cells(cells) for _, cells in rows]
    usual = median_high(map(len, filled[len(filled) // 3 :]))
    header: int | None = None
    for index, cells in enumerate(filled[:HEADER_SEARCH_ROWS]):
        below = filled[index + 1] if index + 1 < len(filled) else []
        if len(cells) * 2 <= usual and not (len(cells) > 1 and header is None and are_names(cells, below)):
            continue
        if not are_names(cells, below):
            is_caption = len(cells) == 2 and not is_value(cells[0]) and header is None  # "Printed: 1 May"
            if len(cells) >= usual and not is_caption:
                break
        elif header is None:
            header = index
        else:
            wider = len(cells) - len(filled[header])
            after_gap = rows[index][0] > rows[index - 1][0] + 1
            heads_values = any(map(is_value, below))
            if (wider > 0 and heads_values) or (after_gap and wider >= 0 and (wider or heads_values)):
                header = index
            if heads_values and len(cells) >= len(below) and _is_empty_section(rows[:index], header):
                header = index
    if header is not None:
        return header, True
    return next(
        n for n, cells in enumerate(filled) if len(cells) * 2 > usual or any(map(is_value, cells))
    ), False


def _is_empty_section(rows: list[Row], header: int) -> bool:
    """Whether the header has a title above it, and below it only the title of the next section."""
    titles = [filled_cells(cells) for _, cells in rows[max(header - 1, 0) : header] + rows[header + 1 :]]
    if not 0 < header < len(rows) - 1 or any(len(title) != 1 for title in titles):
        return False
    return rows[-1].line > rows[-2].line + 1 or all(titles[end][0][0].isdecimal() for end in (0, -1))


def _join_header_rows(sheet: Sheet, line: int, body: list[Row]) -> None:
    """Joins to the header a row of group names above it, and a row of units or subheadings below."""
    names = [name.casefold() for name in sheet.header]
    if sheet.above and len(set(names)) < len(names):
        upper_line, upper = sheet.above[-1]
        if upper_line == line - 1 and len(filled_cells(upper)) > 1 and not any(map(is_value, upper[:1])):
            sheet.header = _joined(sheet.above.pop()[1], sheet.header)
    if len(body) > 1 and not any(map(is_value, body[0][1])):
        lower = ["" if cell.lower() in BLANKS else cell for cell in body[0][1]]
        indexes = [index for index, cell in enumerate(lower) if cell]
        below = [cells[index] for _, cells in body[1:6] for index in indexes if index < len(cells)]
        if indexes != [0] and any(below) and all(map(is_value, filled_cells(below))):
            sheet.header = _joined(sheet.header, lower)
            del body[0]


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    names, group = [], ""
    for above, name in zip_longest(upper, lower, fillvalue=""):
        group = above or (group if name else "")  # a merged cell has its text in the first column only
        names.append(f"{group} {name}".strip())
    return names


def are_names(cells: list[str], below: list[str]) -> bool:
    return not any(map(is_value, cells)) or (_is_scale(cells) and not _is_scale(below))


def _is_scale(cells: list[str]) -> bool:
    """A header with a column for each year, month or day."""
    values = [cell for cell in cells if is_value(cell)]
    if len(set(values)) < max(2, len(values), len(cells) / 2):
        return False
    if all(value.isdecimal() and len(value) < 5 for value in values):
        are_years = all(1900 <= int(value) <= 2100 for value in values)
        return are_years or (len(values) > 3 and all(int(b) - int(a) == 1 for a, b in pairwise(values)))
    return all(map(is_date, values))


def is_total(cells: list[str]) -> bool:
    if CERTAIN_TOTAL.search(f"\0{pack(cells)}\0".lower()):
        return True
    label = cells[0].strip() or next(filter(None, map(str.strip, cells)))
    if len(label) > 80 or not TOTAL.fullmatch(label):
        return False
    # Total is also a petrol station, but a purchase has a date or a description.
    return all(
        read_number(cell)
        or read_number(f"1 {cell}")
        or cell.lower() in BLANKS | {"x", "х"}  # 5, RUB or a dash
        for cell in filled_cells(cells)[1:]
    )


@dataclass
class _Totals:
    sheet: Sheet
    last: list[Row]  # the rows that are not in the sheet yet
    since: int = 0  # how many rows came before the latest total
    summed: int = 0
    labels: set[str] = field(default_factory=set)  # that have proved to be a total's

    def takes(self, cells: list[str]) -> bool:
        if not (is_total(cells) or self._adds_up(cells)):
            return False
        self.since = self.sheet.height + len(self.last)
        return True

    def _adds_up(self, cells: list[str]) -> bool:
        if not (label := LIKELY_TOTAL.search(f"\0{pack(cells)}\0".lower())):
            return False
        if label[1] not in self.labels and self.summed < MOST_SUMMED:
            self.summed += (self.sheet.height + FOOTER_ROWS) * len(cells)
            waiting = [cells for _, cells in self.last]
            if _is_sum(self.sheet, waiting, cells, {0, self.since}):
                self.labels.add(label[1])
        return label[1] in self.labels


def _finish(sheet: Sheet, last: list[Row]) -> None:
    """Adds the last rows, without a footer or a sum that has no label."""
    end = len(last)
    while end > 1 and len(cells := filled_cells(last[end - 1][1])) == 1 and not is_value(cells[0]):
        end -= 1
    if end < len(last):
        line, cells = last[end - 1]
        stands_apart = last[end][0] > line + 1 or is_value(cells[0].strip())
        if len(filled_cells(cells)) < 2 or not stands_apart:
            end = len(last)
    sheet.aside += last[end:]
    if not last:
        return
    for _, cells in last[: end - 1]:
        sheet.add(cells)
    if _sums_up(sheet, last[end - 1][1]):
        sheet.aside.append(last[end - 1])
    else:
        sheet.add(last[end - 1][1])


def _sums_up(sheet: Sheet, cells: list[str]) -> bool:
    numbers = {index: read_number(cell.strip()) for index, cell in enumerate(cells) if cell.strip()}
    if sheet.height < 2 or 0 in numbers or not all(numbers.values()):
        return False
    if not all(all(batch) for batch in sheet.column(0)):
        return False
    return _is_sum(sheet, [], cells, {0})


def _is_sum(sheet: Sheet, waiting: list[list[str]], cells: list[str], starts: set[int]) -> bool:
    """Whether a cell is the sum of its column, counted from any of the rows `starts`."""
    for index, cell in enumerate(cells):
        if not (total := read_number(cell.strip())):
            continue
        column = [
            *chain.from_iterable(sheet.column(index)),
            *("".join(row[index : index + 1]) for row in waiting),
        ]
        for start, mark in product(starts, _MARKS):
            above = [float(n.given(mark)) for text in column[start:] if (n := read_number(text.strip()))]
            expected = sum(above, 0.0) if len(above) > 1 else 0
            if expected and math.isclose(float(total.given(mark)), expected, abs_tol=0.005):
                return True
    return False
