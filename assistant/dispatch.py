"""Takes a message from any channel to a command or to a turn, and streams back what happens."""

import asyncio
import errno
import logging
import re
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from assistant.commands import checkin_dialogue, confirm, for_model, practice, table
from assistant.settings import Settings
from assistant.turn import attachments
from assistant.turn.run import answer
from assistant.user import billing, welcome
from assistant.user.context import Context
from assistant.user.incoming import CLOCK_SLACK, Incoming, check, storable
from assistant.user.services import UserServices
from core import trace
from core.errors import CapReached, Problem, StreamCut, TransientModelError
from core.events import Event, Failure, File, Reporter
from core.prompts import paragraphs
from core.redaction import without_keys
from core.texts import for_guest, language_of
from core.waiting import is_cancelled
from memory import topics
from memory.sql.database import OWNER

log = logging.getLogger(__name__)


async def reply(settings: Settings, user: UserServices, incoming: Incoming) -> AsyncGenerator[Event, None]:
    """The events of one turn. Closing the stream cancels the turn."""
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    turn = asyncio.create_task(_handle(settings, user, incoming, events.put_nowait))
    turn.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            yield event
    finally:
        turn.cancel()
        await asyncio.wait([turn])


async def _handle(
    settings: Settings, user: UserServices, incoming: Incoming, emit: Callable[[Event], None]
) -> None:
    for_guest.set(user.memory.user != OWNER)
    topics.current.set(incoming.topic)
    files: list[File] = []
    keeping: list[asyncio.Task[None]] = []

    def keep_files() -> None:
        if files:
            keeping.append(asyncio.create_task(context.conversation.add_files(context.stored, files.copy())))
            files.clear()

    def pass_on(event: Event) -> None:
        if isinstance(event, File):
            files.append(event)
        # Early, as the process may not live to the end; but only with their message, by which /forget goes.
        if context.stored:
            keep_files()
        emit(event)

    context = Context(settings, user, user.private, incoming, Reporter(settings.language, pass_on), for_model)
    trace.current.set(running := trace.Trace())
    try:
        with _reporting_failure(context), _tracing_failure(context, running):
            context.conversation = await user.refresh()
            context.reporter = replace(context.reporter, language=user.language or settings.language)
            await _route(context)
            if context.stored:
                user.reflecting.start()
    finally:
        keep_files()
        if context.stored:
            user.indexing.start()
        with _reporting_failure(context), suppress(Problem):  # the answer matters more
            if incoming.by_program:  # the user has not seen what it asked
                await user.memory.confirmations.pass_over()
            await asyncio.gather(*keeping, context.conversation.add_trace(context.stored, running.steps))
            if running.steps:
                await billing.warn_of_caps(user.ledger, settings, context.reporter)


@contextmanager
def _reporting_failure(context: Context) -> Iterator[None]:
    try:
        yield
    except BaseException as error:  # a panic in a native library is not an Exception
        if isinstance(error, KeyboardInterrupt | GeneratorExit) or is_cancelled():
            raise
        _report(context, error)


@contextmanager
def _tracing_failure(context: Context, running: trace.Trace) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A refused command is no turn, and one that waits behind others has not begun.
        if running.steps or (context.stored and not context.incoming.behind):
            running.abort(error)
        raise


def _report(context: Context, error: BaseException) -> None:
    # A stream that is cut is billed, so it is not repeated unasked.
    outage = isinstance(error, TransientModelError) and not isinstance(error, StreamCut)
    postponed = context.stored.id if context.stored and context.may_wait and outage else 0
    context.reporter.emit(Failure(_explain(error).say(context.reporter.language), postponed))
    if isinstance(error, CapReached) and (
        day := billing.cap_day(context.user.ledger, context.user.memory.zone)
    ):
        context.reporter.tell(day)  # or "wait until tomorrow" would mislead
    if context.stored:
        context.reporter.offer("retry", f"/retry {context.stored.id}" if context.may_wait else "/again")


def _explain(error: BaseException) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Problem("disk_full")
    log.error("A turn failed", exc_info=error)
    return Problem("unexpected", error=type(error).__name__)


async def _route(context: Context) -> None:
    incoming = context.incoming
    if incoming.private and context.conversation.persistent:
        raise Problem("private_ended")
    if incoming.in_telegram and not context.conversation.persistent:
        await context.user.memory.conversations.mark_private()
    text = storable(incoming.text).strip()
    # A forward is someone else's words, so it can give no commands.
    name, argument = (incoming.forwarded_from is None and table.recognise(text)) or ("", "")
    gives_key = name in table.COMMANDS and table.COMMANDS[name].takes_key
    safe = text if gives_key else without_keys(text)
    attached = tuple(without_keys(storable(part)) for part in incoming.attached)
    context.incoming = replace(incoming, text=safe, attached=attached)
    if not (gives_key or incoming.by_program or incoming.from_form):
        words = re.sub(r"^/\S+|--\w+", "", safe[:2000])
        if not name or language_of(words) != "en":  # a command's own words, such as "snooze", are English
            await context.follow_language(words)
    if not incoming.attachments:
        check(paragraphs(safe, *attached))
    if safe != text:
        context.reporter.notice("key_removed")
    confirmations = context.user.memory.confirmations
    if asked := await confirmations.just_asked():
        await confirmations.pass_over()
        if name in ("yes", "no"):  # not to a routine's later question, which may go out at any moment now
            argument = argument or str(max(asked))
    if (place := await welcome.zone_answer(context)) is not None:
        name, argument = "timezone", place
    if name:
        await table.run(context, name, argument if gives_key else without_keys(argument))
        return
    if incoming.attachments and not await attachments.take_in(context):
        return
    if not incoming.by_program:
        # An "ok" that was waiting in the queue was written before the question could be seen.
        seen = [number for number, time in asked.items() if time <= context.written_at + CLOCK_SLACK]
        if not context.incoming.attached and await confirm.in_words(context, seen):
            return
        if not incoming.attachments and await practice.intercept(context):
            return
        if await checkin_dialogue.intercept(context):
            return
    await answer(context, await context.store())
