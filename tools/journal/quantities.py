"""Reads the numbers of a field as people write them, with their units and scales."""

import re
import statistics

from core.errors import Problem
from tools.journal.columns import is_named
from tools.journal.values import DOUBTFUL, DOUBTFUL_POINT, comma_in

# 7,5  7/10  72kg  10 000  $1,200.50
QUANTITY = re.compile(
    r"\s*(?P<sign>[-+−–]?)[$€£]?(?P<digits>\d{1,3}(?:[\s,.']\d{3}){1,3}(?:[.,]\d+)?|\d{1,12}(?:[.,]\d+)?)\s*"
    r"(?:(?:/|of|out of|из)\s*\d+|(?![ap]m\b)(?P<unit>[^\W\d]{1,7})\.?|[%$€£₽]|°[CF]?)?\s*",
    re.IGNORECASE,
)
_DURATION = re.compile(
    r"(?i)\s*(\d\d?)(?:(?P<colon>:)|\s*[hч][^\W\d]*\.?\s*)(\d\d?)\s*(?:[mм][^\W\d]*\.?)?\s*"
)
_LASTS = re.compile(r"(?i)(hours? (of )?)?(sleep|slept|сон|duration|длительность)([\W_]*(hours|duration|ч))?")
_SLEEP = re.compile("(?i)sleep|slept|сон")
_COUNT = "(.* )?(steps|step count|words|word count|шаги|шагов|слов)"


def is_count(name: str) -> bool:
    """A field that runs to thousands and has no fractions, so that its 8.500 is not 8.5."""
    return is_named(name, _COUNT)


def is_quantity(name: str, value: str) -> bool:
    return bool(QUANTITY.fullmatch(value) or _durations(name, [value])[0])


def doubt(name: str, written: str, number: str) -> Problem:
    return Problem("journal_number_doubtful", name=name[:40], value=written, number=number)


def read_numbers(name: str, cells: list[str]) -> list[float | None]:
    """A column is read as a whole, because only its other cells tell what "1,200" or "30 min" is worth."""
    matches = [QUANTITY.fullmatch(cell) for cell in cells]
    written = [match["digits"] for match in matches if match]
    comma = comma_in(written)
    comma_is_point = comma == "decimal" or _are_fractions(written)
    point_is_thousands = comma == "decimal" or (comma == "unknown" and is_count(name))
    durations = _durations(name, cells)
    units = [(match["unit"] or "").lower() if match else "" for match in matches]
    in_hours = any(durations) or any(unit.startswith(("h", "ч")) for unit in units)
    if _SLEEP.search(name) and _LASTS.fullmatch(name):  # a bare 8 beside "45 min"
        in_hours |= any(re.fullmatch(r"1?\d([.,]\d+)?", cell) for cell in cells)
    numbers: list[float | None] = []
    for match, duration, unit in zip(matches, durations, units, strict=True):
        if duration:
            numbers.append(int(duration[1]) + int(duration[3]) / 60)
        elif match:
            digits = match["digits"]
            is_grouped = point_is_thousands and DOUBTFUL_POINT.fullmatch(digits)
            if is_grouped or (comma_is_point and "," in digits):
                digits = digits.replace(".", "").replace(",", ".")
            digits = re.sub(r"[\s,']" if digits.count(".") < 2 else r"\D", "", digits)
            number = float(digits) * (-1 if match["sign"] not in "+" else 1)
            if in_hours and unit.startswith(("m", "м")):
                number /= 60
            numbers.append(number * 1000 if unit in ("k", "к", "тыс") else number)
        else:
            numbers.append(None)
    return numbers


def doubtful_place(name: str, cells: list[str]) -> int | None:
    """Of a cell such as 1,200, or 8.500 among hundreds, when neither the name nor the others settle it."""
    written = [match["digits"] if (match := QUANTITY.fullmatch(cell)) else "" for cell in cells]
    if is_count(name) or comma_in(written) != "unknown":
        return None
    has_hundreds = any(digits.isdecimal() and len(digits) > 2 for digits in written)
    for place, digits in enumerate(written):
        if DOUBTFUL.fullmatch(digits) or (has_hundreds and DOUBTFUL_POINT.fullmatch(digits)):
            return place
    return None


def _are_fractions(written: list[str]) -> bool:
    """Whether the commas are decimal by their places, or by size, as 72,125 is beside 72.5."""
    if re.search(r",(?!\d{3}\b)|\b0,|\d{4},|[\s.]\d{3},\d", "|".join(written)):
        return True
    doubtful = [float(digits.replace(",", ".")) for digits in written if DOUBTFUL.fullmatch(digits)]
    certain = [float(digits) for digits in written if re.fullmatch(r"\d+(\.\d+)?", digits)]
    if not (doubtful and certain):
        return False
    usual = statistics.median(certain)
    return all(abs(number - usual) <= usual / 4 for number in doubtful)


def _durations(name: str, cells: list[str]) -> list[re.Match[str] | None]:
    durations = [_DURATION.fullmatch(cell) for cell in cells]
    if not _LASTS.fullmatch(name) or any(found and int(found[1]) > 16 for found in durations):
        return [None if found and found["colon"] else found for found in durations]  # a time of day
    return durations
