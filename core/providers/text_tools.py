"""Tool calls written as text, for a model or server that has none of its own."""

import json
import re
from dataclasses import replace
from typing import Any

from core.errors import ToolsUnsupported
from core.messages import Message, Reply, Request, ToolCall, Usage
from core.prompts import paragraphs, prompt
from core.providers import OnText, Provider
from core.tools import new_call_id

# The tag is the one that many open models were trained on. Some write it as a code fence.
_OPENINGS = ("<tool_call>", "```tool_call")
_OPENING = re.compile("|".join(_OPENINGS))
_OWN_TAGS = re.compile(r"(?:<|```)(?=/?tool_(?:call|result))", re.IGNORECASE)


class WithTextTools:
    """Falls back to text when the server refuses tools, or a model's options say `native_tools = false`."""

    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        self._refused: set[str] = set()

    async def stream(
        self, model: str, options: dict[str, Any], request: Request, usage: Usage, on_text: OnText
    ) -> Reply:
        options = dict(options)
        native = options.pop("native_tools", True) and model not in self._refused
        if native or not request.tools:
            try:
                return await self._provider.stream(model, options, request, usage, on_text)
            except ToolsUnsupported:
                if not request.tools:
                    raise
                self._refused.add(model)
        prose = _Prose(on_text)
        reply = await self._provider.stream(model, options, _as_text(request), usage, prose.add)
        shown = prose.finish()
        may_call = request.tools_allowed and reply.stop == "done"
        return replace(
            reply, message=Message("assistant", shown, _calls(reply.message.text) if may_call else ())
        )

    async def close(self) -> None:
        await self._provider.close()


class _Prose:
    """Passes on the text before the first call, holding back whatever may be the start of one."""

    def __init__(self, on_text: OnText) -> None:
        self._on_text = on_text
        self._shown = self._held = ""
        self._call_began = False

    def add(self, piece: str) -> None:
        if not piece:
            self._on_text(piece)
        if self._call_began or not piece:
            return
        self._held += piece
        if opening := _OPENING.search(self._held):
            self._show(opening.start())
            self._held, self._call_began = "", True
            return
        ends = range(max(0, len(self._held) - max(map(len, _OPENINGS))), len(self._held) + 1)
        self._show(next(n for n in ends if any(start.startswith(self._held[n:]) for start in _OPENINGS)))

    def finish(self) -> str:
        self._show(len(self._held))
        return self._shown

    def _show(self, length: int) -> None:
        text, self._held = self._held[:length], self._held[length:]
        if text:
            self._shown += text
            self._on_text(text)


def _as_text(request: Request) -> Request:
    tools = "\n".join(f"- {t.name}: {t.description} {_json(t.parameters)}" for t in request.tools)
    names = {call.id: call.name for message in request.messages for call in message.calls}
    messages = []
    for message in request.messages:
        text = _defused(message.content)
        if message.role == "tool":
            text = f'<tool_result name="{names.get(message.call_id, "")}">\n{text}\n</tool_result>'
        calls = (_defused(_json({"name": c.name, "arguments": c.arguments})) for c in message.calls)
        text = paragraphs(text, "\n".join(f"<tool_call>{call}</tool_call>" for call in calls))
        role = "user" if message.role == "tool" else message.role
        messages.append(Message(role, text, images=message.images))
    first, *rest = map(_defused, request.system or ("",))
    system = (first, prompt("core", "text_tools", tools=tools), *rest)
    return Request(system, tuple(messages), max_output=request.max_output)


def _calls(text: str) -> tuple[ToolCall, ...]:
    calls: list[ToolCall] = []
    position = 0
    while opening := _OPENING.search(text, position):
        if calls and "<tool_result" in text[position : opening.start()]:
            break  # the model has made up a result, and what follows rests on it
        try:
            found, position = json.JSONDecoder(strict=False).raw_decode(text, text.index("{", opening.end()))
            name, arguments = found.get("name"), found.get("arguments", found.get("parameters")) or {}
            arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
        except (ValueError, RecursionError):
            position = max(position, opening.end())
            named = re.search(r'"name"\s*:\s*"([\w-]+)"', text[opening.end() :])
            name, arguments = named and named[1], None
        if not isinstance(arguments, dict):  # the tool refuses this, and the model can try again
            arguments = {"invalid_json": text[opening.end() :][:200]}
        calls.append(ToolCall(new_call_id(), str(name or ""), arguments))
    return tuple(calls)


def _defused(text: str) -> str:
    """Breaks our tags in the text, so that a page which the model quotes cannot become a call."""
    return _OWN_TAGS.sub("‹", text)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
