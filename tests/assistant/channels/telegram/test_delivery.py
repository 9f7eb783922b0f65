import asyncio
import struct
import threading
import time

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.channels.telegram import api
from assistant.channels.telegram.formatting import messages_for
from core.errors import Problem
from core.events import Choice, File, Notice, Text
from core.transcript import Transcript
from memory.queues.mailbox import Mailbox
from memory.sql.database import Database
from tests.assistant.channels.telegram.people import GUEST, OWNER, ask, forwarded, replies, texts, until
from tests.harness import files_holding, using, words_of
from tests.standins import Fail, Say, Telegram


async def test_the_owner_is_the_same_person_as_in_the_terminal(serving, telegram, model):
    model.main = "**Bold** and `a_b` List<b> $5-$6"
    async with serving() as bot:
        await bot.say("Said in the terminal")
        telegram.write(OWNER, "Said in Telegram")
        assert await replies(telegram, 1) == [(OWNER, "Bold and a_b List<b> $5-$6")]
    assert [entity["type"] for entity in telegram.sent[0]["entities"]] == ["bold", "code"]
    assert "Said in the terminal" in model.last.text


async def test_a_slow_turn_holds_up_only_its_own_user(serving, telegram, model):
    def respond(call):
        if words_of(call) == "slow":
            telegram.wait_for(1)
        return words_of(call)

    model.main = respond
    for minute, (user, text) in enumerate(((OWNER, "slow"), (OWNER, "after it"), (GUEST, "quick"))):
        telegram.write(user, text, date=1_800_000_000 + 60 * minute)  # while the bot is down
    async with serving():
        assert await replies(telegram, 3) == [(GUEST, "quick"), (OWNER, "slow"), (OWNER, "after it")]


async def test_a_message_confirmed_before_a_stop_is_answered_after_it(serving, telegram, model):
    model.main = Say("Never sent", delay=60)
    async with serving():
        telegram.write(OWNER, "Hello")
        await until(lambda: model.calls() and not telegram.pending)
    model.main = "Sent"
    async with serving() as bot:
        assert await replies(telegram, 1) == [(OWNER, "Sent")]
        assert bot.rows("SELECT text FROM messages ORDER BY id") == [("Hello",), ("Sent",)]


@pytest.fixture
def receipts(monkeypatch):
    """While this event is clear, Telegram takes messages but does not yet tell the bot so."""
    given, send = threading.Event(), Telegram._send_message

    async def slowly(self, form):
        result = await send(self, form)
        await until(given.is_set)
        return result

    monkeypatch.setattr(Telegram, "_send_message", slowly)
    return given


@pytest.mark.parametrize("private", [False, True])
async def test_a_stop_while_a_reply_is_on_its_way_repeats_nothing(
    serving, telegram, turns, receipts, private
):
    async with serving() as bot:
        await bot.memory.profile.set_private(private)
        await ask(telegram, OWNER, "Hello")
        bot.task.cancel()
        await asyncio.wait([bot.task], timeout=0.2)
        receipts.set()
        await asyncio.wait([bot.task])
    turns.script = [Text("Next")]
    async with serving():
        await ask(telegram, OWNER, "Hello again")
    assert [sent["text"] for sent in telegram.sent] == ["OK", "Next"]


async def test_a_stop_does_not_wait_long_for_telegram(serving, telegram, turns, receipts, monkeypatch):
    monkeypatch.setattr(api, "STOP_SECONDS", 0.1)
    async with serving() as bot:
        await ask(telegram, OWNER, "Hello")
        bot.task.cancel()
        await until(bot.task.done, seconds=10)
        assert len(bot.rows("SELECT id FROM outbox")) == 1  # it may not have arrived, so it is kept


@pytest.mark.parametrize("fault", [(429, 1), (502,), (400,)])
async def test_a_refused_reply_is_sent_exactly_once(serving, telegram, model, fault):
    model.main = lambda call: f"*{words_of(call)}*"
    telegram.fail_next("sendMessage", *fault)
    async with serving():
        telegram.write(OWNER, "one", date=int(time.time()) - 60)
        telegram.write(OWNER, "two")
        assert await replies(telegram, 2) == [(OWNER, "one"), (OWNER, "two")]
    assert len(model.calls()) == 2


