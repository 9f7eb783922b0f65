"""Kills a real `zapiski serve` at random moments while people write to it, and checks what they receive.

python -m benchmarks.kills [--seed 1] [--messages 200] [--users 5] [--kills 20]
                           [--mysql URL --redis URL]

Telegram and the model are the tests' stand-ins. Every message carries a tag, and the model repeats the
tags that it is asked about, so each reply says which messages it answers. With --mysql, the address
of a server, the run makes a database there and drops it afterwards. Each `serve` is forked from a process
that has imported the libraries, since hundreds of starts would otherwise take hours.
"""

import argparse
import multiprocessing
import os
import random
import re
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from assistant.cli.main import main as zapiski
from benchmarks.common import harness, settings_for, standins, telegram_settings

_TAG = re.compile(r"note-(\d+)-(\d+)")
_TIMEOUT = 300  # seconds
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "tests.harness",
        "tests.standins",
        "assistant.cli.serve",
        "assistant.channels.telegram.bot",
        "assistant.channels.web.server",
        "core.providers.anthropic",
    ]
)


def _serve(environment: dict[str, str], folder: Path) -> None:
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    with (folder / "log").open("a") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    zapiski(["serve"])


class Run:
    def __init__(
        self, seed: int, users: int, folder: Path, telegram: Any, api: Any, stores: dict[str, str]
    ) -> None:
        self.random = random.Random(seed)
        self.telegram = telegram
        self.folder = folder
        self.written: dict[int, int] = dict.fromkeys(range(1, users + 1), 0)
        self.asked: Counter[str] = Counter()  # calls to the main model, by the turn's tags
        self.repaid = 0  # calls for a turn whose answer was already in the archive
        self.busy_kills = 0
        self._seed = seed
        harness.Script(api).main = self._answer
        bot = telegram_settings(telegram, self.written)
        self._command = harness.Command(settings_for(api, folder) | bot | stores, folder)
        url = stores.get("ZAPISKI_DATABASE_URL", f"sqlite:///file:{folder}/home/zapiski.db?mode=ro&uri=true")
        self._database = sa.create_engine(url, poolclass=sa.NullPool)

    def life(self, messages: int, kill: bool) -> None:
        """One process: it starts, is written to, and is killed or left to finish."""
        while_down = self.random.randint(1, 2) if messages else 0
        for _ in range(min(while_down, messages)):
            self._write()
        calls = self.asked.total()
        serve = _FORKS.Process(target=_serve, args=(self._command.options({})["env"], self.folder))
        serve.start()
        try:
            # A kill during the seconds of loading would hit nothing, so the clock starts at the first call.
            _wait(lambda: self.asked.total() > calls or not serve.is_alive())
            start, killed_at = time.monotonic(), self.random.uniform(0, 6)
            moments = sorted(self.random.uniform(0, killed_at) for _ in range(messages - while_down))
            for moment in moments:
                time.sleep(max(0, start + moment - time.monotonic()))
                self._write()
            if kill:
                time.sleep(max(0, start + killed_at - time.monotonic()))
                self.busy_kills += bool(self.unanswered())
            elif _wait(lambda: not self.unanswered()):
                time.sleep(5)  # for any duplicate that is still to come
            if not serve.is_alive():
                sys.exit(f"serve ended by itself:\n{(self.folder / 'log').read_text()}")
        finally:
            serve.kill()
            serve.join()

    def received(self, chat: int) -> list[tuple[int, int]]:
        texts = (sent["text"] for sent in self.telegram.sent if sent["chat_id"] == chat)
        return [(int(user), int(number)) for text in texts for user, number in _TAG.findall(text)]

    def unanswered(self) -> int:
        return sum(
            len({(user, number) for number in range(1, count + 1)} - set(self.received(user)))
            for user, count in self.written.items()
        )

    def report(self) -> dict[str, int]:
        firsts = {user: list(dict.fromkeys(self.received(user))) for user in self.written}
        replies = Counter(tuple(_TAG.findall(sent["text"])) for sent in self.telegram.sent)
        del replies[()]
        return {
            "messages": sum(self.written.values()),
            "turns": len(replies),
            "kills with work in hand": self.busy_kills,
            "unanswered": self.unanswered(),
            "set aside": (self.folder / "log").read_text().count("was set aside"),
            "out of order": sum(
                tag < max(tags[: n + 1]) for tags in firsts.values() for n, tag in enumerate(tags)
            ),
            "sent to the wrong user": sum(tag[0] != user for user, tags in firsts.items() for tag in tags),
            "duplicate replies": replies.total() - len(replies),
            "messages answered twice": sum(len(self.received(user)) - len(firsts[user]) for user in firsts),
            "stored answers paid for again": self.repaid,
            "calls repeated, cut off before they were stored": self.asked.total()
            - len(self.asked)
            - self.repaid,
            "requests refused by Telegram": len(self.telegram.refused) + self.telegram.floods,
            "tracebacks": (self.folder / "log").read_text().count("Traceback"),
        }

    def _write(self) -> None:
        user = self.random.choice(list(self.written))
        self.written[user] += 1
        self.telegram.write(user, f"Please look at note-{user}-{self.written[user]} today")

    def _answer(self, call: Any) -> Any:
        tags = " ".join(match[0] for match in _TAG.finditer(harness.words_of(call)))
        answer = f"Seen: {tags}."
        with self._database.connect() as database:
            stored = sa.text("SELECT 1 FROM messages WHERE text = :answer")
            self.repaid += bool(database.scalar(stored, {"answer": answer}))
        self.asked[tags] += 1
        return standins.Say(answer, delay=random.Random(f"{self._seed} {tags}").uniform(0, 0.8))


def _wait(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _TIMEOUT
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@contextmanager
def _stores(mysql: str, redis: str) -> Iterator[dict[str, str]]:
    settings = {"ZAPISKI_REDIS_URL": redis} if redis else {}
    if not mysql:
        yield settings
        return
    name, server = f"kills_{uuid.uuid4().hex}", sa.create_engine(mysql, poolclass=sa.NullPool)
    with server.begin() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    try:
        yield settings | {"ZAPISKI_DATABASE_URL": server.url.set(database=name).render_as_string(False)}
    finally:
        with server.begin() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in (("seed", 1), ("messages", 200), ("users", 5), ("kills", 20)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--mysql", default="")
    parser.add_argument("--redis", default="")
    options = parser.parse_args()
    lives, started = options.kills + 1, time.monotonic()
    if options.messages < lives:
        parser.error("there must be more messages than kills")
    with (
        tempfile.TemporaryDirectory() as folder,
        standins.Telegram() as telegram,
        standins.Anthropic() as api,
        _stores(options.mysql, options.redis) as stores,
    ):
        telegram.flood_limit = (7, 4)
        telegram.latency = 0.05
        run = Run(options.seed, options.users, Path(folder), telegram, api, stores)
        for life in range(lives):
            run.life(len(range(life, options.messages, lives)), kill=life < options.kills)
            print(f"{life + 1} of {lives}: {run.report()}", file=sys.stderr, flush=True)
        report = run.report()
    for name, count in report.items():
        print(f"{name}: {count}")
    print(f"{time.monotonic() - started:.0f} s")
    faults = ("unanswered", "out of order", "sent to the wrong user", "stored answers paid for again")
    sys.exit(any(report[name] for name in faults))


if __name__ == "__main__":
    main()
