"""What is sent goes to the topic that asked for it."""

import asyncio

from assistant.background.scheduler import Scheduler
from core.events import Choice, File, Notice, Text
from tests.assistant.channels.telegram.people import OWNER, ask, press, replies, until
from tests.standins import Fail


def topics_of(requests):
    return [request["topic"] for request in requests]


async def test_the_draft_the_reply_and_its_buttons_stay_in_the_topic(serving, telegram, turns, tmp_path):
    (tmp_path / "a.txt").write_text("A file.")
    turns.script = [Notice("Heard: hello"), go := asyncio.Event(), Text("Hi"), Choice("Undo", "/no")]
    turns.script += [File(str(tmp_path / "a.txt"))]
    async with serving():
        telegram.write(OWNER, topic=7, voice=telegram.upload(b"v", duration=1))
        await until(lambda: telegram.drafts and telegram.action_topics)
        turns.script = [Text("Undone")]
        go.set()
        await replies(telegram, 3)
        press(telegram, OWNER, telegram.sent[-1])
        await replies(telegram, 4)
    assert {*topics_of(telegram.sent + telegram.drafts), *telegram.action_topics} == {7}


async def test_messages_in_different_topics_are_answered_apart(serving, telegram, turns):
    for topic in (7, 8, None):
        telegram.write(OWNER, "Hello", topic=topic)
    telegram.write(OWNER, "/private on", topic=9)
    async with serving():
        await replies(telegram, 4)
    assert topics_of(telegram.sent) == [each.topic for each in turns] == [7, 8, None, 9]
    assert [(each.text, each.attached) for each in turns[:3]] == [("Hello", ())] * 3


async def test_a_reminder_arrives_in_its_topic_or_else_in_the_main_chat(serving, telegram, time_machine):
    time_machine("2026-01-14T12:00+07:00")
    async with serving() as bot:
        await ask(telegram, OWNER, "/remind at 12:10 tea", topic=7)
        await ask(telegram, OWNER, "/remind at 12:11 coffee", topic=8)
        await bot.say("I keep a blue kayak")
        await bot.say("/forget kayak")
        assert await bot.memory.confirmations.just_asked()
        telegram.delete_topic(OWNER, 8)
        time_machine("2026-01-14T12:11+07:00")
        await Scheduler(bot.runtime.backend).tick()
        *_, (_, tea), (_, coffee) = await replies(telegram, 4)
        assert not await bot.memory.confirmations.just_asked()  # an "ok" to the coffee erases nothing
    assert "tea" in tea and "coffee" in coffee and topics_of(telegram.sent) == [7, 8, 7, None]


async def test_each_topic_is_told_once_of_an_outage_and_stops_its_own_wait(
    serving, telegram, model, monkeypatch
):
    model.main = Fail(529)
    async with serving() as bot:
        assert "I keep trying" in await ask(telegram, OWNER, "The audit waits", topic=7)
        assert "after them" in await ask(telegram, OWNER, "The garden waits", topic=8)
        telegram.write(OWNER, "And the hedge", topic=8)
        await ask(telegram, OWNER, "/stop", topic=7)
        model.main = "OK"
        monkeypatch.setattr("assistant.user.outages.FIRST_PAUSE", 0)
        await replies(telegram, 5)
        await until(lambda: not bot.rows("SELECT id FROM inbox WHERE payload IS NOT NULL"))
    assert topics_of(telegram.sent) == [7, 8, 7, 8, 8] and "audit" not in model.last.text


async def test_a_reply_outlives_its_topic(serving, telegram, turns):
    turns.script = [Text("**Late**"), Choice("Undo", "/no")]
    telegram.write(OWNER, "Hello", topic=7)
    telegram.delete_topic(OWNER, 7)
    async with serving():
        await replies(telegram, 1)
    assert (
        topics_of(telegram.sent) == [None]
        and telegram.sent[0]["entities"]
        and telegram.sent[0]["reply_markup"]
    )
