"""One turn in a chat, from its messages to its reply in the outbox."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from assistant.channels.telegram import api, batching, downloads
from assistant.channels.telegram.crashes import CrashGuard, is_fatal
from assistant.channels.telegram.draft import Draft
from assistant.channels.telegram.formatting import messages_for
from assistant.channels.telegram.inbox import Batch
from assistant.channels.telegram.messages import TelegramMessage
from assistant.channels.telegram.onboarding import Onboarding
from assistant.channels.telegram.outbox import Outbox
from assistant.commands.replies import excerpt
from assistant.commands.table import COMMANDS
from assistant.user import outages
from assistant.user.backend import Backend
from core import tokens
from core.errors import Problem
from core.events import Failure, Notice, Reporter, Text
from core.loop import together
from core.prompts import paragraphs
from core.redaction import without_keys
from core.transcript import Transcript
from core.waiting import running
from memory import topics
from memory.accounts.access import Account, Welcome
from memory.archive.messages import Origin, attached
from memory.queues.leases import Confirm
from memory.queues.mailbox import Payload
from memory.queues.tries import Tries

log = logging.getLogger(__name__)


class TurnRunner:
    """`retrying` repeats a step until it succeeds, waiting out a database that is down."""

    def __init__(
        self,
        backend: Backend,
        account: Account,
        outbox: Outbox,
        retrying: Callable[[Callable[[], Awaitable[Any]]], Awaitable[Any]],
        alone: asyncio.Lock,
    ) -> None:
        self._backend = backend
        self._user = outbox.user
        self._mailbox = outbox.mailbox
        self._outbox = outbox
        self._retrying = retrying
        self._guard = CrashGuard(Tries(self._mailbox.database, self._mailbox.user), alone)
        self.onboarding = Onboarding(outbox.bot, account, outbox.user)
        self._started = False
        self._stoppable: dict[int, asyncio.Task[None]] = {}  # the running turn, by its draft's number

    def stop(self, draft: int) -> None:
        if turn := self._stoppable.pop(draft, None):
            turn.cancel()

    async def answer(self, batch: Batch, confirm: Confirm) -> None:
        private = not (await self._user.refresh()).persistent
        secret = batch.command in COMMANDS and COMMANDS[batch.command].secret_reply
        batch = replace(batch, unstored=batch.unstored or private or secret)
        deaths = await self._guard.deaths(batch)
        if batch.postponed and not await self._user.memory.archive.get([batch.postponed.message]):
            await self._mailbox.answer(batch.keys[0], [])  # it has been forgotten meanwhile
        elif is_fatal(batch, deaths):
            await self._set_aside(batch)
        else:
            if deaths.total or not (self._started or batch.command):  # a command may need none of it
                await self._wait_out_start()
            async with self._guard.trying(batch, deaths):
                await self._try(batch, confirm)

    async def _wait_out_start(self) -> None:
        """What any first turn waits for takes seconds, and a death then says nothing about this message."""
        async with self._user.memory.working.lock():  # the dead process's lock may outlive it
            pass
        await asyncio.to_thread(tokens.count, "")
        with suppress(Problem):  # the turn will report it
            if self._user.models:
                await self._user.open_models()
            await self._user.memory.index.check()
            await self._user.memory.index.expect()
        self._started = True

    async def _set_aside(self, batch: Batch) -> None:
        """Its words go to the archive, and its files stay in the chat."""
        log.warning("A message from %s was set aside: the process kept dying of it", self._outbox.chat_id)
        transcript, said = Transcript(), batching.join(batch.messages)
        reporter = Reporter(self._outbox.language, transcript.add)
        files = [each.upload.name for each in batch.messages if each.upload]
        notes = [attached(f"file: {name}, which could not be read") for name in files]
        text = without_keys(paragraphs(said.text, *said.attached, *notes))  # a split paste may hide one
        if text and not batch.unstored and batch.command != "retry":
            origin: Origin = "typed" if said.forwarded_from is None else "forwarded"
            with topics.inside(batch.topic):
                await self._user.memory.archive.begin_turn(
                    text, origin, said.forwarded_from or "", batch.archive_key, said.written_at
                )
            self._user.indexing.start()
        reporter.notice("telegram_set_aside", what=excerpt(", ".join(files) or said.text, length=60))
        if not files and batch.command in ("", "retry"):
            await self._offer_retry(batch, reporter)
        await self._mailbox.answer(batch.keys[0], batch.in_topic(messages_for(transcript)))

    async def _try(self, batch: Batch, confirm: Confirm) -> None:
        await self.onboarding.settle_language(batch.messages[0])
        stage, command = await self.onboarding.identity.welcome(), batch.command
        spoken = not command and any(each.upload and each.upload.is_speech for each in batch.messages)
        ahead = partial(self._send_ahead, batch, confirm) if spoken else None
        cancellable = command not in COMMANDS or COMMANDS[command].cancellable
        draft = Draft(self._outbox, batch.number, batch.topic, cancellable, ahead)
        greeting = command == "start" and stage == "due"
        stopped: bool | None = False
        if not greeting:
            stopped, _ = await together([self._run_stoppable(batch, draft), draft.run()])
        if failure := next((event for event in draft.events if isinstance(event, Failure)), None):
            # If the database is to blame, this fails too, and the whole turn is tried again.
            await self._mailbox.check_writable(batch.keys[0])
            if failure.postponed and await self._postpone(batch, draft, failure):
                return
        # From here the turn is never rerun: a command would act twice, or a private answer be paid twice.
        await api.finish_before_stopping(
            self._conclude(batch, draft, stage, greeting, bool(stopped), confirm)
        )

    async def _postpone(self, batch: Batch, draft: Draft, failure: Failure) -> bool:
        """False if it has waited long enough, and the failure is its answer."""
        if not (postponed := outages.after_failure(failure.postponed, batch.postponed, batch.behind)):
            return False
        retry = f"/retry {postponed.message}"
        transcript = Transcript(event for event in draft.events if not isinstance(event, Text | Failure))
        transcript.choices = [choice for choice in transcript.choices if choice.command != retry]
        # Said once in a topic, and again only to someone who asks with a command.
        if not batch.postponed and (batch.command or not batch.told):
            reporter = Reporter(self._outbox.language, transcript.add)
            reporter.notice("provider_awaited" if batch.behind else "telegram_postponed", reason=failure.text)
            reporter.offer("telegram_stop_waiting", "/stop")
        parts = batch.in_topic(await asyncio.to_thread(messages_for, transcript)) if str(transcript) else []
        payload = TelegramMessage(retry, topic=batch.topic).payload
        await self._mailbox.postpone(batch.keys[0], postponed, payload, parts)
        return True

    async def _conclude(
        self, batch: Batch, draft: Draft, stage: Welcome, greeting: bool, stopped: bool, confirm: Confirm
    ) -> None:
        parts = await self._retrying(lambda: self._reply(batch, draft, stage, greeting, stopped))
        if batch.unstored:  # sent first, so that a kill cannot leave it with no reply of any kind
            await self._retrying(lambda: self._outbox.flush(confirm, parts))
        await self._retrying(lambda: self._mailbox.answer(batch.keys[0], parts))
        if stage != "done":
            await self.onboarding.identity.set_welcome("done")

    async def _reply(
        self, batch: Batch, draft: Draft, stage: Welcome, greeting: bool, stopped: bool
    ) -> list[Payload]:
        transcript = Transcript(draft.events)
        reporter = Reporter(self._outbox.language, transcript.add)
        if stopped:
            reporter.notice("telegram_stopped")
            await self._offer_retry(batch, reporter)
        if stage == "due":
            await self.onboarding.welcome(reporter, alone=greeting)
        return batch.in_topic(await asyncio.to_thread(messages_for, transcript))

    async def _run_stoppable(self, batch: Batch, draft: Draft) -> bool:
        """Run the turn. True if the user stopped it."""
        try:
            async with running(self._take_turn(batch, draft)) as [turn]:
                self._stoppable = {draft.number: turn} if draft.can_stop else {}
                await asyncio.wait([turn])
        finally:
            self._stoppable.clear()
            draft.finished.set()
        if turn.cancelled():
            return True
        if isinstance(error := turn.exception(), Problem):  # the database is down: it will be tried again
            raise error
        if error:  # trying again would fail again, and hold up every later message
            log.error("A turn failed", exc_info=error)
            problem = Problem("unexpected", error=type(error).__name__)
            draft.add(Failure(problem.say(self._outbox.language)))
        return False

    async def _take_turn(self, batch: Batch, draft: Draft) -> None:
        reporter = Reporter(self._outbox.language, draft.add)
        for excuse in dict.fromkeys(each.excuse for each in batch.messages if each.excuse):
            reporter.notice(excuse)
        if not (messages := [each for each in batch.messages if not each.excuse]):
            return
        downloads.check_room(self._backend.settings.home, messages)
        incoming = await downloads.with_files(self._outbox.bot, batching.join(messages), messages, reporter)
        if not (incoming.attachments or any(each.text and not each.is_blurb for each in messages)):
            return
        incoming = replace(
            incoming, key=batch.archive_key, behind=batch.behind, in_telegram=True, topic=batch.topic
        )
        await self._backend.take_turn(incoming, self._user.memory.user, draft.add)

    async def _send_ahead(self, batch: Batch, confirm: Confirm, text: str) -> None:
        parts = batch.in_topic(messages_for(Transcript([Notice(text)])))
        if not batch.unstored:
            await self._mailbox.say_ahead(batch.keys[0], text, parts)
        await self._outbox.flush(confirm, parts if batch.unstored else None)

    async def _offer_retry(self, batch: Batch, reporter: Reporter) -> None:
        """A turn that was stopped early may not have reached the archive."""
        if batch.command == "retry":
            number = batch.messages[0].text.split()[-1]
            reporter.offer("retry", f"/retry {number}" if number.isdecimal() else "/retry")
        elif message := await self._mailbox.archived(batch.archive_key):
            reporter.offer("retry", f"/retry {message}")
