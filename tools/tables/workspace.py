"""The tables that one errand has opened. All the work is done in the sandbox."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from weakref import WeakKeyDictionary

from core.errors import Problem
from tools import sandbox
from tools.tables import limits
from tools.tables.results import MemoryTable, QueryError, Result

_locks: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


@dataclass(frozen=True)
class Table:
    name: str
    sheet: str
    description: str  # columns, types and a few values, for the model
    notes: list[Problem]  # what the user should know about how it was read


class Workspace:
    def __init__(self, zone: tzinfo, reserved: Sequence[str] = ()) -> None:
        """No table from a file gets a `reserved` name."""
        self._zone, self._reserved = zone, reserved
        self.in_memory: list[MemoryTable] = []
        self._folder: TemporaryDirectory[str] | None = None
        self._databases: list[Path] = []
        self._opened: dict[Path, list[Table] | Problem] = {}
        self._lock = asyncio.Lock()  # a query waits for the file that was asked for just before it

    async def open(self, path: Path) -> list[Table]:
        """Loads the file the first time it is asked for."""
        async with self._lock:
            if path not in self._opened:
                try:
                    self._opened[path] = await self._load(path)
                except Problem as reason:
                    self._opened[path] = Problem("table_unread", name=path.name, reason=reason)
        if isinstance(opened := self._opened[path], Problem):
            raise opened
        return opened

    async def query(self, sql: str, most_rows: int) -> Result:
        [result] = await self.query_all([sql], most_rows)
        if isinstance(result, QueryError):
            raise result
        return result

    async def query_all(self, statements: list[str], most_rows: int) -> list[Result | QueryError]:
        """In one process and within one time limit."""
        async with self._lock:
            if not (self._databases or self.in_memory):
                raise QueryError("No table is open yet. Look at one first.")
            try:
                arguments = (self._databases, statements, most_rows, self._zone, self.in_memory)
                results = await _run("tools.tables.querying:query", arguments, limits.QUERY_SECONDS)
            except sandbox.SandboxTimeout:
                raise QueryError(f"Stopped after {limits.QUERY_SECONDS} seconds. Simplify the SQL.") from None
            except sandbox.SandboxCrashed:
                raise QueryError("The query ran out of memory or crashed. Simplify the SQL.") from None
        return [
            QueryError(result["error"]) if "error" in result else Result.parse(**result) for result in results
        ]

    def close(self) -> None:
        """Deletes the loaded copies. Garbage collection does the same, but later."""
        if self._folder:
            self._folder.cleanup()

    async def _load(self, path: Path) -> list[Table]:
        self._folder = self._folder or TemporaryDirectory(prefix="zapiski-tables-")
        database = Path(self._folder.name) / f"file{len(self._opened)}.duckdb"
        taken = [t.name for tables in self._opened.values() if isinstance(tables, list) for t in tables]
        arguments = (path, database, [*taken, *self._reserved], self._zone)
        try:
            tables = await _run("tools.tables.loading:load", arguments, limits.LOAD_SECONDS)
        except sandbox.SandboxTimeout:
            raise Problem("table_too_slow", seconds=limits.LOAD_SECONDS) from None
        except sandbox.SandboxCrashed:
            raise Problem("table_crashed", limit=limits.MEMORY_MB) from None
        self._databases.append(database)
        return [
            Table(t["name"], t["sheet"], t["description"], [Problem.from_json(*note) for note in t["notes"]])
            for t in tables
        ]


async def _run(job: str, arguments: tuple[object, ...], seconds: float) -> Any:
    # One child at a time, whoever asks, so that the limit on its memory is the limit for all tables.
    async with _locks.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        env = {"OPENBLAS_NUM_THREADS": "1"}
        return await sandbox.run(job, *arguments, seconds=seconds, memory_mb=limits.MEMORY_MB, env=env)
