"""The open question of a review, and when each card is due again."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

import sqlalchemy as sa

from core import clock
from memory import topics
from memory.practice.cards import Card, state
from memory.sql.schema.practice import cards, practice
from memory.sql.store import Rows, Store, reads, writes

Grade = Literal["again", "hard", "good", "easy"]
GRADES: tuple[Grade, ...] = ("again", "hard", "good", "easy")
LISTENING = timedelta(minutes=5)  # after that only the buttons answer a question
_STEPS = (timedelta(minutes=10),)  # one step, so that a card that was known is not asked twice in a day


@dataclass(frozen=True)
class Question:
    number: int
    card: Card
    due: int  # how many cards are due, this one included
    shown: bool
    listening_since: datetime | None

    @property
    def is_listening(self) -> bool:
        return self.listening_since is not None and abs(clock.now() - self.listening_since) < LISTENING


def _current(db: Rows) -> Question | None:
    row = db.first(practice)
    card = db.get(cards, row.card_id) if row and row.card_id else None
    if card is None:  # it may have been deleted or forgotten
        return None
    due = db.value(cards, sa.func.count(), cards.c.due <= clock.now())
    since = row.listening_since if row.topic == topics.current.get() else None
    return Question(row.question, Card.of(card), due, row.shown, since)


def _listening() -> dict[str, Any]:
    return {"listening_since": clock.now(), "topic": topics.current.get()}


def _ask_next(db: Rows) -> Question | None:
    card = db.first(cards, cards.c.due <= clock.now(), order=[cards.c.due, cards.c.id])
    number = state(db).question + 1
    db.change(practice, question=number, card_id=card and card.id, shown=False, **_listening())
    return _current(db)


def _reschedule(db: Rows, row: Any, grade: Grade) -> None:
    import fsrs

    scheduler = fsrs.Scheduler(learning_steps=_STEPS, relearning_steps=_STEPS)
    before = fsrs.Card.from_dict(row.schedule) if row.schedule else fsrs.Card(row.id, due=row.due)
    after, _ = scheduler.review_card(before, fsrs.Rating[grade.title()], clock.now())
    db.change(cards, cards.c.id == row.id, due=after.due, schedule=after.to_dict())


class Quiz(Store):
    """A method that takes a question's number does nothing and returns None, unless that one is open."""

    @reads
    def current(self, db: Rows) -> Question | None:
        return _current(db)

    @reads
    def has_taken(self, db: Rows, key: str) -> bool:
        """Whether the message with this key was the last answer."""
        return db.first(practice, practice.c.answer_key == key) is not None

    @writes
    def ask_next(self, db: Rows) -> Question | None:
        """The card that has been due the longest."""
        return _ask_next(db)

    @writes
    def show(self, db: Rows, number: int, key: str | None) -> Question | None:
        asked = practice.c.question == number
        changed = db.change(practice, asked, shown=True, answer_key=key, **_listening())
        return _current(db) if changed else None

    @writes
    def grade(self, db: Rows, number: int, grade: Grade, key: str | None) -> Card | None:
        """Closes the question, and returns its card with the new date."""
        question = _current(db)
        if question is None or question.number != number:
            return None
        this = cards.c.id == question.card.id
        _reschedule(db, db.first(cards, this), grade)
        db.change(practice, card_id=None, answer_key=key)
        return Card.of(db.first(cards, this))

    @writes
    def stop_listening(self, db: Rows) -> None:
        db.change(practice, listening_since=None)

    @writes
    def close(self, db: Rows) -> None:
        db.change(practice, card_id=None)
