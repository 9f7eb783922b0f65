"""Who asked for a change, so that asking again after a crash changes nothing."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime

from core import clock
from core.errors import Problem
from memory.search.terms import words
from tools.planner.grammar import TimePhrase
from tools.planner.lexer import LONGEST_TEXT


@dataclass(frozen=True)
class ChangeRequest:
    name: str | None = None  # the same each time that it is delivered or retried
    message: int | None = None
    outside: bool = False  # its text may not be the user's own
    time: datetime = field(default_factory=lambda: clock.now())  # "in 20 minutes" counts from here
    agreed: bool = False  # the user has said yes to it

    def needs_yes(self, phrase: TimePhrase) -> bool:
        """A repeat is a standing instruction, which outside text must not be able to give."""
        return self.outside and bool(phrase.every) and not self.agreed

    def key(self, *what: object) -> str | None:
        return self.name and hashlib.sha256(repr((self.name, what)).encode()).hexdigest()


def gist(text: str) -> object:
    """The same for two spellings of one text."""
    return words(text) or text


def checked(text: str) -> str:
    text = text.strip()
    if not text:
        raise Problem("plan_no_text")
    if len(text) > LONGEST_TEXT:
        raise Problem("plan_too_long", limit=LONGEST_TEXT)
    return text
