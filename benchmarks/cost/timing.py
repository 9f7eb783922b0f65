"""Times and memory of real processes. Linux only, since it reads /proc."""

import asyncio
import gc
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

from assistant import settings
from assistant.cli.ipc_client import IpcClient
from benchmarks.cost.chats import Chat, running, settings_for
from benchmarks.cost.provider import Provider
from core.transcript import Transcript

ZAPISKI = str(Path(sys.executable).with_name("zapiski"))
_TICK = 0.005
_STARTS = 5


def environment(cache: Path) -> dict[str, str]:
    """For both programs, which run from compiled bytecode as they do after their first start."""
    kept = ("PATH", "HOME", "XDG_CACHE_HOME", "HF_HOME", "PYTHONPYCACHEPREFIX")
    return {"PYTHONPYCACHEPREFIX": str(cache)} | {
        name: os.environ[name] for name in kept if name in os.environ
    }


def megabytes(process: subprocess.Popen[bytes], kind: str = "RssAnon") -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(rf"{kind}:\s+(\d+)", status)[0]) * 1024 / 1e6


def _cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    return time.clock_gettime(~process.pid << 3 | 2)  # as clock_getcpuclockid(3) numbers them


class Talk(Protocol):
    process: subprocess.Popen[bytes]

    def say(self, text: str) -> None: ...


class Serve:
    def __init__(self, process: subprocess.Popen[bytes], variables: dict[str, str]) -> None:
        self.process = process
        self._settings = settings.load(variables)

    def wait_until_ready(self) -> None:
        while not (client := IpcClient.open(self._settings)):
            assert self.process.poll() is None, "`serve` has ended"
            time.sleep(0.2)
        client.close()

    def say(self, text: str) -> None:
        client = IpcClient.open(self._settings)
        assert client
        with closing(client):
            client.send(text)
            transcript = Transcript([*client.turn(), *client.background()])
        assert transcript.answer and not transcript.remarks, transcript


@contextmanager
def serving(api: Provider, folder: Path, base: dict[str, str]) -> Iterator[Serve]:
    variables = base | settings_for(api, folder)
    with (
        (folder / "serve.log").open("wb") as log,
        subprocess.Popen([ZAPISKI, "serve"], env=variables, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            serve = Serve(process, variables)
            serve.wait_until_ready()
            yield serve
        finally:
            process.terminate()


Times = tuple[float, float]  # seconds on the clock, and of the process's CPU


def _watch(api: Provider, process: subprocess.Popen[bytes], answer: str) -> list[float]:
    """Gets the CPU time that the process has used whenever it asks the main model."""
    used: list[float] = []

    def respond(call: object) -> str:
        used.append(_cpu_seconds(process))
        return answer

    api.answer = respond
    return used


def delays(api: Provider, talks: list[Talk], chat: Chat) -> list[list[Times]]:
    """From each message to its request. They take turns, so that all meet the same machine."""
    found: list[list[Times]] = [[] for _ in talks]
    for text, answer in chat:
        for talk, times in zip(talks, found, strict=True):
            first, used = len(api.bills), _watch(api, talk.process, answer)
            before, started = _cpu_seconds(talk.process), time.perf_counter()
            talk.say(text)
            times.append((api.main(first)[0].arrived - started, used[0] - before))
    return found


def start(api: Provider, command: list[str], variables: dict[str, str], folder: Path) -> Times:
    """From a command's start to its first request: medians, after a run to warm up."""
    runs = []
    for _ in range(1 + _STARTS):
        first, started = len(api.bills), time.perf_counter()
        process = subprocess.Popen(command, env=variables, cwd=folder, stdout=subprocess.DEVNULL)
        used = _watch(api, process, "OK")
        assert process.wait() == 0
        runs.append((api.main(first)[0].arrived - started, used[0]))
    wall, cpu = (statistics.median(column) for column in zip(*runs[1:], strict=True))
    return wall, cpu


async def longest_stall(api: Provider, folder: Path, book: Path) -> tuple[float, int, float]:
    """The latest that a timer fired, in milliseconds, and the passages and seconds that the book took."""
    async with running(api, folder) as bot:
        await bot.memory.index.check()
        await bot.memory.index.expect()
        gc.freeze()  # as `serve` does once it has started
        shutil.copy(book, folder / "books")
        longest, started = 0.0, time.perf_counter()
        bot.user.library_sync.start()
        indexing = asyncio.create_task(bot.user.library_sync.wait())
        while not indexing.done():
            before = time.perf_counter()
            await asyncio.sleep(_TICK)
            longest = max(longest, time.perf_counter() - before - _TICK)
        [(passages,)] = bot.rows("SELECT count(*) FROM passages WHERE indexed")
        assert passages
        return 1000 * longest, passages, time.perf_counter() - started
