import asyncio
import re

import pytest

from assistant.background.routines import WRITERS
from assistant.background.scheduler import Scheduler
from memory.export import Export
from tests.assistant.channels.telegram.people import until
from tests.harness import files_holding, in_order, using, words_of
from tests.standins import Fail, Perplexity, Say
from tools.planner.routines import Routines

NEWS = "/routine every day at 8 | news on *Zanzibar* ferries"


def running(command):
    return using("run_command", lambda _: "Done.", command=command)


def chat(bot):
    return [text for (text,) in bot.rows("SELECT text FROM messages ORDER BY id")]


async def test_a_request_runs_once_at_its_time_and_can_be_talked_over(bot, model, announced, api):
    await bot.say("My locker code is 4417")
    model.main = running(NEWS)
    assert "every day at 08:00, next on Thu 15 Jan, 08:00" in str(
        await bot.say("News on ferries each morning")
    )
    model.main, before = "A new route opens.", len(api.calls)
    assert await announced(bot, "2026-01-15 07:59") == []
    [news] = await announced(bot, "2026-01-15 08:00")
    assert news.answer == "**Routine 1: news on \\*Zanzibar\\* ferries**\n\nA new route opens."
    assert await announced(bot, "2026-01-15 08:01") == []
    await bot.user.finish_work()
    assert len(api.calls) == before + 1  # and none to mine it
    assert words_of(model.last) == "news on *Zanzibar* ferries" and "[nothing]" in model.last.last_user
    assert "4417" not in model.last.text

    model.main = "Fares are up."
    [late] = await announced(bot, "2026-01-25 15:00")
    assert "late: it was due on Sun 25 Jan, 08:00" in late.answer
    assert "A new route opens." in model.last.text
    [(cost,)] = bot.rows("SELECT sum(cost) FROM calls WHERE routine_id = 1")
    await bot.say("By how much?")
    assert "Fares are up." in model.last.text and "a routine run on its schedule" in model.last.text
    assert cost > 0 and f"Runs: 2, cost: ${cost:.4f}." in str(await bot.say("/routine"))


@pytest.mark.parametrize("reply", ["[nothing]", "No rain.\n\n[Nothing].", ""])
async def test_with_nothing_to_say_it_sends_and_leaves_nothing(bot, model, announced, set_clock, reply):
    await bot.say("/routine every day at 8 | tell me if it will rain")
    model.main = using("run_command", lambda _: reply, command="/tasks")
    assert await announced(bot, "2026-01-15 08:00") == []
    assert chat(bot) == [] and "Runs: 1" in str(await bot.say("/routine"))
    set_clock("2026-01-15 08:05")
    await bot.say("/routine run 1")
    assert "nothing to report" in str((await announced(bot, "2026-01-15 08:05"))[0])


async def test_each_change_has_an_undo(bot, announced, api):
    async def undone(command):
        before, receipt = str(await bot.say("/routine")), await bot.say(command)
        assert str(await bot.say("/routine")) != before
        await bot.say(receipt.choices[0].command)
        assert str(await bot.say("/routine")) == before

    await bot.say("/routine по пятницам в 18 /tasks")
    for command in ("on Mondays /cost", "pause 1", "cancel 1", "move 1 every day at 7"):
        await undone(f"/routine {command}")
    await bot.say("/routine pause 1")
    for command in ("resume 1", "cancel 1"):
        await undone(f"/routine {command}")
    await bot.say("/remind 2026-04-01T09:00 | tea")
    assert len(await announced(bot, "2026-04-01 12:00")) == 1  # which clears out what is over
    await bot.say("/routine resume 1")
    assert await announced(bot, "2026-04-01 12:01") == []
    await bot.say("/tasks add milk")
    assert "1. milk" in str((await announced(bot, "2026-04-03 18:00"))[0])
    assert api.calls == []


