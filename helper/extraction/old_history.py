"""Mines imports and old history at half price, when nobody waits for it.

The parts go one after another, because each is read beside the facts, promises and people that the earlier
ones gave. Side by side, an old home would never be replaced by a new one."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass

from core.batches import Batches
from core.errors import ModelError, UnknownBatch
from core.model import Model
from core.prompts import prompt
from core.waiting import wait_despite_cancellation
from helper.completion import request_for
from helper.extraction.claims import SHAPE, read_claims
from helper.extraction.facts import BATCH_MESSAGES, Known, MiningPart, mine_part, mined, next_part
from memory.layers import Memory
from memory.queues.batches import PendingBatch

log = logging.getLogger(__name__)
POLL_SECONDS = 30.0


@dataclass(frozen=True)
class OldHistory:
    model: Model
    memory: Memory
    batches: Batches

    async def step(self) -> bool:
        """Sends one part, or waits a while for its answer. False when the rest needs ordinary calls."""
        memory, part = self.memory, None
        # Not held while the provider works, so that new messages are mined meanwhile.
        async with memory.leases.lease("reflect"):
            if not await self.collect():
                last_removal = await memory.forgetting.last_removal()
                if not (waiting := await memory.mining.waiting(0, BATCH_MESSAGES, old=True)):
                    return False
                part = await next_part(self.model, memory, waiting)
                if self.batches.shared.half_price != "flex":
                    return await self._submit(part, last_removal)
        if part:
            await mine_part(self.model, memory, part, flex=True)
        else:
            await asyncio.sleep(POLL_SECONDS)
        return True

    async def collect(self) -> PendingBatch | None:
        """Takes the answer to the batch that was sent, if it is ready. Returns the batch if it is not."""
        if not (pending := await self.memory.pending_batches.get()):
            return None
        try:
            if self.batches.shared.endpoint.protocol != "anthropic":
                raise UnknownBatch("provider_no_batch", vendor=self.batches.shared.endpoint.vendor)
            if (answer := await self.batches.answer(pending.ticket, cancel=pending.stale)) is None:
                return pending
            await self._record(answer)
            await self.batches.delete(pending.ticket)
        except UnknownBatch:  # it is deleted already, or the key or the provider has been changed
            log.warning("The batch %s is out of reach, and is given up", pending.ticket.batch)
        except ModelError as error:
            log.info("The batch %s has to wait: %s", pending.ticket.batch, error.for_log())
            return pending
        await self.memory.pending_batches.remove()
        return None

    async def _submit(self, part: MiningPart, last_removal: int) -> bool:
        request = request_for(prompt("helper", "facts"), part.question, shape=SHAPE)
        shown = {"messages": list(part.batch)} | {
            kind: [each.id for each in getattr(part.known, kind)] for kind in ("facts", "promises", "people")
        }

        async def send() -> bool:
            if ticket := await self.batches.submit(request, "facts", self.model.ratio):
                await self.memory.pending_batches.add(ticket, shown, last_removal)
            return ticket is not None

        sending = asyncio.create_task(send())
        try:
            return await asyncio.shield(sending)
        except asyncio.CancelledError:  # a batch whose id is lost is paid for again, and is never deleted
            await wait_despite_cancellation(sending)
            with suppress(Exception):
                sending.result()
            raise

    async def _record(self, answer: str) -> None:
        """A part without a sound answer uses a try, after which it is mined the ordinary way."""
        memory = self.memory
        pending = await memory.pending_batches.get()  # again: a /forget may have run during the request
        if not pending or pending.stale:
            return
        shown = pending.shown
        batch = {message.id: message for message in await memory.archive.get(shown["messages"])}
        known = Known(
            await memory.facts.get(shown["facts"]),
            await memory.events.get(shown["promises"]),
            [person for person in await memory.people.all() if person.id in shown["people"]],
            facts_wanted=True,
        )
        claims, faults = read_claims(answer, batch)
        await memory.mining.record(batch, mined(claims, batch, known, memory), complete=not faults)
