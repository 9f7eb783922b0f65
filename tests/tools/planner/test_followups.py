"""Asking how something went: within a conversation, and by writing first. Times are Novosibirsk's."""

import json
import re
from datetime import date, datetime

import pytest

from assistant.background.routines import WRITERS
from assistant.background.scheduler import Scheduler
from core.quiet_hours import QuietHours
from memory.events import NewEvent
from memory.mining import Mined
from tests.harness import files_holding, using
from tests.memory.test_events import noting
from tests.standins import Fail, Say

ASKED = "So how was the big day?"  # with none of the promise's words
INTERVIEW = "Interview at Acme"


def asking(call):
    first = re.search(r"<promises>\n(\d+)\.", call.last_user)[1]
    return json.dumps({"promise": int(first), "message": ASKED})


@pytest.fixture(autouse=True)
def helper_asks(model):
    model.followup = asking


async def promise(bot, text=INTERVIEW, day=15, origin="typed", span="day"):
    """As if it had been said and mined."""
    message = await bot.memory.archive.begin_turn(f"Coming up: {text}", origin)
    await bot.memory.archive.add_answer(message, "Good luck.")
    await bot.memory.mining.record([message.id], Mined())
    await bot.memory.events.add([NewEvent(message.id, text, date(2026, 1, day), span, True, text)])


@pytest.fixture
def learnt(bot, model, set_clock):
    """The promises that the main model is told of with a message at that time."""

    async def learnt(local, text="Hello"):
        set_clock(local)
        await bot.say(text)
        listed = re.search(r"(?s)<promises>(.*)</promises>", model.last.last_user)
        assert model.last.text.count("<promises>") == bool(listed)  # in the newest message alone
        return re.findall(r"- (.*) \(for", listed[1]) if listed else []

    return learnt


async def test_the_model_learns_of_it_once_its_day_is_over(bot, model, learnt):
    said = {"quote": "interview on Thursday", "text": INTERVIEW, "when": "on Thursday", "day": "2026-01-15"}
    model.facts = noting(promises=[said])
    await bot.say("I have an interview on Thursday")
    model.facts = "{}"
    assert await learnt("2026-01-15 09:00", "Nervous about the interview") == []
    assert await learnt("2026-01-16 00:30") == []
    model.main = Fail(401)
    assert await learnt("2026-01-16 08:00") == [INTERVIEW]
    model.main = Say(calls=[("run_command", {"command": "/tasks", "final": True})])
    assert await learnt("2026-01-16 08:01") == [INTERVIEW]
    model.main = "OK"
    assert await learnt("2026-01-16 08:02") == [INTERVIEW]
    assert await learnt("2026-01-16 18:00") == [] and model.calls("followup") == []


async def test_two_at_a_time_and_only_what_is_fresh_open_and_the_users_own(bot, learnt):
    for text, day in [("Closed", 22), ("Dentist", 22), ("See the dentist", 22), ("Exam", 21), ("Gig", 20)]:
        await promise(bot, text, day)
    await promise(bot, "Stale", 15)
    await promise(bot, "Imported", 22, "imported")
    await promise(bot, "Vague", 22, span="month")
    await promise(bot, "Driving test", 22)
    await bot.say("/promises 1 done")
    await bot.say("/private on")
    assert await learnt("2026-01-23 08:00") == []
    await bot.say("/private off")
    assert await learnt("2026-01-23 09:00", "I passed my driving test!") == ["Dentist", "Exam"]
    assert await learnt("2026-01-23 09:05") == []
    assert await learnt("2026-01-23 19:00") == ["Gig"]
    assert await learnt("2026-01-24 09:00") == []


async def test_it_writes_first_once_and_the_answer_is_understood(bot, model, announced, learnt):
    await promise(bot)
    await bot.say("/notes add Call me Sasha")
    assert "21:00–09:00" in str(await bot.say("/followups on"))
    assert await announced(bot, "2026-01-15 12:00") == [] and model.calls("followup") == []
    [sent] = await announced(bot, "2026-01-16 12:00")
    assert sent.answer == ASKED and not sent.notices
    [call] = model.calls("followup")
    assert "Call me Sasha" in call.last_user and "Thursday 2026-01-15" in call.last_user
    assert await learnt("2026-01-16 16:00", "It went well") == []
    assert ASKED in model.last.text and INTERVIEW in model.last.text
    assert f"Assistant: {ASKED}" in model.calls("facts")[-1].text
    assert await announced(bot, "2026-01-17 12:00") == [] and len(model.calls("followup")) == 1


