"""Takes a message from any channel and streams back what happens."""

import asyncio
import logging
import re
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from dataclasses import replace

from assistant import billing, commands, intake
from assistant.commands import confirming, practice
from assistant.commands.talking import converse
from assistant.practice import expects_english
from assistant.session import Incoming, Session
from assistant.transcript import Transcript as Transcript
from assistant.wiring import Runtime
from core import trace
from core.events import Choice, Event, Failure, File, Reporter
from core.prompts import paragraphs
from core.texts import Language, Problem, for_guest, language_of
from memory.browsing import Browsing
from memory.database import OWNER

log = logging.getLogger(__name__)
_WORDS_TO_SWITCH = 3  # an "ok" in a Russian chat is not a change of language


async def reply(runtime: Runtime, incoming: Incoming, user: int = OWNER) -> AsyncGenerator[Event, None]:
    """The events of one turn. Closing the stream cancels the turn."""
    events: asyncio.Queue[Event | None] = asyncio.Queue()
    turn = asyncio.create_task(_handle(runtime, incoming, user, events.put_nowait))
    turn.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            yield event
    finally:
        turn.cancel()
        await asyncio.wait([turn])


async def _handle(runtime: Runtime, incoming: Incoming, user: int, emit: Callable[[Event], None]) -> None:
    for_guest.set(user != OWNER)
    person = runtime.person(user)
    text = intake.storable(incoming.text).strip()
    # /mcp is never stored, and a key is its argument.
    gives_key = incoming.forwarded_from is None and (commands.recognise(text) or [""])[0] == "mcp"
    safe = text if gives_key else intake.without_keys(text)
    attached = tuple(intake.without_keys(intake.storable(part)) for part in incoming.attached)
    incoming = replace(incoming, text=safe, attached=attached)
    files: list[File] = []

    def pass_on(event: Event) -> None:
        if isinstance(event, File):
            files.append(event)
        emit(event)

    session = Session(runtime, person, Reporter(runtime.settings.language, pass_on), incoming, False)
    trace.current.set(running := trace.Trace())
    try:
        await _apply_preferences(session, shows_language=not (gives_key or incoming.by_program))
        if not incoming.attachments:
            intake.check(paragraphs(safe, *attached))
        if safe != text:
            session.reporter.notice("key_removed")
        # A forward is someone else's words, so it can give no commands.
        if incoming.forwarded_from is None and (command := commands.recognise(safe)):
            await commands.run(session, *command)
        elif (
            incoming.attachments
            or incoming.by_program
            or not (await confirming.in_words(session) or await practice.intercept(session))
        ):
            await converse(session)
        if session.stored:
            person.reflecting.start()
    except Exception as error:
        if not isinstance(error, Problem):
            log.exception("A turn failed")
        problem = error if isinstance(error, Problem) else Problem("unexpected", error=type(error).__name__)
        emit(Failure(problem.say(session.reporter.language)))
        if session.stored:
            emit(Choice(session.reporter.say("retry"), "/retry"))
    finally:
        if session.stored:
            person.indexing.start()
        if files and not session.private:
            with suppress(Problem):
                await _record_files(session, files)
        if running.steps:
            with suppress(Problem):  # the answer matters more
                await billing.close_turn(session, running.steps)


async def _record_files(session: Session, files: list[File]) -> None:
    """So that the web app can show them, and /forget knows which turn made them."""
    memory, stored = session.person.memory, session.stored
    conversation = stored.conversation if stored else await memory.working.conversation()
    await Browsing(memory.database, memory.user).add_card(conversation, stored.id if stored else 0, files)


async def _apply_preferences(session: Session, shows_language: bool) -> None:
    profile, incoming = session.person.memory.profile, session.incoming
    preferences = await profile.get()
    session.private = preferences.private
    session.runtime.follow_zone(session.person, preferences.zone)
    if not session.private:  # it may have been ended from another process
        session.person.private_chat.clear()
    language = preferences.language
    own_words = re.sub(r"^/\S+|--\w+", "", incoming.text[:2000]) if incoming.forwarded_from is None else ""
    written = language_of(own_words) if shows_language else None
    convincing = language is None or written == "ru" or len(own_words.split()) >= _WORDS_TO_SWITCH
    if written and written != language and convincing and not await _is_exercise(session, written, language):
        language = written
        await profile.set_language(language)
    session.reporter = replace(session.reporter, language=language or session.reporter.language)
    for worker in session.person.workers:
        worker.language = session.reporter.language


async def _is_exercise(session: Session, written: Language, usual: Language | None) -> bool:
    return written == "en" and usual is not None and await expects_english(session.person.memory)
