"""One turn in a chat, from its messages to its reply in the outbox."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import TypeVar

from assistant import dispatch
from assistant.channels.telegram import api, batching, downloads
from assistant.channels.telegram.draft import Draft
from assistant.channels.telegram.formatting import messages_for
from assistant.channels.telegram.inbox import Batch
from assistant.channels.telegram.onboarding import Onboarding
from assistant.channels.telegram.outbox import Outbox
from assistant.wiring import Runtime
from core.errors import Problem
from core.events import Choice, Failure, Notice, Reporter
from core.loop import together
from core.transcript import Transcript
from memory.accounts.access import Account, Welcome
from memory.queues.leases import Confirm
from memory.queues.mailbox import Mailbox, Payload

log = logging.getLogger(__name__)
T = TypeVar("T")
_UNSTOPPABLE = ("forget", "yes")  # half of these is worse than all or none


class TurnRunner:
    """`wait_out` reports a database that is down, and pauses."""

    def __init__(
        self,
        runtime: Runtime,
        account: Account,
        courier: Outbox,
        wait_out: Callable[[Problem], Awaitable[None]],
    ) -> None:
        self._runtime = runtime
        self._bot = courier.bot
        self._user = account.user
        self._person = runtime.user(account.user)
        self._mailbox = Mailbox(runtime.database, account.user, api.CHANNEL)
        self._courier = courier
        self._wait_out = wait_out
        self._reception = Onboarding(courier.bot, account, self._person)
        self._stoppable: dict[int, asyncio.Task[None]] = {}  # the running turn, by its draft's number

    def stop(self, draft: int) -> None:
        if turn := self._stoppable.pop(draft, None):
            turn.cancel()

    async def answer(self, burst: Batch, confirm: Confirm) -> None:
        await self._reception.settle_language(burst.letters[0])
        stage = await self._reception.stage()
        private = (await self._person.memory.profile.get()).private
        burst = replace(burst, off_record=burst.off_record or private)
        command = next((each.command_name for each in burst.letters if each.command), "")
        spoken = not command and any(each.upload and each.upload.is_speech for each in burst.letters)
        ahead = partial(self._say_ahead, burst, confirm) if spoken else None
        draft = Draft(self._courier, burst.number, command not in _UNSTOPPABLE, ahead)
        greeting = command == "start" and stage == "due"
        stopped: bool | None = False
        if not greeting:
            stopped, _ = await together([self._watch(burst, draft, stage, command), draft.run()])
        if any(isinstance(event, Failure) for event in draft.events):
            # If the database is to blame, this fails too, and the whole turn is tried again.
            await self._mailbox.check_writable(burst.keys[0])
        # From here on it is not: a command would act twice, and a private answer be paid for twice.
        await api.finish_before_stopping(
            self._conclude(burst, draft, stage, greeting, bool(stopped), confirm)
        )

    async def _conclude(
        self, burst: Batch, draft: Draft, stage: Welcome, greeting: bool, stopped: bool, confirm: Confirm
    ) -> None:
        parts, asked = await self._patiently(lambda: self._reply(burst, draft, stage, greeting, stopped))
        if burst.off_record:  # sent first, so that a kill cannot leave it with no reply of any kind
            await self._patiently(lambda: self._courier.flush(confirm, parts))
        await self._patiently(lambda: self._mailbox.answer(burst.keys[0], parts))
        if stage != "done":
            await self._reception.move_on("asked" if asked and greeting else "done")

    async def update_menu(self) -> None:
        await self._reception.follow_language(await self._courier.language())

    async def _patiently(self, step: Callable[[], Awaitable[T]]) -> T:
        while True:
            try:
                return await step()
            except Problem as problem:
                await self._wait_out(problem)

    async def _reply(
        self, burst: Batch, draft: Draft, stage: Welcome, greeting: bool, stopped: bool
    ) -> tuple[list[Payload], bool]:
        """Its parts, and whether it asks for the time zone."""
        transcript = Transcript(draft.events)
        reporter = Reporter(await self._courier.language(), transcript.add)
        if greeting:
            reporter.notice("telegram_greeting")
        if stopped:
            reporter.notice("telegram_stopped")
            if await self._can_retry(burst):
                reporter.emit(Choice(reporter.say("retry"), "/retry"))
        asked = stage == "due" and await self._reception.ask_zone(reporter, alone=greeting)
        return await asyncio.to_thread(messages_for, transcript), asked

    async def _watch(self, burst: Batch, draft: Draft, stage: Welcome, command: str) -> bool:
        """Run the turn. True if the user stopped it."""
        turn = asyncio.create_task(self._take_turn(burst, draft, stage))
        if command not in _UNSTOPPABLE:
            self._stoppable[draft.number] = turn
        try:
            await asyncio.wait([turn])
        finally:
            self._stoppable.clear()
            turn.cancel()
            await asyncio.wait([turn])
            draft.finished.set()
        if turn.cancelled():
            return True
        if isinstance(error := turn.exception(), Problem):  # the database is down: it will be tried again
            raise error
        if error:  # trying again would fail again, and hold up every later message
            log.error("A turn failed", exc_info=error)
            problem = Problem("unexpected", error=type(error).__name__)
            draft.add(Failure(problem.say(await self._courier.language())))
        return False

    async def _take_turn(self, burst: Batch, draft: Draft, stage: Welcome) -> None:
        reporter = Reporter(await self._courier.language(), draft.add)
        for excuse in dict.fromkeys(each.excuse for each in burst.letters if each.excuse):
            reporter.notice(excuse)
        if not (letters := [each for each in burst.letters if not each.excuse]):
            return
        incoming = await downloads.with_files(self._bot, batching.join(letters), letters, reporter)
        if not (incoming.attachments or any(each.text for each in letters)):
            return
        if stage == "asked" and not incoming.attachments:
            incoming = await asyncio.to_thread(self._reception.read_answer, incoming)
        incoming = replace(incoming, key=_archive_key(burst))
        async with aclosing(dispatch.reply(self._runtime, incoming, self._user)) as events:
            async for event in events:
                draft.add(event)

    async def _say_ahead(self, burst: Batch, confirm: Confirm, text: str) -> None:
        parts = messages_for(Transcript([Notice(text)]))
        if not burst.off_record:
            await self._mailbox.say_ahead(burst.keys[0], text, parts)
        await self._courier.flush(confirm, parts if burst.off_record else None)

    async def _can_retry(self, burst: Batch) -> bool:
        """/retry takes the last message in the archive, which a turn stopped early may not have reached."""
        retrying = burst.letters[0].command_name == "retry"
        return retrying or await self._mailbox.is_archived(_archive_key(burst))


def _archive_key(burst: Batch) -> str:
    return f"{api.CHANNEL}:{burst.keys[0]}"
