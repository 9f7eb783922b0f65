"""Every message, whole, in its conversation."""

import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa

from core import clock
from core.citation import Citation
from core.messages import Message, Role, ToolCall
from memory import topics
from memory.guard import LARGE
from memory.sql.schema import conversations, erasures, messages, speakers, users
from memory.sql.store import Condition, Rows, Store, reads, writes

# "routine" is a request that was run on a schedule, and "outside" a tool's result with other people's text.
Origin = Literal["typed", "forwarded", "imported", "routine", "model", "tool", "outside"]
Speaker = Literal["user", "assistant", "other"]
MINING_TRIES = 3
ATTACHED = "[Attached "  # what follows it in a message is not the user's own words


def attached(label: str, text: str = "") -> str:
    """Something that came with a message, such as `attached("photo", description)`."""
    return f"{ATTACHED}{label}]\n{text}".strip()


@dataclass(frozen=True)
class StoredMessage:
    id: int
    conversation: int
    turn: int
    position: int | None
    time: datetime
    role: Speaker | Literal["tool"]
    origin: Origin
    speaker: str
    text: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    citations: tuple[Citation, ...] = ()  # loaded only for a page that shows the message

    @classmethod
    def of(cls, row: Any) -> "StoredMessage":
        calls = tuple(ToolCall(**call) for call in row.calls or ())
        place = (row.id, row.conversation_id, row.turn_id, row.position, row.created_at)
        return cls(*place, row.role, row.origin, row.speaker, row.text, calls, row.call_id)

    @property
    def is_answer(self) -> bool:
        return self.role == "assistant" and not self.calls

    @property
    def is_spoken(self) -> bool:
        """Part of the dialogue, as opposed to a tool call or its result."""
        return self.role == "user" or self.is_answer

    @property
    def is_outside(self) -> bool:
        """Whether it may hold other people's words, as a forward, an attachment or a long paste may."""
        pasted = self.role == "user" and (len(self.text) > LARGE or ATTACHED in self.text)
        return pasted or self.origin in ("forwarded", "imported", "outside")

    @property
    def own_words(self) -> str:
        return self.text.partition(ATTACHED)[0].rstrip()

    @property
    def who(self) -> str:
        if self.origin == "forwarded":
            return f"Forwarded from {self.speaker or 'someone'}"
        if self.origin == "routine":
            return "Routine"
        if self.speaker and self.role == "user":
            return f"{self.speaker} (user)"
        return self.speaker or self.role.title()


_FIELDS = "id conversation_id turn_id position created_at role origin speaker text call_id calls"
_COLUMNS = [messages.c[name] for name in _FIELDS.split()]


def _load(db: Rows, *where: Condition, order: Sequence[Any] | None = None) -> list[StoredMessage]:
    """Faster than `StoredMessage.of`, which looks columns up by name. A search reads hundreds of rows."""
    return [
        StoredMessage(*fields, tuple(ToolCall(**call) for call in calls) if calls else (), call_id)  # type: ignore[call-arg]
        for *fields, call_id, calls in db.find(messages, *where, columns=_COLUMNS, order=order)
    ]


def new_epoch() -> str:
    return uuid.uuid4().hex


def current_conversation(db: Rows) -> int:
    """The one that is open in the present topic."""
    return _opened(db) or new_conversation(db)


def _opened(db: Rows) -> int | None:
    if topics.current.get() is None:
        main: int | None = db.first(users).conversation_id
        return main
    return next(iter(db.ids(conversations, topics.here(conversations), conversations.c.open_in_topic)), None)


def new_conversation(db: Rows) -> int:
    conversation = db.add(conversations, epoch=new_epoch(), topic=topics.current.get())
    open_conversation(db, conversation)
    return conversation


def open_conversation(db: Rows, conversation: int) -> None:
    if topics.current.get() is None:
        db.change(users, conversation_id=conversation)
    else:
        db.change(conversations, topics.here(conversations), open_in_topic=conversations.c.id == conversation)


