"""Text and fields as every source gives them: clean lines, and numbers that a program can add up."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Literal

from core.decoding import decode

# What it means in 1,234; the point in 1.234 means the other. In whole numbers, both mark thousands.
Comma = Literal["decimal", "thousands", "whole", "unknown"]

NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
GROUPED = r"[1-9]\d{{0,2}}(?:{mark}\d{{3}})+"
DOUBTFUL = re.compile(r"-?[1-9]\d{0,2},\d{3}")
DOUBTFUL_POINT = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
THOUSANDS_POINT = re.compile(rf"-?{GROUPED.format(mark='[.]')}")
DECIMAL_COMMA = re.compile(rf"-?(?:\d+|{GROUPED.format(mark='[.]')}),\d+")
THOUSANDS_COMMA = re.compile(rf"-?{GROUPED.format(mark=',')}(?:\.\d+)?")
THOUSANDS_SPACE = re.compile(rf"-?{GROUPED.format(mark='[ ’]')}(?:[.,]\d+)?")
LONGEST_NUMBER = 30  # characters


def clean_text(value: object) -> str:
    text = decode(value) if isinstance(value, bytes) else "" if value is None else str(value)
    text = text.encode(errors="replace").decode()  # JSON can hold half of an emoji
    text = unicodedata.normalize("NFC", text)  # macOS may keep «й» as two characters
    return unix_lines(text).replace("\u2028", "\n").replace("\u2029", "\n").replace("\0", "").strip()


def unix_lines(text: str) -> str:
    if "\r" not in text:
        return text
    # Python's csv module on Windows is known for doubling the carriage return.
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def paragraphs(*parts: object) -> str:
    return "\n\n".join(filter(None, map(clean_text, parts)))


def fields_of(values: Mapping[str, object]) -> dict[str, str]:
    """Those that are not empty."""
    return {clean_text(name): text for name, value in values.items() if (text := field_text(value))}


def field_text(value: object, comma: Comma = "unknown") -> str:
    if isinstance(value, str) and value.isdecimal():
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        if value.is_integer():
            return str(int(value))
        # Fifteen digits are what a spreadsheet shows: 0.1 + 0.2 is 0.3.
        return field_text(Decimal(f"{value:.15g}")) if math.isfinite(value) else ""
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if isinstance(value, list):
        return ", ".join(filter(None, (field_text(v) for v in value if not isinstance(v, list | dict))))
    text = clean_text(value)
    return plain_number(text, comma) or text


def plain_number(text: str, comma: Comma = "unknown") -> str | None:
    """`7,5` as 7.5 and `12 000` as 12000. None for what is not certainly a number."""
    if len(text) > LONGEST_NUMBER:
        return None
    text = re.sub(r"^\+(?=\d{1,6}(?:[.,]|$))", "", text)  # a longer one is a telephone's
    text = re.sub(r"\s", " ", text).replace("−", "-")
    if DOUBTFUL.fullmatch(text):
        return None if comma == "unknown" else text.replace(",", "." if comma == "decimal" else "")
    if comma in ("decimal", "whole") and THOUSANDS_POINT.fullmatch(text):
        return text.replace(".", "")
    if THOUSANDS_SPACE.fullmatch(text):
        return re.sub("[ ’]", "", text).replace(",", ".")
    if DECIMAL_COMMA.fullmatch(text):
        return text.replace(".", "").replace(",", ".")
    if THOUSANDS_COMMA.fullmatch(text):
        return text.replace(",", "")
    return text if NUMBER.fullmatch(text) else None


def comma_in(column: Iterable[object]) -> Comma:
    """What the other values of a column prove about 1,234."""
    for value in column:
        text = value.strip() if isinstance(value, str) else ""
        if "," in text and not DOUBTFUL.fullmatch(text):
            if DECIMAL_COMMA.fullmatch(text):
                return "decimal"
            if THOUSANDS_COMMA.fullmatch(text):
                return "thousands"
        elif "." in text and not DOUBTFUL_POINT.fullmatch(text):
            if NUMBER.fullmatch(text):
                return "thousands"
            if THOUSANDS_POINT.fullmatch(text):
                return "decimal"
    return "unknown"


def is_guess(text: str, comma: Comma) -> bool:
    """Whether a number could well mean something else, where nothing proves what its mark is."""
    if DOUBTFUL_POINT.fullmatch(text):
        return comma in ("decimal", "whole")
    return comma in ("decimal", "thousands") and bool(DOUBTFUL.fullmatch(text))
