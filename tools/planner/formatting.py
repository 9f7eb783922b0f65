"""Dates, repeats and reminders in the user's words."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from core import clock
from core.events import Reporter
from core.periods import ALL_TIME, Period
from tools.planner.calendar import CalendarEvent
from tools.planner.reminders import WITH_TEXT, Reminder
from tools.planner.schedule import Repeat, moment_of

_HEADING = 60  # characters


def one_line(text: str, length: int = 200) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[: length - 1] + "…"


@dataclass(frozen=True)
class PlanFormatter:
    reporter: Reporter
    zone: ZoneInfo

    def day(self, day: date) -> str:
        year = "" if day.year == clock.today(self.zone).year else f" {day.year}"
        return f"{self._weekday(day.weekday())} {day.day} {self._month(day.month)}{year}"

    def period(self, period: Period) -> str:
        if period == ALL_TIME:
            return self.reporter.say("plan_all_time")
        ends = ((part.first, part.last) for part in period.parts or (period,))
        return ", ".join(
            " – ".join("…" if day == date.min else self.day(day) for day in dict.fromkeys(days))
            for days in ends
        )

    def clock(self, moment: datetime) -> str:
        return f"{moment.astimezone(self.zone):%H:%M}"

    def moment(self, when: datetime) -> str:
        moment = moment_of(when, self.zone)
        return f"{self.day(moment.astimezone(self.zone).date())}, {self.clock(moment)}"

    def repeat(self, repeat: Repeat) -> str:
        say = self.reporter.say
        if repeat.moments:
            return "; ".join(map(self.moment, repeat.moments))
        step, unit = repeat.step, repeat.unit
        if unit == "minute" and step % 60 == 0:
            step, unit = step // 60, "hour"
        parts = [say(f"repeat_{unit}") if step == 1 else say(f"repeat_{unit}s", step=step)]
        weekdays = ", ".join(map(self._weekday, repeat.weekdays))
        if repeat.nths:
            names = say("repeat_nths").split()
            which = ", ".join(names[nth - 1 if nth > 0 else -1] for nth in repeat.nths)
            parts.append(say("repeat_nth", which=which, weekday=weekdays.replace(", ", "/")))
        elif weekdays:
            parts.append(say("repeat_weekdays", days=weekdays))
        numbers = ", ".join(str(day) for day in repeat.days if day > 0)
        months = ", ".join(map(self._month, repeat.months))
        is_a_date = len(repeat.months) == len(repeat.days) == 1 and numbers
        if numbers:
            parts.append(say("repeat_date" if is_a_date else "repeat_day_of", day=numbers, month=months))
        if -1 in repeat.days:
            parts.append(say("repeat_and_last_day" if numbers else "repeat_last_day"))
        if months and not is_a_date:
            parts.append(say("repeat_months_only", months=months))
        if repeat.times:
            parts.append(say("repeat_at", times=", ".join(f"{at:%H:%M}" for at in repeat.times)))
        if repeat.until:
            hour = f", {repeat.until_time:%H:%M}" if repeat.until_time else ""
            parts.append(say("repeat_until", day=self.day(repeat.until) + hour))
        return " ".join(parts)

    def timing(self, reminder: Reminder) -> str:
        """When it next goes off, and how it repeats."""
        say, schedule = self.reporter.say, reminder.schedule
        if reminder.paused:
            return say("routine_is_paused")
        if not (schedule.repeat and schedule.turn):
            return self.moment(schedule.once) if schedule.once else say("reminder_over")
        series = say("repeat_next", repeat=self.repeat(schedule.repeat), next=self.moment(schedule.turn))
        return (
            say("repeat_beside", once=self.moment(schedule.once), series=series) if schedule.once else series
        )

    def title(self, reminder: Reminder) -> str:
        return reminder.text if reminder.kind in WITH_TEXT else self.reporter.say(f"{reminder.kind}_title")

    def heading(self, routine: Reminder) -> str:
        """Of the message that a run sends."""
        if routine.kind != "request":
            return self.title(routine)
        # A model words the request for itself, and only the start of that names the subject.
        start = re.split(r"(?<=\w{4})[.;] ", one_line(routine.text), maxsplit=1)[0]
        if len(start) > _HEADING:
            start = start[:_HEADING].rsplit(" ", 1)[0].rstrip(",") + "…"
        return self.reporter.say("request_heading", number=routine.id, text=start)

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
