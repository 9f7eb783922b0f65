"""A model as one user calls it: checked against the caps, retried, recorded and measured."""

import asyncio
from dataclasses import dataclass
from typing import Protocol

from core import tokens
from core.messages import Reply, Request, Usage
from core.prices import ASSUMED, FREE, Price
from core.providers import Endpoint, OnText, Provider, ProviderError, connect

RETRY_PAUSES = (1.0, 3.0)
LONGEST_PAUSE = 20.0
_TYPICAL_OUTPUT = 1000  # what a call reserves for its answer, until the real figure is known
_MEASURABLE = 300  # in a smaller request the provider's own framing hides the ratio


class Account(Protocol):
    """One user's side of the ledger."""

    async def reserve(self, model: str, purpose: str, cost: float) -> int:
        """Record a call that is about to be made. Raises Stop when it would pass a cap."""

    async def settle(self, call: int, usage: Usage, cost: float, estimate: int = 0) -> None: ...

    async def recent_sizes(self, model: str, at_least: int) -> list[tuple[int, int]]:
        """Our estimate and the provider's count for the latest prompts."""


@dataclass
class Service:
    """A model at its endpoint, shared by all users."""

    name: str  # provider:model
    endpoint: Endpoint
    price: Price
    budget: int  # the largest request, in the model's own tokens
    _provider: Provider | None = None

    async def provider(self) -> Provider:
        if self._provider is None:
            provider = await asyncio.to_thread(connect, self.endpoint)
            self._provider = self._provider or provider
        return self._provider

    async def close(self) -> None:
        if self._provider:
            await self._provider.close()


class Model:
    def __init__(self, service: Service, account: Account, ratios: list[float]) -> None:
        self._service = service
        self._account = account
        self._ratios = ratios  # the model's tokens per cl100k token, newest first

    @classmethod
    async def open(cls, service: Service, account: Account) -> "Model":
        sizes = await account.recent_sizes(service.name, _MEASURABLE)
        return cls(service, account, [reported / estimate for estimate, reported in sizes])

    @property
    def name(self) -> str:
        return self._service.name

    def estimate(self, sent: int, written: int) -> float:
        """Dollars for one call, from sizes in cl100k tokens."""
        return self._service.price.of(Usage(input=int(sent * self.ratio), output=int(written * self.ratio)))

    @property
    def ratio(self) -> float:
        """The worst of the last few, because it differs by language and a chat can switch."""
        first_guess = 1.6 if self._service.endpoint.protocol == "anthropic" else 1.1
        return min(max(1.0, max(self._ratios[:3], default=first_guess)), 6.0)

    def room(self, own_tokens: int) -> int:
        """How many cl100k tokens fit in that many of the model's."""
        return int(own_tokens / self.ratio)

    @property
    def budget(self) -> int:
        """The largest request, in cl100k tokens, with a margin for the estimate's error."""
        return self.room(int(self._service.budget * 0.97))

    async def call(self, request: Request, purpose: str, on_text: OnText | None = None) -> Reply:
        pauses = list(RETRY_PAUSES)
        while True:
            pieces: list[str] = []
            try:
                return await self._attempt(request, purpose, pieces, on_text)
            except ProviderError as error:
                # Text that the user has seen cannot be taken back.
                seen = on_text is not None and pieces
                if not error.temporary or not pauses or seen or (error.retry_after or 0) > LONGEST_PAUSE:
                    raise
                pause = pauses.pop(0)
                await asyncio.sleep(pause if error.retry_after is None else error.retry_after)

    async def _attempt(
        self, request: Request, purpose: str, pieces: list[str], on_text: OnText | None
    ) -> Reply:
        def collect(piece: str) -> None:
            pieces.append(piece)
            if on_text:
                on_text(piece)

        service, estimate, usage = self._service, request.size(), Usage()
        provider = await service.provider()
        expected = Usage(
            cache_write=int(estimate * self.ratio), output=min(request.max_output, _TYPICAL_OUTPUT)
        )
        call = await self._account.reserve(service.name, purpose, service.price.of(expected))
        try:
            model = service.name.partition(":")[2]
            return await provider.stream(model, service.price.options, request, usage, collect)
        except asyncio.CancelledError:
            usage.started = True  # the provider may well have the request, and then it bills for it
            raise
        finally:
            reported = usage.prompt > 0
            measured = reported and not any(message.images for message in request.messages)
            if measured and estimate >= _MEASURABLE:
                self._ratios.insert(0, usage.prompt / estimate)
            if usage.started:  # a broken stream is billed too, whether or not it says for how much
                usage.input = usage.input if reported else expected.prompt
                usage.output = usage.output if usage.output > 1 else tokens.count("".join(pieces))
            if usage.local and service.price is ASSUMED:
                service.price = FREE
            cost = service.price.of(usage)
            await asyncio.shield(self._account.settle(call, usage, cost, estimate if measured else 0))
