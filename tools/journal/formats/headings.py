"""Finds the lines that begin the entries of a diary kept in one text."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from tools.journal.formats.written_dates import CLOCK, DAY_AND_MONTH, FULL_DATE, MONTH, WEEKDAY, YEAR
from tools.readers.dates import DateReader

Style = Literal["jrnl", "heading", "label", "alone", "leading"]

JRNL = re.compile(
    rf"\[(?=[^\]]*\d\d?:\d\d)(?=[^\]]*(?:{YEAR}|\d[./-]\d\d?[./-]\d))([^\[\]]{{8,60}})\](?: |$)(.*)"
)
DOTTED_DAY = r"(?:0[1-9]|[12]\d|3[01])\.(?:0[1-9]|1[0-2])(?=\.?\s*$)"  # with more on the line, it is a number
DATED = re.compile(
    rf"(?P<mark>#{{1,6}} *+|\*{{1,6}} ++)?[-=*_\[<~•—📅 \t]{{0,40}}"
    r"(?P<label>(?:date|дата)\**:[*\s]*)?"
    rf"(?:{WEEKDAY}[,. ]{{1,3}}(?:the )?)?"
    rf"(?:(?P<date>{FULL_DATE})|(?P<yearless>{DAY_AND_MONTH}|{DOTTED_DAY})(?![:\w]|[./-]\d))"
    rf"(?: ?(?:года|г\b\.?))?(?:[,. (-]{{1,3}}{WEEKDAY}\)?)?"
    rf"(?:(?:[,. —–-]{{0,3}}(?:at |в )?|t)(?P<clock>{CLOCK})"
    r"(?P<zone>(?:\.\d+)?(?:z\b|[+-]\d\d:\d\d(?=\W*$)))?"
    r"(?: (?-i:(?:GMT|UTC)[+-][\d:]+|[A-Z]{2,4}T|UTC|MSK)$)?)?"
    r"(?P<gap>[-=*_\]>~#.,:;|—–\s]*)(?P<rest>.*)",
    re.IGNORECASE,
)
YEAR_LINE = re.compile(
    rf"[#*=_ -]*(?:(?:{MONTH}|diary|journal|дневник),? )?({YEAR})"
    rf"(?:-\d\d)?(?: {MONTH}| ?г(?:ода?)?\.?)?[#*=_ -]*",
    re.IGNORECASE,
)
# A heading with a misspelt month. It is reported, or its entry would silently join the day before.
MISTYPED = re.compile(rf"(#+ *)?(\d\d? [^\W\d]{{3,10}} {YEAR})(?: г\.?| года)?\s*")
MONTH_LINE = re.compile(rf"#+ *{MONTH} *", re.IGNORECASE)
FENCED = re.compile(r"^```.*\n(?:(?!```|#+ .*\d{4}).*\n)*+```", re.MULTILINE)


@dataclass(frozen=True)
class DatedHeading:
    index: int  # among the lines, from 0
    style: Style
    day: str
    clock: str = ""
    rest: str = ""  # a title, or the entry's first words
    has_year: bool = True
    is_set_off: bool = True  # not merely a sentence that begins with a date

    @property
    def written(self) -> str:
        return f"{self.day} {self.clock}".strip()


def headings_in(text: str) -> list[DatedHeading]:
    lines = FENCED.sub(lambda code: "\n" * code[0].count("\n"), text).split("\n")
    found = list(_candidates(lines))
    if not found:
        return []
    if found[0].style == "jrnl":
        return [heading for heading in found if heading.style == "jrnl"]
    # Whatever else looks like a heading is then the entry's own text: a deadline, a pasted chat.
    counts = Counter(heading.style for heading in found if heading.is_set_off)
    for style in ("label", "heading"):
        is_usual = counts[style] > 1 or (counts[style] == 1 and counts["leading"] < 2)
        if is_usual and (style == "heading" or found[0].style == "label"):
            return [
                h
                for h in found
                if h.style == style or (h.style == "alone" and style == "heading" and h.has_year)
            ]
    if counts["jrnl"] > counts["alone"] + counts["leading"]:  # under a title of the user's own
        return [heading for heading in found if heading.style == "jrnl"]
    if counts["alone"] > counts["leading"]:  # «8 марта — праздник» is a sentence there
        found = [heading for heading in found if heading.has_year or heading.style != "leading"]
    # In a log of one line a day, "01.03.2026 slept badly" is a heading even without punctuation.
    is_log = found[0].style == "leading" and found[0].has_year
    return [h for h in found if h.style != "jrnl" and (h.is_set_off or (is_log and _are_alike(h, found[0])))]


def is_calendar_line(line: str) -> bool:
    """A line such as "# 2026" or "## March", which belongs to no entry."""
    return len(line) < 40 and bool(YEAR_LINE.fullmatch(line) or MONTH_LINE.fullmatch(line))


def with_years(
    headings: list[DatedHeading], lines: list[str], year: int | None, dates: DateReader
) -> list[DatedHeading]:
    """Gives "1 March" the year last named above it, going on to the next after December."""
    completed, start, month = [], 0, 0
    for heading in headings:
        if not heading.has_year:
            for index in range(start, heading.index):
                # A bare number within an entry is not a year; one just above a heading is.
                is_placed = not start or lines[index].startswith("#") or not _any_text(lines, index, heading)
                if is_placed and (named := YEAR_LINE.fullmatch(lines[index][:40])):
                    year, month = int(named[1]), 0
            if year and (leap := dates.read(_in_year(heading.day, 2000))):
                year += {(12, 1): 1, (11, 1): 1, (12, 2): 1, (1, 12): -1}.get((month, leap.day.month), 0)
                heading = replace(heading, day=_in_year(heading.day, year), has_year=True)
        if heading.has_year and (when := dates.read(heading.day)):
            year, month = when.day.year, when.day.month
        completed.append(heading)
        start = heading.index + 1
    return completed


def in_sequence(headings: list[DatedHeading], dates: DateReader) -> list[DatedHeading]:
    """Where dates stand on lines of their own, one that opens a sentence must fit between its neighbours."""
    if sum(heading.style == "alone" for heading in headings) * 2 <= len(headings):
        return headings
    times = [dates.read(heading.day) for heading in headings]
    kept = []
    for index, heading in enumerate(headings):
        days = [when.day for when in times[max(index - 1, 0) : index + 2] if when]
        if heading.style != "leading" or days in (sorted(days), sorted(days, reverse=True)):
            kept.append(heading)
    return kept


def _any_text(lines: list[str], after: int, heading: DatedHeading) -> bool:
    return any(lines[index].strip() for index in range(after + 1, heading.index))


def _in_year(day: str, year: int) -> str:
    return f"{day}.{year}" if re.fullmatch(r"[\d.]+", day) else f"{day} {year}"


def _are_alike(one: DatedHeading, first: DatedHeading) -> bool:
    if re.search(r"[^\W\d]", first.day):  # in words, a date may well begin a sentence
        return one.has_year and not first.is_set_off
    return one.has_year and bool(one.clock) == bool(first.clock) and not re.search(r"[^\W\d]", one.day)


def _candidates(lines: list[str]) -> Iterator[DatedHeading]:
    for index, line in enumerate(lines):
        if not re.search(r"\d", line[:70]):
            continue
        line = re.sub("[\xa0\u202f]", " ", line)
        if found := JRNL.match(line):
            yield DatedHeading(index, "jrnl", found[1], rest=found[2])
        elif found := DATED.match(line):
            yield _heading(index, found, index == 0 or not re.search(r"[^\W_]", lines[index - 1]))
        elif found := MISTYPED.fullmatch(line):
            yield DatedHeading(index, "heading" if found[1] else "alone", found[2])


def _heading(index: int, found: re.Match[str], after_gap: bool) -> DatedHeading:
    rest, has_year = found["rest"].strip(), bool(found["date"])
    mark = found["mark"] or ""
    if found.string.lstrip().startswith(("**", "__", "==")):
        rest = re.sub(r"(?<!\s)\s*+(\*\*|__|={2,})", "", rest, count=1) if "**" not in found["gap"] else rest
    style: Style = "label" if found["label"] else "leading" if rest else "alone"
    if mark.startswith("#"):
        style = "heading"
    is_set_off = style != "alone" or has_year or after_gap
    if style == "leading":
        is_punctuated = bool(found["gap"].strip(" ,") or found["clock"]) or not rest[0].islower()
        is_short = found["gap"].startswith(",") and len(rest) < 30 and not rest.endswith(".")
        is_set_off = (is_punctuated or is_short) and (
            after_gap or (has_year and bool(found["gap"].strip(" ,")))
        )
    clock = (found["clock"] or "") + (found["zone"] or "")
    return DatedHeading(index, style, found["date"] or found["yearless"], clock, rest, has_year, is_set_off)
