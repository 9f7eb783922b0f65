"""A provider's stand-in, with a clock on it, and the bill that it adds up to."""

import importlib
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.common import harness, standins
from core import tokens
from core.messages import Usage
from core.prices import Price, load_prices

wire = importlib.import_module("tests.standins.anthropic_api")
MODEL = "claude-opus-5-5"
_PRICES = {name.partition(":")[2]: price for name, price in load_prices(Path(os.devnull)).items()}
_MAIN_MODELS = (MODEL, "gpt-6-sol")
_SUMMARY_TOKENS = 600
_TURNS_TO_A_FACT = 5
_PEERS_SUMMARY = "Create a compact replacement checkpoint"  # nanobot asks its main model for it


@dataclass(frozen=True)
class Billed:
    role: str  # "main", or the helper's job
    price: Price
    arrived: float
    usage: Usage
    fixed: int  # tokens of the system prompt and the tools
    recalled: bool

    @property
    def plain_tokens(self) -> float:
        """The input's cost, in tokens that are neither read from the cache nor written to it."""
        return self.price.of(replace(self.usage, output=0)) * 1e6 / self.price.input

    @property
    def dollars(self) -> float:
        return self.price.of(self.usage)


class Provider:
    """Both models. The helper fills each summary to its cap, and finds a fact in every fifth message."""

    def __init__(self, server: Any) -> None:
        self.server = server
        self.answer: Any = "OK"  # the main model's: a reply, or a function of the request
        self.bills: list[Billed] = []
        self._arrived = 0.0
        self._mined = 0
        self.seconds = 0.0  # the clock by which the cache expires
        server.clock = lambda: self.seconds
        self._handle, self._read = server.handle, server.read
        server.handle, server.respond = self._note_arrival, self._respond
        if isinstance(server, standins.Anthropic):
            server.read = self._read_older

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
            body.get("thinking", {}).pop("block_binding", None)  # a beta, which drops blocks that do not fit
            for message in body["messages"]:
                blocks = wire.blocks_of(message["content"])
                message["content"] = [block for block in blocks if block["type"] != "thinking"]
        return self._read(body, {"anthropic-version": wire.VERSION})

    def _respond(self, call: Any) -> Any:
        role = _role(call)
        reply = self._reply(role, call)
        say = standins.Say(reply) if isinstance(reply, str) else reply
        plain = call.tokens - call.cache_read - call.cache_written
        usage = Usage(plain, call.cache_read, call.cache_written, self.server.output_tokens(say))
        usage.cache_write_1h = call.cache_written_1h
        fixed = self.server.count(call.system, *map(wire.block_text, call.body.get("tools", [])))
        recalled = "<recalled>" in call.last_user
        self.bills.append(Billed(role, _PRICES[call.model], self._arrived, usage, fixed, recalled))
        return say

    def _reply(self, role: str, call: Any) -> Any:
        if role == "main" and _PEERS_SUMMARY in call.last_user:
            return tokens.clip(f"- [ephemeral] {len(self.bills)} {call.text[-6000:]}", _SUMMARY_TOKENS)
        if role == "main":
            return self.answer(call) if callable(self.answer) else self.answer
        if role == "errand":
            return harness.using("read_journal", then=lambda _: "Read.", period="last 365 days")(call)
        if role != "facts":  # more than it may write, so that the caps decide
            size = _SUMMARY_TOKENS if role == "summary" else 3000
            return tokens.clip(call.last_user[-20_000:].replace("<", "("), size)
        self._mined += 1
        said = re.findall(r"User, message (\d+), [\d-]+: (.*)", call.text)
        if self._mined % _TURNS_TO_A_FACT:
            return '{"facts": []}'
        quote = " ".join(said[-1][1].split()[:8])
        return json.dumps({"facts": [{"message": int(said[-1][0]), "quote": quote, "text": quote}]})


def _role(call: Any) -> str:
    if call.model in _MAIN_MODELS:
        return "main"
    # By fewer words than the harness wants, so that another version's prompt is known too.
    return "facts" if "lasting facts" in call.system[:60] else str(harness.role_of(call))


@contextmanager
def provider(protocol: str = "anthropic") -> Iterator[Provider]:
    with (standins.OpenAI if protocol == "openai" else standins.Anthropic)() as server:
        yield Provider(server)
    assert not server.refused, server.refused
