"""Fits a request to its budget. The originals stay whole in the archive."""

import re
from dataclasses import replace

from core.errors import ContextOverflow
from core.messages import Message, Request

HEAD, TAIL = 2000, 3000
LARGE = 8000
_SHORTEST = 300  # below this, trimming saves less than its marker costs


def trim_text(text: str, message_id: int | None = None, head: int = HEAD, tail: int = TAIL) -> str:
    missing = len(text) - head - tail
    if missing <= 0:
        return text
    hint = f"; the helper can search or read all of it as message {message_id}" if message_id else ""
    return f"{text[:head]}\n\n[… {missing:,} characters left out{hint} …]\n\n{text[-tail:]}"


def is_trimmed(text: str) -> bool:
    return bool(re.search(r"\n\[… [\d,]+ characters left out", text))


def trim_if_large(text: str, message_id: int | None = None) -> str:
    return trim_text(text, message_id) if len(text) > LARGE else text


def fit(request: Request, budget: int) -> Request:
    """Trim the largest messages, then drop the oldest turns, and last squeeze the turn in progress."""
    messages = list(request.messages)
    room = budget - replace(request, messages=()).size()
    sizes = [message.size() for message in messages]
    originals = [message.text for message in messages]

    def trim_largest(longer_than: int, head: int, tail: int) -> None:
        for n in sorted(range(len(messages)), key=lambda n: -sizes[n]):
            if sum(sizes) > room and len(messages[n].text) > longer_than:
                text = trim_text(originals[n], messages[n].id, head, tail)
                messages[n] = replace(messages[n], text=text, native=None)
                sizes[n] = messages[n].size()

    def drop(start: int, end: int) -> None:
        del messages[start:end], sizes[start:end], originals[start:end]

    trim_largest(LARGE, HEAD, TAIL)
    # A turn starts at a user message, so a tool call and its result go together.
    while sum(sizes) > room and (next_turn := _next(messages, "user", after=0)):
        drop(0, next_turn)
    head, tail = HEAD, TAIL
    while sum(sizes) > room and head + tail > _SHORTEST:
        trim_largest(head + tail + _SHORTEST, head, tail)
        head, tail = head // 2, tail // 2
    while sum(sizes) > room and (next_step := _next(messages, "assistant", after=1)):
        drop(1, next_step)
    if sum(sizes) > room:
        raise ContextOverflow("budget_too_small")
    return replace(request, messages=tuple(messages))


def _next(messages: list[Message], role: str, after: int) -> int | None:
    return next((n for n in range(after + 1, len(messages)) if messages[n].role == role), None)
