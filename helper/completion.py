"""One question to the helper's model, with no tools."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from core.errors import ContextOverflow, EmptyReply, ModelError, PermanentModelError
from core.messages import Message, Request
from core.model import Model
from core.providers import FLEX_SECONDS
from core.texts import language_of

Shape = dict[str, Any]  # see schema_of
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


def schema_of(shape: Any) -> dict[str, Any]:
    """JSON Schema from a sketch: {"name": str, "optional?": [int], "one of": ("this", "that")}."""
    match shape:
        case dict():
            return {
                "type": "object",
                "properties": {name.removesuffix("?"): schema_of(inner) for name, inner in shape.items()},
                "required": [name for name in shape if not name.endswith("?")],
                "additionalProperties": False,
            }
        case list():
            return {"type": "array", "items": schema_of(shape[0])}
        case tuple():
            return {"type": "string", "enum": list(shape)}
    return {"type": {str: "string", int: "integer", float: "number", bool: "boolean"}[shape]}


def request_for(system: str, *messages: Message, shape: Shape | None = None) -> Request:
    return Request((system,), messages, max_output=4096, schema=schema_of(shape) if shape else None)


async def ask(
    model: Model,
    purpose: str,
    system: str,
    *messages: Message,
    shape: Shape | None = None,
    flex: bool = False,
) -> str:
    """Not every provider enforces a `shape`, so the prompt describes it too, and the answer is checked.

    `flex` tries the slow, half-price tier first."""
    request, reply = request_for(system, *messages, shape=shape), None
    if request.size() > model.budget:  # what the helper is given to read is split, never trimmed
        raise ContextOverflow("budget_too_small")
    if flex:
        with suppress(ModelError):  # it may be full, or not be offered
            reply = await model.call(replace(request, flex=True), purpose, seconds=FLEX_SECONDS)
    reply = reply or await model.call(request, purpose, seconds=SECONDS)
    if reply.stop == "refused":
        raise PermanentModelError("model_refused")
    if not reply.message.text.strip():
        raise EmptyReply("model_silent")
    return reply.message.text.strip()
