"""How a link in an answer is shown: as its words, and then its address, which alone can be clicked.

A model may have been talked into putting private words in an address, so no channel hides one.
"""

import re
from urllib.parse import unquote

_ESCAPED_LETTERS = re.compile(r"(?:%[89a-f][\da-f])+", re.IGNORECASE)


def readable(address: str) -> str:
    """With letters in place of their escapes, except in the host, which they could disguise."""
    *start, path = address.split("/", 3)
    if len(start) < 3:
        return address
    return "/".join([*start, _ESCAPED_LETTERS.sub(lambda m: _letters(m[0]), path)])


def _letters(escaped: str) -> str:
    text = unquote(escaped)
    return text if text.isalpha() else escaped


def is_spelled_out(words: str, address: str) -> bool:
    """Whether the link's words are its whole address already."""
    return any(
        form.removesuffix("/") == scheme + words.removesuffix("/")
        for form in (address, readable(address))
        for scheme in ("", "https://", "http://", "mailto:")
    )


def without_overrides(text: str) -> str:
    """These characters would show an address backwards. The length stays the same."""
    return re.sub("[\u202a-\u202e\u2066-\u2069]", "\u200b", text)
