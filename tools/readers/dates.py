"""Reads dates and times, however they were stored or typed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import NamedTuple

from core.errors import Problem
from core.periods.lexer import month_number
from core.unicode import normalize
from tools.readers.numbers import read_number

LONGEST_DATE = 70  # characters
UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# The range of Unix times, by ticks in a second. Smaller numbers are other things, like 20260301.
EPOCH_SIZES = {
    1: (3 * 10**7, 10**11),
    10**3: (10**11, 10**13),
    10**6: (6 * 10**14, 22 * 10**14),  # 1989 to 2039, short of the numbers of bank cards
    10**9: (6 * 10**17, 22 * 10**17),
}
SPREADSHEET_EPOCH = datetime.combine(date(1899, 12, 30), time())
JULIAN_DAY_OF_UNIX_EPOCH = 2440587.5

CLOCK = re.compile(
    r"(?<![\d:+])(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|(?= ?[ap]m\b))"
    r" ?(?:(?P<half>[ap])(?:\. ?)?m\b\.?)? ?(?P<utc>z\b|utc|gmt)?"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?![\d./]))?"
)
DECORATION = re.compile(
    r"(?:mon|tue|wed|thu|fri|sat|sun)(?:s|r|rs|[a-z]*day)?|пн|вт|ср|чт|пт|сб|вс|понедельник|вторник|среда"
    r"|четверг|пятница|суббота|воскресенье|st|nd|rd|th|the|of|at|t|г|го|е|года?|в"
)
DAY_FIRST_OR_MONTH = re.compile(r"(\d\d?)[./](\d\d?)[./](\d{4})(?: (\d\d:\d\d(?::\d\d)?))?")
YEAR_LAST = re.compile(r"(?<![\d./-])(\d\d?) ?([./ -]) ?(\d\d?) ?[./ -] ?(?:\d{4}|\d\d)(?![\d:])")
_MONTH = re.compile(r"([^\W\d]{3,9})\.?,?[ -]?(\d{4})(?: ?г(?:ода?|\.)?)?")
_MONTH_IN_DIGITS = re.compile(r"(?P<month>\d\d)[./](?P<year>(?:19|20)\d\d)|(?P<y>(?:19|20)\d\d)-(?P<m>\d\d)")
_VERSION = re.compile(r"\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d")


class EntryTime(NamedTuple):
    day: date
    at: time | None = None


@dataclass(frozen=True)
class DateReader:
    zone: tzinfo
    order: str = ""  # "dmy", "mdy", or empty for whichever gives a real date
    is_utc: bool = False  # a time that names no offset is in UTC
    keeps_offset: bool = True  # 23:30+03:00 is 23:30, as on the writer's clock

    def read(self, value: object) -> EntryTime | None:
        """The local day and time, or None when the value is not a date."""
        try:
            parsed = _parse(value, self.order)
            if not isinstance(parsed, datetime):
                return EntryTime(parsed)
            if self.is_utc and not parsed.tzinfo:
                parsed = parsed.replace(tzinfo=UTC)
            # UTC, or the offset that a database's driver gives, tells nothing of where the writer was.
            is_writers = self.keeps_offset and isinstance(value, str) and parsed.utcoffset()
            local = parsed.astimezone(self.zone) if parsed.tzinfo and not is_writers else parsed
            return EntryTime(local.date(), local.time())
        except (ValueError, OverflowError):
            return None


def looks_like_date(value: object) -> bool:
    return DateReader(UTC).read(value) is not None


def is_date(text: str) -> bool:
    """Stricter than `looks_like_date`: a bare number or a version is not a date, and a month is."""
    if read_month(text):
        return True
    is_other = read_number(text) or _VERSION.fullmatch(text) or re.fullmatch(r"[-\d]\d*+[.,]?\d*", text)
    return not is_other and looks_like_date(text)


def read_month(text: str) -> date | None:
    """The first day of «март 2025», 2025-03 or 03.2025."""
    if found := _MONTH.fullmatch(text.lower()):
        year, month = int(found[2]), month_number(found[1]) or 0
    elif found := _MONTH_IN_DIGITS.fullmatch(text):
        year, month = int(found["year"] or found["y"]), int(found["month"] or found["m"])
    else:
        return None
    return date(year, month, 1) if year and 1 <= month <= 12 else None


def reader_for(column: Iterable[object], configured_order: str, zone: tzinfo) -> DateReader:
    """A reader that knows, from the setting or from the whole column, whether the day comes first."""
    if order := configured_order.strip().lower():
        if order not in ("dmy", "mdy"):
            raise Problem("journal_date_order_invalid", value=configured_order)
        return DateReader(zone, order)
    proven: set[str] = set()
    doubtful: list[re.Match[str]] = []
    for value in column:
        if not isinstance(value, str) or value[:4].isdigit():
            continue
        if not (found := YEAR_LAST.search(value[:LONGEST_DATE])):
            continue
        first, second = int(found[1]), int(found[3])
        if max(first, second) > 12:
            order = "dmy" if first > 12 else "mdy"
            if order not in proven and looks_like_date(value):
                proven.add(order)
        elif first != second:
            doubtful.append(found)
    if len(proven) == 1:
        return DateReader(zone, proven.pop())
    for found in doubtful:
        # Where dates are written with dots, the day comes first.
        if (proven or found[2] != ".") and looks_like_date(found.string):
            raise Problem("journal_date_order_unknown", value=found[0])
    return DateReader(zone)


def fixed_zone(name: str) -> tzinfo | None:
    """The zone that a phone calls GMT+03:00 or GMT-0500."""
    if found := re.fullmatch(r"(?:GMT|UTC)?([+-])([01]?\d):?([0-5]\d)?", name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    return None


def read_time(value: object) -> time | None:
    """The time of day in a column of its own."""
    with suppress(ValueError):
        if clock := CLOCK.fullmatch(re.sub(r"^(\d\d?)[.-](?=\d\d$)", r"\1:", _plain(str(value)))):
            return _time(clock).replace(tzinfo=None)
    return None


def _plain(text: str) -> str:
    text = normalize("NFKC", text).lower()
    return " ".join(re.sub("[\u200b-\u200f\ufeff]", "", text).split())


def _parse(value: object, order: str) -> date:
    if isinstance(value, date):
        return value
    if isinstance(value, int | float | Decimal):
        return _from_number(float(value))
    if not isinstance(value, str) or len(value := value.strip()) > LONGEST_DATE:
        raise ValueError("not a date")
    if re.match(r"\d{4}-\d\d-\d\d(?:$|[T ]\d\d:)|\d{8}T", value):
        with suppress(ValueError):  # the usual case, and much the fastest
            return date.fromisoformat(value) if len(value) == 10 else datetime.fromisoformat(value)
    if usual := DAY_FIRST_OR_MONTH.fullmatch(value):  # the next most usual
        day = _in_order(int(usual[1]), int(usual[2]), int(usual[3]), order)
        return datetime.combine(day, time.fromisoformat(usual[4])) if usual[4] else day
    text = _plain(value).partition(" → ")[0]  # Notion's range of days counts as its first
    text = re.sub(r"\((gmt[+-][\d:]+|utc)\)$", r"\1", text)
    if re.fullmatch(r"-?\d+(?:[.,]\d+)?", text):
        return _from_number(float(text.replace(",", ".")))
    if clock := CLOCK.search(text):
        rest = f"{text[: clock.start()]} {text[clock.end() :]}"
        return datetime.combine(_from_words(rest, order), _time(clock))
    return _from_words(text, order)


def _from_number(number: float) -> date:
    for ticks, (smallest, largest) in EPOCH_SIZES.items():
        if smallest <= abs(number) < largest:
            return UNIX_EPOCH + timedelta(seconds=number / ticks)
    if 10**7 <= number < 3 * 10**7:
        return date.fromisoformat(str(int(number)))
    if 10**13 <= number < 3 * 10**13:
        digits = str(int(number))
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}")
    if 2_300_000 <= number < 2_500_000:  # SQLite's julianday()
        return UNIX_EPOCH + timedelta(seconds=round((number - JULIAN_DAY_OF_UNIX_EPOCH) * 86400))
    if 20_000 <= number < 70_000:  # a spreadsheet's date that lost its format
        when = SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
        return when.date() if number.is_integer() else when
    raise ValueError("not a date")


def _from_words(text: str, order: str) -> date:
    numbers = re.findall(r"\d+", text)
    words = [word for word in re.findall(r"[^\W\d_]+", text) if not DECORATION.fullmatch(word)]
    if len(words) == 1 and len(numbers) == 2 and (month := month_number(words[0])):
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return date(_full_year(year), month, int(day))
    if words or len(numbers) != 3:
        raise ValueError("not a date")
    first, second, third = map(int, numbers)
    if len(numbers[0]) == 4:
        return date(first, second, third)
    return _in_order(first, second, _full_year(numbers[2]), order)


def _in_order(first: int, second: int, year: int, order: str) -> date:
    if order == "mdy" or (not order and second > 12):
        return date(year, first, second)
    return date(year, second, first)


def _full_year(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (2000 if int(digits) < 69 else 1900)  # as POSIX has it
    if len(digits) != 4:
        raise ValueError("not a year")
    return int(digits)


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    zone = UTC if clock["utc"] else None
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(-offset if clock["sign"] == "-" else offset)
    return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), tzinfo=zone)
