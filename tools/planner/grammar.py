"""The grammar of "tomorrow at 9" and «каждый понедельник в 10». It reads; `resolve` works out the dates."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from core.errors import Problem
from core.periods.lexer import compiled
from tools.planner.lexer import Word, spelt, words_of

Fields = dict[str, Any]
LONGEST_PHRASE = 30  # words


@dataclass(frozen=True)
class Hour:
    """A time of day as it was written."""

    hour: int
    minute: int | None = None
    half: str = ""  # "am", "pm", or "24" when a leading zero shows the 24-hour clock


@dataclass(frozen=True)
class TimePhrase:
    delay: timedelta | None = None  # in 20 minutes
    shift: tuple[int, int] | None = None  # months and days from today
    counted: bool = False  # it keeps the time of day: "in 3 days", "at the same time"
    further: bool = False  # a bare length, which counts from what is being moved
    date: tuple[int, int, int] | None = None  # year, month, day; 0 for what was not said, -1 for the last day
    weekdays: tuple[int, ...] = ()
    next_week: bool = False
    nths: tuple[int, ...] = ()  # such weekdays of the month; -1 for the last
    hours: tuple[Hour, ...] = ()
    part: str = ""  # of the day
    zone: str = ""
    every: tuple[int, str] | None = None  # (2, "week")
    start: "TimePhrase | None" = None
    until: "TimePhrase | None" = None
    # Only the exact form has these.
    days: tuple[int, ...] = ()  # of the month
    months: tuple[int, ...] = ()
    count: int = 0
    moments: tuple[datetime, ...] = ()

    @property
    def has_day(self) -> bool:
        return bool(self.shift or self.date or self.weekdays or self.next_week)

    @property
    def has_time(self) -> bool:
        return bool(self.hours or self.part or self.delay or self.moments)


UNIT = "(?:sec|minute|hour|day|week|month|year) "
_AMOUNT = r"(?:half (?:a )?|a (?:2 )?|(?<!\d)\d+(?:\.\d+)? (?:and a half )?)"
_LENGTH = rf"{_AMOUNT}?{UNIT}(?:and a half |(?:and )?\d+ {UNIT})*"
_HALF = "(?:am |pm )"
CLOCK = rf"(?:\d\d?:\d\d {_HALF}?|\d\d?(?:\.\d\d)? (?:hour )?{_HALF})"
_HOUR = (
    rf"(?:(?:half past |quarter past )?\d\d?(?:[:.]\d\d)? (?:hour (?:\d\d? minute )?|oclock )?|hour )"
    rf"{_HALF}?"
)
_MORE_HOURS = rf"(?:(?:, (?:at )?{_HOUR})*and (?:at )?{_HOUR}|(?:, (?:at )?{CLOCK})+)"
_YEAR = r"(?:(?:y\d+|20(?!00|50)\d\d) (?:year )?)?"  # «15 января 2000 рублей» has a sum
_DATE = (
    rf"(?:\d\d?(?:th)? (?:date )?m\d+ {_YEAR}|m\d+ \d\d?(?:th)? (?!{_HALF})(?:, (?=20\d\d ))?{_YEAR}"
    rf"|\d\d?\.\d\d (?!{_HALF})|\d\d?(?:th)? date )"
)
_WEEKDAY = r"(?:every )?w\d "
_WEEKDAYS = rf"{_WEEKDAY}(?:(?:- |to |until |, |and )?(?:at |on )?{_WEEKDAY})*"
_DAY = rf"(?:{_DATE}|d\d |(?:this |next )?w\d |\d\d?th )"
_MINUTES = rf"(0\d|[1-5][05]) (?!m\d|date |{UNIT})"  # with no colon: "nine thirty", «в 18 00»
_PART = "(morning|afternoon|evening|night) "
_SECONDS = {"sec": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400}


def _length(symbols: str) -> Fields:
    seconds = months = 0.0
    exact = False
    for amount, unit, and_half in re.findall(rf"({_AMOUNT}?)({UNIT})(and a half )?", symbols):
        figures = re.search(r"[\d.]+", amount)
        count = float(figures[0]) if figures else 0 if "half" in amount else 1
        count += 0.5 if and_half or "half" in amount else 0
        seconds += count * _SECONDS.get(unit.strip(), 0)
        months += count * {"month ": 1, "year ": 12}.get(unit, 0)
        exact |= unit in ("sec ", "minute ", "hour ")
    if exact and not months:
        return {"delay": timedelta(seconds=seconds)}
    if seconds % 86400:  # a day and a half
        return {"delay": timedelta(days=30 * months, seconds=seconds)}
    return {"shift": (int(months), int(seconds // 86400 + months % 1 * 30)), "counted": True}


def _earlier(found: re.Match[str]) -> Fields:
    length = _length(found[1])
    if "delay" in length:
        return {"delay": -length["delay"], "further": True}
    return length | {"shift": tuple(-count for count in length["shift"]), "further": True}


def _hours(symbols: str) -> Fields:
    hours = []
    for written in re.findall(_HOUR, symbols):
        figures = re.findall(r"\d+", written) or ["1"]  # «в час»
        minute = int(figures[1]) if figures[1:] else {"half": 30, "quarter": 15}.get(written.split()[0])
        half = written[-3:-1] if written.endswith(("am ", "pm ")) else "24" if figures[0][0] == "0" else ""
        hours.append(Hour(int(figures[0]), minute, half))
    return {"hours": tuple(hours)}


def _weekdays(symbols: str) -> Fields:
    days = [int(day) for day in re.findall(r"w(\d)", symbols)]
    for first, last in re.findall(r"w(\d) (?:-|to|until) (?:every )?w(\d)", symbols):
        days += [(int(first) + n) % 7 for n in range((int(last) - int(first)) % 7)]
    return {"weekdays": tuple(sorted(set(days))), **({"habit": True} if "every" in symbols else {})}


def _day(symbols: str) -> Fields:
    if found := re.search(r"\bd(\d)", symbols):
        return {"shift": (0, int(found[1]))}
    if found := re.search(r"(?<!\d)(\d+)\.(\d+)", symbols):
        return {"date": (0, int(found[2]) or 13, int(found[1]))}
    if day := re.search(r"\b(\d\d?)(?:th)? ", symbols):
        year, month = re.search(r"(?:\by|\b(?=20\d\d))(\d+)", symbols), re.search(r"\bm(\d+)", symbols)
        return {"date": (int(year[1]) if year else 0, (int(month[1]) or 13) if month else 0, int(day[1]))}
    return _weekdays(symbols) | ({"next_week": True} if "next" in symbols else {})


def _every(found: re.Match[str]) -> Fields:
    step = 2 if found[1] == "other " else int(re.sub(r"\D", "", found[1] or "1"))
    return {"every": (step * 60, "minute") if found[2] == "hour" else (step, found[2])}


def _nth(found: re.Match[str]) -> Fields:
    nth = -1 if found[2] == "last" else int(found[2][0])
    if nth == 2 and found[1] and not found[4]:  # every second Tuesday
        return {"every": (2, "week"), **_weekdays(found[3])}
    monthly = {"every": (1, "month")} if found[1] or "every" in (found[4] or "") else {}
    return {"nths": (nth,), **_weekdays(found[3]), **monthly}


def _last_day(found: re.Match[str]) -> Fields:
    return {"date": (0, 0, -1), **({"every": (1, "month")} if "every" in found[0] else {})}


Pieces = dict[str, Callable[[re.Match[str]], Fields]]

# The first that matches is taken.
_PIECES: Pieces = {
    "(?:on )?day after d1 ": lambda _: {"shift": (0, 2)},
    rf"in ((?:a |\d+ )?hour )(?:and )?{_MINUTES}": lambda m: _length(f"{m[1]}{m[2]} minute "),
    rf"(?:in|after) ({_LENGTH})(?:from now )?": lambda m: _length(m[1]),
    r"(?:at |on )?(every )?([1-4]th|last) (w\d )((?:every )?month )?": _nth,
    "(?:at |on )?(?:every )?last (?:day|date) (?:(?:every )?month )?": _last_day,
    r"(?:every|once (?:at|a|in)) (other |\d+(?:th)? )?(minute|hour|day|week|month|year) ": _every,
    "every half (?:a )?hour ": lambda _: {"every": (30, "minute")},
    "(?:at |on )?every workday (?:day )?": lambda _: _weekdays("every w0 - w4 "),
    "(?:at |on )?every weekend ": lambda _: _weekdays("every w5 w6 "),
    rf"every other ({_WEEKDAYS})": lambda m: {"every": (2, "week"), **_weekdays(m[1])},
    rf"(?:on )?every {_PART}": lambda m: {"every": (1, "day"), "part": m[1]},
    r"every \d\d?(?:th date|th| date) (?!m\d)(?:month )?": lambda m: {
        "every": (1, "month"),
        **_day(m[0]),
    },
    rf"every {_DATE}": lambda m: {"every": (1, "year"), **_day(m[0])},
    r"(?:at |on )?(?:this |next )w\d ": lambda m: _day(m[0]),
    rf"(?:at |on )?{_WEEKDAYS}": lambda m: _weekdays(m[0]),
    "(?:for |on )?next week ": lambda _: {"next_week": True},
    rf"(?:from )+(?:on )?({_DAY})": lambda m: {"start": TimePhrase(**_day(m[1]))},
    rf"(?:until|to) ({_DAY})": lambda m: {"until": TimePhrase(**_day(m[1]))},
    rf"(?:at )?for ({_LENGTH})": lambda m: {"until": TimePhrase(**_length(m[1]))},
    rf"(?:at )?half (\d\d?)th ({_HALF}?)": lambda m: _hours(f"{int(m[1]) - 1 or 12}:30 {m[2]}"),
    rf"at (\d\d?) (?:- (?=[03-5]|25))?{_MINUTES}({_HALF}?)": lambda m: _hours(f"{m[1]}:{m[2]} {m[3]}"),
    rf"(?:hour (?=at \d))?(at {_HOUR}{_MORE_HOURS}?)": lambda m: _hours(m[1]),  # «часов в 5»
    "at lunch (?:time )?": lambda _: _hours("13:00 "),
    "(?:after|beyond) lunch ": lambda _: {"part": "afternoon"},
    r"at (?:this |\? )?same time ": lambda _: {"counted": True},
    rf"{CLOCK}(?:(?:, |and ){CLOCK})*": lambda m: _hours(m[0]),
    r"\d\d?\.(?:00|15|[2-5][05]) ": lambda m: _hours(m[0]),  # 18.30 cannot be a date
    rf"(?:on )?{_DATE}|on \d\d?th |\d\d?th (?=every month )|d\d ": lambda m: _day(m[0]),
    rf"this (?:in )?{_PART}": lambda m: {"shift": (0, 0), "part": m[1]},
    rf"(?:in |at ){_PART}": lambda m: {"part": m[1]},
    _PART: lambda m: {"part": m[1], "adjective": True},
    r"z:(\S+) (?!\S+ \d)": lambda m: {"zone": m[1]},
}
# Where all the words are about time, these cannot be mistaken for anything else.
_BARE: Pieces = {
    rf"({_LENGTH})(?:later )?$": lambda m: {**_length(m[1]), "further": True},
    rf"({_LENGTH})earlier $": _earlier,
    rf"({_LENGTH})from now ": lambda m: _length(m[1]),
    r"\d\d?th (?!date|m\d|every|w\d)": lambda m: _day(m[0]),
    r"at (\d\d?) ([0-5]\d) $": lambda m: _hours(f"{m[1]}:{m[2]} "),
    rf"(?:for )?(?!{_DATE}|hour )({_HOUR})$": lambda m: _hours(m[1]),
}


def _fits(fields: Fields, more: Fields) -> bool:
    """Whether a piece adds to the phrase. One that does not is part of the text: "tomorrow daily standup"."""
    both = fields.keys() | more.keys()
    repeats = bool(both & {"every", "habit"})
    return not (
        fields.keys() & more.keys()
        or ("delay" in both and both - {"delay", "further"})
        or ("shift" in both and (repeats or both & {"date", "weekdays", "next_week"}))
        or ("adjective" in more and "hours" in fields)
        or ("until" in more and not repeats)
        or ("zone" in more and "hours" not in fields)
    )


def read_pieces(words: Sequence[Word], known: Fields, pieces: Pieces = _PIECES) -> tuple[Fields, int]:
    """Adds the pieces that the words begin with. Returns how many words those took."""
    symbols = spelt(words[:LONGEST_PHRASE])
    fields, place = dict(known), 0
    while True:
        start = place + 2 if place and symbols.startswith(", ", place) else place
        for pattern, meaning in pieces.items():
            if (found := compiled(pattern).match(symbols, start)) and _fits(fields, more := meaning(found)):
                fields |= more
                place = found.end()
                break
        else:
            return fields, symbols.count(" ", 0, place)


def phrase_of(fields: Fields) -> TimePhrase:
    if fields.pop("habit", False):
        fields.setdefault("every", (1, "week"))
    fields.pop("adjective", None)
    return TimePhrase(**fields)


def not_understood(text: str) -> Problem:
    return Problem("time_unclear", text=" ".join(text.split())[:80])


def read_phrase(text: str) -> TimePhrase:
    """A text that is a time and nothing else."""
    words = words_of(text)
    while words and words[0].symbol in ("to", "for", "until", "about"):  # to Friday, by an hour, «на завтра»
        del words[0]
    fields, taken = read_pieces(words, {}, _BARE | _PIECES)
    if not words or taken < len(words):
        raise not_understood(text)
    return phrase_of(fields)