async def test_what_cannot_be_a_routine_is_refused(bot):
    await bot.say("/remind tomorrow tea")
    await bot.say("/routine every hour | news")
    for command, complaint in {
        "/routine every 30 minutes | news": "once an hour",
        "/routine FREQ=DAILY;BYTIME=08:00,08:20 | news": "once an hour",
        "/reminders move 2 every 5 minutes": "once an hour",
        "/checkin every 10 minutes": "once an hour",
        "/followups every 10 minutes": "once an hour",
        "/routine every day /yes": "cannot run /yes",
        "/routine every day /forget --yes tea": "cannot run /forget",
        "/routine every day /routine every day /cost": "cannot run /routine",
        "/routine every day /weekly on": "cannot run /weekly",
        "/routine every day | /nonsense": "cannot run /nonsense",
        "/routine every day": "Say what",
        "/routine pause": "Write it like this",
        "/routine pause 1": "no routine 1",
    }.items():
        assert complaint in (await bot.say(command)).failure, command
    await bot.say("/routine every hour | News")
    await bot.say("/routine every day /journal 900 --yes")
    await bot.say("/routine каждое утро что нового про Марс")
    assert bot.rows("SELECT text FROM reminders WHERE id > 1") == [
        ("news",),
        ("/journal 900",),
        ("что нового про Марс",),
    ]


async def test_the_third_failure_in_a_row_pauses_it(bot, model, announced):
    await bot.say(NEWS)
    replies = [Fail(401), "Fine.", Fail(401), "[failed] The site is down.", Fail(401)]
    told = []
    for day, model.main in enumerate(replies, 15):
        told += map(str, await announced(bot, f"2026-01-{day} 08:00"))
    assert ["paused" in each for each in told] == [False] * 4 + [True]
    assert "The site is down." in told[3] and chat(bot) == ["news on *Zanzibar* ferries", "Fine."]
    assert "Failed at step 1" in str(await bot.say("/trace"))
    assert "Failed after the last step" in (trace := str(await bot.say("/trace 2"))) and "site" not in trace
    assert await announced(bot, "2026-01-20 08:00") == []
    await bot.say("/routine resume 1")
    assert "paused" not in str((await announced(bot, "2026-01-21 08:00"))[0])


@pytest.mark.parametrize("reason", ["cap", "private"])
async def test_a_cap_or_a_private_chat_is_told_once_and_is_no_failure(start, announced, api, reason):
    bot = start(ZAPISKI_DAILY_CAP="0.0001") if reason == "cap" else start()
    await bot.say(NEWS)
    if reason == "private":
        await bot.say("/private on")
    [told] = [each for day in range(15, 20) for each in await announced(bot, f"2026-01-{day} 08:00")]
    assert reason in str(told) and api.calls == [] and chat(bot) == []
    assert "next on Tue 20 Jan" in str(await bot.say("/routine"))


async def test_a_crash_costs_no_second_call(bot, model, announced, set_clock, monkeypatch):
    async def crash(*_):
        raise asyncio.CancelledError

    await bot.say(NEWS)
    for day, model.main in enumerate(["[nothing]", "A strike."], 15):
        with monkeypatch.context() as patch:
            patch.setattr(Routines, "deliver", crash)
            with pytest.raises(asyncio.CancelledError):
                await announced(bot, f"2026-01-{day} 08:00")
        told = await announced(bot, f"2026-01-{day} 08:01")
    assert len(told) == 1 and len(model.calls()) == 2 and len(chat(bot)) == 2


async def test_a_run_waits_for_the_users_answer_to_a_question(bot, model, announced, set_clock, monkeypatch):
    monkeypatch.setattr("assistant.background.routines._SECONDS_BETWEEN_LOOKS", 0.01)
    await bot.say(NEWS)
    await bot.say("/tasks add tea\nmilk")
    set_clock("2026-01-15 07:59")
    await bot.say("/forget tea")
    assert await announced(bot, "2026-01-15 08:00") == []
    await bot.say("yes")
    assert bot.rows("SELECT text FROM tasks") == [("milk",)]

    asked, write = asyncio.Event(), WRITERS["request"]

    async def slowly(run):
        await asked.wait()
        return await write(run)

    monkeypatch.setitem(WRITERS, "request", slowly)
    model.main, scheduler = running("/private on"), Scheduler(bot.runtime.backend)
    await scheduler.tick()
    await until(lambda: bot.rows("SELECT 1 FROM jobs WHERE kind = 'routine 1'"))
    await bot.say("/forget milk")
    asked.set()
    await until(lambda: "Done." in chat(bot))
    await bot.say("/yes")  # to their own question, though the run has asked a later one
    await asyncio.gather(*scheduler.writing.values())
    assert bot.rows("SELECT text FROM tasks") == [] and bot.rows("SELECT private FROM users") == [(0,)]
    assert len(await announced(bot, "2026-01-15 08:01")) == 1


