"""An errand: what the helper's tools share while they gather for one task."""

import math
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from core import clock, tokens
from core.errors import AbortTurn, Problem
from core.events import Reporter
from core.model import Model
from core.prompts import paragraphs, tagged
from helper.chunks import SourceText
from helper.digest import DigestBuilder, DigestFinding
from helper.exposure import HelperView
from helper.map_reduce import MapReduce
from memory.conversation_store import ConversationStore
from memory.layers import Memory
from memory.search.terms import stems, words_and_signs
from tools.files import Files
from tools.journal.journal import Journal
from tools.library.library import Library
from tools.mcp.servers import Servers
from tools.planner.calendar import Calendar
from tools.web import Web

ToolFunction = Callable[..., Awaitable[str]]


class CostNeedsConfirmation(AbortTurn):
    """The user has to agree to the cost first."""


@dataclass(frozen=True)
class HelperServices:
    """What the helper can get at for one user."""

    memory: Memory
    journal: Journal
    library: Library
    sync_library: Callable[[Reporter], Awaitable[object]]
    web: Web | None
    files: Files
    calendar: Calendar | None
    servers: Servers


@dataclass
class Errand:
    model: Model
    services: HelperServices
    conversation: ConversationStore
    digest: DigestBuilder
    reporter: Reporter
    task: str
    words: str  # the user's own
    message: int = 0  # the id of the user's message
    outside: bool = False  # the task may have been suggested by text that the user did not write
    allowance: float = math.inf  # dollars that reading may cost without asking the user
    written_at: datetime = field(default_factory=lambda: clock.now())  # its "tomorrow" counts from here
    view: HelperView = field(default_factory=HelperView)  # as it was when the helper wrote its latest calls
    held: list[dict[str, Any]] = field(default_factory=list)  # calls that wait for a yes, in the whole turn
    by_program: bool = False  # asked through MCP, so the user would see no receipt
    links: list[str] = field(default_factory=list)  # that the user gave, or a search returned
    _estimated: float = 0

    @property
    def today(self) -> date:
        return self.written_at.astimezone(self.services.memory.zone).date()

    def reader(self, purpose: str, focus: str = "", period: str = "") -> MapReduce:
        """`focus` is the subject in a few words, which is steadier from one asking to the next than a task.
        The words of `period` are no part of the question, so that another period can share its notes."""
        task = tokens.clip(self.task, 200)
        question = paragraphs(
            task, self.words if self.words != self.task else "", focus and f"Focus: {focus}"
        )
        dates = {*words_and_signs(period), "yes"}
        asked = [
            word
            for word in words_and_signs(paragraphs(self.words, "" if focus else task))
            if word not in dates
        ]
        key = " ".join([*stems(focus)[:1], "|", *asked])  # "sleep" today may be "sleep quality" tomorrow
        cache = self.services.memory.chunk_cache if self.conversation.persistent else None
        return MapReduce(self.model, purpose, question, key, self.reporter, cache)

    async def approve(self, reader: MapReduce, *readings: Sequence[SourceText]) -> None:
        """End the turn with a question if reading these would cost more than is left of the allowance."""
        if self.allowance < math.inf:
            self.approve_cost(sum([await reader.estimate(sources) for sources in readings]))

    def approve_cost(self, dollars: float) -> None:
        self._estimated += dollars
        if self._estimated > self.allowance:
            raise CostNeedsConfirmation("reading_costly", cost=self._estimated)

    def keep(self, material: str, *sources: str) -> str:
        """One finding for the digest, or with no source a receipt. Returns the tool's result."""
        if sources:
            return self.keep_each([DigestFinding(material, sources)] if material else [])
        if material not in self.digest.receipts:
            self.digest.receipts.append(material)
        return tagged("material", material)

    def keep_each(self, findings: Sequence[DigestFinding]) -> str:
        """Returns them under the numbers by which the helper can pick them."""
        self.digest.add(findings)
        shown = (f"#{self.digest.number(p)} ({tokens.count(p.text)} tokens)\n{p.text}" for p in findings)
        return tagged("material", paragraphs(*shown)) or "Nothing was found."

    def tell(self, remark: Problem) -> None:
        """Both the user and the main model get it word for word."""
        if str(remark) not in self.digest.remarks:
            self.digest.remarks.append(str(remark))
            self.reporter.tell(remark)

    @contextmanager
    def telling_problems(self) -> Iterator[None]:
        try:
            yield
        except Problem as problem:
            if not isinstance(problem, AbortTurn):
                self.tell(problem)
            raise


@dataclass
class Toolset:
    """Tools on one subject."""

    errand: Errand

    async def tools(self) -> list[ToolFunction]:
        """None when the user has no use for them, so that they add nothing to the prompt."""
        raise NotImplementedError

    async def guide(self) -> str:
        """For the helper's prompt, when the toolset has tools."""
        return ""
