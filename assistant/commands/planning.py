"""Reminders, tasks and the calendar."""

import re
from dataclasses import replace
from datetime import datetime
from typing import Any

from assistant.commands.showing import offer, shortcut, show
from assistant.session import Command, Confirmation, Session
from core import zones
from core.periods import Period
from core.texts import Problem
from tools.planner.agenda import agenda, days_ahead, task_lines
from tools.planner.calendar import Entry
from tools.planner.desk import Desk
from tools.planner.phrases import Hour, Phrase, read_phrase
from tools.planner.reminders import Kind, Reminder
from tools.planner.requests import Request
from tools.planner.splitting import split_phrase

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
_BRIEF = Phrase(every=(1, "day"), hours=(Hour(8, 0),))
_REVIEW = Phrase(every=(1, "week"), weekdays=(6,), hours=(Hour(19, 0),))


def _desk(session: Session) -> Desk:
    return Desk(session.person.memory, session.reporter)


def _request(session: Session) -> Request:
    return Request(session.incoming.key, time=session.written_at)


def _usage(name: str) -> Problem:
    return Problem("usage", usage=Problem(f"usage_{name}"))


def _verb(argument: str) -> tuple[str, str]:
    """The first word's meaning, if it has one, and the rest."""
    for verb, spellings in _VERBS.items():
        if found := re.match(rf"(?:{spellings})(?:\s+|$)", argument, re.IGNORECASE):
            return verb, argument[found.end() :]
    return "", argument


def _numbers(text: str) -> list[int]:
    is_list = re.fullmatch(r"(?:[#№]?\d{1,12}(?:[\s,.]+|$)){1,50}", text)
    return [int(number) for number in re.findall(r"\d+", text)] if is_list else []


async def remind(session: Session, argument: str) -> None:
    if not argument:
        raise Problem("remind_examples")
    if session.private:
        raise Problem("private_note")
    phrase, text = split_phrase(argument)
    await _desk(session).remind(text, phrase, _request(session))


async def reminders(session: Session, argument: str) -> None:
    desk, (verb, rest) = _desk(session), _verb(argument)
    numbers = _numbers(rest)
    one = re.fullmatch(r"[#№]?(\d{1,12})(?:\s+(.+))?", rest, re.DOTALL)
    if verb in ("", "list") and not rest:
        await _list_reminders(session, desk)
    elif verb == "cancel" and numbers:
        for reminder in [await desk.reminders.get(number) for number in numbers]:
            await desk.cancel(reminder.id)
    elif verb == "undo" and len(numbers) == 1:
        await desk.undo(numbers[0])
    elif one and (verb == "snooze" or (verb == "move" and one[2])):
        when = one[2] or _SNOOZE
        when = f"{when} minutes" if verb == "snooze" and when.isdecimal() else when
        await desk.move(int(one[1]), read_phrase(when), _request(session), snooze=verb == "snooze")
    else:
        raise _usage("reminders")


async def _list_reminders(session: Session, desk: Desk) -> None:
    say, active = session.reporter.say, await desk.reminders.active()
    if not active:
        show(session, say("reminders_none"), say("remind_examples"))
        return
    heading = say("reminders_heading", zone=zones.name(desk.zone))
    show(session, heading, *map(desk.wording.line, active), "", say("reminders_hint", number=active[0].id))
    desk.warn_if_undelivered()
    for reminder in active[:_BUTTONS]:
        shortcut(session, say("plan_cancel", number=reminder.id), f"/reminders cancel {reminder.id}")


async def tasks(session: Session, argument: str) -> None:
    desk, (verb, rest) = _desk(session), _verb(argument)
    numbers = _numbers(rest)
    if verb in ("", "list") and not rest:
        await _list_tasks(session, desk)
    elif verb in ("done", "cancel") and numbers:
        await desk.finish_tasks(numbers, session.written_at)
    elif verb == "undo" and numbers:
        await desk.reopen_tasks(numbers)
    elif verb == "done" or not rest or (numbers and verb != "add"):
        raise _usage("tasks")
    elif session.private:
        raise Problem("private_note")
    else:  # in "/tasks cancel the gym", the verb is part of the task
        lines = (rest if verb == "add" else argument).splitlines()
        texts = [re.sub(r"^\s*(?:[-*•–—]|\d+[.)])\s+", "", line) for line in lines if line.strip()]
        await desk.add_tasks(texts, _request(session))


