"""The product's own sentences. Each TOML file here maps a key to its `en` and `ru` wording."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "ru"]


@cache
def catalogue() -> dict[str, dict[str, str]]:
    texts: dict[str, dict[str, str]] = {}
    for path in Path(__file__).parent.glob("*.toml"):
        texts |= tomllib.loads(path.read_text(encoding="utf-8"))
    return texts


def say(key: str, language: Language, /, **values: object) -> str:
    worded = {name: v.say(language) if isinstance(v, Problem) else v for name, v in values.items()}
    return catalogue()[key][language].format(**worded)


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
        return str(self)

    def __str__(self) -> str:
        return self.say("en")
