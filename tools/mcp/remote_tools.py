"""The tools that a server offers and what they return, cut down to what a model needs to see."""

import json
import re
from dataclasses import dataclass
from typing import Any

from core import tokens
from core.prompts import paragraphs
from memory.search.pieces import spans
from memory.search.terms import best_matches
from tools.text import one_line

_SEARCHED = 400_000  # characters of a long result
_LONGEST_SCHEMA = 1200  # tokens
_MOST_SHOWN = 6
_NOISE = ("title", "$schema")


@dataclass(frozen=True)
class RemoteTool:
    name: str
    description: str
    schema: dict[str, Any]
    read_only: bool

    def missing(self, arguments: dict[str, Any]) -> list[str]:
        required = self.schema.get("required")
        return [str(n) for n in required if str(n) not in arguments] if isinstance(required, list) else []

    def __str__(self) -> str:
        for length in (300, 80, 0):  # a large schema loses its descriptions before its fields
            schema = json.dumps(_lean(self.schema, length), ensure_ascii=False, separators=(",", ":"))
            schema = schema[:20_000]
            if tokens.count(schema) <= _LONGEST_SCHEMA:
                break
        mark = "" if self.read_only else " (needs confirmation)"
        return f"{self.name}{mark}: {one_line(self.description, 600)}\n{tokens.clip(schema, _LONGEST_SCHEMA)}"


@dataclass(frozen=True)
class RemoteResult:
    text: str
    failed: bool = False


def _lean(schema: Any, length: int) -> Any:
    if isinstance(schema, list):
        return [_lean(part, length) for part in schema]
    if not isinstance(schema, dict):
        return schema
    lean = {}
    for key, value in schema.items():  # a field that is itself named "title" holds an object, not a string
        if not isinstance(value, str):
            lean[key] = _lean(value, length)
        elif key == "description":
            lean |= {key: one_line(value, length)} if length else {}
        elif key not in _NOISE:
            lean[key] = value
    return lean


def choose(tools: list[RemoteTool], query: str, limit: int) -> str:
    """The tools that best match, in full, and then the names of the others. In about `limit` tokens."""
    if not tools:
        return "It has no tools."
    about = [f"{_apart(tool.name)} " * 3 + tool.description[:1000] for tool in tools]
    named = [n for n, tool in enumerate(tools) if tool.name in query.replace(",", " ").split()]
    best = list(dict.fromkeys([*named, *best_matches(_apart(query), about, _MOST_SHOWN)]))
    if len(tools) <= _MOST_SHOWN:
        best = list(dict.fromkeys([*best, *range(len(tools))]))
    texts = [str(tools[n]) for n in best[:_MOST_SHOWN]]
    shown = tokens.take(texts, limit * 2 // 3) or texts[:1]
    others = [tool.name for n, tool in enumerate(tools) if n not in best[: len(shown)]]
    names = tokens.take(others, limit // 3)
    more = f" and {len(others) - len(names)} more" if len(names) < len(others) else ""
    rest = f"Other tools (search by name for their arguments): {', '.join(names)}{more}" if others else ""
    return paragraphs(*shown, rest)


def _apart(name: str) -> str:
    return re.sub(r"[_./:-]|(?<=[a-z])(?=[A-Z])", " ", name)


def shortened(text: str, question: str, limit: int) -> str:
    """The text if it fits; else its beginning, and the later passages that are nearest to the question."""
    if len(text) <= limit * 10 and tokens.count(text) <= limit:
        return text
    head = tokens.clip(text[: limit * 10], limit // 2)
    rest = text[len(head) - 2 : _SEARCHED]
    pieces = [rest[start:end].strip() for start, end in spans(rest)]
    best = best_matches(question, pieces, 8)
    best = best[: len(tokens.take([pieces[n] for n in best], limit // 2 - 60))]
    parts = (
        [head, *(f"{pieces[n]} …" for n in sorted(best))]
        if best
        else [tokens.clip(text[: limit * 10], limit - 30)]
    )
    return paragraphs(*parts, f"[Only parts of {len(text):,} characters are shown.]")
