"""Notices a database server that has stopped answering but keeps its connections open.

A time limit on queries would also cut off a long migration or backup, and psycopg has none. So while a
query is slow the server is asked for a new connection, and only silence to that counts as a stall."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

import sqlalchemy as sa

SLOW_SECONDS = 5.0  # after which the server is asked
CONNECT_SECONDS = 10


class StallWatch:
    def __init__(self, engine: sa.Engine) -> None:
        self.stalled = False
        self._engine = engine
        self._connections: WeakSet[Any] = WeakSet()
        self._began: dict[object, float] = {}  # the work that is under way
        self._changing = threading.Lock()
        self._closed = threading.Event()
        sa.event.listen(engine, "do_connect", self._connect)
        threading.Thread(target=self._run, name="stall watch", daemon=True).start()

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._began[work := object()] = time.monotonic()
        try:
            yield
        finally:
            del self._began[work]

    def close(self) -> None:
        self._closed.set()

    def _connect(self, dialect: Any, record: object, arguments: Any, options: Any) -> Any:
        options = options | {"connect_timeout": CONNECT_SECONDS}
        if dialect.driver == "pymysql":  # its connect_timeout does not cover the server's greeting
            connection = dialect.connect(*arguments, **options | {"read_timeout": CONNECT_SECONDS})
            connection._read_timeout = options.get("read_timeout")
        else:
            connection = dialect.connect(*arguments, **options)
        with self._changing:
            self._connections.add(connection)
        return connection

    def _run(self) -> None:
        while not self._closed.wait(SLOW_SECONDS / 5):
            now = time.monotonic()
            if self.stalled or now - min(self._began.copy().values(), default=now) > SLOW_SECONDS:
                # Twice, since this machine may have been asleep during the first.
                self.stalled = self._is_silent() and (self.stalled or self._is_silent())
                if self.stalled:
                    self._cut_off()
                else:
                    self._closed.wait(SLOW_SECONDS)

    def _is_silent(self) -> bool:
        """A refusal, such as "too many connections", is an answer."""
        dialect, began = self._engine.dialect, time.monotonic()
        try:
            self._connect(dialect, None, *dialect.create_connect_args(self._engine.url)).close()
        except dialect.loaded_dbapi.Error:
            return time.monotonic() - began >= 0.9 * CONNECT_SECONDS
        return False

    def _cut_off(self) -> None:
        """Each query that is waiting then fails, as it would if the server were down."""
        with self._changing:
            connections = list(self._connections)
        for connection in connections:
            with suppress(OSError, AttributeError, self._engine.dialect.loaded_dbapi.Error):  # it is closed
                number = getattr(connection, "_sock", connection).fileno()
                with socket.fromfd(number, socket.AF_INET, socket.SOCK_STREAM) as copy:
                    copy.shutdown(socket.SHUT_RDWR)
