"""`zapiski export`: all that is stored for one user, as JSON and Markdown."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from itertools import groupby
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from core.errors import Problem, file_errors
from memory.archive.messages import StoredMessage
from memory.events import LifeEvent
from memory.facts import Fact
from memory.people import all_people
from memory.sql import schema
from memory.sql.store import Rows, Store, reads

_TABLES = {table.info["export"]: table for table in schema.metadata.sorted_tables if table.info["export"]}
_BOOKKEEPING = {
    "user_id",
    "indexed",
    "epoch",
    "frozen",
    "cap_warnings",
    "trimmed_through",
    "saw_private",
    "import_key",
    "key",
    "entry_key",
    "stamp",
    "digest",
}
_MARKUP = re.compile(r"[\\`*_<\[#|~&$]")


class Export(Store):
    @reads
    def write(self, db: Rows, folder: Path, zone: ZoneInfo) -> int:
        """From one snapshot of the database. Returns the number of messages."""
        with file_errors(folder):
            if folder.exists() and any(folder.iterdir()):
                raise Problem("export_not_empty", folder=folder)
            (folder / "conversations").mkdir(parents=True)
            return _Writer(db, folder, zone).write()


def copy_sent(source: Path, folder: Path) -> None:
    """What the user sent, from their part of the data folder. Blocks."""
    for name, kept in (("books", "books"), ("files", "files/sent"), ("journal", "sent-journal")):
        if any((source / kept).glob("[!.]*")):
            hidden = shutil.ignore_patterns(".*")
            shutil.copytree(source / kept, folder / "sent" / name, symlinks=True, ignore=hidden)


class _Writer:
    def __init__(self, db: Rows, folder: Path, zone: ZoneInfo) -> None:
        self._db = db
        self._folder = folder
        self._zone = zone
        self._titles = {chat.id: chat.title for chat in db.scan(schema.conversations)}

    def write(self) -> int:
        db, messages = self._db, schema.messages
        for name, table in _TABLES.items():
            rows = [
                {k: v for k, v in row._asdict().items() if k not in _BOOKKEEPING} for row in db.scan(table)
            ]
            self._file(f"{name}.json", [self._json(rows, indent=2)])
        said = messages.c.position.is_not(None)
        self._file("messages.jsonl", map(self._message, db.scan(messages, said)))
        self._file("tool_steps.jsonl", map(self._message, db.scan(messages, ~said)))
        for chat in db.scan(schema.conversations):
            name = f"conversations/{chat.created_at.astimezone(self._zone).date()}-{chat.id}.md"
            self._file(
                name, self._conversation(chat, db.scan(messages, said, messages.c.conversation_id == chat.id))
            )
        self._file("memory.md", self._memory())
        entries = sorted(db.scan(schema.journal_entries), key=lambda row: row.day)  # some are backdated
        days = groupby(entries, lambda row: row.day)
        self._file(
            "journal.md", (f"## {day}\n\n" + "\n".join(_quoted(r.text) for r in rows) for day, rows in days)
        )
        return int(db.value(messages, sa.func.count(), said))

    def _file(self, name: str, lines: Iterable[str]) -> None:
        with (self._folder / name).open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)

    def _json(self, value: Any, indent: int | None = None) -> str:
        def dated(item: date) -> str:
            return (item.astimezone(self._zone) if isinstance(item, datetime) else item).isoformat()

        return json.dumps(value, ensure_ascii=False, indent=indent, default=dated)

    def _message(self, row: Any) -> str:
        """In the form that `zapiski import` reads."""
        forwarded = row.origin == "forwarded"
        role = "other" if forwarded else row.role
        fields = {"time": row.created_at, "speaker": row.speaker or role, "text": row.text, "role": role}
        extras = {
            "zapiski_key": row.key,
            "chat": self._titles[row.conversation_id],
            "forwarded": forwarded,
            "calls": row.calls,
            "call_id": row.call_id,
            "sources": row.sources,
        }
        place = {"id": row.id, "conversation": row.conversation_id, "turn": row.turn_id}
        return self._json(fields | place | {name: value for name, value in extras.items() if value})

    def _conversation(self, chat: Any, rows: Iterable[Any]) -> Iterator[str]:
        topic = f", in Telegram topic {chat.topic}" if chat.topic else ""
        yield f"# {_escaped(chat.title) or f'Conversation {chat.id}'}{topic}\n"
        for message in map(StoredMessage.of, rows):
            yield f"**{_escaped(message.who)}**, {message.time.astimezone(self._zone):%Y-%m-%d %H:%M}\n"
            yield _quoted(message.text)
        if chat.summary:
            yield f"## Summary of the earlier part\n\n{_quoted(chat.summary)}"

    def _memory(self) -> Iterator[str]:
        yield "# Facts\n"
        yield from (f"- {_escaped(str(Fact.of(row)))}" for row in self._db.scan(schema.facts))
        for title, promise in (("Events", False), ("Promises", True)):
            yield f"\n# {title}\n"
            rows = self._db.scan(schema.events, schema.events.c.promise == promise)
            yield from (f"- {_escaped(str(LifeEvent.of(row)))}" for row in rows)
        yield "\n# People\n"
        yield from (f"- {_escaped(str(person))}" for person in all_people(self._db))
        yield "\n# The assistant's notes, change by change\n"
        for row in self._db.scan(schema.notes):
            day = row.created_at.astimezone(self._zone).date()
            yield f"- {day}, note {row.number}: {_escaped(row.text or '(removed)')}"


def _escaped(text: str) -> str:
    """So that a Markdown viewer shows it as it was written, and loads nothing that it names."""
    return _MARKUP.sub(r"\\\g<0>", text)


def _quoted(text: str) -> str:
    return "".join(f"> {line}\n" for line in _escaped(text).splitlines())
