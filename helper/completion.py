"""One question to the helper's model, with no tools."""

import json
import re
from typing import Any

from core.errors import ContextOverflow, EmptyReply, PermanentModelError
from core.messages import Message, Request
from core.model import Model
from core.texts import language_of

SECONDS = 180.0
_INSTRUCTIONS = 1000  # tokens kept free for the prompt around the material
_LARGEST_PART = 16_000  # a cheap model skims a longer one


def part_size(model: Model) -> int:
    """How much material fits in one request."""
    return min(_LARGEST_PART, max(model.budget - _INSTRUCTIONS, model.budget // 2))


def words_within(limit: int, sample: str) -> int:
    """Models keep to a length in words far better than to one in tokens."""
    return max(20, int(limit / (3.5 if language_of(sample) == "ru" else 1.8)))


def json_in(answer: str) -> Any:
    """The JSON in a model's answer, without any fence or chatter around it. None if there is none."""
    start = re.search(r"[{\[]", answer)
    try:
        return json.JSONDecoder().raw_decode(answer, start.start() if start else 0)[0]
    except (ValueError, RecursionError):
        return None


async def ask(model: Model, purpose: str, system: str, *messages: Message) -> str:
    request = Request((system,), messages, max_output=4096)
    if request.size() > model.budget:  # what the helper is given to read is split, never trimmed
        raise ContextOverflow("budget_too_small")
    reply = await model.call(request, purpose, seconds=SECONDS)
    if reply.stop == "refused":
        raise PermanentModelError("model_refused")
    if not reply.message.text.strip():
        raise EmptyReply("model_silent")
    return reply.message.text.strip()
