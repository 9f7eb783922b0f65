import asyncio

import pytest

from assistant.user import incoming
from core.events import Text
from tests.assistant.channels.telegram.people import GUEST, OWNER, ask, texts


def test_the_rate_goes_by_when_messages_were_sent():
    rate = incoming.MessageRate()
    for n in range(1000):  # a day's backlog
        rate.check(f"old{n}", n * 60, 0)
    for n in [*range(incoming.MOST_A_MINUTE)] * 2:
        rate.check(str(n), 100_000, 0)
    with pytest.raises(incoming.TooManyMessages, match="in a minute"):
        rate.check("late", 100_059, 0)
    rate.check("later", 100_060, 0)


@pytest.mark.parametrize(
    ("limit", "words"), [("MOST_A_MINUTE", "in a minute"), ("MOST_WAITING", "waiting already")]
)
async def test_a_flood_is_refused_at_once_and_once(serving, telegram, turns, monkeypatch, limit, words):
    monkeypatch.setattr(incoming, limit, 3)
    turns.script = [go := asyncio.Event(), Text("OK")]
    for n in range(6):
        telegram.write(OWNER, f"n{n}")
    async with serving():
        assert words in (await texts(telegram, 1))[0]
        go.set()
        assert (await texts(telegram, 2))[1:] == ["OK"] and turns[0].text.split() == ["n0", "n1", "n2"]
        assert await ask(telegram, GUEST, "Hi") == "OK"


async def test_a_message_that_is_too_long_reaches_no_model_or_store(start, serving, model):
    bot = start()
    assert "at most 4,000,000" in (await bot.say("a" * (incoming.LONGEST_MESSAGE + 1))).failure
    assert not model.calls() and not bot.rows("SELECT 1 FROM messages")
