"""Puts a reply together from the events of Anthropic's stream."""

import json
from typing import Any

from core.messages import Message, Reply, ToolCall, Usage
from core.providers import arguments_in
from core.tools import new_call_id

_COUNTS = {
    "input_tokens": "input",
    "cache_read_input_tokens": "cache_read",
    "cache_creation_input_tokens": "cache_write",
    "output_tokens": "output",
}
_GROWING = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}


class Answer:
    """Raises ValueError when the events make no reply."""

    def __init__(self, usage: Usage) -> None:
        self._usage = usage
        self._blocks: dict[int, dict[str, Any]] = {}
        self._stop: str | None = None

    def take(self, kind: str, data: str) -> str:
        """Returns what the event adds to the text. Kinds that are new to us are passed over."""
        try:
            if kind == "message_start":
                self._count(json.loads(data)["message"])
            elif kind == "content_block_start":
                event = json.loads(data)
                self._blocks[event["index"]] = block = event["content_block"]
                if block["type"] == "text":
                    return str(block.setdefault("text", ""))
            elif kind == "content_block_delta":
                event = json.loads(data)
                return _extend(self._blocks[event["index"]], event["delta"])
            elif kind == "message_delta":
                self._count(event := json.loads(data))
                self._stop = event["delta"].get("stop_reason") or self._stop
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"A malformed {kind} event") from error
        return ""

    def _count(self, holder: dict[str, Any]) -> None:
        """The figures are totals so far, and one that is left out stands."""
        for theirs, ours in _COUNTS.items():
            if (count := (holder.get("usage") or {}).get(theirs)) is not None:
                setattr(self._usage, ours, int(count))

    def reply(self) -> Reply:
        # A stream that closes cleanly but early only lacks a stop reason.
        if self._stop in (None, "schema_enforcement_failed"):
            raise ValueError("The answer was not finished")
        text = "".join(block["text"] for block in self._blocks.values() if block["type"] == "text")
        if self._stop == "refusal":
            return Reply(Message("assistant", text), "refused")
        if self._stop in ("max_tokens", "model_context_window_exceeded"):
            return Reply(Message("assistant", text), "length")  # a call cut off here is incomplete
        calls: list[ToolCall] = []
        native: list[dict[str, Any]] = []
        for block in self._blocks.values():
            if block["type"] == "tool_use":
                calls.append(_call(block))
                native.append(tool_use(calls[-1]))
            elif block["type"] == "text" and block["text"].strip():
                native.append({"type": "text", "text": block["text"]})
            elif block["type"] in ("thinking", "redacted_thinking"):
                native.append(block)
        return Reply(Message("assistant", text, tuple(calls), native=native))


def _extend(block: dict[str, Any], delta: dict[str, Any]) -> str:
    if delta["type"] == "signature_delta":
        block["signature"] = delta["signature"]
    elif name := _GROWING.get(delta["type"]):
        block[name] = block.get(name, "") + delta[name]
    return str(delta["text"]) if delta["type"] == "text_delta" else ""


def _call(block: dict[str, Any]) -> ToolCall:
    written = block.get("partial_json") or json.dumps(block.get("input") or {})
    return ToolCall(block.get("id") or new_call_id(), block.get("name", ""), arguments_in(written))


def tool_use(call: ToolCall) -> dict[str, Any]:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
