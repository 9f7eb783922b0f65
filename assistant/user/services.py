"""All that belongs to one user while the process runs, and the work done for them after a reply."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from zoneinfo import ZoneInfo

from assistant.models import Models
from assistant.user import practice
from core.batches import Batches
from core.errors import Problem
from core.events import SILENT, Event, Reporter
from core.model import Model
from core.texts import Language
from core.worker import Worker
from core.zone_history import ZoneHistory
from helper.errand import HelperServices
from helper.extraction.facts import mine
from helper.extraction.old_history import OldHistory
from helper.extraction.summary import prepare, summarise
from memory import topics
from memory.conversation_store import ConversationStore, PrivateConversation, StoredConversation
from memory.layers import Memory
from memory.search import index
from memory.search.vectors import IndexPaused
from memory.spending.ledger import Ledger
from tools.files import Files
from tools.journal.journal import Journal
from tools.journal.snapshots import JournalSnapshots
from tools.journal.user_folder import UserFolderSource
from tools.library.library import Library
from tools.mcp.servers import Servers
from tools.planner.calendar import Calendar
from tools.web import Web

_BOOKS_WAIT_SECONDS = 90.0  # how long a question waits for new books to be read
_POLL_SECONDS = 0.1


@dataclass
class UserServices:
    memory: Memory
    ledger: Ledger
    open_journal: Callable[[Memory], Journal]
    library: Library
    web: Web | None
    models: Models | None
    files: Files
    calendar: Calendar | None
    servers: Servers
    folder: Path
    default_zone: ZoneInfo
    unattended: bool = False  # under `serve`, where nobody waits for background work to end
    language: Language | None = None  # None until they have written a word
    language_chosen: bool = False  # with /language, so it no longer follows what they write
    zone_asked: bool = False  # their next message may be the answer
    told: set[str] = field(default_factory=set)  # notices that are worth saying only once

    def __post_init__(self) -> None:
        self._open_journal()
        self._private: dict[int | None, PrivateConversation] = defaultdict(
            lambda: PrivateConversation(self.memory)
        )
        self.conversation: ConversationStore = self.private  # until `refresh` has read the profile
        # Separate, so that a slow model never holds up the index, nor a thick book either of them.
        self.indexing = self.memory.index.newest
        self.reflecting = Worker("Work on facts and the summary", self._reflect)
        self.library_sync = Worker("Reading the books", self.library.sync, retried=IndexPaused)
        self.old_history = Worker("Work on old history", self._mine_old_history)
        self.journal_search = Worker(
            "Preparing the journal's search", lambda _: self.journal_snapshots.prepare_search()
        )
        self._backlogs = (self.memory.index.older, self.memory.index.journal)
        self.workers = (
            self.old_history,
            self.reflecting,
            self.indexing,
            self.library_sync,
            self.journal_search,
            *self._backlogs,
        )
        self.notified = asyncio.Event()  # set after posting a notification, to wake the channel

    def _open_journal(self) -> None:
        self.journal = self.open_journal(self.memory)
        self.journal_snapshots = JournalSnapshots(self.journal)

    @property
    def private(self) -> PrivateConversation:
        """That of the present topic. The switch is one for them all."""
        return self._private[topics.current.get()]

    @property
    def holds_private(self) -> bool:
        return any(each.unstored for each in self._private.values())

    @property
    def has_own_journal(self) -> bool:
        source = self.journal.source
        return not isinstance(source, UserFolderSource) or bool(source.path())

    async def book_titles(self) -> list[str]:
        titles = await self.library.catalogue.titles()
        if not titles:  # nothing has read the folder yet, unless `serve` is running
            with suppress(Problem):
                return await self.library.unlisted()
        return titles

    def clear_private(self) -> None:
        for each in self._private.values():
            each.clear()

    async def refresh(self) -> ConversationStore:
        """Follow the profile, which another process may have changed."""
        preferences = await self.memory.profile.get()
        history = ZoneHistory(preferences.zone or self.default_zone, tuple(preferences.earlier_zones))
        if history != self.memory.zone_history:
            self.memory.move_to(history)
            self._open_journal()
        self.language_chosen, self.zone_asked = preferences.language_chosen, preferences.zone_asked
        if preferences.language:
            self.speak(preferences.language)
        if not preferences.private:
            self.clear_private()
        self.conversation = self.private if preferences.private else StoredConversation(self.memory)
        return self.conversation

    def speak(self, language: Language) -> None:
        self.language = language
        for worker in self.workers:
            worker.language = language

    @property
    def helper_services(self) -> HelperServices:
        return HelperServices(
            self.memory,
            self.journal,
            self.library,
            self.sync_library,
            self.web,
            self.files,
            self.calendar,
            self.servers,
        )

    async def open_models(self, load: bool = True) -> tuple[Model, Model]:
        assert self.models
        main = await Model.open(self.models.main, self.ledger, load)
        return main, await Model.open(self.models.helper, self.ledger, load)

    def resume_work(self) -> None:
        """Pick up what an earlier process left. With nothing left, this calls no model."""
        self.indexing.start()
        self.reflecting.start()

    async def finish_work(self, reporter: Reporter = SILENT) -> None:
        """Old history may take days, and a backlog gets only a moment: the next start goes on with both."""
        await self.reflecting.wait(reporter)
        await self.indexing.wait(reporter)
        deadline = time.monotonic() + index.PATIENCE_SECONDS
        await self._wait_for_books(reporter, math.inf)
        for worker in self._backlogs:
            await worker.wait(reporter, max(0, deadline - time.monotonic()))
        self.memory.index.tell_if_rebuilt(reporter)

    async def sync_library(self, reporter: Reporter, seconds: float = _BOOKS_WAIT_SECONDS) -> Problem | None:
        """Returns what a search of the books will lack, if anything."""
        self.library_sync.start()
        searchable = await self._wait_for_books(reporter, seconds)
        if not searchable and any(book.unread for book in await self.library.catalogue.books()):
            return Problem("library_still_indexing")
        problem = self.library_sync.problem
        if problem and not isinstance(problem, IndexPaused):
            raise problem
        count = await self.memory.index.waiting("passage")
        return Problem("library_behind", count=count) if count else None

    async def _wait_for_books(self, reporter: Reporter, seconds: float) -> bool:
        """Up to `seconds` for their words, and a moment for their vectors. False if words are missing."""
        asked = time.monotonic()
        while not await self.library_sync.wait(reporter, _POLL_SECONDS):
            waited, searchable = time.monotonic() - asked, self.library.activity.searchable_as_of >= asked
            if waited > (index.PATIENCE_SECONDS if searchable else seconds):
                return searchable
        return True

    async def _reflect(self, reporter: Reporter) -> None:
        if not self.models:
            return
        main, helper = await self.open_models(load=False)  # there may be nothing to do
        memory, failures = self.memory, []

        async def attempt(step: Awaitable[None]) -> None:
            try:
                await step
            except Problem as problem:  # the others may still succeed, and the window needs its summary
                failures.append(problem)

        async with memory.leases.lease("reflect"):
            await attempt(self._mine(helper, reporter))
            self.indexing.start()
            for conversation in await memory.conversations.in_use():
                await attempt(summarise(helper, memory, conversation, main.budget))
                if not failures:
                    await attempt(prepare(helper, memory, conversation, main))
            await attempt(practice.collect(helper, memory))
        if failures:
            raise failures[0]

    async def _mine(self, helper: Model, reporter: Reporter) -> None:
        assert self.models
        if self.unattended and self.models.helper.half_price != "none":
            if await self.memory.pending_batches.get() or await self.memory.mining.waiting(0, 1, old=True):
                self.old_history.start()
            await mine(helper, self.memory, reporter, old=False)
        else:
            pending = await OldHistory(
                helper, self.memory, Batches(self.models.helper, self.ledger)
            ).collect()
            paid_for = pending.shown["messages"] if pending else []
            await mine(helper, self.memory, reporter, beside=paid_for)

    async def _mine_old_history(self, reporter: Reporter) -> None:
        assert self.models
        helper = await Model.open(self.models.helper, self.ledger)
        history = OldHistory(helper, self.memory, Batches(self.models.helper, self.ledger))
        async with self.memory.leases.lease("old_history"):
            while await history.step():
                self.indexing.start()
        self.reflecting.start()  # for the parts that failed


OpenUser = Callable[[int], Awaitable[UserServices]]  # with zone, language and privacy applied
Notify = Callable[[int, Sequence[Event]], Awaitable[None]]  # stores, then wakes the channel
