"""A data folder as some days of steady use leave it. The last month is the same at any length.

Its words are runs from two diaries, and its vectors are random. Rows go straight into SQL, and are then
indexed as the product does it.
"""

import math
import random
import re
from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from pathlib import Path
from typing import Any
from unittest import mock

import sqlalchemy as sa

from benchmarks.books import Weighing, book
from benchmarks.common import harness
from benchmarks.recall_data import diary
from core.events import Notice, to_json
from core.trace import Step
from memory.search import encoder
from memory.search.index import REMEMBERED
from memory.spending.traces import KEPT
from memory.sql.schema import users
from memory.sql.schema.base import metadata
from memory.sql.store import Rows

TURNS_A_DAY = 14
RARE_WORD = "Marlin"  # in a few messages, facts and entries of the last month
_LONG_CONVERSATION, _TURNS_IN_WINDOW = 1, 10
_BOOKS, _BOOK_PAGES = 4, 100


class Life:
    def __init__(self, texts: list[str]) -> None:
        self.rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._words = [text.split() for text in texts]
        names = Counter(re.findall(r"(?<=[a-zа-я] )[A-ZА-Я][a-zа-я]{4,}", " ".join(texts)))
        self._names = [name for name, _ in names.most_common(500)[100:]]
        self._positions: dict[int, count[int]] = defaultdict(lambda: count(1))
        self._people: dict[str, int] = {}
        self._dice, self._now = random.Random(), datetime.now(UTC)

    def add_day(self, day: date, ago: int) -> None:
        self._dice.seed(ago)
        self._now = datetime.combine(day, time(8), UTC)
        if not self.rows:
            self._add("conversations", epoch="first")
        aside = self._add("conversations", epoch=str(ago)) if ago % 3 == 2 else _LONG_CONVERSATION
        # A few are spoken of all the time, and someone new comes every ten days.
        name = self._names[ago // 10 % len(self._names) if ago % 2 else ago // 2 % 3]
        about = f"{name} {RARE_WORD}" if ago in (3, 10, 17, 24) else name
        turns = [
            self._turn(aside if n < 4 else _LONG_CONVERSATION, about if n == 5 else "")
            for n in range(TURNS_A_DAY)
        ]
        self._remember(day, ago, name, about, turns[5])
        mood, sleep, steps = (self._dice.randint(*ends) for ends in ((2, 9), (5, 9), (2000, 15000)))
        tag = self._dice.choice(["run", "work", "дача", "гости"])
        text = f"{about} {self._text(30, 200)}\nmood {mood}, sleep {sleep}h, steps {steps} #{tag}"
        self._add("journal_entries", day=day, time="21:00:00", text=text)

    def _turn(self, conversation: int, about: str) -> int:
        self._now += timedelta(minutes=45)
        turn = len(self.rows["messages"]) + 1
        said = {"user": f"{about} {self._text(4, 30)}".strip(), "assistant": self._text(8, 50)}
        for role, text in said.items():
            place = {"conversation_id": conversation, "position": next(self._positions[conversation])}
            origin, key = "typed" if role == "user" else "model", f"{role} {turn}"
            self._add(
                "messages",
                **place,
                turn_id=turn,
                role=role,
                origin=origin,
                text=text,
                key=key,
                events_mined=True,
            )
        purposes = ["chat", "facts"] + ["helper", "chat"] * (self._dice.random() < 0.3)
        steps = [Step("model", p, "", n, 1, 4000, 3000, 100, 0.002) for n, p in enumerate(purposes)]
        for step in steps:
            tokens = {"input": 1000, "cache_read": step.cached, "output": step.returned}
            self._add("calls", model=step.name, purpose=step.purpose, cost=step.cost, settled=True, **tokens)
        self._add("traces", message_id=turn, steps=list(map(vars, steps)))
        return turn

    def _remember(self, day: date, ago: int, name: str, about: str, message: int) -> None:
        source = {"message_id": message}
        for subject in ("", name):
            text = f"{about if subject else ''} {self._text(5, 14)}".strip()
            open_ended = {"since": day, "until": None, "superseded_by": None}
            fact = self._add("facts", subject=subject, text=text, core=ago % 50 == 0, **open_ended, **source)
            if ago % 3 == 0 and fact > 4:
                self.rows["facts"][fact - 5] |= {"until": day, "superseded_by": fact}
        for promise in (False, False, ago % 2 == 0):
            text, done = f"{name} {self._text(5, 14)}", promise and ago > 10
            when = {"day": day + timedelta(5 * promise), "span": "day", "yearly": ago % 100 == 1}
            end = {"outcome": "done" if done else None, "closed_on": when["day"] if done else None}
            self._add("events", text=text, quote=text, promise=promise, **when, **end, **source)
        if name not in self._people or ago % 7 == 0:
            person = self._people.setdefault(name, len(self.rows["people"]) + 1)
            who = {"names": [name], "relation": "friend", "birthday": ""}
            self._add("people", person=person, quote=name, **who, **source)
        if ago % 7 == 0:
            self._add("notes", number=ago // 7 % 12 + 1, text=self._text(5, 12), **source)
        phrase = {"cue": self._text(3, 6), "answer": self._text(3, 6), "also": [], "note": ""}
        self._add("cards", kind="phrase", due=self._now + timedelta(ago), **phrase, **source)
        events = [to_json(Notice(self._text(4, 10)))]
        self._add(
            "web_cards", conversation_id=_LONG_CONVERSATION, message_id=0, announced=True, events=events
        )

    def _text(self, fewest: int, most: int) -> str:
        words = self._dice.choice(self._words)
        start = self._dice.randrange(len(words) - most)
        return " ".join(words[start : start + self._dice.randint(fewest, most)])

    def _add(self, table: str, /, **values: Any) -> int:
        """Returns the id that the row will have."""
        self.rows[table].append({"created_at": self._now, **values})
        return len(self.rows[table])

    def store(self, db: Rows) -> None:
        for table, rows in self.rows.items():
            db.add_all(metadata.tables[table], rows[-KEPT:] if table == "traces" else rows)
        db.change(users, conversation_id=_LONG_CONVERSATION, language="en", timezone="UTC", welcome="done")
        conversations, window = metadata.tables["conversations"], self.rows["messages"][-2 * _TURNS_IN_WINDOW]
        long = conversations.c.id == sa.literal(_LONG_CONVERSATION)
        db.change(conversations, long, window_start=window["turn_id"], summary=self._text(100, 200))


async def build(settings: dict[str, str], data: Path, last: date, days: int) -> None:
    texts = ["\n\n".join(diary(data, language)) for language in ("en", "ru")]
    life, vectors = Life(texts), Weighing(random=True, fp32=False, longest_real=-1)
    for ago in reversed(range(days)):
        life.add_day(last - timedelta(ago), ago)
    with mock.patch.object(encoder, "Encoder", lambda *_: vectors):
        bot = harness.Bot(settings)
        with bot.runtime.database.transaction(write=True) as connection:
            life.store(Rows(connection, bot.memory.user))
        await bot.user.refresh()
        await bot.memory.index.catch_up(*REMEMBERED)
        await bot.user.journal.update_index(math.inf)
        for number in range(_BOOKS):
            [text] = book(texts, number, _BOOK_PAGES)
            (bot.user.library.folder / f"Book {number + 1}.md").write_text(text, "utf-8")
        await bot.user.library.sync()
        await bot.stop()
