"""Numbers and dates as people write them in a cell."""

import re
from datetime import UTC, date
from typing import Literal, NamedTuple

from core.periods.lexer import month_number
from tools.journal.dates import DateReader

Mark = Literal[".", ","]  # the decimal one

BLANKS = frozenset(
    {"", "-", "--", "–", "—", "n/a", "na", "#n/a", "nan", "null", "none", "н/д", "#н/д", "нет данных"}
)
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
_MONTH = re.compile(r"([^\W\d]{3,9})\.?,?[ -]?(\d{4})(?: ?г(?:ода?|\.)?)?")
_MONTH_IN_DIGITS = re.compile(r"(?P<month>\d\d)[./](?P<year>(?:19|20)\d\d)|(?P<y>(?:19|20)\d\d)-(?P<m>\d\d)")
_VERSION = re.compile(r"\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d")
_ANY_DATE = DateReader(UTC)


class Number(NamedTuple):
    text: str  # as a program reads it; a doubtful one keeps its mark as written
    unit: str = ""
    proves: Mark | None = None
    doubt: str = ""  # the mark in 1,234 or 1.234, which may set off either thousands or decimals

    def given(self, decimal: Mark | None) -> str:
        return (
            self.text.replace(self.doubt, "." if self.doubt == decimal else "") if self.doubt else self.text
        )


def read_number(text: str) -> Number | None:
    """None also for codes, which must stay text: 007, a telephone's number, a card's."""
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


def read_month(text: str) -> date | None:
    """The first day of «март 2025», 2025-03 or 03.2025."""
    if found := _MONTH.fullmatch(text.lower()):
        year, month = int(found[2]), month_number(found[1]) or 0
    elif found := _MONTH_IN_DIGITS.fullmatch(text):
        year, month = int(found["year"] or found["y"]), int(found["month"] or found["m"])
    else:
        return None
    return date(year, month, 1) if year and 1 <= month <= 12 else None


def is_date(text: str) -> bool:
    """A bare number is not taken for one."""
    if read_month(text):
        return True
    is_other = read_number(text) or _VERSION.fullmatch(text) or re.fullmatch(r"[-\d]\d*[.,]?\d*", text)
    return not is_other and _ANY_DATE.read(text) is not None


def is_value(text: str) -> bool:
    """A number, a date or a time, as against a name."""
    return bool(read_number(text) or re.fullmatch(r"\d+|\d\d?:\d\d(?::\d\d)?", text) or is_date(text))
