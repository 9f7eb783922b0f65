"""An entry, and the interface of a journal source."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, time
from typing import Protocol

from core.errors import Problem
from core.periods import Period
from memory.archive.messages import ATTACHED


@dataclass(frozen=True)
class Entry:
    day: date  # as it was where the entry was written
    text: str
    at: time | None = None
    fields: dict[str, str] = field(default_factory=dict)  # other columns, such as mood
    has_outside_text: bool = False  # from an attached document, photo or forward
    number: int | None = None  # of a built-in entry

    @property
    def own_words(self) -> str:
        """Without an attached page or forward, which says nothing of the writer's day."""
        return self.text.partition(ATTACHED)[0].strip()


@dataclass(frozen=True)
class JournalResult:
    entries: list[Entry]  # those inside the period, oldest first
    latest: date | None = None  # of the whole journal, to explain an empty period
    warnings: list[Problem] = field(default_factory=list)  # rows that could not be read


@dataclass(frozen=True)
class JournalCount:
    days: Counter[date]  # how many entries each has
    warnings: list[Problem] = field(default_factory=list)

    @classmethod
    def of(cls, result: JournalResult) -> "JournalCount":
        return cls(Counter(entry.day for entry in result.entries), result.warnings)


def oldest_first(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (entry.day, entry.at or time.min))


@dataclass(frozen=True)
class SourceStamp:
    mark: str  # differs after any change; empty while a file is so new that another change might not show
    size: int  # bytes


class Source(Protocol):
    def read(self, period: Period) -> JournalResult:
        """Read the source as it is now. Blocks, and raises Problem when it cannot be read."""

    def count(self) -> JournalCount:
        """Like reading all of it, but the entries of a large file are not held in memory."""

    def stamp(self) -> SourceStamp | None:
        """Without reading it. None for a database, and for what cannot be read. Blocks."""