async def test_it_waits_out_the_night_and_a_conversation(bot, model, announced, set_clock):
    await promise(bot)
    await promise(bot, "Dentist")
    await bot.say("/followups on")
    await bot.say("/followups quiet 22:30-8")
    assert await announced(bot, "2026-01-16 23:00") == []  # after downtime
    assert await announced(bot, "2026-01-17 07:59") == [] and model.calls("followup") == []
    assert len(await announced(bot, "2026-01-17 08:00")) == 1
    assert await announced(bot, "2026-01-17 12:00") == []
    await bot.say("/promises 1 done")
    set_clock("2026-01-18 11:50")
    await bot.say("A joke", forwarded_from="Anna")
    assert await announced(bot, "2026-01-18 12:00") == []
    assert len(await announced(bot, "2026-01-18 12:50")) == 1


async def test_ignored_it_asks_less_often_until_it_is_answered(bot, announced, set_clock):
    for day in range(14, 31):
        await promise(bot, f"{chr(day + 83) * 3}fest", day)
    await bot.say("/followups on")
    sent = []
    for day in range(15, 29):
        sent += [day] * len(await announced(bot, f"2026-01-{day} 12:00"))
        if day == 25:
            set_clock("2026-01-25 13:00")
            await bot.say("Fine, thanks")
    assert sent == [15, 18, 25, 26]


@pytest.mark.parametrize("reason", ["declined", "down", "cap", "private"])
async def test_with_no_question_to_ask_it_sends_nothing(start, model, announced, reason):
    bot = start(ZAPISKI_DAILY_CAP="0.000001") if reason == "cap" else start()
    await promise(bot)
    await bot.say("/followups on")
    model.followup = {"declined": "{}", "down": "not JSON"}.get(reason, asking)
    if reason == "private":
        await bot.say("/private on")
    assert [await announced(bot, f"2026-01-{day} 12:00") for day in (16, 17)] == [[], []]
    assert len(model.calls("followup")) == {"declined": 1, "down": 2}.get(reason, 0)


async def test_a_subject_is_left_alone_when_it_is_told_again(bot, model, announced, learnt):
    await promise(bot, "Dentist")
    await bot.say("/followups on")
    [sent] = await announced(bot, "2026-01-16 12:00")
    await bot.say(sent.choices[0].command)
    model.main = using("run_command", command="/followups never собеседования")
    receipt, model.main = await bot.say("Не спрашивай меня о собеседованиях"), "OK"
    await promise(bot, "Back to the dentist", 17)
    await promise(bot, "Второе собеседование в банке", 17)
    assert await announced(bot, "2026-01-18 12:00") == [] and await learnt("2026-01-18 13:00") == []
    await bot.say(receipt.choices[0].command)
    assert await learnt("2026-01-18 14:00") == ["Второе собеседование в банке"]


@pytest.mark.parametrize("what", ["Acme", "#1", "Coming up"])
async def test_forget_reaches_one_that_waits_to_be_shown(bot, set_clock, what):
    await promise(bot)
    await bot.say("/followups on")
    set_clock("2026-01-16 12:00")
    await (scheduler := Scheduler(bot.runtime.backend)).tick()
    await scheduler.writing[1]
    assert await bot.memory.notifications.waiting()
    await bot.say(f"/forget --yes {what}")
    assert files_holding(bot.runtime.settings.home, "Acme", ASKED) == []