async def _list_tasks(session: Session, desk: Desk) -> None:
    say, found = session.reporter.say, await desk.tasks.open()
    if not found:
        show(session, say("tasks_none"), say("usage", usage=Problem("usage_tasks")))
        return
    show(session, say("tasks_heading"), *task_lines(found), "", say("tasks_hint", number=found[0].id))
    for task in found[:_BUTTONS]:
        shortcut(session, f"✓ {task.id}", f"/tasks done {task.id}")


async def brief(session: Session, argument: str) -> None:
    """With a time it is switched on; with a day or nothing it is shown now."""
    desk, (verb, rest) = _desk(session), _verb(argument)
    if verb in ("on", "off") and not rest:
        await _switch(session, "brief", _BRIEF if verb == "on" else None)
    elif phrase := _time_in(rest if verb == "on" else argument):
        phrase = replace(phrase, every=phrase.every or (1, "week" if phrase.weekdays else "day"))
        if not phrase.has_time:
            phrase = replace(phrase, hours=_BRIEF.hours)
        await _switch(session, "brief", replace(phrase, part=phrase.part or "morning"))
    else:
        days = days_ahead(argument, session.today) if argument else Period(session.today, session.today)
        show(session, (await agenda(desk, session.person.calendar, days, BRIEF_TASKS)).text)
        if not argument and not await _routine(desk, "brief"):
            offer(session, "brief_offer", "/brief on")


def _time_in(argument: str) -> Phrase | None:
    try:
        phrase = read_phrase(argument)
    except Problem:
        return None
    return phrase if phrase.hours or phrase.every else None


async def weekly(session: Session, argument: str) -> None:
    desk, (verb, rest) = _desk(session), _verb(argument)
    if not argument:
        if review := await _routine(desk, "review"):
            desk.confirm_set(review)
        else:
            session.reporter.notice("weekly_is_off")
            offer(session, "weekly_offer", "/weekly on")
    elif verb in ("on", "off") and not rest:
        await _switch(session, "review", _REVIEW if verb == "on" else None)
    else:
        phrase = read_phrase(rest if verb == "on" else argument)
        weekdays = phrase.weekdays or _REVIEW.weekdays
        if len(weekdays) > 1 or phrase.every not in (None, _REVIEW.every):
            raise _usage("weekly")
        hours = phrase.hours if phrase.has_time else _REVIEW.hours
        await _switch(session, "review", replace(phrase, every=_REVIEW.every, weekdays=weekdays, hours=hours))


async def _routine(desk: Desk, kind: Kind) -> Reminder | None:
    return next((each for each in await desk.reminders.active() if each.kind == kind), None)


async def _switch(session: Session, kind: Kind, phrase: Phrase | None) -> None:
    desk = _desk(session)
    if phrase:
        if phrase.shift or phrase.delay:
            raise _usage("brief" if kind == "brief" else "weekly")
        await desk.remind("", phrase, _request(session), kind)
        if kind == "review":
            session.reporter.notice("weekly_costs")
    elif routine := await _routine(desk, kind):
        await desk.cancel(routine.id)
    else:
        session.reporter.notice("routine_off", text=Problem(f"{kind}_title"))


async def _move(session: Session, details: dict[str, Any]) -> None:
    request = Request(time=datetime.fromisoformat(details["asked"]))
    await _desk(session).move(details["number"], read_phrase(details["when"]), request)


async def _cancel(session: Session, details: dict[str, Any]) -> None:
    await _desk(session).cancel(details["number"])


async def _finish(session: Session, details: dict[str, Any]) -> None:
    await _desk(session).finish_tasks([details["number"]], session.written_at)


async def _add_event(session: Session, details: dict[str, Any]) -> None:
    person, entry = session.person, Entry.from_json(details)
    if person.calendar is None:
        raise Problem("calendar_missing")
    try:
        await person.calendar.add(entry)
    except Problem as problem:  # it may have been added all the same, and a second try will find that out
        session.reporter.tell(problem)
        offer(session, "event_retry", f"/yes {await person.memory.actions.propose('event', details)}")
        return
    when = _desk(session).wording.span(entry)
    session.reporter.notice("event_added", title=entry.title, when=when, zone=zones.name(person.memory.zone))


COMMANDS: dict[str, Command] = {
    "remind": remind,
    "reminders": reminders,
    "tasks": tasks,
    "brief": brief,
    "weekly": weekly,
}
CONFIRMATIONS: dict[str, Confirmation] = {
    "reminder_move": _move,
    "reminder_cancel": _cancel,
    "task_done": _finish,
    "event": _add_event,
}
