"""The assistant, for Python programs."""

import asyncio
from typing import Self

from assistant import settings
from assistant.user.incoming import Incoming
from assistant.wiring import Runtime
from core.errors import Problem
from core.transcript import Transcript


class Assistant:
    """The owner's assistant, configured like the command. Use it with `async with`."""

    async def __aenter__(self) -> Self:
        self._runtime = await asyncio.to_thread(Runtime, settings.load())
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                await self._runtime.user().finish_work()
        finally:
            await self._runtime.close()

    async def ask(self, text: str) -> str:
        """The answer to a message or a slash command. Raises Problem when there is none."""
        transcript = Transcript([event async for event in self._runtime.respond(Incoming(text))])
        if transcript.failure:
            raise Problem("verbatim", text=transcript.failure)
        return str(transcript)
