"""The writers that take a turn in the user's name: a request of their own, and the weekly review."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime, timedelta

from assistant.background.run import Run
from assistant.commands import for_model, table, weekly
from assistant.commands.routine import check_command
from assistant.turn.run import converse
from assistant.user.context import Context
from assistant.user.incoming import Incoming
from core import trace
from core.errors import EmptyReply, NoEntries, Problem
from core.events import Choice, Event, Notice, Text
from core.prompts import paragraphs
from core.transcript import Transcript
from memory.archive.messages import Origin, StoredMessage
from memory.conversation_store import StoredConversation
from tools.planner.routines import questions_in
from tools.text import one_line

_NOTHING = re.compile(r"(?i)\[(?:nothing|ничего)\]\W*$")
_FAILED = re.compile(r"(?is)(?:^|\n\n)[*_`]{0,3}\[failed\]\W*(.*)")  # within a paragraph it is news
_MARKDOWN = re.compile(r"[\\`*_~\[\]<>|]")


class _RoutineConversation(StoredConversation):
    """Marks the request as a routine's, so that it is not mined and the model is told what it is."""

    async def begin_turn(
        self, text: str, origin: Origin, speaker: str, key: str | None, time: datetime
    ) -> StoredMessage:
        return await super().begin_turn(text, "routine", speaker, key, time)


async def request(run: Run) -> list[Event]:
    routine, said = run.routine, Transcript()
    try:
        async with _turn(run, routine.text, said) as context:
            if command := table.recognise(routine.text):
                check_command(*command)
                await table.run(context, *command)
            elif run.user.models:
                await converse(context)
            else:
                raise Problem("routine_needs_model")
            if failed := _FAILED.search(said.answer.strip()):
                raise Problem("routine_not_done", reason=one_line(failed[1], 300))
            if _NOTHING.search(said.answer):
                raise EmptyReply("model_silent")
    except (EmptyReply, NoEntries):
        return [Notice(run.heading), *run.salvaged] if run.salvaged else []
    if not str(said):
        return []
    pause = Choice(
        run.planner.reporter.say("routine_pause"), f"/routine pause {routine.id}", button_only=True
    )
    return [*_message(run, said), *([pause] if routine.due else [])]


async def review(run: Run) -> list[Event]:
    assert run.routine.owed_at
    # In the morning the day has hardly begun, so it is left to the next review.
    last = (run.routine.owed_at.astimezone(run.planner.zone) - timedelta(hours=12)).date()
    said = Transcript()
    try:
        async with _turn(run, weekly.NOW, said) as context:
            told = run.state.setdefault("patterns", {})
            week = await weekly.week_ending(run.user, run.planner.reporter, last, told)
            was_empty, run.state["empty"] = run.state.get("empty"), week.is_empty
            if was_empty and week.is_empty and not run.by_hand:  # once is enough
                return []
            await weekly.review(context, week)
    except Problem:
        run.salvaged = _beside_answer(said)  # the figures need no model
        raise
    return _message(run, said)


@asynccontextmanager
async def _turn(run: Run, text: str, said: Transcript) -> AsyncIterator[Context]:
    """Not through dispatch: the user has said nothing, so no question of theirs is answered or passed over.

    A turn that ends in an exception leaves nothing in the chat, unless it has changed or asked something.
    """
    user, routine = run.user, run.routine
    (await user.refresh()).require_storage("routine_private")
    # With the same key, what a crash cut short is taken up again and not paid for twice.
    key = f"routine {routine.id} {routine.runs.count} {routine.owed_at:%Y-%m-%d %H:%M:%S}"
    context = Context(
        run.backend.settings,
        user,
        _RoutineConversation(user.memory),
        Incoming(text, key=key, by_program=True),
        run.backend.reporter(user, said.add),
        for_model,
    )
    try:
        yield context
    except Exception as error:
        if said.choices or said.files:
            run.salvaged = _beside_answer(said)
        run.keep_turn = bool(questions_in(said.choices))  # a yes goes on from the message
        await context.conversation.add_files(None, said.files)
        if (failed := trace.current.get()) and failed.steps and not isinstance(error, EmptyReply | NoEntries):
            failed.abort(error)
            # Its message is not kept, and without that /forget could miss what the tools were asked.
            await context.conversation.add_trace(None, [replace(s, arguments="") for s in failed.steps])
        raise
    finally:
        run.turn = context.stored.id if context.stored else 0
    await context.conversation.add_files(context.stored, said.files)
    if running := trace.current.get():
        await context.conversation.add_trace(context.stored, running.steps)
    if context.stored:
        user.indexing.start()
        user.reflecting.start()


def _message(run: Run, said: Transcript) -> list[Event]:
    if not said.answer.strip():
        return [Notice(run.heading), *_beside_answer(said)]
    heading = _MARKDOWN.sub(r"\\\g<0>", run.heading)
    return [Text(paragraphs(f"**{heading}**", said.answer.strip())), *_beside_answer(said)]


def _beside_answer(said: Transcript) -> list[Event]:
    return [*map(Notice, said.notices), *said.files, *said.choices]