@pytest.mark.parametrize("meanwhile", ["/forget --yes Acme", "Hello", "/followups off", "/private on"])
async def test_what_happens_while_it_is_written_stops_it(bot, announced, monkeypatch, meanwhile):
    write = WRITERS["followup"]

    async def overtaken(run):
        events = await write(run)
        assert events
        await bot.say(meanwhile)
        return events

    monkeypatch.setitem(WRITERS, "followup", overtaken)
    await promise(bot)
    await bot.say("/followups on")
    assert await announced(bot, "2026-01-16 12:00") == []
    assert (ASKED,) not in bot.rows("SELECT text FROM messages")


async def test_with_nothing_switched_on_an_idle_month_calls_no_model_and_sends_nothing(
    bot, model, api, announced
):
    model.facts = noting(
        promises=[{"quote": "exam on Friday", "text": "Exam", "when": "on Friday", "day": "2026-01-16"}],
        people=[{"quote": "Kirill", "names": ["Kirill"], "birthday": "01-20"}],
    )
    await bot.say("I have an exam on Friday, and Kirill was born on 20 January")
    await bot.say("/note Snow")
    assert await bot.memory.events.open_promises() and await bot.memory.people.all()
    calls = len(api.calls)
    for day in range(date(2026, 1, 15).toordinal(), date(2026, 2, 16).toordinal()):
        assert await announced(bot, f"{date.fromordinal(day)} 12:30") == []
        bot.user.resume_work()
        await bot.user.finish_work()
    assert len(api.calls) == calls


@pytest.mark.parametrize(
    ("hours", "now", "free"),
    [
        ("21-9", "14 20:59", "14 20:59"),
        ("21-9", "14 21:00", "15 09:00"),
        ("21-9", "14 03:00", "14 09:00"),
        ("21-9", "14 09:00", "14 09:00"),
        ("8:30 – 16", "14 12:00", "14 16:00"),
        ("8:30 – 16", "14 23:00", "14 23:00"),
        ("20-24", "14 23:00", "15 00:00"),
    ],
)
def test_quiet_hours(hours, now, free):
    reading, expected = (datetime.fromisoformat(f"2026-01-{each}") for each in (now, free))
    assert QuietHours.parse(hours).first_outside(reading) == expected


async def test_bad_arguments_change_nothing(bot):
    for argument in ("quiet 9-9", "quiet 25-3", "quiet late", "never", "never #7", "cancel"):
        assert (await bot.say(f"/followups {argument}")).failure, argument
    assert "I do not write first" in str(await bot.say("/followups"))


async def test_a_time_within_the_quiet_hours_waits_for_their_end(bot, announced):
    await promise(bot)
    assert "every day at 22:00" in str(await bot.say("/followups 22:00"))
    assert await announced(bot, "2026-01-16 22:00") == []
    assert len(await announced(bot, "2026-01-17 09:00")) == 1


async def test_what_the_weekly_review_has_asked_is_not_asked_again(bot, model, announced, learnt):
    await promise(bot, "Run the marathon", 18)
    await promise(bot, "Visit the dentist", 17)
    for command in ("/note Skated", "/weekly on"):
        await bot.say(command)
    model.main = "The dentist was due on Saturday. How was the marathon?"
    assert await announced(bot, "2026-01-18 19:00")
    model.main = "OK"
    assert await learnt("2026-01-19 12:00") == ["Visit the dentist"]


async def test_a_promise_for_a_month_is_raised_when_the_month_is_over(bot, model, learnt):
    await promise(bot, "Trip to Perm", 1, span="month")
    await promise(bot, "Learn Greek", 1, span="year")
    assert await learnt("2026-01-31 12:00") == []
    assert await learnt("2026-02-03 12:00") == ["Trip to Perm"]
    assert "some time in 2026-01;" in model.last.last_user


async def test_a_run_that_meets_the_next_one_keeps_to_the_quiet_hours(bot, announced, set_clock):
    await promise(bot)
    await bot.say("/followups 21:15")
    await bot.say("/tasks add tea")
    set_clock("2026-01-16 20:40")
    await bot.say("/routine move 1 at 20:50")
    await bot.say("/forget tea")  # its question holds the run up
    assert await announced(bot, "2026-01-16 20:50") == []
    await bot.say("/routine move 1 every day at 21:15")
    assert await announced(bot, "2026-01-16 21:15") == []
