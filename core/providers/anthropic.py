"""The Anthropic Messages API."""

import json
import logging
from typing import Any

import anthropic
import httpx2

from core.messages import Image, Message, Reply, Request, ToolCall, Usage
from core.providers import CONNECT_SECONDS, SILENCE_SECONDS, Endpoint, OnText, arguments_in, broken, explain
from core.tools import new_call_id

_KEEP_ALIVE_SECONDS = 50  # a quick reply needs no new handshake; routers forget an idle connection soon after
_COUNTS = {
    "input_tokens": "input",
    "cache_read_input_tokens": "cache_read",
    "cache_creation_input_tokens": "cache_write",
    "output_tokens": "output",
}

logging.getLogger("anthropic").setLevel(logging.WARNING)  # ANTHROPIC_LOG=debug would log the user's messages


def open_sdk(endpoint: Endpoint) -> anthropic.AsyncAnthropic:
    limits = httpx2.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_SECONDS)
    sdk = anthropic.AsyncAnthropic(
        api_key=endpoint.key or "none",
        base_url=endpoint.url,
        max_retries=0,
        timeout=anthropic.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
        open_telemetry=False,
        http_client=anthropic.DefaultAsyncHttpxClient(limits=limits),
    )
    # Not `default_headers`, to which the SDK adds ANTHROPIC_CUSTOM_HEADERS whatever our settings say.
    sdk._custom_headers = dict(endpoint.headers)
    return sdk


class AnthropicProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._sdk = open_sdk(endpoint)

    async def stream(
        self, model: str, options: dict[str, Any], request: Request, usage: Usage, on_text: OnText
    ) -> Reply:
        # Not `messages.stream`, which guesses the end of cut-off arguments and fails on invalid ones.
        blocks: dict[int, dict[str, Any]] = {}
        stop = None
        try:
            stream = await self._sdk.messages.create(
                model=model, stream=True, extra_body=extra_body(options, request), **request_body(request)
            )
            usage.started = True
            async with stream:
                async for event in stream:
                    on_text("")
                    if event.type == "message_start":
                        read_usage(event.message.usage, usage)
                        usage.cache_write_1h = usage.cache_write if request.cache_1h else 0
                    elif event.type == "content_block_start":
                        blocks[event.index] = block = event.content_block.to_dict(warnings=False)
                        if block["type"] == "text" and (text := block.setdefault("text", "")):
                            on_text(text)
                    elif event.type == "content_block_delta":
                        block = blocks[event.index]
                        for name, piece in event.delta.to_dict(warnings=False).items():
                            if name in ("text", "thinking", "signature", "partial_json"):
                                block[name] = block.get(name, "") + piece
                        if event.delta.type == "text_delta":
                            on_text(event.delta.text)
                    elif event.type == "message_delta":
                        read_usage(event.usage, usage)
                        stop = event.delta.stop_reason or stop
        except anthropic.APIStatusError as error:
            raise explain(self._endpoint, model, error) from error
        # The SDK does not validate events, so a malformed one fails in any of these ways.
        except (anthropic.APIError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise broken(self._endpoint, usage, isinstance(error.__cause__, httpx2.ReadTimeout)) from error
        if stop in (None, "schema_enforcement_failed"):  # a stream that closes early only lacks a stop reason
            raise broken(self._endpoint, usage)
        return _reply(list(blocks.values()), stop)

    async def close(self) -> None:
        await self._sdk.close()


def read_usage(reported: object, usage: Usage) -> None:
    """The figures are totals so far, and one that is left out has not changed."""
    for theirs, ours in _COUNTS.items():
        if (count := getattr(reported, theirs, None)) is not None:
            setattr(usage, ours, int(count))


def _reply(blocks: list[dict[str, Any]], stop: str | None) -> Reply:
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    if stop == "refusal":
        return Reply(Message("assistant", text), "refused")
    if stop in ("max_tokens", "model_context_window_exceeded"):
        return Reply(Message("assistant", text), "length")  # a call cut off here is incomplete
    calls, native = [], []
    for block in blocks:
        if block["type"] == "tool_use":
            arguments = arguments_in(block.get("partial_json") or json.dumps(block.get("input") or {}))
            calls.append(ToolCall(block.get("id") or new_call_id(), block.get("name", ""), arguments))
            native.append(_tool_use(calls[-1]))
        elif block["type"] == "text" and block["text"].strip():
            native.append({"type": "text", "text": block["text"]})
        elif block["type"] in ("thinking", "redacted_thinking"):
            native.append(block)
    return Reply(Message("assistant", text, tuple(calls), native=native))


def extra_body(options: dict[str, Any], request: Request) -> dict[str, Any]:
    """The model's options. They may set an effort in `output_config`, where the schema goes too."""
    if not request.schema:
        return options
    wanted = {"format": {"type": "json_schema", "schema": request.schema}}
    return options | {"output_config": options.get("output_config", {}) | wanted}


def request_body(request: Request) -> dict[str, Any]:
    mark = {"cache_control": {"type": "ephemeral"} | ({"ttl": "1h"} if request.cache_1h else {})}
    system = [{"type": "text", "text": text} for text in request.system if text.strip()]
    if request.tools:  # a request without tools is a one-off, not worth a cache write
        system = [block | mark if number < 2 else block for number, block in enumerate(system)]  # type: ignore[misc]
    turns: list[dict[str, Any]] = []
    for message in request.messages:
        role = "assistant" if message.role == "assistant" else "user"
        if blocks := _blocks(message):
            if message.cache:
                blocks[-1] = blocks[-1] | mark
            if turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks
            else:
                turns.append({"role": role, "content": blocks})
    body: dict[str, Any] = {"max_tokens": request.max_output, "system": system, "messages": turns}
    if request.tools:
        body["tools"] = [
            {"name": t.name, "description": t.description, "input_schema": t.parameters}
            for t in request.tools
        ]
        if not request.tools_allowed:
            body["tool_choice"] = {"type": "none"}
    return body


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.native:
        return list(message.native)
    if message.role == "tool":
        return [{"type": "tool_result", "tool_use_id": message.call_id, "content": message.content}]
    text = [{"type": "text", "text": message.content}] if message.content.strip() else []
    return [*map(_image, message.images), *text, *map(_tool_use, message.calls)]


def _tool_use(call: ToolCall) -> dict[str, Any]:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}


def _image(image: Image) -> dict[str, Any]:
    return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": image.encoded}}
