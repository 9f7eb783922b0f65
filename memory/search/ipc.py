"""Lets several processes use the embedded index, which only one may open.

Whoever holds the file lock answers the others over a socket that only its owner can reach.
When that process ends, the next one to ask takes over.
"""

import json
import logging
import os
import socket
import socketserver
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partialmethod
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from core.errors import Problem
from memory.search.pieces import Hit, Piece, Query, Searcher
from memory.search.vectors import Kind

log = logging.getLogger(__name__)
PATIENCE_SECONDS = 120
POLL_SECONDS = 0.1  # that closing may have to wait
_LONGEST_SOCKET_PATH = 100


class _Host:
    """The index's holder."""

    def __init__(self, searcher: Searcher, name: str, folder: Path) -> None:
        self._searcher = searcher
        self._name = name
        self._address = folder / "index.sock"
        self._spare = None
        if len(os.fsencode(self._address)) > _LONGEST_SOCKET_PATH:
            self._spare = tempfile.TemporaryDirectory(prefix="zapiski-")
            self._address = Path(self._spare.name, "index.sock")
        self._address.unlink(missing_ok=True)
        self._server = socketserver.ThreadingUnixStreamServer(str(self._address), self._handle)
        self._address.chmod(0o600)
        (folder / "index.address").write_bytes(os.fsencode(self._address))
        self._calls = 0
        self._idle = threading.Condition()
        self._closed = False
        threading.Thread(target=self._server.serve_forever, args=(POLL_SECONDS,), daemon=True).start()

    def run(self, method: str, *arguments: Any) -> Any:
        with self._open_for_call():
            return getattr(self._searcher, method)(*arguments)

    @contextmanager
    def _open_for_call(self) -> Iterator[None]:
        with self._idle:
            if self._closed:
                raise Problem("index_busy")
            self._calls += 1
        try:
            yield
        finally:
            with self._idle:
                self._calls -= 1
                self._idle.notify_all()

    def _handle(self, connection: socket.socket, *_: object) -> Any:
        connection.settimeout(PATIENCE_SECONDS)
        with suppress(OSError, ValueError), connection.makefile("rwb") as stream:
            name, method, *arguments = json.loads(stream.readline())
            try:
                if name != self._name:
                    raise Problem("index_other_settings")
                if method in ("add", "add_words"):  # JSON has made lists of the named tuples
                    arguments[-1] = [Piece(*piece) for piece in arguments[-1]]
                elif method == "search":
                    arguments[-1] = Query(*arguments[-1])
                answer = {"result": self.run(method, *arguments)}
            except Problem as problem:
                answer = {"problem": problem.key, "values": problem.values}
            except Exception as error:
                log.exception("The search index failed")
                answer = {"problem": "index_failed", "values": {"reason": error}}
            stream.write(json.dumps(answer, default=str).encode() + b"\n")

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()  # waits for the calls in progress
        self._address.unlink(missing_ok=True)
        if self._spare:
            self._spare.cleanup()
        with self._idle:
            self._closed = True
            self._idle.wait_for(lambda: not self._calls)
        self._searcher.close()


class SharedSearcher:
    def __init__(self, folder: Path, name: str, open_index: Callable[[], Searcher]) -> None:
        """`name` stands for the database and the model, on which all the processes must agree."""
        self._folder = folder
        self._name = name
        self._open_index = open_index
        self._file_lock = FileLock(folder / "index.lock", thread_local=False)
        self._opening = threading.Lock()
        self._host: _Host | None = None

    def search(self, user: int, kind: Kind, query: Query) -> list[Hit]:
        return [Hit(*hit) for hit in self._call("search", user, kind, query)]

    def close(self) -> None:
        with self._opening:
            if self._host:
                self._host.close()
                self._host = None
                self._file_lock.release()

    def _call(self, *call: Any) -> Any:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if host := self._hosting():
                return host.run(*call)
            try:
                answer = self._ask_host(call)
            except (OSError, ValueError):  # the holder is starting, or has just gone
                time.sleep(0.1)
                continue
            if "problem" in answer:
                raise Problem.from_json(answer["problem"], answer["values"])
            return answer["result"]
        raise Problem("index_busy")

    identity = partialmethod(_call, "identity")
    warm_up = partialmethod(_call, "warm_up")
    check_ready = partialmethod(_call, "check_ready")
    add_words = partialmethod(_call, "add_words")
    add = partialmethod(_call, "add")
    remove = partialmethod(_call, "remove")
    holding = partialmethod(_call, "holding")
    resembling = partialmethod(_call, "resembling")
    likeness = partialmethod(_call, "likeness")

    def _hosting(self) -> _Host | None:
        with self._opening:
            if self._host is None:
                try:
                    self._file_lock.acquire(blocking=False)
                except Timeout:
                    return None
                try:
                    self._host = _Host(self._open_index(), self._name, self._folder)
                except BaseException:
                    self._file_lock.release()
                    raise
            return self._host

    def _ask_host(self, call: tuple[Any, ...]) -> Any:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(PATIENCE_SECONDS)
            connection.connect((self._folder / "index.address").read_bytes())
            connection.sendall(json.dumps([self._name, *call]).encode() + b"\n")
            with connection.makefile("rb") as stream:
                return json.loads(stream.readline())
