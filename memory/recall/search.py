"""Finds the earlier messages and facts that bear on a question, within a budget. No model is called."""

import asyncio
import math
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from core import clock, tokens
from core.errors import Problem
from core.periods import Period, find_periods
from memory.archive.messages import Archive
from memory.facts import Fact, Facts
from memory.recall import excerpts
from memory.recall.ranking import LENT_BY, Candidate, rank
from memory.search.index import Index
from memory.search.pieces import Hit, Query
from memory.search.terms import stems, words

_CANDIDATES = 100
_UNASKED_SHARE = 1.5  # automatic recall weighs only this many times a query's limit of each shelf's hits
_QUERY_CHARACTERS = 1000
_TOLD_WITHIN = timedelta(days=7)  # people tell of a day for some time after it
_PLAUSIBLE, RELEVANT, CLEAR = 0.16, 0.24, 0.4  # scores of hits
_STANDS_OUT = 0.12
_PERSONAL = re.compile(
    r"\b(i|my|mine|we|our|remember|remind|я|мо[йяеёию]\w{0,2}|мы|наш\w{0,3}|меня|мне|нас|помнишь|напомни)\b",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"\?|^(what|when|where|who|how|which|why|did|remind|что|когда|где|кто|как|почему|о ч[её]м|напомни)\b",
    re.IGNORECASE,
)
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
        only_if_relevant: bool = False,
        today: date | None = None,
    ) -> Recalled:
        """`period` limits the search; dates in the question only steer, and count from `today`.
        `before` is the chat so far."""
        seen = seen or Seen()
        question = _shortened(question)
        if only_if_relevant and not stems(question) and "?" not in question:
            return Recalled()
        if before and len(stems(question)) <= 3 and (_FOLLOW_UP.search(question) or not stems(question)):
            questions = [question, f"{_shortened(before)}\n{question}"]
        else:
            questions = [question]
        today = today or clock.today(self.zone)
        # "I slept badly today" names a day without asking about it.
        steers = not period and (not only_if_relevant or _QUESTION.search(question))
        named_days = find_periods(question, today)[:2] if steers else []
        if only_if_relevant:  # nor does "what is the weather today?"
            named_days = [days for days in named_days if days.first < today]
        candidates, asked = await self._candidates(questions, period, named_days, seen, only_if_relevant)
        facts = [] if period else await self._facts(questions[-1], budget // 4, seen)
        lines = [f"Fact: {fact}" for fact in facts]
        if only_if_relevant:
            candidates = _worth_saying(candidates, questions[-1])
        if not candidates:
            return Recalled("\n".join(lines), facts=[fact.id for fact in facts])
        ranked = await asyncio.to_thread(rank, candidates, asked)
        titles = await self.archive.titles({candidate.message.conversation for candidate in ranked})
        chosen = excerpts.choose(ranked, budget - sum(map(excerpts.size_of, lines)), self.zone, titles)
        messages = [excerpt.candidate.message for excerpt in chosen]
        return Recalled(
            "\n".join([*lines, *excerpts.in_order_of_time(chosen)]),
            list(dict.fromkeys(message.id for message in messages)),
            [fact.id for fact in facts],
            any(message.is_outside for message in messages),
        )

    async def expect(self, question: str) -> None:
        """Start on a question that `search` will be given. If that fails, `search` will say so."""
        with suppress(Problem):
            await self.index.expect(_shortened(question))

    async def alike(self, text: str) -> list[int]:
        """Messages that clearly say something like this, closest first."""
        hits = await self.index.search("message", Query(_shortened(text), _CANDIDATES))
        return list(dict.fromkeys(hit.row for hit in hits if hit.score >= CLEAR))

    async def _facts(self, question: str, budget: int, seen: Seen) -> list[Fact]:
        hits = await self.index.search("fact", Query(question, 10, without_rows=list(seen.facts)))
        ids = [hit.row for hit in hits if hit.score >= RELEVANT]
        found = sorted(await self.facts.get(ids), key=lambda fact: ids.index(fact.id)) if ids else []
        return found[: len(tokens.take([f"Fact: {fact}" for fact in found], budget))]

    async def _candidates(
        self, questions: list[str], period: Period | None, periods: list[Period], seen: Seen, unasked: bool
    ) -> tuple[list[Candidate], str]:
        """The hits and their neighbours, and the question without its speakers' names."""
        named = await self._named_speakers(questions[0])
        names = {stem for speaker in named for stem in stems(speaker)}
        exact = [self._stretch(named_period) for named_period in periods]
        stretches = [self._stretch(named_period, _TOLD_WITHIN) for named_period in periods]
        limit = self._stretch(period) if period else None
        hits: dict[tuple[int, int], Hit] = {}
        for question in questions:
            # A speaker's name is mostly found where others address them, so it is no word to match.
            asked = " ".join(word for word in words(question) if not names.intersection(stems(word)))
            query = Query(question, _CANDIDATES, asked, limit, without_rows=list(seen.messages))
            for each in (query, *(query._replace(between=s, limit=_CANDIDATES // 2) for s in stretches)):
                most = int(_UNASKED_SHARE * each.limit) if unasked else None
                for hit in await self.index.search("message", each, most):
                    if (known := hits.get((hit.row, hit.start))) is None or hit.score >= known.score:
                        hits[hit.row, hit.start] = hit
        if not hits:
            return [], asked
        found = {message.id: message for message in await self.archive.get({row for row, _ in hits})}
        candidates = [
            Candidate(found[hit.row], hit.start, hit.score) for hit in hits.values() if hit.row in found
        ]
        candidates += [c for c in await self._neighbours(candidates) if c.message.id not in seen.messages]
        for candidate in candidates:
            candidate.by_named_speaker = candidate.message.speaker in named
            if periods:
                candidate.in_period = _within(candidate, exact)
                candidate.near_period = _within(candidate, stretches)
        return [candidate for candidate in candidates if not limit or _within(candidate, [limit])], asked

    async def _named_speakers(self, question: str) -> set[str]:
        said = set(stems(question))
        return {speaker for speaker in await self.archive.speakers() if said.intersection(stems(speaker)[:1])}

    async def _neighbours(self, candidates: list[Candidate]) -> list[Candidate]:
        positions: dict[int, set[int]] = defaultdict(set)
        for candidate in sorted(candidates, key=lambda c: -c.score)[: _CANDIDATES // 2]:
            positions[candidate.message.conversation] |= {
                (candidate.message.position or 0) + o for o in LENT_BY
            }
        for candidate in candidates:
            positions.get(candidate.message.conversation, set()).discard(candidate.message.position or 0)
        return [Candidate(message) for message in await self.archive.at(positions)]

    def _stretch(self, period: Period, after: timedelta = timedelta()) -> tuple[float, float]:
        def midnight(day: date) -> float:
            return datetime.combine(
                min(max(day, date(2, 1, 1)), date(9998, 1, 1)), time(), self.zone
            ).timestamp()

        return midnight(period.first), midnight(period.last) + (timedelta(days=1) + after).total_seconds()


def _within(candidate: Candidate, stretches: list[tuple[float, float]]) -> bool:
    return any(start <= candidate.message.time.timestamp() < end for start, end in stretches)


def _shortened(text: str) -> str:
    """The question in a long message is at its start or its end."""
    half = _QUERY_CHARACTERS // 2
    return text if len(text) <= _QUERY_CHARACTERS else f"{text[:half]} {text[-half:]}"


def _worth_saying(candidates: list[Candidate], question: str) -> list[Candidate]:
    """Clear hits and those of the days asked about, with the messages right beside them."""
    scores = sorted((candidate.score for candidate in candidates), reverse=True) or [0]
    # In a large archive something resembles any question. One about the user's life gets the benefit
    # of the doubt; any other needs a hit that stands out from the tenth best.
    personal = _PERSONAL.search(question) or any(candidate.by_named_speaker for candidate in candidates)
    needed = _PLAUSIBLE if personal else min(CLEAR, max(RELEVANT, sum(scores[9:10]) + _STANDS_OUT))
    # The same question asked before is a perfect hit, and must not raise the bar for its answer.
    told = max((c.score for c in candidates if not c.message.text.endswith("?")), default=0)
    bar = max(_PLAUSIBLE, min(RELEVANT, told / 2)) if scores[0] >= needed else math.inf
    places = {
        (c.message.conversation, (c.message.position or 0) + offset)
        for c in candidates
        if c.score >= bar or c.in_period
        for offset in (-1, 0, 1)
    }
    return [c for c in candidates if (c.message.conversation, c.message.position) in places]
