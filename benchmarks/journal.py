"""What analysing 5 to 3,650 days of a journal costs, beside sending the table to the main model.

python -m benchmarks.journal DATA
"""

import argparse
import os
import re
import resource
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import cycle
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from benchmarks.recall_data import diary
from core import clock, tokens
from core.messages import Usage
from core.prices import load_prices
from tests.standins import Anthropic

DAYS = (5, 30, 365, 3650)
RATIO = 1.6  # the stand-in's tokens for each cl100k token


@dataclass(frozen=True)
class Run:
    main: int
    helper: int
    dollars: float
    cpu_seconds: float
    megabytes: float


def write_table(path: Path, texts: list[str], rows: int, today: date) -> None:
    """An entry a day, back from today. The newest are the same whatever the size."""
    entries = ((str(today - timedelta(n)), text) for n, text in zip(range(rows), cycle(reversed(texts))))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE journal (date TEXT, text TEXT)")
        database.executemany("INSERT INTO journal VALUES (?, ?)", entries)


def respond(call: Any) -> str:
    """A helper that uses all the words that it is allowed, and a main model that writes 300."""
    if call.system.lstrip().startswith("You are") and (
        length := re.search(r"at most (\d+) words", call.system)
    ):
        return " ".join(re.findall(r"[a-z]+", call.last_user)[: int(length[1])])
    return "word " * 300 if "ask_helper" in call.tools else '{"facts": []}'


def ask(api: Any, home: Path, journal: Path, days: int, is_new_chat: bool = True) -> Run:
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": os.environ["HOME"],
        "ZAPISKI_HOME": str(home),
        "ZAPISKI_JOURNAL": str(journal),
        "ZAPISKI_TIMEZONE": "UTC",
        "ANTHROPIC_API_KEY": api.key,
        "ANTHROPIC_BASE_URL": api.url,
    }

    def start(text: str) -> resource.struct_rusage:
        command = [sys.executable, "-m", "assistant", "ask", text]
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert not process.returncode
        return usage

    if is_new_chat or not home.exists():
        start("/new")
    with closing(sqlite3.connect(home / "zapiski.db")) as database:
        [before] = database.execute("SELECT coalesce(max(id), 0) FROM calls").fetchone()
        usage = start(f"/journal --yes {days} how did I sleep?")
        query = "SELECT purpose, input + cache_read + cache_write, output, cost FROM calls WHERE id > ?"
        calls = database.execute(query, [before]).fetchall()
    return Run(
        sum(sent for purpose, sent, _, _ in calls if purpose == "chat"),
        sum(sent + written for purpose, sent, written, _ in calls if purpose != "chat"),
        sum(cost for *_, cost in calls),
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / 1024,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    texts = diary(parser.parse_args().data, "en")
    today = clock.today(ZoneInfo("UTC"))
    print("| Days | Rows | Main in | Helper | $ | CPU s | Peak MB | Helper again | Naive in | $ |")
    with tempfile.TemporaryDirectory() as scratch, Anthropic() as api:
        api.respond, api.token_ratio, folder = respond, RATIO, Path(scratch)
        price = load_prices(folder / "none")["anthropic:claude-opus-5-5"]
        for rows in (DAYS[-1], 100_000):
            write_table(folder / f"{rows}.db", texts, rows, today)
        for days, rows in [*((days, DAYS[-1]) for days in DAYS), (DAYS[0], 100_000)]:
            first, again = (
                ask(api, folder / f"{days}-{rows}", folder / f"{rows}.db", days) for _ in range(2)
            )
            period = zip(range(days), cycle(reversed(texts)))
            naive = round(RATIO * sum(tokens.count(f"{today},{text}\n") for _, text in period))
            dollars = price.of(Usage(input=naive, output=round(300 * RATIO)))
            print(
                f"| {days:,} | {rows:,} | {first.main:,} | {first.helper:,} | {first.dollars:.3f} "
                f"| {first.cpu_seconds:.1f} | {first.megabytes:.0f} | {again.helper:,} "
                f"| {naive:,} | {dollars:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
