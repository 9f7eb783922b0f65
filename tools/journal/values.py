"""Text and fields as every source gives them: clean lines, and numbers that a program can add up."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Literal

from core.decoding import decode
from core.unicode import normalize
from tools.readers.numbers import Mark, number_text, read_number
from tools.readers.rows import unix_lines

# A column's decimal mark: "whole" if its numbers have no fractions, None if it is not known.
ColumnMark = Mark | Literal["whole"] | None

# Digits and marks only. After a plus, more than six digits are a phone number.
BARE_NUMBER = re.compile(r"(?:[-−]|\+(?=\d{1,6}(?:[.,]|$)))?\d(?:[\d\s.,’]*\d)?")


def clean_text(value: object) -> str:
    text = decode(value) if isinstance(value, bytes) else "" if value is None else str(value)
    text = text.encode(errors="replace").decode()  # JSON can hold half of an emoji
    text = normalize("NFC", text)  # macOS may keep «й» as two characters
    return unix_lines(text).replace("\u2028", "\n").replace("\u2029", "\n").replace("\0", "").strip()


def paragraphs(*parts: object) -> str:
    return "\n\n".join(filter(None, map(clean_text, parts)))


def fields_of(values: Mapping[str, object]) -> dict[str, str]:
    """Those that are not empty."""
    return {clean_text(name): text for name, value in values.items() if (text := field_text(value))}


def field_text(value: object, mark: ColumnMark = None) -> str:
    if isinstance(value, str) and value.isdecimal():
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if isinstance(value, list):
        return ", ".join(filter(None, (field_text(v) for v in value if not isinstance(v, list | dict))))
    text = clean_text(value)
    return plain_number(text, mark) or text


def plain_number(text: str, mark: ColumnMark = None) -> str | None:
    """`7,5` as 7.5 and `12 000` as 12000. None for what is not certainly a number."""
    if not (BARE_NUMBER.fullmatch(text) and (number := read_number(text))):
        return None
    if text.count(".") > 1 and "," not in text and mark in (".", None):  # perhaps an IP address
        return None
    return None if number.doubt and not mark else number.given(mark)


def is_guess(text: str, mark: ColumnMark) -> bool:
    """Whether reading 1,234 or 1.234 with a mark that nothing proves deserves a warning."""
    number = read_number(text) if BARE_NUMBER.fullmatch(text) else None
    return bool(number and (number.doubt, mark) in ((".", ","), (".", "whole"), (",", ","), (",", ".")))
