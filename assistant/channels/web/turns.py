"""Turns that were started from a page. They belong to the server, so closing the tab does not end them."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import dataclass, field, replace
from datetime import datetime

from assistant.commands.command import Command
from assistant.commands.table import COMMANDS, recognise
from assistant.user import outages
from assistant.user.backend import Backend
from assistant.user.incoming import Incoming, storable
from assistant.user.services import UserServices
from core import clock
from core.errors import Problem, TooManyTurns
from core.events import Event, Failure, Notice, Progress, Reporter, Text
from core.redaction import without_keys
from core.texts import Language, for_page
from core.transcript import Transcript
from core.waiting import wait_for
from memory.queues.confirmations import LIFETIME
from memory.queues.mailbox import Postponed
from memory.web_views import View, WebViews

MOST_AT_ONCE = 5
_KEPT = 20
_LAST_SECONDS = 5
_END_PRIVATE = ("private", "new")  # commands whose reply outlives the private chat


async def view_of(user: UserServices) -> View:
    return await WebViews(user.memory.database, user.memory.user).view(user.private.epoch)


@dataclass(eq=False)
class WebTurn:
    id: str
    page: str  # where it was started, and where its buttons lead back to
    text: str  # as it is shown; empty for a button
    file_names: list[str]
    command: Command | None
    view: View  # as it was at the start; once finished, at the end
    reply: Transcript = field(default_factory=Transcript)
    secrets: list[Notice] = field(default_factory=list)  # not shown yet; its snapshots share the list
    had_secret: bool = False
    form: list[str] = field(default_factory=list)  # its command, then what was typed in each field
    progress: str = ""
    failure: Failure | None = None  # of its latest try
    postponed: Postponed | None = None  # once it has had to wait for the provider
    finished: datetime | None = None
    outdates_page: bool = False
    silenced: bool = False  # it belongs to a private chat that has ended
    changed: asyncio.Event = field(default_factory=asyncio.Event)  # replaced each time it is set
    task: asyncio.Task[None] = field(init=False)

    @property
    def key(self) -> str:
        return f"web:{self.id}"

    @property
    def time(self) -> datetime:
        return self.finished or clock.now()

    @property
    def stoppable(self) -> bool:
        return not self.finished and (not self.command or self.command.cancellable)

    @property
    def refused(self) -> list[str]:
        """The form to show again, so that nothing has to be typed twice."""
        is_refused = self.reply.failure or self.command is COMMANDS["no"]
        return self.form if is_refused and len(self.form) > 1 else []

    def keep_form(self, fields: list[str]) -> None:
        self.text = ""
        self.form = [without_keys(storable(text)) for text in fields]
        if self.command and self.command.takes_key:
            del self.form[3:-1]  # the key, between the address and the description

    def take_back_form(self, earlier: list["WebTurn"]) -> None:
        """Cancel gives back the form that raised the question, if it has several fields."""
        for asked in earlier if self.command is COMMANDS["no"] else ():
            if len(asked.form) > 2 and any([each.command] == self.form for each in asked.reply.choices):
                self.form = asked.form

    def add(self, event: Event) -> None:
        if self.silenced:
            return
        if isinstance(event, Notice) and event.secret:
            self.secrets.append(event)
            self.had_secret = True
        else:
            self.reply.add(event)
        if isinstance(event, Failure):
            self.failure = event
        if isinstance(event, Progress | Text):
            self.progress = event.text if isinstance(event, Progress) else ""
        self.wake()

    def take_secrets(self) -> list[Notice]:
        """Each is given out once, even to pages that are filled in at the same time."""
        taken = []
        with suppress(IndexError):
            while True:
                taken.append(self.secrets.pop(0))
        return taken

    def postpone(self, postponed: Postponed, progress: str) -> None:
        """The wait may be long, so its text is left to the archive alone, where /forget finds it."""
        self.postponed, self.text, self.file_names = postponed, "", []
        self.failure, self.reply.failure, self.progress = None, "", progress
        self.reply.choices = [c for c in self.reply.choices if c.command != f"/retry {postponed.message}"]
        self.wake()

    def move_to(self, view: View) -> None:
        if view == self.view:
            return
        if self.postponed:
            self.reply.notices = []  # such as a transcript, which may have been forgotten meanwhile
        if self.view.private not in ("", view.private):
            self.text, self.file_names, self.form = "", [], []
            if not self.command or (self.command.cancellable and self.command.name not in _END_PRIVATE):
                self.reply, self.progress, self.silenced = Transcript(), "", True
        self.view, self.outdates_page = view, True

    def snapshot(self) -> "WebTurn":
        """For a template, which is filled in another thread while the turn goes on."""
        still = copy(self)
        still.reply = deepcopy(self.reply)
        return still

    def wake(self) -> None:
        changed, self.changed = self.changed, asyncio.Event()
        changed.set()


@dataclass
class _Line:
    """One user's turns that wait for the provider."""

    first: asyncio.Lock = field(default_factory=asyncio.Lock)  # taken in the order of arrival
    written: asyncio.Event = field(default_factory=asyncio.Event)  # the user is here, so it tries at once


