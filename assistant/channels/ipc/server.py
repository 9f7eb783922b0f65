"""The side of `zapiski serve`."""

import asyncio
import json
import logging
from contextlib import aclosing, suppress

from filelock import FileLock

from assistant import dispatch
from assistant.channels.ipc import SOCKET, fingerprint, line
from assistant.user import incoming
from assistant.user.context import Incoming
from assistant.wiring import Runtime
from core.errors import Problem
from core.events import Event, Reporter, to_json

log = logging.getLogger(__name__)
_LONGEST_LINE = 13 * incoming.LONGEST_MESSAGE  # JSON spells a character in up to 12


async def run(runtime: Runtime) -> None:
    """Until it is cancelled. Where it cannot listen it returns, and `ask` does its own work."""
    address, host = runtime.settings.home / SOCKET, _Host(runtime)
    try:
        with FileLock(runtime.settings.home / "locks" / "ask.lock", blocking=False):
            server = await asyncio.start_unix_server(
                host.welcome, address, limit=_LONGEST_LINE, start_serving=False
            )
            try:
                address.chmod(0o600)
                await server.start_serving()
                await asyncio.Event().wait()
            finally:
                server.close()
                address.unlink(missing_ok=True)
                await host.stop()
    except OSError as error:  # another `serve`, a path too long, or a disk that holds no sockets
        log.info("`zapiski ask` will not be answered by this process: %s", error)


class _Host:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._fingerprint = fingerprint(runtime.settings)
        self._visits: set[asyncio.Task[None]] = set()

    def welcome(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._visits.add(visit := asyncio.create_task(self._visit(reader, writer)))
        visit.add_done_callback(self._visits.discard)

    async def stop(self) -> None:
        for visit in self._visits:
            visit.cancel()
        await asyncio.gather(*self._visits, return_exceptions=True)

    async def _visit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        tasks: list[asyncio.Task[object]] = []
        try:
            with suppress(OSError, ValueError, Problem):
                if not await self._agrees(json.loads(await reader.readline())):
                    return
                writer.write(line(True))
                if isinstance(text := json.loads(await reader.readline()), str):
                    # `ask` says no more, so the read ends when it has gone, and the turn with it.
                    tasks = [asyncio.create_task(job) for job in (self._answer(text, writer), reader.read(1))]
                    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                    done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            writer.close()

    async def _agrees(self, greeting: object) -> bool:
        if not isinstance(greeting, dict) or greeting.get("settings") != self._fingerprint:
            return False
        # A service seldom has the terminal's locale, which matters only until the user has a language.
        return greeting.get("language") == self._runtime.settings.language or bool(
            (await self._runtime.user().memory.profile.get()).language
        )

    async def _answer(self, text: str, writer: asyncio.StreamWriter) -> None:
        def send(event: Event) -> None:
            writer.write(line(to_json(event)))

        person = self._runtime.user()
        workers = (person.reflecting, person.indexing)  # the books that `serve` watches can take hours
        before = [worker.times_asked for worker in workers]
        async with aclosing(dispatch.reply(self._runtime, Incoming(text))) as events:
            async for event in events:
                send(event)
        writer.write(line(None))
        # Otherwise whatever is under way, or has failed, is another turn's.
        left_work = before != [worker.times_asked for worker in workers]
        language = (await person.memory.profile.get()).language or self._runtime.settings.language
        reporter = Reporter(language, send)
        for worker in workers if left_work else ():
            await worker.wait(reporter)
            if worker.problem:
                reporter.tell(worker.problem)
        writer.write(line(None))
