"""Chat Completions, as spoken by OpenAI, Ollama, llama.cpp, DeepSeek and OpenRouter."""

import json
from collections import defaultdict
from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletionChunk

from core.messages import Message, Reply, Request, ToolCall, Usage
from core.providers import CONNECT_SECONDS, SILENCE_SECONDS, Endpoint, OnText, arguments_in, broken, explain
from core.tools import new_call_id

Content = str | list[dict[str, Any]]


def open_sdk(endpoint: Endpoint, silence_seconds: float | None) -> openai.AsyncOpenAI:
    timeout = openai.Timeout(silence_seconds, connect=CONNECT_SECONDS)
    return openai.AsyncOpenAI(
        api_key=endpoint.key or "none", base_url=endpoint.url, max_retries=0, timeout=timeout
    )


class OpenAIProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._sdk = open_sdk(endpoint, SILENCE_SECONDS)

    async def stream(
        self, model: str, options: dict[str, Any], request: Request, usage: Usage, on_text: OnText
    ) -> Reply:
        text, finish = "", None
        names: dict[int, str] = {}
        arguments: dict[int, str] = defaultdict(str)
        try:
            stream = await self._sdk.chat.completions.create(
                stream=True, extra_body=options, **self._body(model, request)
            )
            usage.started = True
            async with stream:
                async for chunk in stream:
                    _read_usage(chunk, usage)
                    for choice in chunk.choices or ():
                        finish = choice.finish_reason or finish
                        if not choice.delta:
                            continue
                        if piece := choice.delta.content or choice.delta.refusal:
                            text += piece
                            on_text(piece)
                        for delta in choice.delta.tool_calls or ():
                            if delta.function:
                                names[delta.index] = delta.function.name or names.get(delta.index, "")
                                arguments[delta.index] += delta.function.arguments or ""
        except (openai.APIConnectionError, ValueError) as error:
            raise broken(self._endpoint, usage, isinstance(error.__cause__, httpx2.ReadTimeout)) from error
        except openai.APIError as error:
            raise explain(self._endpoint, model, error) from error
        if finish in (None, "error"):
            raise broken(self._endpoint, usage)
        if finish in ("length", "content_filter"):
            return Reply(Message("assistant", text), "length" if finish == "length" else "refused")
        # The ids are our own: some servers repeat or omit them, and a history must suit any provider.
        calls = tuple(ToolCall(new_call_id(), name, arguments_in(arguments[n])) for n, name in names.items())
        return Reply(Message("assistant", text, calls))

    async def close(self) -> None:
        await self._sdk.close()

    def _body(self, model: str, request: Request) -> dict[str, Any]:
        system = {"role": "system", "content": "\n\n".join(text for text in request.system if text)}
        # OpenAI's own models want the new name for the limit; other servers know only the old one.
        is_openai = self._endpoint.vendor == "OpenAI" and model.startswith(("gpt-", "o1", "o3", "o4"))
        body: dict[str, Any] = {
            "model": model,
            "messages": [system, *_turns(request.messages)],
            "stream_options": {"include_usage": True},
            "max_completion_tokens" if is_openai else "max_tokens": request.max_output,
        }
        if request.tools:
            body["tools"] = [{"type": "function", "function": vars(tool)} for tool in request.tools]
            if not request.tools_allowed:
                body["tool_choice"] = "none"
        return body


def _turns(messages: tuple[Message, ...]) -> list[dict[str, Any]]:
    turns: list[dict[str, Any]] = []
    for message in messages:
        turn: dict[str, Any] = {"role": message.role, "content": _content(message)}
        if message.role == "tool":
            turn["tool_call_id"] = message.call_id
        elif message.calls:
            turn["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {
                        "name": call.name,
                        "arguments": json.dumps(call.arguments, ensure_ascii=False),
                    },
                }
                for call in message.calls
            ]
        elif turns and turns[-1]["role"] == message.role:  # many chat templates insist on taking turns
            turns[-1]["content"] = _joined(turns[-1]["content"], turn["content"])
            continue
        turns.append(turn)
    return turns


def _content(message: Message) -> Content:
    """Plain text where that will do, because some servers take nothing else."""
    if not message.images:
        return message.content
    urls = (f"data:image/jpeg;base64,{image.encoded}" for image in message.images)
    return [*({"type": "image_url", "image_url": {"url": url}} for url in urls), *_parts(message.content)]


def _parts(content: Content) -> list[dict[str, Any]]:
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []


def _joined(first: Content, second: Content) -> Content:
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}"
    return _parts(first) + _parts(second)


def _read_usage(chunk: ChatCompletionChunk, usage: Usage) -> None:
    # llama.cpp and Ollama mark their streams, which tells them apart from a local proxy to a paid model.
    if hasattr(chunk, "timings") or chunk.system_fingerprint == "fp_ollama":
        usage.local = True
    if not chunk.usage:
        return
    details = chunk.usage.prompt_tokens_details
    usage.cache_read = (details and details.cached_tokens) or 0
    usage.cache_write = (details and details.cache_write_tokens) or 0
    usage.input = max(0, (chunk.usage.prompt_tokens or 0) - usage.cache_read - usage.cache_write)
    usage.output = chunk.usage.completion_tokens or 0
    if isinstance(cost := getattr(chunk.usage, "cost", None), int | float):
        usage.cost = cost
