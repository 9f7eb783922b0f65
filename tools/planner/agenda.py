"""What some days hold: events and reminders in order of time, then the open tasks."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from core import clock, zones
from core.errors import Problem
from core.periods import Period, parse_period
from core.periods.lexer import symbols_of
from core.periods.parsing import exact_periods
from core.periods.period import union
from core.prompts import paragraphs
from memory.search.terms import stems
from memory.subjects import subject_words
from tools.planner.calendar import Calendar, CalendarEvent
from tools.planner.exact import read_when
from tools.planner.formatting import one_line
from tools.planner.grammar import TimePhrase, not_understood, read_phrase
from tools.planner.lexer import spelt, words_of
from tools.planner.planner import Planner
from tools.planner.resolve import day_of, schedule_of
from tools.planner.schedule import moment_of
from tools.planner.tasks import Task

LONGEST_DAYS = 366
_OCCURRENCES_SHOWN = 3  # of one reminder
_PROMISES_SHOWN = 10
_JUST_GONE = timedelta(30)  # a date so recent is not next year's
_AHEAD = re.compile(
    r"(?:(?:in|over|for|в|на)\s+)?(?:the\s+)?(?:next|coming|ближайшие|следующие)\s+"
    r"(?=\S+\s+(?:of\s+)?(?:days|weeks|months|дн|недел|месяц))"
)
_SOON = re.compile(
    r"^(?:few days|несколько дней|upcoming|soon|(?:the )?coming days|(?:[вн]а? )?ближайшие дни)$"
)
_WEEKDAY_SPAN = re.compile(r"(?:(?:from )?w(\d) (?:-|to|until|on)|until) w(\d) ")


@dataclass(frozen=True)
class Agenda:
    text: str
    outside: bool  # it holds text that the user may not have written
    is_empty: bool


def days_ahead(text: str, today: date, days: int = 0) -> Period:
    """A day or a period, where "Friday" is the coming one. `days` sets its length."""
    period = _period(text, today)
    if not 0 <= days <= LONGEST_DAYS or (period.last - period.first).days >= LONGEST_DAYS:
        raise Problem("agenda_too_long", days=LONGEST_DAYS)
    if not 1 < period.first.year < 9000:
        raise Problem("time_impossible")
    return Period(period.first, period.first + timedelta(days - 1)) if days else period


def _period(text: str, today: date) -> Period:
    if exact := exact_periods(text):
        return union(exact)
    text = _SOON.sub("7 days", _AHEAD.sub("", text.lower()))
    symbols = symbols_of(text)
    if re.fullmatch("(?:for |in )?(?:this |next )?weekend ", symbols):
        saturday = today + timedelta((12 if "next" in symbols else 5) - today.weekday())
        return Period(saturday, saturday + timedelta(1))
    if span := _WEEKDAY_SPAN.fullmatch(spelt(words_of(text))):
        first = today + timedelta(int(span[1]) - today.weekday() if span[1] else 0)
        last = first + timedelta((int(span[2]) - first.weekday()) % 7)
        return Period(first, last) if last >= today else Period(first + timedelta(7), last + timedelta(7))
    try:
        phrase = read_phrase(text)
    except Problem:
        period = parse_period(text, today)
        # That reads a journal's dates, for which a month with no year is the one that has been.
        no_year = re.search(r"\bm\d", symbols) and not re.search(r"\d{4}|year|last|past|previous", symbols)
        return parse_period(text, today + timedelta(364)) if no_year and period.last < today else period
    if phrase.nths == (-1,) and not phrase.every:  # "last Friday" is not the last one of a month here
        return parse_period(text, today)
    if phrase.every or not phrase.has_day:
        raise not_understood(text)
    day = day_of(phrase, today - _JUST_GONE if phrase.date and phrase.date[1] else today)
    if re.match(r"\s*(?:until|till|до)\s", text):
        return Period(min(today, day), day)
    if phrase.further:  # "7 days"
        return Period(today, max(today, day - timedelta(1)))
    return Period(day, day + timedelta(6) if phrase.next_week and not phrase.weekdays else day)


def delivery_time(text: str) -> TimePhrase | None:
    """For "weekdays 7:30", as opposed to days to look at."""
    try:
        phrase = read_when(text)
    except Problem as problem:
        if problem.key == "time_bad_rule":
            raise
        return None
    return phrase if phrase.hours or phrase.every else None


def event_for(
    title: str, phrase: TimePhrase, minutes: int, days: int, now: datetime, zone: ZoneInfo
) -> CalendarEvent:
    """An event at that time, or one that lasts all day when no time is named."""
    if phrase.every:
        raise Problem("event_repeats")
    if not (0 < days <= LONGEST_DAYS and 0 < minutes <= LONGEST_DAYS * 1440):
        raise Problem("event_length")
    if not phrase.has_time:
        day = day_of(phrase, now.astimezone(zone).date())
        return CalendarEvent(title, day, day + timedelta(days))
    once = schedule_of(phrase, now, zone).once
    assert once
    start = moment_of(once, zone)
    return CalendarEvent(title, start, start + timedelta(minutes=minutes))


def task_lines(tasks: list[Task]) -> list[str]:
    return [f"{task.id}. {one_line(task.text)}" for task in tasks]


async def agenda(planner: Planner, calendar: Calendar | None, period: Period, most_tasks: int) -> Agenda:
    """A calendar that cannot be read is reported in the text, so that the rest is still of use."""
    say, formatter, zone = planner.reporter.say, planner.formatter, planner.zone
    start, end = (_begins(day, zone) for day in (period.first, period.last + timedelta(1)))
    events: list[CalendarEvent] = []
    warning = ""
    if calendar:
        try:
            # Google places an all-day event by the calendar's zone, which may not be the user's.
            events, whole = await calendar.events(start - timedelta(1), end + timedelta(1))
            events = [
                e for e in events if _overlaps(_begins(e.start, zone), _begins(e.end, zone), start, end)
            ]
            warning = "" if whole else say("agenda_cut")
        except Problem as problem:
            warning = problem.say(planner.reporter.language)
    items = [(_begins(event.start, zone), _event_line(planner, event)) for event in events]
    outside = bool(events)
    for reminder in await planner.reminders.active():
        moments = reminder.schedule.between(start, end, zone, _OCCURRENCES_SHOWN + 1)
        if moments and reminder.kind == "reminder":
            outside |= reminder.outside
            line = say("agenda_reminder", number=reminder.id, text=one_line(reminder.text))
            if len(moments) > _OCCURRENCES_SHOWN and reminder.schedule.repeat:
                moments, line = moments[:1], f"{line} ({formatter.repeat(reminder.schedule.repeat)})"
            items += [(moment, f"{formatter.moment(moment)}: {line}") for moment in moments]
    items = [item for item in items if max(item[0], start).astimezone(zone).date() in period]
    lines = [line for _, line in sorted(items, key=lambda item: item[0])]
    if period.first == period.last:  # the heading names the day
        lines = [line.removeprefix(f"{formatter.day(period.first)}, ") for line in lines]
    tasks, occasions = await planner.tasks.open(), await _occasions(planner, period)
    lines += await _promises(planner, period, [*lines, *task_lines(tasks[:most_tasks])])
    nothing = [] if lines or warning or occasions else [say("agenda_empty")]
    more = [say("and_more", count=len(tasks) - most_tasks)] if len(tasks) > most_tasks else []
    return Agenda(
        paragraphs(
            "\n".join(
                filter(None, [f"{formatter.period(period)} ({zones.name(zone)})", warning, *lines, *nothing])
            ),
            occasions,
            "\n".join([say("tasks_heading"), *task_lines(tasks[:most_tasks]), *more]) if tasks else "",
        ),
        outside or any(task.outside for task in tasks),
        not (lines or warning or occasions or tasks),
    )


async def _promises(planner: Planner, period: Period, listed: list[str]) -> list[str]:
    """What the user has only mentioned in the chat, unless a line in `listed` already says it."""
    say, left_alone = planner.reporter.say, await planner.occasions.left_alone()
    known, lines = [set(stems(line)) for line in listed], []
    for each in await planner.events.between(period.first, period.last):
        if not (each.promise and each.day and each.span == "day") or each.outcome:
            continue
        subject = subject_words(each.text)
        if left_alone.covers_event(each) or any(subject <= line for line in known):
            continue
        day = "" if period.first == period.last else f"{planner.formatter.day(each.day)}: "
        lines.append(f"• {day}{one_line(each.text)}")
    more = [say("and_more", count=len(lines) - _PROMISES_SHOWN)] if len(lines) > _PROMISES_SHOWN else []
    return [say("agenda_promises"), *dict.fromkeys(lines[:_PROMISES_SHOWN]), *more] if lines else []


async def _occasions(planner: Planner, period: Period) -> str:
    """Today's come with tomorrow's, while there is time to find a present."""
    today, lines = clock.today(planner.zone), []
    if period == Period(today, today):
        period = Period(today, today + timedelta(1))
    for each in await planner.occasions.within(period):
        key = "anniversary" if not each.is_birthday else "birthday_age" if each.years else "birthday"
        day = planner.formatter.day(each.day)
        if each.day in (today, today + timedelta(1)):
            day = planner.reporter.say("occasion_today" if each.day == today else "occasion_tomorrow")
        lines.append(
            planner.reporter.say(f"occasion_{key}", day=day, what=one_line(each.what), years=each.years)
        )
    return "\n".join(lines)


def _begins(when: date | datetime, zone: ZoneInfo) -> datetime:
    return moment_of(when if isinstance(when, datetime) else datetime.combine(when, time()), zone)


def _overlaps(first: datetime, last: datetime, start: datetime, end: datetime) -> bool:
    return first < end and (last > start or first >= start)


def _event_line(planner: Planner, event: CalendarEvent) -> str:
    place = f" ({one_line(event.place, 80)})" if event.place.strip() else ""
    title = one_line(event.title) or planner.reporter.say("event_untitled")
    if event.birthday:
        title = planner.reporter.say("event_birthday", title=title)
    return f"{planner.formatter.span(event)}: {title}{place}"
