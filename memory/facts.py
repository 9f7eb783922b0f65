"""Key facts. A change ends the old fact and adds a new one, so history stays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from memory.search.terms import fold
from memory.sql.schema import facts, messages
from memory.sql.store import Rows, Store, reads, writes

LONGEST_FACT = 400  # characters
_SPELLINGS = str.maketrans("ёЁ’«»“”–—−", 'еЕ\'""""---')


@dataclass(frozen=True)
class Fact:
    id: int
    subject: str  # empty for the user
    text: str
    core: bool  # worth having in every prompt
    message_id: int
    since: date
    until: date | None

    @classmethod
    def of(cls, row: Any) -> "Fact":
        return cls(row.id, row.subject, row.text, row.core, row.message_id, row.since, row.until)

    def __str__(self) -> str:
        about = f"{self.subject}: " if self.subject else ""
        dates = f"{self.since} to {self.until}, no longer true" if self.until else self.since
        return f"{about}{self.text} ({dates})"


@dataclass(frozen=True)
class NewFact:
    subject: str
    text: str
    core: bool
    message_id: int
    since: date
    replaces: Sequence[int] = ()


class Facts(Store):
    @reads
    def current(self, db: Rows, after: int = 0) -> list[Fact]:
        """Those with an id above `after`: core facts first, then the newest."""
        order = (facts.c.core.desc(), facts.c.id.desc())
        rows = db.find(facts, facts.c.until.is_(None), facts.c.id > after, order=order)
        return [Fact.of(row) for row in rows]

    @reads
    def all(self, db: Rows) -> list[Fact]:
        """History included."""
        return [Fact.of(row) for row in db.scan(facts)]

    @reads
    def get(self, db: Rows, ids: Collection[int]) -> list[Fact]:
        return [Fact.of(row) for row in db.find(facts, facts.c.id.in_(ids))]

    @reads
    def before(self, db: Rows, fact: int) -> list[Fact]:
        """The facts that this one replaced, and those that they did."""
        found: dict[int, Fact] = {}
        ids = [fact]
        while rows := db.find(facts, facts.c.superseded_by.in_(ids), facts.c.id.not_in(found)):
            found |= {row.id: Fact.of(row) for row in rows}
            ids = [row.id for row in rows]
        return list(found.values())

    @writes
    def correct(self, db: Rows, old: Fact, text: str, source: int, day: date) -> Fact:
        new = add_fact(db, NewFact(old.subject, text, old.core, source, day, [old.id]), exactly=True)
        return Fact.of(db.get(facts, new))

    @writes
    def end(self, db: Rows, fact: int, day: date) -> None:
        db.change(facts, facts.c.id == fact, until=day)

    @writes
    def resume(self, db: Rows, fact: int) -> bool:
        """Undoes `end`. False if it has not ended, or another has replaced it."""
        ended = (facts.c.until.is_not(None), facts.c.superseded_by.is_(None))
        return bool(db.change(facts, facts.c.id == fact, *ended, until=None))


def _normalised(text: str) -> str:
    """Without what cannot change the meaning: typography, the opening capital and the full stop."""
    text = text.translate(_SPELLINGS).removesuffix(".")
    return text[:1].lower() + text[1:]


def add_fact(db: Rows, new: NewFact, exactly: bool = False) -> int:
    """A repeat adds nothing. With `exactly`, only the very same text is a repeat."""

    def repeats(old: Fact) -> bool:
        same = old.text == new.text if exactly else _normalised(old.text) == _normalised(new.text)
        return same and fold(old.subject) == fold(new.subject)

    current = [Fact.of(row) for row in db.find(facts, facts.c.until.is_(None))]
    fact_id = next((old.id for old in current if repeats(old)), None)
    if fact_id is None:
        # An old message, as in an import, does not revive what has ended since.
        day = db.get(messages, new.message_id).created_at.date()
        ended = db.find(facts, facts.c.until > day + timedelta(days=1))
        if same := next((old.id for old in ended if repeats(Fact.of(old))), None):
            return int(same)
        values = {name: value for name, value in vars(new).items() if name != "replaces"}
        fact_id = db.add(facts, **values)
    replaced = [old for old in current if old.id in new.replaces and old.id != fact_id]
    said = db.by_id(messages.c.created_at, [new.message_id, *(old.message_id for old in replaced)])
    for old in replaced:
        if said.get(old.message_id, said[new.message_id]) > said[new.message_id]:
            # Found in an older message, as in an import: it is the new one that is history.
            db.change(facts, facts.c.id == fact_id, until=max(old.since, new.since), superseded_by=old.id)
        else:
            db.change(facts, facts.c.id == old.id, until=max(old.since, new.since), superseded_by=fact_id)
    return fact_id
