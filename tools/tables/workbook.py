"""The tables on every sheet of a workbook."""

import re
from datetime import timedelta
from itertools import chain, islice
from typing import BinaryIO

from core.errors import Problem
from tools.readers.workbooks import RawSheet, read_sheets
from tools.readers.zips import ReadLimits
from tools.tables.limits import MEMORY_MB
from tools.tables.sections import read_delimited, sheets_of
from tools.tables.sheet import Sheet


def read_workbook(file: BinaryIO) -> list[Sheet]:
    refusals = Problem("table_sheet_too_large"), Problem("table_encrypted"), Problem("table_damaged")
    raw_sheets, without_value = read_sheets(file, ReadLimits(MEMORY_MB, *refusals), _duration_text, _is_label)
    sheets = []
    for raw in raw_sheets:
        for sheet in _tables(raw):
            sheet.about = "A hidden sheet." if raw.hidden else ""
            sheets.append(sheet)
    if sheets and without_value:
        sheets[0].notes.append(Problem("table_formulas", count=without_value))
    return sheets


def _tables(sheet: RawSheet) -> list[Sheet]:
    if not (head := list(islice(sheet.rows, 20))):
        return []
    if all(len(cells) == 1 and re.search("[;,\t]", cells[0]) for _, cells in head):
        # A CSV file that was opened with the wrong separator
        return read_delimited("\n".join(row.cells[0] for row in chain(head, sheet.rows)), sheet.name)
    return sheets_of(chain(head, sheet.rows), sheet.name)


def _is_label(text: str) -> bool:
    """An amount is not: repeated in each row of a merged cell, it would be summed twice. A year is."""
    return not re.fullmatch(r"-?[\d.]+", text) or bool(re.fullmatch(r"(?:19|20)\d\d", text))


def _duration_text(value: timedelta) -> str:
    seconds = round(abs(value.total_seconds()))
    return f"{'-' * (value.days < 0)}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
