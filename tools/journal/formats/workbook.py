"""A journal in a spreadsheet: XLSX, XLS, XLSB or ODS."""

from datetime import timedelta
from functools import lru_cache
from io import BytesIO
from typing import BinaryIO

from core.errors import Problem
from tools.journal.collector import EntryCollector
from tools.journal.columns import best_named, find_name, listed
from tools.journal.files import journal_limits
from tools.journal.formats.table import SAMPLE_ROWS, JournalTable, read_csv
from tools.journal.options import TABLE_NAMES
from tools.journal.row_filter import is_trash
from tools.journal.values import field_text
from tools.readers.rows import Row
from tools.readers.workbooks import read_sheets


def read_workbook(file: BinaryIO, collector: EntryCollector) -> None:
    file.seek(0)
    sheets = _sheets(file.read(), collector.options.table)
    if len(sheets) > 1:
        _read_several(sheets, collector)
    elif rows := next(iter(sheets.values()), None):
        if all(len(row.cells) == 1 for row in rows):  # a CSV file opened with the wrong separator
            read_csv("\n".join(row.cells[0] for row in rows), collector)
        else:
            JournalTable.of(rows, collector.options).read(collector)


def workbook_text(data: bytes) -> str:
    """Each sheet under its name, a row on each line."""
    return "\n\n".join(
        "\n".join([name, *(" | ".join(row.cells) for row in rows)])
        for name, rows in _sheets(data, "").items()
    )


@lru_cache(maxsize=1)  # a large one takes seconds to parse; known by its bytes, it is never stale
def _sheets(data: bytes, wanted: str) -> dict[str, list[Row]]:
    sheets, _ = read_sheets(BytesIO(data), journal_limits(), _hours)
    names = [sheet.name for sheet in sheets]
    if not wanted:
        chosen = [sheet for sheet in sheets if not sheet.hidden and not is_trash(sheet.name)]
    elif not (chosen := [sheet for sheet in sheets if sheet.name == find_name(wanted, names)]):
        raise Problem("journal_sheet_missing", name=wanted, names=listed(names))
    return {sheet.name: rows for sheet in chosen if (rows := list(sheet.rows))}


def _hours(duration: timedelta) -> str:
    return field_text(round(duration / timedelta(hours=1), 2))


def _read_several(sheets: dict[str, list[Row]], collector: EntryCollector) -> None:
    """Sheets with the same columns, such as one for each year, are one journal."""
    tables, failures = {}, {}
    for name, rows in sheets.items():
        try:
            tables[name] = JournalTable.of(rows, collector.options)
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
        tables[name].read(part := collector.part())
        collector.merge(part, name)
    if others := [*failures, *(name for name in tables if kinds[name] not in chosen)]:
        collector.warn("journal_sheets_unread", names=listed(others))
