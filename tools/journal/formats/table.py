"""A journal in rows and columns, as people really save it."""

import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from core.errors import Problem
from tools.journal.collector import EntryCollector, quoted
from tools.journal.columns import DATE_NAMES, TEXT_NAMES, choose_columns, find_name, is_named, plain_name
from tools.journal.formats import daylio
from tools.journal.formats.headings import headings_in
from tools.journal.options import JournalOptions
from tools.journal.quantities import doubt, is_count
from tools.journal.row_filter import allowed_values
from tools.journal.values import ColumnMark, is_guess
from tools.readers.dates import looks_like_date, reader_for
from tools.readers.numbers import MARK_BY_SEPARATOR, proven_marks
from tools.readers.rows import Row, by_dates, filled_cells, split_rows

HEADER_SEARCH_ROWS = 50
SAMPLE_ROWS = 200
NOTION_RELATION = re.compile(r"[0-9a-f]{32}(?:\.md|\?pvs=\d+)\)$")  # long, but only a link to another page
SAMPLE_CHARACTERS = 100_000


class JournalTable:
    def __init__(
        self, names: list[str], rows: list[Row], options: JournalOptions, separator: str = ","
    ) -> None:
        plain = [plain_name(name) for name in names]
        self._is_daylio = daylio.COLUMNS.issubset(plain)
        if "full date" not in plain and not options.date_column:
            names, rows = _with_year_in_date(names, rows)
        self._names, self._rows, self._separator = names, rows, separator
        self.columns = choose_columns(names, Cells(names, rows), options)

    @classmethod
    def of(cls, rows: list[Row], options: JournalOptions, separator: str = ",") -> "JournalTable":
        """Finds the header among the rows."""
        return cls(*_names_and_body(rows, options), options, separator)

    def read(self, collector: EntryCollector, warning: str = "journal_line_unread") -> None:
        index, rows = self._names.index(self.columns.date), self._own_rows(collector)
        # Entries are built only for the period; of the other rows, only the date is read.
        written = [
            row.cells[index] if len(row.cells) == len(self._names) else self._record(row)[self.columns.date]
            for row in rows
        ]
        distinct = dict.fromkeys(written)
        dates = reader_for(distinct, collector.options.date_order, collector.zone)
        times = {value: dates.read(value) for value in distinct}
        cells = Cells(self._names, rows)
        proven = {name: proven_marks(cells.samples(name)) for name in self.columns.others}
        guessed = {name: self._usual_mark(name) for name, marks in proven.items() if not marks}
        columns = replace(self.columns, marks={n: marks[0] for n, marks in proven.items() if marks} | guessed)
        doubts: dict[str, Problem] = {}
        for row, value in zip(rows, written, strict=True):
            if not (when := times[value]):
                collector.warn(warning, line=row.line, value=quoted(value))
            elif collector.wants(when.day):
                entry = columns.entry(when, record := self._record(row))
                collector.entries.append(daylio.from_table(entry) if self._is_daylio else entry)
                for name, mark in guessed.items():
                    if name not in doubts and is_guess(cell := record[name].strip(), mark):
                        doubts[name] = doubt(name, cell, entry.fields[name])
        collector.unread += [(problem, 0) for problem in doubts.values()]

    def _own_rows(self, collector: EntryCollector) -> list[Row]:
        @cache
        def cells(name: str) -> list[str]:
            return [self._record(row)[name] for row in self._rows]

        allowed = allowed_values(
            self._names,
            lambda name: set(cells(name)),
            lambda name: sum(map(bool, cells(name))),
            collector.people,
        )
        return [
            row
            for index, row in enumerate(self._rows)
            if all(cells(name)[index] in values for name, values in allowed.items())
        ]

    def _record(self, row: Row) -> dict[str, str]:
        if self.columns.text is None:
            return dict.fromkeys(self._names, "") | dict(zip(self._names, row.cells, strict=False))
        return _record(row.cells, self._names, self.columns.text, self._separator)

    def _usual_mark(self, column: str) -> ColumnMark:
        return "whole" if is_count(column) else MARK_BY_SEPARATOR.get(self._separator)


def read_csv(text: str, collector: EntryCollector) -> None:
    split, separator = split_rows(text, by_dates)
    if rows := list(split):
        JournalTable.of(rows, collector.options, separator).read(collector)


def is_table(text: str, options: JournalOptions) -> bool:
    """Tells a table from a diary in prose, whose lines may begin with a date and hold commas too."""
    split, separator = split_rows(text[:SAMPLE_CHARACTERS], by_dates)
    rows = list(islice(split, HEADER_SEARCH_ROWS))
    dated = [row for row in rows if row.has_date]
    if separator == "|" and headings_in("\n".join(row.cells[0] for row in rows if len(row.cells) == 1)):
        return False  # a Markdown table inside an entry
    for row in rows[:10]:
        if len(row.cells) > 1 and _known_names(row, options) >= 2:
            return bool(dated) or row is rows[0] or len(row.cells) > 2
    unspaced = [row for row in dated if row.cells[0].strip() and not row.cells[1].startswith(" ")]
    return len(unspaced) * 2 > len(rows)


