"""Calls that go through a provider's batch service, checked against the caps and recorded like any other."""

import asyncio
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from core.errors import ModelError, TransientModelError
from core.messages import Request, Usage
from core.model import TYPICAL_OUTPUT, SharedModel, SpendTracker

if TYPE_CHECKING:
    from core.providers.anthropic_batches import AnthropicBatches


@dataclass(frozen=True)
class Ticket:
    """What it takes to come back for an answer, in this process or another."""

    batch: str  # the provider's id
    call: int  # in the ledger
    model: str


@dataclass(frozen=True)
class Batches:
    shared: SharedModel
    spending: SpendTracker

    async def submit(self, request: Request, purpose: str, ratio: float) -> Ticket | None:
        """None if the server does not take it. `ratio` is the model's tokens per cl100k token."""
        shared, service, usage = self.shared, await self._service(), Usage()
        expected = Usage(int(request.size() * ratio), output=TYPICAL_OUTPUT, half_price=True)
        call = await self.spending.reserve(shared.name, purpose, shared.price.of(expected))
        try:
            return Ticket(await service.submit(shared.price.options, request, usage), call, shared.name)
        except ModelError as error:
            if not usage.started:  # one that timed out may have been taken
                await self.spending.settle(call, Usage(), 0)
            if isinstance(error, TransientModelError):
                raise
            shared.half_price = "none"  # as behind most gateways
            return None

    async def answer(self, ticket: Ticket, cancel: bool) -> str | None:
        """None while it runs, and empty if there is none. Asking again costs nothing."""
        usage = Usage(half_price=True)
        answer = await (await self._service()).answer(ticket.batch, usage, cancel)
        # If the model has been changed meanwhile, the amount that was reserved at its price stands.
        if answer is not None and ticket.model == self.shared.name:
            await self.spending.settle(ticket.call, usage, self.shared.price.of(usage))
        return answer

    async def delete(self, ticket: Ticket) -> None:
        await (await self._service()).delete(ticket.batch)

    async def _service(self) -> "AnthropicBatches":
        """Imported in a thread, because the SDK takes seconds to load."""
        kind = await asyncio.to_thread(resolve_name, "core.providers.anthropic_batches:AnthropicBatches")
        service: AnthropicBatches = kind(self.shared.endpoint, self.shared.name.partition(":")[2])
        return service
