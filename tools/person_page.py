"""A person's page by the same rules as /about, a part at a time, so that a long history costs no more."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from typing import Literal

from memory.archive.messages import StoredMessage
from memory.browse.sweep import Bookmark, Remembered, Sweep, Swept
from memory.events import LifeEvent
from memory.facts import Fact
from memory.layers import Memory
from memory.names import beginnings, spellings
from memory.people import Person
from memory.search.terms import fold
from memory.search.vectors import Kind
from tools.about import AboutLine, Someone, Source, lines_about
from tools.journal.mentions import EntryWords

PersonPart = Literal["facts", "ended", "events", "messages"]
_PARTS: dict[PersonPart, tuple[Kind, Callable[[Remembered], bool]]] = {
    "facts": ("fact", lambda item: isinstance(item, Fact) and not item.until),
    "ended": ("fact", lambda item: isinstance(item, Fact) and bool(item.until)),
    "events": ("event", lambda item: True),
    "messages": ("message", lambda item: isinstance(item, StoredMessage) and _is_written(item)),
}


class PersonPage:
    def __init__(self, memory: Memory, person: Person, others: Sequence[Person]) -> None:
        """Blocks."""
        self._zone, self._someone = memory.zone, Someone(person, others)
        self._starts = {start for name in person.called for start in beginnings(name)}
        self.namesakes = self._someone.namesakes
        self.sweep = Sweep(memory.index, [{form for name in person.called for form in spellings(name)}])

    async def part(
        self, part: PersonPart, after: Bookmark | None, limit: int
    ) -> list[tuple[AboutLine, Bookmark]]:
        """The latest told first."""
        kind, belongs = _PARTS[part]
        lines: dict[int, AboutLine] = {}

        def keep(rows: list[Swept]) -> list[bool]:
            kept = []
            for row in rows:  # any that follow a page's worth would be worked out for nothing
                likely = len(lines) < limit and self._may_name(row.text) and belongs(row.item)
                if line := self._line(row.item) if likely else None:
                    lines[row.item.id] = line
                kept.append(bool(line))
            return kept

        found, _ = await self.sweep.find(kind, keep, after, limit)
        return [(lines[each.item.id], each.bookmark) for each in found]

    def journal_days(self, journal: EntryWords, last: date, limit: int) -> list[AboutLine]:
        """The latest first, and one line for each day. Blocks."""
        entries = [entry for name in self._someone.names for entry in journal.find(name)[0]]
        days: dict[date, AboutLine] = {}
        for entry in sorted(entries, key=lambda entry: entry.day, reverse=True):
            if entry.day <= last and entry.day not in days and (line := self._line(entry)):
                days[entry.day] = line
            if len(days) == limit:
                break
        return list(days.values())

    def _may_name(self, text: str) -> bool:
        return any(map(fold(text).__contains__, self._starts))

    def _line(self, source: Source) -> AboutLine | None:
        if isinstance(source, LifeEvent):  # its quote is not in the index, and is listed as a message
            source = replace(source, quote="")
        return next(lines_about(source, self._someone, self._zone), None)


def _is_written(message: StoredMessage) -> bool:
    return message.role != "assistant" and not message.text.startswith("/")