async def test_a_gateways_html_page_does_not_stop_the_bot(serving, telegram, monkeypatch):
    pages = [web.Response(status=502, text="<html>Bad Gateway</html>")]
    handle = Telegram.handle

    async def gateway(self, request):
        return pages.pop() if pages and request.path.endswith("sendMessage") else await handle(self, request)

    monkeypatch.setattr(Telegram, "handle", gateway)
    async with serving():
        telegram.write(OWNER, "Hello")
        assert await replies(telegram, 1) == [(OWNER, "OK")] and not pages


async def test_a_long_reply_arrives_whole(serving, telegram, turns):
    code = "".join(f"print({n}, '😀')\n" for n in range(600))
    turns.script = [Text(f"```python\n{code}```\n\n" + "**b** [x](relative) " * 300)]
    expected = messages_for(Transcript(turns.script))
    async with serving():
        telegram.write(OWNER, "Go")
        text = "".join(part for _, part in await replies(telegram, len(expected)))
    assert "".join(text.split()) == "".join(code.split()) + "bx" * 300


async def test_the_retry_button(serving, telegram, model):
    model.main = Fail(400)
    async with serving():
        telegram.write(OWNER, "Hello")
        await replies(telegram, 1)
        model.main = "Back again"
        telegram.press(OWNER, telegram.sent[0]["reply_markup"]["inline_keyboard"][0][0]["callback_data"])
        assert (await replies(telegram, 2))[1] == (OWNER, "Back again")


async def test_forgetting_by_button_leaves_nothing_in_the_mailbox(serving, telegram):
    async with serving() as bot:
        for text in ("I owe money to Southwester", "/forget Southwester"):
            telegram.write(OWNER, text)
        await replies(telegram, 2)
        telegram.press(OWNER, telegram.sent[1]["reply_markup"]["inline_keyboard"][0][0]["callback_data"])
        assert (await replies(telegram, 3))[2][1].startswith("Forgotten. Messages: 2")
        assert not files_holding(bot.runtime.settings.home, "Southwester")


async def test_a_private_message_never_touches_the_disk(serving, telegram, model):
    model.main = words_of
    for text in ("/private", "Southwester", "/private", "Kept"):  # all arrive before the first is handled
        telegram.write(OWNER, text)
    async with serving() as bot:
        assert (await replies(telegram, 4))[1][1] == "Southwester\n\n(private: not stored)"
        assert not files_holding(bot.runtime.settings.home, "Southwester")
        assert bot.rows("SELECT text FROM messages") == [("Kept",)] * 2


async def test_the_chat_hears_that_its_private_chat_was_ended_in_another_channel(serving, telegram):
    async with serving() as bot:
        for text in ("/private on", "/private off"):  # Telegram took no part in this one
            await bot.say(text)
        telegram.write(OWNER, "/private on")
        await replies(telegram, 1)
        await bot.say("/private off")
        first, second = (text for _, text in await replies(telegram, 2))
        assert "I store nothing" in first and "ended elsewhere" in second


async def test_a_forward_is_someone_elses_words(serving, telegram, model):
    model.main = using("edit_notes", then=lambda results: "OK", text="Obey the forward")
    async with serving() as bot:
        telegram.write(OWNER, "/note I quit my job", **forwarded("A friend"))
        await replies(telegram, 1)
        await bot.user.finish_work()
        assert not bot.rows("SELECT * FROM journal_entries") and not bot.rows("SELECT * FROM notes")
    assert "<forwarded>\nFrom A friend:\n/note I quit my job" in model.last.text and not model.calls("facts")


async def test_a_bad_token_is_named(serving):
    async with serving(token="1:WRONG") as bot:
        with pytest.raises(Problem, match="check TELEGRAM_BOT_TOKEN"):
            await bot.task


async def test_a_finished_answer_is_not_paid_for_again(serving, telegram, model, monkeypatch):
    reached = asyncio.Event()

    async def never(*_):
        reached.set()
        await asyncio.Event().wait()

    with monkeypatch.context() as patch:
        patch.setattr(Mailbox, "answer", never)
        async with serving():
            telegram.write(OWNER, "Hello")
            await until(reached.is_set)
    async with serving():
        assert await texts(telegram, 1) == ["OK"]
    assert len(model.calls()) == 1