def next_position(db: Rows, conversation: int) -> int:
    last = db.value(messages, sa.func.max(messages.c.position), messages.c.conversation_id == conversation)
    return int(last or 0) + 1


def add_speakers(db: Rows, names: set[str]) -> None:
    if names := names - {""}:
        db.add_all(
            speakers, [{"name": name} for name in sorted(names - {row.name for row in db.find(speakers)})]
        )


def _begin_turn(
    db: Rows, text: str, origin: Origin, speaker: str, key: str | None, written_at: datetime | None
) -> StoredMessage:
    conversation = current_conversation(db)
    row = db.add(
        messages,
        conversation_id=conversation,
        created_at=written_at or clock.now(),
        turn_id=0,
        position=next_position(db, conversation),
        role="user",
        origin=origin,
        speaker=speaker,
        text=text,
        key=key or uuid.uuid4().hex,
        mining_tries=MINING_TRIES if origin == "typed" and not text.startswith("/") else 0,
        indexed=origin == "routine",  # the same words at each run would crowd recall
    )
    db.change(messages, messages.c.id == row, turn_id=row)
    add_speakers(db, {speaker})
    return StoredMessage.of(db.get(messages, row))


def _add_answer(db: Rows, turn: StoredMessage, text: str, sources: dict[str, Any] | None) -> int:
    return db.add(
        messages,
        conversation_id=turn.conversation,
        turn_id=turn.id,
        position=next_position(db, turn.conversation),
        role="assistant",
        origin="model",
        text=text,
        sources=sources,
        key=uuid.uuid4().hex,
    )


def add_routine_turn(db: Rows, request: str, answer: str) -> int:
    """A whole turn that the user did not begin, in the caller's transaction. Returns its id."""
    turn = _begin_turn(db, request, "routine", "", None, None)
    _add_answer(db, turn, answer, None)
    return turn.id


def drop_turn(db: Rows, message: int) -> None:
    """The user's message, with all that was said and fetched for it."""
    if first := db.get(messages, message):
        turn = (messages.c.conversation_id == first.conversation_id, messages.c.turn_id == first.id)
        _drop(db, first.conversation_id, db.ids(messages, *turn))


def _drop(db: Rows, conversation: int, ids: Collection[int]) -> None:
    db.remove(messages, messages.c.id.in_(ids))
    db.add_all(erasures, [{"kind": "message", "row_id": row} for row in ids])
    db.change(conversations, conversations.c.id == conversation, epoch=new_epoch())


def _latest(db: Rows, role: Role) -> Any:
    here = messages.c.conversation_id == (_opened(db) or 0)
    said = messages.c.position.is_not(None)
    return db.first(messages, here, said, messages.c.role == role, order=[messages.c.position.desc()])


