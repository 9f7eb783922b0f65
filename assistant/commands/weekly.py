"""/weekly: the review of a week. Code counts and lists; the model adds what only reading can tell."""

import asyncio
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from assistant.commands.command import Command, Effect, UsageError
from assistant.commands.planner import routine_effect, routine_of, switch, verb_in
from assistant.turn.dates import dates_of
from assistant.turn.errands import GuidedErrand
from assistant.turn.run import answer
from assistant.user.context import Context
from assistant.user.services import UserServices
from core import clock
from core.events import Reporter
from core.messages import Message
from core.periods import Period, last_days
from core.prompts import paragraphs, prompt, tagged
from helper.digest import OUTSIDE
from memory.events import LifeEvent
from memory.search.terms import stems
from memory.subjects import subject_words
from tools.journal.entries import Entry
from tools.journal.journal import is_source_away
from tools.planner.formatting import one_line
from tools.planner.grammar import Hour, TimePhrase
from tools.planner.planner import Planner

NOW = "/weekly now"
_USUAL_TIME = TimePhrase(every=(1, "week"), weekdays=(6,), hours=(Hour(19, 0),))
_MOST_LISTED = 5
_WEEK = timedelta(days=7)


@dataclass(frozen=True)
class Week:
    period: Period
    report: str  # as the user sees it
    is_empty: bool  # nothing was written, told, done or due
    has_entries: bool
    outside: bool  # the report holds text that the user may not have written


def _is_now(argument: str) -> bool:
    return argument.lower() in ("now", "сейчас")


def _effect(argument: str) -> Effect:
    return "reads" if _is_now(argument) else routine_effect(argument)


@Command("weekly", "reminders", _effect, "/weekly now|on|off|WHEN: review")
async def weekly(context: Context, argument: str) -> None:
    planner, (verb, rest) = Planner(context.user.memory, context.reporter), verb_in(argument)
    if not argument:
        if routine := await routine_of(planner, "review"):
            planner.confirm_set(routine)
        else:
            context.reporter.notice("weekly_is_off")
            context.reporter.offer("weekly_offer", "/weekly on")
        context.reporter.offer("weekly_now", NOW)
    elif _is_now(argument):
        await review(context, await week_ending(context.user, context.reporter, context.today, {}))
    elif verb in ("on", "off") and not rest:
        await switch(context, "review", _USUAL_TIME if verb == "on" else None)
    else:
        phrase = await dates_of(context).time(rest if verb == "on" else argument)
        weekdays = phrase.weekdays or _USUAL_TIME.weekdays
        if len(weekdays) > 1 or phrase.every not in (None, _USUAL_TIME.every):
            raise UsageError
        hours = phrase.hours if phrase.has_time else _USUAL_TIME.hours
        await switch(
            context, "review", replace(phrase, every=_USUAL_TIME.every, weekdays=weekdays, hours=hours)
        )


async def review(context: Context, week: Week) -> None:
    """The model is called only if there are entries for it to read."""
    context.reporter.show(week.report)
    context.outside |= week.outside
    if context.by_model or week.is_empty:
        return
    if week.has_entries and context.user.models:
        guide = prompt("assistant", "weekly", period=week.period)
        beside = paragraphs(OUTSIDE * week.outside, tagged("material", week.report), guide)
        errand = GuidedErrand(prompt("assistant", "journal_task"), [week.period], beside=beside)
        await answer(context, await context.store(), direct=errand)
    elif context.conversation.persistent and not week.outside:  # so that it can be talked over
        message = await context.store()
        if not await context.conversation.steps(message):
            await context.conversation.add_answer(message, [Message("assistant", week.report)], {})


async def week_ending(user: UserServices, reporter: Reporter, last: date, told: dict[str, str]) -> Week:
    """`told` is the record of the patterns that earlier reviews have shown."""
    from tools.journal.week import against_usual, fresh_pattern  # here, so that others start without NumPy

    period, language = last_days(7, last), reporter.language
    planner = Planner(user.memory, reporter)
    result = await user.journal.read_available(Period(date.min, last), estimates=True)  # for its pattern
    entries, away = result.entries, [each.say(language) for each in result.warnings if is_source_away(each)]
    written = [entry for entry in entries if entry.day in period]
    has_entries = bool(written)
    figures = await asyncio.to_thread(against_usual, entries, period, language)
    pattern = await asyncio.to_thread(fresh_pattern, entries, last, told, language) if has_entries else ""
    past, ahead, outside = await _plans(user, planner, period, written)
    is_empty = not (has_entries or past)
    heading = reporter.say(
        "week_empty" if is_empty else "week_heading", days=planner.formatter.period(period)
    )
    report = paragraphs("\n".join([heading, *([] if is_empty else figures)]), past, ahead, pattern, *away)
    return Week(period, report, is_empty, has_entries, outside)


async def _plans(
    user: UserServices, planner: Planner, period: Period, written: list[Entry]
) -> tuple[str, str, bool]:
    """What was done or due in the week; what is still ahead; and whether any of it is outside text."""
    say, formatter = planner.reporter.say, planner.formatter

    def listed(key: str, items: list[str]) -> str:
        lines = [f"• {one_line(item, 120)}" for item in items[:_MOST_LISTED]]
        more = [say("and_more", count=len(items) - len(lines))] if len(items) > len(lines) else []
        return "\n".join([say(key), *lines, *more]) if items else ""

    start = datetime.combine(period.first, time(), planner.zone)
    finished, left = await planner.tasks.finished(start, start + _WEEK), await planner.tasks.open()
    left_alone = await user.memory.occasions.left_alone()

    def allowed(events: list[LifeEvent]) -> list[LifeEvent]:
        return [event for event in events if not left_alone.covers_event(event)]

    kept = allowed(await user.memory.events.kept_between(period.first, period.last))
    found = allowed(await user.memory.events.between(period.first, period.last + _WEEK))
    today = clock.today(planner.zone)  # whose plans may be for later in the evening
    dated = [
        (
            event,
            event.day in period and not (event.promise and event.day == today),
            f"{event.text} ({formatter.day(event.day)})",
        )
        for event in found
        if event.day and event.span == "day" and not event.outcome
    ]
    happened = [line for event, is_past, line in dated if is_past and not event.promise]
    told = [(entry.day, set(stems(entry.text))) for entry in written]  # entries close no promises
    no_word = [
        line
        for event, is_past, line in dated
        if is_past and event.promise and event.day
        if not any(day >= event.day and subject_words(event.text) & said for day, said in told)
    ]
    past = paragraphs(
        listed("week_happened", [] if written else happened),
        listed("week_done", [*(task.text for task in finished), *(promise.text for promise in kept)]),
        listed("week_no_word", no_word),
    )
    ahead = paragraphs(
        listed("week_open", [task.text for task in left]),
        listed("week_ahead", [line for event, is_past, line in dated if event.promise and not is_past]),
    )
    return past, ahead, any(task.outside for task in (*finished, *left))
