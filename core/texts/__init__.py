"""The product's own sentences. Each TOML file here maps a key to its `en` and `ru` wording."""

import re
import tomllib
from contextvars import Context, ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "ru"]

# Set by every task that works for one user, so that no caller of `say` has to remember who will read it.
for_guest = ContextVar("for_guest", default=False)
# What marks a sentence as the owner's: a setting, a command for the shell, or a place on the server.
_ABOUT_THE_SERVER = re.compile(
    r"ZAPISKI_|_API_KEY|_BOT_TOKEN|\bzapiski [a-z]|\bpip |\{(?:path|folder|setting|vendor|model)\}"
)


@cache
def catalogue() -> dict[str, dict[str, str]]:
    texts: dict[str, dict[str, str]] = {}
    for path in Path(__file__).parent.glob("*.toml"):
        texts |= tomllib.loads(path.read_text(encoding="utf-8"))
    return texts


def say(key: str, language: Language, /, **values: object) -> str:
    if for_guest.get():
        key = _guest_key(key)
    worded = {name: v.say(language) if isinstance(v, Problem) else v for name, v in values.items()}
    return catalogue()[key][language].format(**worded)


def _guest_key(key: str) -> str:
    """A guest gets the sentence in guests.toml, if there is one, and never one about the server."""
    if (own := f"guest_{key}") in catalogue():
        return own
    return "ask_the_owner" if _ABOUT_THE_SERVER.search(catalogue()[key]["en"]) else key


def language_of(text: str) -> Language | None:
    """The language of a text by its alphabet, or None when it has no words."""
    sample = text[:2000]
    russian = len(re.findall(r"[а-яё]{2,}", sample, re.IGNORECASE))
    english = len(re.findall(r"[a-z]{2,}", sample, re.IGNORECASE))
    if not russian and not english:
        return None
    # Russian writers borrow Latin names and links far more often than the reverse.
    return "ru" if russian * 2 >= english else "en"


class Problem(Exception):
    """An expected failure that the user is told about in one sentence, in their language."""

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = values

    def say(self, language: Language) -> str:
        return say(self.key, language, **self.values)

    def for_log(self) -> str:
        """In full, since the log is the owner's."""
        return Context().run(str, self)

    def __str__(self) -> str:
        return self.say("en")
