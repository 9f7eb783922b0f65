"""/followups: whether Zapiski writes first to ask how something went, and what it leaves alone."""

import re

from assistant.commands.command import Command, UsageError
from assistant.commands.planner import repeating, routine_effect, routine_of, switch, verb_in
from assistant.turn.agent import announce
from assistant.turn.dates import dates_of
from assistant.user.context import Context
from core.errors import Problem
from core.quiet_hours import QuietHours
from memory.subjects import leave_alone_note
from tools.planner.grammar import Hour, TimePhrase
from tools.planner.planner import Planner
from tools.text import one_line

_USUAL_TIME = TimePhrase(every=(1, "day"), hours=(Hour(12, 0),))
_LONGEST_SUBJECT = 300
_VERBS = {"quiet": "quiet|тишина", "never": "never|никогда"}


@Command(
    "followups",
    "reminders",
    routine_effect,
    "/followups on|off|TIME|quiet 22-8|never TOPIC (adds the note): how it went",
)
async def followups(context: Context, argument: str) -> None:
    verb, rest = verb_in(argument, **_VERBS)
    if not argument:
        await _show(context)
    elif verb == "quiet" and rest:
        await _set_quiet_hours(context, QuietHours.parse(rest))
    elif verb == "never" and rest:
        await _leave_alone(context, rest)
    elif verb == "off" and not rest:
        await switch(context, "followup", None)
    elif verb in ("", "on"):
        await _switch_on(context, rest)
    else:
        raise UsageError


async def _show(context: Context) -> None:
    planner = Planner(context.user.memory, context.reporter)
    if routine := await routine_of(planner, "followup"):
        planner.confirm_set(routine)
        await _explain(context)
    else:
        context.reporter.notice("followups_are_off")
        context.reporter.offer("followups_offer", "/followups on")


async def _switch_on(context: Context, when: str) -> None:
    if not context.user.models:
        raise Problem("followups_need_model")
    phrase = await dates_of(context).time(when) if when else _USUAL_TIME
    await switch(context, "followup", repeating(phrase, _USUAL_TIME))
    await _explain(context)


async def _explain(context: Context) -> None:
    context.reporter.notice(
        "followups_explained", hours=(await context.user.memory.profile.get()).quiet_hours
    )


async def _set_quiet_hours(context: Context, hours: QuietHours) -> None:
    profile = context.user.memory.profile
    before = (await profile.get()).quiet_hours
    await profile.set_quiet_hours(hours)
    context.reporter.notice("quiet_hours_set", hours=hours)
    context.reporter.shortcut(context.reporter.say("undo"), f"/followups quiet {before}")


async def _leave_alone(context: Context, subject: str) -> None:
    """A follow-up's button gives the promise's number, so that the button holds none of the user's words."""
    context.conversation.require_storage()
    memory, source = context.user.memory, context.stored.id if context.stored else None
    if number := re.fullmatch(r"#(\d{1,11})", subject):
        if not (found := await memory.events.get([int(number[1])])):
            raise Problem("promise_missing", number=number[1])
        subject, source = found[0].text, found[0].message_id
    note = leave_alone_note(one_line(subject, _LONGEST_SUBJECT), context.reporter.language)
    announce(await memory.notes.write(None, note, source), context.reporter)
