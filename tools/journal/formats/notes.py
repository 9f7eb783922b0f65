"""Text, Markdown and Org: a note of one day, or a diary of many under dated headings."""

import re
from datetime import UTC
from pathlib import PurePosixPath

from tools.journal.collector import EntryCollector, quoted
from tools.journal.columns import DELETED_NAME, is_named
from tools.journal.entries import Entry
from tools.journal.formats.headings import (
    DatedHeading,
    headings_in,
    in_sequence,
    is_calendar_line,
    with_years,
)
from tools.journal.formats.org import OrgOutline, outline, split_drawer
from tools.journal.formats.properties import fields_in_text, split_properties, without_bookkeeping
from tools.journal.formats.stated_dates import date_in_properties, date_under_title
from tools.journal.formats.written_dates import year_in_path
from tools.journal.row_filter import means_deleted
from tools.journal.values import clean_text, paragraphs
from tools.readers.dates import DateReader, EntryTime, looks_like_date, read_time, reader_for
from tools.readers.rows import unix_lines

NOT_FIELDS = (
    "id|uid|uuid|aliases|alias|cssclass(es)?|layout|template|publish|draft|permalink|banner.*|time|время"
    "|title|date|дата|(date )?(created|creation|updated|modified|modification)( at| on| date| time)?"
    f"|{DELETED_NAME}"
)
RULE = re.compile(r"\s*(?:[-=*_~—] ?){3,}\s*")
LONGEST_TITLE = 80


