"""A journal in rows and columns, as people really save it."""

import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from core.errors import Problem
from tools.journal.collector import EntryCollector, quoted
from tools.journal.columns import DATE_NAMES, TEXT_NAMES, choose_columns, is_named, plain_name, spelt_as
from tools.journal.dates import looks_like_date, reader_for
from tools.journal.formats import daylio
from tools.journal.formats.csv_rows import Row, split_rows
from tools.journal.formats.headings import headings_in
from tools.journal.options import JournalOptions
from tools.journal.quantities import doubt, is_count
from tools.journal.row_filter import allowed_values
from tools.journal.values import Comma, comma_in, is_guess

HEADER_SEARCH_ROWS = 50
SAMPLE_ROWS = 200
NOTION_RELATION = re.compile(r"[0-9a-f]{32}(?:\.md|\?pvs=\d+)\)$")  # long, but only a link to another page
SAMPLE_CHARACTERS = 100_000
# Spreadsheets separate cells with semicolons where the comma is the decimal mark.
COMMA_BY_SEPARATOR: dict[str, Comma] = {";": "decimal", ",": "thousands"}


class JournalTable:
    def __init__(
        self, names: list[str], rows: list[Row], layout: JournalOptions, separator: str = ","
    ) -> None:
        plain = [plain_name(name) for name in names]
        self._is_daylio = daylio.COLUMNS.issubset(plain)
        if "full date" not in plain and not layout.date_column:
            names, rows = _with_year_in_date(names, rows)
        self._names, self._rows, self._separator = names, rows, separator
        self.columns = choose_columns(names, Cells(names, rows), layout)

    @classmethod
    def of(cls, rows: list[Row], layout: JournalOptions, separator: str = ",") -> "JournalTable":
        """From rows among which the header is still to be found."""
        return cls(*_names_and_body(rows, layout), layout, separator)

    def read(self, found: EntryCollector, warning: str = "journal_line_unread") -> None:
        place, rows = self._names.index(self.columns.date), self._own_rows(found)
        # Only the period's rows are put together; of the others, the date is enough.
        written = [
            row.cells[place] if len(row.cells) == len(self._names) else self._record(row)[self.columns.date]
            for row in rows
        ]
        distinct = dict.fromkeys(written)
        dates = reader_for(distinct, found.layout.date_order, found.zone)
        moments = {value: dates.read(value) for value in distinct}
        cells = Cells(self._names, rows)
        proven = {name: comma_in(cells.samples(name)) for name in self.columns.others}
        guessed = {name: self._usual_comma(name) for name in proven if proven[name] == "unknown"}
        columns = replace(self.columns, commas=proven | guessed)
        doubts: dict[str, Problem] = {}
        for row, value in zip(rows, written, strict=True):
            if not (moment := moments[value]):
                found.warn(warning, line=row.line, value=quoted(value))
            elif found.wants(moment.day):
                entry = columns.entry(moment, record := self._record(row))
                found.entries.append(daylio.from_table(entry) if self._is_daylio else entry)
                for name, comma in guessed.items():
                    if name not in doubts and is_guess(cell := record[name].strip(), comma):
                        doubts[name] = doubt(name, cell, entry.fields[name])
        found.unread += [(problem, 0) for problem in doubts.values()]

    def _own_rows(self, found: EntryCollector) -> list[Row]:
        @cache
        def cells(name: str) -> list[str]:
            return [self._record(row)[name] for row in self._rows]

        allowed = allowed_values(self._names, lambda name: set(cells(name)), found.people)
        return [
            row
            for place, row in enumerate(self._rows)
            if all(cells(name)[place] in values for name, values in allowed.items())
        ]

    def _record(self, row: Row) -> dict[str, str]:
        if self.columns.text is None:
            return dict.fromkeys(self._names, "") | dict(zip(self._names, row.cells, strict=False))
        return _record(row.cells, self._names, self.columns.text, self._separator)

    def _usual_comma(self, column: str) -> Comma:
        return "whole" if is_count(column) else COMMA_BY_SEPARATOR.get(self._separator, "unknown")


def read_csv(text: str, found: EntryCollector) -> None:
    rows, separator = split_rows(text)
    if rows:
        JournalTable.of(rows, found.layout, separator).read(found)


