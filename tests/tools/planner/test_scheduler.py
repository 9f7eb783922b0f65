import asyncio
from zoneinfo import ZoneInfo

import pytest

from assistant.background.scheduler import Scheduler, run
from core.errors import DatabaseUnavailable
from memory.accounts.users import link_accounts
from tests.assistant.channels.telegram.people import until
from tests.standins import Fail, Say
from tools.planner import reminders
from tools.planner.routines import Routines


def texts(announcements):
    return [str(each) for each in announcements]


async def test_a_reminder_goes_off_once_at_its_time(bot, announced, api):
    await bot.say("/remind at 19:30 take the pie out")
    assert bot.rows("SELECT due_at FROM reminders") == [("2026-01-14 12:30:00.000000",)]
    assert await announced(bot, "2026-01-14 19:29:59") == []
    [fired] = await announced(bot, "2026-01-14 19:30")
    assert str(fired) == "⏰ Reminder 1: take the pie out"
    assert bot.user.notified.is_set()
    assert await announced(bot, "2026-01-14 19:31") == []
    await bot.say(fired.choices[0].command)
    assert texts(await announced(bot, "2026-01-14 19:41")) == [str(fired)]
    await bot.say(fired.choices[2].command)
    assert texts(await announced(bot, "2026-01-15 19:41")) == [str(fired)]
    assert api.calls == []


async def test_missed_repeats_are_one_late_message(bot, announced):
    await bot.say("/remind every day at 9 pills")
    [fired] = await announced(bot, "2026-01-20 15:00")
    assert str(fired).splitlines() == [
        "⏰ Reminder 1: pills",
        "This is late: it was due on Tue 20 Jan, 09:00.",
        "Its earlier turns were missed too, from Thu 15 Jan, 09:00.",
        "Next: Wed 21 Jan, 09:00.",
    ]
    await bot.say("/reminders snooze 1 tomorrow")  # which it does anyway
    assert len(await announced(bot, "2026-01-21 09:00")) == 1
    await bot.say("/reminders snooze 1 1h")
    assert "Next: Thu 22 Jan, 09:00." in str((await announced(bot, "2026-01-21 10:00"))[0])
    assert await announced(bot, "2026-01-21 23:00") == []
    pressed_at_night = str(await bot.say(fired.choices[0].command))
    assert "once on Wed 21 Jan, 23:10; also every day at 09:00, next on Thu 22 Jan, 09:00" in pressed_at_night


@pytest.mark.parametrize("server", ["sqlite", "mysql"])
async def test_two_schedulers_fire_each_reminder_once(start, set_clock, request, server):
    settings = {"ZAPISKI_DATABASE_URL": request.getfixturevalue("mysql_url")} if server == "mysql" else {}
    one, other = start(**settings), start(**settings)
    await one.say("/remind every hour вода 💧")
    await other.say("/brief 13:00")
    schedulers = [Scheduler(bot.runtime.backend) for bot in (one, other, one, other)]
    for day in range(15, 18):
        set_clock(f"2026-01-{day} 13:10")
        assert all(await asyncio.gather(*(scheduler.tick() for scheduler in schedulers)))
        await asyncio.gather(*(task for scheduler in schedulers for task in scheduler.writing.values()))
        fired, brief = await one.memory.notifications.take()
        assert "вода 💧" in fired[0].text
        assert brief[0].text.startswith("Утренняя сводка")
    await one.stop()
    await other.stop()


async def test_a_failure_between_advancing_and_announcing_loses_nothing(
    bot, announced, set_clock, monkeypatch
):
    def fail(db, events):
        raise DatabaseUnavailable("database_failed", address="here", reason="the disk is full")

    await bot.say("/remind at 19:30 tea")
    set_clock("2026-01-14 19:30")
    with monkeypatch.context() as patch:
        patch.setattr(reminders, "post", fail)
        assert not await Scheduler(bot.runtime.backend).tick()
    assert texts(await announced(bot, "2026-01-14 19:30")) == ["⏰ Reminder 1: tea"]


