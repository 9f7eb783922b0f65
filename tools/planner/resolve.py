"""Works out the dates that a phrase means."""

from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import islice, pairwise
from zoneinfo import ZoneInfo, available_timezones

from dateutil.relativedelta import relativedelta

from core import zones
from core.errors import Problem
from tools.planner.grammar import Hour, TimePhrase
from tools.planner.schedule import Repeat, Schedule, moment_of, reading_of

MORNING = time(9)
SHORTEST_REPEAT = 5  # minutes
_PARTS = {"morning": MORNING, "afternoon": time(14), "evening": time(19), "night": time(22)}
SMALL_HOURS = range(1, 6)  # "at 3" is in the afternoon
_FURTHEST_YEARS = 100
_LONGEST_STEP = {"minute": 60 * 24 * 366, "day": 3660, "week": 520, "month": 120, "year": 50}


def schedule_of(phrase: TimePhrase, now: datetime, zone: ZoneInfo, usual: time | None = None) -> Schedule:
    """`usual` is the time of day when the phrase names none."""
    try:
        if phrase.moments:
            schedule = Schedule(None, Repeat(1, "list", moments=phrase.moments), phrase.moments[0])
        elif phrase.every:
            schedule = _repeating(phrase, now, zone, usual or MORNING)
        else:
            schedule = Schedule(_once(phrase, now, zone, usual))
        due = schedule.due(zone)
    except (ValueError, OverflowError) as error:
        raise Problem("time_impossible") from error
    if due is None or due <= now:
        raise Problem("time_past", now=f"{now.astimezone(zone):%Y-%m-%d %H:%M}", zone=zones.name(zone))
    if due.year > now.year + _FURTHEST_YEARS:
        raise Problem("time_impossible")
    return schedule


def day_of(phrase: TimePhrase, today: date) -> date:
    """The nearest day that the phrase can mean, from today on unless it names a year."""
    try:
        return _days(phrase, today)[0]
    except (ValueError, OverflowError) as error:
        raise Problem("time_impossible") from error


def _days(phrase: TimePhrase, today: date) -> list[date]:
    """What it can mean, nearest first."""
    if phrase.nths or (len(phrase.weekdays) > 1 and not phrase.every):
        raise Problem("time_several")
    if phrase.shift:
        return [today + relativedelta(months=phrase.shift[0], days=phrase.shift[1])]
    if phrase.date:
        days = _dates(*phrase.date, today)
        if phrase.weekdays and days[0].weekday() not in phrase.weekdays:
            raise Problem("time_wrong_weekday", day=days[0])
        return days
    if phrase.next_week:
        return [today + timedelta(7 - today.weekday() + min(phrase.weekdays, default=0))]
    if phrase.weekdays:
        first = today + timedelta((phrase.weekdays[0] - today.weekday()) % 7)
        return [first, first + timedelta(7)]
    return [today, today + timedelta(1)]


def _dates(year: int, month: int, day: int, today: date) -> list[date]:
    if year:
        return [date(year, month, day)]
    if month:  # nine years hold two 29ths of February
        months = [date(today.year + n, month, 1) for n in range(9)]
    else:
        months = [today + relativedelta(months=n, day=1) for n in range(4)]
    days = [first + relativedelta(day=31 if day < 0 else day) for first in months]
    if days := [each for each in days if each >= today and day in (each.day, -1)]:
        return days
    raise Problem("time_impossible")


def _time(written: Hour, part: str) -> time:
    hour = written.hour
    if (hour, written.minute or 0) == (24, 0):
        return time()
    if written.half == "am" and hour > 12:
        raise Problem("time_impossible")
    if written.half == "am" or (part == "night" and hour == 12):
        hour %= 12
    elif hour < 12 and written.half != "24":
        late = {"morning": False, "afternoon": hour < 10, "evening": hour > 3, "night": hour > 6}
        hour += 12 if written.half == "pm" or late.get(part, hour in SMALL_HOURS) else 0
    return time(hour, written.minute or 0)


def _times(phrase: TimePhrase, usual: time) -> list[time]:
    last = phrase.hours[-1].half if phrase.hours else ""
    if len(phrase.hours) > 1 and last == "pm":  # "at 7 and 8 pm", but "at 9 and 6 pm"
        top = phrase.hours[-1].hour % 12
        hours = [replace(h, half=h.half or ("pm" if h.hour < top else "")) for h in phrase.hours]
        return sorted({_time(hour, phrase.part) for hour in hours})
    return sorted({_time(hour, phrase.part) for hour in phrase.hours}) or [_PARTS.get(phrase.part, usual)]


