"""The Anthropic Messages API.

Not through its SDK, whose import takes longer than all the rest of a start. The tests hold the two together.
"""

import json
from contextlib import suppress
from typing import Any

import httpx2

from core.messages import Image, Message, Reply, Request, Usage
from core.providers import CONNECT_SECONDS, SILENCE_SECONDS, Endpoint, OnText, broken, explain
from core.providers.anthropic_events import Answer, tool_use

_HEADERS = {"anthropic-version": "2026-10-21", "accept": "application/json"}
_CACHE = {"cache_control": {"type": "ephemeral"}}
_KEEP_ALIVE_SECONDS = 50  # a quick reply needs no new handshake; routers forget an idle connection soon after


class AnthropicProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._http = httpx2.AsyncClient(
            base_url=endpoint.url,
            headers={"authorization": f"Bearer {endpoint.key or 'none'}", **_HEADERS},
            timeout=httpx2.Timeout(SILENCE_SECONDS, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=_KEEP_ALIVE_SECONDS),
            follow_redirects=True,
        )
        self._http.headers.update(endpoint.headers)

    async def stream(
        self, model: str, options: dict[str, Any], request: Request, usage: Usage, on_text: OnText
    ) -> Reply:
        body, answer = {"model": model, "stream": True} | _body(request) | options, Answer(usage)
        try:
            async with self._http.stream("POST", "/v1/messages", json=body) as response:
                if not response.is_success:
                    await response.aread()
                    wait = response.headers.get("retry-after", "")
                    raise explain(self._endpoint, model, response.status_code, _error(response.text), wait)
                usage.started = True
                response.headers["content-type"] = "text/event-stream"  # whatever a gateway has called it
                async for event in httpx2.EventSource(response):
                    if event.event == "error":
                        raise explain(self._endpoint, model, 200, _error(event.data))
                    if text := answer.take(event.event, event.data):
                        on_text(text)
            return answer.reply()
        except (httpx2.HTTPError, OSError, ValueError) as error:
            raise broken(self._endpoint, usage, isinstance(error, httpx2.ReadTimeout)) from error

    async def close(self) -> None:
        await self._http.aclose()


def _error(text: str) -> object:
    with suppress(ValueError):  # a proxy's page is not JSON
        return json.loads(text)
    return text


def _body(request: Request) -> dict[str, Any]:
    system = [{"type": "text", "text": text} for text in request.system if text.strip()]
    if request.tools:  # a request without tools is a one-off, not worth a cache write
        system = [block | _CACHE if number < 2 else block for number, block in enumerate(system)]  # type: ignore[misc]
    turns: list[dict[str, Any]] = []
    for message in request.messages:
        role = "assistant" if message.role == "assistant" else "user"
        if blocks := _blocks(message):
            if message.cache:
                blocks[-1] = blocks[-1] | _CACHE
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
    return [*map(_image, message.images), *text, *map(tool_use, message.calls)]


def _image(image: Image) -> dict[str, Any]:
    return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": image.encoded}}
