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
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TextIO

from core.errors import Problem

log = logging.getLogger(__name__)

CHILD = (sys.executable, "-P", "-c", "from tools.sandbox import main; main()")
_MB = 1024 * 1024
_LONGEST_LINE = 400 * _MB  # a whole book may be one section
_GRACE_SECONDS = 10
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


async def run(
    job: str,
    *arguments: object,
    seconds: float,
    memory_mb: int | None = None,
    env: Mapping[str, str] = {},
    on_message: Callable[[list[Any]], None] | None = None,
) -> Any:
    """Calls `job`, named as `module:function`, and returns its result or raises its Problem.

    `on_message` gets whatever the job passes to `send`, and each message restarts the clock."""
    child = await asyncio.create_subprocess_exec(
        *CHILD,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=bare_environment(PYTHONPATH=str(Path(__file__).parents[1])) | dict(env),
        limit=_LONGEST_LINE,
        start_new_session=True,
    )
    assert child.stdin and child.stdout
    error = ""
    try:
        child.stdin.write(pickle.dumps((job, arguments, seconds, memory_mb)))
        child.stdin.close()
        while (line := await asyncio.wait_for(child.stdout.readline(), seconds)).endswith(b"\n"):
            match json.loads(line):
                case ["result", result]:
                    return result
                case ["problem", key, values]:
                    raise Problem.from_json(key, values)
                case ["error", name]:
                    error = name
                case message if on_message:
                    on_message(message)
    except TimeoutError:
        raise SandboxTimeout from None
    finally:
        # The whole group, to end Tesseract too. macOS answers PermissionError when all have already ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        await child.communicate()
    log.warning("%s ended with %s", job, error or f"status {child.returncode}")
    raise SandboxCrashed(child.returncode)


def send(*message: object) -> None:
    """From a job to its caller's `on_message`."""
    _output.write(json.dumps(message, ensure_ascii=False, default=str) + "\n")
    _set_alarm()


def main() -> None:
    global _output, _seconds
    job, arguments, _seconds, memory_mb = pickle.load(sys.stdin.buffer)
    # Whatever a library prints goes to stderr, and not among the messages.
    _output = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace", buffering=1)
    os.dup2(2, 1)
    _set_alarm()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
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
