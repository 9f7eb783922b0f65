"""The lists that /every has made, so that they can be shown again with no model.

They hold days, hashes and places, and none of the user's words: the question is the message that asked it.
They are kept in the chunk cache, and go when /forget clears that.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from core import clock
from core.periods import Period
from memory.archive.messages import ATTACHED
from memory.chunk_cache import LIFETIME
from memory.sql.schema import messages, summaries
from memory.sql.schema.journal import entry_hash
from memory.sql.store import Rows, Store, reads, writes
from tools.journal.entries import Entry

LISTS_KEY = "every list"
_KEPT = 20


def full_text(entry: Entry) -> str:
    """With its fields, since a tracker's entry may have nothing else."""
    fields = [f"{name}: {value}" for name, value in entry.fields.items()]
    return "\n".join([entry.text, *(line for line in fields if line not in entry.text)]).strip()


@dataclass(frozen=True)
class ListedEntry:
    day: date
    digest: str
    span: tuple[int, int]  # of the quotation, in the entry's full text

    @classmethod
    def of(cls, entry: Entry, span: tuple[int, int]) -> "ListedEntry":
        return cls(entry.day, entry_hash(entry.day, full_text(entry)), span)

    def among(self, entries: Sequence[Entry]) -> Entry | None:
        """None if it has been changed or deleted since."""
        return next((e for e in entries if e.day == self.day and self.of(e, self.span) == self), None)


@dataclass(frozen=True)
class EveryList:
    id: int
    time: datetime
    asked: str  # the user's message
    period: Period
    unread: int  # entries
    stored: list[Any]

    @property
    def entries(self) -> list[ListedEntry]:
        """Oldest first."""
        return [ListedEntry(date.fromisoformat(day), digest, (a, b)) for day, digest, a, b in self.stored]


class EveryLists(Store):
    @writes
    def add(
        self, db: Rows, message: int, period: Period, entries: Sequence[ListedEntry], unread: int
    ) -> None:
        listed = [[str(each.day), each.digest, *each.span] for each in entries]
        made = [message, str(period.first), str(period.last), unread, listed]
        db.add(summaries, key=LISTS_KEY, text=json.dumps(made))
        db.remove(summaries, summaries.c.id.in_(db.ids(summaries, summaries.c.key == LISTS_KEY)[:-_KEPT]))

    @reads
    def latest(self, db: Rows) -> list[EveryList]:
        """Newest first. A list whose question has been forgotten is not among them."""
        is_recent = summaries.c.created_at > clock.now() - LIFETIME
        rows = db.find(summaries, summaries.c.key == LISTS_KEY, is_recent)
        made = [(row, json.loads(row.text)) for row in reversed(rows)]
        asked = db.by_id(messages.c.text, [each[0] for _, each in made])
        return [
            EveryList(
                row.id,
                row.created_at,
                asked[message].partition(ATTACHED)[0],
                Period(date.fromisoformat(first), date.fromisoformat(last)),
                unread,
                listed,
            )
            for row, (message, first, last, unread, listed) in made
            if message in asked
        ]
