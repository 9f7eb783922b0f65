"""The tables that one errand has opened. All the work is done in child processes, within limits."""

import asyncio
import json
import logging
import pickle
import sys
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from weakref import WeakKeyDictionary

from core.errors import Problem
from tools.library.formats.environment import bare_environment
from tools.tables import limits
from tools.tables.results import QueryError, Result

log = logging.getLogger(__name__)

CHILD = (sys.executable, "-P", "-m", "tools.tables.child")
PACKAGES = Path(__file__).parents[2]
_turns: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakKeyDictionary()


@dataclass(frozen=True)
class Table:
    name: str
    sheet: str
    description: str  # columns, types and a few values, for the model
    notes: list[Problem]  # what the user should know about how it was read


class Workspace:
    def __init__(self, zone: tzinfo) -> None:
        self._zone = zone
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
            if not self._databases:
                raise QueryError("No table is open yet. Look at the file first.")
            try:
                job = (self._databases, statements, most_rows, self._zone)
                results = await _in_child("query", limits.QUERY_SECONDS, job)
            except TimeoutError:
                raise QueryError(f"Stopped after {limits.QUERY_SECONDS} seconds. Simplify the SQL.") from None
            except ChildProcessError:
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
        try:
            tables = await _in_child("load", limits.LOAD_SECONDS, (path, database, taken, self._zone))
        except TimeoutError:
            raise Problem("table_too_slow", seconds=limits.LOAD_SECONDS) from None
        except ChildProcessError:
            raise Problem("table_crashed", limit=limits.MEMORY_MB) from None
        self._databases.append(database)
        return [
            Table(
                t["name"],
                t["sheet"],
                t["description"],
                [Problem.from_json(key, values) for key, values in t["notes"]],
            )
            for t in tables
        ]


async def _in_child(job: str, seconds: float, arguments: tuple[object, ...]) -> Any:
    # One child at a time, whoever asks, so that the limit on its memory is the limit for all tables.
    async with _turns.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        child = await asyncio.create_subprocess_exec(
            *CHILD,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env=bare_environment(PYTHONPATH=str(PACKAGES), OPENBLAS_NUM_THREADS="1"),
        )
        try:
            async with asyncio.timeout(seconds):
                output, errors = await child.communicate(pickle.dumps((job, seconds, arguments)))
        finally:
            with suppress(ProcessLookupError):
                child.kill()
            await child.wait()
    if child.returncode:
        kind = errors.decode(errors="replace").strip().rpartition("\n")[2][:60]
        log.warning("A table's %s ended with status %s: %s", job, child.returncode, kind)
        raise ChildProcessError
    answer = json.loads(output)
    if "problem" in answer:
        raise Problem.from_json(answer["problem"][0], answer["problem"][1])
    return answer["result"]
