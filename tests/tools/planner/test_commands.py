from memory.accounts.users import link_accounts

ZONE = "(Asia/Novosibirsk)"


async def listed(bot):
    return (await bot.say("/reminders")).notices[0].split("\n\n")[0].splitlines()[1:]


async def test_a_reminder_needs_no_model_and_can_be_cancelled_and_restored(start, api):
    bot = start(ZAPISKI_DAILY_CAP="0")
    said = await bot.say("/remind tomorrow at 9 call the bank")
    assert said.notices == [f"Reminder 1 is set: call the bank\nThu 15 Jan, 09:00 {ZONE}"]
    cancelled = await bot.say(said.choices[0].command)
    assert cancelled.notices == ["Reminder 1 is cancelled: call the bank"]
    assert "There are no reminders" in str(await bot.say("/reminders"))
    await bot.say(said.choices[0].command)  # a second press must not lose the way back
    await bot.say(cancelled.choices[0].command)
    assert await listed(bot) == ["1. call the bank — Thu 15 Jan, 09:00"]
    assert api.calls == []


async def test_in_russian(bot):
    said = await bot.say("/remind каждый понедельник в 10 полить цветы")
    assert said.notices == [
        "Напоминание 1 поставлено: полить цветы\n"
        f"каждую неделю по пн в 10:00, ближайшее — пн 19 января, 10:00 {ZONE}"
    ]
    assert "отменено" in str(await bot.say("/reminders отменить 1"))


async def test_moving_keeps_what_was_not_named(bot):
    await bot.say("/remind Friday at 18 tea")
    for change, expected in {
        "move 1 tomorrow": "Thu 15 Jan, 18:00",
        "move 1 to 11": "Fri 16 Jan, 11:00",
        "move 1 by an hour": "Fri 16 Jan, 19:00",
        "move 1 in an hour": "Wed 14 Jan, 13:10",
        "snooze 1": "Fri 16 Jan, 18:10",
        "snooze 1 30": "Fri 16 Jan, 18:30",
        "snooze 1 2 days": "Sun 18 Jan, 18:00",
        "move 1 every day": "every day at 18:00, next on Wed 14 Jan, 18:00",
    }.items():
        moved = await bot.say(f"/reminders {change}")
        assert moved.notices == [f"Reminder 1 is moved: tea\n{expected} {ZONE}"], change
        await bot.say(moved.choices[0].command)
        assert await listed(bot) == ["1. tea — Fri 16 Jan, 18:00"]


async def test_moving_one_turn_leaves_the_repeat(bot):
    await bot.say("/remind every Friday at 18 tea")
    await bot.say("/reminders move 1 Thursday")
    series = "every week on Fri at 18:00, next on Fri 23 Jan, 18:00"
    assert await listed(bot) == [f"1. tea — once on Thu 15 Jan, 18:00; also {series}"]
    await bot.say("/reminders move 1 Saturday")
    assert await listed(bot) == [f"1. tea — once on Sat 17 Jan, 18:00; also {series}"]


async def test_a_command_that_is_delivered_twice_acts_once(bot, set_clock):
    for minute in (10, 15):
        set_clock(f"2026-01-14 12:{minute}")
        await bot.say("/remind in 20 minutes tea", key="a")
        await bot.say("/reminders snooze 1 1h", key="b")
        await bot.say("/tasks add milk", key="c")
    assert await listed(bot) == ["1. tea — Wed 14 Jan, 13:30"]
    assert bot.rows("SELECT text FROM tasks") == [("milk",)]


async def test_mistakes_are_named_and_change_nothing(bot):
    await bot.say("/remind tomorrow tea")
    for command, complaint in {
        "/remind": "Say when and what",
        "/remind at 9": "Say what it is about",
        "/remind buy some milk": "could not read the time in “buy some milk”",
        f"/remind at 9 {'x' * 1001}": "1000 characters",
        "/reminders cancel 1 7": "There is no reminder 7",
        "/reminders cancel 99999999999999999999": "Write it like this",
        "/reminders move 1": "Write it like this",
        "/reminders move 1 whenever": "could not read the time",
        "/reminders undo 1": "no change to undo",
        "/tasks done 3": "There is no task 3",
        "/tasks add": "Write it like this",
        "/brief tomorrow at 9": "Write it like this",
        "/weekly every day": "Write it like this",
    }.items():
        assert complaint in (await bot.say(command)).failure, command
    assert await listed(bot) == ["1. tea — Thu 15 Jan, 09:00"]


async def test_a_change_that_changes_nothing_says_so_and_offers_no_undo(bot):
    for command in ("/remind Friday at 18 tea", "/remind Friday bank", "/reminders cancel 2"):
        await bot.say(command)
    for command in ("/tasks add milk\neggs", "/tasks done 1"):
        await bot.say(command)
    for command, expected in {
        "/reminders move 1 Friday at 18": "Nothing changed in reminder 1: tea — Fri 16 Jan, 18:00",
        "/reminders cancel 2": "Nothing changed in reminder 2: bank — it will not go off again",
        "/tasks done 1": "Nothing changed: task 1 is already off the list: milk",
        "/tasks undo 2": "Nothing changed: task 2 is already on the list: eggs",
    }.items():
        said = await bot.say(command)
        assert (said.notices, said.choices) == ([expected], [])
    assert [choice.command for choice in (await bot.say("/tasks done 1 2")).choices] == ["/tasks undo 2"]


async def test_tasks(bot):
    await bot.say("/tasks add\n- milk\r\n\r\n- {eggs} 100%")
    await bot.say("/tasks cancel the gym")
    done = await bot.say("/tasks done 1, 2")
    assert str(await bot.say("/tasks")).startswith("Tasks:\n3. cancel the gym\n\n")
    await bot.say(done.choices[0].command)
    assert "1. milk\n2. {eggs} 100%\n3. cancel" in str(await bot.say("/tasks list"))


async def test_one_user_cannot_reach_another_s(bot):
    guest = link_accounts(bot.runtime.database, "telegram", ["1", "2"])["2"]
    await bot.say("/remind tomorrow tea")
    await bot.say("/tasks add milk")
    for command in ("/reminders cancel 1", "/reminders snooze 1", "/tasks done 1"):
        assert "There is no" in (await bot.say(command, user=guest)).failure
    assert "Nothing is planned" in str(await bot.say("/brief tomorrow", user=guest))


async def test_a_private_chat_stores_none_and_forget_removes_them(bot):
    await bot.say("/remind tomorrow see Zinaida")
    await bot.say("/tasks add write to Zinaida")
    await bot.say("/forget --yes Zinaida")
    await bot.say("/private on")
    for command in ("/remind tomorrow tea", "/tasks add milk"):
        assert "Nothing is stored" in (await bot.say(command)).failure
    assert bot.rows("SELECT text FROM reminders UNION SELECT text FROM tasks") == []


async def test_the_brief_and_the_review_are_set_in_plain_words(bot):
    for command, expected in {
        "/brief on": "every day at 08:00",
        "/brief 5:30": "every day at 05:30",
        "/brief weekdays": "on Mon, Tue, Wed, Thu, Fri at 08:00",
        "/weekly on": "every week on Sun at 19:00",
        "/weekly Friday 18:30": "every week on Fri at 18:30",
        "/weekly": "every week on Fri at 18:30",
    }.items():
        assert expected in str(await bot.say(command)), command
    assert len(await listed(bot)) == 2
    assert (await bot.say("/brief off")).notices == ["Morning brief: off."]
    await bot.say("/weekly off")
    assert "There are no reminders" in str(await bot.say("/reminders"))
