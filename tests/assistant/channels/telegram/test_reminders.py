"""Reminders from end to end."""

import asyncio
import contextlib

from assistant.background import scheduler
from assistant.cli.chat import delivering_reminders
from tests.assistant.channels.telegram.people import GUEST, OWNER, ask, press, replies, texts, until
from tests.harness import using

TEXT = "check <b>the</b> *pie* & tea"


@contextlib.asynccontextmanager
async def firing(bot):
    running = asyncio.create_task(scheduler.run(bot.runtime.backend))
    try:
        yield
        await until(lambda: not bot.rows("SELECT id FROM outbox"))
    finally:
        running.cancel()
        await asyncio.wait([running])


async def test_on_time_then_late_after_a_restart_then_moved(
    serving, telegram, model, time_machine, monkeypatch
):
    monkeypatch.setattr(scheduler, "TICK_SECONDS", 0.05)
    time_machine("2026-01-14T12:10+07:00")
    async with serving() as bot, firing(bot):
        confirmation = await ask(telegram, GUEST, f"/remind at 19:30 {TEXT}")
        assert "Wed 14 Jan, 19:30 (Asia/Novosibirsk)" in confirmation
        time_machine("2026-01-14T12:30Z")
        assert (await replies(telegram, 2))[1] == (GUEST, f"⏰ Reminder 1: {TEXT}")
        time_machine("2026-01-14T19:30+07:00")
        press(telegram, GUEST, telegram.sent[1])
        assert "Wed 14 Jan, 19:40" in (await replies(telegram, 3))[2][1]

    time_machine("2026-01-14T19:41+07:00")
    async with serving() as bot, firing(bot):
        late = f"⏰ Reminder 1: {TEXT}\nThis is late: it was due on Wed 14 Jan, 19:40."
        assert (await replies(telegram, 4))[3] == (GUEST, late)
        model.main = using("ask_helper", lambda _: "Moved.", task="Move it to tomorrow")
        model.errand = using("set_reminder", when="tomorrow", number=1)
        assert "is moved" in await ask(telegram, GUEST, "move it to tomorrow")
        assert f"Reminder 1 went off at 19:40: {TEXT}" in model.calls("errand")[0].system
        assert "Thu 15 Jan, 19:40" in await ask(telegram, GUEST, "/reminders")
    assert len(telegram.sent) == 6


async def test_the_terminal_leaves_reminders_to_telegram_only_while_the_bot_runs(
    serving, telegram, start, capsys
):
    chat = start(TELEGRAM_BOT_TOKEN=telegram.token, ZAPISKI_TELEGRAM_USERS=str(OWNER))
    async with delivering_reminders(chat.runtime.backend):
        async with serving():
            await ask(telegram, OWNER, "/tasks")
            await chat.say("/remind in 2 seconds tea")
            assert (await texts(telegram, 2))[1] == "⏰ Reminder 1: tea"
        await chat.say("/remind in 2 seconds coffee")
        assert await until(lambda: capsys.readouterr().out) == "⏰ Reminder 2: coffee\n"
