"""Collects the entries and warnings of one read, the same way for every source."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from core.errors import Problem
from core.periods import Period
from tools.journal.entries import Entry, JournalResult, oldest_first
from tools.journal.options import JournalOptions
from tools.journal.row_filter import People
from tools.journal.values import clean_text
from tools.readers.dates import DateReader, EntryTime, fixed_zone

MOST_WARNINGS = 5  # warnings go into the prompt, and cost tokens


@dataclass
class EntryCollector:
    """The reader of each format adds to it."""

    period: Period
    options: JournalOptions
    zone: tzinfo
    entries: list[Entry] = field(default_factory=list)
    latest: date | None = None
    unread: list[tuple[Problem, int]] = field(default_factory=list)  # a warning, and the rows it is about
    days: set[date] = field(default_factory=set)  # all that were asked about, in the period or not
    counted: Counter[date] | None = None  # if given, a large file's entries are counted here and not built
    entries_before: int = 0  # in an export that is read in batches

    def __post_init__(self) -> None:
        self.people = People(self.options.user)

    def wants(self, day: date) -> bool:
        """Whether the day is in the period. Also keeps track of the journal's latest day."""
        self.days.add(day)
        if self.latest is None or day > self.latest:
            self.latest = day
        return day in self.period

    def wanted_time(self, number: int, value: object, zone_name: object = None) -> EntryTime | None:
        """The local time of an export's entry. None if it is unreadable or outside the period."""
        when = DateReader(self._zone_named(zone_name)).read(value)
        if when is None:
            self.warn("journal_entry_unread", line=self.entries_before + number, value=quoted(value))
        return when if when and self.wants(when.day) else None

    def warn(self, key: str, rows: int = 1, /, **values: object) -> None:
        self.unread.append((Problem(key, **values), rows))

    def count_unread(self, rows: int) -> None:
        """For rows after the first MOST_WARNINGS warnings, which are never shown one by one."""
        self.warn("journal_more_rows_unread", rows, count=rows)

    def part(self) -> "EntryCollector":
        part = EntryCollector(self.period, self.options, self.zone)
        part.people = self.people  # each file or sheet may be a different person's
        return part

    def merge(self, part: "EntryCollector", name: str = "") -> None:
        """Add the entries and warnings of one file or sheet, naming it in the warnings."""
        self.entries += part.entries
        self.days |= part.days
        if part.latest:
            self.wants(part.latest)
        for warning, rows in part.unread:
            self.unread.append(
                (Problem("journal_in_part", name=name, problem=warning) if name else warning, rows)
            )

    def result(self) -> JournalResult:
        self.people.check()
        warnings = [warning for warning, _ in self.unread[:MOST_WARNINGS]]
        if more := sum(rows for _, rows in self.unread[MOST_WARNINGS:]):
            warnings.append(Problem("journal_more_rows_unread", count=more))
        return JournalResult(oldest_first(self.entries), self.latest, warnings)

    def _zone_named(self, name: object) -> tzinfo:
        if not name or not isinstance(name, str):
            return self.zone
        if offset := fixed_zone(name):
            return offset
        try:
            return ZoneInfo(name.replace(" ", "_"))
        except (ZoneInfoNotFoundError, ValueError, OSError):
            return self.zone


def quoted(value: object) -> str:
    """A value as a warning shows it."""
    return " ".join(clean_text(value)[:200].split())[:40]
