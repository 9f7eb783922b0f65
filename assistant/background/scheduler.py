"""Fires reminders and warnings. SQL is the only state, so several processes may run this, or add to it."""

import asyncio
import logging
from datetime import timedelta

from assistant.background import routines
from assistant.user import billing
from assistant.user.backend import Backend
from core import clock, zones
from core.errors import Problem
from core.events import Choice, Event, Notice
from core.texts import for_guest
from core.waiting import cancel_all
from memory import presence
from memory.accounts.users import all_users
from memory.sql.database import OWNER
from tools.journal.builtin import drop_old_changes
from tools.planner.planner import Planner
from tools.planner.reminders import Reminder, fired_early, waiting

log = logging.getLogger(__name__)
TICK_SECONDS = 1.0
_SECONDS_AFTER_FAILURE = 10.0
_CAP_CHECK_INTERVAL = timedelta(minutes=1)
_LATE = timedelta(minutes=1)
_SNOOZES = {"snooze_minutes": "10m", "snooze_hour": "1h", "snooze_tomorrow": "tomorrow"}


async def run(backend: Backend, owner_only: bool = False) -> None:
    """Until it is cancelled. `owner_only` is for a process that has no way to reach a guest."""
    scheduler = Scheduler(backend, owner_only)
    try:
        with presence.running(backend.settings.home, "scheduler"):
            while True:
                went_well = await scheduler.tick()
                await asyncio.sleep(TICK_SECONDS if went_well else _SECONDS_AFTER_FAILURE)
    finally:
        await scheduler.stop()


class Scheduler:
    def __init__(self, backend: Backend, owner_only: bool = False) -> None:
        self.backend = backend
        self._owner_only = owner_only
        self.writing: dict[int, asyncio.Task[None]] = {}  # routines, by number
        self._started = self._caps_checked_at = clock.now()
        self._offset = clock.offset()
        self._rewound = False  # the clock may have been set back while nothing was running

    async def tick(self) -> bool:
        """Fire all that is due, and start on what is owed. False if something failed."""
        try:
            await self._follow_clock()
            due, owed = await asyncio.to_thread(self._waiting)
            fired = [await self._fire_for(user_id) for user_id in sorted(due)]
            if due:
                _, owed = await asyncio.to_thread(self._waiting)
            for user_id, number in owed:
                if number not in self.writing:
                    self.writing[number] = asyncio.create_task(self._write(user_id, number))
            if abs(clock.now() - self._caps_checked_at) >= _CAP_CHECK_INTERVAL:
                self._caps_checked_at = clock.now()
                await asyncio.to_thread(drop_old_changes, self.backend.database)
                for user_id in await asyncio.to_thread(self._users):
                    await self._warn_of_caps(user_id)
        except Problem as problem:
            log.warning("Reminders are waiting: %s", problem)
            return False
        except Exception:  # the bot that shares this process must go on
            log.exception("The scheduler failed")
            return False
        return all(fired)

    async def stop(self) -> None:
        await cancel_all(self.writing.values())

    async def _follow_clock(self) -> None:
        """Only at a start or a jump: two workers whose clocks differ must not fire and rewind in turn."""
        offset = clock.offset()
        if abs(jump := offset - self._offset) > clock.JUMP:
            await self._report_jump(jump)
            self._rewound = False
        self._offset = offset
        if not self._rewound:
            early = await asyncio.to_thread(lambda: fired_early(self.backend.database) & self._users())
            for user_id in sorted(early):
                await self._rewind_for(user_id)
            self._rewound = True

    async def _report_jump(self, jump: timedelta) -> None:
        owner = await self.backend.open_user(OWNER)
        now = clock.now()
        times = {"before": now - jump, "after": now}
        shown = {name: f"{at.astimezone(owner.memory.zone):%Y-%m-%d %H:%M}" for name, at in times.items()}
        log.warning("The clock has jumped from %s to %s", *shown.values())
        await self.backend.notify(OWNER, [Notice(self.backend.reporter(owner).say("clock_jumped", **shown))])

    async def _rewind_for(self, user_id: int) -> None:
        user = await self.backend.open_user(user_id)
        planner = Planner(user.memory, self.backend.reporter(user))
        heading = planner.reporter.say("reminders_rewound")
        if await planner.reminders.rewind(lambda reminders: _listed(planner, heading, reminders)):
            user.notified.set()

    def _users(self) -> set[int]:
        return {OWNER} if self._owner_only else set(all_users(self.backend.database))

    def _waiting(self) -> tuple[set[int], list[tuple[int, int]]]:
        due, owed = waiting(self.backend.database, self.backend.settings.timezone)
        allowed = self._users() if due or owed else set()
        return due & allowed, [(user, number) for user, number in owed if user in allowed]

    async def _fire_for(self, user_id: int) -> bool:
        try:
            user = await self.backend.open_user(user_id)
            planner = Planner(user.memory, self.backend.reporter(user))
            moved = await planner.reminders.follow_zone(lambda reminders: _zone_changed(planner, reminders))
            fired = await planner.reminders.fire(
                lambda before, after: self._notification(planner, before, after)
            )
        except Exception:  # one user's trouble must not silence the others' reminders
            log.exception("The reminders of user %d could not be fired", user_id)
            return False
        if moved or fired:
            user.notified.set()
        return True

    async def _warn_of_caps(self, user_id: int) -> None:
        """Background work and guests spend outside the user's own turns."""
        user = await self.backend.open_user(user_id)
        warnings: list[Event] = []
        reporter = self.backend.reporter(user, warnings.append)
        await billing.warn_of_caps(user.ledger, self.backend.settings, reporter)
        if warnings:
            await self.backend.notify(user_id, warnings)

    async def _write(self, user_id: int, number: int) -> None:
        for_guest.set(user_id != OWNER)
        try:
            await routines.write(self.backend, await self.backend.open_user(user_id), number)
        except Exception:
            log.exception("A routine of user %d could not be written", user_id)
            await asyncio.sleep(_SECONDS_AFTER_FAILURE)
        finally:
            del self.writing[number]

    def _notification(self, planner: Planner, before: Reminder, after: Reminder) -> list[Event]:
        say, formatter, first, last = planner.reporter.say, planner.formatter, before.due, after.fired_at
        assert first and last
        lines = [say("reminder_fired", number=after.id, text=after.text)]
        if last < self._started or clock.now() - last > _LATE:
            lines.append(say("reminder_late", when=formatter.moment(last)))
        if first < last:
            lines.append(say("reminder_missed", when=formatter.moment(first)))
        choices = [
            Choice(say(label), f"/reminders snooze {after.id} {when}", button_only=True)
            for label, when in _SNOOZES.items()
        ]
        if after.due:
            lines.append(say("reminder_next", when=formatter.moment(after.due)))
            choices.append(Choice(say("reminder_stop"), f"/reminders cancel {after.id}", button_only=True))
        return [Notice("\n".join(lines)), *choices]


def _zone_changed(planner: Planner, reminders: list[Reminder]) -> list[Event]:
    heading = planner.reporter.say("reminders_rezoned", zone=zones.name(planner.zone))
    return _listed(planner, heading, reminders)


def _listed(planner: Planner, heading: str, reminders: list[Reminder]) -> list[Event]:
    return [Notice("\n".join([heading, *map(planner.formatter.line, reminders)]))]
