"""A memory filled with given messages, and an encoder that embeds no text twice."""

import sqlite3
import tempfile
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from assistant import settings
from memory.archive.imports import ImportedMessage
from memory.layers import Memory
from memory.search.edge import EdgeVectors
from memory.search.encoder import Encoder
from memory.search.engine import Engine
from memory.search.index import Connection
from memory.sql.database import OWNER, Database
from memory.working.local import LocalCache


class RememberingEncoder(Encoder):
    """With a file, the vectors last from run to run."""

    def __init__(self, file: Path | None = None) -> None:
        defaults = settings.load({})
        super().__init__(defaults.embedding_model, defaults.model_cache)
        self._lock = threading.Lock()
        self._known = sqlite3.connect(file or ":memory:", 60, isolation_level=None, check_same_thread=False)
        self._run("PRAGMA synchronous = OFF")
        self._run("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")

    def encode(self, text: str) -> NDArray[np.float32]:
        if row := self._run("SELECT vector FROM vectors WHERE text = ?", text):
            return np.frombuffer(row[0], np.float32)
        vector = super().encode(text)
        self._run("INSERT OR IGNORE INTO vectors VALUES (?, ?)", text, vector.tobytes())
        return vector

    def _run(self, statement: str, *values: str | bytes) -> tuple[bytes] | None:
        with self._lock:
            row: tuple[bytes] | None = self._known.execute(statement, values).fetchone()
            return row


@asynccontextmanager
async def memory_of(encoder: Encoder, records: list[ImportedMessage]) -> AsyncIterator[Memory]:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        database = Database("", home)
        index = Connection(database, lambda: Engine(lambda: encoder, EdgeVectors(home / "index", "index")))
        memory = Memory(database, OWNER, LocalCache(home / "locks"), index, ZoneInfo("UTC"))
        for start in range(0, len(records), 500):
            await memory.imports.add(records[start : start + 500])
        await memory.index.catch_up("message")
        try:
            yield memory
        finally:
            index.close()
            database.close()
