"""The embedding model, which nobody waits for: a child process downloads it, and outlives a short command."""

import fcntl
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from core.errors import Problem
from memory.search import encoder
from memory.search.download import find_model, work_folder
from memory.search.vectors import IndexPaused

RETRY_SECONDS = 60.0
_CHILD = f"import sys; sys.path.insert(0, sys.argv[1]); import {__name__} as job; job.fetch(*sys.argv[2:])"


class EmbeddingModel:
    def __init__(self, name: str, cache: Path, mirror: str = "") -> None:
        self._name, self._cache, self._mirror = name, cache, mirror
        self._work = work_folder(name, cache)
        self._lock = threading.Lock()
        self._encoder: encoder.Encoder | None = None
        self._next_try = 0.0

    def get(self) -> encoder.Encoder:
        """Raises IndexPaused while the model is not there, having seen to its download."""
        with self._lock:
            try:
                self._encoder = self._encoder or self._open()
            except (OSError, ValueError) as error:  # the latter for a name that no model can have
                raise IndexPaused("embedding_unusable", model=self._name, reason=str(error)[:200]) from error
            return self._encoder

    def _open(self) -> encoder.Encoder:
        self._work.mkdir(parents=True, exist_ok=True)
        with (self._work / "download.lock").open("ab") as lock:
            running = not _take(lock, fcntl.LOCK_SH)
            if not running and find_model(self._name, self._work):
                return encoder.Encoder(self._name, self._cache)
            if not running and time.monotonic() >= self._next_try:
                running = True
                if _take(lock, fcntl.LOCK_EX):
                    self._start_download(lock)
        try:
            key, values = json.loads((self._work / "download.json").read_bytes())
        except (OSError, ValueError):
            key, values = "embedding_pending", {"megabytes": 0}
        raise IndexPaused(key, **values, running=running)

    def _start_download(self, lock: IO[bytes]) -> None:
        """The child inherits the lock, which is therefore held for exactly as long as it lives."""
        self._next_try = time.monotonic() + RETRY_SECONDS
        root = Path(__file__).parents[2]
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD, root, self._name, self._cache, self._mirror],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[lock.fileno()],
            start_new_session=True,
        )
        threading.Thread(target=child.wait, daemon=True).start()


def _take(lock: IO[bytes], mode: int) -> bool:
    try:
        fcntl.flock(lock, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def fetch(name: str, cache: str, mirror: str) -> None:
    """The child's job. It leaves its progress, or why it failed, in a file."""
    status = work_folder(name, Path(cache)) / "download.json"

    def report(key: str, **values: Any) -> None:
        with suppress(OSError):
            (draft := status.with_suffix(".part")).write_text(json.dumps([key, values]), encoding="utf-8")
            draft.replace(status)

    os.nice(10)
    try:
        encoder.Encoder(name, Path(cache), lambda done: report("embedding_pending", megabytes=done), mirror)
    except Problem as problem:
        report(problem.key, **problem.values)
    except Exception as error:  # nobody would see its traceback
        report("embedding_unusable", model=name, reason=repr(error)[:200])
    else:
        status.unlink(missing_ok=True)
