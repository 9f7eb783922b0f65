"""Each web page with ten years of use behind it, beside the same page with a month's.

python -m benchmarks.pages FOLDER [PREFIX ...] [--data DATA] [--csv] [--wall]

The two homes are built in FOLDER once, which needs DATA and some minutes. A run works on copies. The app,
SQLite, the index and the embedding model are real. Requests take turns between the homes, and are timed in
CPU time, with the client's. "After a change" is the first request after a new message and a new entry.
"""

import argparse
import asyncio
import csv
import importlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks import homes
from benchmarks.common import harness, settings_for, standins
from core import clock
from core.periods import ALL_TIME
from memory.mining import Mined
from memory.search.index import REMEMBERED
from memory.sql.database import Database
from tools.journal.files import SETTLED_SECONDS

# {rare} is in a few texts of the last month. "dinner" is in one message of 30, and «вечером» of 140.
ADDRESSES = [
    "/",
    "/?before={position}",
    "/news?after={card}",
    "/journal",
    "/journal/year",
    "/journal/day?on={day}",
    "/journal/search?q={rare}",
    "/journal/search?q=dinner",
    "/journal/search?q=вечером",
    "/journal/charts",
    "/journal/patterns",
    "/journal/every",
    "/journal/onthisday",
    "/journal/source",
    "/library",
    "/library?q=dinner",
    "/library/books/{book}",
    "/library/books/{book}?q=dinner",
    "/library/books/{book}/read?from=100",
    "/library/books/{book}/read?at=100&q=dinner",
    "/memory",
    "/memory?ended=1",
    "/memory/facts/{fact}",
    "/memory/people",
    "/memory/people?q={name}",
    "/memory/people/{person}",
    "/memory/people/{seldom}",
    "/memory/events",
    "/memory/events?show=plans",
    "/memory/events/{event}",
    "/memory/notes",
    "/memory/search?q={rare}",
    "/memory/search?q=вечером",
    "/memory/search?q=dinner",
    "/memory/search?q=river",
    "/memory/search?q=after dinner",
    "/memory/search?q=office dinner",
    "/memory/search?q=xqzvplk",
    "/memory/search?q=the",
    "/memory/search?q=a dinner",
    "/memory/search?q=home wife",
    "/memory/search?q=the who",
    "/memory/messages/{message}",
    "/servers",
    "/spending",
    "/spending?all=1",
    "/spending/traces/{trace}",
]
# What the braces stand for in each home.
PLACES = {
    "book": "SELECT min(id) FROM books",
    "card": "SELECT max(id) FROM web_cards",
    "day": "SELECT date(max(day), '-3 days') FROM journal_entries",
    "entry": "SELECT max(id) - 3 FROM journal_entries",
    "event": "SELECT max(id) FROM events",
    "fact": "SELECT max(superseded_by) FROM facts",
    "message": "SELECT max(id) / 2 FROM messages",
    "month": "SELECT substr(max(day), 1, 7) FROM journal_entries",
    "name": "SELECT subject FROM facts ORDER BY id DESC LIMIT 1",  # of someone who is often spoken of
    "passage": "SELECT min(id) + 10 FROM passages",
    "person": "SELECT person FROM people ORDER BY id DESC LIMIT 1",  # the same person
    "position": "SELECT max(position) / 2 FROM messages",
    "rare": f"SELECT '{homes.RARE_WORD}'",
    "seldom": "SELECT max(person) FROM people",  # someone who was met this month
    "trace": "SELECT max(id) FROM traces",
}
DAYS = {"month": 30, "ten-years": 3653}
MOST_RATIO = 3

Site = importlib.import_module("tests.assistant.channels.web.site").Site


