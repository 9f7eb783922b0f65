"""Where a turn is kept: in the archive, or for a private chat in this process's memory alone."""

import uuid
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, Protocol

from core.errors import NotStored
from core.events import File
from core.messages import Message
from core.trace import Step
from memory.archive.messages import Origin, StoredMessage, new_epoch
from memory.layers import Memory
from memory.web_views import WebViews

# What an answer drew on ("messages", "facts", "other"), and its quotations ("labelled", "cited").
Sources = dict[str, list[Any]]
_PRIVATE_MESSAGES = 60


class ConversationStore(Protocol):
    persistent: bool
    unstored: list[Message]  # the history that the window does not hold
    replaced: Sequence[int] = ()  # the answer that `reopen` has set aside

    async def begin_turn(
        self, text: str, origin: Origin, speaker: str, key: str | None, time: datetime
    ) -> StoredMessage: ...

    async def steps(self, turn: StoredMessage) -> list[StoredMessage]:
        """What an earlier try at this turn got done."""

    async def add_step(
        self, turn: StoredMessage, step: Sequence[Message], outside: Collection[str]
    ) -> list[int | None]:
        """Tool calls and results, with the ids of the calls that brought outside text. Returns their rows."""

    async def add_answer(self, turn: StoredMessage, exchange: Sequence[Message], sources: Sources) -> None:
        """`exchange` is the whole turn as the model saw it, and ends with the answer."""

    async def add_files(self, turn: StoredMessage | None, files: list[File]) -> None:
        """So that the web app can show them, and /forget can find them."""

    async def add_trace(self, turn: StoredMessage | None, trace: list[Step]) -> None: ...

    async def delivered(self, key: str | None) -> StoredMessage | None:
        """The message, if the channel has handed it over before."""

    async def last_question(self) -> StoredMessage | None: ...

    async def question(self, number: int) -> StoredMessage | None:
        """The user's message with this id, in whichever conversation."""

    async def reopen(self) -> StoredMessage | None:
        """The last question, to be answered afresh. What is added to its turn replaces the old answer."""

    async def last_sources(self) -> Sources | None: ...

    async def propose(self, kind: str, details: dict[str, Any]) -> int:
        """A confirmation whose details hold words of this conversation."""

    def require_storage(self, key: str = "private_note") -> None:
        """Raises NotStored, with this text, in a private chat."""


class StoredConversation(ConversationStore):
    persistent = True

    def __init__(self, memory: Memory) -> None:
        self._memory, self._archive = memory, memory.archive
        self.unstored = []

    async def begin_turn(
        self, text: str, origin: Origin, speaker: str, key: str | None, time: datetime
    ) -> StoredMessage:
        return await self._archive.begin_turn(text, origin, speaker, key, time)

    async def steps(self, turn: StoredMessage) -> list[StoredMessage]:
        return [m for m in (await self._archive.turn(turn))[1:] if m.id not in self.replaced]

    async def add_step(
        self, turn: StoredMessage, step: Sequence[Message], outside: Collection[str]
    ) -> list[int | None]:
        await self._drop_old_answer(turn)
        return [*await self._archive.add_step(turn, step, outside)]

    async def add_answer(self, turn: StoredMessage, exchange: Sequence[Message], sources: Sources) -> None:
        await self._drop_old_answer(turn)
        await self._archive.add_answer(turn, exchange[-1].text, sources)

    async def _drop_old_answer(self, turn: StoredMessage) -> None:
        """Only now, so that a failed try leaves it in place."""
        if self.replaced:
            await self._archive.drop_answers(turn, self.replaced)
            self.replaced = ()

    async def add_files(self, turn: StoredMessage | None, files: list[File]) -> None:
        memory, message = self._memory, turn.id if turn else 0
        if files:
            conversation = turn.conversation if turn else await memory.working.conversation()
            await WebViews(memory.database, memory.user).add_card(conversation, message, files)

    async def add_trace(self, turn: StoredMessage | None, trace: list[Step]) -> None:
        if trace:
            await self._memory.traces.add(turn.id if turn else 0, trace)

    async def delivered(self, key: str | None) -> StoredMessage | None:
        return await self._archive.with_key(key) if key else None

    async def last_question(self) -> StoredMessage | None:
        return await self._archive.latest("user")

    async def question(self, number: int) -> StoredMessage | None:
        found = await self._archive.get([number])
        return next((m for m in found if m.role == "user" and m.origin != "imported"), None)

    async def reopen(self) -> StoredMessage | None:
        question = await self.last_question()
        if question is None or question.origin == "imported":
            return None
        self.replaced = [message.id for message in await self.steps(question) if message.is_answer]
        return question

    async def last_sources(self) -> Sources | None:
        return await self._archive.latest_sources()

    async def propose(self, kind: str, details: dict[str, Any]) -> int:
        return await self._memory.confirmations.propose(kind, details)

    def require_storage(self, key: str = "private_note") -> None:
        pass


class PrivateConversation(ConversationStore):
    persistent = False

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self.clear()

    def clear(self) -> None:
        self.epoch = new_epoch()  # tells one private chat from the next
        self.unstored = []
        self._running: list[StoredMessage] = []
        self.proposed: dict[str, tuple[str, dict[str, Any]]] = {}
        self._sources: Sources | None = None
        self.quotations: Sources = {"labelled": [], "cited": []}  # of all its answers
        self._answered: tuple[StoredMessage, int] | None = None  # with the length of its exchange

    async def begin_turn(
        self, text: str, origin: Origin, speaker: str, key: str | None, time: datetime
    ) -> StoredMessage:
        conversation = await self._memory.working.conversation()
        self._running.append(StoredMessage(0, conversation, 0, None, time, "user", origin, speaker, text))
        return self._running[-1]

    async def steps(self, turn: StoredMessage) -> list[StoredMessage]:
        return []

    async def add_step(
        self, turn: StoredMessage, step: Sequence[Message], outside: Collection[str]
    ) -> list[int | None]:
        return [None] * len(step)

    async def add_answer(self, turn: StoredMessage, exchange: Sequence[Message], sources: Sources) -> None:
        if turn not in self._running:  # its private chat has ended, and the next must not inherit it
            return
        self._running.remove(turn)
        self._sources, self._answered = sources, (turn, len(exchange))
        for kind, known in self.quotations.items():
            known += sources.get(kind, [])
        self.unstored += exchange
        if len(self.unstored) > _PRIVATE_MESSAGES:
            starts = [n for n, message in enumerate(self.unstored) if message.role == "user"]
            del self.unstored[: starts[len(starts) // 2]]

    async def add_files(self, turn: StoredMessage | None, files: list[File]) -> None:
        pass

    async def add_trace(self, turn: StoredMessage | None, trace: list[Step]) -> None:
        pass

    async def delivered(self, key: str | None) -> None:
        return None

    async def last_question(self) -> None:
        return None

    async def question(self, number: int) -> None:
        raise NotStored("private_retry")

    async def reopen(self) -> StoredMessage | None:
        if self._answered is None:
            return None
        (question, length), self._answered = self._answered, None
        del self.unstored[-length:]
        self._running.append(question)
        return question

    async def last_sources(self) -> Sources | None:
        return self._sources

    async def propose(self, kind: str, details: dict[str, Any]) -> int:
        """The details stay in memory, and the stored confirmation only points to them."""
        self.proposed[key := uuid.uuid4().hex] = (kind, details)
        return await self._memory.confirmations.propose("private_call", {"key": key})

    def require_storage(self, key: str = "private_note") -> None:
        raise NotStored(key)
