"""Reads times and periods: by the grammars where they understand every word, otherwise by one cheap call.

The model only rewrites the words in the exact form. Code reads that as it would the user's own.
"""

import hashlib
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import TypeVar

from core.errors import AbortTurn, ModelError, Problem
from core.events import Reporter
from core.messages import Message
from core.model import Model
from core.periods import ALL_TIME, Period, parse_periods
from core.periods.in_question import periods_in
from core.periods.parsing import exact_periods
from core.periods.period import union
from core.prompts import paragraphs, prompt, tagged
from helper.completion import ask, json_in
from helper.errand import Errand
from memory import guard
from memory.layers import Memory
from memory.search.terms import words
from tools.planner.agenda import days_ahead, delivery_time
from tools.planner.exact import read_when
from tools.planner.formatting import PlanFormatter, one_line
from tools.planner.grammar import TimePhrase
from tools.planner.reminders import Reminder
from tools.planner.resolve import schedule_of
from tools.planner.split import SEPARATOR, split_phrase

T = TypeVar("T")
# The grammar's limits. An impossible or a past date is the user's to mend.
_NOT_UNDERSTOOD = ("time_unclear", "time_several", "time_bad_repeat", "period_unknown")
_SHAPE = {"when?": str, "text?": str, "ask?": str}
_WEEKS_SHOWN = range(-5, 7)