class Archive(Store):
    @writes
    def begin_turn(
        self,
        db: Rows,
        text: str,
        origin: Origin = "typed",
        speaker: str = "",
        key: str | None = None,
        written_at: datetime | None = None,
    ) -> StoredMessage:
        """Store the user's message, unless one with this key is already here."""
        if key and (earlier := db.first(messages, messages.c.key == key)):
            return StoredMessage.of(earlier)
        return _begin_turn(db, text, origin, speaker, key, written_at)

    @writes
    def add_step(
        self, db: Rows, turn: StoredMessage, step: Sequence[Message], outside: Collection[str] = ()
    ) -> list[int]:
        """Store tool calls together with their results, so that neither is ever found alone."""
        origins = {m.call_id: "outside" if m.call_id in outside else "tool" for m in step if m.role == "tool"}
        return [
            db.add(
                messages,
                conversation_id=turn.conversation,
                turn_id=turn.id,
                role=message.role,
                origin=origins.get(message.call_id, "model"),
                text=message.text,
                calls=[vars(call) for call in message.calls] or None,
                call_id=message.call_id,
                indexed=True,  # nothing to index: it repeats what the journal and the books hold
            )
            for message in step
        ]

    @writes
    def add_answer(
        self, db: Rows, turn: StoredMessage, text: str, sources: dict[str, Any] | None = None
    ) -> int:
        return _add_answer(db, turn, text, sources)

    @writes
    def drop_answers(self, db: Rows, turn: StoredMessage, ids: Collection[int]) -> None:
        _drop(db, turn.conversation, ids)

    @writes
    def amend_results(self, db: Rows, old: str, new: str) -> None:
        """Reword the tool results of the latest turn."""
        if not (last := _latest(db, "user")):
            return
        turn = (messages.c.conversation_id == last.conversation_id, messages.c.turn_id == last.id)
        for row in db.find(messages, *turn, messages.c.role == "tool"):
            if old in row.text:
                db.change(messages, messages.c.id == row.id, text=row.text.replace(old, new))
                db.change(conversations, conversations.c.id == row.conversation_id, epoch=new_epoch())

    @reads
    def get(self, db: Rows, ids: Collection[int]) -> list[StoredMessage]:
        return _load(db, messages.c.id.in_(ids))

    @reads
    def with_key(self, db: Rows, key: str) -> StoredMessage | None:
        row = db.first(messages, messages.c.key == key)
        return StoredMessage.of(row) if row else None

    @reads
    def runs_before(self, db: Rows, message: StoredMessage, most: int) -> list[list[StoredMessage]]:
        """The turns in which this routine's request was answered, the latest first."""
        same = (messages.c.origin == "routine", messages.c.text == message.text, messages.c.id < message.id)
        turns = [
            _load(db, messages.c.conversation_id == row.conversation_id, messages.c.turn_id == row.id)
            for row in db.find(messages, *same, order=[messages.c.id.desc()], limit=most)
        ]
        return [turn for turn in turns if turn and turn[-1].is_answer]

    @reads
    def turn(self, db: Rows, first: StoredMessage) -> list[StoredMessage]:
        return _load(db, messages.c.conversation_id == first.conversation, messages.c.turn_id == first.id)

    @reads
    def latest(self, db: Rows, role: Role) -> StoredMessage | None:
        """The last thing that the user or the assistant said in the current conversation."""
        row = _latest(db, role)
        return StoredMessage.of(row) if row else None

    @reads
    def latest_sources(self, db: Rows) -> dict[str, list[Any]] | None:
        row = _latest(db, "assistant")
        return (row.sources or {}) if row else None

    @reads
    def at(self, db: Rows, positions: dict[int, set[int]]) -> list[StoredMessage]:
        """The messages at these positions of these conversations."""
        return [
            message
            for conversation, places in positions.items()
            for message in _load(
                db, messages.c.conversation_id == conversation, messages.c.position.in_(places), order=()
            )
        ]

    @reads
    def containing(self, db: Rows, parts: Collection[str]) -> list[StoredMessage]:
        """What people wrote, commands aside, that may hold one of these folded parts of words."""
        # SQLite knows the case of ASCII letters only, and «е» may have been written «ё».
        cases = {
            case.replace("е", "_").replace("Е", "_") for p in parts for case in (p, p.title(), p.upper())
        }
        holds = sa.or_(sa.false(), *(messages.c.text.ilike(f"%{case}%") for case in cases))
        written = (messages.c.role.in_(["user", "other"]), messages.c.origin != "routine")
        return _load(db, *written, ~messages.c.text.startswith("/"), holds)

    @reads
    def titles(self, db: Rows, ids: Collection[int]) -> dict[int, str]:
        """The names that imported chats came with."""
        return db.by_id(conversations.c.title, ids)

    @reads
    def speakers(self, db: Rows) -> list[str]:
        """The names that imported and forwarded messages came with."""
        return [row.name for row in db.find(speakers)]