async def test_it_sees_another_process_and_a_new_user(start, set_clock, monkeypatch):
    monkeypatch.setattr("assistant.background.scheduler.TICK_SECONDS", 0.02)
    server, other = start(), start()
    running = asyncio.create_task(run(server.runtime.backend))
    await asyncio.sleep(0.05)
    guest = link_accounts(other.runtime.database, "telegram", ["1", "2"])["2"]
    await other.say("/remind через минуту чай", user=guest)
    set_clock("2026-01-14 12:11")
    [(user, events)] = await until(lambda: server.rows("SELECT user_id, events FROM announcements"))
    running.cancel()
    await asyncio.wait([running])
    assert user == guest
    assert "Напоминание 1: чай" in events


async def test_a_removed_user_gets_nothing(bot, announced):
    guest = link_accounts(bot.runtime.database, "telegram", ["1", "2"])["2"]
    await bot.say("/weekly on", user=guest)
    with bot.runtime.database.transaction(write=True) as connection:
        connection.exec_driver_sql("UPDATE identities SET access = 'removed' WHERE external_id = '2'")
    assert await announced(bot, "2026-01-18 19:00", guest) == []


async def test_after_a_change_of_zone_clock_times_follow_and_lengths_stay(bot, announced):
    await bot.say("/remind every day at 19 walk")
    await bot.say("/remind in 2 hours oven")
    await bot.memory.profile.set_zone(ZoneInfo("Europe/Moscow"))  # four hours behind
    [told] = await announced(bot, "2026-01-14 12:11")
    assert str(told).splitlines() == [
        "Your time zone is now Europe/Moscow. These reminders keep their time on your clock:",
        "1. walk — every day at 19:00, next on Wed 14 Jan, 19:00",
    ]
    assert texts(await announced(bot, "2026-01-14 14:10")) == ["⏰ Reminder 2: oven"]
    assert await announced(bot, "2026-01-14 22:59") == []
    assert len(await announced(bot, "2026-01-14 23:00")) == 1


async def test_the_brief_needs_no_model(bot, announced, api):
    for command in ("/brief on", "/remind tomorrow at 18 tea", "/remind Friday bank", "/tasks add milk"):
        await bot.say(command)
    assert texts(await announced(bot, "2026-01-15 08:00")) == [
        "Morning brief\n\nThu 15 Jan (Asia/Novosibirsk)\n18:00: tea (reminder 2)\n\nTasks:\n1. milk"
    ]
    assert api.calls == []


@pytest.fixture
async def diarist(bot, model):
    await bot.say("/note Skated on the river")
    await bot.say("/weekly on")
    model.main = "A good week."
    return bot


async def test_a_review_cut_short_by_a_crash_is_not_paid_for_twice(
    diarist, model, announced, set_clock, monkeypatch
):
    delivering = asyncio.Event()

    async def hang(*_):
        delivering.set()
        await asyncio.Event().wait()

    set_clock("2026-01-18 19:00")
    with monkeypatch.context() as patch:
        patch.setattr(Routines, "deliver", hang)
        scheduler = Scheduler(diarist.runtime.backend)
        await scheduler.tick()
        await asyncio.wait_for(delivering.wait(), 60)
        await scheduler.stop()
    [review] = await announced(diarist, "2026-01-18 19:01")
    assert review.answer == "**Weekly journal review**\n\nA good week."
    assert len(model.calls()) == 1
    assert "Skated on the river" in model.last.text
    assert await announced(diarist, "2026-01-18 19:02") == []


async def test_a_slow_review_holds_up_no_reminder(diarist, model, set_clock):
    model.main = Say("A good week.", delay=60)
    await diarist.say("/remind Sunday 19:01 tea")
    scheduler = Scheduler(diarist.runtime.backend)
    set_clock("2026-01-18 19:00")
    await scheduler.tick()
    await until(model.calls)
    set_clock("2026-01-18 19:01")
    await scheduler.tick()
    assert [events[0].text for events in await diarist.memory.notifications.take()] == ["⏰ Reminder 2: tea"]
    assert len(scheduler.writing) == 1
    await scheduler.stop()


async def test_a_review_that_cannot_be_written_says_so_once(diarist, model, announced):
    model.main = Fail(401)
    [review] = await announced(diarist, "2026-01-18 19:00")
    assert "key" in review.remarks
    assert [choice.command for choice in review.choices] == ["/routine run 1"]
    assert await announced(diarist, "2026-01-18 19:01") == []
    await diarist.say("/private on")
    assert "The chat is private" in str((await announced(diarist, "2026-01-25 19:00"))[0])
    assert len(model.calls()) == 1
