"""Chat Completions, as spoken by OpenAI, Ollama, llama.cpp, DeepSeek and OpenRouter."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDelta

from core.messages import Message, Reply, Request, ToolCall, Usage
from core.providers import (
    CONNECT_SECONDS,
    FLEX_SECONDS,
    SILENCE_SECONDS,
    Endpoint,
    OnText,
    arguments_in,
    broken,
    explain,
)
from core.providers.openai_request import Reasoning, request_body
from core.tools import new_call_id

# As OpenRouter, DeepSeek and vLLM end an answer that they could not finish.
_CUT = (None, "error", "insufficient_system_resource", "aborted", "abort")

logging.getLogger("openai").setLevel(logging.WARNING)  # OPENAI_LOG=debug would log the user's messages


def open_sdk(endpoint: Endpoint, silence_seconds: float | None) -> openai.AsyncOpenAI:
    timeout = openai.Timeout(silence_seconds, connect=CONNECT_SECONDS)
    sdk = openai.AsyncOpenAI(
        api_key=endpoint.key or "none", base_url=endpoint.url, max_retries=0, timeout=timeout
    )
    # The SDK takes these from the environment, and would send them to any vendor.
    sdk.organization = sdk.project = sdk.admin_api_key = None
    sdk._custom_headers = dict(endpoint.headers)
    return sdk


class OpenAIProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._sdk = open_sdk(endpoint, SILENCE_SECONDS)

    async def stream(
        self, model: str, options: dict[str, Any], request: Request, usage: Usage, on_text: OnText
    ) -> Reply:
        answer, finish = _Answer(), None
        body = request_body(self._endpoint, model, options, request)
        if request.flex:
            body["timeout"] = openai.Timeout(FLEX_SECONDS, connect=CONNECT_SECONDS)
        try:
            stream = await self._sdk.chat.completions.create(stream=True, extra_body=options, **body)
            usage.started = True
            async with stream:
                async for chunk in stream:
                    on_text("")
                    _read_usage(chunk, usage)
                    for choice in chunk.choices or ():
                        finish = choice.finish_reason or finish
                        if choice.delta:
                            answer.add(choice.delta, on_text)
        except (openai.APIConnectionError, ValueError) as error:
            raise broken(self._endpoint, usage, isinstance(error.__cause__, httpx2.ReadTimeout)) from error
        except openai.APIError as error:
            raise explain(self._endpoint, model, error) from error
        if finish in _CUT:
            raise broken(self._endpoint, usage)
        if finish in ("length", "content_filter"):
            return Reply(Message("assistant", answer.text), "length" if finish == "length" else "refused")
        return Reply(answer.message())

    async def close(self) -> None:
        await self._sdk.close()


@dataclass
class _Call:
    name: str = ""
    arguments: str = ""
    theirs: dict[str, Any] = field(default_factory=dict)  # the server's id, and Gemini's signature


class _Answer:
    """A reply, put together from its deltas."""

    def __init__(self) -> None:
        self.text = self._thoughts = ""
        self._details: list[dict[str, Any]] = []
        self._calls: dict[int, _Call] = defaultdict(_Call)

    def add(self, delta: ChoiceDelta, on_text: OnText) -> None:
        if piece := delta.content or delta.refusal:
            self.text += piece
            on_text(piece)
        self._thoughts += getattr(delta, "reasoning_content", None) or ""
        for detail in getattr(delta, "reasoning_details", None) or ():
            self._add_detail(detail)
        for part in delta.tool_calls or ():
            if part.function:
                # Google's server numbers no calls, and sends each whole.
                call = self._calls[len(self._calls) if part.index is None else part.index]
                call.name = part.function.name or call.name
                call.arguments += part.function.arguments or ""
                call.theirs |= {
                    n: value for n in ("id", "extra_content") if (value := getattr(part, n, None))
                }

    def _add_detail(self, detail: dict[str, Any]) -> None:
        """Text comes in pieces, and its signature, which comes last, holds only for the whole."""
        last = self._details[-1] if self._details else {}
        name = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type", ""))
        if name and all(last.get(same) == detail.get(same) for same in ("type", "index")):
            whole = (last.get(name) or "") + (detail.get(name) or "")
            last |= {key: value for key, value in detail.items() if value} | {name: whole}
        else:
            self._details.append(dict(detail))

    def message(self) -> Message:
        # The ids are our own: some servers repeat or omit them, and a history must suit any provider.
        made = {new_call_id(): call for call in self._calls.values()}
        calls = tuple(ToolCall(ours, call.name, arguments_in(call.arguments)) for ours, call in made.items())
        fields = {"reasoning_content": self._thoughts, "reasoning_details": self._details}
        reasoning = Reasoning({name: value for name, value in fields.items() if value})
        # A signature names its call by the server's id.
        if self._details or any("extra_content" in call.theirs for call in made.values()):
            reasoning.calls = {ours: call.theirs for ours, call in made.items()}
        return Message("assistant", self.text, calls, native=reasoning if reasoning != Reasoning() else None)


def _read_usage(chunk: ChatCompletionChunk, usage: Usage) -> None:
    # llama.cpp and Ollama mark their streams, which tells them apart from a local proxy to a paid model.
    if hasattr(chunk, "timings") or chunk.system_fingerprint == "fp_ollama":
        usage.local = True
    usage.half_price |= chunk.service_tier == "flex"
    if not chunk.usage:
        return
    details = chunk.usage.prompt_tokens_details
    usage.cache_read = (details and details.cached_tokens) or 0
    usage.cache_write = (details and details.cache_write_tokens) or 0
    usage.input = max(0, (chunk.usage.prompt_tokens or 0) - usage.cache_read - usage.cache_write)
    usage.output = chunk.usage.completion_tokens or 0
    if isinstance(cost := getattr(chunk.usage, "cost", None), int | float):
        usage.cost = cost