def _once(phrase: TimePhrase, now: datetime, zone: ZoneInfo, usual: time | None) -> datetime:
    if phrase.delay is not None:
        return (now.astimezone(UTC) + phrase.delay).replace(microsecond=0)
    if phrase.start or len(phrase.hours) > 1:
        raise Problem("time_several")
    named = _zone_named(phrase.zone) if phrase.zone else None
    local = now.astimezone(named or zone)
    at = _times(phrase, usual or (time(local.hour, local.minute) if phrase.counted else MORNING))[0]
    choices = [datetime.combine(day, at) for day in _days(phrase, local.date())]
    written = phrase.hours[0] if phrase.hours else None
    is_relative = phrase.weekdays or any(phrase.shift or ())
    if written and is_relative and phrase.part == "night" and written.hour in (12, *SMALL_HOURS):
        raise Problem("time_several")  # "Friday night at 2" may be on Friday or on Saturday
    may_be_today = phrase.shift == (0, 0) or not phrase.has_day
    # Friday at midnight, and tonight at 2, are on the next day of the calendar.
    if written and phrase.has_day and (written.hour == 24 or _is_tonight(phrase, written, local)):
        small = _time(replace(written, half="am") if written.hour < 24 else written, "")
        choices = [datetime.combine(choice.date() + timedelta(1), small) for choice in choices]
    elif written and not written.half and not phrase.part and may_be_today:
        if written.hour in SMALL_HOURS:  # "at 2", said at one in the night, is in an hour
            choices.insert(0, choices[0] - timedelta(hours=12))
        elif written.hour < 12 and (written.minute is None or phrase.has_day):
            choices.insert(1, choices[0] + timedelta(hours=12))  # "at 9", said at noon, is this evening
    when = next((each for each in choices if moment_of(each, named or zone) > now), choices[0])
    return moment_of(when, named) if named else when


def _is_tonight(phrase: TimePhrase, written: Hour, local: datetime) -> bool:
    small = written.hour % 12 < 4 and written.half != "pm" and written.hour <= 12
    return phrase.shift == (0, 0) and phrase.part in ("evening", "night") and small and local.hour > 6


def _repeating(phrase: TimePhrase, now: datetime, zone: ZoneInfo, usual: time) -> Schedule:
    assert phrase.every
    step, unit = phrase.every
    today = now.astimezone(zone).date()
    year, month, day = phrase.date or (0, 0, 0)
    if (step, unit) == (1, "day") and phrase.weekdays:
        unit = "week"
    if phrase.zone or phrase.next_week or phrase.counted or not _is_coherent(phrase, unit):
        raise Problem("time_bad_repeat")
    if not (SHORTEST_REPEAT if unit == "minute" else 1) <= step <= _LONGEST_STEP[unit]:
        raise Problem("time_bad_step", minutes=SHORTEST_REPEAT)
    start = day_of(phrase.start, today) if phrase.start else today
    if phrase.date:
        nearest = _dates(year, month, day, today)[0]  # refuses the 30th of February
        start = max(start, nearest) if year else start
    until = None
    if last := phrase.until:  # "for 10 days" counts the first of them
        if last.delay:
            raise Problem("time_bad_repeat")
        until = day_of(last, start if last.counted or not last.shift else today)
    times = _times(phrase, usual)
    minutes = [at.hour * 60 + at.minute for at in times]
    if any(later - earlier < SHORTEST_REPEAT for earlier, later in pairwise(minutes)):
        raise Problem("time_bad_step", minutes=SHORTEST_REPEAT)
    if (today - start).days > _LONGEST_STEP["day"]:
        raise Problem("time_impossible")
    if unit == "minute":
        repeat = Repeat(step, unit)
        named = phrase.has_time or phrase.start
        first = moment_of(datetime.combine(start, times[0]), zone) if named else now.replace(microsecond=0)
    else:
        needs_day = unit in ("month", "year") and not phrase.weekdays
        repeat = Repeat(
            step,
            unit,
            tuple(times),
            phrase.weekdays or ((start.weekday(),) if unit == "week" else ()),
            phrase.nths,
            phrase.months or ((month or start.month,) if unit == "year" else ()),
            phrase.days or ((day or start.day,) if needs_day else ()),
        )
        # "Every other Friday" begins with the coming one, or the first from its start.
        midnight = datetime.combine(start, time())
        since = moment_of(midnight, zone) - timedelta(seconds=1) if phrase.start else now
        first = next(replace(repeat, step=1).occurrences(midnight, since, zone))
    repeat = replace(repeat, until=until, until_time=_times(last, usual)[0] if last and last.hours else None)
    if phrase.count:
        *_, end = islice(repeat.occurrences(first, now, zone), phrase.count)
        repeat = replace(repeat, until=reading_of(end, zone).date(), until_time=reading_of(end, zone).time())
    turn = next(repeat.occurrences(first, now, zone), None)
    if turn and last and last.counted:
        first_day = moment_of(turn, zone).astimezone(zone).date()
        repeat = replace(repeat, until=day_of(last, first_day) - timedelta(1))
    return Schedule(None, repeat, turn)


def _is_coherent(phrase: TimePhrase, unit: str) -> bool:
    month = phrase.date[1] if phrase.date else 0
    by_date = bool(phrase.date or phrase.days)
    if unit in ("minute", "day", "week") and (by_date or phrase.nths):
        return False
    if bool(phrase.weekdays) != bool(phrase.nths) and unit in ("month", "year"):
        return False
    return (
        not (by_date and phrase.nths)
        and {
            "minute": not (phrase.has_day or phrase.months) and len(phrase.hours) < 2,
            "day": not phrase.has_day,
            "week": True,
            "month": not month,
            "year": bool(month or phrase.months) or not (by_date or phrase.nths),
        }[unit]
    )


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _zone_named(name: str) -> ZoneInfo:
    if name.lower() not in _zones():
        raise Problem("time_unknown_zone", zone=name[:60])
    return ZoneInfo(_zones()[name.lower()])