class WebTurns:
    """Replies are held here, not in SQL: what a command prints may be private, or about to be forgotten."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._turns: dict[int, list[WebTurn]] = defaultdict(list)
        self._lines: dict[int, _Line] = defaultdict(_Line)
        self._closed = False

    def of(self, user: int, view: View) -> list[WebTurn]:
        """Those that are running, and recent ones that may still be shown. Oldest first."""
        oldest, turns = clock.now() - LIFETIME, self._turns[user]
        recent = [t for t in turns if t.finished and t.finished > oldest and t.view == view][-_KEPT:]
        turns[:] = [t for t in turns if not t.finished or t in recent]
        for turn in turns:
            if turn.postponed or turn.view.private:
                turn.move_to(view)
        return list(turns)

    def start(
        self, user: int, turn_id: str, incoming: Incoming, page: str, view: View, language: Language
    ) -> WebTurn:
        if self._closed or sum(not turn.finished for turn in self.of(user, view)) >= MOST_AT_ONCE:
            raise TooManyTurns("app_busy")
        text = without_keys(storable(incoming.text)).strip()
        command = COMMANDS.get((recognise(text) or [""])[0])
        if command and command.takes_key:
            text = " ".join(text.split()[:2])
        names = [storable(file.name) for file in incoming.attachments]
        turn = WebTurn(turn_id, page, text, names, command, view)
        turn.task = asyncio.create_task(self._run(user, turn, replace(incoming, key=turn.key), language))
        self._turns[user].append(turn)
        return turn

    async def close(self) -> None:
        self._closed = True
        running = [turn for turns in self._turns.values() for turn in turns if not turn.finished]
        for turn in running:
            asyncio.get_running_loop().call_later(0 if turn.stoppable else _LAST_SECONDS, turn.task.cancel)
        await asyncio.gather(*(turn.task for turn in running), return_exceptions=True)

    async def _run(self, user: int, turn: WebTurn, incoming: Incoming, language: Language) -> None:
        for_page.set(turn.page != "/")
        views, reporter = WebViews(self._backend.database, user), Reporter(language, turn.add)
        try:
            try:
                await self._answer(user, turn, incoming, reporter)
            except asyncio.CancelledError:
                reporter.notice("stopped")
                if turn.command is COMMANDS["retry"]:
                    reporter.offer("retry", incoming.text.strip())
                elif message := await views.keyed(turn.key):
                    reporter.offer("retry", f"/retry {message}")
            await self._settle(user, turn)
        except Problem as problem:
            turn.add(Failure(problem.say(language)))
        finally:
            turn.finished = clock.now()
            turn.wake()

    async def _answer(self, user: int, turn: WebTurn, incoming: Incoming, reporter: Reporter) -> None:
        line = self._lines[user]

        def postponed(behind: bool = False) -> Postponed | None:
            if not (turn.page == "/" and (failure := turn.failure) and failure.postponed):
                return None
            if waiting := outages.after_failure(failure.postponed, turn.postponed, behind):
                progress = failure.text if behind else reporter.say("app_postponed", reason=failure.text)
                turn.postpone(waiting, progress)
            return waiting

        behind = turn.page == "/" and line.first.locked()
        await self._backend.take_turn(replace(incoming, behind=behind), user, turn.add)
        if not (waiting := postponed(behind)):
            return
        if behind:
            line.written.set()
        async with line.first:
            while waiting:
                if waiting.failures:
                    await wait_for(line.written, outages.pause(waiting))
                line.written.clear()
                await self._backend.take_turn(Incoming(f"/retry {waiting.message}"), user, turn.add)
                waiting = postponed()

    async def _settle(self, user: int, turn: WebTurn) -> None:
        turn.move_to(await view_of(await self._backend.open_user(user)))
        turn.outdates_page |= turn.command in (COMMANDS["retry"], COMMANDS["again"])  # it replaces a reply
        if turn.command and not turn.command.cancellable:  # it may have erased something
            # Earlier replies, such as its preview, may quote the forgotten text.
            self._turns[user][:] = [t for t in self._turns[user] if t is turn or not t.finished]
            turn.text = turn.text and f"/{turn.command.name}"
            turn.form = turn.refused
            turn.outdates_page = True
