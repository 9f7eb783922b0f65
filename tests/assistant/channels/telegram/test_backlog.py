"""Messages that were written on 28 December and are delivered on the 29th. The zone is UTC+7."""

from datetime import datetime

import pytest

from tests.assistant.channels.telegram.people import OWNER, ask, forwarded, press, texts, until
from tests.assistant.channels.telegram.test_reminders import firing
from tests.harness import claiming, using
from tests.standins import Fail


def at(local):
    return int(datetime.fromisoformat(f"{local}+07:00").timestamp())


WRITTEN, STORED = at("2026-12-28 21:00"), "2026-12-28 14:00:00.000000"


@pytest.fixture(autouse=True)
def next_morning(time_machine):
    time_machine("2026-12-29T10:00+07:00")


async def test_commands_count_from_when_they_were_written(serving, telegram):
    async with serving() as bot:
        assert "Tue 29 Dec, 23:00" in await ask(
            telegram, OWNER, "/remind tomorrow at 23:00 call", date=WRITTEN
        )
        assert "Mon 28 Dec" in await ask(telegram, OWNER, "/brief", date=WRITTEN)
        await ask(telegram, OWNER, "/note Skated", date=WRITTEN)
        assert bot.rows("SELECT day FROM journal_entries") == [("2026-12-28",)]
        await ask(telegram, OWNER, "/tasks add milk", date=WRITTEN)
        await ask(telegram, OWNER, "/tasks done 1", date=WRITTEN)
        assert bot.rows("SELECT created_at, done_at FROM tasks") == [(STORED, STORED)]
        assert "UTC+3" in await ask(telegram, OWNER, "/timezone 17:00", date=WRITTEN)


async def test_a_message_and_its_facts_keep_their_day_and_the_model_is_told(serving, telegram, model):
    model.facts = claiming("Lives in Perm")
    async with serving() as bot:
        await ask(telegram, OWNER, "I moved to Perm today", date=WRITTEN)
        await bot.user.finish_work()
        assert bot.rows("SELECT created_at FROM messages WHERE role = 'user'") == [(STORED,)]
        assert bot.rows("SELECT since FROM facts") == [("2026-12-28",)]
        assert "Now: Tuesday 2026-12-29 10:0" in model.last.last_user
        assert "was written on Monday 2026-12-28 21:00" in model.last.last_user
        await ask(telegram, OWNER, "Good morning", date=at("2026-12-29 10:00"))
        assert "was written" not in model.last.text


async def test_a_forward_has_the_time_of_forwarding_and_none_is_from_the_future(serving, telegram):
    async with serving() as bot:
        await ask(telegram, OWNER, "An old story", date=WRITTEN, **forwarded("Ann"))
        await ask(telegram, OWNER, "Hello", date=at("2027-06-01 12:00"))
        [(forward,), (hello,)] = bot.rows("SELECT created_at FROM messages WHERE role = 'user' ORDER BY id")
    assert forward == STORED and hello.startswith("2026-12-29 03:0")


async def test_the_helper_counts_from_when_it_was_written(serving, telegram, model):
    model.main = using("ask_helper", lambda _: "Set.", task="Set it")
    model.errand = using("set_reminder", when="tomorrow at 23:00", text="call")
    async with serving():
        assert "Tue 29 Dec, 23:00" in await ask(telegram, OWNER, "Remind me tomorrow night", date=WRITTEN)
    told = model.calls("errand")[0].system
    assert "Monday 2026-12-28" in told and "21:00 (Asia/Novosibirsk)" in told


@pytest.mark.parametrize("words", ["/journal yesterday", "helper, what did I write yesterday?"])
async def test_yesterday_is_the_day_before_writing_also_on_a_retry(
    serving, telegram, model, time_machine, words
):
    model.errand = model.main = Fail(400)
    async with serving() as bot:
        for day, entry in ((27, "Skated"), (28, "Baked"), (29, "Painted")):
            time_machine(f"2026-12-{day}T10:00+07:00")
            await bot.say(f"/note {entry}")
        await ask(telegram, OWNER, words, date=WRITTEN)
        time_machine("2026-12-30T10:00+07:00")
        model.errand, model.main = using("read_journal", period="yesterday"), "OK"
        press(telegram, OWNER, telegram.sent[0])
        await texts(telegram, 2)
    assert [entry for entry in ("Skated", "Baked", "Painted") if entry in model.last.text] == ["Skated"]


async def test_a_reminder_whose_time_has_passed_goes_off_at_once_and_says_so(serving, telegram):
    async with serving() as bot, firing(bot):
        telegram.write(OWNER, "/remind in 20 minutes tea", date=WRITTEN)
        confirmation, fired = sorted(await texts(telegram, 2))
    assert "Mon 28 Dec, 21:20" in confirmation and "already passed, so it goes off right away" in confirmation
    assert fired == "⏰ Reminder 1: tea\nThis is late: it was due on Mon 28 Dec, 21:20."


async def test_a_move_counts_from_the_turn_that_was_still_to_come(serving, telegram):
    async with serving() as bot, firing(bot):
        telegram.write(OWNER, "/remind tomorrow at 9 am bank", date=WRITTEN)
        await until(lambda: len(telegram.sent) == 2)
        assert "Tue 29 Dec, 12:00" in await ask(telegram, OWNER, "/reminders move 1 by 3 hours", date=WRITTEN)
