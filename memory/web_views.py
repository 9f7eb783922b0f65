"""Queries that only the web app needs: a conversation page by page, and its cards."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from core.citation import citations_in
from core.events import Event, from_json, to_json
from memory.archive.messages import StoredMessage, current_conversation
from memory.queues import notifications
from memory.removals import last_removal
from memory.sql.schema import messages, traces, users
from memory.sql.schema.web import web_cards
from memory.sql.store import Condition, Rows, Store, reads, writes

_MOST_CARDS = 100


@dataclass(frozen=True)
class View:
    """When this changes, what the chat page showed before must not be shown again."""

    conversation: int
    private: str  # the epoch of the private chat, if one is on
    last_forgotten: int

    def __str__(self) -> str:
        return f"{self.conversation}-{self.private}-{self.last_forgotten}"


@dataclass(frozen=True)
class WebCard:
    id: int
    time: datetime
    turn: int  # that made it, or 0
    announced: bool
    events: list[Event]


class WebViews(Store):
    async def view(self, private_epoch: str) -> View:
        """Open pages ask often, so only the first time takes the writer's lock."""
        view = await self._view(private_epoch)
        return view if view.conversation else replace(view, conversation=await self._first_conversation())

    @reads
    def _view(self, db: Rows, private_epoch: str) -> View:
        user = db.first(users)
        return View(user.conversation_id or 0, private_epoch if user.private else "", last_removal(db))

    @writes
    def _first_conversation(self, db: Rows) -> int:
        return current_conversation(db)

    @reads
    def said(self, db: Rows, conversation: int, before: int | None, limit: int) -> list[StoredMessage]:
        """The last messages before that position, oldest first, as the user saw them."""
        place = messages.c.position
        rows = db.find(
            messages,
            messages.c.conversation_id == conversation,
            place.is_not(None) if before is None else place < before,
            order=[place.desc()],
            limit=limit,
        )
        return [_shown(StoredMessage.of(row), row.sources) for row in reversed(rows)]

    @reads
    def as_shown(self, db: Rows, said: Sequence[StoredMessage]) -> list[StoredMessage]:
        """With the labels and the links that their quotations got."""
        sources = db.by_id(messages.c.sources, [message.id for message in said])
        return [_shown(message, sources.get(message.id)) for message in said]

    @reads
    def keyed(self, db: Rows, key: str) -> int:
        """The id of the message that was stored under this key, or 0."""
        return int(db.value(messages, sa.func.max(messages.c.id), messages.c.key == key) or 0)

    @reads
    def traced(self, db: Rows) -> dict[int, int]:
        """The latest trace of each turn that still has one."""
        return dict(db.find(traces, traces.c.message_id > 0, columns=[traces.c.message_id, traces.c.id]))

    @writes
    def add_card(self, db: Rows, conversation: int, message: int, events: Sequence[Event]) -> None:
        _add_card(db, conversation, message, events, announced=False)

    @writes
    def take_notifications(self, db: Rows) -> None:
        """They become cards in the same transaction, so a page that never arrives loses none."""
        for events, _ in notifications.take(db):
            _add_card(db, current_conversation(db), 0, events, announced=True)

    @reads
    def cards(
        self, db: Rows, conversation: int, since: datetime | None, until: datetime | None
    ) -> list[WebCard]:
        where = [web_cards.c.conversation_id == conversation]
        where += [web_cards.c.created_at >= since] if since else []
        where += [web_cards.c.created_at < until] if until else []
        return _cards(db, *where)

    @reads
    def notified_after(self, db: Rows, card: int) -> list[WebCard]:
        return _cards(db, web_cards.c.announced.is_(True), web_cards.c.id > card)

    @reads
    def last_card(self, db: Rows) -> int:
        return int(db.value(web_cards, sa.func.max(web_cards.c.id)) or 0)


def _shown(message: StoredMessage, sources: dict[str, Any] | None) -> StoredMessage:
    return replace(message, text=with_labels(message.text, sources), citations=citations_in(sources))


def with_labels(text: str, sources: dict[str, Any] | None) -> str:
    """An answer with the labels that its quotations got. Its sources keep each such paragraph as written
    and as shown, so /forget finds there whatever it finds in that paragraph, and removes the answer whole."""
    shown: dict[str, str] = dict((sources or {}).get("labelled", ()))
    paragraph = rf"(?m)^([ \t]*)({'|'.join(map(re.escape, shown))})(?=[ \t]*$)"
    return re.sub(paragraph, lambda found: found[1] + shown[found[2]], text) if shown else text


def _add_card(db: Rows, conversation: int, message: int, events: Sequence[Event], announced: bool) -> None:
    stored = [to_json(event) for event in events]
    db.add(web_cards, conversation_id=conversation, message_id=message, announced=announced, events=stored)


def _cards(db: Rows, *where: Condition) -> list[WebCard]:
    rows = db.find(web_cards, *where, order=[web_cards.c.id.desc()], limit=_MOST_CARDS)
    return [
        WebCard(r.id, r.created_at, r.message_id, r.announced, list(map(from_json, r.events)))
        for r in reversed(rows)
    ]
