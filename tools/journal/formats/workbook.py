"""A journal in a spreadsheet: XLSX, XLS, XLSB or ODS."""

import re
from datetime import datetime, time, timedelta
from functools import lru_cache
from io import BytesIO
from typing import BinaryIO
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from core.errors import Problem
from tools.journal.collector import EntryCollector
from tools.journal.columns import best_named, listed, spelt_as
from tools.journal.files import Allowance, zip_files
from tools.journal.formats.csv_rows import Row
from tools.journal.formats.table import SAMPLE_ROWS, JournalTable, read_csv
from tools.journal.options import TABLE_NAMES
from tools.journal.row_filter import is_trash
from tools.journal.values import field_text

MOST_CELLS = 20_000_000  # calamine keeps the empty ones too, at 32 bytes each


def check_size(zipped: ZipFile, allowance: Allowance) -> None:
    """One stray cell in a sheet's far corner would make calamine ask for more memory than there is."""
    for file in zip_files(zipped, allowance):
        if file.path.suffix not in (".xml", ".bin"):
            continue
        data = file.read()
        if file.path.parent.name == "worksheets" and (start := data.rfind(b'row r="')) >= 0:
            height = int(re.findall(rb"\d{1,9}|$", data[start : start + 20])[0] or 0)
            letters = set(re.findall(rb'c r="([A-Z]{2,3})\d', data))
            width = max((_column_number(column) for column in letters), default=1)
            if width * height > MOST_CELLS:
                raise Problem("journal_sheet_too_large", rows=height, columns=width)


def read_workbook(file: BinaryIO, found: EntryCollector) -> None:
    file.seek(0)
    sheets = _sheets(file.read(), found.layout.table)
    if len(sheets) > 1:
        _read_several(sheets, found)
    elif rows := next(iter(sheets.values()), None):
        if all(len(row.cells) == 1 for row in rows):  # a CSV file opened with the wrong separator
            read_csv("\n".join(row.cells[0] for row in rows), found)
        else:
            JournalTable.of(rows, found.layout).read(found)


def workbook_text(data: bytes) -> str:
    """Each sheet under its name, a row on each line."""
    if is_zipfile(BytesIO(data)):
        with ZipFile(BytesIO(data)) as zipped:
            check_size(zipped, Allowance())
    return "\n\n".join(
        "\n".join([name, *(" | ".join(row.cells) for row in rows)])
        for name, rows in _sheets(data, "").items()
    )


@lru_cache(maxsize=1)  # a large one takes seconds to parse; known by its bytes, it is never stale
def _sheets(data: bytes, wanted: str) -> dict[str, list[Row]]:
    try:
        with CalamineWorkbook.from_filelike(BytesIO(data)) as book:
            sheets = {name: _rows(book.get_sheet_by_name(name)) for name in _names(book, wanted)}
    except PasswordError:
        raise Problem("journal_encrypted") from None
    except CalamineError:
        raise Problem("journal_damaged") from None
    return {name: rows for name, rows in sheets.items() if rows}


def _names(book: CalamineWorkbook, wanted: str) -> list[str]:
    if not wanted:
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        return [name for name in visible if not is_trash(name)]
    if name := spelt_as(wanted, book.sheet_names):
        return [name]
    raise Problem("journal_sheet_missing", name=wanted, names=listed(book.sheet_names))


def _read_several(sheets: dict[str, list[Row]], found: EntryCollector) -> None:
    """Sheets with the same columns, such as one for each year, are one journal."""
    tables, failures = {}, {}
    for name, rows in sheets.items():
        try:
            tables[name] = JournalTable.of(rows, found.layout)
        except Problem as problem:
            if any(row.has_date for row in rows[:SAMPLE_ROWS]):  # not a cover or a legend
                failures[name] = problem
    kinds = {name: f"{table.columns.date}\n{table.columns.text}".casefold() for name, table in tables.items()}
    likeliest = next(best_named([*tables, *failures], TABLE_NAMES), list(tables) or list(failures))
    if len(likeliest) == 1 and likeliest[0] in failures:
        raise failures[likeliest[0]]
    chosen = {kinds[name] for name in likeliest if name in kinds}
    if len(chosen) != 1:
        raise Problem("journal_sheet_unknown", names=listed(likeliest or list(sheets)))
    for name in (name for name in tables if kinds[name] in chosen):
        tables[name].read(part := found.part())
        found.absorb(part, name)
    if others := [*failures, *(name for name in tables if kinds[name] not in chosen)]:
        found.warn("journal_sheets_unread", names=listed(others))


def _rows(sheet: CalamineSheet) -> list[Row]:
    top, left = sheet.start or (0, 0)
    grid = sheet.to_python()
    # A date merged down over several rows belongs to each.
    for (first, column), (last, _) in sheet.merged_cell_ranges or []:
        if 0 <= first - top < len(grid) and 0 <= column - left < len(grid[0]):
            value = grid[first - top][column - left]
            for cells in grid[first - top + 1 : last - top + 1]:
                if any(cell != "" for cell in cells):
                    cells[column - left] = value
    rows = (Row(number, list(map(_cell_text, cells))) for number, cells in enumerate(grid, top + 1))
    return [row for row in rows if any(map(str.strip, row.cells))]


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, timedelta):  # such as the length of sleep
        return field_text(round(value / timedelta(hours=1), 2))
    if isinstance(value, datetime):  # kept as a fraction of a day, so that 18:50 may be 18:49:59.999
        return (value + timedelta(milliseconds=500)).isoformat(" ", "seconds")
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    return field_text(value) if isinstance(value, float | bool) else str(value)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
