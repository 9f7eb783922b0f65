"""Has the helper's model answer for each of many entries, in numbered parts."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from core import tokens
from core.errors import AbortTurn, ContextOverflow, EmptyReply, ModelTimeout, PermanentModelError, Problem
from core.events import Reporter
from core.loop import together
from core.messages import Message
from core.model import Model
from core.prompts import paragraphs, tagged
from helper.completion import ask, json_in, part_size

_LARGEST_PART = 8000  # tokens; half of what is read for notes, since here no sentence may be skimmed
_OUTAGE = 12  # failures in a row, after which the other parts are not tried
_HEADING_TOKENS = 200


@dataclass(frozen=True)
class Item:
    """An entry, or a piece of one that is too long for a part."""

    position: int  # of the entry
    heading: str
    text: str

    def numbered(self, number: int) -> str:
        # Text that looks like a heading must not pass for the start of another entry.
        return f"[#{number} {self.heading}]\n{self.text.replace('[#', '[ #')}"


Part = list[Item]
Answers = dict[int, Any]  # by the item's place in its part


class UnreadableReply(Problem):
    pass


@dataclass
class Scan:
    model: Model
    purpose: str
    system: str
    task: str
    reporter: Reporter
    most_items: int  # in a part, so that the reply has room for them all
    answer: Any  # the shape of the answer for one entry
    unread: set[int] = field(default_factory=set)  # positions of entries
    problem: Problem | None = None  # why they are unread

    def __post_init__(self) -> None:
        self._slots = asyncio.Semaphore(self.model.at_once)
        self._failures = 0
        # In steps, because the model's budget wavers, and an entry that is cut anew is read again.
        room = part_size(self.model)
        self._size = next((size for size in (_LARGEST_PART, 4000, 2000, 1000) if size <= room), room)

    def items(self, position: int, heading: str, text: str) -> list[Item]:
        room = max(self._size - _HEADING_TOKENS, self._size // 2)
        pieces = [text] if tokens.count(text) <= room else tokens.split(text, room)
        return [Item(position, heading, piece) for piece in pieces]

    def parts(self, items: Sequence[Item]) -> list[Part]:
        parts: list[Part] = []
        room = 0
        for item in items:
            size = _size(item)
            if size > room or len(parts[-1]) == self.most_items:
                parts.append([])
                room = self._size
            parts[-1].append(item)
            room -= size
        return parts

    def cost(self, parts: Sequence[Part], written_per_item: int) -> float:
        frame = tokens.count(self.system + self.task)
        return sum(
            self.model.estimate(frame + sum(map(_size, part)), written_per_item * len(part)) for part in parts
        )

    async def read(self, parts: Sequence[Part], take: Callable[[Part, Answers], Awaitable[None]]) -> None:
        """`take` stores a part's answers, or raises UnreadableReply. A part that fails is `unread`."""
        done = 0

        async def read_part(part: Part) -> None:
            nonlocal done
            await self._read(part, take, may_retry=True)
            done += 1
            self.reporter.progress("scanning_entries", done=done, total=len(parts))

        await together(map(read_part, parts))
        # Raised only now, so that the parts that were under way, and paid for, are stored.
        if isinstance(self.problem, AbortTurn):
            raise self.problem

    async def _read(
        self, part: Part, take: Callable[[Part, Answers], Awaitable[None]], may_retry: bool
    ) -> None:
        try:
            async with self._slots:
                if self._failures >= _OUTAGE or isinstance(self.problem, AbortTurn):
                    self.unread.update(item.position for item in part)
                    return
                await take(part, await self._ask(part))
            self._failures = 0
        except Problem as problem:
            may_pass = isinstance(problem, UnreadableReply | EmptyReply | ModelTimeout | ContextOverflow)
            if may_pass and may_retry:  # in halves, since the usual cause is a reply that was too long
                middle = len(part) // 2
                await together(
                    self._read(half, take, False) for half in (part[:middle], part[middle:]) if half
                )
                return
            self._failures += may_pass or not isinstance(problem, PermanentModelError)
            self.unread.update(item.position for item in part)
            if not isinstance(self.problem, AbortTurn):
                self.problem = problem

    async def _ask(self, part: Part) -> Answers:
        entries = paragraphs(*(item.numbered(number) for number, item in enumerate(part, 1)))
        request = paragraphs(tagged("material", entries), tagged("task", self.task))
        shape = {"entries": [{"entry": int, "answer": self.answer}]}
        reply = await ask(self.model, self.purpose, self.system, Message("user", request), shape=shape)
        answers = _by_number(json_in(reply[max(reply.find("{"), 0) :]))
        places = {str(number): number - 1 for number in range(1, len(part) + 1)}
        if not isinstance(answers, dict) or any(key.lstrip("#") not in places for key in answers):
            raise UnreadableReply("scan_unreadable")
        return {places[key.lstrip("#")]: value for key, value in answers.items()}


def _by_number(reply: Any) -> Any:
    """A model that no schema binds may key its answers by number itself."""
    match reply:
        case {"entries": list(rows)} if all(isinstance(row, dict) and "answer" in row for row in rows):
            return {str(row.get("entry")): row["answer"] for row in rows}
    return reply


def _size(item: Item) -> int:
    return tokens.count(item.numbered(10)) + 1
