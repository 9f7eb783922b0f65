"""Stores messages from other programs. Each has a key, so none is stored twice."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from memory.archive.messages import MINING_TRIES, Speaker, add_speakers, new_epoch, next_position
from memory.search.backlog import reindex
from memory.search.terms import fold
from memory.sql.schema import conversations, forgotten, messages
from memory.sql.store import Rows, Store, reads, writes

NOT_ASKED = -1  # in mining_tries: the user's own words, which they have not asked to have mined


@dataclass(frozen=True)
class ImportedMessage:
    chat: str  # the same for all the messages of one conversation
    time: datetime
    role: Speaker
    speaker: str
    text: str
    forwarded: bool = False
    title: str = ""  # of the chat
    given_key: str = ""  # from the source's own id, which outlasts an edit or a renamed contact
    repeat: int = 0  # how many just like it came before it in the file
    edited: datetime | None = None
    raw_text: str = ""  # with the markup that `text` is rid of; earlier releases stored and hashed this

    @property
    def key(self) -> str:
        return self.given_key or text_hash(
            f"{self.time.timestamp():.0f} {self.repeat} {self.speaker} {self.raw_text or self.text}"
        )

    @property
    def marks(self) -> set[str]:
        """By which it is known to have been forgotten under another key."""
        marks = {text_hash(text) for text in {self.text, self.raw_text or self.text}}
        # Telegram's two formats share no key, but both have the time to the second.
        return marks | {time_mark(self.time, self.text)} if self.chat.startswith("telegram ") else marks


def text_hash(text: str) -> str:
    return hashlib.sha256(fold(text).encode()).hexdigest()


def time_mark(time: datetime, text: str) -> str:
    """For a text so short that it could be guessed from its hash."""
    return text_hash(f"at {time.timestamp():.0f} length {len(fold(text))}")


class Added(NamedTuple):
    new: int
    forgotten: int  # left out, because the user has had them forgotten
    edited: int


class Imports(Store):
    @writes
    def add(self, db: Rows, records: Sequence[ImportedMessage], user_named: bool = False) -> Added:
        keyed = [(record, record.key, record.marks) for record in records]
        keys = [key for _, key, _ in keyed]
        marks = keys + [mark for *_, hashes in keyed for mark in hashes]
        gone = {row.digest for row in db.find(forgotten, forgotten.c.digest.in_(marks), order=())}
        rows = db.find(messages, messages.c.key.in_(keys), order=())
        stored = {row.key: row for row in rows}
        known = set(stored)
        # A message that has lost a sentence to /forget must not get it back.
        edits = [
            (record, stored[key])
            for record, key, hashes in keyed
            if key in known and not gone & {key, *hashes}
        ]
        edited = sum(_follow_edit(db, record, row) for record, row in edits)
        # A later import may be the first to say which speaker is the user.
        mine = [key for record, key, _ in keyed if record.role == "user" and key in known]
        db.change(
            messages,
            messages.c.key.in_(mine),
            messages.c.role == "other",
            role="user",
            mining_tries=NOT_ASKED,
        )
        if user_named:  # and it may correct an earlier guess
            others = [key for record, key, _ in keyed if record.role == "other" and key in known]
            db.change(
                messages,
                messages.c.key.in_(others),
                messages.c.origin == "imported",
                role="other",
                mining_tries=0,
            )
        chats: dict[str, list[tuple[ImportedMessage, str]]] = {}
        left_out = 0
        for record, key, hashes in keyed:
            if key not in known and gone & {key, *hashes}:
                left_out += 1
            elif key not in known:
                known.add(key)
                chats.setdefault(record.chat, []).append((record, key))
        for chat, new in chats.items():
            new[:] = _without_twins(db, text_hash(chat), new)
            if new:
                _append(db, text_hash(chat), new)
        return Added(sum(map(len, chats.values())), left_out, edited)

    @reads
    def unmined(self, db: Rows) -> tuple[int, int]:
        """The user's imported messages that have not been mined for facts: how many, and their length."""
        length = sa.func.sum(sa.func.char_length(messages.c.text))
        ((count, characters),) = db.find(
            messages, messages.c.mining_tries == NOT_ASKED, columns=[sa.func.count(), length], order=()
        )
        return count, int(characters or 0)

    @writes
    def allow_mining(self, db: Rows, key: str | None = None) -> None:
        """Let facts be drawn from the imported message with this key, or from all of them."""
        which = [messages.c.key == key] if key else []
        db.change(messages, messages.c.mining_tries == NOT_ASKED, *which, mining_tries=MINING_TRIES)


def _follow_edit(db: Rows, record: ImportedMessage, row: Any) -> bool:
    """True if the record's wording has replaced the stored one. That of an older export does not."""
    is_older = row.edited_at and (not record.edited or record.edited < row.edited_at)
    if row.origin not in ("imported", "forwarded") or is_older or fold(record.text) == fold(row.text):
        return False
    mining = NOT_ASKED if row.role == "user" else 0
    db.change(
        messages, messages.c.id == row.id, text=record.text, edited_at=record.edited, mining_tries=mining
    )
    reindex(db, "message", row.id)
    return True


def _without_twins(
    db: Rows, chat: str, records: list[tuple[ImportedMessage, str]]
) -> list[tuple[ImportedMessage, str]]:
    """One chat may come in two forms, such as Telegram's JSON and HTML, whose keys have nothing in common."""
    title = records[0][0].title
    named = (conversations.c.title == title, conversations.c.import_key != chat)
    if not title or not (twins := [row.id for row in db.find(conversations, *named)]):
        return records
    at_those_times = messages.c.created_at.in_({record.time for record, _ in records})
    rows = db.find(messages, messages.c.conversation_id.in_(twins), at_those_times, order=())
    stored = {(row.created_at, fold(row.text)) for row in rows}
    return [(record, key) for record, key in records if (record.time, fold(record.text)) not in stored]


def _append(db: Rows, chat: str, records: list[tuple[ImportedMessage, str]]) -> None:
    row = db.first(conversations, conversations.c.import_key == chat)
    started = records[0][0].time
    conversation = (
        row.id
        if row
        else db.add(
            conversations, import_key=chat, epoch=new_epoch(), created_at=started, title=records[0][0].title
        )
    )
    add_speakers(db, {record.speaker for record, _ in records})
    rows = [
        {
            "conversation_id": conversation,
            "turn_id": 0,
            "position": position,
            "created_at": record.time,
            "role": record.role,
            "origin": "forwarded" if record.forwarded else "imported",
            "speaker": record.speaker,
            "text": record.text,
            "key": key,
            "edited_at": record.edited,
            "mining_tries": NOT_ASKED if record.role == "user" else 0,
        }
        for position, (record, key) in enumerate(records, next_position(db, conversation))
    ]
    db.add_all(messages, rows)
    # Each is a turn by itself, since a messenger chat has no questions and answers.
    db.change(
        messages, messages.c.conversation_id == conversation, messages.c.turn_id == 0, turn_id=messages.c.id
    )
