"""The writer that asks, unprompted, how something went."""

from dataclasses import replace
from datetime import datetime, timedelta

from assistant.background.run import Run
from assistant.turn.prompt import read_persona
from core import clock
from core.errors import CapReached, EmptyReply, TransientModelError
from core.events import Choice, Event, Text
from core.model import Model
from helper.followup import write_followup
from memory.followups import add_followup
from memory.working.sittings import SITTING_PAUSE
from tools.planner.schedule import reading_of

_CANDIDATES = 5
_FRESH = timedelta(days=3)  # after the due day
_ANSWER_TIME = timedelta(hours=12)
_DAYS_APART = (1, 3, 7, 14, 30)  # by how many in a row were ignored


async def followup(run: Run) -> list[Event]:
    user, memory, reporter = run.user, run.user.memory, run.planner.reporter
    if not user.models or not (await user.refresh()).persistent:
        return []
    heard = await memory.followups.last_heard()
    if not heard or not (due := await memory.followups.due(memory.zone, _CANDIDATES, _FRESH)):
        return []
    ignored = await _ignored(run)
    if not run.by_hand and (_is_too_soon(run, ignored) or await _put_off(run)):
        return []
    try:
        model, persona = await Model.open(user.models.helper, user.ledger), read_persona(run.backend.settings)
        written = await write_followup(model, memory, due, persona, reporter.language)
    except (TransientModelError, EmptyReply, CapReached):
        if run.by_hand:
            raise
        return []  # nobody is waiting for this message, so its absence is no news
    if not written:
        await memory.followups.mark_raised([promise.id for promise in due])
        return []
    promise, text = written
    request = reporter.say("followup_request", text=promise.text)
    run.state |= {"sent": clock.now().isoformat(), "promise": promise.id, "ignored": ignored}
    run.on_delivery = lambda db: add_followup(db, promise, heard.id, request, text)
    never = Choice(reporter.say("followup_never"), f"/followups never #{promise.id}", button_only=True)
    return [Text(text), never]


async def _ignored(run: Run) -> int:
    """How many of the latest follow-ups got no answer."""
    if "sent" not in run.state:
        return 0
    sent, followups = datetime.fromisoformat(run.state["sent"]), run.user.memory.followups
    answered = await followups.was_answered(run.state["promise"], sent, _ANSWER_TIME)
    return 0 if answered else int(run.state["ignored"]) + 1


def _is_too_soon(run: Run, ignored: int) -> bool:
    if "sent" not in run.state:
        return False
    zone = run.planner.zone
    passed = clock.today(zone) - datetime.fromisoformat(run.state["sent"]).astimezone(zone).date()
    return abs(passed.days) < _DAYS_APART[min(ignored, len(_DAYS_APART) - 1)]


async def _put_off(run: Run) -> bool:
    """In quiet hours or during a conversation, has the routine run again when they are over."""
    quiet, zone, now = (await run.user.memory.profile.get()).quiet_hours, run.planner.zone, clock.now()
    active = await run.user.memory.followups.last_active()
    later = quiet.first_outside(reading_of(max(now, active + SITTING_PAUSE) if active else now, zone))
    if later == reading_of(now, zone):
        return False
    await run.planner.routines.change(
        run.routine.id, None, lambda old: replace(old.schedule, once=later) if old.due else old.schedule
    )
    return True
