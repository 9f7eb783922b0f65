"""The body of a Chat Completions request, with what each server wants beyond the common protocol."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any
from urllib.parse import urlsplit

from core.messages import Message, Request
from core.providers import Endpoint

Part = dict[str, Any]

_OPENAI_MARK = {"prompt_cache_breakpoint": {"mode": "explicit"}}
_CLAUDE_MARK = {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
_UNSIGNED = "skip_thought_signature_validator"  # what Google takes for a call that its model did not make


@dataclass
class Reasoning:
    """What a reasoning model must get back with its calls, until the turn ends."""

    fields: dict[str, Any] = field(default_factory=dict)  # of the message
    calls: dict[str, dict[str, Any]] = field(default_factory=dict)  # the server's own fields, by our id


def request_body(endpoint: Endpoint, model: str, options: dict[str, Any], request: Request) -> dict[str, Any]:
    # OPENAI_BASE_URL may lead to a proxy for OpenAI, or to a server that refuses OpenAI's own fields.
    at_openai = endpoint.vendor == "OpenAI" and bool(
        re.match(r"gpt-\d|o\d", model) or (urlsplit(endpoint.url).hostname or "").endswith(".openai.com")
    )
    gpt = re.match(r"(?:openai/)?gpt-(\d)(?:\.(\d+))?(?!\d)", model)
    explicit = (
        gpt and (int(gpt[1]), int(gpt[2] or 0)) >= (5, 6) and (at_openai or endpoint.vendor == "OpenRouter")
    )
    claude = model.lstrip("~").startswith("anthropic/")  # as OpenRouter and gateways like it name one
    mark: Part = _OPENAI_MARK if explicit else _CLAUDE_MARK if claude else {}
    turns = [_system(request, mark), *_turns(request.messages, mark)]
    _fill_in_reasoning(turns, model, options)
    body: dict[str, Any] = {
        "model": model,
        "messages": turns,
        "stream_options": {"include_usage": True},
        "max_completion_tokens" if at_openai else "max_tokens": request.max_output,
    }
    if at_openai:
        body["store"] = False  # or the project's logging setting decides
    if explicit:  # the default breakpoint ends the newest message, which is never sent again as it is
        body["prompt_cache_options"] = {"mode": "explicit"}
    if request.flex:
        body["service_tier"] = "flex"
    if request.schema and endpoint.vendor != "DeepSeek":
        fitted = _all_required(request.schema) if at_openai or model.startswith("openai/") else request.schema
        schema = {"name": "answer", "strict": True, "schema": fitted}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if request.tools:
        body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
        if not request.tools_allowed:
            body["tool_choice"] = "none"
    return body


def _all_required(schema: dict[str, Any]) -> dict[str, Any]:
    """OpenAI has no optional properties, only those that may be null."""
    if "items" in schema:
        return schema | {"items": _all_required(schema["items"])}
    if "properties" not in schema:
        return schema
    properties = {name: _all_required(inner) for name, inner in schema["properties"].items()}
    for name in properties.keys() - schema["required"]:
        properties[name] = {"anyOf": [properties[name], {"type": "null"}]}
    return schema | {"properties": properties, "required": list(properties)}


def _system(request: Request, mark: Part) -> dict[str, Any]:
    texts = [text for text in request.system if text.strip()]
    if not (mark and request.tools):  # a request without tools is a one-off, not worth a cache write
        return {"role": "system", "content": "\n\n".join(texts)}
    parts = [{"type": "text", "text": text} | (mark if n < 2 else {}) for n, text in enumerate(texts)]
    return {"role": "system", "content": parts}


def _breakpoints(messages: Sequence[Message]) -> list[int]:
    """A mark on an assistant's message is ignored, so it goes on the message before. An entry is found only
    at a mark, so the place that the previous turn marked is marked again."""
    end = max((n + 1 for n, message in enumerate(messages) if message.cache), default=0)
    places = [
        n
        for n, (message, following) in enumerate(pairwise([*messages[:end], Message("assistant")]))
        if message.role != "assistant" and following.role == "assistant" and not following.calls
    ]
    return places[-2:]


def _turns(messages: Sequence[Message], mark: Part) -> list[dict[str, Any]]:
    marked = _breakpoints(messages)
    theirs = {ours: call for m in messages if m.native for ours, call in m.native.calls.items()}
    turns: list[dict[str, Any]] = []
    for number, message in enumerate(messages):
        parts = _parts(message)
        if parts and number in marked:
            parts[-1] |= mark
        turn: dict[str, Any] = {"role": message.role, "content": parts}
        if message.role == "tool":
            turn["tool_call_id"] = theirs.get(message.call_id, {}).get("id", message.call_id)
        elif message.calls:
            turn["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {
                        "name": call.name,
                        "arguments": json.dumps(call.arguments, ensure_ascii=False),
                    },
                    **theirs.get(call.id, {}),
                }
                for call in message.calls
            ]
            turn |= message.native.fields if message.native else {}
        elif turns and turns[-1]["role"] == message.role:  # many chat templates insist on taking turns
            turns[-1]["content"] += parts
            continue
        turns.append(turn)
    for turn in turns:
        # Plain text where that will do, because some servers take nothing else. Where parts are marked they
        # stay parts, so that a message reads the same with its mark and without.
        parts = turn["content"]
        if all(p["type"] == "text" for p in parts) and not (mark and parts and turn["role"] != "assistant"):
            turn["content"] = "\n\n".join(part["text"] for part in parts)
    return turns


def _parts(message: Message) -> list[Part]:
    urls = (f"data:image/jpeg;base64,{image.encoded}" for image in message.images)
    images: list[Part] = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return [*images, {"type": "text", "text": message.content}] if message.content else images


def _fill_in_reasoning(turns: list[dict[str, Any]], model: str, options: dict[str, Any]) -> None:
    """Some models refuse their own messages without reasoning. There is none for an earlier turn, for one
    that is taken up again, or for the call that a command such as /journal is recorded as."""
    thinks = options.get("thinking") != {"type": "disabled"}
    gemini = re.match(r"(~?google/)?gemini-(?![12])", model)
    for turn in turns:
        if turn["role"] == "assistant" and thinks and re.match(r"deepseek-(v[4-9]|flash)", model):
            turn.setdefault("reasoning_content", " ")
        elif gemini and (calls := turn.get("tool_calls")):
            if gemini[1]:
                detail = {"type": "reasoning.encrypted", "format": "google-gemini-v1", "data": _UNSIGNED}
                turn.setdefault("reasoning_details", [detail | {"id": calls[0]["id"], "index": 0}])
            else:
                calls[0].setdefault("extra_content", {"google": {"thought_signature": _UNSIGNED}})
