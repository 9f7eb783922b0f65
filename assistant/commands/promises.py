"""/promises: what the user has said they mean to do."""

import math
import re

from assistant.commands.command import Command, UsageError, when
from assistant.user.context import Context
from core.errors import Problem
from memory.events import LifeEvent, PromiseOutcome

_PAGE = 20


@Command("promises", "memory", when(r"\d", "undoable"), "/promises")
async def promises(context: Context, argument: str) -> None:
    if not argument or re.fullmatch(r"page \d{1,6}", argument):
        await _list(context, int(argument[5:] or 1))
        return
    if not (match := re.fullmatch(r"(\d{1,11})\.?\s+(done|[-–—+])", argument.lower())):
        raise UsageError
    events, reporter, number = context.user.memory.events, context.reporter, int(match[1])
    if not (found := [each for each in await events.get([number]) if each.promise]):
        raise Problem("promise_missing", number=number)
    outcome: PromiseOutcome = "done" if match[2] == "done" else "dropped"
    if match[2] == "+":
        await events.reopen(number)
        reporter.notice("promise_open", text=found[0].text)
    elif await events.close(number, outcome, context.today):
        reporter.notice(f"promise_{outcome}", text=found[0].text)
        reporter.shortcut(reporter.say("undo"), f"/promises {number} +")
    else:
        raise Problem("promise_closed", number=number)


async def _list(context: Context, page: int) -> None:
    found, say = await context.user.memory.events.open_promises(), context.reporter.say
    pages = math.ceil(len(found) / _PAGE)
    page = max(1, min(page, pages))
    lines = [f"{each.id}. {promise_line(context, each)}" for each in found[(page - 1) * _PAGE : page * _PAGE]]
    context.reporter.show(*lines, "", say("promises_hint" if found else "promises_none"))
    if page < pages:
        context.reporter.offer("more", f"/promises page {page + 1}")


def promise_line(context: Context, promise: LifeEvent) -> str:
    told = promise.told.astimezone(context.user.memory.zone).date()
    day = context.reporter.say("promise_due" if promise.day else "promise_told", day=promise.when or told)
    return f"{promise.text} ({day}, #{promise.message_id})"