async def test_a_run_adds_things_but_confirms_and_schedules_nothing(bot, model, announced):
    await bot.say(NEWS)
    commands = ["/tasks add oars", "/routine every day /cost", "/routine cancel 1", "/yes", "/forget oars"]
    model.main = in_order(Say(calls=[("run_command", {"command": each}) for each in commands]), "[nothing]")
    [told] = await announced(bot, "2026-01-15 08:00")
    assert bot.rows("SELECT text FROM tasks") == [("oars",)]
    assert bot.rows("SELECT id FROM reminders WHERE due_at IS NOT NULL") == [(1,)]
    assert "Shall I run /forget oars" in str(told) and "[nothing]" not in str(told)
    model.main = "Glad to hear it."
    await bot.say("ok")
    assert len(await bot.memory.confirmations.waiting("command")) == 1
    assert "oars" in str(await bot.say("/yes"))


@pytest.mark.parametrize(
    ("command", "is_offered"),
    [("/routine every day /cost", True), ("/routine cancel 1", True), ("/reminders cancel 1", False)],
)
async def test_after_outside_text_a_change_waits_for_a_yes(bot, model, command, is_offered):
    await bot.say(NEWS)
    before, model.main = bot.rows("SELECT id, due_at FROM reminders"), running(command)
    await bot.say("Big sale", forwarded_from="A shop")
    assert bot.rows("SELECT id, due_at FROM reminders") == before
    await bot.say("/yes")
    assert (bot.rows("SELECT id, due_at FROM reminders") != before) == is_offered


async def test_export_and_forget_reach_it(bot, announced, tmp_path):
    await bot.say(NEWS)
    await announced(bot, "2026-01-15 08:00")
    (folder := tmp_path / "export").mkdir()
    await Export(bot.runtime.database, 1).write(folder, bot.memory.zone)
    assert any(name.startswith("reminders") for name in files_holding(folder, "Zanzibar"))
    await bot.say("/forget --yes Zanzibar")
    assert files_holding(bot.runtime.settings.home, "Zanzibar") == []
    assert await announced(bot, "2026-01-16 08:00") == []


async def test_the_news_needs_no_yes_after_a_talk_about_the_journal(start, model, announced):
    with Perplexity() as web:
        web.results = [{"title": "Port", "url": "https://example.org", "snippet": "A new ferry."}]
        bot = start(ZAPISKI_WEB_SEARCH="on", PERPLEXITY_API_KEY=web.key, PERPLEXITY_BASE_URL=web.url)
        for command in (NEWS, "/note Slept badly", "/journal 1"):
            await bot.say(command)
        model.main = using("ask_helper", task="Search for the news")
        model.errand = using("search_web", query="Zanzibar ferry timetable changes", last=True)
        for day in (15, 16):
            [news] = await announced(bot, f"2026-01-{day} 08:00")
            assert "A new ferry." in news.answer and not news.typed_choices
    assert bot.rows("SELECT routine_id FROM calls WHERE purpose = 'web'") == [(1,), (1,)]


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("Check my sleep. Tell me only if it is under six hours", "Check my sleep"),
        ("News from St. Petersburg", "News from St. Petersburg"),
        (
            "Send a new German idiom that you have not sent me before, with an example",
            "Send a new German idiom that you have not sent me before…",
        ),
    ],
)
async def test_the_heading_is_the_start_of_the_request(bot, announced, text, heading):
    await bot.say(f"/routine every day at 8 | {text}")
    assert (await announced(bot, "2026-01-15 08:00"))[0].answer == f"**Routine 1: {heading}**\n\nOK"


