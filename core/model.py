"""A model as one user calls it: checked against the caps, retried, recorded and measured."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Protocol, TypeVar

from core import tokens, trace
from core.errors import ContextOverflow, ModelTimeout, SchemaUnsupported, StreamSilent, TransientModelError
from core.messages import Message, Reply, Request, Usage
from core.prices import ASSUMED, FREE, HalfPrice, Price
from core.providers import Endpoint, OnText, Provider
from core.providers.registry import connect

T = TypeVar("T")
RETRY_PAUSES = (1.0, 3.0)
_LONGEST_PAUSE = 20.0
TYPICAL_OUTPUT = 1000  # what a call reserves for its answer, until the real figure is known
_MEASURABLE = 300  # tokens; in a smaller request the provider's framing distorts the token ratio
_ANSWER_SHARE = 4  # a quarter of a context is kept for the answer
_LONGEST_ANSWER = 4096  # but no more tokens than this
_AT_ONCE = 6  # parts of one reading, at a hosted model
_USUAL_CONTEXTS = [2**power for power in range(10, 19)]


async def with_retries(
    attempt: Callable[[], Awaitable[T]], too_late: Callable[[], bool] = lambda: False
) -> T:
    """Repeats a call after a transient failure, unless the provider asks for too long a pause."""
    for pause in RETRY_PAUSES:
        try:
            return await attempt()
        except TransientModelError as error:
            if too_late() or (error.retry_after or 0) > _LONGEST_PAUSE:
                raise
            await asyncio.sleep(pause if error.retry_after is None else error.retry_after)
    return await attempt()


class SpendTracker(Protocol):
    """Records what one user's calls cost."""

    async def reserve(self, model: str, purpose: str, cost: float) -> int:
        """Record a call that is about to be made. Raises CapReached when it would pass a cap."""

    async def settle(self, call: int, usage: Usage, cost: float, estimate: int = 0) -> None: ...

    async def recent_sizes(self, model: str, at_least: int) -> list[tuple[int, int]]:
        """Our estimate and the provider's count for the latest prompts."""


class LocalSlots(asyncio.Semaphore):
    """How many requests a local server takes at once. Any more would wait there, and time out waiting."""

    def __init__(self, size: int = 1) -> None:
        super().__init__(size)
        self.size = size


