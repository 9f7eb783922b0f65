"""/events: what has been noted as having happened or as planned, and putting it right."""

import re
from contextlib import suppress
from datetime import date
from typing import Any

from assistant.commands.command import Command, Effect, UsageError, on_yes
from assistant.commands.memory import sign_or_text
from assistant.turn.dates import read_periods
from assistant.user.context import Context
from core.errors import Problem
from core.periods.period import calendar_unit, union
from memory.browse.lists import MemoryLists
from memory.events import LifeEvent, Span
from memory.facts import LONGEST_FACT

_PAGE = 20
_SPANS: tuple[Span, ...] = ("year", "month", "day")


def _effect(argument: str) -> Effect:
    return "destructive" if re.match(r"\d", argument) else "reads"


@Command("events", "memory", _effect)
async def events(context: Context, argument: str) -> None:
    if not argument or re.fullmatch(r"page \d{1,6}", argument):
        await _list(context, max(1, int(argument[5:] or 1)))
        return
    if not (match := re.fullmatch(r"(\d{1,11})\.?\s++(.+)", argument, re.DOTALL)):
        raise UsageError
    event, store = await _event(context, int(match[1])), context.user.memory.events
    sign, text = sign_or_text(match[2])
    if sign == "-":
        context.reporter.notice("event_remove_asked", text=event.text)
        await context.ask_to_confirm("remove_event", {"event": event.id})
        return
    if sign:
        raise UsageError
    if dated := re.fullmatch(r"(?:on|на)\s++(.+)", match[2], re.DOTALL):
        await store.redate(event.id, *await _read_time(context, event, dated[1]))
        undo = f"on {event.when}" if event.day else ""
    else:
        context.conversation.require_storage()
        if len(text) > LONGEST_FACT:
            raise Problem("event_too_long", limit=LONGEST_FACT)
        await store.reword(event.id, text)
        context.user.indexing.start()
        undo = f"= {event.text}"
    context.reporter.notice("event_corrected", event=_line(await _event(context, event.id)))
    if undo:
        context.reporter.shortcut(context.reporter.say("undo"), f"/events {event.id} {undo}")


@on_yes("remove_event")
async def _remove(context: Context, details: dict[str, Any]) -> None:
    event = await _event(context, details["event"])
    await context.user.memory.events.remove(event.id)
    context.user.indexing.start()
    context.reporter.notice("event_removed", text=event.text)


async def _event(context: Context, number: int) -> LifeEvent:
    if not (found := await context.user.memory.events.get([number])):
        raise Problem("event_missing", number=number)
    return found[0]


async def _read_time(context: Context, event: LifeEvent, words: str) -> tuple[date, Span]:
    if re.fullmatch(r"\d{4}(-\d\d){0,2}", words):
        with suppress(ValueError):
            day = date.fromisoformat(f"{words}-01-01"[:10])
            if day.year < date.max.year:  # which has no year after it to count up to
                return day, _SPANS[words.count("-")]
    elif not event.promise:  # words about time are read as past
        period = union(await read_periods(context, words))
        for span in reversed(_SPANS):
            unit = calendar_unit(period.first, span)
            if unit.first == period.first and period.last in (unit.last, min(unit.last, context.today)):
                return unit.first, span
    raise Problem("event_bad_time", words=words[:80])


async def _list(context: Context, page: int) -> None:
    memory, say = context.user.memory, context.reporter.say
    found = await MemoryLists(memory.database, memory.user).events_told((page - 1) * _PAGE, _PAGE + 1)
    lines = [f"{event.id}. {_line(event)} (#{event.message_id})" for event in found[:_PAGE]]
    context.reporter.show(*lines, "", say("events_hint" if found else "events_none"))
    if found[_PAGE:]:
        context.reporter.offer("more", f"/events page {page + 1}")


def _line(event: LifeEvent) -> str:
    return f"{event.when} {event.text}".strip()
