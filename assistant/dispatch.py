"""Takes a message from any channel and streams back what happens."""

import asyncio
import logging
import re
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from dataclasses import replace

from assistant import commands
from assistant.commands import confirm, practice
from assistant.commands.ask import converse
from assistant.user import billing
from assistant.user.context import Context, Incoming
from assistant.user.incoming import check, storable
from assistant.user.practice import expects_english
from assistant.wiring import Runtime
from core import trace
from core.errors import Problem
from core.events import Choice, Event, Failure, File, Reporter
from core.prompts import paragraphs
from core.redaction import without_keys
from core.texts import Language, for_guest, language_of
from memory.sql.database import OWNER
from memory.web_views import WebViews

log = logging.getLogger(__name__)
_WORDS_TO_SWITCH = 3  # an "ok" in a Russian chat is not a change of language


async def reply(runtime: Runtime, incoming: Incoming, user_id: int = OWNER) -> AsyncGenerator[Event, None]:
    """The events of one turn. Closing the stream cancels the turn."""
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    turn = asyncio.create_task(_handle(runtime, incoming, user_id, events.put_nowait))
    turn.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            yield event
    finally:
        turn.cancel()
        await asyncio.wait([turn])


async def _handle(runtime: Runtime, incoming: Incoming, user_id: int, emit: Callable[[Event], None]) -> None:
    for_guest.set(user_id != OWNER)
    user = runtime.user(user_id)
    text = storable(incoming.text).strip()
    # /mcp is never stored, and a key is its argument.
    gives_key = incoming.forwarded_from is None and (commands.recognise(text) or [""])[0] == "mcp"
    safe = text if gives_key else without_keys(text)
    attached = tuple(without_keys(storable(part)) for part in incoming.attached)
    incoming = replace(incoming, text=safe, attached=attached)
    files: list[File] = []

    def pass_on(event: Event) -> None:
        if isinstance(event, File):
            files.append(event)
        emit(event)

    context = Context(runtime, user, Reporter(runtime.settings.language, pass_on), incoming, False)
    trace.current.set(running := trace.Trace())
    try:
        await _apply_preferences(context, shows_language=not (gives_key or incoming.by_program))
        if not incoming.attachments:
            check(paragraphs(safe, *attached))
        if safe != text:
            context.reporter.notice("key_removed")
        # A forward is someone else's words, so it can give no commands.
        if incoming.forwarded_from is None and (command := commands.recognise(safe)):
            await commands.run(context, *command)
        elif (
            incoming.attachments
            or incoming.by_program
            or not (await confirm.in_words(context) or await practice.intercept(context))
        ):
            await converse(context)
        if context.stored:
            user.reflecting.start()
    except Exception as error:
        if not isinstance(error, Problem):
            log.exception("A turn failed")
        problem = error if isinstance(error, Problem) else Problem("unexpected", error=type(error).__name__)
        emit(Failure(problem.say(context.reporter.language)))
        if context.stored:
            emit(Choice(context.reporter.say("retry"), "/retry"))
    finally:
        if context.stored:
            user.indexing.start()
        if files and not context.private:
            with suppress(Problem):
                await _record_files(context, files)
        if running.steps:
            with suppress(Problem):  # the answer matters more
                await billing.close_turn(context, running.steps)


async def _record_files(context: Context, files: list[File]) -> None:
    """So that the web app can show them, and /forget knows which turn made them."""
    memory, stored = context.user.memory, context.stored
    conversation = stored.conversation if stored else await memory.working.conversation()
    await WebViews(memory.database, memory.user).add_card(conversation, stored.id if stored else 0, files)


async def _apply_preferences(context: Context, shows_language: bool) -> None:
    profile, incoming = context.user.memory.profile, context.incoming
    preferences = await profile.get()
    context.private = preferences.private
    context.runtime.follow_zone(context.user, preferences.zone)
    if not context.private:  # it may have been ended from another process
        context.user.private_chat.clear()
    language = preferences.language
    own_words = re.sub(r"^/\S+|--\w+", "", incoming.text[:2000]) if incoming.forwarded_from is None else ""
    written = language_of(own_words) if shows_language else None
    convincing = language is None or written == "ru" or len(own_words.split()) >= _WORDS_TO_SWITCH
    if written and written != language and convincing and not await _is_exercise(context, written, language):
        language = written
        await profile.set_language(language)
    context.reporter = replace(context.reporter, language=language or context.reporter.language)
    for worker in context.user.workers:
        worker.language = context.reporter.language


async def _is_exercise(context: Context, written: Language, usual: Language | None) -> bool:
    return written == "en" and usual is not None and await expects_english(context.user.memory)