def is_table(text: str, layout: JournalOptions) -> bool:
    """Tells a table from a diary in prose, whose lines may begin with a date and hold commas too."""
    rows, separator = split_rows(text[:SAMPLE_CHARACTERS])
    rows = rows[:HEADER_SEARCH_ROWS]
    dated = [row for row in rows if row.has_date]
    if separator == "|" and headings_in("\n".join(row.cells[0] for row in rows if len(row.cells) == 1)):
        return False  # a Markdown table inside an entry
    for row in rows[:10]:
        if len(row.cells) > 1 and _known_names(row, layout) >= 2:
            return bool(dated) or row is rows[0] or len(row.cells) > 2
    unspaced = [row for row in dated if row.cells[0].strip() and not row.cells[1].startswith(" ")]
    return len(unspaced) * 2 > len(rows)


def _with_year_in_date(names: list[str], rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Joins "2018" to "18 May", which older Daylio exports and some people keep in two columns."""
    year = next((place for place, name in enumerate(names) if is_named(name, "year|год")), None)
    day = next((place for place, name in enumerate(names) if is_named(name, "date|дата")), None)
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
        place = self.names.index(column)
        # Unquoted separators shift the cells of a row, so prefer rows that have none.
        width = len(self.names)
        any_even = any(len(row.cells) == width for row in self.rows)
        rows = (row for row in self.rows if len(row.cells) == width or not any_even)
        values = (row.cells[place].strip() for row in rows if place < len(row.cells))
        return list(islice(filter(None, values), SAMPLE_ROWS))

    def text_length(self, column: str) -> float:
        samples = self.samples(column)
        worded = [value for value in samples if re.search(r"[^\W\d]", value) and not looks_like_date(value)]
        worded = [value for value in worded if not NOTION_RELATION.search(value)]
        return sum(map(len, worded)) / max(len(samples), 1)


def _names_and_body(rows: list[Row], layout: JournalOptions) -> tuple[list[str], list[Row]]:
    """Columns without a name are called by their numbers."""
    place = _header_place(rows[:HEADER_SEARCH_ROWS], layout)
    if place is None:
        return [str(number + 1) for number in range(_width_without_header(rows))], rows
    header = [cell.strip() for cell in rows[place].cells]
    body = [row for row in rows[place + 1 :] if row.cells != rows[place].cells]  # joined files repeat it
    if body and all(_ends_with_spare_separator(row.cells, header) for row in body):
        header.append("")
    names: list[str] = []
    for number, name in enumerate(header, 1):
        names.append(f"{name} {number}" if name in names else name or str(number))
    return names, body


def _ends_with_spare_separator(cells: list[str], header: list[str]) -> bool:
    has_split_sentence = any(cell.startswith(" ") for cell in cells)
    return cells[len(header) :] == [""] and not has_split_sentence


def _known_names(row: Row, layout: JournalOptions) -> int:
    cells = [cell.strip() for cell in row.cells if len(cell) < 40]
    configured = [name for name in (layout.date_column, layout.text_column) if not name.isdigit()]
    return (
        any(is_named(cell, *DATE_NAMES) for cell in cells)
        + any(is_named(cell, *TEXT_NAMES) for cell in cells)
        + sum(bool(name and spelt_as(name, cells)) for name in configured)
    )


def _header_place(rows: list[Row], layout: JournalOptions) -> int | None:
    undated = [place for place, row in enumerate(rows) if len(row.cells) > 1 and not row.has_date]
    for place in undated:
        if _known_names(rows[place], layout) >= 2:
            return place
    first_dated = next((place for place, row in enumerate(rows) if row.has_date), len(rows))
    possible = [
        place
        for place in undated
        if _could_be_names(rows[place].cells)
        # A title may hold a date too, so a plain name for the date counts even below one.
        and (place < first_dated or any(is_named(cell, *DATE_NAMES[:3]) for cell in rows[place].cells))
    ]
    return max(possible, key=lambda place: (_known_names(rows[place], layout), place), default=None)


def _could_be_names(cells: list[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    return len(filled) > 1 and all(len(cell.split()) <= 8 and not cell[0].isdigit() for cell in filled[:2])


def _width_without_header(rows: list[Row]) -> int:
    # A cell that begins with a space goes on with a sentence after its comma.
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
