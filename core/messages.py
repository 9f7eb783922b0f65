"""Messages, requests and replies, the same for every provider."""

import base64
import json
import math
from dataclasses import dataclass, field
from typing import Any, Literal

from core import tokens

Role = Literal["user", "assistant", "tool"]
_FRAME_TOKENS = 5  # what a provider wraps around each message or call
PATCH = 28  # an image costs a token for each square with this many pixels to a side


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Image:
    jpeg: bytes = field(repr=False)
    width: int
    height: int

    @property
    def encoded(self) -> str:
        return base64.b64encode(self.jpeg).decode()

    def size(self) -> int:
        return math.ceil(self.width / PATCH) * math.ceil(self.height / PATCH)


@dataclass(frozen=True)
class Message:
    role: Role
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""  # the call that a tool message answers
    context: str = ""  # sent before the text, and never trimmed with it
    id: int | None = None  # the archive row that holds the original
    cache: bool = False  # the prompt up to here will be sent again unchanged
    native: Any = None  # the provider's own blocks (thinking), replayed within one turn
    images: tuple[Image, ...] = ()  # in a user message, before its text

    @property
    def content(self) -> str:
        if self.role == "tool" and not self.text:
            return "(This result was not kept. Call the tool again if it is needed.)"
        return f"{self.context}\n\n{self.text}" if self.context else self.text

    def size(self) -> int:
        calls = sum(tokens.count(c.name + json.dumps(c.arguments, ensure_ascii=False)) for c in self.calls)
        frames = _FRAME_TOKENS * (1 + len(self.calls))
        images = sum(image.size() for image in self.images)
        return tokens.count(self.context) + tokens.count(self.text or self.content) + calls + frames + images


@dataclass(frozen=True)
class Request:
    system: tuple[str, ...]  # from most to least stable
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    tools_allowed: bool = True
    max_output: int = 8192  # thinking included
    schema: dict[str, Any] | None = None  # of the answer, where the provider can enforce one
    cache_1h: bool = False  # pay more to have the cache kept for an hour
    flex: bool = False  # asks for OpenAI's slow, half-price tier

    def size(self) -> int:
        """The estimate in cl100k tokens, before any correction for the model."""
        fixed = [*self.system, *(t.name + t.description + json.dumps(t.parameters) for t in self.tools)]
        return sum(tokens.count(text) + _FRAME_TOKENS for text in fixed) + sum(
            m.size() for m in self.messages
        )


@dataclass
class Usage:
    """Filled in while a reply streams, so that a broken stream still has its bill."""

    input: int = 0  # neither read from the cache nor written to it
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    cost: float | None = None  # when the provider itself says
    cache_write_1h: int = 0  # the part of `cache_write` that is kept for an hour
    half_price: bool = False  # served by a flex tier or in a batch
    started: bool = False  # the provider accepted the request, or may have
    local: bool = False  # the server showed itself to be one that people run themselves

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Reply:
    message: Message = field(default_factory=lambda: Message("assistant"))
    stop: Literal["done", "length", "refused", "silent"] = "done"
