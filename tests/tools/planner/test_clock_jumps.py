import asyncio
import random
from datetime import UTC, date, datetime, time, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

import pytest

from assistant.background.scheduler import Scheduler
from core import clock
from core.transcript import Transcript
from tools.planner import schedule
from tools.planner.schedule import Repeat, Schedule, moment_of

ZONE = ZoneInfo("America/Los_Angeles")
NINE = (time(9), time(23, 30))
REPEATS = [
    Repeat(35, "minute", until=date(2026, 3, 9)),
    Repeat(3, "day", NINE),
    Repeat(1, "day", NINE, until=date(2027, 2, 1), until_time=time(12)),
    Repeat(2, "week", NINE),
    Repeat(3, "week", NINE, weekdays=(0, 5)),
    Repeat(1, "month", NINE),
    Repeat(5, "month", NINE, days=(1, 31)),
    Repeat(2, "month", NINE, weekdays=(4,), nths=(1, -1)),
    Repeat(2, "year", NINE, months=(2, 7), days=(29,)),
]


@pytest.mark.parametrize("repeat", REPEATS)
def test_the_last_and_next_occurrences_are_those_found_by_counting_them_all(repeat):
    first = datetime(2026, 1, 31, 9, tzinfo=UTC if repeat.unit == "minute" else None)
    start, end = datetime(2026, 1, 1, tzinfo=UTC), datetime(2033, 1, 1, tzinfo=UTC)
    every = (moment_of(turn, ZONE) for turn in repeat.occurrences(first, start, ZONE))
    counted = list(takewhile(lambda turn: turn < end + timedelta(800), every))
    chance, whole = random.Random(1), Schedule(None, repeat, first)
    for moment in [start, *counted[:3], *(start + (end - start) * chance.random() for _ in range(20))]:
        assert whole.latest(moment, ZONE) == max((t for t in counted if t <= moment), default=None)
        assert whole.after(moment, ZONE).due(ZONE) == min((t for t in counted if t > moment), default=None)


@pytest.mark.parametrize("repeat", [Repeat(5, "minute"), Repeat(1, "day", NINE), *REPEATS[:5]])
def test_a_century_of_missed_occurrences_is_not_gone_through(repeat, monkeypatch):
    looked_at = []

    def counting(when, zone):
        looked_at.append(when)
        assert len(looked_at) < 100
        return moment_of(when, zone)

    monkeypatch.setattr(schedule, "moment_of", counting)
    first = datetime(2026, 1, 31, 9, tzinfo=UTC if repeat.unit == "minute" else None)
    whole, moment = Schedule(None, repeat, first), datetime(2126, 1, 1, tzinfo=UTC)
    assert whole.latest(moment, ZONE)
    whole.fired(moment, ZONE)


@pytest.fixture
def jump(bot, set_clock, monkeypatch):
    """Sets the clock under a running scheduler, and takes what that then says."""
    start = clock.offset()
    monkeypatch.setattr(clock, "offset", lambda: start)  # two readings differ by microseconds
    scheduler = Scheduler(bot.runtime.backend)
    monkeypatch.setattr(clock, "_doubt", clock._Doubt())

    async def jump(local):
        before, offset = clock.now(), clock.offset()
        set_clock(local)
        offset += clock.now() - before
        monkeypatch.setattr(clock, "offset", lambda: offset)
        assert await scheduler.tick()
        await asyncio.gather(*scheduler.writing.values())
        return [str(Transcript(events)) for events in await bot.memory.notifications.take()]

    return jump


async def test_what_went_off_while_the_clock_was_ahead_comes_again(bot, jump, announced):
    for text in (
        "every day at 9 pills",
        "Friday at 18 bank",
        "every day at 8 until 16 January drops",
        "at 13 no",
    ):
        await bot.say(f"/remind {text}")
    await bot.say("/reminders cancel 4")
    told, *fired = await jump("2027-01-14 12:10")
    assert "jumped from 2026-01-14 12:10 to 2027-01-14 12:10" in told
    assert len(fired) == 3
    await jump("2028-01-14 12:10")
    told, restored = await jump("2026-01-14 12:11")
    assert "to 2026-01-14 12:11" in told
    assert restored.splitlines()[1:] == [
        "3. drops — every day at 08:00 until Fri 16 Jan, next on Thu 15 Jan, 08:00",
        "1. pills — every day at 09:00, next on Thu 15 Jan, 09:00",
        "2. bank — Fri 16 Jan, 18:00",
    ]
    assert len(await announced(bot, "2026-01-15 09:00")) == 2
    assert "bank" not in str(await bot.say("/reminders undo 4"))
    assert bot.rows("SELECT count(*) FROM reminders WHERE due_at IS NOT NULL") == [(4,)]


async def test_a_clock_that_was_set_back_between_two_runs(bot, announced):
    await bot.say("/remind every 2 weeks on Monday at 9 bins")
    [(due,)] = bot.rows("SELECT due_at FROM reminders")
    await announced(bot, "2027-01-14 12:10")
    [restored] = await announced(bot, "2026-01-14 12:11")
    assert "went off early" in str(restored)
    assert bot.rows("SELECT due_at FROM reminders") == [(due,)]
    assert await announced(bot, "2026-01-14 12:12") == []


async def test_a_clock_that_falls_back_to_1970_repeats_nothing(bot, jump, announced):
    await bot.say("/remind at 13 tea")
    assert len(await announced(bot, "2026-01-14 13:00")) == 1
    assert len(await jump("1970-01-02 00:00")) == len(await jump("2026-01-14 13:30")) == 1


async def test_a_jump_deletes_nothing_until_it_has_lasted_a_day(bot, jump, monkeypatch):
    await bot.say("/note Skated on the river")
    await bot.say("/entry 1 -")
    await jump("2027-01-14 12:10")
    assert bot.rows("SELECT text FROM entry_changes") == [("Skated on the river",)]
    tomorrow = clock.uptime() + 25 * 3600
    monkeypatch.setattr(clock, "uptime", lambda: tomorrow)
    await jump("2027-01-14 12:12")
    assert bot.rows("SELECT text FROM entry_changes") == []
