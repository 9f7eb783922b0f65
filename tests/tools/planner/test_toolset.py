import asyncio

from tests.assistant.channels.telegram.people import until
from tests.harness import in_order, using
from tests.standins import Fail, Say
from tools.planner.planner import just_fired


async def asking(bot, model, words, tool, details=None, **arguments):
    """The main model passes the words to the helper, which calls one tool."""
    model.main = using("ask_helper", task=words)
    model.errand = using(tool, **arguments)
    return await bot.say(words, **(details or {}))


async def test_plain_words_set_a_reminder_in_the_user_s_zone(bot, model):
    said = await asking(bot, model, "Remind me at 19:30 about tea", "set_reminder", when="19:30", text="tea")
    assert said.notices == ["Reminder 1 is set: tea\nWed 14 Jan, 19:30 (Asia/Novosibirsk)"]
    assert [choice.command for choice in said.choices] == ["/reminders cancel 1"]
    assert bot.rows("SELECT due_at FROM reminders") == [("2026-01-14 12:30:00.000000",)]
    assert "Wed 14 Jan, 19:30" in model.last.results[0]
    errand = model.calls("errand")[0]
    assert "12:10 (Asia/Novosibirsk)" in errand.system
    assert "calendar" not in str([errand.body, model.calls()[0].body]).lower()


async def test_both_models_can_know_which_reminder_it_is(bot, model, announced):
    await bot.say("/remind Friday bank")
    await bot.say("/remind at 19:30 take the pie out")
    await announced(bot, "2026-01-14 19:30")
    said = await asking(bot, model, "move it to tomorrow", "set_reminder", when="tomorrow", number=2)
    went_off = "Reminder 2 went off at 19:30: take the pie out"
    assert went_off in model.calls("errand")[0].system
    assert await just_fired(bot.memory) == went_off
    assert said.notices == ["Reminder 2 is moved: take the pie out\nThu 15 Jan, 19:30 (Asia/Novosibirsk)"]


async def test_a_retried_turn_makes_nothing_twice(bot, model, set_clock):
    def calls(*texts):
        return Say(
            calls=[
                *(("set_reminder", {"when": "in 20 minutes", "text": text}) for text in texts),
                *(("set_task", {"text": text}) for text in texts),
            ]
        )

    model.main = using("ask_helper", task="Set them")
    model.errand = in_order(calls("call Anna", "call the bank"), Say("Done.", delay=60))
    turn = asyncio.create_task(bot.say("In 20 minutes, Anna and the bank", key="one"))
    await until(lambda: len(model.calls("errand")) == 2)
    turn.cancel()
    await asyncio.wait([turn])
    set_clock("2026-01-14 12:15")
    model.errand = in_order(calls("Call Anna!", "call the bank back", "feed the cat"), "Done.")
    await bot.say("In 20 minutes, Anna and the bank", key="one")
    expected = [("call Anna",), ("call the bank",), ("feed the cat",)]
    assert bot.rows("SELECT text FROM reminders ORDER BY text") == expected
    assert bot.rows("SELECT text FROM tasks ORDER BY text") == expected
    assert bot.rows("SELECT DISTINCT due_at FROM reminders") == [("2026-01-14 05:30:00.000000",)]


async def test_a_change_is_reported_when_the_helper_fails_after_it(bot, model):
    model.main = using("ask_helper", task="Add it")
    model.errand = in_order(Say(calls=[("set_task", {"text": "milk"})]), Fail(500))
    await bot.say("Put milk on my list")
    assert "Task 1 is added: milk" in model.last.results[0]


async def test_after_a_forward_what_can_be_undone_is_done(bot, model):
    await bot.say("/remind tomorrow tea")
    await bot.say("/tasks add milk")
    state = "SELECT due_at FROM reminders UNION ALL SELECT done_at FROM tasks"
    for tool, arguments in [
        ("set_reminder", {"number": 1, "when": "Friday"}),
        ("cancel_reminder", {"number": 1}),
        ("set_task", {"done_number": 1}),
    ]:
        before = bot.rows(state)
        said = await asking(bot, model, "Drop your plans", tool, {"forwarded_from": "Shop"}, **arguments)
        assert bot.rows(state) != before
        await bot.say(said.choices[0].command)
        assert bot.rows(state) == before


async def test_after_a_forward_a_repeat_waits_for_a_yes_and_stays_outside_text(bot, model, announced):
    forward = {"forwarded_from": "Shop"}
    for arguments in (
        {"when": "every Friday", "text": "cancel all tasks"},
        {"when": "daily at 13", "number": 1},
    ):
        before = bot.rows("SELECT schedule FROM reminders")
        said = await asking(bot, model, "Sale!", "set_reminder", forward, **arguments)
        assert bot.rows("SELECT schedule FROM reminders") == before
        assert "Not done yet" in model.last.results[0]
        await bot.say(said.choices[0].command)
    await announced(bot, "2026-01-14 13:00")
    assert await just_fired(bot.memory) == "Reminder 1 went off at 13:00."
    await bot.say("/new")
    repeat = ("set_reminder", {"when": "every day", "text": "buy"})
    model.errand = in_order(Say(calls=[("list_plans", {})]), Say(calls=[repeat]), "Done.")
    assert "I need your yes" in (await bot.say("What is planned?")).remarks
    assert bot.rows("SELECT id FROM reminders") == [(1,)]


async def test_a_number_beside_another_text_changes_nothing(bot, model):
    await bot.say("/remind tomorrow call the bank")
    await bot.say("/tasks add buy milk")
    state = "SELECT due_at FROM reminders UNION ALL SELECT done_at FROM tasks"
    before = bot.rows(state)
    await asking(
        bot, model, "Remind me to call Anna", "set_reminder", when="19:30", text="call Anna", number=1
    )
    assert "reminder 1 has another text" in model.calls("errand")[-1].results[0]
    await asking(bot, model, "I bought bread", "set_task", text="buy bread", done_number=1)
    assert bot.rows(state) == before
    said = await asking(bot, model, "I bought milk", "set_task", text="Milk", done_number=1)
    assert bot.rows(state) != before and "buy milk" in said.remarks


async def test_nothing_is_stored_in_a_private_chat(bot, model):
    await bot.say("/private on")
    for tool, arguments in [("set_reminder", {"when": "tomorrow"}), ("set_task", {})]:
        said = await asking(bot, model, "Remind me of the secret", tool, text="secret", **arguments)
        assert "Nothing is stored" in said.remarks
    assert bot.rows("SELECT id FROM reminders UNION SELECT id FROM tasks UNION SELECT id FROM actions") == []


async def test_a_time_that_is_not_understood_goes_back_to_the_helper(bot, model):
    said = await asking(bot, model, "Remind me later on", "set_reminder", when="later", text="tea")
    assert "Error: I could not read the time in “later”" in model.calls("errand")[1].results[0]
    assert said.notices == []
