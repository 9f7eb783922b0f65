"""What each subcommand of the CLI does."""

import asyncio
import sys
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import click

from assistant.backups.create import explained
from assistant.channels.terminal import output, pipe
from assistant.cli.chat import chat
from assistant.commands.books import list_books
from assistant.settings import Settings
from assistant.turn import attachments
from assistant.user import billing
from assistant.user.incoming import Incoming, storable
from assistant.user.services import UserServices
from assistant.wiring import Runtime
from core import clock
from core.errors import Problem
from core.events import Reporter
from core.periods import Period, parse_period
from memory.accounts.users import link_accounts
from memory.export import Export, copy_sent
from memory.search.vectors import IndexPaused
from memory.sql.database import OWNER
from tools.journal.journal import heading, is_source_away

_PASSAGES = 10
_WORTH_A_NOTICE = 2000  # pieces to embed, which take ten seconds or more
_RECALL_WAIT_SECONDS = 10.0


@asynccontextmanager
async def open_subcommands(settings: Settings) -> AsyncIterator["Subcommands"]:
    status = output.Status()
    runtime = Runtime(settings)
    try:
        user = await runtime.open_user(OWNER)
        yield Subcommands(runtime, user, status, runtime.backend.reporter(user, status))
    finally:
        status.clear()
        await runtime.close()


