"""Reads the numbers of a field as people write them, with their units and scales."""

import re
import statistics
from collections import Counter

from core.errors import Problem
from tools.journal.columns import is_named
from tools.readers.numbers import Number, proven_marks, read_number

# 7,5  7/10  72kg  10 000  $1,200.50
QUANTITY = re.compile(
    r"\s*(?P<sign>[-+−–]?)[$€£]?(?P<digits>\d{1,3}(?:[\s,.']\d{3}){1,3}(?:[.,]\d+)?|\d{1,12}(?:[.,]\d+)?)\s*+"
    r"(?:(?:/|of|out of|из)\s*\d+|(?![ap]m\b)(?P<unit>[^\W\d]{1,7})\.?|[%$€£₽]|°[CF]?)?\s*",
    re.IGNORECASE,
)
_DURATION = re.compile(
    r"(?i)\s*(\d\d?)(?:(?P<colon>:)|\s*[hч][^\W\d]*\.?\s*)(\d\d?)\s*+(?:[mм][^\W\d]*\.?)?\s*"
)
_LASTS = re.compile(r"(?i)(hours? (of )?)?(sleep|slept|сон|duration|длительность)([\W_]*(hours|duration|ч))?")
_PLAIN = re.compile(r"(?:-?[0-9]{1,12}(?:\.[0-9]{1,20})?\0)*+")
_LEADING_ZEROS = re.compile(r"^0+(?=\d)")
_SLEEP = re.compile("(?i)sleep|slept|сон")
_COUNT = "(.* )?(steps|step count|words|word count|шаги|шагов|слов)"


def is_count(name: str) -> bool:
    """A field that runs to thousands and has no fractions, so that its 8.500 is not 8.5."""
    return is_named(name, _COUNT)


def is_quantity(name: str, value: str) -> bool:
    return bool(QUANTITY.fullmatch(value) or _durations(name, [value])[0])


def doubt(name: str, written: str, number: str) -> Problem:
    return Problem("journal_number_doubtful", name=name[:40], value=written, number=number)


def read_numbers(name: str, cells: list[str]) -> tuple[list[float | None], Problem | None]:
    """The numbers, and a warning if one could be read in two ways and nothing settles which.

    A column is read as a whole, because only its other cells tell what "1,200" or "30 min" is worth.
    """
    if _are_plain(cells):
        return list(map(float, cells)), None
    matches = [QUANTITY.fullmatch(cell) for cell in cells]
    written = [_LEADING_ZEROS.sub("", match["digits"]) if match else "" for match in matches]
    numbers = {digits: read_number(digits) for digits in dict.fromkeys(written)}
    parsed, marks = [numbers[digits] for digits in written], proven_marks(numbers)
    # For a doubtful comma and a doubtful point, the decimal mark to read it with.
    decimals = {
        ",": "," if "," in marks or _are_fractions(list(filter(None, parsed))) else ".",
        ".": marks[0] if marks else "," if is_count(name) else ".",
    }
    has_hundreds = any(digits.isdecimal() and len(digits) > 2 for digits in written)
    doubtful = () if marks or is_count(name) else (",", ".") if has_hundreds else (",",)
    durations = _durations(name, cells)
    units = [(match["unit"] or "").lower() if match else "" for match in matches]
    in_hours = any(durations) or any(unit.startswith(("h", "ч")) for unit in units)
    in_hours |= _has_bare_hours(name, cells)
    values: list[float | None] = []
    warning = None
    for match, number, duration, unit in zip(matches, parsed, durations, units, strict=True):
        if duration:
            values.append(int(duration[1]) + int(duration[3]) / 60)
        elif match and number:
            value = float(number.given(decimals.get(number.doubt))) * (-1 if match["sign"] not in "+" else 1)
            if in_hours and unit.startswith(("m", "м")):
                value /= 60
            values.append(value * 1000 if unit in ("k", "к", "тыс") else value)
            if number.doubt in doubtful and not warning:
                warning = doubt(name, match.string, f"{values[-1]:g}")
        else:
            values.append(None)
    return values, warning


def unit_of(name: str, cells: list[str]) -> str:
    """The unit of the numbers that `read_numbers` gives: "h" for hours, or else the commonest as written."""
    if _are_plain(cells):
        return ""
    units: Counter[str] = Counter()
    for cell, count in Counter(cells).items():
        if match := QUANTITY.fullmatch(cell):
            units[match["unit"] or re.sub("[^%$€£₽°CF]", "", cell)] += count
    if any(_durations(name, cells)) or any(
        re.fullmatch("(?i)h|hrs?|hours?|ч|час\\w*", unit) for unit in units
    ):
        return "h"
    unit = next((unit for unit, _ in units.most_common() if unit not in ("", "k", "к", "тыс")), "")
    return "h" if unit.startswith(("m", "м")) and _has_bare_hours(name, cells) else unit


def _are_plain(cells: list[str]) -> bool:
    """The usual case, ten times quicker: bare numbers, with no doubt that a point is a decimal one."""
    joined = "\0".join([*cells, ""])
    return bool(_PLAIN.fullmatch(joined) and ("." not in joined or re.search(r"\.(?!\d{3}\0)", joined)))


def _has_bare_hours(name: str, cells: list[str]) -> bool:
    """A bare 8 beside "45 min" of sleep."""
    is_sleep = _SLEEP.search(name) and _LASTS.fullmatch(name)
    return bool(is_sleep) and any(re.fullmatch(r"1?\d([.,]\d+)?", cell) for cell in cells)


def _are_fractions(numbers: list[Number]) -> bool:
    """Whether the doubtful commas are decimal by the numbers' size, as 72,125 is beside 72.5."""
    certain = [float(number.text) for number in numbers if number.doubt != ","]
    usual = statistics.median(certain or [0])
    return all(abs(float(n.given(",")) - usual) <= usual / 4 for n in numbers if n.doubt == ",")


def _durations(name: str, cells: list[str]) -> list[re.Match[str] | None]:
    durations = [_DURATION.fullmatch(cell) for cell in cells]
    if not _LASTS.fullmatch(name) or any(found and int(found[1]) > 16 for found in durations):
        return [None if found and found["colon"] else found for found in durations]  # a time of day
    return durations
