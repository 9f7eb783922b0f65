"""Collects what may bear on a question: hits, the sources of matching keys, and their neighbours."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from core.periods import Period
from memory.archive.messages import Archive
from memory.recall.keys import Key, Keys
from memory.recall.ranking import LENT_BY, Candidate
from memory.search.index import Index
from memory.search.pieces import Hit, Query, spans
from memory.search.terms import best_matches, stems, words

HITS = 100
_TOLD_WITHIN = timedelta(days=7)  # people tell of a day for some time after it


@dataclass(frozen=True)
class Wanted:
    wordings: Sequence[str]  # of one question
    period: Period | None = None  # limits the search
    named_days: Sequence[Period] = ()  # only steer it
    without: Collection[int] = ()  # messages
    hits: int = HITS  # for each language and way of matching
    most: int | None = None  # of them from each shelf


@dataclass(frozen=True)
class Collector:
    index: Index
    archive: Archive
    keys: Keys
    zone: ZoneInfo

    async def collect(self, wanted: Wanted) -> tuple[list[Candidate], str]:
        """The candidates, and the question without its speakers' names."""
        named = await self._named_speakers(wanted.wordings[0])
        names = {stem for speaker in named for stem in stems(speaker)}
        limit = self._stretch(wanted.period) if wanted.period else None
        stretches = [self._stretch(days, _TOLD_WITHIN) for days in wanted.named_days]
        hits: dict[tuple[int, int], Hit] = {}
        keys = await self.keys.dated([wanted.period] if wanted.period else wanted.named_days)
        for question in wanted.wordings:
            # A speaker's name is mostly found where others address them, so it is no word to match.
            asked = " ".join(word for word in words(question) if not names.intersection(stems(word)))
            terms = " ".join([asked, *await self.keys.other_names(question)])
            query = Query(question, wanted.hits, terms, limit, without_rows=list(wanted.without))
            for each in (query, *(query._replace(between=s, limit=wanted.hits // 2) for s in stretches)):
                for hit in await self.index.search("message", each, wanted.most):
                    if (known := hits.get((hit.row, hit.start))) is None or hit.score >= known.score:
                        hits[hit.row, hit.start] = hit
            keys += await self.keys.matching(Query(question, wanted.hits // 2, terms))
        candidates = await self._load(hits.values(), [k for k in keys if k.message not in wanted.without])
        candidates += [c for c in await self._neighbours(candidates) if c.message.id not in wanted.without]
        for candidate in candidates:
            candidate.by_named_speaker = candidate.message.speaker in named
            if wanted.named_days:
                days = [self._day(candidate), *candidate.event_days]
                candidate.in_period = any(day in period for day in days for period in wanted.named_days)
                said = candidate.message.time.timestamp()
                candidate.near_period = candidate.in_period or any(a <= said < b for a, b in stretches)
        if period := wanted.period:
            candidates = [c for c in candidates if any(d in period for d in (self._day(c), *c.event_days))]
        return candidates, asked

    async def _load(self, hits: Collection[Hit], keys: list[Key]) -> list[Candidate]:
        ids = {hit.row for hit in hits} | {key.message for key in keys}
        messages = {message.id: message for message in await self.archive.get(ids)} if ids else {}
        found = {
            (hit.row, hit.start): Candidate(messages[hit.row], hit.start, hit.score)
            for hit in hits
            if hit.row in messages
        }
        for key in keys:
            if (message := messages.get(key.message)) and message.position is not None:
                start = _piece_for(key, message.text)
                candidate = found.setdefault((message.id, start), Candidate(message, start))
                candidate.key_score = max(candidate.key_score, key.score)
                candidate.key_text += f" {key.text}"
                candidate.event_days += [key.day] if key.day else []
        return list(found.values())

    async def _named_speakers(self, question: str) -> set[str]:
        said = set(stems(question))
        return {speaker for speaker in await self.archive.speakers() if said.intersection(stems(speaker)[:1])}

    async def _neighbours(self, candidates: list[Candidate]) -> list[Candidate]:
        positions: dict[int, set[int]] = defaultdict(set)
        for candidate in sorted(candidates, key=lambda c: -c.score)[: HITS // 2]:
            positions[candidate.message.conversation] |= {
                (candidate.message.position or 0) + o for o in LENT_BY
            }
        for candidate in candidates:
            positions.get(candidate.message.conversation, set()).discard(candidate.message.position or 0)
        return [Candidate(message) for message in await self.archive.at(positions)] if positions else []

    def _day(self, candidate: Candidate) -> date:
        return candidate.message.time.astimezone(self.zone).date()

    def _stretch(self, period: Period, after: timedelta = timedelta()) -> tuple[float, float]:
        def midnight(day: date) -> float:
            return datetime.combine(
                min(max(day, date(2, 1, 1)), date(9998, 1, 1)), time(), self.zone
            ).timestamp()

        return midnight(period.first), midnight(period.last) + (timedelta(days=1) + after).total_seconds()


def _piece_for(key: Key, text: str) -> int:
    """Where the piece of a message starts that a key was drawn from."""
    places = spans(text)
    best = best_matches(key.text, [text[start:end] for start, end in places], 1) if places[1:] else []
    return places[best[0]][0] if best else 0
