"""A user's conversations. Each has its own window and summary, and they share all other memory.

Each belongs to the main chat or to one topic, and is listed and opened only there.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from core.errors import Problem
from core.events import Event
from memory import topics
from memory.archive.messages import current_conversation, new_conversation, open_conversation
from memory.queues.notifications import post
from memory.sql.schema import conversations, messages
from memory.sql.schema.web import web_cards
from memory.sql.store import Condition, Rows, Store, batches, writes

_RECENT = 20  # messages


@dataclass(frozen=True)
class Conversation:
    number: int  # among those of its topic, from 1
    opening: str
    last_active: datetime
    current: bool


def _listed() -> list[Condition]:
    return [conversations.c.import_key.is_(None), topics.here(conversations)]


def _own(db: Rows) -> list[int]:
    return db.ids(conversations, *_listed())


def _of_first_message(value: sa.ColumnElement[Any], *order: sa.ColumnElement[Any]) -> sa.ScalarSelect[Any]:
    """For a query on conversations: this value of each one's first message in that order."""
    inside = (messages.c.user_id == conversations.c.user_id, messages.c.conversation_id == conversations.c.id)
    return sa.select(value).where(*inside).order_by(*order).limit(1).scalar_subquery()


def _is_empty(db: Rows, conversation: int) -> bool:
    return not db.first(messages, messages.c.conversation_id == conversation, order=())


class Conversations(Store):
    @writes
    def start(self, db: Rows) -> None:
        if not _is_empty(db, current_conversation(db)):
            new_conversation(db)

    @writes
    def switch(self, db: Rows, number: int) -> None:
        own = _own(db)
        if not 1 <= number <= len(own):
            raise Problem("chat_missing", number=number)
        left, opened = current_conversation(db), own[number - 1]
        if _is_empty(db, left):  # it will not be listed, so its reminders and charts come along
            db.change(web_cards, web_cards.c.conversation_id == left, conversation_id=opened)
        open_conversation(db, opened)

    @writes
    def in_use(self, db: Rows) -> list[int]:
        """Those whose summary may be due: the present one, and those of the topics last written in."""
        current = current_conversation(db)
        if not (in_topics := set(db.ids(conversations, conversations.c.open_in_topic))):
            return [current]
        columns, newest = [messages.c.conversation_id], [messages.c.id.desc()]
        said = db.find(messages, messages.c.role == "user", columns=columns, order=newest, limit=_RECENT)
        recent = [row.conversation_id for row in reversed(said) if row.conversation_id in in_topics]
        return list(dict.fromkeys([current, *recent]))

    @writes
    def mark_private(self, db: Rows) -> None:
        """Note that the user takes this Telegram chat or topic to be private. It has no banner to correct."""
        db.change(conversations, conversations.c.id == current_conversation(db), saw_private=True)

    @writes
    def end_private(self, db: Rows, notice: Event, in_telegram: bool) -> bool:
        """Tell the others that were marked, or the user would go on confiding there. True if any."""
        marked = {row.topic for row in db.find(conversations, conversations.c.saw_private)}
        db.change(conversations, conversations.c.saw_private, saw_private=None)
        for topic in (others := marked - {topics.current.get()} if in_telegram else marked):
            post(db, [notice], topic)
        return bool(others)

    @writes
    def all(self, db: Rows, limit: int | None = None) -> list[Conversation]:
        """The most recently used first. The present one is always among them."""
        current, key, turn = current_conversation(db), conversations.c.id, messages.c.turn_id
        # The choice is made from the index alone, and only those that are chosen have their messages read.
        last_turns = dict(
            db.find(conversations, *_listed(), columns=[key, _of_first_message(turn, turn.desc())])
        )
        numbers = {conversation: number for number, conversation in enumerate(last_turns, 1)}
        others = [each for each, last in last_turns.items() if last is not None and each != current]
        chosen = [current, *sorted(others, key=last_turns.__getitem__, reverse=True)][:limit]
        opening = _of_first_message(sa.func.substr(messages.c.text, 1, 200), turn, messages.c.id)
        latest = _of_first_message(messages.c.created_at, turn.desc(), messages.c.id.desc())
        columns = [key, opening, sa.func.coalesce(latest, conversations.c.created_at)]
        found = [
            Conversation(numbers[row], text or "", time, row == current)
            for batch in batches(chosen)
            for row, text, time in db.find(conversations, key.in_(batch), columns=columns)
        ]
        return sorted(found, key=lambda conversation: conversation.last_active, reverse=True)
