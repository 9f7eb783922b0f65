"""A journal in rows and columns, as people really save it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from core.errors import Problem
from tools.journal.collector import EntryCollector, quoted
from tools.journal.columns import (
    DATE_NAMES,
    TEXT_NAMES,
    Columns,
    choose_columns,
    find_name,
    is_named,
    plain_name,
)
from tools.journal.formats import daylio
from tools.journal.formats.headings import headings_in
from tools.journal.options import JournalOptions
from tools.journal.quantities import doubt, is_count
from tools.journal.row_filter import People, allowed_values
from tools.journal.values import ColumnMark, is_guess
from tools.readers.dates import DateReader, looks_like_date, reader_for
from tools.readers.numbers import MARK_BY_SEPARATOR, proven_marks
from tools.readers.rows import Row, by_dates, filled_cells, split_rows

HEADER_SEARCH_ROWS = 50
SAMPLE_ROWS = 200
NOTION_RELATION = re.compile(r"[0-9a-f]{32}(?:\.md|\?pvs=\d+)\)$")  # long, but only a link to another page
SAMPLE_CHARACTERS = 100_000


@dataclass(frozen=True)
class Header:
    line: int  # 0 if there is none
    cells: list[str]

    @classmethod
    def among(cls, rows: list[Row], options: JournalOptions) -> "Header":
        index = _header_index(rows[:HEADER_SEARCH_ROWS], options)
        return cls(0, []) if index is None else cls(*rows[index])

    def body(self, rows: Iterable[Row]) -> Iterator[Row]:
        # Joined files repeat the header.
        return (row for row in rows if row.line > self.line and row.cells != self.cells)

    def has_spare_separator(self, row: Row) -> bool:
        has_split_sentence = any(cell.startswith(" ") for cell in row.cells)
        return row.cells[len(self.cells) :] == [""] and not has_split_sentence


@dataclass(frozen=True)
class Conventions:
    """How a table writes its dates and numbers."""

    dates: DateReader
    columns: Columns
    guessed: dict[str, ColumnMark]  # the decimal marks that nothing proves


class JournalTable:
    """What it decides from `rows` must follow from those that `deciding_rows.py` picks among them."""

    def __init__(
        self, names: list[str], rows: list[Row], options: JournalOptions, separator: str = ","
    ) -> None:
        plain = [plain_name(name) for name in names]
        self._is_daylio = daylio.COLUMNS.issubset(plain)
        self._year = None if "full date" in plain or options.date_column else _year_and_day(names, rows)
        self.names = [name for index, name in enumerate(names) if not self._year or index != self._year[0]]
        self.rows, self._separator = list(self.with_year_in_date(rows)), separator
        self.columns = choose_columns(self.names, Cells(self.names, self.rows), options)
        self._date_index = self.names.index(self.columns.date)

    @classmethod
    def of(cls, rows: list[Row], options: JournalOptions, separator: str = ",") -> "JournalTable":
        """Finds the header among the rows."""
        return cls(*_names_and_body(rows, options), options, separator)

    def read(self, collector: EntryCollector, warning: str = "journal_line_unread") -> None:
        rows = self.own_rows(collector.people)
        self.add(rows, self.conventions(rows, collector), collector, warning)

    def conventions(self, own_rows: list[Row], collector: EntryCollector) -> Conventions:
        written = dict.fromkeys(map(self.written_date, own_rows))
        dates = reader_for(written, collector.options.date_order, collector.zone)
        cells = Cells(self.names, own_rows)
        proven = {name: proven_marks(cells.samples(name)) for name in self.columns.others}
        guessed = {name: self._usual_mark(name) for name, marks in proven.items() if not marks}
        columns = replace(self.columns, marks={n: marks[0] for n, marks in proven.items() if marks} | guessed)
        return Conventions(dates, columns, guessed)

    def add(
        self, rows: Iterable[Row], conventions: Conventions, collector: EntryCollector, warning: str
    ) -> None:
        """Entries are built only for the period; of the other rows, only the date is read."""
        read_date = cache(conventions.dates.read)
        doubts: dict[str, Problem] = {}
        for row in rows:
            if not (when := read_date(value := self.written_date(row))):
                collector.warn(warning, line=row.line, value=quoted(value))
            elif collector.wants(when.day):
                entry = conventions.columns.entry(when, record := self._record(row))
                collector.entries.append(daylio.from_table(entry) if self._is_daylio else entry)
                for name, mark in conventions.guessed.items():
                    if name not in doubts and is_guess(cell := record[name].strip(), mark):
                        doubts[name] = doubt(name, cell, entry.fields[name])
        collector.unread += [(problem, 0) for problem in doubts.values()]

    def own_rows(self, people: People) -> list[Row]:
        allowed = self.allowed(lambda name: Counter(self.cell(row, name) for row in self.rows), people)
        return [row for row in self.rows if self.is_allowed(row, allowed)]

    def allowed(self, values: Callable[[str], Counter[str]], people: People) -> dict[str, set[object]]:
        """`values` counts those of a column."""
        counts = cache(values)
        return allowed_values(
            self.names, counts, lambda name: counts(name).total() - counts(name)[""], people
        )

    def is_allowed(self, row: Row, allowed: dict[str, set[object]]) -> bool:
        return not allowed or all(self.cell(row, name) in values for name, values in allowed.items())

    def cell(self, row: Row, name: str) -> str:
        return self._record(row)[name]

    def written_date(self, row: Row) -> str:
        is_even = len(row.cells) == len(self.names)
        return row.cells[self._date_index] if is_even else self.cell(row, self.columns.date)

    def with_year_in_date(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Joins "2018" to "18 May", which older Daylio exports and some people keep in two columns."""
        if not self._year:
            yield from rows
            return
        year, day = self._year
        for row in rows:
            cells = row.cells + [""] * (len(self.names) + 1 - len(row.cells))
            cells[day] = f"{cells[day]} {cells[year]}"
            yield Row(row.line, cells[:year] + cells[year + 1 :])

    def _record(self, row: Row) -> dict[str, str]:
        if self.columns.text is None:
            return dict.fromkeys(self.names, "") | dict(zip(self.names, row.cells, strict=False))
        return _record(row.cells, self.names, self.columns.text, self._separator)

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


def _year_and_day(names: list[str], rows: list[Row]) -> tuple[int, int] | None:
    """The two columns, if a date is split between them."""
    year = next((index for index, name in enumerate(names) if is_named(name, "year|год")), None)
    day = next((index for index, name in enumerate(names) if is_named(name, "date|дата")), None)
    if year is None or day is None or any(map(looks_like_date, Cells(names, rows).samples(names[day]))):
        return None
    return year, day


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


def table_width(header: Header, first_rows: list[Row]) -> int:
    return len(header.cells) or _width_without_header(first_rows)


def _names_and_body(rows: list[Row], options: JournalOptions) -> tuple[list[str], list[Row]]:
    """Columns without a name are called by their numbers."""
    found = Header.among(rows, options)
    if not found.line:
        return [str(number + 1) for number in range(_width_without_header(rows))], rows
    header, body = [cell.strip() for cell in found.cells], list(found.body(rows))
    if body and all(map(found.has_spare_separator, body)):
        header.append("")
    names: list[str] = []
    for number, name in enumerate(header, 1):
        names.append(f"{name} {number}" if name in names else name or str(number))
    return names, body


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