class Note:
    def __init__(self, text: str, path: PurePosixPath) -> None:
        whole = unix_lines(text).replace("\0", "").rstrip("\x1a")
        self._path = path
        drawer, rest = split_drawer(whole)
        properties, self._body = split_properties(rest)
        self._properties = drawer | properties
        self._is_deleted = any(means_deleted(name, value) for name, value in self._properties.items())
        self._lines = self._body.split("\n")
        self._first_line = whole.count("\n") - len(self._lines) + 2
        self._headings = headings_in(self._body)
        self._outline = self._org_outline()
        if self._outline:
            self._headings = self._outline.headings
        self._stated_date = date_in_properties(self._properties) or date_under_title(self._body, path)

    @property
    def is_jrnl(self) -> bool:
        return self._opens_with_heading() and self._headings[0].style == "jrnl"

    @property
    def is_org_of_days(self) -> bool:
        return bool(self._outline) and not self._is_one_day()

    @property
    def written_dates(self) -> list[str]:
        """For telling whether the day or the month comes first."""
        if self._is_one_day() and self._stated_date:
            return [self._stated_date]
        return [heading.day for heading in self._headings]

    def read_day(self, when: EntryTime, collector: EntryCollector) -> None:
        """The whole note as one entry."""
        if self._is_deleted or not collector.wants(when.day):
            return
        stated = DateReader(collector.zone).read(self._stated_date)
        times = (read_time(value) for name, value in self._properties.items() if is_named(name, "time|время"))
        at = when.at or next(times, None) or (stated.at if stated and stated.day == when.day else None)
        lines = list(self._lines)
        first = self._headings[0] if self._headings else None
        if first and not first.rest and self._opens_with_heading() and self._names(first, when):
            del lines[first.index]  # it only repeats the date
        title = next((value for name, value in self._properties.items() if is_named(name, "title")), "")
        text = without_bookkeeping("\n".join(lines))
        fields = {name: value for name, value in self._properties.items() if not is_named(name, NOT_FIELDS)}
        fields |= {name: value for name, value in fields_in_text(text).items() if name not in fields}
        text = paragraphs("" if looks_like_date(title) or title in text[:200] else title, text)
        collector.entries.append(Entry(when.day, text, at, fields))

    def read(self, named: EntryTime | None, order: str, collector: EntryCollector) -> bool:
        """By its headings, or else by the date in its name or properties. False when it has no date."""
        if self._is_deleted:
            return True
        if self._is_one_day() and named:
            self.read_day(named, collector)
            return True
        dates = reader_for(self.written_dates, order, collector.zone)
        first = self._headings[0] if self._headings else None
        # "Date: ..." below a title.
        label = first.written if first and first.style == "label" and first.index else None
        if self._is_one_day() and (when := dates.read(self._stated_date or label)):
            self.read_day(when, collector)
            return True
        year = year_in_path(self._path) or year_in_path(PurePosixPath(self._properties.get("year", "")))
        headings = in_sequence(with_years(self._headings, self._lines, year, dates), dates)
        if not any(heading.has_year for heading in headings):
            return False
        self._read_sections(headings, dates, collector)
        return True

    def _read_sections(
        self, headings: list[DatedHeading], dates: DateReader, collector: EntryCollector
    ) -> None:
        spare = self._outline.spare_lines if self._outline else set()
        if self._outline:
            headings = sorted(headings + self._outline.undated, key=lambda heading: heading.index)
        if opening := quoted(self._opening(headings[0])):
            collector.warn("journal_opening_unread", line=self._first_line + headings[0].index, value=opening)
        for heading, end in zip(headings, [*(h.index for h in headings[1:]), len(self._lines)], strict=True):
            line = self._first_line + heading.index
            if not heading.day:
                collector.warn("journal_heading_undated", line=line, value=quoted(heading.rest))
            elif not (when := dates.read(heading.written)):
                collector.warn("journal_heading_unread", line=line, value=heading.written)
            elif collector.wants(when.day):
                lines = [self._lines[index] for index in range(heading.index + 1, end) if index not in spare]
                collector.entries.append(_entry(when, heading, lines))

    def _org_outline(self) -> OrgOutline | None:
        """Elsewhere a line that begins with a star is an item of a list."""
        suffix = self._path.suffix.lower()
        may_be_org = suffix not in (".md", ".markdown") and self._body.lstrip().startswith("* ")
        is_org = suffix == ".org" or ":PROPERTIES:" in self._body
        if not (is_org or may_be_org) or not (found := outline(self._lines)):
            return None
        first = min(heading.index for heading in found.headings + found.undated)
        # A diary that opens with a date of another kind is divided by those.
        return None if self._headings and self._headings[0].index < first else found

    def _is_one_day(self) -> bool:
        if self.is_jrnl:
            return False
        # A note with a date of its own may still list other days, as plans or as memories.
        if len({heading.day for heading in self._headings}) < 2:
            return True
        is_marked = all(heading.style in ("heading", "alone") for heading in self._headings)
        return not is_marked and bool(self._opening(self._headings[0]))

    def _opens_with_heading(self) -> bool:
        return not any(map(str.strip, self._lines[: self._headings[0].index])) if self._headings else False

    def _names(self, heading: DatedHeading, when: EntryTime) -> bool:
        candidates = (DateReader(UTC, order).read(heading.day) for order in ("dmy", "mdy"))
        return not heading.clock and EntryTime(when.day) in candidates

    def _opening(self, first: DatedHeading) -> str:
        """The start of what stands above the first date, unless that is only a title."""
        spare = self._outline.spare_lines if self._outline else set()
        lines = [line for index, line in enumerate(self._lines[: first.index]) if index not in spare]
        lines = [line.strip() for line in lines if re.search(r"\w", line)]
        lines = [line for line in lines if not line.startswith("#") and not is_calendar_line(line)]
        is_title = len(lines) == 1 and len(lines[0]) <= LONGEST_TITLE and lines[0][-1] not in ".!?…:"
        return lines[0] if lines and not is_title else ""


def _entry(when: EntryTime, heading: DatedHeading, lines: list[str]) -> Entry:
    while lines and (not lines[-1].strip() or RULE.fullmatch(lines[-1]) or _heads_next(lines)):
        lines.pop()
    if lines and RULE.fullmatch(lines[0]):  # the heading's underline
        del lines[0]
    title, fields = heading.rest, {}
    if heading.style == "jrnl" and re.search(r"(?<!\*)\*$", title) and title.count("*") % 2:
        title, fields = title[:-1].rstrip(), {"starred": "true"}
    text = clean_text(without_bookkeeping("\n".join([title, *lines])))
    return Entry(when.day, text, when.at, fields | fields_in_text(text))


def _heads_next(lines: list[str]) -> bool:
    stands_apart = lines[-1].startswith("#") or (len(lines) > 2 and not lines[-2].strip())
    return stands_apart and is_calendar_line(lines[-1])
