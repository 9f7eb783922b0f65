"""Gives each column its type. What does not fit the type is kept in a column beside it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import lru_cache
from itertools import chain, islice

from core.errors import Problem
from tools.readers.dates import is_date, read_month, reader_for
from tools.readers.numbers import MARK_BY_SEPARATOR, PLAIN_NUMBER, Mark, proven_marks, read_number
from tools.tables.sheet import BLANKS, Sheet, pack

SAMPLE = 300  # cells, from all over a column
DATE_NAME = re.compile(r"(?<![a-zа-я])(?:date|datetime|timestamp|дата)(?![a-zа-я])|_at$", re.IGNORECASE)
TIME_NAME = re.compile("time|время|^ts$", re.IGNORECASE)
TIME = re.compile(r"([0-9]{1,4}):([0-5][0-9])(:[0-5][0-9](?:\.[0-9]+)?)?(?: ?([ap])m)?", re.IGNORECASE)
DAY_AND_TIME = re.compile(r"(.{6,24}?)[ T]((?:[01][0-9]|2[0-3]):[0-5][0-9])(:[0-5][0-9](?:\.[0-9]{1,6})?)?")
TRUTHS = {"true": "true", "false": "false", "истина": "true", "ложь": "false"}

Convert = Callable[[str], str | None]


@dataclass
class Column:
    name: str
    type: str = "VARCHAR"
    batches: list[str] = field(default_factory=list)  # packed; an empty cell is NULL
    about: list[str] = field(default_factory=list)


def typed_columns(sheet: Sheet, zone: tzinfo) -> list[Column]:
    """Also adds to the sheet's notes whatever could change an answer."""
    sources = []
    for index in range(sheet.width):
        written = sheet.header[index] if index < len(sheet.header) else ""
        name = " ".join("".join(c for c in written if c.isprintable() or c.isspace()).split())[:80]
        source = _Source(sheet, index, name or f"column_{index + 1}")
        if name or any(source.cells()):
            sources.append(source)
    for source, name in zip(sources, unique(source.name for source in sources), strict=True):
        source.name = name
    marks = set().union(*(proven_marks(source.sample) for source in sources if source.mostly(read_number)))
    columns = [column for source in sources for column in source.typed(zone, marks)]
    for column, name in zip(columns, unique(column.name for column in columns), strict=True):
        column.name = name
    return columns


