"""When a reminder goes off.

A naive datetime here is a reading of the user's clock, whatever their zone is by then; an aware one is a
fixed moment, as "in 20 minutes" and "every 2 hours" are.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import count, takewhile
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from dateutil import rrule
from dateutil.relativedelta import relativedelta
from pydantic import AliasChoices, BeforeValidator, Field

_FREQUENCIES: dict[str, Any] = {
    "day": rrule.DAILY,
    "week": rrule.WEEKLY,
    "month": rrule.MONTHLY,
    "year": rrule.YEARLY,
}
_SHORTEST_MONTH = 28
_MOST_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_INSTANT = timedelta(microseconds=1)
# Schedules that were stored with one `day`, `month` and `nth` load too.
_Numbers = Annotated[
    tuple[int, ...], BeforeValidator(lambda n: ((n,) if n else ()) if isinstance(n, int) else n)
]


def moment_of(when: datetime, zone: ZoneInfo) -> datetime:
    """A time that the clocks skip comes later by the gap; one that they repeat is its first occurrence."""
    return (when if when.tzinfo else when.replace(tzinfo=zone, fold=0)).astimezone(UTC)


def reading_of(when: datetime, zone: ZoneInfo) -> datetime:
    """What the user's clock shows then."""
    return when.astimezone(zone).replace(tzinfo=None) if when.tzinfo else when


@dataclass(frozen=True)
class Repeat:
    step: int
    unit: str  # minute, day, week, month or year; or list, for `moments`
    times: tuple[time, ...] = ()
    weekdays: tuple[int, ...] = ()
    # Which of a month's such weekdays, and which of its days; -1 for the last.
    nths: Annotated[_Numbers, Field(validation_alias=AliasChoices("nths", "nth"))] = ()
    months: Annotated[_Numbers, Field(validation_alias=AliasChoices("months", "month"))] = ()
    days: Annotated[_Numbers, Field(validation_alias=AliasChoices("days", "day"))] = ()
    until: date | None = None  # the last day
    until_time: time | None = None  # on that day
    moments: tuple[datetime, ...] = ()

    @property
    def _end(self) -> datetime:
        return datetime.combine(self.until or date.max, self.until_time or time.max)

    def occurrences(self, first: datetime, after: datetime, zone: ZoneInfo) -> Iterator[datetime]:
        """The occurrences later than `after`, with the steps counted from `first`."""
        for turn in (self._by_minutes if self.unit == "minute" else self._by_days)(first, after):
            if reading_of(turn, zone) > self._end:
                return
            if moment_of(turn, zone) > after:
                yield turn

    def latest(self, first: datetime, moment: datetime, zone: ZoneInfo) -> datetime | None:
        """The last occurrence by that moment. It looks back from there, so the earlier ones cost nothing."""
        near = moment_of(min(reading_of(moment, zone), self._end), zone)
        earliest, back = moment_of(first, zone) - _INSTANT, timedelta(hours=1)
        while True:
            since = near - min(back, near - earliest)
            turns = (moment_of(turn, zone) for turn in self.occurrences(first, since, zone))
            last = max(takewhile(lambda turn: turn <= moment, turns), default=None)
            if last or since == earliest:
                return last
            back *= 8

    def _by_minutes(self, first: datetime, after: datetime) -> Iterator[datetime]:
        step = timedelta(minutes=self.step)
        start = first + step * max(0, (after - first) // step)
        return (start + step * n for n in count())

    def _start(self, first: datetime, after: datetime) -> datetime:
        """The day of `first`, moved on by whole steps to shortly before `after`."""
        day = datetime.combine(first, time())
        passed = (after.date() - day.date()).days - 2  # `after` may be a date ahead of the user's clock
        for steps in range(passed // (_MOST_DAYS[self.unit] * self.step), 0, -1):
            length: dict[str, Any] = {f"{self.unit}s": steps * self.step}
            start = day + relativedelta(**length)
            if self.unit in ("day", "week") or start.day == day.day:  # a rule may take its day from here
                return start
        return day

    def _by_days(self, first: datetime, after: datetime) -> Iterator[datetime]:
        if self.moments:
            return (turn for turn in self.moments if turn >= first)
        days, start = rrule.rruleset(), self._start(first, after)
        for number in self.days or (0,):
            # Left alone, the rule for the 31st would skip the shorter months. Here it takes their last day.
            clipped = number > _SHORTEST_MONTH
            for month in self.months or (None,):
                rule = rrule.rrule(
                    _FREQUENCIES[self.unit],
                    start,
                    self.step,
                    wkst=rrule.MO,
                    byweekday=self.weekdays or None,
                    bymonth=month,
                    bymonthday=range(_SHORTEST_MONTH, number + 1) if clipped else number or None,
                    bysetpos=-1 if clipped else self.nths or None,
                )
                days.rrule(rule)
        occurrences = (datetime.combine(day, at) for day in days for at in self.times)
        return (turn for turn in occurrences if turn >= first)


@dataclass(frozen=True)
class Schedule:
    once: datetime | None = None  # beside a repeat, one of its occurrences that was moved
    repeat: Repeat | None = None
    turn: datetime | None = None  # the repeat's next occurrence
    # The first `turn` and the last `once` that went off, in case the clock turns out to have been ahead.
    spent_turn: datetime | None = field(default=None, compare=False)
    spent_once: datetime | None = field(default=None, compare=False)

    def due(self, zone: ZoneInfo) -> datetime | None:
        return min((moment_of(when, zone) for when in (self.once, self.turn) if when), default=None)

    def after(self, moment: datetime, zone: ZoneInfo) -> "Schedule":
        """What is left once that moment has passed."""
        once = self.once if self.once and moment_of(self.once, zone) > moment else None
        turn = (
            next(self.repeat.occurrences(self.turn, moment, zone), None)
            if self.turn and self.repeat
            else None
        )
        return replace(self, once=once, turn=turn)

    def fired(self, moment: datetime, zone: ZoneInfo) -> "Schedule":
        """As `after`, but `rewound` can take it back."""
        rest = self.after(moment, zone)
        once = self.once if self.once != rest.once else None
        return replace(rest, spent_turn=self.spent_turn or self.turn, spent_once=once or self.spent_once)

    def rewound(self, moment: datetime, zone: ZoneInfo) -> "Schedule":
        """With the occurrences that went off, but are later than that moment, to come again."""
        again = Schedule(self.spent_once, self.repeat, self.spent_turn).after(moment, zone)
        return replace(self, once=self.once or again.once, turn=again.turn or self.turn)

    def latest(self, moment: datetime, zone: ZoneInfo) -> datetime | None:
        """The last of its occurrences that have come by that moment."""
        come = [moment_of(self.once, zone)] if self.once else []
        if self.repeat and self.turn and (last := self.repeat.latest(self.turn, moment, zone)):
            come.append(last)
        return max((turn for turn in come if turn <= moment), default=None)

    def between(self, start: datetime, end: datetime, zone: ZoneInfo, most: int) -> list[datetime]:
        """The first moments from `start` up to `end`."""
        moments: list[datetime] = []
        left = self.after(start - _INSTANT, zone)
        while len(moments) < most and (due := left.due(zone)) and due < end:
            moments.append(due)
            left = left.after(due, zone)
        return moments