@dataclass
class Subcommands:
    runtime: Runtime
    owner: UserServices
    status: output.Status
    reporter: Reporter

    def _preload_models(self) -> None:
        if self.runtime.models:
            self.runtime.models.preload()

    async def chat(self, as_json: bool) -> None:
        self._preload_models()
        await chat(self.runtime, as_json, self.status)
        await self.owner.finish_work(self.reporter)

    async def ask(self, text: str, files: Sequence[Path] = ()) -> None:
        if files or not text.lstrip().startswith("/"):
            self._preload_models()
        incoming = Incoming(text, attachments=tuple(map(attachments.from_path, files)))
        if sys.stdout.isatty():
            from assistant.channels.terminal import interactive

            answered = await interactive.show_turn(self.runtime.backend, incoming)
        else:
            transcript = await pipe.take_turn(self.runtime.backend, incoming, self.status)
            answered = not transcript.failure
            output.print_transcript(transcript)
        await self.owner.finish_work(self.reporter)
        if not answered:
            raise SystemExit(1)

    async def serve(self) -> None:
        from assistant.cli import serve

        await serve.serve(self.runtime, self.reporter)

    async def mcp(self) -> None:
        from assistant.channels.mcp.server import build

        self._preload_models()
        await build(self.runtime.backend, lambda request: OWNER).run_stdio_async()
        # A client kills a server that lingers, and the next start resumes the work.
        await self.owner.reflecting.wait(seconds=1)

    async def recall(self, query: str, budget: int | None, deep: bool, as_json: bool) -> None:
        from helper.recall import DeepRecall
        from memory.recall.search import ASKED_RECALL, AUTOMATIC_RECALL

        memory, models, helper = self.owner.memory, self.owner.models, None
        if deep and models and not models.helper_is_dear:
            _, helper = await self.owner.open_models()
        elif deep:
            self.reporter.notice("recall_no_helper")
        if shortfall := await memory.index.freshen(self.reporter, _RECALL_WAIT_SECONDS):
            self.reporter.tell(shortfall)

        async def show(question: str) -> None:
            question = storable(question)
            if deep:
                reader = DeepRecall(memory.recall, helper, clock.today(memory.zone), self.reporter)
                found = await reader.search(question, budget or ASKED_RECALL)
            else:  # with no budget, this is a turn's automatic recall
                found = await memory.recall.search(
                    question, budget or AUTOMATIC_RECALL, only_if_relevant=not budget
                )
            self.status.clear()
            if as_json:
                output.print_json(query=question, context=found.text)
            else:
                self.status.print(found.text or self.reporter.say("nothing_found"))

        if query:
            await show(query)
        else:
            async for line in pipe.input_lines():
                await show(line)

    async def import_history(
        self, file: Path, me: str, date_order: str, facts: bool, yes: bool, account: str
    ) -> None:
        from assistant.cli import import_chats

        user = self._user_of(account)
        reporter = Reporter(self.reporter.language, self.status.print_notices)
        own_bot = self.runtime.settings.telegram_bot_token.partition(":")[0]
        await import_chats.import_history(user, file, me, reporter, own_bot, date_order)
        index = user.memory.index
        with self._telling_pauses():
            await index.catch_up("message", reporter=self.reporter, vectors=False)
            if await index.waiting("message") > _WORTH_A_NOTICE:
                self.reporter.notice("import_searchable")
            await index.wait_for_model(self.reporter)
            await index.catch_up("message", reporter=self.reporter)
        if not facts:
            return
        count, cost = await import_chats.mining_estimate(user)
        reporter.notice("import_estimate", count=count, cost=cost)
        if count and (yes or (sys.stdin.isatty() and click.confirm(reporter.say("go_on")))):
            await user.memory.imports.allow_mining()
        elif count:
            reporter.notice("import_not_mined")
            return
        user.reflecting.start()
        await user.finish_work(self.reporter)
        reporter.notice("import_mined", count=len(await user.memory.facts.current()))
        if user is self.owner:  # a guest's warning is for the guest
            await billing.warn_of_caps(user.ledger, self.runtime.settings, reporter)

    async def export(self, folder: Path | None, account: str) -> None:
        user = self._user_of(account)
        memory, zone = user.memory, user.memory.zone
        folder = folder or Path(f"zapiski-export-{clock.now().astimezone(zone):%Y-%m-%d-%H%M%S}")
        count = await Export(self.runtime.database, memory.user).write(folder, zone)
        with explained(folder):
            await asyncio.to_thread(copy_sent, user.folder, folder)
        self.status.print(self.reporter.say("export_done", count=count, folder=folder))

    def _user_of(self, account: str) -> UserServices:
        if not account:
            return self.owner
        users = link_accounts(self.runtime.database, "telegram", list(self.runtime.settings.telegram_users))
        if account not in users:
            raise Problem("user_not_listed", account=account)
        return self.runtime.user(users[account])

    @contextmanager
    def _telling_pauses(self) -> Iterator[None]:
        try:
            yield
        except IndexPaused as problem:
            self.reporter.notice("index_put_off", reason=problem)

    async def _sync_books(self, wait_for_model: bool) -> None:
        library = self.owner.library
        with self._telling_pauses():
            try:
                await library.sync(self.reporter)
            except IndexPaused as problem:
                if not (wait_for_model and problem.values.get("running")):
                    raise
                await library.index.wait_for_model(self.reporter)
                await library.sync(self.reporter)
        library.index.tell_if_rebuilt(self.reporter)

    async def list_books(self, sync: bool) -> None:
        library = self.owner.library
        if sync:
            await self._sync_books(wait_for_model=True)
        books = await library.catalogue.books()
        empty = self.reporter.say("library_empty" if sync else "library_not_synced", folder=library.folder)
        self.status.print(list_books(books, self.reporter) or empty)

    async def search_books(self, query: str, as_json: bool, within: dict[str, str]) -> None:
        library = self.owner.library
        await self._sync_books(wait_for_model=False)
        passages = await library.search(storable(query), _PASSAGES, None, **within)
        self.status.clear()
        for passage in passages:
            if as_json:
                output.print_json(
                    title=passage.title, author=passage.author, place=passage.place, text=passage.text
                )
            else:
                self.status.print(f"{passage.source}\n{passage.text}\n")
        if not passages:
            self.reporter.notice("library_empty", folder=library.folder)

    def _period(self, first: str | None, last: str | None) -> Period:
        today = clock.today(self.owner.memory.zone)
        period = Period(
            parse_period(first, today).first if first else date.min,
            parse_period(last, today).last if last else date.max,
        )
        if period.first > period.last:
            raise Problem("days_reversed")
        return period

    async def entries(self, first: str | None, last: str | None, as_json: bool) -> None:
        result = await self.owner.journal.read_available(self._period(first, last))
        for entry in result.entries:
            if as_json:
                output.print_json(date=entry.day.isoformat(), text=entry.text, fields=entry.fields)
            else:
                self.status.print(f"{heading(entry)}\n{entry.text}\n")
        for warning in result.warnings:
            if is_source_away(warning):  # a script must not take a part of the journal for all of it
                raise warning
            self.reporter.tell(warning)

    async def patterns(self, first: str | None, last: str | None, as_json: bool) -> None:
        from tools.journal import pattern_report
        from tools.journal.patterns import find_patterns

        result = await self.owner.journal.read(self._period(first, last), estimates=True)
        tested, language = find_patterns(result.entries), self.reporter.language
        for each in tested.found:
            if as_json:
                names = {"outcome": each.outcome.name, "factor": each.factor.name}
                output.print_json(**names, lag=each.lag, days=each.days, effect=round(each.effect, 3))
            else:
                self.status.print(pattern_report.sentence(each, language))
        if not tested.compared or (tested.found and not as_json):
            self.reporter.show(pattern_report.remark(tested, language))
        for warning in result.warnings:
            self.reporter.tell(warning)
