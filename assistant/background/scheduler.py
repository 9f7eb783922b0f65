"""Fires reminders and warnings. SQL is the only state, so several processes may run this, or add to it."""

import asyncio
import logging
from datetime import timedelta

from assistant.background import routines
from assistant.user import billing
from assistant.user.services import UserServices
from assistant.wiring import Runtime
from core import clock, zones
from core.errors import Problem
from core.events import Choice, Event, Notice, Reporter
from core.texts import for_guest
from memory import presence
from memory.accounts.users import all_users
from memory.sql.database import OWNER
from tools.planner.planner import Planner
from tools.planner.reminders import Reminder, waiting

log = logging.getLogger(__name__)
TICK_SECONDS = 1.0
_SECONDS_AFTER_FAILURE = 10.0
_BETWEEN_LOOKS_AT_CAPS = timedelta(minutes=1)
_LATE = timedelta(minutes=1)
_SNOOZES = {"snooze_minutes": "10m", "snooze_hour": "1h", "snooze_tomorrow": "tomorrow"}


async def run(runtime: Runtime, owner_only: bool = False) -> None:
    """Until it is cancelled. `owner_only` is for a process that has no way to reach a guest."""
    scheduler = Scheduler(runtime, owner_only)
    try:
        with presence.running(runtime.settings.home, "scheduler"):
            while True:
                went_well = await scheduler.tick()
                await asyncio.sleep(TICK_SECONDS if went_well else _SECONDS_AFTER_FAILURE)
    finally:
        await scheduler.stop()


class Scheduler:
    def __init__(self, runtime: Runtime, owner_only: bool = False) -> None:
        self.runtime = runtime
        self._owner_only = owner_only
        self.writing: dict[int, asyncio.Task[None]] = {}  # briefs and reviews, by number
        self._started = self._looked_at_caps = clock.now()

    async def tick(self) -> bool:
        """Fire all that is due, and start on what is owed. False if something failed."""
        try:
            ripe, owed = await self._waiting()
            fired = [await self._fire_for(user) for user in sorted(ripe)]
            if ripe:
                _, owed = await self._waiting()
            for user, number in owed:
                if number not in self.writing:
                    self.writing[number] = asyncio.create_task(self._write(user, number))
            if abs(clock.now() - self._looked_at_caps) >= _BETWEEN_LOOKS_AT_CAPS:
                self._looked_at_caps = clock.now()
                for user in {OWNER, *self.runtime.users}:
                    await self._warn_of_caps(user)
        except Problem as problem:
            log.warning("Reminders are waiting: %s", problem)
            return False
        except Exception:  # the bot that shares this process must go on
            log.exception("The scheduler failed")
            return False
        return all(fired)

    async def stop(self) -> None:
        tasks = list(self.writing.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _waiting(self) -> tuple[set[int], list[tuple[int, int]]]:
        def look() -> tuple[set[int], list[tuple[int, int]]]:
            ripe, owed = waiting(self.runtime.database, self.runtime.settings.timezone)
            everyone = (ripe or owed) and not self._owner_only
            allowed = set(all_users(self.runtime.database)) if everyone else {OWNER}
            return ripe & allowed, [(user, number) for user, number in owed if user in allowed]

        return await asyncio.to_thread(look)

    async def _open(self, user: int) -> tuple[UserServices, Planner]:
        person = self.runtime.user(user)
        preferences = await person.memory.profile.get()
        self.runtime.follow_zone(person, preferences.zone)
        return person, Planner(
            person.memory, Reporter(preferences.language or self.runtime.settings.language)
        )

    async def _fire_for(self, user: int) -> bool:
        try:
            person, planner = await self._open(user)
            moved = await planner.reminders.follow_zone(lambda reminders: _zone_changed(planner, reminders))
            fired = await planner.reminders.fire(
                lambda before, after: self._announcement(planner, before, after)
            )
        except Exception:  # one user's trouble must not silence the others' reminders
            log.exception("The reminders of user %d could not be fired", user)
            return False
        if moved or fired:
            person.news.set()
        return True

    async def _warn_of_caps(self, user: int) -> None:
        """Background work and guests spend outside the user's own turns."""
        person, planner = await self._open(user)
        warnings: list[Event] = []
        reporter = Reporter(planner.reporter.language, warnings.append)
        await billing.warn_of_caps(person.ledger, self.runtime.settings, reporter)
        if warnings:
            await person.memory.notifications.post(warnings)
            person.news.set()

    async def _write(self, user: int, number: int) -> None:
        for_guest.set(user != OWNER)
        try:
            await routines.write(self.runtime, *await self._open(user), number)
        except Exception:
            log.exception("A brief or review of user %d could not be written", user)
            await asyncio.sleep(_SECONDS_AFTER_FAILURE)
        finally:
            del self.writing[number]

    def _announcement(self, planner: Planner, before: Reminder, after: Reminder) -> list[Event]:
        say, wording, first, last = planner.reporter.say, planner.wording, before.due, after.fired_at
        assert first and last
        lines = [say("reminder_fired", number=after.id, text=after.text)]
        if last < self._started or clock.now() - last > _LATE:
            lines.append(say("reminder_late", when=wording.moment(last)))
        if first < last:
            lines.append(say("reminder_missed", when=wording.moment(first)))
        choices = [
            Choice(say(label), f"/reminders snooze {after.id} {when}", button_only=True)
            for label, when in _SNOOZES.items()
        ]
        if after.due:
            lines.append(say("reminder_next", when=wording.moment(after.due)))
            choices.append(Choice(say("reminder_stop"), f"/reminders cancel {after.id}", button_only=True))
        return [Notice("\n".join(lines)), *choices]


def _zone_changed(planner: Planner, reminders: list[Reminder]) -> list[Event]:
    heading = planner.reporter.say("reminders_rezoned", zone=zones.name(planner.zone))
    return [Notice("\n".join([heading, *map(planner.wording.line, reminders)]))]
