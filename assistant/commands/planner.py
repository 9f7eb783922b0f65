"""Reminders, tasks and the calendar."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from assistant.commands.command import Command, Effect, UsageError, on_yes, when
from assistant.commands.onthisday import entry_for_brief
from assistant.turn.dates import dates_of
from assistant.user.context import Context
from core import clock, zones
from core.errors import Problem
from core.periods import Period
from tools.planner.agenda import agenda, days_ahead, delivery_time, task_lines
from tools.planner.calendar import CalendarEvent
from tools.planner.grammar import Hour, TimePhrase
from tools.planner.idempotency import ChangeRequest
from tools.planner.planner import Planner
from tools.planner.reminders import Kind, Reminder

BRIEF_TASKS = 15
_BUTTONS = 8
_SNOOZE = "10 minutes"
_VERBS = {
    "list": "list|список",
    "add": "add|добав(?:ь|ить)",
    "cancel": "cancel|delete|remove|отмен(?:а|и|ить)|удали(?:ть)?",
    "done": "done|готово|сделано",
    "move": "move|перен(?:еси|ести)",
    "snooze": "snooze|отложи(?:ть)?",
    "undo": "undo|верн(?:и|уть)",
    "on": "on|вкл",
    "off": "off|выкл",
}
_BRIEF = TimePhrase(every=(1, "day"), hours=(Hour(8, 0),))


def _planner(context: Context) -> Planner:
    return Planner(context.user.memory, context.reporter)


def change_request(context: Context) -> ChangeRequest:
    message = context.stored.id if context.stored else None
    return ChangeRequest(context.incoming.key, message, context.outside, context.written_at)


def verb_in(argument: str, **more: str) -> tuple[str, str]:
    """The first word's meaning, if it has one, and the rest."""
    for verb, spellings in (_VERBS | more).items():
        if found := re.match(rf"(?:{spellings})(?:\s+|$)", argument, re.IGNORECASE):
            return verb, argument[found.end() :]
    return "", argument


def numbers_in(text: str) -> list[int]:
    is_list = re.fullmatch(r"(?:[#№]?\d{1,12}(?:[\s,.]+|$)){1,50}", text)
    return [int(number) for number in re.findall(r"\d+", text)] if is_list else []


@Command("remind", "reminders", "undoable", "/remind WHEN | TEXT")
async def remind(context: Context, argument: str) -> None:
    if not argument:
        raise Problem("remind_examples")
    context.conversation.require_storage()
    phrase, text = await dates_of(context).reminder(argument)
    await _planner(context).remind(text, phrase, change_request(context))


@Command(
    "reminders", "reminders", when("(?!list$|список$).", "undoable"), "/reminders [move N WHEN|cancel N]"
)
async def reminders(context: Context, argument: str) -> None:
    planner, (verb, rest) = _planner(context), verb_in(argument)
    numbers = numbers_in(rest)
    one = re.fullmatch(r"[#№]?(\d{1,12})(?:\s+(.+))?", rest, re.DOTALL)
    if context.by_model and context.outside and verb:
        await planner.refuse_routines(numbers or ([int(one[1])] if one else []))
    if verb in ("", "list") and not rest:
        await _list_reminders(context, planner)
    elif verb == "cancel" and numbers:
        for reminder in [await planner.reminders.get(number) for number in numbers]:
            await planner.cancel(reminder.id)
    elif verb == "undo" and len(numbers) == 1:
        await planner.undo(numbers[0])
    elif one and (verb == "snooze" or (verb == "move" and one[2])):
        when = one[2] or _SNOOZE
        when = f"{when} minutes" if verb == "snooze" and when.isdecimal() else when
        phrase = await dates_of(context).time(when, await planner.reminders.get(int(one[1])))
        await planner.move(int(one[1]), phrase, change_request(context), snooze=verb == "snooze")
    else:
        raise UsageError


async def _list_reminders(context: Context, planner: Planner) -> None:
    say, active = context.reporter.say, await planner.reminders.active()
    if not active:
        context.reporter.show(say("reminders_none"), say("remind_examples"))
        return
    context.outside |= any(reminder.outside for reminder in active)
    heading = say("reminders_heading", zone=zones.name(planner.zone))
    context.reporter.show(
        heading, *map(planner.formatter.line, active), "", say("reminders_hint", number=active[0].id)
    )
    planner.warn_if_undelivered()
    for reminder in active[:_BUTTONS]:
        context.reporter.shortcut(say("plan_cancel", number=reminder.id), f"/reminders cancel {reminder.id}")


