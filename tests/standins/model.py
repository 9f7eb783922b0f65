"""What the language model stand-ins share: scripting, and the life of a request."""

import asyncio
import base64
import io
import json
import math
import re
import threading
import time
import uuid
from concurrent.futures import Future
from dataclasses import dataclass, field

from aiohttp import web
from PIL import Image

from core import tokens

from .server import Refusal, Server, read_json, require

TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass
class Call:
    """A request, in the same shape for every vendor."""

    body: dict = field(repr=False)
    model: str
    system: str
    tools: list[str]
    tools_allowed: bool
    text: str = field(repr=False)
    last_user: str
    results: list[str]  # of the tools that the last assistant message called
    tokens: int
    cache_read: int = 0
    cache_written: int = 0
    cache_written_1h: int = 0  # of those, for an hour
    images: list = field(default_factory=list)  # as Pillow opens them
    headers: dict = field(default_factory=dict, repr=False)


class Gate:
    """Holds back each of the `pieces` of a streamed text, until the test lets it through."""

    def __init__(self):
        self._permits = [Future() for _ in range(4)]

    def let_through(self, count=4):
        for permit in [each for each in self._permits if not each.done()][:count]:
            permit.set_result(None)

    @property
    def hung_up(self):
        """The client closed the connection while a piece was held."""
        return any(permit.cancelled() for permit in self._permits)

    def waits(self):
        return map(asyncio.wrap_future, self._permits)


@dataclass
class Say:
    """A reply. `cut` ends it halfway: "close" cleanly, "drop" by hanging up, "error" with an error event."""

    text: str = ""
    calls: list = field(default_factory=list)  # (name, arguments), the arguments a dict or raw text
    cut: str | None = None
    delay: float = 0  # seconds before the first byte
    stop: str | None = None
    error: "Fail | None" = None  # what the error event says, if not that the server is overloaded
    gate: Gate | None = None

    def __post_init__(self):
        assert self.cut in (None, "close", "drop", "error")

    def raw_calls(self):
        return [(name, args if isinstance(args, str) else dumps(args)) for name, args in self.calls]


@dataclass
class Fail:
    status: int
    type: str = ""
    message: str = ""
    retry_after: float | None = None
    code: str | int = ""


def dumps(value):
    return json.dumps(value, ensure_ascii=False)


def new_id(prefix):
    return prefix + uuid.uuid4().hex[:24]


def pieces(text):
    """The text in up to four deltas."""
    size = len(text) // 4 + 1
    return [text[start : start + size] for start in range(0, len(text), size)]


def text_of(content):
    """The text of a string or of a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or [] if part["type"] == "text")


def read_image(media_type, encoded):
    require(media_type in ("image/jpeg", "image/png", "image/gif", "image/webp"), "image: unknown media type")
    require(len(encoded) <= 10 * 2**20, "image exceeds 10 MB")
    image = Image.open(io.BytesIO(base64.b64decode(encoded, validate=True)))
    require(image.get_format_mimetype() == media_type, "image does not match the provided media type")
    require(max(image.size) <= 8000, "image dimensions exceed 8000 pixels")
    image.load()
    return image


def image_tokens(image):
    return math.ceil(image.width / 28) * math.ceil(image.height / 28)


class Model(Server):
    """Subclasses supply the vendor's checks (`read`) and formats (`events`, `whole`, `error_body`)."""

    def __init__(self, key):
        super().__init__()
        self.key = key
        self.respond = lambda call: "OK"
        self.calls = []
        self.token_ratio = 1.0
        self.context_limit = None
        self.clock = time.monotonic  # seconds, by which cache entries expire

    def count(self, *texts):
        return round(sum(map(tokens.count, texts)) * self.token_ratio)

    def output_tokens(self, say):
        return max(1, self.count(say.text, *(name + args for name, args in say.raw_calls())))

    def error(self, status, message):
        return self._failure(Fail(status, message=message))

    def _failure(self, fail):
        headers = {} if fail.retry_after is None else {"retry-after": str(fail.retry_after)}
        return web.json_response(self.error_body(fail), status=fail.status, headers=headers)

    async def handle(self, request):
        require((request.method, request.path) == ("POST", self.path), f"Not found: {request.path}", 404)
        if self.key is not None and not self.authorised(request.headers):
            return self.error(401, "Invalid API key")
        call = self.read(await read_json(request), request.headers)
        if self.context_limit is not None and call.tokens > self.context_limit:
            return self._failure(self.overflow(call))
        call.headers = request.headers
        self.calls.append(call)
        reply = await self._ask_script(call)
        if isinstance(reply, Fail):
            return self._failure(reply)
        await asyncio.sleep(reply.delay)
        if call.body.get("stream"):
            return await self._stream(request, call, reply)
        return web.json_response(self.whole(call, reply))

    def authorised(self, headers):
        return headers.get("Authorization") == f"Bearer {self.key}"

    async def _ask_script(self, call):
        future = Future()
        future.set_running_or_notify_cancel()

        def run():
            try:
                reply = self.respond(call)
                assert isinstance(reply, str | Say | Fail), f"not a reply: {reply!r}"
                future.set_result(Say(reply) if isinstance(reply, str) else reply)
            except BaseException as error:  # pytest.fail() raises no ordinary Exception
                future.set_exception(Refusal(f"respond raised {error!r}", 500))

        # A daemon rather than a pool, so that a script blocked for good cannot hang the test run.
        threading.Thread(target=run, daemon=True).start()
        return await asyncio.wrap_future(future)

    async def _stream(self, request, call, say):
        events = list(self.events(call, say))
        if say.cut:
            # Stop halfway through the last tool call, or else through the text.
            last = len(say.calls) - 1 if say.calls else "text"
            deltas = [number for number, (part, _) in enumerate(events) if part == last]
            events = events[: deltas[len(deltas) // 2] if deltas else 1]
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream; charset=utf-8"})
        await response.prepare(request)
        waits = say.gate and say.gate.waits()
        for part, event in events:
            if waits and part == "text":
                await next(waits)
            await response.write(self.frame(event).encode())
        if say.cut == "error":
            await response.write(
                self.frame(self.error_body(say.error or Fail(529, message="Overloaded"))).encode()
            )
        if say.cut == "drop":
            request.transport.close()
        return response
