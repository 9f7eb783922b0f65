"""Every sheet of an XLSX, XLS or ODS file."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain, islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from core.errors import Problem
from tools.tables import limits
from tools.tables.delimited import read_delimited
from tools.tables.sections import sheets_of
from tools.tables.sheet import Row, Sheet

# An error such as #DIV/0!, or a formula saved without its result. Calamine gives both as empty cells.
NO_VALUE = re.compile(rb' t="e"|</f>(?:<v ?/>|<v></v>)?</c>')
EMPTY_TEXT = re.compile(rb' t="str"><f[^<]*</f>(?:<v ?/>|<v></v>)</c>')


def read_workbook(path: Path) -> list[Sheet]:
    try:
        # By its content and not its name, which is often wrong.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = []
            for about in book.sheets_metadata:
                if about.typ == SheetTypeEnum.WorkSheet:
                    for sheet in _sheets(book.get_sheet_by_name(about.name)):
                        sheet.about = "" if about.visible == SheetVisibleEnum.Visible else "A hidden sheet."
                        sheets.append(sheet)
        if sheets and (count := _cells_without_value(path)):
            sheets[0].notes.append(Problem("table_formulas", count=count))
        return sheets
    except (CalamineError, BadZipFile) as error:
        if "Cell limit" in str(error):
            raise Problem("table_sheet_too_large") from None
        is_locked = (
            isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in path.read_bytes()
        )
        raise Problem("table_encrypted" if is_locked else "table_damaged") from None


def _sheets(sheet: CalamineSheet) -> list[Sheet]:
    if sheet.start is None:
        return []
    rows = _rows(sheet)
    head = list(islice(rows, 20))
    if sheet.width == 1 and sum(bool(re.search("[;,\t]", "".join(c))) for _, c in head) == len(head):
        # A CSV file that was opened with the wrong separator
        return read_delimited("\n".join("".join(cells) for _, cells in chain(head, rows)), sheet.name)
    return sheets_of(chain(head, rows), sheet.name)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    left = sheet.start[1] if sheet.start else 0
    merges: dict[int, list[tuple[int, int]]] = {}
    for (first, column), (last, _) in sheet.merged_cell_ranges or []:
        if last > first and 0 <= column - left < sheet.width:
            merges.setdefault(first, []).append((column - left, last))
    carried: dict[int, tuple[str, int]] = {}
    for number, values in enumerate(sheet.iter_rows()):
        cells = [value.replace("\0", "") if type(value) is str else _text(value) for value in values]
        if not any(cells):
            continue
        # A value merged down over several rows belongs to each.
        for place, (text, last) in carried.items():
            if number <= last and not cells[place] and not _is_amount(text):
                cells[place] = text
        carried |= {place: (cells[place], last) for place, last in merges.get(number, ())}
        yield number + 1, cells


def _is_amount(text: str) -> bool:
    """Repeating one would add it to a sum twice. A year is a label."""
    return bool(re.fullmatch(r"-?[\d.]+", text)) and not re.fullmatch(r"(?:19|20)\d\d", text)


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
    if isinstance(value, datetime):  # kept as a fraction of a day, so that 18:50 may be 18:49:59.999
        return (value + timedelta(milliseconds=500)).isoformat(" ", "seconds")
    if isinstance(value, timedelta):
        seconds = round(abs(value.total_seconds()))
        return f"{'-' * (value.days < 0)}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return str(value)


def _cells_without_value(path: Path) -> int:
    if not is_zipfile(path):
        return 0
    count = 0
    with ZipFile(path) as zipped:
        for name in zipped.namelist():
            if name.startswith("xl/worksheets/sheet"):
                with zipped.open(name) as file:
                    while block := file.read(limits.MB):
                        if b"</f>" in block or b' t="e"' in block:
                            count += len(NO_VALUE.findall(block)) - len(EMPTY_TEXT.findall(block))
    return count
