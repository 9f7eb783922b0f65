"""What has stopped being true, so that an old statement is never shown without its correction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from memory.archive.messages import StoredMessage
from memory.facts import Fact
from memory.recall.ranking import Candidate, stems_of
from memory.sql.schema import facts
from memory.sql.store import Rows, Store, reads

_RESTATED = 0.75  # the share of a fact's words that a text needs, to count as saying the same


@dataclass(frozen=True)
class Correction:
    old: Fact
    new: Fact | None  # the last of those that followed it

    def __str__(self) -> str:
        return f"{self.old}. New fact: {self.new}" if self.new else str(self.old)

    @cached_property
    def _said(self) -> frozenset[str]:
        return stems_of(self.old.text)

    @cached_property
    def _changed(self) -> frozenset[str]:
        return self._said - stems_of(self.new.text if self.new else "")

    def bears_on(self, candidate: Candidate) -> bool:
        """The old fact's source, the answer to that, or a repeat from the time when it held."""
        message, said = candidate.message, stems_of(candidate.text)
        if self.old.message_id in (message.id, message.turn):
            return True
        return (
            self._held_at(message)
            and bool(self._changed & said)
            and len(self._said & said) >= _RESTATED * len(self._said)
        )

    def _held_at(self, message: StoredMessage) -> bool:
        if self.new and message.turn == self.new.message_id:
            return False  # it is the correction
        # With a day to spare, since the fact's dates are in the user's zone.
        return not self.old.until or message.time.date() - timedelta(days=1) <= self.old.until


def notes_on(candidate: Candidate, corrections: Sequence[Correction]) -> str:
    return "".join(f"\n[Fact: {each}]" for each in corrections if each.bears_on(candidate))


class Corrections(Store):
    @reads
    def all(self, db: Rows) -> list[Correction]:
        ended = db.find(facts, facts.c.until.is_not(None))
        later = db.among(facts.c.id, [row.superseded_by for row in ended if row.superseded_by])
        rows = {row.id: row for row in later}
        found = []
        for old in ended:
            last, passed = old, {old.id}
            while last.superseded_by in rows and last.superseded_by not in passed:
                last = rows[last.superseded_by]
                passed.add(last.id)
            found.append(Correction(Fact.of(old), None if last is old else Fact.of(last)))
        return found
