"""Looks for texts whose time grows faster than their length: python -m benchmarks.growth patterns|turns"""

import argparse
import asyncio
import importlib
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from unittest import mock

from assistant.commands.table import COMMANDS
from assistant.user.incoming import LONGEST_MESSAGE
from benchmarks.common import harness, settings_for, standins
from core.worker import Worker

growth = importlib.import_module("tests.growth")
PIECES = (" ", "я", "1", "a ", "5 may, ", "Aa.\n\n", "«[<", "\u0301\u0316")


def patterns(seed: int) -> bool:
    uses = growth.product_uses()
    slow = {
        use.place: found for use in uses if (found := growth.slow_text(use, seed, rounds=40, suspects=15))
    }
    for place, (start, piece) in slow.items():
        print(f"{place}: {start!r} and then {piece!r} repeated")
    print(f"{len(slow)} of {len(uses)} uses of a pattern are slow")
    return not slow


async def turns(size: int, starts: list[str], pieces: list[str], seconds: float) -> bool:
    """CPU time until the reply, with the stand-in model. Indexing, which follows it, is left out."""
    took = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        standins.Anthropic() as api,
        mock.patch.object(Worker, "start"),
    ):
        harness.Script(api)
        bot = harness.Bot(settings_for(api, Path(folder)))
        await bot.say("/note Skated on the river")
        await bot.say("Hello")
        for start, piece in product(starts, pieces):
            await bot.say("/new")
            text = f"{start} a{piece * (size // len(piece))}"[: size - 1] + "b"
            started = time.process_time()
            reply = await bot.say(text)
            took[start, piece] = spent = time.process_time() - started
            if spent > seconds:
                print(f"{spent:6.2f} s  {start} {piece!r}: {str(reply)[:60]!r}", flush=True)
        await bot.stop()
    worst, median = max(took, key=took.__getitem__), sorted(took.values())[len(took) // 2]
    print(f"{len(took)} messages: median {median:.2f} s, slowest {took[worst]:.2f} s, which is {worst}")
    return took[worst] <= seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["patterns", "turns"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=LONGEST_MESSAGE, help="characters in a message")
    parser.add_argument(
        "--starts", nargs="+", default=["Hello", "journal", *(f"/{name}" for name in COMMANDS)]
    )
    parser.add_argument("--pieces", nargs="+", default=PIECES, help="what is repeated after the start")
    parser.add_argument("--seconds", type=float, default=10, help="of CPU, above which a message is listed")
    options = parser.parse_args()
    if options.what == "patterns":
        sys.exit(not patterns(options.seed))
    sys.exit(not asyncio.run(turns(options.size, options.starts, options.pieces, options.seconds)))


if __name__ == "__main__":
    main()
