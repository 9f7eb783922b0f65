"""Facts and events say in plain words what a message meant, and so are further ways to find it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from core.periods import Period
from memory.events import LifeEvent, LifeEvents
from memory.facts import Facts
from memory.people import KnownPeople
from memory.search.index import Index
from memory.search.pieces import Query

_EVENTS_OF_A_PERIOD = 50  # in a period with more, the day alone tells too little


@dataclass(frozen=True)
class Key:
    message: int
    text: str
    score: float
    day: date | None = None  # on which an event happened


class Keys:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._facts = Facts(index.database, index.user)
        self._events = LifeEvents(index.database, index.user)
        self._people = KnownPeople(index.database, index.user)

    async def matching(self, query: Query) -> list[Key]:
        keys = []
        if scores := {hit.row: hit.score for hit in await self._index.search("fact", query)}:
            keys += [Key(f.message_id, f.text, scores[f.id]) for f in await self._facts.get(scores)]
        if scores := {hit.row: hit.score for hit in await self._index.search("event", query)}:
            keys += [_key(event, scores[event.id]) for event in await self._events.get(scores)]
        return keys

    async def dated(self, periods: Sequence[Period]) -> list[Key]:
        """The events of these days, whenever they were told."""
        found = [await self._events.between(period.first, period.last) for period in periods]
        return [_key(event, 0) for events in found if len(events) <= _EVENTS_OF_A_PERIOD for event in events]

    async def other_names(self, question: str) -> list[str]:
        return await self._people.forms(question)


def _key(event: LifeEvent, score: float) -> Key:
    return Key(event.message_id, event.text, score, event.day if event.span == "day" else None)
