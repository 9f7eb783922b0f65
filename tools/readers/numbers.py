"""Reads numbers as people write them, and tells a decimal mark from one that sets off thousands."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal, NamedTuple

Mark = Literal[".", ","]  # the decimal one
# Spreadsheets separate cells with semicolons where the comma is the decimal mark.
MARK_BY_SEPARATOR: dict[str, Mark] = {";": ",", ",": "."}

# The usual case, which leaves no doubt and needs none of the rest.
PLAIN_NUMBER = re.compile(
    r"-?(?:0|[1-9][0-9]{0,14}|[1-9][0-9]{0,2}(?:[ \xa0][0-9]{3}){1,4})(?:[.,](?:[0-9]{1,2}|[0-9]{4,20}))?"
)
_UNIT = (
    r"(?:US|[RCA])?[$€£¥₽₴₸₺₹₪₾₿%]|[A-Z]{3}|USD[TC]"
    r"|(?i:руб(?:л(?:ь|я|ей))?|р|грн|тг|долл|евро|rub|usd|eur|zł|шт|кг|км|ч|мин|ккал|kg|km|h|min|kcal)\.?"
)
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_UNIT})? ?(?P<inner_sign>[-+]?)"
    r"(?P<digits>[0-9]+(?:[ '’.,][0-9]+)*|[.,][0-9]+)(?P<power>[eE](?:[-+][0-9]{1,3}|[0-9]{1,2}))?"
    rf"(?P<last_sign>-?) ?(?P<after>{_UNIT})?"
)
_DIGITS = re.compile(
    r"(?P<whole>0?|[1-9]\d{0,14}|[1-9]\d{0,2}(?P<group>[ '’.,])\d{3}(?:(?P=group)\d{3}){0,3})"
    r"(?:(?P<mark>[.,])(?P<fraction>\d+))?"
)
_DURATION = re.compile(
    r"(\d{1,3}) ?(ч|h)(?:ас(?:а|ов)?|rs?|ours?)?\.? ?([0-5]?\d) ?(?:м|мин(?:ут[аы]?)?|m|min(?:ute)?s?)\.?"
)
_DOUBTFUL = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_SPACES_AND_DASHES = str.maketrans("\xa0\u202f\u2009\u2007−–—", "    ---", "\u200b\u200e\u200f\ufeff")


class Number(NamedTuple):
    text: str  # as float() takes it; a doubtful one keeps its mark as written
    unit: str = ""
    proves: Mark | None = None  # the decimal mark, if this number shows which it is
    doubt: str = ""  # the mark in 1,234 or 1.234, which may set off either thousands or decimals

    def given(self, decimal: str | None) -> str:
        """The text once the decimal mark is known. Any other mark sets off thousands."""
        return (
            self.text.replace(self.doubt, "." if self.doubt == decimal else "") if self.doubt else self.text
        )


def read_number(text: str) -> Number | None:
    """None also for codes, which must stay text: 007, phone numbers, card numbers."""
    if len(text) > 50:
        return None
    text = text.translate(_SPACES_AND_DASHES)
    if in_brackets := text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = text[1:-1]
    if length := _DURATION.fullmatch(text):  # 7h 30m
        return Number(repr(int(length[1]) + int(length[3]) / 60), length[2])
    found = _NUMBER.fullmatch(text)
    if not found or re.fullmatch(r"\+\d{10,}|[A-Z]{3}-?\d+", text):
        return None
    signs = found["sign"] + found["inner_sign"] + found["last_sign"] + "-" * in_brackets
    if len(signs) > 1 or not (digits := _DIGITS.fullmatch(found["digits"])):
        return None
    sign, unit = signs.strip("+"), (found["after"] or found["before"] or "").rstrip(".")
    unit = "₽" if re.fullmatch("р|руб.*|ru[br]", unit.lower()) else unit
    if not found["power"] and (doubtful := _DOUBTFUL.fullmatch(found["digits"])):
        return Number(sign + doubtful[0], unit, doubt=doubtful[1])
    group, mark = digits["group"], digits["mark"]
    if mark and mark == group:
        return None
    whole = digits["whole"].replace(group, "") if group else digits["whole"] or "0"
    plain = sign + whole + (f".{digits['fraction']}" if mark else "") + (found["power"] or "")
    proves: Mark | None = "," if mark == "," or group == "." else "." if mark or group == "," else None
    return Number(plain, unit, proves) if abs(float(plain)) < 1e300 else None


def proven_marks(cells: Iterable[str]) -> list[Mark]:
    """The decimal marks that a column's numbers leave no doubt about, in order of appearance."""
    return list(dict.fromkeys(n.proves for cell in cells if (n := read_number(cell)) and n.proves))


def number_text(value: float) -> str:
    """As a spreadsheet shows it, in fifteen digits: 0.1 + 0.2 is 0.3."""
    if value.is_integer() and abs(value) < 1e20:
        return str(int(value))
    text = f"{value:.15g}" if math.isfinite(value) else ""
    return f"{Decimal(text):f}" if "e-" in text and abs(value) > 1e-20 else text
