"""Puts a reading together the same way for every source."""

from dataclasses import dataclass, field
from datetime import date, time, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from core.errors import Problem
from core.periods import Period
from tools.journal.dates import DateReader, EntryTime, fixed_zone
from tools.journal.entries import Entry, JournalResult
from tools.journal.options import JournalOptions
from tools.journal.row_filter import People
from tools.journal.values import clean_text

MOST_WARNINGS = 5  # they end up in a prompt


def reading_of(entries: list[Entry], latest: date | None, unread: list[tuple[Problem, int]]) -> JournalResult:
    """`unread` pairs each warning with the number of rows that it is about."""
    warnings = [warning for warning, _ in unread[:MOST_WARNINGS]]
    if more := sum(rows for _, rows in unread[MOST_WARNINGS:]):
        warnings.append(Problem("journal_more_rows_unread", count=more))
    return JournalResult(
        sorted(entries, key=lambda entry: (entry.day, entry.at or time.min)), latest, warnings
    )


@dataclass
class EntryCollector:
    """A reading under way, which the readers of files add to."""

    period: Period
    layout: JournalOptions
    zone: tzinfo
    entries: list[Entry] = field(default_factory=list)
    latest: date | None = None
    unread: list[tuple[Problem, int]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.people = People(self.layout.user)

    def wants(self, day: date) -> bool:
        """Note that the journal has an entry of that day, and tell whether it is worth putting together."""
        if self.latest is None or day > self.latest:
            self.latest = day
        return day in self.period

    def wanted_moment(self, number: int, value: object, zone_name: object = None) -> EntryTime | None:
        """When an export's entry was written, by the clock of that place. None if it is to be left out."""
        moment = DateReader(self._zone_named(zone_name)).read(value)
        if moment is None:
            self.warn("journal_entry_unread", line=number, value=quoted(value))
        return moment if moment and self.wants(moment.day) else None

    def warn(self, key: str, /, **values: object) -> None:
        self.unread.append((Problem(key, **values), 1))

    def part(self) -> "EntryCollector":
        part = EntryCollector(self.period, self.layout, self.zone)
        part.people = self.people  # each file or sheet may be a different person's
        return part

    def absorb(self, part: "EntryCollector", name: str) -> None:
        """Take in what one of several files or sheets gave."""
        self.entries += part.entries
        if part.latest:
            self.wants(part.latest)
        for warning, rows in part.unread:
            self.unread.append((Problem("journal_in_part", name=name, problem=warning), rows))

    def reading(self) -> JournalResult:
        self.people.check()
        return reading_of(self.entries, self.latest, self.unread)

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
