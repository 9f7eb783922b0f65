"""Dates, repeats and reminders in the user's words."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from core import clock
from core.events import Reporter
from tools.planner.calendar import CalendarEvent
from tools.planner.reminders import Reminder
from tools.planner.schedule import Repeat, moment_of


def one_line(text: str, length: int = 200) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1] + "…"


@dataclass(frozen=True)
class Wording:
    reporter: Reporter
    zone: ZoneInfo

    def day(self, day: date) -> str:
        year = "" if day.year == clock.today(self.zone).year else f" {day.year}"
        return f"{self._weekday(day.weekday())} {day.day} {self._month(day.month)}{year}"

    def clock(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%H:%M}"

    def moment(self, when: datetime) -> str:
        moment = moment_of(when, self.zone)
        return f"{self.day(moment.astimezone(self.zone).date())}, {self.clock(moment)}"

    def repeat(self, repeat: Repeat) -> str:
        say = self.reporter.say
        step, unit = repeat.step, repeat.unit
        if unit == "minute" and step % 60 == 0:
            step, unit = step // 60, "hour"
        parts = [say(f"repeat_{unit}") if step == 1 else say(f"repeat_{unit}s", step=step)]
        if repeat.nth:
            which = say("repeat_nths").split()[repeat.nth - 1 if repeat.nth > 0 else -1]
            parts.append(say("repeat_nth", which=which, weekday=self._weekday(repeat.weekdays[0])))
        elif repeat.weekdays:
            parts.append(say("repeat_weekdays", days=", ".join(map(self._weekday, repeat.weekdays))))
        if repeat.month:
            parts.append(say("repeat_date", day=repeat.day, month=self._month(repeat.month)))
        elif repeat.day:
            parts.append(say("repeat_last_day") if repeat.day < 0 else say("repeat_day_of", day=repeat.day))
        if repeat.times:
            parts.append(say("repeat_at", times=", ".join(f"{at:%H:%M}" for at in repeat.times)))
        if repeat.until:
            parts.append(say("repeat_until", day=self.day(repeat.until)))
        return " ".join(parts)

    def timing(self, reminder: Reminder) -> str:
        """When it next goes off, and how it repeats."""
        say, schedule = self.reporter.say, reminder.schedule
        if not (schedule.repeat and schedule.turn):
            return self.moment(schedule.once) if schedule.once else say("reminder_over")
        series = say("repeat_next", repeat=self.repeat(schedule.repeat), next=self.moment(schedule.turn))
        return (
            say("repeat_beside", once=self.moment(schedule.once), series=series) if schedule.once else series
        )

    def title(self, reminder: Reminder) -> str:
        return reminder.text if reminder.kind == "reminder" else self.reporter.say(f"{reminder.kind}_title")

    def line(self, reminder: Reminder) -> str:
        return f"{reminder.id}. {one_line(self.title(reminder))} — {self.timing(reminder)}"

    def span(self, event: CalendarEvent) -> str:
        """An event's dates in full."""
        if isinstance(event.start, datetime) and isinstance(event.end, datetime):
            same_day = event.start.astimezone(self.zone).date() == event.end.astimezone(self.zone).date()
            return f"{self.moment(event.start)}–{(self.clock if same_day else self.moment)(event.end)}"
        days = dict.fromkeys(map(self.day, (event.start, max(event.start, event.end - timedelta(1)))))
        return f"{' – '.join(days)}, {self.reporter.say('event_all_day')}"

    def _weekday(self, number: int) -> str:
        return self.reporter.say("plan_weekdays").split()[number]

    def _month(self, number: int) -> str:
        return self.reporter.say("plan_months").split()[number - 1]
