"""Tells one process what the others on the same data folder are running. A kill frees a file lock at once."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal

Service = Literal["scheduler", "telegram"]


@contextmanager
def running(home: Path, service: Service) -> Iterator[None]:
    """Mark the service as running. Any number of processes may do so at once."""
    with _lock_file(home, service) as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield


def is_running(home: Path, service: Service) -> bool:
    """Whether any process runs the service, this one included."""
    with _lock_file(home, service) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _lock_file(home: Path, service: Service) -> IO[bytes]:
    folder = home / "locks"
    folder.mkdir(exist_ok=True)
    return (folder / f"{service}.lock").open("a+b")
