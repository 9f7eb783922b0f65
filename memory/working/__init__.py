"""Working memory: a conversation's recent messages and the summary of those before them."""

import json
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace
from typing import Protocol

from memory.archive.messages import StoredMessage, current_conversation, new_epoch
from memory.sql.database import Database
from memory.sql.schema import conversations, messages, summaries
from memory.sql.store import Rows, Store, reads, writes

DRAFT = "window "  # and the conversation's id: the key of its draft summary


@dataclass(frozen=True)
class FrozenPrefix:
    """Which facts and notes the cached prefix shows, and how long the provider keeps it."""

    facts: list[int]
    last_fact: int
    last_note: int
    cache_1h: bool = False


@dataclass(frozen=True)
class Window:
    conversation: int
    epoch: str
    summary: str
    trimmed_through: int
    frozen: FrozenPrefix | None
    messages: list[StoredMessage]

    def turns(self) -> list[list[StoredMessage]]:
        turns: dict[int, list[StoredMessage]] = {}
        for message in self.messages:
            turns.setdefault(message.turn, []).append(message)
        return [turn for _, turn in sorted(turns.items())]


@dataclass(frozen=True)
class SummaryDraft:
    """A summary that is ready to take the place of the window's first messages."""

    messages: list[int]
    summary: str


class Cache(Protocol):
    """Holds each user's lock, and the window that they used last, which can be rebuilt from SQL."""

    async def get(self, user: int) -> Window | None: ...

    async def put(self, user: int, window: Window) -> None: ...

    async def drop(self, user: int) -> None: ...

    def lock(self, user: int) -> AbstractAsyncContextManager[None]:
        """One turn at a time for a user, across processes."""

    async def close(self) -> None: ...


class Working(Store):
    def __init__(self, database: Database, user: int, cache: Cache) -> None:
        super().__init__(database, user)
        self._cache = cache

    def lock(self) -> AbstractAsyncContextManager[None]:
        return self._cache.lock(self.user)

    async def window(self, conversation: int) -> Window:
        cached = await self._cache.get(self.user)
        window = await self._bring_up_to_date(conversation, cached)
        if window != cached:
            await self._cache.put(self.user, window)
        return window

    async def drop_cached(self) -> None:
        await self._cache.drop(self.user)

    @writes
    def conversation(self, db: Rows) -> int:
        return current_conversation(db)

    @reads
    def _bring_up_to_date(self, db: Rows, conversation: int, cached: Window | None) -> Window:
        row = db.get(conversations, conversation)
        # /forget and a restore give all conversations the same epoch.
        if cached is None or (cached.conversation, cached.epoch) != (conversation, row.epoch):
            frozen = FrozenPrefix(**row.frozen) if row.frozen else None
            cached = Window(conversation, row.epoch, row.summary, row.trimmed_through, frozen, [])
        new = db.find(
            messages,
            messages.c.conversation_id == conversation,
            messages.c.turn_id >= row.window_start,
            messages.c.id > (cached.messages[-1].id if cached.messages else 0),
        )
        return replace(cached, messages=[*cached.messages, *map(StoredMessage.of, new)])

    @writes
    def freeze(self, db: Rows, conversation: int, frozen: FrozenPrefix, trimmed_through: int) -> None:
        """Start a new cached prefix."""
        values = {"frozen": vars(frozen), "trimmed_through": trimmed_through, "epoch": new_epoch()}
        db.change(conversations, conversations.c.id == conversation, **values)

    @writes
    def evict(self, db: Rows, window: Window, leaving: Sequence[StoredMessage], summary: str) -> None:
        """Put the summary in place of these turns, unless what it was made from has since changed."""
        if _unchanged(db, window, [message.id for message in leaving]):
            db.remove(summaries, summaries.c.key == _draft_key(window))
            db.change(
                conversations,
                conversations.c.id == window.conversation,
                summary=summary,
                window_start=leaving[-1].turn + 1,
                frozen=None,
                epoch=new_epoch(),
            )

    @reads
    def draft(self, db: Rows, window: Window) -> SummaryDraft | None:
        row = db.first(summaries, summaries.c.key == _draft_key(window))
        return SummaryDraft(**json.loads(row.text)) if row else None

    @writes
    def keep_draft(self, db: Rows, window: Window, draft: SummaryDraft) -> None:
        """The draft shares a table with the chunk cache."""
        if _unchanged(db, window, draft.messages):
            db.remove(summaries, summaries.c.key == _draft_key(window))
            db.add(summaries, key=_draft_key(window), text=json.dumps(vars(draft), ensure_ascii=False))


def _draft_key(window: Window) -> str:
    return f"{DRAFT}{window.conversation}"


def _unchanged(db: Rows, window: Window, ids: list[int]) -> bool:
    texts = {(message.id, message.text) for message in window.messages}  # /forget may have cut a sentence
    found = texts.intersection(db.by_id(messages.c.text, ids).items())
    row = db.get(conversations, window.conversation)
    return len(found) == len(ids) and row is not None and row.summary == window.summary