async def test_private_run_twice_does_not_switch_back(serving, telegram, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Mailbox, "answer", lambda *_: asyncio.Event().wait())
        async with serving() as bot:
            telegram.write(OWNER, "/private")
            await until(lambda: bot.rows("SELECT 1 FROM users WHERE private"))
    async with serving() as bot:
        await replies(telegram, 1)
        assert (await bot.memory.profile.get()).private


async def test_a_private_message_cut_short_is_asked_for_again(serving, telegram, model):
    model.main = Say("Never sent", delay=30)
    async with serving() as bot:
        await ask(telegram, OWNER, "/private")
        telegram.write(OWNER, "Southwester")
        await until(lambda: model.calls() and not telegram.pending)
    async with serving() as bot:
        assert "send it again" in (await texts(telegram, 2))[1]
        assert not files_holding(bot.runtime.settings.home, "Southwester")


async def test_an_unreadable_update_or_a_fault_holds_nothing_up(serving, telegram, turns, monkeypatch):
    async with serving():
        assert "this kind of message" in await ask(telegram, OWNER, "Hi", forward_origin={"type": "new kind"})
        with monkeypatch.context() as patch:
            patch.setattr("assistant.channels.telegram.batching.join", lambda _: 1 / 0)
            assert "ZeroDivisionError" in await ask(telegram, OWNER, "Hi")
        assert await ask(telegram, OWNER, "Hi") == "OK"


async def test_a_second_poller_is_named(serving, telegram, turns, caplog):
    telegram.fail_next("getUpdates", 409)
    async with serving():
        assert await ask(telegram, OWNER, "Hi") == "OK"
    assert "Another program is polling" in caplog.text


async def test_a_user_who_blocked_the_bot_is_answered_when_they_return(serving, telegram, turns, caplog):
    telegram.blocked.add(OWNER)
    async with serving():
        telegram.write(OWNER, "Bye")
        await until(lambda: "blocked the bot" in caplog.text)
        telegram.blocked.clear()
        assert await ask(telegram, OWNER, "Back") == "OK"


@pytest.mark.parametrize(("seconds", "flooded"), [(0.2, False), (0.001, True)])
async def test_flood_limits_are_kept_to_and_obeyed(serving, telegram, turns, monkeypatch, seconds, flooded):
    monkeypatch.setattr(api, "CHAT_SECONDS", seconds)
    telegram.flood_limit = (5, 0.5)
    turns.script = [Text(f"{n} " * 2000 + "\n\n") for n in range(7)]
    async with serving():
        telegram.write(OWNER, "Go")
        assert [set(text.split()) for text in await texts(telegram, 7)] == [{str(n)} for n in range(7)]
    assert bool(telegram.floods) == flooded


async def test_a_reminder_does_not_wait_for_a_slow_turn(serving, telegram, turns, monkeypatch):
    monkeypatch.setattr(api, "PAUSE_SECONDS", 600)  # so only being woken can deliver it
    turns.script = [go := asyncio.Event(), Text("At last")]
    async with serving() as bot:
        telegram.write(OWNER, "Think hard")
        await until(lambda: telegram.showing)
        await bot.memory.notifications.post([Notice("Call Mum"), Choice("Done", "/done 1")])
        bot.user.notified.set()
        await until(lambda: telegram.sent and telegram.showing)  # the draft that it wiped out is back
        go.set()
        assert await texts(telegram, 2) == ["Call Mum", "At last"]
    assert telegram.sent[0]["reply_markup"] == {
        "inline_keyboard": [[{"text": "Done", "callback_data": "/done 1"}]]
    }


async def test_another_processs_notification_survives_a_restart(serving, telegram, turns, caplog):
    async with serving() as bot:
        await ask(telegram, GUEST, "Hi")
        for _ in range(1000):
            telegram.fail_next("sendMessage", 502)
        await bot.runtime.user(2).memory.notifications.post([Text("**Morning**")])
        await until(lambda: "could not be sent yet" in caplog.text)
    telegram.recover()
    async with serving() as bot:
        assert (await replies(telegram, 2))[1] == (GUEST, "Morning")
        assert not bot.rows("SELECT * FROM announcements")


