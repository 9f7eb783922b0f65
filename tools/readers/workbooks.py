"""Reads the sheets of an XLSX, XLS, XLSB or ODS file as rows of text."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from typing import BinaryIO, NamedTuple
from zipfile import is_zipfile

import python_calamine as calamine

from core.errors import Problem
from tools.readers.numbers import number_text
from tools.readers.rows import Row
from tools.readers.zips import ReadLimits, open_zip, read_member

OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # of an XLS, a DOC, or an XLSX with a password
DATA_SUFFIXES = (".xml", ".bin")  # of a workbook's parts that are not pictures
MOST_CELLS = 20_000_000  # calamine keeps the empty ones too, at 32 bytes each
# An error such as #DIV/0!, or a formula saved without its result. Calamine gives both as empty cells.
_NO_VALUE = re.compile(rb' t="e"|</f>(?:<v ?/>|<v></v>)?</c>')
_EMPTY_TEXT = re.compile(rb' t="str"><f[^<]*</f>(?:<v ?/>|<v></v>)</c>')
_XLSX_ROW = re.compile(rb'row r="(\d{1,10})')
_XLSX_COLUMN = re.compile(rb'c r="([A-Z]{2,3})\d')
_XLSB_SHEET = re.compile(r"worksheets/(?!binaryIndex)[^/]+\.bin$")
_XLSB_RECORD = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")  # its kind and its length
_XLSB_VALUES = range(2, 12)  # kinds of record
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(-row|-cell)?(?=[\s/>])[^<>]*+")
_ODS_REPEAT = re.compile(rb"-repeated=.(\d{1,18})")


class RawSheet(NamedTuple):
    name: str
    hidden: bool
    rows: Iterator[Row]  # those that are not empty; the sheet is parsed when the first is asked for


def read_sheets(
    file: BinaryIO,
    limits: ReadLimits,
    duration_text: Callable[[timedelta], str] = str,
    repeats: Callable[[str], bool] = bool,
) -> tuple[list[RawSheet], int]:
    """The sheets, and how many cells hold an error or a formula without a result.

    `repeats` tells whether a value that is merged down over several rows is given to each of them.
    """

    def rows(name: str) -> Iterator[Row]:
        with _as_problem(file, limits):
            sheet = book.get_sheet_by_name(name)
        if sheet.start:
            yield from _rows(sheet, sheet.start[1], duration_text, repeats)

    without_value = _check_parts(file, limits) if is_zipfile(file) else 0
    file.seek(0)
    with _as_problem(file, limits):
        book = calamine.CalamineWorkbook.from_filelike(file)  # by content, as the name is often wrong
    return [
        RawSheet(sheet.name, sheet.visible != calamine.SheetVisibleEnum.Visible, rows(sheet.name))
        for sheet in book.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
    ], without_value


@contextmanager
def _as_problem(file: BinaryIO, limits: ReadLimits) -> Iterator[None]:
    try:
        yield
    except calamine.CalamineError as error:
        if "Cell limit" in str(error):
            raise limits.too_large from None
        file.seek(0)
        if isinstance(error, calamine.PasswordError) or "EncryptedPackage".encode("utf-16-le") in file.read():
            raise limits.encrypted from None
        raise limits.damaged from None


def _check_parts(file: BinaryIO, limits: ReadLimits) -> int:
    """Applies the limits before calamine, which has none, unpacks the file. Counts cells without a value."""
    without_value = 0
    with open_zip(file, limits) as zipped:
        for member in zipped.infolist():
            if (
                not member.filename.endswith((*DATA_SUFFIXES, ".rels"))
                and "worksheets/" not in member.filename
            ):
                continue
            data = read_member(zipped, member, limits)
            # One stray cell in a far corner would make calamine ask for more memory than there is.
            for height, width in _sizes(member.filename, data):
                if width * height > MOST_CELLS:
                    raise Problem(limits.sheet_too_large_key, rows=height, columns=width)
            if "worksheets/" in member.filename and (b"</f>" in data or b' t="e"' in data):
                without_value += len(_NO_VALUE.findall(data)) - len(_EMPTY_TEXT.findall(data))
    return without_value


def _sizes(name: str, part: bytes) -> Iterable[tuple[int, int]]:
    if name == "content.xml":
        return _ods_sizes(part)
    return [_xlsb_size(part) if _XLSB_SHEET.search(name) else _xlsx_size(part)]


def _xlsb_size(part: bytes) -> tuple[int, int]:
    """Up to its last value. A row's record, and each cell's after it, begins with its number."""
    row = height = width = at = 0
    while head := _XLSB_RECORD.match(part, at):
        kind, number = head[1][0], int.from_bytes(part[head.end() : head.end() + 4], "little") + 1
        if kind == 0:
            row = number
        elif kind in _XLSB_VALUES:
            height, width = max(height, row), max(width, number)
        at = head.end() + sum((byte & 127) << 7 * place for place, byte in enumerate(head[2]))
    return height, width


def _xlsx_size(part: bytes) -> tuple[int, int]:
    height = max(map(int, _XLSX_ROW.findall(part)), default=0)
    return height, max(map(_column_number, set(_XLSX_COLUMN.findall(part))), default=1)


def _ods_sizes(content: bytes) -> Iterator[tuple[int, int]]:
    """Of each sheet, up to its last value. One tag may stand for a million rows or a thousand cells."""
    row = column = height = width = 0
    for tag in _ODS_TAG.finditer(content):
        times = int(found[1]) if (found := _ODS_REPEAT.search(tag[0])) else 1
        if not tag[1]:
            yield height, width
            row = height = width = 0
        elif tag[1] == b"-row":
            row, column = row + times, 0
        else:
            column += times
            if b"value" in tag[0]:
                height, width = row, max(width, column)
    yield height, width


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _rows(
    sheet: calamine.CalamineSheet,
    left: int,
    duration_text: Callable[[timedelta], str],
    repeats: Callable[[str], bool],
) -> Iterator[Row]:
    merges: dict[int, list[tuple[int, int]]] = {}
    for (first, column), (last, _) in sheet.merged_cell_ranges or []:
        if last > first and 0 <= column - left < sheet.width:
            merges.setdefault(first, []).append((column - left, last))
    carried: dict[int, tuple[str, int]] = {}
    for number, values in enumerate(sheet.iter_rows()):
        cells = [v.replace("\0", "") if type(v) is str else _text(v, duration_text) for v in values]
        if not any(map(str.strip, cells)):
            continue
        for index, (text, last) in carried.items():
            if number <= last and not cells[index] and repeats(text):
                cells[index] = text
        carried |= {index: (cells[index], last) for index, last in merges.get(number, ())}
        yield Row(number + 1, cells)


def _text(value: object, duration_text: Callable[[timedelta], str]) -> str:
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, datetime):  # kept as a fraction of a day, so that 18:50 may be 18:49:59.999
        return (value + timedelta(milliseconds=500)).isoformat(" ", "seconds")
    if isinstance(value, time):
        return value.isoformat("auto" if value.second else "minutes")
    return duration_text(value) if isinstance(value, timedelta) else str(value).lower()
