"""Messages outlive a provider's outage, a turn that dies, and a process that dies."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import pytest

from assistant.turn import agent
from assistant.user import outages
from assistant.user.incoming import Incoming
from core import clock
from core.events import Text
from memory.queues.mailbox import Postponed
from memory.queues.tries import Tries
from tests.assistant.channels.telegram.people import GUEST, OWNER, ask, press, replies, texts, until
from tests.harness import words_of
from tests.standins import Fail, Say


@pytest.fixture
def later(time_machine):
    return lambda **time: time_machine((clock.now() + timedelta(**time)).isoformat())


def waiting(bot):
    return len(bot.rows("SELECT 1 FROM inbox WHERE payload LIKE '%postponed%'"))


async def write_while_down(bot, telegram, *words):
    for word in words:
        before = waiting(bot)
        telegram.write(OWNER, word)
        await until(lambda before=before: waiting(bot) > before)
    assert "overloaded" in (await texts(telegram, 1))[0]


async def test_an_outage_is_told_once_and_answered_in_order_after_a_restart(serving, telegram, model, later):
    model.main = Fail(529)
    async with serving() as bot:
        await write_while_down(bot, telegram, "one", "two", "three")
        assert "A new conversation" in await ask(telegram, OWNER, "/new")
        assert {words_of(call) for call in model.calls()} == {"one"}
    model.main = words_of
    later(hours=1)
    async with serving():
        assert (await texts(telegram, 5))[2:] == ["one", "two", "three"]


async def test_a_new_message_ends_the_pause_and_keeps_its_place(serving, telegram, model, monkeypatch):
    monkeypatch.setattr(outages, "FIRST_PAUSE", 900)
    model.main = Fail(529)
    async with serving() as bot:
        await write_while_down(bot, telegram, "one")
        model.main = words_of
        telegram.write(OWNER, "two")
        assert (await texts(telegram, 3))[1:] == ["one", "two"]


def test_the_pauses_grow_and_the_wait_ends(later):
    postponed, pauses = None, []
    for _ in range(8):
        postponed = outages.after_failure(1, postponed, behind=False)
        pauses.append(0)
        while not outages.is_due(postponed):
            later(seconds=15)
            pauses[-1] += 15
    assert pauses == [15, 30, 60, 120, 240, 480, 900, 900]
    assert outages.is_due(Postponed(1, 0))
    later(days=1)
    assert outages.after_failure(1, postponed, behind=False) is None


async def test_stop_gives_up_and_each_button_answers_its_own_message(serving, telegram, model):
    model.main = Fail(529)
    async with serving() as bot:
        await write_while_down(bot, telegram, "one", "two")
        press(telegram, OWNER, telegram.sent[0])
        assert "stopped waiting" in (await texts(telegram, 2))[1] and not waiting(bot)
        model.main = words_of
        press(telegram, OWNER, telegram.sent[1], 0)
        press(telegram, OWNER, telegram.sent[1], 1)
        assert (await texts(telegram, 4))[2:] == ["one", "two"]


async def test_what_is_forgotten_while_it_waits_is_not_answered(serving, telegram, model, later):
    model.main = Fail(529)
    async with serving() as bot:
        await write_while_down(bot, telegram, "my secret", "two")
        assert not bot.rows("SELECT 1 FROM inbox WHERE payload LIKE '%secret%'")
        await ask(telegram, OWNER, "/forget secret --yes")
        model.main = words_of
        later(hours=1)
        assert (await texts(telegram, 3))[2:] == ["two"]


async def test_the_button_carries_its_message(start, model):
    bot, model.main = start(), Fail(400)
    [first], [second] = [(await bot.say(text)).choices for text in ("A", "B")]
    model.main = words_of
    assert (await bot.say(first.command)).answer == "A"
    assert (await bot.say("/retry")).answer == "B"
    calls = len(model.calls())
    assert (await bot.say(second.command)).answer == "B" and len(model.calls()) == calls
    for wrong in ("/retry 3", "/retry 999", "/retry x"):  # the first is an answer
        assert (await bot.say(wrong)).failure


class Panic(BaseException):
    pass


async def test_a_turn_that_dies_in_any_way_says_so(start, model, monkeypatch):
    async def die(*_):
        raise error

    bot = start()
    for where in ("assistant.user.billing.warn_of_caps", "assistant.dispatch.answer"):
        monkeypatch.setattr(where, die)
        for error in (Panic, SystemExit, asyncio.CancelledError):
            assert error.__name__ in (await bot.say("Hello")).failure


async def test_a_slow_answer_is_waited_for_and_a_silent_one_kept(start, model, monkeypatch):
    async def stream(self, model, options, request, usage, on_text):
        for piece in ("", "", "", "", "Slow but steady"):  # it thinks first
            on_text(piece)
            await asyncio.sleep(0.3)
        await asyncio.Event().wait()

    bot = start()
    await bot.say("Hello")
    with monkeypatch.context() as patch:
        patch.setattr(agent, "LIMITS", replace(agent.LIMITS, silence_seconds=1))
        patch.setattr("core.providers.anthropic.AnthropicProvider.stream", stream)
        reply = await bot.runtime.backend.take_turn(Incoming("Go on"), 1)
    assert reply.answer == "Slow but steady" and "unfinished" in reply.remarks and not reply.failure
    assert bot.rows("SELECT text FROM messages ORDER BY id")[-1] == ("Slow but steady",)


@pytest.fixture
def killed(serving, monkeypatch):
    """One life of the bot, which ends when the condition holds, with no chance to record anything."""

    async def killed(condition):
        with monkeypatch.context() as patch:
            patch.setattr(Tries, "end", lambda *_: asyncio.sleep(0))
            async with serving():
                await until(condition)

    return killed


@pytest.mark.parametrize(("text", "deaths"), [("/note Kept for me", 2), ("Kept for me", 3)])
async def test_a_message_that_kills_is_set_aside(serving, killed, telegram, turns, text, deaths):
    turns.script = [asyncio.Event()]
    telegram.write(OWNER, text)
    for death in range(deaths):
        await killed(lambda death=death: len(turns) > death)
    turns.script = [Text("OK")]
    async with serving() as bot:
        assert "set it aside" in (await texts(telegram, 1))[0] and len(turns) == deaths
        assert await ask(telegram, OWNER, "Next") == "OK"
        assert bot.rows("SELECT text FROM messages") == [(text,)]


async def test_a_key_that_telegram_cut_in_two_is_not_archived_with_what_is_set_aside(
    serving, killed, telegram, turns
):
    turns.script = [asyncio.Event()]
    telegram.write(OWNER, "/note ".ljust(4089, "!") + " sk-ant")
    telegram.write(OWNER, "-api03-" + "Ab1" * 30)
    for death in range(2):
        await killed(lambda death=death: len(turns) > death)
    async with serving() as bot:
        assert "set it aside" in (await texts(telegram, 1))[0]
        [(text,)] = bot.rows("SELECT text FROM messages")
        assert text.startswith("/note !") and "Ab1" not in text


async def test_deaths_during_the_start_are_not_counted(serving, killed, telegram, turns, monkeypatch):
    turns.script, loads = [asyncio.Event()], []

    async def load(*_):
        loads.append(1)
        await asyncio.Event().wait()

    telegram.write(OWNER, "/note Innocent")
    await killed(lambda: turns)
    with monkeypatch.context() as patch:
        patch.setattr("memory.search.index.Index.expect", load)
        await killed(lambda: loads or len(turns) > 1)
    turns.script = [Text("OK")]
    async with serving():
        assert await texts(telegram, 1) == ["OK"]


async def test_a_first_try_begins_once_the_start_is_over(serving, telegram, model, monkeypatch):
    loading, loaded = asyncio.Event(), asyncio.Event()

    async def load(*_):
        loading.set()
        await loaded.wait()

    monkeypatch.setattr("memory.search.index.Index.expect", load)
    async with serving() as bot:
        telegram.write(OWNER, "Innocent")
        await until(loading.is_set)
        assert not bot.rows("SELECT 1 FROM inbox WHERE payload LIKE '%began%'")
        loaded.set()
        assert await texts(telegram, 1)


async def test_restarts_are_not_counted(serving, telegram, turns):
    turns.script = [asyncio.Event()]
    telegram.write(OWNER, "/note Innocent")
    for life in range(3):
        async with serving():
            await until(lambda life=life: len(turns) > life)
    turns.script = [Text("OK")]
    async with serving():
        assert await texts(telegram, 1) == ["OK"]


async def test_kills_while_it_waits_for_the_model_are_not_its_fault(
    serving, killed, telegram, model, monkeypatch
):
    telegram.write(OWNER, "Innocent")
    model.main = Say("Too late", delay=30)
    with monkeypatch.context() as patch:
        patch.setattr("memory.spending.ledger.Ledger.settle", lambda *_: asyncio.sleep(0))
        for life in range(3):
            await killed(lambda life=life: len(model.calls()) > life)
    model.main = "In time"
    async with serving():
        assert await texts(telegram, 1) == ["In time"]


async def test_suspects_run_one_at_a_time(serving, killed, telegram, turns):
    turns.script = [asyncio.Event()]
    telegram.write(OWNER, "/note One")
    telegram.write(GUEST, "/note Two")
    await killed(lambda: len(turns) == 2)
    turns.script = [go := asyncio.Event(), Text("OK")]
    async with serving():
        await until(lambda: len(turns) > 2)
        with suppress(AssertionError):
            await until(lambda: len(turns) > 3, seconds=0.3)
        assert len(turns) == 3
        go.set()
        assert sorted(await replies(telegram, 2)) == [(OWNER, "OK"), (GUEST, "OK")]
