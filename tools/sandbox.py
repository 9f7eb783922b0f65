"""Runs a function in a child process, so that one that hangs or crashes takes only itself down.

The child gets a bare environment and limits. Its arguments are pickled, but what it sends back is JSON lines,
because it has handled a file that we do not trust.
"""

import asyncio
import json
import logging
import os
import pickle
import resource
import signal
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import aclosing, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TextIO

from core.errors import Problem

log = logging.getLogger(__name__)

OnMessage = Callable[[list[Any]], None]

CHILD = (sys.executable, "-P", "-c", "from tools.sandbox import main; main()")
_MB = 1024 * 1024
_LONGEST_LINE = 400 * _MB  # a whole book may be one section
_GRACE_SECONDS = 10
_REUSE_SECONDS = 30  # a process takes no job after this age, so that what its libraries leak cannot pile up
# What Python and Tesseract need in order to start. Keys and tokens stay behind.
_INHERITED = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH", "TESSDATA_PREFIX")

# Set only in the child.
_output: TextIO
_seconds: float


class SandboxTimeout(Exception):
    pass


class SandboxCrashed(Exception):
    def __init__(self, status: int | None) -> None:
        self.terminated = status == -signal.SIGTERM  # as when a service manager stops all our processes


def bare_environment(**added: str) -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if name in os.environ} | added


class Child:
    """Runs jobs one at a time. Starting Python takes longer than a small job, so quick jobs in a row
    share a process. One that has failed in any way is never used again."""

    def __init__(self, memory_mb: int | None = None, env: Mapping[str, str] = {}) -> None:
        self._memory_mb, self._env = memory_mb, env
        self._process: asyncio.subprocess.Process | None = None
        self._until = 0.0

    async def run(
        self, job: str, *arguments: object, seconds: float, on_message: OnMessage | None = None
    ) -> Any:
        """Calls `job`, named as `module:function`, and returns its result or raises its Problem.

        `on_message` gets whatever the job passes to `send`, and each message restarts the clock."""
        process = await self._started()
        assert process.stdin and process.stdout
        error, succeeded = "", False
        try:
            process.stdin.write(pickle.dumps((job, arguments, seconds, self._memory_mb)))
            while (line := await asyncio.wait_for(process.stdout.readline(), seconds)).endswith(b"\n"):
                match json.loads(line):
                    case ["result", result]:
                        succeeded = True
                        return result
                    case ["problem", key, values]:
                        raise Problem.from_json(key, values)
                    case ["error", name]:
                        error = name
                        break
                    case message if on_message:
                        on_message(message)
        except TimeoutError:
            raise SandboxTimeout from None
        finally:
            if not succeeded:
                await self.aclose()
        log.warning("%s ended with %s", job, error or f"status {process.returncode}")
        raise SandboxCrashed(process.returncode)

    async def aclose(self) -> None:
        """Ends the process. Another job would start a new one."""
        process, self._process = self._process, None
        if process and process.stdin:
            # The whole group, to end Tesseract too. macOS answers PermissionError when all have ended.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.stdin.close()
            await process.communicate()

    async def _started(self) -> asyncio.subprocess.Process:
        if self._process and self._process.returncode is None and time.monotonic() < self._until:
            return self._process
        await self.aclose()
        self._until = time.monotonic() + _REUSE_SECONDS
        self._process = await asyncio.create_subprocess_exec(
            *CHILD,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env=bare_environment(PYTHONPATH=str(Path(__file__).parents[1])) | dict(self._env),
            limit=_LONGEST_LINE,
            start_new_session=True,
        )
        return self._process


async def run(
    job: str,
    *arguments: object,
    seconds: float,
    memory_mb: int | None = None,
    env: Mapping[str, str] = {},
    on_message: OnMessage | None = None,
) -> Any:
    """One job, in a process of its own."""
    async with aclosing(Child(memory_mb, env)) as child:
        return await child.run(job, *arguments, seconds=seconds, on_message=on_message)


def send(*message: object) -> None:
    """From a job to its caller's `on_message`."""
    _output.write(json.dumps(message, ensure_ascii=False, default=str) + "\n")
    _set_alarm()


def main() -> None:
    global _output
    # Whatever a library prints goes to stderr, and not among the messages.
    _output = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace", buffering=1)
    os.dup2(2, 1)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(EOFError):  # the parent has gone
        while True:
            _work(*pickle.load(sys.stdin.buffer))
            signal.alarm(0)


def _work(job: str, arguments: tuple[object, ...], seconds: float, memory_mb: int | None) -> None:
    global _seconds
    _seconds = seconds
    _set_alarm()
    if memory_mb:
        with suppress(ValueError, OSError):  # the system's limit is lower already, or it has no such limit
            resource.setrlimit(resource.RLIMIT_DATA, (memory_mb * _MB,) * 2)
    try:
        send("result", resolve_name(job)(*arguments))
    except Problem as problem:
        send("problem", problem.key, problem.values)
    except Exception as error:
        send("error", type(error).__name__)  # not its message, which may quote the user's file


def _set_alarm() -> None:
    """Ends a hung job even if the parent, which would have killed it, was itself killed."""
    signal.alarm(int(_seconds) + _GRACE_SECONDS)
