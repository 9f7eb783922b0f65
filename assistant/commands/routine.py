"""/routine: any request, on a schedule."""

import re
from typing import Literal

from assistant.commands.command import Command, Effect, UsageError, commands
from assistant.commands.planner import change_request, numbers_in, verb_in
from assistant.turn.dates import dates_of
from assistant.turn.direct_errand import says_yes, without_yes
from assistant.user.billing import money
from assistant.user.context import Context
from core import zones
from core.errors import Problem
from core.events import Choice
from tools.planner.formatting import one_line
from tools.planner.grammar import TimePhrase
from tools.planner.idempotency import checked, gist
from tools.planner.planner import Planner
from tools.planner.reminders import Reminder
from tools.planner.reschedule import moved
from tools.planner.resolve import schedule_of
from tools.planner.split import SEPARATOR

# Beside those that only read, a routine may run these: they add something, or start an errand.
MAY_RUN = ("note", "remind", "tasks", "review", "estimate", "helper")
_SLASH = re.compile(r"(?:^|(?<=\s))/([A-Za-z]+)(?:@\w+)?(?:\s+(.*))?$", re.DOTALL)
_BUTTONS = 8
_VERBS = {
    "pause": "pause|stop|пауза|приостанови(?:ть)?",
    "resume": "resume|возобнови(?:ть)?|продолжи(?:ть)?",
    "run": "run|запусти(?:ть)?|выполни(?:ть)?",
}


def _effect(argument: str) -> Effect:
    return "reads" if verb_in(argument) in (("", ""), ("list", "")) else "standing"


@Command(
    "routine",
    "reminders",
    _effect,
    "/routine WHEN | REQUEST: you do it then; [pause|resume|cancel|run N]",
)
async def routine(context: Context, argument: str) -> None:
    planner, (verb, rest) = Planner(context.user.memory, context.reporter), verb_in(argument, **_VERBS)
    if _effect(argument) == "reads":
        await _list(context, planner)
    elif verb in ("pause", "cancel", "resume", "undo", "run") and (numbers := numbers_in(rest)):
        for found in [await planner.routines.routine(number) for number in dict.fromkeys(numbers)]:
            if verb == "run":
                await planner.routines.run_now(found.id, change_request(context).key("run"))
                _receipt(planner, "routine_running", found)
            elif verb in ("resume", "undo"):
                await _resume(planner, found, even_if_on=verb == "undo")
            else:
                await _stop(planner, found, "pause" if verb == "pause" else "cancel")
    elif verb == "move" and (match := re.fullmatch(r"[#№]?(\d{1,12})\s+(.+)", rest, re.DOTALL)):
        await _move(context, planner, await planner.routines.routine(int(match[1])), match[2])
    elif verb and not (verb == "on" or (verb == "add" and rest)):  # "on Fridays"
        raise UsageError
    else:
        await _add(context, planner, rest if verb == "add" else argument)


async def _add(context: Context, planner: Planner, argument: str) -> None:
    context.conversation.require_storage()
    while says_yes(argument):  # a run confirms nothing
        argument = without_yes(argument)
    phrase, text = await _when_and_what(context, argument)
    if command := _SLASH.match(text := checked(text)):
        check_command(command[1].lower(), command[2] or "")
    elif not context.user.models:
        raise Problem("routine_needs_model")
    request = change_request(context)
    wanted = (gist(text), schedule_of(phrase, request.time, planner.zone))
    twin = next((r for r in await planner.routines.listed() if (gist(r.text), r.schedule) == wanted), None)
    made = twin or await planner.routines.add("request", text, phrase, request)
    _receipt(planner, "routine_made", made, "plan_cancel", "cancel")


async def _when_and_what(context: Context, argument: str) -> tuple[TimePhrase, str]:
    command = _SLASH.search(argument)
    if command and command[1].lower() in commands and not SEPARATOR.search(argument[: command.start()]):
        if not (when := argument[: command.start()].strip()):
            raise UsageError
        return await dates_of(context).time(when), command[0]
    phrase, text = await dates_of(context).reminder(argument)
    # In a reminder «что» only joins the text on. Here it begins a question.
    question = re.search(rf"(?i)\bчто\s+{re.escape(text)}", argument) if text else None
    return phrase, question[0] if question else text


def check_command(name: str, argument: str) -> None:
    if name not in commands or (commands[name][0].effect_of(argument) != "reads" and name not in MAY_RUN):
        raise Problem("routine_bad_command", name=name[:40], others=", ".join(f"/{each}" for each in MAY_RUN))


async def _stop(planner: Planner, old: Reminder, how: Literal["pause", "cancel"]) -> None:
    if not await planner.routines.stop(old.id, how):
        _unchanged(planner, old)
    elif how == "pause":
        _receipt(planner, "routine_paused", old, "plan_resume", "resume", warn=False)
    else:
        _receipt(
            planner, "routine_cancelled", old, "plan_restore", "pause" if old.paused else "resume", False
        )


async def _resume(planner: Planner, old: Reminder, even_if_on: bool) -> None:
    if old.due and not even_if_on:
        _unchanged(planner, old)
    else:
        _receipt(planner, "routine_on", await planner.routines.undo(old.id), "plan_pause", "pause")


async def _move(context: Context, planner: Planner, old: Reminder, when: str) -> None:
    phrase, request = await dates_of(context).time(when), change_request(context)
    key = request.key("move", phrase)
    if new := await planner.routines.change(old.id, key, lambda each: moved(each, phrase, request.time)):
        _receipt(planner, "routine_on", new, "plan_undo", "undo")
    else:
        _unchanged(planner, old)


def _receipt(
    planner: Planner, key: str, routine: Reminder, label: str = "", undo: str = "", warn: bool = True
) -> None:
    reporter = planner.reporter
    reporter.show(planner.describe(key, routine))
    if undo:
        reporter.emit(Choice(reporter.say(label, number=routine.id), f"/routine {undo} {routine.id}"))
    if warn:
        planner.warn_if_undelivered()


def _unchanged(planner: Planner, routine: Reminder) -> None:
    planner.reporter.notice("routine_unchanged", line=planner.formatter.line(routine))


async def _list(context: Context, planner: Planner) -> None:
    reporter, found = context.reporter, await planner.routines.listed()
    if not found:
        reporter.notice("routines_none")
        return
    costs = await context.user.ledger.by_routine()
    context.outside |= any(each.outside for each in found)
    lines = [
        reporter.say(
            "routine_line",
            number=each.id,
            text=one_line(planner.formatter.title(each)),
            when=planner.formatter.timing(each),
            runs=each.runs.count,
            cost=money(costs.get(each.id, 0), context.settings),
        )
        + (f" {reporter.say(f'routine_last_{each.runs.last}')}" if each.runs.last not in ("", "sent") else "")
        for each in found
    ]
    heading = reporter.say("routines_heading", zone=zones.name(planner.zone))
    reporter.show(heading, *lines, "", reporter.say("routines_hint", number=found[0].id))
    if any(each.due for each in found):
        planner.warn_if_undelivered()
    for each in found[:_BUTTONS]:
        verb = "resume" if each.paused else "pause"
        reporter.shortcut(reporter.say(f"plan_{verb}", number=each.id), f"/routine {verb} {each.id}")
