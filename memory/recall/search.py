"""Finds the earlier messages and facts that bear on a question, within a budget. No model is called."""

import asyncio
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from zoneinfo import ZoneInfo

from core import clock, tokens
from core.errors import Problem
from core.periods import Period, find_periods
from memory.archive.messages import Archive
from memory.facts import Fact, Facts
from memory.recall import excerpts, net
from memory.recall.candidates import HITS, Collector, Wanted
from memory.recall.corrections import Correction, Corrections
from memory.recall.keys import Keys
from memory.recall.ranking import Candidate, rank
from memory.recall.relevance import (
    CLEAR,
    RELEVANT,
    asks,
    beyond_facts,
    score_needed,
    still_news,
    worth_saying,
)
from memory.search.index import Index
from memory.search.pieces import Query
from memory.search.terms import stems

AUTOMATIC_RECALL, ASKED_RECALL = 500, 2000  # tokens
_UNASKED_HITS = 150  # from each shelf; automatic recall has to be quick
_WIDE_HITS = 400
_QUERY_CHARACTERS = 1000
_FOLLOW_UP = re.compile(
    r"^(and|but|what about|why|а|и|но|почему)\b"
    r"|\b(he|she|they|him|her|his|them|their|it|that|there|он|она|они|его|е[её]|ему|ей|их|им|н[её]м|ней|них|это|там)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Recalled:
    text: str = ""
    messages: list[int] = field(default_factory=list)  # best first
    facts: list[int] = field(default_factory=list)
    outside: bool = False  # some of it was written by other people


@dataclass(frozen=True)
class Seen:
    """What the prompt already holds."""

    messages: Collection[int] = ()
    facts: Collection[int] = ()


@dataclass(frozen=True)
class Recall:
    index: Index
    archive: Archive
    facts: Facts
    zone: ZoneInfo

    async def search(
        self,
        question: str,
        budget: int,
        *,
        period: Period | None = None,
        before: str = "",
        seen: Seen | None = None,
        lately: Seen | None = None,
        only_if_relevant: bool = False,
        today: date | None = None,
    ) -> Recalled:
        """`period` limits the search; dates in the question only steer, and count from `today`.
        `before` is the chat so far. What was recalled `lately` comes back only for a question."""
        seen, question = seen or Seen(), _shortened(question)
        if only_if_relevant and not stems(question) and "?" not in question:
            return Recalled()
        if lately and not asks(question):
            without = Seen({*seen.messages, *lately.messages}, {*seen.facts, *lately.facts})
        else:
            without = seen
        wanted = self._wanted(question, period, without, today, only_if_relevant)
        leans = len(stems(question)) <= 3 and (_FOLLOW_UP.search(question) or not stems(question))
        if before and leans and (asks(question) or not only_if_relevant):
            wanted = replace(wanted, wordings=[question, f"{_shortened(before)}\n{question}"])
        candidates, asked = await self._collector.collect(wanted)
        facts = [] if period else await self.facts_on(wanted.wordings[-1], without)
        corrections = await self._corrections.all()
        if only_if_relevant:
            if not worth_saying(candidates, wanted.wordings[-1]):  # facts count here, as keys
                # One whose message is in view, or was a command, is no key and has only its own score.
                needed = max(CLEAR, score_needed(candidates, wanted.wordings[-1]))
                candidates = []
                if not facts or not (facts := await self.facts_on(wanted.wordings[-1], without, needed)):
                    return Recalled()
            facts = still_news(facts, question, seen.facts, corrections)
            shown = [*await self.facts.get(seen.facts), *facts[: len(_lines(facts, corrections, budget))]]
            candidates = beyond_facts(candidates, question, shown, corrections)
            candidates = worth_saying(candidates, wanted.wordings[-1])
        ranked = await asyncio.to_thread(rank, candidates, asked, self.zone)
        return await self._quote(ranked, facts, corrections, budget)

    async def ranked(
        self, question: str, period: Period | None, seen: Seen, today: date | None
    ) -> list[Candidate]:
        """Several hundred messages, best first, for `cast`."""
        wanted = replace(self._wanted(_shortened(question), period, seen, today), hits=_WIDE_HITS)
        return await asyncio.to_thread(rank, *await self._collector.collect(wanted), self.zone)

    async def cast(self, ranked: Sequence[Candidate], budget: int) -> net.Net:
        return await asyncio.to_thread(net.cast, ranked, budget, self.zone, await self._titles(ranked))

    async def quote(self, ranked: Sequence[Candidate], facts: list[Fact], budget: int) -> Recalled:
        """The first of each that fit, word for word."""
        return await self._quote(ranked, facts, await self._corrections.all(), budget)

    async def facts_on(self, question: str, seen: Seen, least: float = RELEVANT) -> list[Fact]:
        query = Query(_shortened(question), 10, without_rows=list(seen.facts))
        ids = [hit.row for hit in await self.index.search("fact", query) if hit.score >= least]
        return sorted(await self.facts.get(ids), key=lambda fact: ids.index(fact.id)) if ids else []

    async def expect(self, question: str) -> None:
        """Start on a question that `search` will be given. If that fails, `search` will say so."""
        with suppress(Problem):
            await self.index.expect(_shortened(question))

    async def alike(self, text: str) -> list[int]:
        """Messages that clearly say something like this, closest first."""
        hits = await self.index.search("message", Query(_shortened(text), HITS))
        return list(dict.fromkeys(hit.row for hit in hits if hit.score >= CLEAR))

    @property
    def _collector(self) -> Collector:
        return Collector(self.index, self.archive, Keys(self.index), self.zone)

    @property
    def _corrections(self) -> Corrections:
        return Corrections(self.facts.database, self.facts.user)

    def _wanted(
        self, question: str, period: Period | None, seen: Seen, today: date | None, unasked: bool = False
    ) -> Wanted:
        today = today or clock.today(self.zone)
        # "I slept badly today" names a day without asking about it.
        named = find_periods(question, today) if not period and (not unasked or asks(question)) else []
        if unasked:  # nor does "what is the weather today?"
            named = [days for days in named if days.first < today]
        # "In February this year" means February.
        named = [a for a in named if not any(b != a and b.first in a and b.last in a for b in named)]
        return Wanted([question], period, named[:2], seen.messages, most=_UNASKED_HITS if unasked else None)

    async def _titles(self, candidates: Sequence[Candidate]) -> dict[int, str]:
        return await self.archive.titles({c.message.conversation for c in candidates}) if candidates else {}

    async def _quote(
        self,
        ranked: Sequence[Candidate],
        facts: list[Fact],
        corrections: list[Correction],
        budget: int,
    ) -> Recalled:
        lines = _lines(facts, corrections, budget)
        room = budget - sum(map(excerpts.size_of, lines))
        chosen = excerpts.choose(ranked, room, self.zone, await self._titles(ranked), corrections)
        messages = [excerpt.candidate.message for excerpt in chosen]
        return Recalled(
            "\n".join([*lines, *excerpts.in_order_of_time(chosen)]),
            list(dict.fromkeys(message.id for message in messages)),
            [fact.id for fact in facts[: len(lines)]],
            any(message.is_outside for message in messages),
        )


def _lines(facts: list[Fact], corrections: list[Correction], budget: int) -> list[str]:
    """The facts that fit in their quarter of the budget."""
    corrected = {each.old.id: each for each in corrections}
    return tokens.take([f"Fact: {corrected.get(fact.id, fact)}" for fact in facts], budget // 4)


def _shortened(text: str) -> str:
    """The question in a long message is at its start or its end."""
    half = _QUERY_CHARACTERS // 2
    return text if len(text) <= _QUERY_CHARACTERS else f"{text[:half]} {text[-half:]}"
