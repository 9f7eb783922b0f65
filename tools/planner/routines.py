"""Routines: the reminders whose message is written when their time comes, such as the morning brief."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

from core import clock
from core.errors import Problem
from core.events import Choice, Event
from memory.archive.messages import drop_turn
from memory.queues import confirmations
from memory.queues.notifications import post
from memory.removals import last_removal
from memory.sql.schema.planner import reminders
from memory.sql.store import Rows, reads, writes
from tools.planner.reminders import Reminder, Reminders, Runs, row_of
from tools.planner.schedule import Schedule


@dataclass(frozen=True)
class Delivery:
    """What a run has come to."""

    events: Sequence[Event]
    runs: Runs
    last_removal: int  # when the run began
    turn: int  # the message that it has put in the chat, if any
    keep_turn: bool
    on_delivery: Callable[[Rows], bool] | None


class Routines(Reminders):
    @reads
    def routine(self, db: Rows, number: int) -> Reminder:
        row = db.get(reminders, number)
        if row is None or row.kind == "reminder":
            raise Problem("routine_unknown", number=number)
        return self._of(row)

    @reads
    def listed(self, db: Rows) -> list[Reminder]:
        """Those that are on or paused."""
        kept = reminders.c.due_at.is_not(None) | reminders.c.paused.is_(True)
        return [self._of(row) for row in db.find(reminders, reminders.c.kind != "reminder", kept)]

    @writes
    def stop(self, db: Rows, number: int, how: Literal["pause", "cancel"]) -> Reminder | None:
        """None if it is so already. Either way `undo` starts it again, but a cancelled one is soon gone."""
        row, paused = row_of(db, number), how == "pause"
        if row.due_at is None and (bool(row.paused) == paused or row.previous is None):
            return None
        previous = row.schedule if row.due_at else row.previous
        return self._save(db, row, Schedule(), previous=previous, paused=paused, change_key=None)

    @writes
    def run_now(self, db: Rows, number: int, key: str | None) -> None:
        """Beside its schedule. A run that is on its way is not doubled."""
        row = row_of(db, number)
        if row.owed_at is None and not (key and key == row.change_key):
            db.change(reminders, reminders.c.id == number, owed_at=clock.now(), change_key=key)

    @writes
    def deliver(self, db: Rows, routine: Reminder, delivery: Delivery) -> bool:
        """End a run. One that is no longer owed leaves no trace, and one that a /forget overtook stays owed.

        False, with nothing done, while the message would come between the user and a question put to them.
        """
        row, events, runs = db.get(reminders, routine.id), delivery.events, delivery.runs
        is_owed = row is not None and row.owed_at == routine.owed_at
        if is_owed and events and confirmations.just_asked(db):
            return False
        if is_owed and events and last_removal(db) != delivery.last_removal:
            return True
        if not (is_owed and delivery.keep_turn):
            drop_turn(db, delivery.turn)
        if not is_owed:
            return True
        if events and delivery.on_delivery and not delivery.on_delivery(db):
            events, runs = [], replace(routine.runs, count=runs.count, last="quiet")
        db.change(reminders, reminders.c.id == row.id, owed_at=None, runs=asdict(runs))
        if runs.must_stop and row.due_at:
            self._save(db, row, Schedule(), previous=row.schedule, paused=True)
        if events:
            confirmations.show(db, questions_in(events))
            post(db, events, row.topic)
        return True


def questions_in(events: Sequence[Event]) -> list[int]:
    """The confirmations that they ask for."""
    commands = (event.command for event in events if isinstance(event, Choice))
    return [int(match[1]) for command in commands if (match := re.fullmatch(r"/yes (\d+)", command))]
