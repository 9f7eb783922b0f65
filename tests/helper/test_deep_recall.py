"""The `recall` tool: the helper picks from a net, and code quotes the picks."""

import json
import re
import zlib
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from core import tokens
from helper import recall
from helper.recall import DeepRecall
from memory.archive.imports import ImportedMessage
from memory.facts import NewFact
from memory.mining import Mined
from memory.search.encoder import Encoder
from memory.search.terms import stems
from tests.harness import using

START = datetime(2026, 1, 1, 12, tzinfo=UTC)
WALKS = [f"Walk {n}: I went along the river and thought about the garden for a long time" for n in range(150)]
KAYAK, PADDLE = "We bought a red kayak.\nIt was dear.", "The paddle broke on the first trip"


@pytest.fixture(autouse=True)
def by_words(monkeypatch):
    """Embedding takes no time, and texts are alike only by their words."""

    def encode(self, text):
        vector = np.full(self.size, 0.001, np.float32)
        vector[[zlib.crc32(stem.encode()) % self.size for stem in stems(text)]] = 1
        return vector / np.linalg.norm(vector)

    monkeypatch.setattr(Encoder, "load", lambda self: None)
    monkeypatch.setattr(Encoder, "encode", encode)
    monkeypatch.setattr("memory.search.engine._neutral_vectors", lambda _: {"en": 0, "ru": 0})


async def filled(bot, texts=(*WALKS[:50], KAYAK, *WALKS[50:], PADDLE)):
    await bot.memory.imports.add(
        [ImportedMessage("chat", START + timedelta(n), "user", "", text) for n, text in enumerate(texts)]
    )
    await bot.memory.index.catch_up("message")
    return bot


@pytest.fixture
async def bot(start, model):
    model.main = using("recall", query="Which kayak did we buy?")
    return await filled(start())


def picking(*words, **more):
    def respond(call):
        picks = [int(n) for word in words for n in re.findall(rf"(?m)^#(\d+) .*{word}", call.last_user)]
        return json.dumps({"picks": picks, **more})

    return respond


async def deep(bot, budget, question="Which kayak did we buy?"):
    _, helper = await bot.user.open_models()
    return await DeepRecall(bot.memory.recall, helper, date(2026, 12, 1)).search(question, budget)


async def test_only_the_picks_come_back_whole_dated_and_in_order(bot, model):
    model.recall = picking("paddle", "kayak")
    assert (await bot.say("Tell me of the boat")).answer == (
        f"<recalled>\n2026-02-20\nUser: {KAYAK}\n2026-06-01\nUser: {PADDLE}\n</recalled>"
    )
    (call,) = model.calls("recall")
    assert "Tell me of the boat" in call.last_user and "red kayak. It was dear." in call.last_user
    assert bot.rows("SELECT count(*) FROM calls WHERE purpose = 'recall'") == [(1,)]


@pytest.mark.parametrize("budget", [5, 40, 100, 400])
async def test_it_says_when_there_were_more_than_fit(bot, model, budget):
    model.recall = picking("Walk")
    found = await deep(bot, budget)
    assert tokens.count(found.text) <= budget
    assert budget < 40 or f"[{len(WALKS) - len(found.messages)} more did not fit" in found.text


def twice(first, second):
    return lambda call: (first if "search once more" in call.system else second)(call)


async def test_the_helper_may_search_once_more(bot, model, monkeypatch):
    monkeypatch.setattr(recall, "NET", 500)
    again = {"search": ["river"], "days": "2026-04-01..2026-04-10"}
    model.recall = twice(picking("kayak", **again), picking("Walk 92:", **again))
    found = await deep(bot, 100)
    first, second = model.calls("recall")
    assert WALKS[92] not in first.last_user and "kayak. It" in second.last_user
    assert found.text == f"2026-02-20\nUser: {KAYAK}\n2026-04-04\nUser: {WALKS[92]}"


async def test_the_first_picks_stand_if_the_second_reply_is_useless(bot, model, monkeypatch):
    monkeypatch.setattr(recall, "NET", 500)
    model.recall = twice(picking("kayak", search="river"), lambda call: "?")
    assert (await deep(bot, 100)).text == f"2026-02-20\nUser: {KAYAK}" and len(model.calls("recall")) == 2


@pytest.mark.parametrize("reply", ["It was red.", '{"picks": [9999, -1, true, null]}', '{"picks": 3}', " "])
async def test_plain_ranking_answers_when_the_helper_fails(bot, model, reply):
    model.recall = reply
    said = await bot.say("Tell me of the boat")
    assert KAYAK in said.answer and "by search alone" in said.notices[0]


async def test_no_picks_still_show_the_closest(bot, model):
    model.recall = '{"picks": []}'
    found = await deep(bot, 1000)
    assert KAYAK in found.text and "No message seems" in found.text and tokens.count(found.text) <= 250


async def test_a_short_history_needs_no_pick(start, model):
    assert KAYAK in (await deep(await filled(start(), [KAYAK, PADDLE]), 1000)).text
    assert not model.calls("recall")


async def test_a_helper_with_a_small_budget_gets_a_smaller_net(start, model):
    model.recall = picking("kayak")
    found = await deep(await filled(start(ZAPISKI_HELPER_TOKENS="4000")), 200)
    assert found.text == f"2026-02-20\nUser: {KAYAK}" and tokens.count(model.calls("recall")[0].text) < 2500


async def test_the_cap_holds(start, model):
    found = await deep(await filled(start(ZAPISKI_DAILY_CAP="0.0001")), 200)
    assert KAYAK in found.text and not model.calls("recall")


async def test_facts_come_too_and_outside_text_is_marked(bot, model):
    model.recall = picking("paddle")
    source = await bot.memory.archive.begin_turn("Ours is a tandem")
    await bot.memory.mining.record(
        [source.id], Mined([NewFact("", "Owns a kayak", False, source.id, START.date())])
    )
    await bot.memory.index.catch_up("fact")
    found = await deep(bot, 200, "kayak")
    assert found.text.startswith("Fact: Owns a kayak") and PADDLE in found.text and found.outside


async def test_a_private_chat_leaves_nothing(bot, model):
    model.recall = picking("kayak")
    await bot.say("/private on")
    before = bot.rows("SELECT count(*) FROM messages")
    assert KAYAK in (await bot.say("Tell me of the boat")).answer
    assert bot.rows("SELECT count(*) FROM messages") == before
