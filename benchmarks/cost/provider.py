"""The Anthropic stand-in, with a clock on it, and the bill that it adds up to."""

import importlib
import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from benchmarks.common import harness, standins
from core import tokens
from core.messages import Usage
from core.prices import Price

wire = importlib.import_module("tests.standins.anthropic_api")
MODEL = "claude-opus-5-5"
READ, WRITE = 0.05, 1.25  # what a cached token costs, beside a plain one
_TURNS_TO_A_FACT = 5


@dataclass(frozen=True)
class Billed:
    role: str  # "main", or the helper's job
    arrived: float
    usage: Usage
    fixed: int  # tokens of the system prompt and the tools
    recalled: bool

    @property
    def plain_tokens(self) -> float:
        return self.usage.input + READ * self.usage.cache_read + WRITE * self.usage.cache_write

    def dollars(self, main: Price, helper: Price) -> float:
        return (main if self.role == "main" else helper).of(self.usage)


class Provider:
    """Both models. The helper fills each summary to its cap, and finds a fact in every fifth message."""

    def __init__(self, server: Any) -> None:
        self.server = server
        self.answer: Any = "OK"  # the main model's: a reply, or a function of the request
        self.bills: list[Billed] = []
        self._arrived = 0.0
        self._mined = 0
        self._handle, self._read = server.handle, server.read
        server.handle, server.read, server.respond = self._note_arrival, self._read_older, self._respond

    def main(self, since: int = 0) -> list[Billed]:
        return [bill for bill in self.bills[since:] if bill.role == "main"]

    async def _note_arrival(self, request: Any) -> Any:
        await request.read()
        self._arrived = time.perf_counter()
        self.server.calls.clear()  # thousands of requests would fill the memory
        return await self._handle(request)

    def _read_older(self, body: dict[str, Any], headers: Any) -> Any:
        """nanobot speaks an older version of the API, which took a temperature and any thinking block."""
        if headers.get("anthropic-version") != wire.VERSION:
            body.pop("temperature", None)
            for message in body["messages"]:
                blocks = wire.blocks_of(message["content"])
                message["content"] = [block for block in blocks if block["type"] != "thinking"]
        return self._read(body, {"anthropic-version": wire.VERSION})

    def _respond(self, call: Any) -> Any:
        role = "main" if call.model == MODEL else harness.role_of(call)
        reply = self._reply(role, call)
        say = standins.Say(reply) if isinstance(reply, str) else reply
        plain = call.tokens - call.cache_read - call.cache_written
        usage = Usage(plain, call.cache_read, call.cache_written, self.server.output_tokens(say))
        fixed = self.server.count(call.system, *map(wire.block_text, call.body.get("tools", [])))
        self.bills.append(Billed(role, self._arrived, usage, fixed, "<recalled>" in call.last_user))
        return say

    def _reply(self, role: str, call: Any) -> Any:
        if role == "main":
            return self.answer(call) if callable(self.answer) else self.answer
        if role == "errand":
            return harness.using("read_journal", then=lambda _: "Read.", period="last 365 days")(call)
        if role != "facts":  # more than it may write, so that the caps decide
            return tokens.clip(call.last_user[-20_000:].replace("<", "("), 3000 if role != "summary" else 600)
        self._mined += 1
        said = re.findall(r"User, message (\d+), [\d-]+: (.*)", call.text)
        if self._mined % _TURNS_TO_A_FACT:
            return '{"facts": []}'
        quote = " ".join(said[-1][1].split()[:8])
        return json.dumps({"facts": [{"message": int(said[-1][0]), "quote": quote, "text": quote}]})


@contextmanager
def provider() -> Iterator[Provider]:
    with standins.Anthropic() as server:
        yield Provider(server)
    assert not server.refused, server.refused