@dataclass
class SharedModel:
    """A model at its endpoint, shared by all users."""

    name: str  # provider:model
    endpoint: Endpoint
    price: Price
    budget: int  # the largest request, in the model's own tokens
    local: bool = False  # Ollama or llama.cpp, whose context may be smaller than the budget
    slots: LocalSlots = field(default_factory=LocalSlots)  # shared by the models of one server
    half_price: HalfPrice = "none"
    context: int | None = None  # as the server reports it
    takes_schema: bool = True  # until the server refuses one
    _ceiling: int | None = None  # the size at which a server that reports no context has cut a prompt
    _last_cut: tuple[int, int] = (0, 0)  # our estimate, and the server's count
    _provider: Provider | None = None

    @property
    def cache_lifetime(self) -> timedelta:
        return timedelta(minutes=self.endpoint.cache_minutes)

    @property
    def largest_request(self) -> int:
        if not (context := self.context or self._ceiling):
            return self.budget
        return min(self.budget, context - min(context // _ANSWER_SHARE, _LONGEST_ANSWER))

    async def ask_context(self, load: bool) -> None:
        """Asked before each piece of work, because a server can be restarted with another size."""
        if self.local:
            from core.providers.context import context_size

            found = await context_size(self.endpoint, self.name.partition(":")[2], load and not self.context)
            self.context = found or self.context

    def was_cut(self, request: Request, counted: int) -> bool:
        """Ollama silently cuts a prompt to its context, or to half of it and a few tokens. A count that is
        merely low proves nothing: tokenizers differ, and some versions leave a cached prefix out."""
        if not self.local:
            return False
        if self.context and counted >= self.context - 1:
            return True
        estimate, sizes = request.size(), [*_USUAL_CONTEXTS, *([self.context // 2] if self.context else [])]
        if not any(-1 <= counted - size <= 12 for size in sizes) or (self.context and estimate <= counted):
            return False
        before, self._last_cut = self._last_cut, (estimate, counted)
        if before[1] == counted and before[0] != estimate:
            self._ceiling = counted
        # One match may be chance. That is enough to resend a text in parts, but not to shrink a tool loop.
        return counted == self._ceiling or not request.tools

    async def provider(self) -> Provider:
        if self._provider is None:
            provider = await asyncio.to_thread(connect, self.endpoint)
            self._provider = self._provider or provider
        return self._provider

    async def close(self) -> None:
        if self._provider:
            await self._provider.close()


class Model:
    def __init__(self, shared: SharedModel, spending: SpendTracker, ratios: list[float]) -> None:
        self._shared = shared
        self._spending = spending
        self._ratios = ratios  # the model's tokens per cl100k token, newest first

    @classmethod
    async def open(cls, shared: SharedModel, spending: SpendTracker, load: bool = True) -> "Model":
        await shared.ask_context(load)
        sizes = await spending.recent_sizes(shared.name, _MEASURABLE)
        return cls(shared, spending, [reported / estimate for estimate, reported in sizes])

    @property
    def name(self) -> str:
        return self._shared.name

    @property
    def price(self) -> Price:
        return self._shared.price

    @property
    def context(self) -> int | None:
        return self._shared.context

    @property
    def cache_lifetime(self) -> timedelta:
        return self._shared.cache_lifetime

    @property
    def at_once(self) -> int:
        """How many calls one piece of work may make side by side, so that a chat never queues behind many."""
        return self._shared.slots.size if self._shared.local else _AT_ONCE

    def estimate(self, sent: int, written: int) -> float:
        """Dollars for one call, from sizes in cl100k tokens."""
        return self._shared.price.of(Usage(input=int(sent * self.ratio), output=int(written * self.ratio)))

    @property
    def ratio(self) -> float:
        """The model's tokens per cl100k token: the largest of the last few, since it varies by language."""
        first_guess = 1.6 if self._shared.endpoint.protocol == "anthropic" else 1.1
        return min(max(1.0, max(self._ratios[:3], default=first_guess)), 6.0)

    def room(self, own_tokens: int) -> int:
        """How many cl100k tokens fit in that many of the model's."""
        return int(own_tokens / self.ratio)

    @property
    def budget(self) -> int:
        """The largest request, in cl100k tokens, with a margin for the estimate's error."""
        return self.room(int(self._shared.largest_request * 0.97))

    async def call(
        self, request: Request, purpose: str, on_text: OnText | None = None, seconds: float | None = None
    ) -> Reply:
        """`seconds` is the longest silence, from when it is this call's turn at the server.

        If the model falls silent after text has been shown, that text is the reply."""
        shared = self._shared
        pieces: list[str] = []

        def collect(piece: str) -> None:
            if seconds and not silence.expired():
                silence.reschedule(asyncio.get_running_loop().time() + seconds)
            if piece:
                pieces.append(piece)
                if on_text:
                    on_text(piece)

        def is_shown() -> bool:
            return bool(on_text and pieces)

        async def attempt() -> Reply:
            if request.schema and shared.takes_schema:
                try:
                    return await self._attempt(request, purpose, pieces, collect, is_shown)
                except SchemaUnsupported:
                    shared.takes_schema = False
            return await self._attempt(replace(request, schema=None), purpose, pieces, collect, is_shown)

        try:
            async with shared.slots if shared.local else nullcontext(), asyncio.timeout(seconds) as silence:
                # Text that the user has seen cannot be taken back.
                return await with_retries(attempt, too_late=is_shown)
        except (TimeoutError, StreamSilent) as error:
            if is_shown():
                return Reply(Message("assistant", "".join(pieces)), "silent")
            if isinstance(error, StreamSilent):
                raise
            raise ModelTimeout("model_too_slow", seconds=round(seconds or 0)) from None

    async def _attempt(
        self, request: Request, purpose: str, pieces: list[str], collect: OnText, is_shown: Callable[[], bool]
    ) -> Reply:
        pieces.clear()
        shared, estimate, usage = self._shared, request.size(), Usage()
        provider = await shared.provider()
        expected = Usage(
            cache_write=int(estimate * self.ratio), output=min(request.max_output, TYPICAL_OUTPUT)
        )
        expected.cache_write_1h = expected.cache_write if request.cache_1h else 0
        call = await self._spending.reserve(shared.name, purpose, shared.price.of(expected))
        cut = False
        try:
            model = shared.name.partition(":")[2]
            reply = await provider.stream(model, shared.price.options, request, usage, collect)
            if usage.local and not shared.local:
                shared.local = True
                await shared.ask_context(load=False)
            cut = shared.was_cut(request, usage.prompt)
            if cut and not is_shown():
                raise ContextOverflow("provider_truncated", vendor=shared.endpoint.vendor, model=model)
            return reply
        except BaseException as error:
            trace.fail_call(call, error)
            if isinstance(error, asyncio.CancelledError):
                usage.started = True  # the provider may well have the request, and then it bills for it
            raise
        finally:
            reported = usage.prompt > 0
            measured = reported and not cut and not any(message.images for message in request.messages)
            if measured and estimate >= _MEASURABLE:
                self._ratios.insert(0, usage.prompt / estimate)
            if usage.started:  # a broken stream is billed too, whether or not it says for how much
                usage.input = usage.input if reported else expected.prompt
                usage.output = usage.output if usage.output > 1 else tokens.count("".join(pieces))
            if usage.local and shared.price is ASSUMED:
                shared.price = FREE
            cost = shared.price.of(usage)
            await asyncio.shield(self._spending.settle(call, usage, cost, estimate if measured else 0))
