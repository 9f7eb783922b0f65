"""Runs in `zapiski serve`, and answers the messages of `zapiski ask`."""

import asyncio
import json
import logging
from contextlib import closing, suppress

from filelock import FileLock

from assistant.channels.ipc import SOCKET, fingerprint, line
from assistant.user import incoming
from assistant.user.backend import Backend
from assistant.user.incoming import Incoming
from assistant.user.services import UserServices
from core.errors import Problem
from core.events import Event, to_json
from core.waiting import cancel_all, running
from memory.sql.database import OWNER

log = logging.getLogger(__name__)
_LONGEST_LINE = 13 * incoming.LONGEST_MESSAGE  # JSON spells a character in up to 12


async def run(backend: Backend) -> None:
    """Until it is cancelled. Where it cannot listen it returns, and `ask` does its own work."""
    address, ipc = backend.settings.home / SOCKET, _IpcServer(backend)
    try:
        with FileLock(backend.settings.home / "locks" / "ask.lock", blocking=False):
            server = await asyncio.start_unix_server(
                ipc.accept, address, limit=_LONGEST_LINE, start_serving=False
            )
            try:
                address.chmod(0o600)
                await server.start_serving()
                await asyncio.Event().wait()
            finally:
                server.close()
                address.unlink(missing_ok=True)
                await cancel_all(ipc.clients)
    except OSError as error:  # another `serve`, a path too long, or a disk that holds no sockets
        log.info("`zapiski ask` will not be answered by this process: %s", error)


class _IpcServer:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._fingerprint = fingerprint(backend.settings)
        self.clients: set[asyncio.Task[None]] = set()

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.clients.add(task := asyncio.create_task(self._serve(reader, writer)))
        task.add_done_callback(self.clients.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError, Problem):
            user = await self._backend.open_user(OWNER)
            if not self._agrees(user, json.loads(await reader.readline())):
                return
            writer.write(line(True))
            if isinstance(text := json.loads(await reader.readline()), str):
                # `ask` sends nothing more, so the read ends when it exits, which cancels the turn.
                async with running(self._answer(user, text, writer), reader.read(1)) as tasks:
                    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                    done.pop().result()

    def _agrees(self, user: UserServices, greeting: object) -> bool:
        if not isinstance(greeting, dict) or greeting.get("settings") != self._fingerprint:
            return False
        # A service seldom has the terminal's locale, which matters only until the user has a language.
        return greeting.get("language") == self._backend.settings.language or bool(user.language)

    async def _answer(self, user: UserServices, text: str, writer: asyncio.StreamWriter) -> None:
        def send(event: Event) -> None:
            writer.write(line(to_json(event)))

        workers = (user.reflecting, user.indexing)  # the books that `serve` watches can take hours
        before = [worker.times_asked for worker in workers]
        await self._backend.take_turn(Incoming(text), OWNER, send)
        writer.write(line(None))
        # If this turn started no work, any that is running or has failed belongs to another turn.
        left_work = before != [worker.times_asked for worker in workers]
        reporter = self._backend.reporter(user, send)
        for worker in workers if left_work else ():
            await worker.wait(reporter)
            if worker.problem:
                reporter.tell(worker.problem)
        writer.write(line(None))
