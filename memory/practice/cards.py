"""A user's cards: their own mistakes, and the phrases that they asked about."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from core import clock
from memory.practice.english import Words, spelt_out, within
from memory.sql.schema.practice import cards, practice
from memory.sql.store import Rows, Store, reads, writes

Kind = Literal["mistake", "phrase"]


@dataclass(frozen=True)
class NewCard:
    kind: Kind
    cue: str  # the wrong sentence, or what the user wanted to say
    answer: str
    also: tuple[str, ...] = ()
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Card(NewCard):
    id: int
    due: datetime

    @classmethod
    def of(cls, row: Any) -> "Card":
        return cls(row.kind, row.cue, row.answer, tuple(row.also), row.note, id=row.id, due=row.due)


def state(db: Rows) -> Any:
    """The user's row of `practice`, made when it is first needed."""
    if db.first(practice) is None:
        db.add(practice)
    return db.first(practice)


def add_cards(db: Rows, message: int, found: list[NewCard]) -> None:
    for new in found:
        known = db.find(cards, cards.c.kind == new.kind, columns=[cards.c.id, cards.c.cue, cards.c.answer])
        sides = _sides(new)
        if twin := next((row for row in known if _repeats(new.kind, sides, _sides(row))), None):
            # Needing it again shows that it has not been learnt.
            db.change(cards, cards.c.id == twin.id, cards.c.due > clock.now(), due=clock.now())
        else:
            db.add(cards, message_id=message, due=clock.now(), **vars(new))


def _sides(card: Any) -> tuple[Words, Words]:
    return spelt_out(card.cue), spelt_out(card.answer)


def _repeats(kind: Kind, new: tuple[Words, Words], old: tuple[Words, Words]) -> bool:
    if new[0] == old[0] or new[1] == old[1]:
        return True
    # The same slip, with more or less of its sentence.
    return kind == "mistake" and (all(map(within, old, new)) or all(map(within, new, old)))


class Cards(Store):
    @reads
    def all(self, db: Rows) -> list[Card]:
        """The newest first."""
        return [Card.of(row) for row in db.find(cards, order=[cards.c.id.desc()])]

    @reads
    def next_due(self, db: Rows) -> datetime | None:
        """None when there are no cards."""
        due: datetime | None = db.value(cards, sa.func.min(cards.c.due))
        return due

    @writes
    def remove(self, db: Rows, ids: list[int]) -> list[Card]:
        removed = [Card.of(row) for row in db.find(cards, cards.c.id.in_(ids))]
        db.remove(cards, cards.c.id.in_(ids))
        return removed
