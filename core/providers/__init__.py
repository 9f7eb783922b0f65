"""What every provider shares: the interface, the time limits and the wording of failures."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from core.errors import (
    ContextOverflow,
    ModelError,
    PermanentModelError,
    SchemaUnsupported,
    StreamCut,
    StreamSilent,
    ToolsUnsupported,
    TransientModelError,
)
from core.messages import Reply, Request, Usage

OnText = Callable[[str], None]
SILENCE_SECONDS = 180  # the longest wait for the next piece of a stream
FLEX_SECONDS = 900  # the same at OpenAI's half-price tier, where a request waits its turn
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
_NO_SCHEMA = ("response_format", "schema", "output_config", "structured output")
# The owner has to change something, whatever the status suggests: Ollama's is 500, OpenRouter's 404.
_SET_UP = (
    "more system memory",
    "out of memory",
    "data policy",
    "no allowed providers",
    "ip not authorized",
    "ip_not_authorized",
    "must be verified",
    "data retention",
)
# An error inside a stream has no status of its own.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}


@dataclass(frozen=True)
class Endpoint:
    """Where a model lives."""

    vendor: str
    protocol: str  # a key of registry.PROVIDERS
    url: str
    key: str = field(repr=False)
    key_setting: str
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    cache_minutes: int = 30  # how long a prompt stays cached after its last use


class Provider(Protocol):
    async def stream(
        self, model: str, options: dict[str, Any], request: Request, usage: Usage, on_text: OnText
    ) -> Reply:
        """One attempt. Updates `usage` as it goes, and raises ModelError.

        An empty piece of text is a sign of life, from a model that is thinking or writing a call."""

    async def close(self) -> None: ...


def explain(endpoint: Endpoint, model: str, sdk_error: Any) -> ModelError:
    """Turns either SDK's APIError into a sentence. One from inside a stream has status 200, or none."""
    body, sent = sdk_error.body, getattr(sdk_error, "status_code", 200)
    while isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    fields = body if isinstance(body, dict) else {"message": body}
    status = sent
    if sent == 200:
        code = str(fields.get("code"))
        status = (
            int(code)
            if re.fullmatch(r"[45]\d\d", code)
            else _STATUS_OF_TYPE.get(str(fields.get("type")), 500)
        )
    kind, key = _cause(status, str(body).lower())
    reason = _reason(fields) or f"HTTP {status}"
    for secret in (endpoint.key, *(value for _, value in endpoint.headers if len(value) > 8)):
        reason = reason.replace(secret, "…") if secret else reason
    error = kind(
        key,
        vendor=endpoint.vendor,
        setting=endpoint.key_setting,
        model=model,
        reason=reason[:200].rstrip("."),
    )
    retry_after = sdk_error.response.headers.get("retry-after", "") if sent != 200 else ""
    if retry_after.replace(".", "", 1).isdecimal():
        error.retry_after = float(retry_after)
    return error


def _cause(status: int, body: str) -> tuple[type[ModelError], str]:
    """A PermanentModelError blames the request, which background work then skips; a plain one the set-up."""

    def says(*signs: str) -> bool:
        return any(sign in body for sign in signs)

    if says(*_OVERFLOW):
        return ContextOverflow, "provider_overflow"
    if status == 413 or says("request too large"):  # OpenAI's 429 for more tokens than a minute allows
        return ContextOverflow, "provider_rejected"
    if says(*_NO_IMAGES):
        return ModelError, "provider_no_images"
    if says(*_NO_TOOLS):
        return ToolsUnsupported, "provider_no_tools"
    if says(*_NO_SCHEMA):
        return SchemaUnsupported, "provider_rejected"
    if says("anthropic-workspace-id"):
        return ModelError, "provider_workspace"
    if says(*_SET_UP):
        return ModelError, "provider_rejected"
    if says("'authentication_error'"):  # Anthropic's own types leave no doubt, and need no reason
        return ModelError, "provider_key_refused"
    if says("'overloaded_error'"):
        return TransientModelError, "provider_overloaded"
    if status == 401:
        return ModelError, "provider_bad_key"
    if status == 402 or says(*_NO_CREDIT):
        return ModelError, "provider_no_credit"
    if status == 404:
        return ModelError, "provider_no_model"
    if status in (408, 409, 429) or (status >= 500 and status != 501):
        return TransientModelError, "provider_busy"
    return PermanentModelError, "provider_rejected"


def _reason(error: dict[str, Any]) -> str:
    """The provider's own words. OpenRouter keeps them in `metadata`, and a proxy's web page has none."""
    metadata = error.get("metadata")
    raw = metadata.get("raw") if isinstance(metadata, dict) else None
    said = " ".join(
        str(raw or error.get("message") or error.get("error") or error.get("detail") or "").split()
    )
    return "" if said.startswith("<") else said


def broken(endpoint: Endpoint, usage: Usage, unanswered: bool = False) -> ModelError:
    """A failed connection. `unanswered` is a request that was sent and timed out, so may be billed."""
    if usage.started:
        return (StreamSilent if unanswered else StreamCut)("provider_cut", vendor=endpoint.vendor)
    usage.started = unanswered
    return TransientModelError("provider_unreachable", vendor=endpoint.vendor)


def arguments_in(written: str) -> dict[str, Any]:
    """A call's arguments. The tool refuses those that were not a JSON object, and the model can try again."""
    try:
        arguments = json.loads(written or "{}")
    except ValueError:
        arguments = None
    return arguments if isinstance(arguments, dict) else {"invalid_json": written[:200]}
