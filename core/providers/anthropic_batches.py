"""Anthropic's Message Batches: half the price, for an answer that may take up to a day."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anthropic
import httpx2
from anthropic.types.messages import MessageBatchIndividualResponse

from core.errors import UnknownBatch
from core.messages import Request, Usage
from core.providers import Endpoint, broken, explain
from core.providers.anthropic import extra_body, open_sdk, read_usage, request_body


class AnthropicBatches:
    """Each batch holds one request."""

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self._endpoint = endpoint
        self._model = model

    async def submit(self, options: dict[str, Any], request: Request, usage: Usage) -> str:
        params: Any = {"model": self._model} | request_body(request) | extra_body(options, request)
        async with self._sdk(usage) as sdk:
            return (await sdk.messages.batches.create(requests=[{"custom_id": "1", "params": params}])).id

    async def answer(self, batch: str, usage: Usage, cancel: bool) -> str | None:
        """None while it runs, and empty if it failed, expired or was cancelled in time."""
        async with self._sdk(usage) as sdk:
            status = (await sdk.messages.batches.retrieve(batch)).processing_status
            if cancel and status == "in_progress":
                status = (await sdk.messages.batches.cancel(batch)).processing_status
            if status != "ended":
                return None
            # Not `batches.results`, which would take a gateway's key to whichever host the batch names.
            line = await sdk.get(f"/v1/messages/batches/{batch}/results", cast_to=bytes)
            result = MessageBatchIndividualResponse.construct(**json.loads(line)).result
            if result.type != "succeeded":
                return ""
            read_usage(result.message.usage, usage)
            return "".join(block.text for block in result.message.content if block.type == "text")

    async def delete(self, batch: str) -> None:
        """Or Anthropic keeps the request and its answer for 29 days. Only one that has ended can go."""
        async with self._sdk(Usage()) as sdk:
            await sdk.messages.batches.delete(batch)

    @asynccontextmanager
    async def _sdk(self, usage: Usage) -> AsyncIterator[anthropic.AsyncAnthropic]:
        try:
            async with await asyncio.to_thread(open_sdk, self._endpoint) as sdk:
                yield sdk
        except anthropic.NotFoundError as error:
            raise UnknownBatch("provider_no_batch", vendor=self._endpoint.vendor) from error
        except anthropic.APIStatusError as error:
            raise explain(self._endpoint, self._model, error) from error
        except (anthropic.APIError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise broken(self._endpoint, usage, isinstance(error.__cause__, httpx2.ReadTimeout)) from error
