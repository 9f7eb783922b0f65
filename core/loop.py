"""The tool loop that both agents run."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from core.errors import ContextOverflow
from core.messages import Message, Reply, Request, ToolCall
from core.model import Model
from core.prompts import prompt
from core.providers import OnText
from core.tools import Tool
from core.waiting import running

T = TypeVar("T")
Fit = Callable[[Request, int], Request]
OnStep = Callable[[list[Message]], Awaitable[list[Message]]]
MOST_CALLS_AT_ONCE = 8


@dataclass(frozen=True)
class Limits:
    """When a limit is reached, the model gets a last call in which it can only answer."""

    steps: int
    seconds: float
    tokens: int  # sent, over all steps
    silence_seconds: float = 300  # within one call, which may take any time while it streams


async def together(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like gather, but a failure stops the others, which may be spending money."""
    async with running(*jobs) as tasks:
        return await asyncio.gather(*tasks)


@dataclass
class Loop:
    model: Model
    purpose: str
    tools: Sequence[Tool]
    limits: Limits
    fit: Fit
    on_text: OnText | None = None
    on_step: OnStep | None = None  # stores a call with its results, and returns them with their ids
    is_done: Callable[[], bool] = lambda: False  # asked after each step, to save a closing call

    async def run(self, request: Request) -> Reply:
        request = replace(request, tools=tuple(tool.spec for tool in self.tools))
        deadline = time.monotonic() + self.limits.seconds
        spent = 0
        for _ in range(self.limits.steps):
            request, reply = await self._call(request)
            if not reply.message.calls:
                return reply
            spent += request.size()
            step = await self._run_calls(reply.message, deadline)
            if self.is_done():
                return Reply()
            request = replace(request, messages=(*request.messages, *step))
            if spent >= self.limits.tokens or time.monotonic() >= deadline:
                break
        # The notice goes in the last tool result, because the guard takes a user message for a new turn.
        *earlier, last = request.messages
        last = replace(last, context=prompt("core", "limit"))
        _, reply = await self._call(replace(request, messages=(*earlier, last), tools_allowed=False))
        return replace(reply, message=Message("assistant", reply.message.text))

    async def _call(self, request: Request) -> tuple[Request, Reply]:
        """Returns the request as it was sent, for the next step to build on."""
        budget, retries = self.model.budget, 2
        while True:
            request = self._fitted(request, budget)
            try:
                return request, await self.model.call(
                    request, self.purpose, self.on_text, self.limits.silence_seconds
                )
            except ContextOverflow:
                if not retries:
                    raise
                budget, retries = request.size() * 6 // 10, retries - 1

    def _fitted(self, request: Request, budget: int) -> Request:
        fitted = self.fit(request, budget)
        signed = max((n + 1 for n, message in enumerate(request.messages) if message.native), default=0)
        if fitted.messages[:signed] == request.messages[:signed]:
            return fitted
        # A thinking block is signed over all that came before it, so any change there voids them all.
        return replace(fitted, messages=tuple(replace(message, native=None) for message in fitted.messages))

    async def _run_calls(self, message: Message, deadline: float) -> list[Message]:
        texts = await together(self._run_call(n, call, deadline) for n, call in enumerate(message.calls))
        # A name that a weak model made up must not make the history invalid.
        calls = tuple(
            replace(c, name=re.sub(r"[^A-Za-z0-9_-]", "_", c.name)[:64] or "_") for c in message.calls
        )
        results = [Message("tool", text, call_id=call.id) for call, text in zip(calls, texts, strict=True)]
        step = [replace(message, calls=calls), *results]
        return await self.on_step(step) if self.on_step else step

    async def _run_call(self, position: int, call: ToolCall, deadline: float) -> str:
        tool = next((tool for tool in self.tools if tool.spec.name == call.name), None)
        if tool is None:
            return f"Error: no such tool. There are: {', '.join(tool.spec.name for tool in self.tools)}."
        if position >= MOST_CALLS_AT_ONCE:
            return f"Error: not run, at most {MOST_CALLS_AT_ONCE} calls at once."
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                return await tool.run(call.arguments)
        except TimeoutError:
            return "Error: the tool ran out of time."
