"""What can be done to reminders and tasks, for commands and the helper alike.

Each change tells the user exactly what happened, offers an undo, and returns what it said.
"""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from pydantic import TypeAdapter

from core import clock, zones
from core.errors import Problem
from core.events import SILENT, Choice, Notice, Reporter
from core.prompts import defuse, paragraphs
from memory import presence
from memory.layers import Memory
from tools.planner.formatting import PlanFormatter, one_line
from tools.planner.grammar import TimePhrase
from tools.planner.idempotency import ChangeRequest, checked
from tools.planner.reminders import WITH_TEXT, Kind, Reminder, Reminders
from tools.planner.reschedule import moved
from tools.planner.resolve import schedule_of
from tools.planner.routines import Routines
from tools.planner.schedule import Schedule
from tools.planner.tasks import Task, Tasks

_FRESH = timedelta(hours=12)  # for so long, "it" may be a reminder that went off
_FRESH_SHOWN = 3
_PHRASE = TypeAdapter(TimePhrase)


class Planner:
    def __init__(self, memory: Memory, reporter: Reporter) -> None:
        self.zone = memory.zone
        self.reporter = reporter
        self.reminders = Reminders(memory.database, memory.user, memory.zone)
        self.routines = Routines(memory.database, memory.user, memory.zone)
        self.tasks = Tasks(memory.database, memory.user)
        self.events = memory.events
        self.occasions = memory.occasions
        self.formatter = PlanFormatter(reporter, memory.zone)
        self._confirmations = memory.confirmations
        self._home = memory.database.home

    async def remind(
        self, text: str, phrase: TimePhrase, request: ChangeRequest, kind: Kind = "reminder"
    ) -> str:
        text = checked(text) if kind in WITH_TEXT else ""
        if request.needs_yes(phrase):
            schedule = schedule_of(phrase, request.time, self.zone)
            return await self._ask(Reminder(0, kind, text, True, schedule, self.zone), phrase, request)
        return self.confirm_set(await self.reminders.add(kind, text, phrase, request))

    def confirm_set(self, reminder: Reminder) -> str:
        cancel = f"/reminders cancel {reminder.id}"
        if reminder.kind == "reminder":
            told = self._tell(self.describe("reminder_set", reminder), "plan_cancel", reminder.id, cancel)
        else:  # its receipt shows no number for a button to name
            told = self._tell(self.describe("routine_set", reminder))
            self.reporter.emit(Choice(self.describe("routine_cancel", reminder), cancel))
        return paragraphs(told, self._outlook(reminder))

    async def move(
        self, number: int, phrase: TimePhrase, request: ChangeRequest, snooze: bool = False
    ) -> str:
        if request.needs_yes(phrase):
            old = await self.reminders.get(number)
            return await self._ask(replace(old, schedule=moved(old, phrase, request.time)), phrase, request)
        key = request.key("move", phrase)
        reminder = await self.reminders.change(
            number, key, lambda old: moved(old, phrase, request.time, snooze)
        )
        if reminder is None:
            return await self._unchanged(number)
        said = self.describe("reminder_moved" if reminder.kind == "reminder" else "routine_on", reminder)
        told = self._tell(said, "plan_undo", number, f"/reminders undo {number}")
        return paragraphs(told, self._outlook(reminder))

    async def _ask(self, wanted: Reminder, phrase: TimePhrase, request: ChangeRequest) -> str:
        details = {
            "number": wanted.id,
            "kind": wanted.kind,
            "text": wanted.text,
            "phrase": _PHRASE.dump_python(phrase, mode="json", exclude_defaults=True),
            "name": request.name,
            "message": request.message,
            "asked": request.time.isoformat(),
        }
        question = self._tell(self.describe("repeat_asked", wanted))
        self.reporter.ask(await self._confirmations.propose("repeat", details))
        return question

    async def set_agreed(self, details: dict[str, Any]) -> None:
        """Carries out what `_ask` proposed."""
        phrase, asked = _PHRASE.validate_python(details["phrase"]), datetime.fromisoformat(details["asked"])
        request = ChangeRequest(details["name"], details["message"], True, asked, agreed=True)
        if details["number"]:
            await self.move(details["number"], phrase, request)
        else:
            await self.remind(details["text"], phrase, request, details["kind"])

    async def cancel(self, number: int) -> str:
        if (await self.reminders.get(number)).paused:
            reminder = await self.routines.stop(number, "cancel")
        else:
            reminder = await self.reminders.change(number, None, lambda _: Schedule())
        if reminder is None:
            return await self._unchanged(number)
        said = self.describe("reminder_cancelled" if reminder.kind == "reminder" else "routine_off", reminder)
        return self._tell(said, "plan_restore", number, f"/reminders undo {number}")

    async def undo(self, number: int) -> str:
        reminder = await self.reminders.undo(number)
        return paragraphs(self._tell(self.describe("reminder_restored", reminder)), self._outlook(reminder))

    async def refuse_routines(self, numbers: list[int]) -> None:
        """For a model with outside text in view, whose change to a routine must go by /routine and a yes."""
        for number in numbers:
            if (await self.reminders.get(number)).kind != "reminder":
                raise Problem("routine_by_command", number=number)

    async def add_tasks(self, texts: list[str], request: ChangeRequest) -> str:
        return self.confirm_added(await self.tasks.add([checked(text) for text in texts], request))

    def confirm_added(self, tasks: list[Task]) -> str:
        numbers = " ".join(str(task.id) for task in tasks)
        return self._tell(self._about("task_added", tasks), "plan_cancel", numbers, f"/tasks done {numbers}")

    async def finish_tasks(self, numbers: list[int], when: datetime) -> str:
        finished, left = await self.tasks.mark(numbers, when)
        said = "\n".join(
            filter(None, [self._about("task_done", finished), self._about("task_already_done", left)])
        )
        listed = " ".join(str(task.id) for task in finished)
        return self._tell(said, "plan_restore", listed, listed and f"/tasks undo {listed}")

    async def reopen_tasks(self, numbers: list[int]) -> str:
        reopened, left = await self.tasks.mark(numbers, None)
        lines = [self._about("task_reopened", reopened), self._about("task_already_open", left)]
        return self._tell("\n".join(filter(None, lines)))

    async def _unchanged(self, number: int) -> str:
        """Offers no undo button, since that would undo an earlier change."""
        return self._tell(self.describe("reminder_unchanged", await self.reminders.get(number)))

    def describe(self, key: str, reminder: Reminder) -> str:
        title, timing = self.formatter.title(reminder), self.formatter.timing(reminder)
        return self.reporter.say(key, number=reminder.id, text=title, when=timing, zone=zones.name(self.zone))

    def warn_if_undelivered(self) -> str:
        if presence.is_running(self._home, "scheduler"):
            return ""
        return self._tell(self.reporter.say("reminders_undelivered"))

    def _outlook(self, reminder: Reminder) -> str:
        """A warning, if the reminder will not go off at the time that was just shown."""
        if reminder.due is None:
            return ""
        if warning := self.warn_if_undelivered():
            return warning
        return self._tell(self.reporter.say("reminder_overdue")) if reminder.due <= clock.now() else ""

    def _about(self, key: str, tasks: list[Task]) -> str:
        return "\n".join(self.reporter.say(key, number=task.id, text=task.text) for task in tasks)

    def _tell(self, said: str, label: str = "", number: object = "", command: str = "") -> str:
        self.reporter.emit(Notice(said))
        if command:
            self.reporter.emit(Choice(self.reporter.say(label, number=one_line(str(number), 20)), command))
        return said


async def just_fired(memory: Memory) -> str:
    """For a model's prompt, so that it knows what "move it to tomorrow" is about. Usually empty."""
    planner = Planner(memory, SILENT)
    fired = await planner.reminders.fired_since(clock.now() - _FRESH, _FRESH_SHOWN)
    # Words that may be someone else's stay out of a prompt that is trusted.
    return "\n".join(
        f"Reminder {each.id} went off at {planner.formatter.clock(each.fired_at)}"
        + ("." if each.outside else f": {defuse(one_line(each.text, 80))}")
        for each in reversed(fired)
        if each.fired_at
    )