def unique(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    seen, result = {name.casefold() for name in taken}, []
    for wanted in names:
        name, number = wanted, 1
        while name.casefold() in seen:
            number += 1
            name = f"{wanted}_{number}"
        seen.add(name.casefold())
        result.append(name)
    return result


class _Source:
    def __init__(self, sheet: Sheet, index: int, name: str) -> None:
        self.sheet, self.index, self.name = sheet, index, name
        filled = [cell for cell in self.cells() if cell and (len(cell) > 10 or cell.lower() not in BLANKS)]
        self.sample = filled[:: len(filled) // SAMPLE + 1]

    def cells(self) -> Iterable[str]:
        return chain.from_iterable(self.sheet.column(self.index))

    def mostly(self, test: Callable[[str], object]) -> bool:
        return sum(bool(test(cell)) for cell in self.sample) * 2 > len(self.sample)

    def typed(self, zone: tzinfo, marks: set[Mark]) -> list[Column]:
        try:
            if self.mostly(is_date) or self._counts_time():
                return self._dates(zone)
            if self.mostly(read_number) and not self._holds_codes():
                return self._numbers(marks)
        except Problem as doubt:
            self.sheet.notes.append(doubt)
        if self.mostly(TIME.fullmatch):
            columns = self._converted("TIME", _time)
            if any(re.search(r"(?:^|\0)(?:2[4-9]|[3-9]\d|\d{3,}):", batch) for batch in columns[0].batches):
                columns[0].type = "INTERVAL"
            return columns
        if self.mostly(lambda cell: cell.lower() in TRUTHS):
            return self._converted("BOOLEAN", lambda cell: TRUTHS.get(cell.lower()))
        # A no-break space looks like any other, so a filter typed with a plain one must match it.
        batches = [pack(cells).replace("\xa0", " ") for cells in self.sheet.column(self.index)]
        return [Column(self.name, batches=batches)]

    def _holds_codes(self) -> bool:
        has_code = any(re.fullmatch(r"0\d+|\d{16,}", cell) for cell in self.sample)
        return has_code and not proven_marks(self.sample)

    def _counts_time(self) -> bool:
        """Unix time, 20260301 or a spreadsheet's day number, under a name that says so."""
        unix = r"1\d{9}(?:\d{3}|\.\d+)?"
        if DATE_NAME.search(self.name):
            return self.mostly(
                re.compile(rf"{unix}|(?:19|20)\d\d[01]\d[0-3]\d|[3-5]\d{{4}}(?:[.,]\d+)?").fullmatch
            )
        return bool(TIME_NAME.search(self.name)) and self.mostly(re.compile(unix).fullmatch)

    def _dates(self, zone: tzinfo) -> list[Column]:
        try:
            reader = reader_for(dict.fromkeys(map(_without_time, self.cells())), "", zone)
        except Problem as problem:
            raise Problem("table_date_order", column=self.name, value=problem.values["value"]) from None
        reader = replace(reader, keeps_offset=False)  # times in one column must be comparable
        takes_numbers = self._counts_time()

        @lru_cache(maxsize=50_000)
        def timestamp(cell: str) -> str | None:
            if month := read_month(cell):
                return str(month)
            found = reader.read(cell) if takes_numbers or not PLAIN_NUMBER.fullmatch(cell) else None
            return None if not found else str(found.day) if found.at is None else f"{found.day} {found.at}"

        def convert(cell: str) -> str | None:
            # Days repeat and timestamps do not, so only the day goes through the cache.
            if (found := DAY_AND_TIME.fullmatch(cell)) and (day := timestamp(found[1])) and len(day) == 10:
                return f"{day} {found[2]}{found[3] or ':00'}"
            return timestamp(cell)

        columns = self._converted("DATE", convert)
        if any(re.search(r" (?!00:00:00(?:\0|$))", batch) for batch in columns[0].batches):
            columns[0].type = "TIMESTAMP"
        if self.mostly(read_month):
            columns[0].about.append("months, each as its first day")
        return columns

    def _numbers(self, marks_of_sheet: set[Mark]) -> list[Column]:
        decimals: dict[str, Mark] = {}
        units: Counter[str] = Counter()

        def convert(cell: str) -> str | None:
            if PLAIN_NUMBER.fullmatch(cell):
                return cell.replace(",", ".").replace(" ", "").replace("\xa0", "")
            if not (number := read_number(cell)):
                return None
            if number.unit:
                units[number.unit] += 1
            if number.doubt and number.doubt not in decimals:
                decimals[number.doubt] = self._decimal_mark(cell, number.doubt, marks_of_sheet)
            return number.given(decimals.get(number.doubt))

        columns = self._converted("BIGINT", convert)
        if any("." in batch or "e" in batch.lower() for batch in columns[0].batches):
            columns[0].type = "DOUBLE"
        listed = ", ".join(unit for unit, _ in units.most_common(5))
        columns[0].about += [f"in {listed}"] if units else []
        if len(units) > 1:
            self.sheet.notes.append(Problem("table_mixed_units", column=self.name, units=listed))
            batches = [pack(map(_unit, cells)) for cells in self.sheet.column(self.index)]
            columns.append(Column(f"{self.name} (unit)", batches=batches))
        return columns if "%" in units else columns + self._pluses(columns[0])

    def _pluses(self, numbers: Column) -> list[Column]:
        """Some banks write +500 for money that came in, and 500 for money that went out."""
        if any(re.search(r"(?:^|\0)-", batch) for batch in numbers.batches):
            return []
        if not any(cell.startswith("+") for cell in self.cells()):
            return []
        if all(cell.startswith("+") for cell in self.cells() if re.search("[1-9]", cell)):
            return []
        signs = [
            pack("+" * cell.startswith("+") for cell in cells) for cells in self.sheet.column(self.index)
        ]
        self.sheet.notes.append(Problem("table_plus_signs", column=self.name))
        return [Column(f"{self.name} (sign)", batches=signs)]

    def _decimal_mark(self, cell: str, written: str, marks_of_sheet: set[Mark]) -> Mark:
        """For 1,234 or 1.234: by the column's other values, else by the other columns."""
        marked = islice((c for c in self.cells() if "," in c or "." in c), 50_000)
        own = proven_marks(self.sample) or proven_marks(marked)
        if written == "." and not self.sheet.separator:
            if own == [","]:  # a stored 1.234 among typed decimals, or a typed 1.234 that means thousands
                raise Problem("table_number_doubtful", column=self.name, value=cell)
            # A stored number never ends in a zero, so this one was typed.
            typed = next((each for each in self.sample if re.search(r"\.\d\d0(?!\d)", each)), "")
            return self._guessed(typed, ".", ".") if typed and not own else "."
        if len(own) == 1:
            return own[0]
        usual = MARK_BY_SEPARATOR.get(self.sheet.separator)
        if not own and len(marks_of_sheet) == 1:
            [mark] = marks_of_sheet
            # A point in another column is weak evidence: it may be in a date or a clause number.
            return self._guessed(cell, written, mark) if usual not in (None, mark) else mark
        if not own and (likely := usual or ("." if written == "." and not marks_of_sheet else None)):
            return self._guessed(cell, written, likely)
        raise Problem("table_number_doubtful", column=self.name, value=cell)

    def _guessed(self, cell: str, written: str, decimal: Mark) -> Mark:
        mark = "point" if written == "." else "comma"
        meaning = "decimal" if written == decimal else "thousands"
        self.sheet.notes.append(Problem(f"table_{mark}_{meaning}", column=self.name, value=cell))
        return decimal

    def _converted(self, kind: str, convert: Convert) -> list[Column]:
        column = Column(self.name, kind)
        rest = Column(f"{self.name} (text)", about=["the cells that did not fit the column before"])
        count, example = 0, ""
        blanks: set[str] = set()
        for cells in self.sheet.column(self.index):
            values = {cell: convert(cell) or "" for cell in dict.fromkeys(cells)}
            odd = {cell: cell for cell, value in values.items() if not value and cell.lower() not in BLANKS}
            column.batches.append(pack(map(values.__getitem__, cells)))
            rest.batches.append(pack(odd.get(cell, "") for cell in cells) if odd else "\0" * (len(cells) - 1))
            blanks.update(cell for cell, value in values.items() if cell and not value and cell not in odd)
            if odd:
                count, example = count + sum(cell in odd for cell in cells), example or next(iter(odd))
        if blanks:
            column.about.append(f"{' and '.join(sorted(blanks)[:5])} taken as empty")
        if not count:
            return [column]
        example = " ".join(example.split())[:40]
        self.sheet.notes.append(Problem("table_odd_cells", column=self.name, count=count, value=example))
        return [column, rest]


def _without_time(cell: str) -> str:
    found = DAY_AND_TIME.fullmatch(cell)
    return found[1] if found else cell


def _unit(cell: str) -> str:
    number = read_number(cell)
    return number.unit if number else ""


def _time(cell: str) -> str | None:
    if not (found := TIME.fullmatch(cell)):
        return None
    hour = int(found[1]) % 12 + 12 * (found[4] in "pP") if found[4] else int(found[1])
    return f"{hour:02}:{found[2]}{found[3] or ':00'}"
