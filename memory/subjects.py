"""What a text is about, by its words, and the subjects that the user has asked to be left alone."""

from dataclasses import dataclass
from typing import Any, get_args

from core.periods.time_words import mentions_time
from core.texts import Language, say
from memory.notes import current_notes, note_history
from memory.search.terms import stems, words
from memory.sql.store import Rows


def subject_words(text: str) -> set[str]:
    """Its stems, without numbers and words about time."""
    kept = (word for word in words(text) if not (word.isdecimal() or mentions_time(word)))
    return set(stems(" ".join(kept)))


def leave_alone_note(subject: str, language: Language) -> str:
    """It is a note, so that the models can apply it to other words for the same thing."""
    return say("note_leave_alone", language, subject=subject)


@dataclass(frozen=True)
class LeftAlone:
    subjects: list[set[str]]

    @classmethod
    def of(cls, db: Rows) -> "LeftAlone":
        openings = [leave_alone_note("", language) for language in get_args(Language)]
        notes = [note.text or "" for note in current_notes(note_history(db))]
        named = [note.removeprefix(each) for note in notes for each in openings if note.startswith(each)]
        return cls([found for subject in named if (found := subject_words(subject) or set(stems(subject)))])

    def covers(self, text: str) -> bool:
        said = set(stems(text)) if self.subjects else set()
        return any(subject <= said for subject in self.subjects)

    def covers_event(self, event: Any) -> bool:
        """A `LifeEvent` or its row, by the helper's wording and the user's own."""
        return self.covers(f"{event.text}\n{event.quote}")
