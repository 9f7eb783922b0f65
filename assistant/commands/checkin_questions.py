"""Chooses a check-in's questions: the fields that the user tracks, and then something from their day."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from assistant.user.services import UserServices
from core import clock, tokens
from core.errors import Problem
from core.events import SILENT, Reporter
from core.model import Model
from core.periods import last_days
from core.prompts import paragraphs
from helper.checkin import draw_questions
from memory.archive.messages import ATTACHED
from memory.notes import current_notes
from memory.practice.quiz import Quiz
from tools.journal.checkins import Checkin, CheckinQuestion, Checkins
from tools.journal.columns import MOOD_NAME, is_named
from tools.journal.entries import Entry
from tools.journal.tracked import SLEEP_NAME, TrackedField, scale, tracked_fields
from tools.planner.planner import Planner
from tools.text import one_line

_NIGHT = timedelta(hours=4)  # until then, "the day" is the one that has just ended
_LOOK_BACK = 90  # days
_HABIT = 7  # entries, after which a journal without a mood is taken to want none
_PLAIN_QUESTIONS = 5
_MESSAGES_TOKENS, _LIST_TOKENS = 700, 150


def checkins_of(user: UserServices) -> Checkins:
    return Checkins(user.memory.database, user.memory.user)


def day_at(user: UserServices, moment: datetime) -> date:
    return (moment.astimezone(user.memory.zone) - _NIGHT).date()


async def recent_entries(user: UserServices, day: date) -> list[Entry]:
    """A source that cannot be read is no reason not to write."""
    period = last_days(_LOOK_BACK, day)
    with suppress(Problem):
        return (await user.journal.read(period)).entries
    return (await user.journal.builtin.read(period)).entries


async def begin(
    user: UserServices, reporter: Reporter, day: date, entries: list[Entry], asked_for: bool
) -> Checkin:
    """Fields come first: a tap is the easiest way in, and a number is hard to mistake for other talk."""
    fields = (await asyncio.to_thread(tracked_fields, entries, day))[:2]
    has_mood = any(is_named(name, MOOD_NAME) for entry in entries for name in entry.fields)
    if not (fields or has_mood) and len(entries) < _HABIT:
        fields = [TrackedField(reporter.say("checkin_mood_name"), scale(1, 10))]
    count = 1 if len(fields) == 2 else 2
    drawn = await _from_the_day(user, reporter, day, [each for each in entries if each.day == day], count)
    varied = CheckinQuestion(reporter.say(f"checkin_plain_{day.toordinal() % _PLAIN_QUESTIONS}"))
    plain = [CheckinQuestion(reporter.say("checkin_plain")), varied]
    questions = [*(_about(field, reporter) for field in fields), *[*drawn, *plain][:count]]
    await Quiz(user.memory.database, user.memory.user).stop_listening()  # or it would take the answers
    return await checkins_of(user).begin(day, questions, asked_for)


def _about(field: TrackedField, reporter: Reporter) -> CheckinQuestion:
    say, options = reporter.say, field.options
    name = field.name[0].upper() + field.name[1:]
    if field.is_yes_no:
        options = [say("checkin_yes"), say("checkin_no")]
    if is_named(field.name, MOOD_NAME):
        text = say("checkin_mood")
    elif is_named(field.name, SLEEP_NAME) and field.unit == "h":
        text = say("checkin_sleep")
    elif options:
        text = f"{name}?"
    else:
        text = say("checkin_amount", name=f"{name} ({field.unit})" if field.unit else name)
    if options and options[-1].isdecimal():
        text = f"{text} {say('checkin_scale', low=options[0], high=options[-1])}"
    elif options:
        text = f"{text} ({' / '.join(options)})"
    return CheckinQuestion(text, field.name, field.name, options)


async def _from_the_day(
    user: UserServices, reporter: Reporter, day: date, written: list[Entry], count: int
) -> list[CheckinQuestion]:
    """One call at most, and none for a day of which nothing is known."""
    memory, planner = user.memory, Planner(user.memory, SILENT)
    start = datetime.combine(day, time(), memory.zone)
    end = start + timedelta(days=1) + _NIGHT
    events = [
        event
        for event in await memory.events.between(day, day)
        if event.span == "day" and event.outcome in (None, "done")
    ]
    tasks = await planner.tasks.finished(start, end)
    meetings: list[str] = []
    if user.calendar:
        with suppress(Problem):
            found, _ = await user.calendar.events(start, min(start + timedelta(days=1), clock.now()))
            meetings = [event.title for event in found if event.title.strip()]
    said = await checkins_of(user).typed_between(start, end)
    left_alone = await memory.occasions.left_alone()

    def allowed(texts: Iterable[str]) -> list[str]:
        return [text for text in texts if not left_alone.covers(text[:2000])]

    meetings = allowed(meetings)
    known = paragraphs(
        _listed("What they wrote to the assistant", allowed(said), _MESSAGES_TOKENS),
        _listed("What happened, as they told it", allowed(e.text for e in events if not e.promise)),
        _listed("What they meant to do that day", allowed(e.text for e in events if e.promise)),
        _listed("Tasks that they finished", allowed(task.text for task in tasks)),
        _listed("In their calendar", meetings),
    )
    if known and user.models:
        material = paragraphs(
            f"The day is {day:%A}, {day}. It is now {clock.now().astimezone(memory.zone):%A %H:%M}.",
            known,
            _listed("Already in the diary for that day", [entry.text for entry in written]),
        )
        notes = "\n".join(note.text or "" for note in current_notes(await memory.notes.history()))
        outside = bool(meetings) or any(task.outside for task in tasks)
        with suppress(Problem):  # a cap, or a provider that is down
            helper = await Model.open(user.models.helper, user.ledger)
            return await draw_questions(helper, material, notes, count, reporter.language, outside)
    if not meetings:
        return []
    title = one_line(meetings[-1], 40)
    return [CheckinQuestion(reporter.say("checkin_meeting", title=title), title, outside=True)]


def _listed(heading: str, texts: list[str], limit: int = _LIST_TOKENS) -> str:
    """The last ones that fit, without what was attached to them."""
    lines = [f"- {own}" for text in reversed(texts) if (own := one_line(text.partition(ATTACHED)[0], 300))]
    shown = tokens.take(lines, limit)
    return "\n".join([f"{heading}:", *reversed(shown)]) if shown else ""