@Command("tasks", "reminders", when("(?!list$|список$).", "undoable"), "/tasks [add TEXT|done N]")
async def tasks(context: Context, argument: str) -> None:
    planner, (verb, rest) = _planner(context), verb_in(argument)
    numbers = numbers_in(rest)
    if verb in ("", "list") and not rest:
        await _list_tasks(context, planner)
    elif verb in ("done", "cancel") and numbers:
        await planner.finish_tasks(numbers, context.written_at)
    elif verb == "undo" and numbers:
        await planner.reopen_tasks(numbers)
    elif verb == "done" or not rest or (numbers and verb != "add"):
        raise UsageError
    else:  # in "/tasks cancel the gym", the verb is part of the task
        context.conversation.require_storage()
        lines = (rest if verb == "add" else argument).splitlines()
        texts = [re.sub(r"^\s*(?:[-*•–—]|\d+[.)])\s+", "", line) for line in lines if line.strip()]
        await planner.add_tasks(texts, change_request(context))


async def _list_tasks(context: Context, planner: Planner) -> None:
    say, found = context.reporter.say, await planner.tasks.open()
    if not found:
        context.reporter.show(say("tasks_none"), say("usage", usage=Problem("usage_tasks")))
        return
    context.outside |= any(task.outside for task in found)
    context.reporter.show(say("tasks_heading"), *task_lines(found), "", say("tasks_hint", number=found[0].id))
    for task in found[:_BUTTONS]:
        context.reporter.shortcut(f"✓ {task.id}", f"/tasks done {task.id}")


def _brief_effect(argument: str) -> Effect:
    """Words that only the model can read may turn out to switch it on."""
    with suppress(Problem):
        if not argument or (not delivery_time(argument) and days_ahead(argument, clock.now().date())):
            return "reads"
    return routine_effect(argument)


def routine_effect(argument: str) -> Effect:
    return "undoable" if verb_in(argument) == ("off", "") else "standing" if argument else "reads"


@Command("brief", "reminders", _brief_effect, "/brief [DAY]: plans; 8:00|off: sent daily")
async def brief(context: Context, argument: str) -> None:
    """With a time it is switched on; with a day or nothing it is shown now."""
    planner, (verb, rest) = _planner(context), verb_in(argument)
    if verb in ("on", "off") and not rest:
        await switch(context, "brief", _BRIEF if verb == "on" else None)
        return
    today = Period(context.today, context.today)
    meant = await dates_of(context).brief(rest if verb == "on" else argument) if argument else today
    if isinstance(meant, TimePhrase):
        await switch(context, "brief", replace(repeating(meant, _BRIEF), part=meant.part or "morning"))
    else:
        plans = await agenda(planner, context.user.calendar, meant, BRIEF_TASKS)
        context.outside |= plans.outside
        context.reporter.show(plans.text)
        if not (argument or context.by_model):  # the model asks for plans, and needs no diary with them
            for event in await entry_for_brief(context.user, context.reporter, context.today):
                context.reporter.emit(event)
        if not argument and not await routine_of(planner, "brief"):
            context.reporter.offer("brief_offer", "/brief on")


def repeating(phrase: TimePhrase, usual: TimePhrase) -> TimePhrase:
    """Daily or on its weekdays, and at the usual time, unless it says otherwise."""
    phrase = replace(phrase, every=phrase.every or (1, "week" if phrase.weekdays else "day"))
    return phrase if phrase.has_time else replace(phrase, hours=usual.hours)


async def routine_of(planner: Planner, kind: Kind) -> Reminder | None:
    return next((each for each in await planner.routines.listed() if each.kind == kind), None)


async def switch(context: Context, kind: Kind, phrase: TimePhrase | None) -> None:
    """Turns the user's one routine of this kind on, or without a time off."""
    planner = _planner(context)
    if phrase:
        if phrase.shift or phrase.delay:
            raise UsageError
        await planner.remind("", phrase, change_request(context), kind)
        if kind == "review":
            context.reporter.notice("weekly_costs")
    elif routine := await routine_of(planner, kind):
        await planner.cancel(routine.id)
    else:
        context.reporter.notice("routine_off", text=Problem(f"{kind}_title"))


@on_yes("repeat")
async def _set_repeat(context: Context, details: dict[str, Any]) -> None:
    await _planner(context).set_agreed(details)


@on_yes("event")
async def _add_event(context: Context, details: dict[str, Any]) -> None:
    user, event = context.user, CalendarEvent.from_json(details)
    if user.calendar is None:
        raise Problem("calendar_missing")
    try:
        await user.calendar.add(event)
    except Problem as problem:  # it may have been added all the same, and a second try will find that out
        context.reporter.tell(problem)
        context.reporter.offer(
            "event_retry", f"/yes {await user.memory.confirmations.propose('event', details)}"
        )
        return
    when = _planner(context).formatter.span(event)
    context.reporter.notice("event_added", title=event.title, when=when, zone=zones.name(user.memory.zone))
