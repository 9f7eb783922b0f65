"""Writes the morning brief and the weekly review when their time has come."""

import logging
from datetime import timedelta

from assistant.commands.planner import BRIEF_TASKS
from assistant.user.backend import Backend
from assistant.user.incoming import Incoming
from assistant.user.services import UserServices
from core import clock
from core.errors import Problem
from core.events import Choice, Event, Notice, Text
from core.periods import Period
from core.prompts import paragraphs
from tools.planner.agenda import agenda
from tools.planner.planner import Planner
from tools.planner.reminders import Reminder

log = logging.getLogger(__name__)
REVIEW = "/journal 7"
_LATE = timedelta(minutes=5)


async def write(backend: Backend, user: UserServices, number: int) -> None:
    """A routine stays owed until its notification is stored, so one cut short by a crash is rerun."""
    planner = Planner(user.memory, backend.reporter(user))
    async with user.memory.leases.lease(f"routine {number}"):
        routine = await planner.reminders.get(number)
        if routine.owed_at is None:  # another process has written it
            return
        heading = planner.formatter.title(routine)
        if clock.now() - routine.owed_at > _LATE:
            late = planner.reporter.say("routine_late", when=planner.formatter.moment(routine.owed_at))
            heading = f"{heading} {late}"
        try:
            if routine.kind == "brief":
                events = await _brief(user, planner, heading)
            else:
                events = await _review(backend, user, planner, routine, heading)
        except Problem:
            raise  # the database is down, and the scheduler will try again
        except Exception as error:  # it would fail in the same way every second
            log.exception("The %s failed", routine.kind)
            events = [
                Notice(paragraphs(heading, planner.reporter.say("unexpected", error=type(error).__name__)))
            ]
        await planner.reminders.deliver(routine, events)
    user.notified.set()


async def _brief(user: UserServices, planner: Planner, heading: str) -> list[Event]:
    today = clock.today(planner.zone)
    found = await agenda(planner, user.calendar, Period(today, today), BRIEF_TASKS)
    return [Notice(paragraphs(heading, found.text))]


async def _review(
    backend: Backend, user: UserServices, planner: Planner, routine: Reminder, heading: str
) -> list[Event]:
    say = planner.reporter.say
    again = Choice(say("weekly_now"), REVIEW)
    if not (await user.refresh()).persistent:  # the answer would be stored on its way to the user
        return [Notice(say("weekly_private")), again]
    # With the same key, a finished answer is read back from the archive and not paid for twice.
    incoming = Incoming(REVIEW, key=f"review {routine.id} {routine.owed_at:%Y-%m-%d %H:%M}")
    said = await backend.take_turn(incoming, user.memory.user)
    if said.failure or not said.answer.strip():
        # Not /retry, which by the time this is read may mean another message.
        return [Notice(paragraphs(heading, said.remarks)), *said.files, again]
    answer = Text(paragraphs(f"**{heading}**", said.answer.strip()))
    return [answer, *map(Notice, said.notices), *said.files, *said.choices]
