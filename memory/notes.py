"""The notes that the assistant writes for itself. Every change is a new version."""

from dataclasses import dataclass, replace
from datetime import datetime

from core import tokens
from core.errors import Problem
from memory.sql.schema import notes
from memory.sql.store import Rows, Store, reads, writes

NOTE_CHARACTERS = 400
ALL_NOTES_TOKENS = 800


@dataclass(frozen=True)
class Version:
    id: int
    number: int
    text: str | None  # None: the note was removed
    time: datetime
    changed: bool = True  # False in the reply to a change that left the note as it was

    def __str__(self) -> str:
        return f"{self.number}. {self.text}"


def current_notes(history: list[Version]) -> list[Version]:
    """The notes in force after these versions."""
    latest = {version.number: version for version in history}
    return [version for _, version in sorted(latest.items()) if version.text]


class Notes(Store):
    @reads
    def history(self, db: Rows) -> list[Version]:
        return note_history(db)

    @writes
    def write(self, db: Rows, number: int | None, text: str, message_id: int | None = None) -> Version:
        """Add a note (no number), replace one, or remove one (no text)."""
        history = note_history(db)
        text = " ".join(text.split())
        current = current_notes(history)
        if number is None and not text:
            raise Problem("note_empty")
        if number is not None and all(note.number != number for note in current):
            raise Problem("note_missing", number=number)
        if len(text) > NOTE_CHARACTERS:
            raise Problem("note_too_long", limit=NOTE_CHARACTERS)
        if same := next((n for n in current if n.text == text and number in (None, n.number)), None):
            return replace(same, changed=False)
        number = number or max((version.number for version in history), default=0) + 1
        return _add(db, number, text, message_id)

    @writes
    def undo(self, db: Rows, change: int | None) -> Version:
        """Put a note back as it was before that change, or before the latest."""
        history = note_history(db)
        undone = next((version for version in reversed(history) if change in (None, version.id)), None)
        if undone is None:
            raise Problem("note_no_change")
        before = [
            version for version in history if version.number == undone.number and version.id < undone.id
        ]
        text = before[-1].text if before else None
        latest = [version for version in history if version.number == undone.number][-1]
        if latest.text == text:
            return replace(latest, changed=False)
        return _add(db, undone.number, text or "", None)


def _add(db: Rows, number: int, text: str, message_id: int | None) -> Version:
    current = current_notes(note_history(db))
    others = sum(tokens.count(str(note)) for note in current if note.number != number)
    if text and others + tokens.count(text) > ALL_NOTES_TOKENS:
        raise Problem("notes_full")
    db.add(notes, number=number, text=text or None, message_id=message_id)
    return note_history(db)[-1]


def note_history(db: Rows) -> list[Version]:
    return [Version(row.id, row.number, row.text, row.created_at) for row in db.find(notes)]
