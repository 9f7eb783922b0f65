"""/checkin: a few questions about the day, whose answers become an entry."""

import re
from dataclasses import replace
from datetime import date, timedelta

from assistant.commands import checkin_dialogue as dialogue
from assistant.commands.checkin_questions import begin, checkins_of, day_at, recent_entries
from assistant.commands.command import Command, Effect, UsageError
from assistant.commands.entry_days import is_only_a_day, read_day
from assistant.commands.planner import repeating, switch, verb_in
from assistant.turn.dates import dates_of
from assistant.turn.run import answer
from assistant.user.context import Context
from core import clock
from core.errors import Problem
from tools.journal.checkins import Checkin
from tools.planner.agenda import delivery_time
from tools.planner.grammar import Hour, TimePhrase

_USUAL_TIME = TimePhrase(every=(1, "day"), hours=(Hour(21, 30),))
_BUTTON = re.compile(r"#(\d{6})\.(\d) (\d\d?|go|skip|stop|back)")
_RESUMABLE = timedelta(hours=14)  # last night's can be finished over breakfast
_BUTTONS_LAST = timedelta(days=2)


def _effect(argument: str) -> Effect:
    return "undoable" if argument.lower() in ("", "now", "off", "выкл", *dialogue.WORDS) else "standing"


@Command("checkin", "journal", _effect, "/checkin [21:30|off]: asks about their day")
async def checkin(context: Context, argument: str) -> None:
    verb, rest = verb_in(argument, now="now|сейчас")
    if (verb, rest) == ("off", ""):
        await switch(context, "checkin", None)
        return
    context.conversation.require_storage("checkin_private")
    latest = await checkins_of(context.user).latest()
    if argument.startswith("#"):
        await _press(context, latest, argument)
    elif intent := dialogue.WORDS.get(argument.lower()):
        if not (latest and latest.question):
            raise Problem("checkin_none")
        await (dialogue.stop(context, latest) if intent == "stop" else dialogue.record(context, latest))
    elif verb in ("", "now") and not rest:
        begun = latest and latest.question and latest.replies and clock.now() - latest.begun < _RESUMABLE
        await _start(context, latest, latest.day if latest and begun else None)
    elif (verb, rest) == ("on", ""):
        await switch(context, "checkin", _USUAL_TIME)
    elif is_only_a_day(argument, context.today) and not delivery_time(argument):
        if (day := await read_day(context, argument)) > context.today:
            raise UsageError
        await _start(context, latest, day)
    else:
        phrase = await dates_of(context).time(rest if verb == "on" else argument)
        if phrase.date:
            raise UsageError
        await switch(
            context, "checkin", replace(repeating(phrase, _USUAL_TIME), part=phrase.part or "evening")
        )
        context.reporter.notice("checkin_daily")


async def _start(context: Context, latest: Checkin | None, day: date | None) -> None:
    user = context.user
    day = day or day_at(user, context.written_at)
    if not (latest and latest.question and latest.day == day):
        latest = await begin(user, context.reporter, day, await recent_entries(user, day), asked_for=True)
    await _resume(context, latest)


async def _resume(context: Context, open_one: Checkin) -> None:
    await checkins_of(context.user).listen()
    context.outside |= any(question.outside for question in open_one.questions)
    dialogue.ask(context.user, context.reporter, replace(open_one, engaged=True), heading=True)


async def _press(context: Context, latest: Checkin | None, argument: str) -> None:
    if context.by_model or not (pressed := _BUTTON.fullmatch(argument)):
        raise UsageError
    token, position, action = pressed.groups()
    key = context.incoming.key
    if action == "back" and (earlier := await context.conversation.delivered(key)):
        if latest and (latest.token, latest.position) == (token, int(position)):
            await checkins_of(context.user).take_back(latest)
        context.stored = earlier
        await answer(context, earlier)
    elif not latest or latest.token != token or clock.now() - latest.begun > _BUTTONS_LAST:
        raise Problem("checkin_old_button")
    elif key and any(reply.key == key for reply in latest.replies):  # delivered again
        await dialogue.go_on(context, latest)
    elif action == "back":
        await _take_back(context, latest, int(position))
    elif not (question := latest.question):
        raise _answered(latest)
    elif action == "stop":
        await dialogue.stop(context, latest)
    elif action == "go" or latest.position != int(position):
        if action != "go":
            context.reporter.tell(_answered(latest))
        await _resume(context, latest)
    elif action == "skip":
        await dialogue.record(context, latest)
    elif int(action) < len(question.options):
        await dialogue.record(context, latest, f"{question.field_name}: {question.options[int(action)]}")
    else:
        raise UsageError


def _answered(latest: Checkin) -> Problem:
    return Problem("checkin_answered", number=latest.entry) if latest.entry else Problem("checkin_old_button")


async def _take_back(context: Context, latest: Checkin, position: int) -> None:
    """A message that was taken for an answer leaves the entry, and goes to the conversation after all."""
    checkins = checkins_of(context.user)
    if latest.position != position or not (words := await checkins.last_words(latest)):
        raise _answered(latest)
    context.incoming = replace(context.incoming, text=words)
    message = await context.store()  # first, so that it is never in neither place
    await checkins.take_back(latest)
    context.reporter.notice("checkin_taken_back")
    if not latest.stopped:
        context.reporter.offer("checkin_resume", dialogue.button(latest, "go"))
    await answer(context, message)