@dataclass(frozen=True)
class Dates:
    open_model: Callable[[], Awaitable[Model]] | None
    memory: Memory
    reporter: Reporter
    now: datetime  # when the message was written
    request: str  # the same each time that the message is delivered or retried
    persistent: bool

    @classmethod
    def of(cls, errand: Errand) -> "Dates":
        async def model() -> Model:
            return errand.model

        memory, persistent = errand.services.memory, errand.conversation.persistent
        return cls(model, memory, errand.reporter, errand.written_at, str(errand.message), persistent)

    @property
    def today(self) -> date:
        return self.now.astimezone(self.memory.zone).date()

    async def reminder(self, text: str) -> tuple[TimePhrase, str]:
        """The time and the text of "tomorrow at 9 call the bank"."""

        def by_grammar() -> tuple[TimePhrase, str]:
            phrase, rest = split_phrase(text)
            return self._checked(phrase), rest

        def by_model(when: str, rest: str) -> tuple[TimePhrase, str]:
            if separated := SEPARATOR.split(text, maxsplit=1)[1:]:
                rest = separated[0]
            if not set(words(rest)) <= set(words(text)):
                raise Problem("time_unclear")
            return self._checked(read_when(when)), rest

        return await self._read(text, "TIME of this reminder, and its text.", by_grammar, by_model)

    async def time(self, text: str, moving: Reminder | None = None) -> TimePhrase:
        """A text that is a time and nothing else."""
        wanted, hint = f"TIME to move reminder {moving.id} to." if moving else "TIME.", ""
        if moving and (old := moving.fired_at if moving.has_just_fired(self.now) else moving.due):
            local = old.astimezone(self.memory.zone)
            hint = f"It was set for {local:%a %Y-%m-%dT%H:%M}. Keep what is not named."

        def read(when: str, _: str = "") -> TimePhrase:
            return self._checked(read_when(when))

        return await self._read(text, wanted, lambda: read(text), read, hint)

    async def days_ahead(self, text: str, days: int = 0) -> Period:
        """Days to come, where "Friday" is the coming one."""

        def read(when: str, _: str = "") -> Period:
            return days_ahead(when, self.today, days)

        return await self._read(text, "DAYS, usually ahead.", lambda: read(text), read)

    async def brief(self, text: str) -> Period | TimePhrase:
        """The days to show now, or when to send it from now on."""

        def read(when: str, _: str = "") -> Period | TimePhrase:
            phrase = delivery_time(when)
            return (
                self._checked(phrase) if phrase and phrase.every else phrase or days_ahead(when, self.today)
            )

        wanted = "DAYS to show plans for, usually ahead; or, for a regular delivery, TIME with a rule."
        return await self._read(text, wanted, lambda: read(text), read)

    async def periods(self, text: str) -> list[Period]:
        """A text that names days, usually past ones, and nothing else."""
        wanted = "DAYS, usually past."
        return await self._read(text, wanted, lambda: parse_periods(text, self.today), self._days, daily=True)

    async def periods_in(self, question: str) -> tuple[list[Period], str]:
        """The periods of a question, if it has any, and the words that name them."""

        def by_model(when: str, _: str) -> tuple[list[Period], str]:
            return [] if when == "none" else self._days(when), ""

        wanted = 'DAYS of the journal to read for this request. If it names no period, "when" is "none".'
        return await self._read(
            question, wanted, lambda: periods_in(question, self.today), by_model, daily=True
        )

    def _days(self, when: str, _: str = "") -> list[Period]:
        sides = [[ALL_TIME] if side == "all" else exact_periods(side) for side in when.split(" vs ")]
        if not all(sides):
            raise Problem("period_unknown")
        periods = [union(side) for side in sides]
        wording = PlanFormatter(self.reporter, self.memory.zone)
        self.reporter.notice("period_read", days=one_line("; ".join(map(wording.period, periods)), 400))
        return periods

    def _checked(self, phrase: TimePhrase) -> TimePhrase:
        """Raises if it is not understood. Whether it has passed is decided where it is used."""
        try:
            schedule_of(phrase, self.now, self.memory.zone)
        except Problem as problem:
            if problem.key in _NOT_UNDERSTOOD:
                raise
        return phrase

    async def _read(
        self,
        text: str,
        wanted: str,
        by_grammar: Callable[[], T],
        by_model: Callable[[str, str], T],
        hint: str = "",
        daily: bool = False,  # the answer holds for the whole day
    ) -> T:
        try:
            return by_grammar()
        except Problem as problem:
            if problem.key not in _NOT_UNDERSTOOD or not self.open_model:
                raise
            refusal = problem
        # A model may answer differently the second time, and a retry must not.
        asked = (self.today, self.memory.zone.key) if daily else self.request
        key, cache = (
            hashlib.sha256(repr(("dates", asked, wanted, text)).encode()).hexdigest(),
            self.memory.chunk_cache,
        )
        kept = (await cache.get([key])).get(key) if self.persistent else None
        try:
            answer = json_in(kept or await self._ask(await self.open_model(), paragraphs(wanted, hint), text))
        except (ModelError, AbortTurn) as failure:
            raise Problem("time_unread", refusal=refusal, reason=failure) from failure
        fields = answer if isinstance(answer, dict) else {}
        when, rest, question = (str(fields.get(name) or "").strip() for name in ("when", "text", "ask"))
        if question:
            raise Problem("time_ambiguous", text=one_line(text, 80), question=one_line(question, 300))
        try:
            result = by_model(when, rest)
        except Problem:
            raise refusal from None
        if self.persistent and not kept:
            await cache.put(key, json.dumps({"when": when, "text": rest}, ensure_ascii=False))
        return result

    async def _ask(self, model: Model, wanted: str, text: str) -> str:
        monday = self.today - timedelta(self.today.weekday())
        weeks = [monday + timedelta(weeks=n) for n in _WEEKS_SHOWN]
        system = prompt(
            "helper",
            "dates",
            now=f"{self.now.astimezone(self.memory.zone):%A %Y-%m-%dT%H:%M}",
            zone=self.memory.zone.key,
            calendar="\n".join(
                f"{day} " + " ".join(f"{day + timedelta(n):%d}" for n in range(1, 7)) for day in weeks
            ),
        )
        request = paragraphs(f"Wanted: {wanted}", tagged("material", guard.trim_text(text)))
        return await ask(model, "dates", system, Message("user", request), shape=_SHAPE)
