"""/onthisday: what the user wrote a week, a month and each year ago."""

import re
from datetime import date

from assistant.commands.command import Command, when
from assistant.commands.entry_days import read_day
from assistant.commands.replies import excerpt
from assistant.user.context import Context
from assistant.user.services import UserServices
from core.errors import Problem
from core.events import Choice, Event, Notice, Reporter
from core.periods import Period
from core.prompts import paragraphs
from tools.journal.entries import Entry
from tools.journal.journal import Journal, heading, why_empty
from tools.journal.on_this_day import EarlierDay, earlier_days, how_long_ago
from tools.planner.formatting import PlanFormatter
from tools.planner.routines import Routines

_LENGTH, _SHORTEST, _LONGEST = 1600, 80, 400  # characters: for all the days, and for each
_SWITCH = {"on": True, "вкл": True, "off": False, "выкл": False}


@Command(
    "onthisday",
    "journal",
    when(f"(?:{'|'.join(_SWITCH)})$", "undoable"),
    "/onthisday [DAY]; on|off: old entry in brief",
)
async def onthisday(context: Context, argument: str) -> None:
    if argument.lower() in _SWITCH:
        await _switch(context, _SWITCH[argument.lower()])
    elif whole := re.fullmatch(r"(?is)(?:whole|целиком) (.+)", argument):
        await _show_whole(context, await read_day(context, whole[1]))
    else:
        await _show(context, await read_day(context, argument) if argument else context.today)


async def _show(context: Context, day: date) -> None:
    reporter, is_today = context.reporter, day == context.today
    formatter = PlanFormatter(reporter, context.user.memory.zone)
    found, warnings = await _earlier(context.user.journal, day, itself=not is_today)
    for warning in warnings:
        reporter.tell(warning)
    if not found:
        reporter.notice("onthisday_none", day=formatter.day(day))
        return
    context.outside |= any(entry.has_outside_text for each in found for entry in each.entries)
    length = max(_SHORTEST, min(_LONGEST, _LENGTH // len(found)))
    blocks = []
    for each in found:
        title = _title(formatter, each) if is_today else formatter.day(each.day)
        blocks.append(f"{title}\n{excerpt(_text(each), length=length)}")
    reporter.show(paragraphs(*blocks))
    for each in found:
        if len(_text(each)) > length:
            reporter.emit(_whole(reporter, each.day))


async def _earlier(
    journal: Journal, day: date, itself: bool = False
) -> tuple[list[EarlierDay], list[Problem]]:
    counted = await journal.count_available()
    return await earlier_days(counted.days, day, journal.read_available, itself), counted.warnings


async def _show_whole(context: Context, day: date) -> None:
    result = await context.user.journal.read_available(Period(day, day))
    for warning in result.warnings:
        context.reporter.tell(warning)
    if not result.entries:
        raise why_empty(Period(day, day), result)
    context.outside |= any(entry.has_outside_text for entry in result.entries)
    context.reporter.show(paragraphs(*(f"{heading(entry)}\n{entry.text}" for entry in result.entries)))


async def _switch(context: Context, on: bool) -> None:
    memory, reporter = context.user.memory, context.reporter
    await memory.profile.set_entry_in_brief(on)
    reporter.notice("onthisday_on" if on else "onthisday_off")
    reporter.shortcut(reporter.say("undo"), f"/onthisday {'off' if on else 'on'}")
    routines = await Routines(memory.database, memory.user, memory.zone).listed()
    if on and not any(routine.kind == "brief" for routine in routines):
        reporter.offer("brief_offer", "/brief on")


async def entry_for_brief(user: UserServices, reporter: Reporter, today: date) -> list[Event]:
    """The oldest of today's earlier days, if the user has asked for one."""
    if not (await user.memory.profile.get()).entry_in_brief:
        return []
    try:
        found, _ = await _earlier(user.journal, today)
    except Problem as problem:  # the rest of the brief is still of use
        return [Notice(problem.say(reporter.language))]
    left_alone = await user.memory.occasions.left_alone()
    if not (found := [each for each in found if not left_alone.covers(_text(each))]):
        return []
    oldest, text = found[-1], _text(found[-1])
    title = _title(PlanFormatter(reporter, user.memory.zone), oldest)
    shown = Notice(f"{title}\n{excerpt(text, length=_LONGEST)}")
    return [shown, _whole(reporter, oldest.day)] if len(text) > _LONGEST else [shown]


def _title(formatter: PlanFormatter, earlier: EarlierDay) -> str:
    return f"{how_long_ago(earlier, formatter.reporter.language)} · {formatter.day(earlier.day)}"


def _text(earlier: EarlierDay) -> str:
    return " / ".join(map(_words, earlier.entries))


def _words(entry: Entry) -> str:
    """A row of a tracker may have figures alone."""
    return " ".join(entry.text.split()) or heading(entry).partition("; ")[2]


def _whole(reporter: Reporter, day: date) -> Choice:
    return Choice(reporter.say("onthisday_whole", day=day), f"/onthisday whole {day}")
