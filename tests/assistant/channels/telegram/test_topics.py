"""A reply goes to the topic that its message was written in."""

import asyncio

from core.events import Choice, File, Notice, Text
from tests.assistant.channels.telegram.people import OWNER, press, replies, until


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
    assert topics_of(telegram.sent) == [7, 8, None, 9]


async def test_a_reply_outlives_its_topic(serving, telegram, turns):
    turns.script = [Text("**Late**"), Choice("Undo", "/no")]
    telegram.write(OWNER, "Hello", topic=7)
    telegram.topics.clear()
    async with serving():
        await replies(telegram, 1)
    assert (
        topics_of(telegram.sent) == [None]
        and telegram.sent[0]["entities"]
        and telegram.sent[0]["reply_markup"]
    )
