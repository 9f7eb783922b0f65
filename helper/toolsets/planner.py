"""The helper's tools for reminders, tasks and the calendar."""

from functools import cached_property

from core import zones
from core.errors import Problem
from core.events import Choice, Notice
from core.prompts import paragraphs, prompt
from helper.dates import Dates
from helper.errand import ToolFunction, Toolset
from memory.search.terms import stems
from tools.planner.agenda import agenda, event_for, task_lines
from tools.planner.idempotency import ChangeRequest, checked
from tools.planner.planner import Planner, just_fired
from tools.planner.reminders import Reminder
from tools.planner.resolve import schedule_of
from tools.planner.tasks import MOST, Task


class PlannerToolset(Toolset):
    _set_before: list[Reminder]  # by an earlier try at the same message
    _added_before: list[Task]

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self.errand.services.memory, self.errand.reporter)

    async def tools(self) -> list[ToolFunction]:
        self._set_before = await self._planner.reminders.made_by(self.errand.message)
        self._added_before = await self._planner.tasks.made_by(self.errand.message)
        tools: list[ToolFunction] = [self.list_plans]
        if not self.errand.by_program:  # the main model can still propose these as commands
            tools += [self.set_reminder, self.cancel_reminder, self.set_task]
        return [*tools, self.read_calendar, self.add_event] if self.errand.services.calendar else tools

    async def guide(self) -> str:
        zone = self._planner.zone
        now = f"{self.errand.written_at.astimezone(zone):%H:%M} ({zones.name(zone)})"
        made = [
            *(f"reminder {reminder.id}" for reminder in self._set_before),
            *(f"task {task.id}" for task in self._added_before),
        ]
        again = (
            f"Already made for this message, so do not make them again: {', '.join(made)}." if made else ""
        )
        return paragraphs(
            prompt("helper", "planner", now=now), await just_fired(self.errand.services.memory), again
        )

    async def list_plans(self) -> str:
        """List the user's reminders and open tasks, with their numbers."""
        planner, say = self._planner, self.errand.reporter.say
        reminders, tasks = await planner.reminders.active(), await planner.tasks.open()
        self.errand.digest.outside |= any(r.outside for r in reminders) or any(t.outside for t in tasks)
        lines = [
            say("reminders_heading", zone=zones.name(planner.zone)),
            *map(planner.formatter.line, reminders),
        ]
        return self.errand.keep(
            paragraphs(
                "\n".join(lines) if reminders else say("reminders_none"),
                "\n".join([say("tasks_heading"), *task_lines(tasks)]) if tasks else say("tasks_none"),
            )
        )

    async def set_reminder(self, when: str, text: str = "", number: int = 0) -> str:
        """Give `text` for a new reminder, or `number` to move one. A repeating one moves for one turn only,
        unless `when` is itself a repeat."""
        planner, request = self._planner, await self._request()
        reminder = await planner.reminders.get(number) if number else None
        if reminder:
            await planner.refuse_routines([number] if request.outside else [])
            self.errand.digest.outside |= reminder.outside
            if _is_another(text, planner.formatter.title(reminder)):
                return _mismatch("reminder", number)
        phrase = await Dates.of(self.errand).time(when, reminder)
        report = self._waiting if request.needs_yes(phrase) else self._done
        if reminder:
            return report(await planner.move(number, phrase, request))
        schedule = schedule_of(phrase, request.time, planner.zone)
        for earlier in self._set_before:
            same_time = schedule.due(planner.zone) in (earlier.due, earlier.fired_at)
            if same_time and _alike(earlier.text, text):
                return self._done(planner.confirm_set(earlier))
        return report(await planner.remind(text, phrase, request))

    async def cancel_reminder(self, number: int) -> str:
        """Cancel a reminder, with all its repeats."""
        request = await self._request()  # refuses in a private chat
        await self._planner.refuse_routines([number] if request.outside else [])
        self.errand.digest.outside |= (await self._planner.reminders.get(number)).outside
        return self._done(await self._planner.cancel(number))

    async def set_task(self, text: str = "", done_number: int = 0) -> str:
        """Give `text` to add a task, which has no time, or the number of one that is done or not needed."""
        planner, request = self._planner, await self._request()
        if done_number:
            task = await planner.tasks.get(done_number)
            self.errand.digest.outside |= task.outside
            if _is_another(text, task.text):
                return _mismatch("task", task.id)
            return self._done(await planner.finish_tasks([task.id], request.time))
        if earlier := [task for task in self._added_before if _alike(task.text, text)]:
            return self._done(planner.confirm_added(earlier[:1]))
        return self._done(await planner.add_tasks([text], request))

    async def read_calendar(self, period: str, days: int = 0) -> str:
        """The user's calendar events, with their reminders and tasks, for a period such as "tomorrow",
        "friday" or "next week", or for so many `days` from its start."""
        covered = await Dates.of(self.errand).days_ahead(period, days)
        self.errand.reporter.progress("reading_calendar")
        found = await agenda(self._planner, self.errand.services.calendar, covered, MOST)
        self.errand.digest.outside |= found.outside
        self.errand.digest.long = True
        return self.errand.keep(found.text, f"Calendar, {covered}")

    async def add_event(self, title: str, when: str, minutes: int = 60, days: int = 1) -> str:
        """Offer the user a calendar event to confirm. With no time in `when`, it takes whole `days`."""
        planner, request = self._planner, await self._request()
        phrase = await Dates.of(self.errand).time(when)
        event = event_for(checked(title), phrase, minutes, days, request.time, planner.zone)
        question = self.errand.reporter.say(
            "event_asked",
            title=event.title,
            when=planner.formatter.span(event),
            zone=zones.name(planner.zone),
        )
        reporter = self.errand.reporter
        confirmation = await self.errand.services.memory.confirmations.propose("event", event.to_json())
        reporter.emit(Notice(question))
        reporter.emit(Choice(f"{reporter.say('confirm')} ({event.title[:30]})", f"/yes {confirmation}"))
        return self._waiting(question)

    async def _request(self) -> ChangeRequest:
        errand = self.errand
        if not errand.conversation.persistent:
            problem = Problem("private_note")
            errand.tell(problem)
            raise problem
        [message] = await errand.services.memory.archive.get([errand.message])
        outside = errand.outside or errand.digest.outside
        return ChangeRequest(f"message {message.id}", message.id, outside, message.time)

    def _waiting(self, question: str) -> str:
        return self.errand.keep(f"Not done yet. The user has been asked to confirm: {question}")

    def _done(self, said: str) -> str:
        return self.errand.keep(f"Done, and the user has been shown this, so do not repeat it: {said}")


def _is_another(given: str, stored: str) -> bool:
    """A small model may guess a number, or fill one in beside the text of something new."""
    meant, there = set(stems(given)), set(stems(stored))
    return bool(meant) and len(meant & there) * 2 <= min(len(meant), len(there))


def _mismatch(kind: str, number: int) -> str:
    return (
        f"Error: {kind} {number} has another text, so nothing was changed. For a new one give no "
        "number. Otherwise find the number with `list_plans`, and give no text."
    )


def _alike(one: str, other: str) -> bool:
    """A model that is asked again words the same thing a little differently."""
    shorter, longer = sorted((set(stems(one)), set(stems(other))), key=len)
    return bool(shorter) and shorter <= longer