class Home:
    """A copy of a built home, served and signed in to."""

    async def open(self, api: Any, built: Path, copy: Path, as_csv: bool) -> None:
        await asyncio.to_thread(subprocess.check_call, ["cp", "-a", built, copy])  # keeps files sparse
        Database("", copy / "home").close()  # any new migration, without the backup before it
        self.bot = harness.Bot(settings_for(api, copy) | {"ZAPISKI_TIMEZONE": "UTC"})
        self.places = {name: self.bot.rows(query)[0][0] for name, query in PLACES.items()}
        self.csv = await self._move_journal_to_csv() if as_csv else None
        self.site = Site(self.bot)
        await self.site.spoke.wait()
        self.browser = await self.site.sign_in()

    async def _move_journal_to_csv(self) -> Path:
        path: Path = self.bot.user.folder / "journal.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        entries = (await self.bot.user.journal.builtin.read(ALL_TIME)).entries
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ["date", "text", "mood", "sleep", "steps"], extrasaction="ignore")
            writer.writeheader()
            writer.writerows({"date": entry.day, "text": entry.text, **entry.fields} for entry in entries)
        with self.bot.runtime.database.transaction(write=True) as connection:
            connection.exec_driver_sql("DELETE FROM journal_entries")
        return path

    async def change(self) -> None:
        memory, text = self.bot.memory, f"Walked by the river after dinner, at {clock.now():%H:%M:%S.%f}"
        turn = await memory.archive.begin_turn(text)
        await memory.archive.add_answer(turn, "Noted.")
        await memory.mining.record([turn.id], Mined())
        await self.bot.user.journal.builtin.add(f"{text}. Mood 7", clock.now())
        if self.csv:
            with self.csv.open("a", encoding="utf-8", newline="") as file:
                csv.writer(file).writerow([clock.now().date(), text, 7, "8h", 9000])
        await memory.index.catch_up(*REMEMBERED)

    async def milliseconds(self, address: str, timer: Callable[[], float]) -> float:
        started = timer()
        response = await self.browser.get(address.format(**self.places))
        spent = timer() - started
        if response.status_code != 200:
            sys.exit(f"{address} gave {response.status_code}")
        return 1000 * spent

    async def close(self) -> None:
        await self.site.stop()
        await self.bot.stop()


async def compare(pair: list[Home], address: str, options: argparse.Namespace) -> float:
    """Prints the page's line. Returns the worse of its two ratios."""
    timer = time.perf_counter if options.wall else time.process_time

    async def medians(rounds: int, changing: bool) -> tuple[float, float]:
        times = []
        for _ in range(rounds):
            for home in pair if changing else ():
                await home.change()
            times.append([await home.milliseconds(address, timer) for home in pair])
        small, large = map(statistics.median, zip(*times, strict=True))
        return small, large

    if options.csv:
        await asyncio.sleep(SETTLED_SECONDS)  # until then, a file that has changed is read at each request
    _, first = await medians(1, False)  # no ratio, since the month has also compiled the templates
    results = [await medians(options.rounds, False), await medians(3, True)]
    worst = max(large / small for small, large in results)
    figures = "   ".join(f"{small:7.1f} {large:8.1f} {large / small:6.1f}" for small, large in results)
    print(f"{address:44}{figures}{first:9.0f}{'  too slow' * (worst > MOST_RATIO)}", flush=True)
    return worst


def last_day(folder: Path) -> date:
    """Of both homes. A run sets the clock back to it."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (stamp := folder / "last-day").exists():
        stamp.write_text(str(clock.now().date() - timedelta(1)))
    return date.fromisoformat(stamp.read_text())


async def build_missing(api: Any, folder: Path, data: Path | None, last: date) -> None:
    for name, days in DAYS.items():
        if not (folder / name).exists():
            if not data:
                sys.exit(f"{folder / name} is not built yet: give --data")
            print(f"Building {folder / name}", flush=True)
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                await homes.build(settings_for(api, Path(scratch) / name), data, last, days)
                (Path(scratch) / name).rename(folder / name)


def is_under(address: str, prefix: str) -> bool:
    return address.partition("?")[0] == "/" if prefix == "/" else address.startswith(prefix)


async def main(options: argparse.Namespace) -> bool:
    addresses = [
        a for a in ADDRESSES if not options.prefixes or any(is_under(a, p) for p in options.prefixes)
    ]
    with standins.Anthropic() as api, tempfile.TemporaryDirectory() as scratch:
        harness.Script(api)
        await build_missing(api, options.folder, options.data, last := last_day(options.folder))
        shift = datetime(last.year, last.month, last.day, 22, tzinfo=UTC) - datetime.now(UTC)
        with mock.patch.object(clock, "now", lambda: datetime.now(UTC) + shift):
            pair = [Home() for _ in DAYS]
            for home, name in zip(pair, DAYS, strict=True):
                await home.open(api, options.folder / name, Path(scratch) / name, options.csv)
            print(f"{'Milliseconds':44}{'month':>7} 10 years  ratio   {'and after a change':23}    first")
            ratios = [await compare(pair, address, options) for address in addresses]
            for home in pair:
                await home.close()
    return max(ratios) <= MOST_RATIO


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the two homes are kept")
    parser.add_argument("prefixes", nargs="*", help="such as /journal; / is the chat page alone")
    parser.add_argument("--data", type=Path, help="the folder that holds journals/")
    parser.add_argument("--csv", action="store_true", help="keep the entries in a file, and change that too")
    parser.add_argument("--wall", action="store_true", help="time by the clock")
    parser.add_argument("--rounds", type=int, default=7)
    sys.exit(not asyncio.run(main(parser.parse_args())))