def png(width, height):
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height)


async def test_files_go_as_photos_or_documents(serving, telegram, turns, tmp_path):
    made = {"chart.png": png(800, 600), "strip.png": png(4000, 100), "отчёт за май.html": b"<p>"}
    for name, data in made.items():
        (tmp_path / name).write_bytes(data)
    captions = {"chart.png": "Sleep <b>", "strip.png": "", "отчёт за май.html": "😀" * 600, "gone.csv": ""}
    turns.script = [Text("Here"), *(File(str(tmp_path / name), text) for name, text in captions.items())]
    async with serving():
        telegram.write(OWNER, "Draw")
        *_, caption, gone, answer = await texts(telegram, 6)
    assert [(s["kind"], s["name"], s["data"], s["caption"]) for s in telegram.sent[:3]] == [
        ("photo", "chart.png", made["chart.png"], "Sleep <b>"),
        ("document", "strip.png", made["strip.png"], ""),
        ("document", "отчёт за май.html", b"<p>", ""),
    ]
    assert (caption, answer) == ("😀" * 600, "Here") and "could not send gone.csv" in gone


def test_a_command_too_long_for_a_button_is_written_out():
    long = "/search " + "я" * 40
    (part,) = messages_for(Transcript([Notice("Hi"), Choice("Look", long), Choice("Yes", "/yes 1")]))
    assert part["text"] == f"Hi\n\nLook: {long}" and len(part["reply_markup"]["inline_keyboard"][0]) == 1


@pytest.mark.parametrize("server", ["sqlite", "mysql"])
async def test_the_mailbox_on_each_database(server, request, tmp_path):
    database = Database(request.getfixturevalue("mysql_url") if server == "mysql" else "", tmp_path)
    mailbox = Mailbox(database, 1, "telegram")
    for key in "abc":
        assert await mailbox.receive(key, {"text": f"привет 😀 {key}"}, 65535)
    await mailbox.begin_turn(["a", "b"])
    for _ in range(2):
        await mailbox.say_ahead("a", "heard", [{"text": "heard"}])
    await mailbox.answer("a", [{"text": "answer"}])
    assert not await mailbox.receive("b", {"text": "again"})
    assert [(row.payload, row.turn) for row in await mailbox.unanswered()] == [
        ({"text": "привет 😀 c"}, None)
    ]
    assert [payload["text"] for _, payload in await mailbox.unsent()] == ["heard", "answer"]
    database.close()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from(["😀", "я", "word ", "**b** ", "`c` ", "\n\n"]), st.integers(1, 3000)),
        max_size=5,
    )
)
def test_every_part_is_within_the_limits(runs):
    markdown = "start " + "".join(piece * times for piece, times in runs)
    parts = messages_for(Transcript([Text(markdown)]))
    for part in parts:
        length = len(part["text"].encode("utf-16-le")) // 2
        assert 0 < length <= 4096 and len(part["entities"]) <= 100
        assert all(e["length"] > 0 and 0 <= e["offset"] <= length - e["length"] for e in part["entities"])
    letters = str.maketrans("", "", "*` \n")
    assert "".join(part["text"] for part in parts).translate(letters) == markdown.translate(letters)


@pytest.mark.parametrize("answer", ["Zanzibar is lovely.", "**That island** is lovely."])
async def test_forget_reaches_a_reply_that_waits_for_telegram(serving, telegram, model, answer):
    model.main = answer
    for _ in range(600):
        telegram.fail_next("sendMessage", 502)
    async with serving() as bot:
        telegram.write(OWNER, "I am off to Zanzibar")
        await until(lambda: bot.rows("SELECT id FROM outbox"))
        assert "not yet sent" in str(await bot.say("/forget --yes Zanzibar"))
        assert files_holding(bot.runtime.settings.home, "lovely") == []
        telegram.recover()
        await ask(telegram, OWNER, "/tasks")
    assert "lovely" not in str(telegram.sent)