def _with_year_in_date(names: list[str], rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Joins "2018" to "18 May", which older Daylio exports and some people keep in two columns."""
    year = next((index for index, name in enumerate(names) if is_named(name, "year|год")), None)
    day = next((index for index, name in enumerate(names) if is_named(name, "date|дата")), None)
    if year is None or day is None or any(map(looks_like_date, Cells(names, rows).samples(names[day]))):
        return names, rows
    joined = []
    for row in rows:
        cells = row.cells + [""] * (len(names) - len(row.cells))
        cells[day] = f"{cells[day]} {cells[year]}"
        joined.append(Row(row.line, cells[:year] + cells[year + 1 :]))
    return names[:year] + names[year + 1 :], joined


@dataclass(frozen=True)
class Cells:
    names: list[str]
    rows: list[Row]

    def samples(self, column: str) -> list[str]:
        index = self.names.index(column)
        # Unquoted separators shift the cells of a row, so prefer rows that have none.
        width = len(self.names)
        any_even = any(len(row.cells) == width for row in self.rows)
        rows = (row for row in self.rows if len(row.cells) == width or not any_even)
        values = (row.cells[index].strip() for row in rows if index < len(row.cells))
        return list(islice(filter(None, values), SAMPLE_ROWS))

    def text_length(self, column: str) -> float:
        samples = self.samples(column)
        worded = [value for value in samples if re.search(r"[^\W\d]", value) and not looks_like_date(value)]
        worded = [value for value in worded if not NOTION_RELATION.search(value)]
        return sum(map(len, worded)) / max(len(samples), 1)


def _names_and_body(rows: list[Row], options: JournalOptions) -> tuple[list[str], list[Row]]:
    """Columns without a name are called by their numbers."""
    index = _header_index(rows[:HEADER_SEARCH_ROWS], options)
    if index is None:
        return [str(number + 1) for number in range(_width_without_header(rows))], rows
    header = [cell.strip() for cell in rows[index].cells]
    body = [row for row in rows[index + 1 :] if row.cells != rows[index].cells]  # joined files repeat it
    if body and all(_ends_with_spare_separator(row.cells, header) for row in body):
        header.append("")
    names: list[str] = []
    for number, name in enumerate(header, 1):
        names.append(f"{name} {number}" if name in names else name or str(number))
    return names, body


def _ends_with_spare_separator(cells: list[str], header: list[str]) -> bool:
    has_split_sentence = any(cell.startswith(" ") for cell in cells)
    return cells[len(header) :] == [""] and not has_split_sentence


def _known_names(row: Row, options: JournalOptions) -> int:
    cells = [cell.strip() for cell in row.cells if len(cell) < 40]
    configured = [name for name in (options.date_column, options.text_column) if not name.isdigit()]
    return (
        any(is_named(cell, *DATE_NAMES) for cell in cells)
        + any(is_named(cell, *TEXT_NAMES) for cell in cells)
        + sum(bool(name and find_name(name, cells)) for name in configured)
    )


def _header_index(rows: list[Row], options: JournalOptions) -> int | None:
    undated = [index for index, row in enumerate(rows) if len(row.cells) > 1 and not row.has_date]
    for index in undated:
        if _known_names(rows[index], options) >= 2:
            return index
    first_dated = next((index for index, row in enumerate(rows) if row.has_date), len(rows))
    possible = [
        index
        for index in undated
        if _could_be_names(rows[index].cells)
        # A title may hold a date too, so a plain name for the date counts even below one.
        and (index < first_dated or any(is_named(cell, *DATE_NAMES[:3]) for cell in rows[index].cells))
    ]
    return max(possible, key=lambda index: (_known_names(rows[index], options), index), default=None)


def _could_be_names(cells: list[str]) -> bool:
    filled = filled_cells(cells)
    return len(filled) > 1 and all(len(cell.split()) <= 8 and not cell[0].isdigit() for cell in filled[:2])


def _width_without_header(rows: list[Row]) -> int:
    # A cell that begins with a space is the rest of a sentence that a comma split.
    dated = [row.cells for row in rows[:SAMPLE_ROWS] if row.has_date]
    return max(2, min((sum(not cell.startswith(" ") for cell in cells) for cells in dated), default=0))


def _record(cells: list[str], names: list[str], text_column: str, separator: str) -> dict[str, str]:
    """A row by column name. Cells beyond the header's are pieces of a text that was not quoted."""
    start = names.index(text_column)
    end = start + 1 + max(0, len(cells) - len(names))
    if all(name.isdigit() for name in names[start + 1 :]) and not text_column.isdigit():
        end = len(cells)  # a spreadsheet has spread the text over the unnamed columns after it
    pieces = cells[start:end]
    while pieces and not pieces[-1]:
        pieces.pop()
    joined = [*cells[:start], separator.join(pieces), *cells[end:]]
    return dict.fromkeys(names, "") | dict(zip(names, joined, strict=False))
