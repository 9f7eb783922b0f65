"""The token counts of benchmarks/cost, on text of our own. Times are measured only there."""

import asyncio
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import sqlalchemy as sa

from assistant.background.scheduler import Scheduler
from benchmarks.cost import chats
from benchmarks.cost.provider import provider
from core import tokens
from helper.extraction import summary as summaries
from memory.archive.imports import ImportedMessage
from memory.search.encoder import Encoder

WHO = ["I", "My sister", "Our neighbour", "The new manager", "My old teacher", "A friend from school"]
DID = ["painted", "sold", "repaired", "asked about", "forgot", "argued over", "photographed", "borrowed"]
WHAT = ["the boat", "my bicycle", "a piano", "the garden fence", "our tent", "the old clock", "a ladder"]
WHEN = ["before breakfast", "in the rain", "after work", "at the market", "with great care", "once again"]
dice = random.Random(0)
TALK = " ".join(" ".join(map(dice.choice, (WHO, DID, WHAT, WHEN))) + "." for _ in range(3000))


@pytest.fixture
def billing(monkeypatch):
    """All texts look alike to search here, so recall fires whenever it can, and embedding takes no time."""
    monkeypatch.setattr(Encoder, "load", lambda self: None)
    monkeypatch.setattr(Encoder, "average", lambda self, texts: np.zeros(self.size, np.float32))
    monkeypatch.setattr(Encoder, "encode", lambda self, text: np.ones(self.size, np.float32))
    monkeypatch.setattr("memory.search.engine._neutral_vectors", lambda _: {"en": 0, "ru": 0})
    with provider() as api:
        yield api


async def test_the_fixed_prompt_with_every_integration_on(billing, tmp_path):
    assert 500 < await chats.fixed_prompt(billing, tmp_path) <= 1500


async def test_the_bill_for_a_hundred_turns(billing, tmp_path):
    bill = await chats.chat_bill(billing, tmp_path, chats.chat_of(TALK, TALK[len(TALK) // 4 :]))
    assert bill.recall_share > 0.6 and bill.plain_tokens <= 114_731 and 0 < bill.upkeep_share <= 0.1


async def test_a_question_over_a_long_journal(billing, tmp_path):
    entries = chats.journal_entries(TALK)
    main, helper = await chats.journal_question(billing, tmp_path, entries)
    assert main < 10_800 and helper > sum(map(tokens.count, entries)) >= 200_000


@pytest.fixture
async def drafted(start, model, time_machine, monkeypatch):
    """A chat of five turns an hour apart, of which the first three have a summary ready."""
    monkeypatch.setattr(summaries, "KEPT_TURNS", 2)
    monkeypatch.setattr(summaries, "DRAFT_TURNS", 3)
    bot = start()
    for hour, word in enumerate(["apple", "brick", "cloud", "drum", "eagle"]):
        time_machine(f"2026-03-01T1{hour}:00Z")
        await bot.say(word)
    assert len(model.calls("summary")) == 1
    return bot


def said(call):
    return [m["content"][-1]["text"].split()[-1] for m in call.body["messages"] if m["role"] == "user"]


async def test_only_a_cold_cache_compacts_and_the_user_waits_for_no_summary(drafted, model, time_machine):
    await drafted.say("flute")
    assert len(said(model.last)) == 6 and "They chatted." not in model.last.system
    time_machine("2026-03-01T20:00Z")
    await drafted.say("grape")
    assert said(model.last) == ["drum", "eagle", "flute", "grape"] and "They chatted." in model.last.system
    [summary] = model.calls("summary")
    assert "cloud" in summary.text and "drum" not in summary.text


async def test_forgetting_takes_the_draft_too(drafted, model, time_machine):
    await drafted.say("/forget --yes brick")
    assert drafted.rows("SELECT * FROM summaries") == []
    time_machine("2026-03-01T20:00Z")
    await drafted.say("grape")
    assert "brick" not in model.last.text and "They chatted." not in model.last.system


async def test_twelve_idle_days_call_no_model(drafted, api, time_machine):
    calls, scheduler = len(api.calls), Scheduler(drafted.runtime.backend)
    for day in range(1, 13):
        time_machine(str(datetime(2026, 3, 1, 15, tzinfo=UTC) + timedelta(days=day)))
        drafted.user.resume_work()
        assert await scheduler.tick()
        await asyncio.gather(drafted.user.finish_work(), *scheduler.writing.values())
    assert len(api.calls) == calls


async def test_a_model_with_no_known_price_is_stopped_by_the_cap(start, api):
    bot = start(ZAPISKI_MAIN_MODEL="anthropic:claude-unheard-of", ZAPISKI_DAILY_CAP="0.001")
    assert "daily cap" in (await bot.say("Hello")).failure and not api.calls


async def test_a_turn_reads_no_more_of_a_large_archive(start, model):
    """Counted in SQLite's own steps, so that a query which walks the whole table shows."""
    bot, steps = start(), []

    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 1)

    async def work_of_a_turn():
        await bot.say("I sold the boat.")
        steps.clear()
        await bot.say("Who bought it?")
        return len(steps)

    sa.event.listen(bot.runtime.database.engine, "checkout", count_steps)
    small, long_ago = await work_of_a_turn(), datetime(2020, 1, 1, tzinfo=UTC)
    await bot.memory.imports.add(
        [ImportedMessage("old", long_ago, "user", "", f"Line {n}") for n in range(5000)]
    )
    with bot.runtime.database.transaction(write=True) as connection:
        connection.exec_driver_sql("UPDATE messages SET indexed = 1")
    large = await work_of_a_turn()
    assert small > 0 and large - small < 5000  # a walk takes several steps for each row