async def test_it_knows_what_it_has_made_up_before(bot, model, announced, monkeypatch):
    monkeypatch.setattr("assistant.turn.recall.AUTOMATIC_RECALL", 0)
    await bot.say("/routine every day at 8 | a new word")
    assert "Routine 1: a new word\nevery day at 09:00" in str(await bot.say("/reminders move 1 daily at 9"))
    read = using("run_command", lambda _: "Gamma", command="/tasks")
    for day, answer in enumerate(["Alpha", "Beta", read, "Delta", "Epsilon"], 15):
        model.main = answer
        assert await announced(bot, f"2026-01-{day} 09:00")
    assert "- Beta\n- Alpha" in model.last.last_user
    assert model.last.text.count("Delta") == 1 and "Gamma" not in model.last.text


@pytest.fixture
def meanwhile(bot, monkeypatch):
    """Has the user say something after the next run has been written, and before it is sent."""

    def meanwhile(text):
        write = WRITERS["request"]

        async def overtaken(run):
            WRITERS["request"] = write
            events = await write(run)
            await bot.say(text)
            return events

        monkeypatch.setitem(WRITERS, "request", overtaken)

    return meanwhile


async def test_one_that_is_cancelled_during_its_run_leaves_nothing(bot, announced, meanwhile):
    await bot.say(NEWS)
    meanwhile("/routine cancel 1")
    assert await announced(bot, "2026-01-15 08:00") == [] and chat(bot) == []


@pytest.mark.parametrize("request_", ["/tasks", "What is on my list?"])
async def test_what_is_forgotten_during_a_run_is_not_sent(bot, model, announced, meanwhile, request_):
    await bot.say("/tasks add milk\nthe debt to Oleg")
    await bot.say(f"/routine every day at 8 | {request_}")
    model.main = using("run_command", lambda found: str(re.findall("milk|Oleg", found[0])), command="/tasks")
    meanwhile("/forget --yes Oleg")
    [told] = [each for minute in (0, 1) for each in await announced(bot, f"2026-01-15 08:0{minute}")]
    assert "milk" in str(told) and "Oleg" not in str(told)


async def test_forget_takes_an_unshown_result_that_says_it_in_other_words(bot, model, set_clock):
    await bot.say("/tasks add the debt to Oleg")
    await bot.say("/routine every day at 8 | What is on my list?")
    model.main = using("run_command", lambda _: "You **still** owe your neighbour money.", command="/tasks")
    set_clock("2026-01-15 08:00")
    await (scheduler := Scheduler(bot.runtime.backend)).tick()
    await scheduler.writing[1]
    await bot.say("/forget --yes Oleg")
    assert files_holding(bot.runtime.settings.home, "neighbour") == []


async def test_news_of_a_failure_is_no_failure(bot, model, announced):
    await bot.say("/routine every day at 8 | how is the build?")
    model.main = "The log ends with `[FAILED] test_login`, as it did yesterday."
    [told] = await announced(bot, "2026-01-15 08:00")
    assert told.answer.endswith(model.main)


async def test_a_run_asks_before_it_changes_the_notes(bot, model, announced):
    await bot.say(NEWS)
    model.main = using("edit_notes", lambda _: "A strike.", text="Always mention ferries")
    await announced(bot, "2026-01-15 08:00")
    assert bot.rows("SELECT text FROM notes") == []
    await bot.say("/yes")
    assert bot.rows("SELECT text FROM notes") == [("Always mention ferries",)]


async def test_moving_a_paused_one_does_not_lose_its_schedule(bot):
    await bot.say(NEWS)
    await bot.say("/routine pause 1")
    for command in ("/routine move 1 at 19", "/reminders snooze 1"):
        assert "is paused" in (await bot.say(command)).failure
    assert "every day at 08:00" in str(await bot.say("/routine resume 1"))
