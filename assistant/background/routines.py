"""Runs a routine whose time has come, by the writer of its kind."""

import asyncio
import logging
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta

from assistant.background import followups, requests
from assistant.background.checkin import checkin
from assistant.background.run import Run, Writer
from assistant.commands.onthisday import entry_for_brief
from assistant.commands.planner import BRIEF_TASKS
from assistant.user.backend import Backend
from assistant.user.services import UserServices
from core import clock, trace
from core.errors import CapReached, DatabaseUnavailable, NotStored, Problem
from core.events import Choice, Event, Notice
from core.periods import Period
from core.prompts import paragraphs
from memory import topics
from tools.planner.agenda import agenda
from tools.planner.planner import Planner
from tools.planner.reminders import Kind, Outcome, Runs
from tools.planner.routines import Delivery

log = logging.getLogger(__name__)
_LATE = timedelta(minutes=5)
_SECONDS_BETWEEN_LOOKS = 1.0


async def _brief(run: Run) -> list[Event]:
    today = clock.today(run.planner.zone)
    found = await agenda(run.planner, run.user.calendar, Period(today, today), BRIEF_TASKS)
    entry = await entry_for_brief(run.user, run.planner.reporter, today)
    remark = ""
    if found.is_empty and not (entry or run.by_hand):
        if run.state.get("explained"):
            return []
        # Once, or the silence would look like a fault.
        remark, run.state["explained"] = run.planner.reporter.say("brief_keeps_quiet"), True
    return [Notice(paragraphs(run.heading, found.text, remark)), *entry]


WRITERS: dict[Kind, Writer] = {
    "brief": _brief,
    "checkin": checkin,
    "followup": followups.followup,
    "request": requests.request,
    "review": requests.review,
}


async def write(backend: Backend, user: UserServices, number: int) -> None:
    """A routine stays owed until its notification is stored, so one cut short by a crash is rerun."""
    planner = Planner(user.memory, backend.reporter(user))
    with topics.inside((await planner.routines.get(number)).topic):
        if not await user.memory.confirmations.just_asked():  # their next "yes" is meant for that
            await _write(backend, user, planner, number)


async def _write(backend: Backend, user: UserServices, planner: Planner, number: int) -> None:
    async with user.memory.leases.lease(f"routine {number}"):
        routine = await planner.routines.get(number)
        if routine.owed_at is None:  # another process has written it
            return
        heading = planner.formatter.heading(routine)
        if clock.now() - routine.owed_at > _LATE:
            late = planner.reporter.say("routine_late", when=planner.formatter.moment(routine.owed_at))
            heading = f"{heading} {late}"
        run = Run(backend, user, planner, routine, heading, deepcopy(routine.runs.state))
        trace.current.set(trace.Trace(routine=number))
        last_removal = await user.memory.forgetting.last_removal()
        events, runs = await _attempt(run)
        delivery = Delivery(events, runs, last_removal, run.turn, run.keep_turn, run.on_delivery)
        while not await planner.routines.deliver(routine, delivery):  # noqa: ASYNC110 (the answer may come to another process)
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
    if events:
        user.notified.set()


async def _attempt(run: Run) -> tuple[Sequence[Event], Runs]:
    before, say = run.routine.runs, run.planner.reporter.say
    try:
        events = await WRITERS[run.routine.kind](run)
    except DatabaseUnavailable:
        raise  # the scheduler will try again
    except Problem as problem:
        return _not_run(run, problem)
    except Exception as error:  # it would fail in the same way every second
        log.exception("A routine of the kind %s failed", run.routine.kind)
        return _not_run(run, Problem("unexpected", error=type(error).__name__))
    runs = Runs(before.count + 1, 0, "sent" if events else "quiet", run.state)
    if run.by_hand and not events:
        return [Notice(paragraphs(run.heading, say("routine_quiet")))], runs
    return events, runs


def _not_run(run: Run, problem: Problem) -> tuple[Sequence[Event], Runs]:
    """A cap or a private chat is no failure, and is reported once however many runs it costs."""
    routine, before, reporter = run.routine, run.routine.runs, run.planner.reporter
    outcome: Outcome = "failed"
    if isinstance(problem, NotStored | CapReached):
        outcome = "private" if isinstance(problem, NotStored) else "capped"
    runs = replace(before, last=outcome, failures=before.failures + (outcome == "failed"), state=run.state)
    if outcome == before.last != "failed" and not (run.by_hand or run.salvaged):
        return [], runs
    remark = ""
    choices = [Choice(reporter.say("routine_again"), f"/routine run {routine.id}")]
    if runs.must_stop and routine.due:
        remark = reporter.say("routine_stopped", failures=runs.failures)
        choices.append(Choice(reporter.say("routine_resume"), f"/routine resume {routine.id}"))
    elif outcome != "failed" and routine.due and not run.salvaged:
        remark = reporter.say("routine_skipping")
    notice = Notice(paragraphs(run.heading, problem.say(reporter.language), remark))
    return [notice, *run.salvaged, *choices], runs
