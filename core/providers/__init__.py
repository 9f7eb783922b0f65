"""What every provider shares: the interface, the time limits and the wording of failures."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from core.errors import (
    ContextOverflow,
    ModelError,
    PermanentModelError,
    StreamCut,
    ToolsUnsupported,
    TransientModelError,
)
from core.messages import Reply, Request, Usage

OnText = Callable[[str], None]
SILENCE_SECONDS = 180  # the longest wait for the next piece of a stream
CONNECT_SECONDS = 10

_OVERFLOW = ("prompt is too long", "context_length", "context length", "exceed_context_size", "context size")
_NO_CREDIT = ("insufficient_quota", "spend_limit", "credit balance", "usage limits")
# Servers say this with any status: llama.cpp and Ollama with 500, OpenRouter with 404.
_NO_IMAGES = (
    "image input",
    "image_url is only supported",
    "variant `image_url`",
    "support image",
    "multimodal",
)
# As Ollama, OpenRouter, llama.cpp and vLLM put it.
_NO_TOOLS = (
    "not support tools",
    "support tool use",
    "requires --jinja",
    "param: tools",
    "tool choice requires",
)


@dataclass(frozen=True)
class Endpoint:
    """Where a model lives."""

    vendor: str
    protocol: str  # a key of registry.PROVIDERS
    url: str
    key: str = field(repr=False)
    key_setting: str
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)


class Provider(Protocol):
    async def stream(
        self, model: str, options: dict[str, Any], request: Request, usage: Usage, on_text: OnText
    ) -> Reply:
        """One attempt. Updates `usage` as it goes, and raises ModelError."""

    async def close(self) -> None: ...


def explain(endpoint: Endpoint, model: str, sdk_error: Any) -> ModelError:
    """Turns either SDK's APIError into a sentence. One from inside a stream has status 200, or none."""
    body, status = sdk_error.body, getattr(sdk_error, "status_code", 200)
    whole, kind = str(body).lower(), ModelError
    if any(sign in whole for sign in _OVERFLOW):
        kind, key = ContextOverflow, "provider_overflow"
    elif any(sign in whole for sign in _NO_IMAGES):
        key = "provider_no_images"
    elif any(sign in whole for sign in _NO_TOOLS):
        kind, key = ToolsUnsupported, "provider_no_tools"
    elif status == 401:
        key = "provider_bad_key"
    elif status == 402 or any(sign in whole for sign in _NO_CREDIT):
        key = "provider_no_credit"
    elif status == 404:
        key = "provider_no_model"
    elif status in (200, 408, 409, 429) or status >= 500:
        kind, key = TransientModelError, "provider_busy"
    else:
        kind, key = PermanentModelError, "provider_rejected"
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    reason = " ".join(str(body).split())
    if endpoint.key:
        reason = reason.replace(endpoint.key, "…")
    error = kind(
        key,
        vendor=endpoint.vendor,
        setting=endpoint.key_setting,
        model=model,
        reason=reason[:200].rstrip("."),
    )
    retry_after = sdk_error.response.headers.get("retry-after", "") if status != 200 else ""
    if retry_after.replace(".", "", 1).isdecimal():
        error.retry_after = float(retry_after)
    return error


def broken(endpoint: Endpoint, usage: Usage, unanswered: bool = False) -> ModelError:
    """A failed connection. `unanswered` is a request that was sent and timed out, so may be billed."""
    if usage.started:
        return StreamCut("provider_cut", vendor=endpoint.vendor)
    usage.started = unanswered
    return TransientModelError("provider_unreachable", vendor=endpoint.vendor)


def arguments_in(written: str) -> dict[str, Any]:
    """A call's arguments. The tool refuses those that were not a JSON object, and the model can try again."""
    try:
        arguments = json.loads(written or "{}")
    except ValueError:
        arguments = None
    return arguments if isinstance(arguments, dict) else {"invalid_json": written[:200]}
