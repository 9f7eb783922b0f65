"""What "move it to tomorrow" does to a schedule."""

from dataclasses import replace
from datetime import datetime, time, timedelta

from dateutil.relativedelta import relativedelta

from core.errors import Problem
from tools.planner.grammar import Hour, TimePhrase
from tools.planner.reminders import Reminder
from tools.planner.resolve import SMALL_HOURS, schedule_of
from tools.planner.schedule import Schedule, moment_of

_INSTANT = timedelta(microseconds=1)
_NEAR = 3  # hours


def moved(reminder: Reminder, phrase: TimePhrase, now: datetime, snooze: bool = False) -> Schedule:
    """A phrase with a repeat replaces the schedule. Any other moves one occurrence, and the rest stay.

    A snooze is about the occurrence that went off, however long ago: its button may be pressed at any time.
    """
    old, zone = reminder.schedule, reminder.zone
    fired = reminder.fired_at is not None if snooze else reminder.has_just_fired(now)
    meant = reminder.fired_at if fired else moment_of(old.once, zone) if old.once else reminder.due
    local = meant and meant.astimezone(zone)
    usual = time(local.hour, local.minute) if local else None
    if phrase.every:
        if old.repeat and not phrase.has_time and phrase.every[1] != "minute":
            phrase = replace(phrase, hours=tuple(Hour(at.hour, at.minute, "24") for at in old.repeat.times))
        return schedule_of(phrase, now, zone, usual)
    start = now
    if local and (not fired or local > now):  # it may have gone off while the message was waiting
        if phrase.further and _goes_back(phrase):
            phrase = _before(local, phrase)
        elif phrase.further:  # "by an hour" counts from the occurrence itself
            start = max(now, local)
        elif not (phrase.has_day or phrase.delay or phrase.zone):  # "to 11" stays on its day
            start = max(now, datetime.combine(local, time(), zone))
            phrase = replace(
                phrase, hours=tuple(_near(at, local) if not phrase.part else at for at in phrase.hours)
            )
    once = schedule_of(phrase, start, zone, usual).once
    assert once
    series = replace(old.after(meant, zone) if meant and not fired and not old.once else old, once=None)
    moment = moment_of(once, zone)
    is_in_series = series.after(moment - _INSTANT, zone).due(zone) == moment
    return series if is_in_series else replace(series, once=once)


def _goes_back(phrase: TimePhrase) -> bool:
    return phrase.delay < timedelta() if phrase.delay else min(phrase.shift or (0,)) < 0


def _before(local: datetime, phrase: TimePhrase) -> TimePhrase:
    months, days = phrase.shift or (0, 0)
    try:
        then = local + (phrase.delay or relativedelta(months=months, days=days))
    except (ValueError, OverflowError) as error:
        raise Problem("time_impossible") from error
    return TimePhrase(date=(then.year, then.month, then.day), hours=(Hour(then.hour, then.minute, "24"),))


def _near(written: Hour, old: datetime) -> Hour:
    """What was at 19:00 moves "to 8" in the evening, and what was at 06:00 "to 5:30" in the morning."""
    if written.half or not 0 < written.hour < 12:
        return written
    if abs(written.hour - old.hour) <= _NEAR:
        return replace(written, half="am")
    is_late = abs(written.hour + 12 - old.hour) <= _NEAR or written.hour in SMALL_HOURS
    return replace(written, half="pm") if is_late else written
