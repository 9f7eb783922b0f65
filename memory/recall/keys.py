"""Facts and events are short, plain statements of what a message says, and so further ways to find it."""

from dataclasses import dataclass
from datetime import date

from memory.facts import Facts
from memory.search.index import Index
from memory.search.pieces import Query


@dataclass(frozen=True)
class Key:
    message: int
    text: str
    score: float
    day: date | None = None  # on which an event happened


@dataclass(frozen=True)
class Keys:
    index: Index
    facts: Facts

    async def matching(self, query: Query) -> list[Key]:
        scores = {hit.row: hit.score for hit in await self.index.search("fact", query)}
        facts = await self.facts.get(scores) if scores else []
        return [Key(fact.message_id, fact.text, scores[fact.id]) for fact in facts]
