"""How soon an import can be searched, and whether the chat waits for the embedding model.

python -m benchmarks.words_first DATA [import] [hub] [--size 100000] [--embed-seconds 60] [--starts 5]

The chat's model is the tests' stand-in; SQLite, the index and the embedding model are real. The time to embed
the import is worked out from the rate over `--embed-seconds`. The hub is a local port.
"""

import argparse
import asyncio
import fcntl
import socket
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from assistant.user.incoming import Incoming
from benchmarks.common import harness, settings_for, standins
from benchmarks.recall_data import filler, locomo

_ENOUGH_FOR_A_RATE = 1000  # pieces
# The first question shares a word with its statement. The second can be answered only by meaning.
_SAID = (
    ("My kayak is called Marlin", "What is my kayak called?"),
    ("У меня аллергия на арахис", "Am I allergic to peanuts?"),
)


async def recalled_next_turn(bot: Any, model: Any, statement: str, question: str) -> bool:
    for text in (statement, "/new", question):
        async for _ in bot.runtime.respond(Incoming(text)):
            pass
        await asyncio.sleep(0.5)  # quicker than anyone types
    return statement in model.last.last_user


async def measure_import(api: Any, folder: Path, data: Path, size: int, embed_seconds: float) -> None:
    records = [record for chat, _ in locomo(data) for record in chat][:size]
    records += filler(data, size - len(records))
    model, bot = harness.Script(api), harness.Bot(settings_for(api, folder))
    index = bot.memory.index
    await bot.say("Hello")
    began = time.monotonic()
    for start in range(0, len(records), 500):
        await bot.memory.imports.add(records[start : start + 500])
    stored, used = time.monotonic(), time.process_time()
    words = asyncio.create_task(index.catch_up("message", vectors=False))
    during_words = asyncio.create_task(recalled_next_turn(bot, model, *_SAID[0]))
    await words
    worded, words_cpu = time.monotonic() - stored, time.process_time() - used
    print(f"{len(records):,} messages stored in {stored - began:.1f} s")
    print(f"Searchable by words {worded:.1f} s later ({words_cpu:.1f} s of CPU)")
    print(f"A message sent meanwhile is recalled on the next turn: {await during_words}")

    index.older.start()
    before, began, used = await index.waiting("message"), time.monotonic(), time.process_time()
    while not await index.older.wait(seconds=embed_seconds):
        if before - await index.waiting("message") >= _ENOUGH_FOR_A_RATE:
            break
    done, spent = before - await index.waiting("message"), time.monotonic() - began
    embedding, embedding_cpu = before / done * spent, before / done * (time.process_time() - used)
    print(f"{done:,} of {before:,} pieces embedded in {spent:.0f} s, {done / spent:.0f} a second")
    print(f"All would take {embedding:.0f} s ({embedding_cpu:.0f} s of CPU)")
    print(f"Words take {worded / embedding:.1%} of that ({words_cpu / embedding_cpu:.1%} of the CPU)")
    by_meaning = await recalled_next_turn(bot, model, *_SAID[1])
    print(f"A message sent meanwhile is recalled by meaning on the next turn: {by_meaning}")
    await bot.stop()


def first_answer(api: Any, folder: Path, hub: str) -> float:
    """Seconds from the start of `zapiski chat` in a new data folder. With a hub, no model is cached."""
    environment = settings_for(api, folder)
    if hub:
        environment |= {"HF_ENDPOINT": hub, "HF_HOME": str(folder / "hub"), "XDG_CACHE_HOME": str(folder)}
    began = time.monotonic()
    with closing(harness.Command(environment, folder).answers("What did I say about my kayak?")) as answers:
        answer = next(answers)
        seconds = time.monotonic() - began
    assert ("by words only" in str(answer)) == bool(hub), answer
    return seconds


def measure_hub(api: Any, folder: Path, starts: int) -> None:
    harness.Script(api)
    with socket.socket() as refusing, socket.create_server(("127.0.0.1", 0)) as stalling:
        refusing.bind(("127.0.0.1", 0))
        hubs = {"The model is cached": ""} | {
            name: f"http://127.0.0.1:{port.getsockname()[1]}"
            for name, port in (("The hub refuses", refusing), ("The hub stalls", stalling))
        }
        rounds = [
            [first_answer(api, folder / f"{start}-{n}", hub) for n, hub in enumerate(hubs.values())]
            for start in range(starts)
        ]
    for name, seconds in zip(hubs, zip(*rounds, strict=True), strict=True):
        print(f"{name}: first answer after {statistics.median(seconds):.1f} s, the median of {starts}")
    for path in folder.rglob("download.lock"):  # the downloads outlive the chats, until they give up
        with path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds recall/, books/ and journals/")
    parser.add_argument("parts", nargs="*", default=["import", "hub"])
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--embed-seconds", type=float, default=60)
    parser.add_argument("--starts", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, standins.Anthropic() as api:
        if "import" in options.parts:
            asyncio.run(measure_import(api, Path(folder), options.data, options.size, options.embed_seconds))
        if "hub" in options.parts:
            measure_hub(api, Path(folder), options.starts)


if __name__ == "__main__":
    main()
