"""The daily check-in, which would rather keep quiet than nag."""

from dataclasses import replace
from datetime import timedelta

from assistant.background.run import Run
from assistant.commands.checkin_dialogue import LISTENING, ask
from assistant.commands.checkin_questions import begin, checkins_of, day_at, recent_entries
from core import clock
from core.events import Choice, Event
from tools.journal.checkins import Checkin

_TOO_LATE = timedelta(hours=1)
_PATIENCE = 3  # ignored in a row, after which it asks every third time; after twice as many, every seventh


async def checkin(run: Run) -> list[Event]:
    user, state, due = run.user, run.state, run.routine.owed_at
    assert due
    if clock.now() - due > _TOO_LATE and not run.by_hand:
        return []
    (await user.refresh()).require_storage("checkin_private")
    day, latest = day_at(user, due), await checkins_of(user).latest()
    entries = await recent_entries(user, day)
    if latest and latest.engaged:
        state.clear()
    ignored, passed = state.get("ignored", 0), state.get("passed", 0)
    if not run.by_hand:
        if any(entry.day == day for entry in entries):
            return []
        # They have done this day's by hand, or may be in the middle of another day's.
        if latest and latest.engaged and (latest.day == day or _is_under_way(latest)):
            return []
        if passed < (0 if ignored < _PATIENCE else 2 if ignored < 2 * _PATIENCE else 6):
            state["passed"] = passed + 1
            return []
    events: list[Event] = []
    reporter = replace(run.planner.reporter, emit=events.append)
    ask(user, reporter, await begin(user, reporter, day, entries, asked_for=run.by_hand), heading=True)
    if ignored >= _PATIENCE:
        reporter.notice("checkin_less_often")
        events.append(Choice(reporter.say("checkin_turn_off"), "/checkin off"))
    state.update(ignored=ignored + 1, passed=0)
    return events


def _is_under_way(latest: Checkin) -> bool:
    return bool(latest.question) and clock.now() - latest.begun < LISTENING
