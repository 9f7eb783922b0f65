"""A TCP proxy in front of a test's server, which can be cut without touching the server."""

import asyncio
from contextlib import suppress

import sqlalchemy as sa

from tests.standins.server import Server


class Cable(Server):
    def __init__(self, url):
        super().__init__()
        self._target = sa.make_url(url)
        self._port = 0
        self._ends = set()
        self.frozen = False  # connections stay open and new ones are taken, but nothing passes

    def cut(self):
        """Drops every connection and refuses new ones, as a stopped server does."""
        self._run(self._cut())

    def mend(self):
        self._run(self._start())

    async def _start(self):
        self._listener = await asyncio.start_server(self._join, "127.0.0.1", self._port)
        self._port = self._listener.sockets[0].getsockname()[1]
        self.url = self._target.set(host="127.0.0.1", port=self._port).render_as_string(hide_password=False)

    async def _cut(self):
        self._listener.close()
        while self._ends:
            self._ends.pop().transport.abort()

    async def _stop(self):
        await self._cut()
        await asyncio.gather(*(asyncio.all_tasks() - {asyncio.current_task()}), return_exceptions=True)

    async def _join(self, near_reader, near):
        listener = self._listener
        far_reader, far = await asyncio.open_connection(self._target.host, self._target.port)
        self._ends |= {near, far}
        if listener.is_serving():
            await asyncio.gather(self._carry(near_reader, far), self._carry(far_reader, near))
        near.close()
        far.close()

    async def _carry(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                while self.frozen:
                    await asyncio.sleep(0.02)
                writer.write(data)
                await writer.drain()
        writer.close()
