"""The product's own sentences. A feature's texts.toml maps a key to its `en` and `ru` wording."""

import re
import tomllib
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

Language = Literal["en", "ru"]

_PACKAGES = ("assistant", "helper", "tools", "memory", "core")
# Set by every task that works for one user, so that no caller of `say` has to remember who will read it.
for_guest = ContextVar("for_guest", default=False)
# Set for what a web page's form sends. A page has buttons, so `on_page_KEY` names no command or number.
for_page = ContextVar("for_page", default=False)
# What marks a sentence as the owner's: a setting, a command for the shell, or a place on the server.
_ABOUT_THE_SERVER = re.compile(
    r"ZAPISKI_|_API_KEY|_BOT_TOKEN|\bzapiski [a-z]|\bpip |\{(?:path|folder|setting|vendor|model)\}"
)


@runtime_checkable
class _Sentence(Protocol):
    """A value that is itself worded in the reader's language, such as a Problem."""

    def say(self, language: Language) -> str: ...


def text_files() -> list[Path]:
    root = Path(__file__).parent.parent
    return [path for package in _PACKAGES for path in (root / package).rglob("texts.toml")]


@cache
def catalogue() -> dict[str, dict[str, str]]:
    texts: dict[str, dict[str, str]] = {}
    for path in text_files():
        texts |= tomllib.loads(path.read_text(encoding="utf-8"))
    return texts


def say(key: str, language: Language, /, **values: object) -> str:
    if for_guest.get():
        key = _guest_key(key)
    if for_page.get() and f"on_page_{key}" in catalogue():
        key = f"on_page_{key}"
    worded = {name: v.say(language) if isinstance(v, _Sentence) else v for name, v in values.items()}
    return catalogue()[key][language].format(**worded)


def _guest_key(key: str) -> str:
    """A guest gets the sentence under `guest_KEY`, if there is one, and never one about the server."""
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


def language_of_app(code: str | None) -> Language:
    """From a tag such as ru-RU, or a browser's list of them."""
    return "ru" if re.match(r"ru\b", code or "", re.IGNORECASE) else "en"
