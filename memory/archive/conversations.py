"""A user's conversations. Each has its own window and summary, and they share all other memory."""

from dataclasses import dataclass
from datetime import datetime

from core.errors import Problem
from memory.archive.messages import current_conversation, new_epoch
from memory.sql.schema import conversations, messages, users
from memory.sql.store import Rows, Store, writes

_NOT_IMPORTED = conversations.c.import_key.is_(None)


@dataclass(frozen=True)
class Conversation:
    number: int  # among the user's own, from 1
    opening: str
    last_active: datetime
    current: bool


class Conversations(Store):
    @writes
    def start(self, db: Rows) -> None:
        if db.first(messages, messages.c.conversation_id == current_conversation(db), order=()):
            db.change(users, conversation_id=db.add(conversations, epoch=new_epoch()))

    @writes
    def switch(self, db: Rows, number: int) -> None:
        own = db.ids(conversations, _NOT_IMPORTED)
        if not 1 <= number <= len(own):
            raise Problem("chat_missing", number=number)
        db.change(users, conversation_id=own[number - 1])

    @writes
    def all(self, db: Rows) -> list[Conversation]:
        """The most recently used first."""
        current, found = current_conversation(db), []
        for number, conversation in enumerate(db.ids(conversations, _NOT_IMPORTED), 1):
            inside = messages.c.conversation_id == conversation
            first, last = (
                db.first(messages, inside, order=[o]) for o in (messages.c.turn_id, messages.c.turn_id.desc())
            )
            if first or conversation == current:
                active = last or db.get(conversations, conversation)
                found.append(
                    Conversation(
                        number, first.text[:200] if first else "", active.created_at, conversation == current
                    )
                )
        return sorted(found, key=lambda conversation: conversation.last_active, reverse=True)
