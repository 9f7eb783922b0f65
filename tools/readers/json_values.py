"""Reads a text that holds one JSON value or many, as JSON Lines does."""

import json
import re
from collections.abc import Iterator
from typing import Any

_GAP = re.compile(r"[\s,]*")


def json_values(text: str, **options: Any) -> Iterator[Any]:
    """`options` are those of `json.JSONDecoder`. A raw line break inside a string is allowed."""
    decoder, position = json.JSONDecoder(strict=False, **options), 0
    while (gap := _GAP.match(text, position)) and gap.end() < len(text):
        value, position = decoder.raw_decode(text, gap.end())
        yield value
