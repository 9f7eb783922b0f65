import asyncio
import os
import pty
import select
import subprocess
import time

import pytest

from assistant.background import scheduler
from assistant.channels.terminal import interactive
from assistant.cli.chat import delivering_reminders
from core.events import Notice
from memory.accounts.users import link_accounts
from tests.assistant.channels.telegram.people import until
from tests.harness import using

WARNING = "Nothing is running that would deliver your reminders. Start `zapiski serve`"


async def test_the_terminal_shows_a_reminder_once(start, capsys):
    bot = start()
    await bot.memory.notifications.post([Notice("Call the \x1b[2Jdentist")])
    printing, shown = asyncio.create_task(interactive.print_notifications(bot.runtime.backend)), ""
    async with asyncio.timeout(30):
        while not (shown := capsys.readouterr().out):
            await asyncio.sleep(0.02)
    printing.cancel()
    assert shown == "Call the [2Jdentist\n" and not await bot.memory.notifications.waiting()


def read_until(descriptor, wanted):
    seen, deadline = b"", time.monotonic() + 60
    while wanted.encode() not in seen:
        assert select.select([descriptor], [], [], max(0, deadline - time.monotonic()))[0], seen
        more = os.read(descriptor, 4096)
        assert more, seen
        seen += more
    return seen.decode(errors="replace")


def test_a_reminder_goes_off_in_the_chat_and_leaves_the_line_being_typed(command):
    keyboard, device = pty.openpty()
    options = command.options({"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"})
    with subprocess.Popen([command.program], stdin=device, stdout=device, stderr=device, **options) as chat:
        try:
            read_until(keyboard, "›")
            os.write(keyboard, b"/tasks add half a")
            read_until(keyboard, "half")
            assert WARNING not in command.run("ask", "/remind in 2 seconds tea").stdout
            assert "⏰ Reminder 1: tea" in read_until(keyboard, "half")  # the line is drawn again below it
            os.write(keyboard, b" loaf\r")
            read_until(keyboard, "is added: half a loaf")
            os.write(keyboard, b"/remind tomorrow bank\r")
            assert "Nothing is running" not in read_until(keyboard, "cancel 2")
            os.write(keyboard, b"/private on\r")
            read_until(keyboard, "private ›")
            command.run("ask", "/private off")
            os.write(keyboard, b"a secret\r")
            read_until(keyboard, "neither answered nor stored")
            os.write(keyboard, b"/quit\r")
            read_until(keyboard, WARNING)
        finally:
            chat.kill()
            os.close(keyboard)
            os.close(device)
    assert WARNING in command.run("ask", "/remind in 1 minute tea").stdout


def test_a_piped_chat_delivers_reminders_only_when_it_is_left_open(command):
    assert WARNING in command.run("chat", stdin="/remind in 2 seconds tea\n").stdout
    time.sleep(2)
    assert "⏰" not in command.run("chat", stdin="/tasks\n").stdout
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([command.program, "chat"], **pipes, **command.options({})) as chat:
        read_until(chat.stdout.fileno(), "⏰ Reminder 1: tea")
    assert chat.returncode == 0


@pytest.mark.parametrize(
    "words",
    ["/remind tomorrow bank", "/reminders snooze 1", "/reminders", "/brief on", "/weekly on", "Remind me"],
)
async def test_the_reply_says_when_nothing_would_deliver_a_reminder(start, model, words):
    model.main = using("ask_helper", lambda _: "Set.", task="Set it")
    model.errand = using("set_reminder", when="tomorrow", text="bank")
    bot = start()
    await bot.say("/remind tomorrow tea")
    assert WARNING in (await bot.say(words)).remarks
    running = asyncio.create_task(scheduler.run(start().runtime.backend))
    assert WARNING not in (await bot.say(words)).remarks
    running.cancel()
    await asyncio.wait([running])


async def test_two_chats_show_a_reminder_once_and_leave_a_guests_alone(start, time_machine, capsys):
    one, other = start(), start()
    guest = link_accounts(one.runtime.database, "telegram", ["1", "2"])["2"]
    time_machine("2026-01-14T12:00Z")
    await one.say("/remind in 1 minute tea")
    await one.say("/remind in 1 minute coffee", user=guest)
    time_machine("2026-01-14T12:01:30Z")
    async with delivering_reminders(one.runtime.backend), delivering_reminders(other.runtime.backend):
        shown = await until(lambda: capsys.readouterr().out)
        await asyncio.sleep(1.5)
    assert (shown + capsys.readouterr().out).count("⏰") == 1 and "Reminder 1: tea" in shown
    assert one.rows("SELECT text FROM reminders WHERE due_at IS NOT NULL") == [("coffee",)]
