"""The token counts of benchmarks/cost, on text of our own. Times are measured only there."""

import asyncio
import random
from datetime import UTC, datetime, timedelta
from itertools import islice

import numpy as np
import pytest
import sqlalchemy as sa

from assistant.background.scheduler import Scheduler
from benchmarks.cost import chats, rhythm
from benchmarks.cost.provider import provider
from core import tokens
from memory.archive.imports import ImportedMessage
from memory.search.encoder import Encoder

WHO = ["I", "My sister", "Our neighbour", "The new manager", "My old teacher", "A friend from school"]
DID = ["painted", "sold", "repaired", "asked about", "forgot", "argued over", "photographed", "borrowed"]
WHAT = ["the boat", "my bicycle", "a piano", "the garden fence", "our tent", "the old clock", "a ladder"]
WHEN = ["before breakfast", "in the rain", "after work", "at the market", "with great care", "once again"]
dice = random.Random(0)
TALK = " ".join(" ".join(map(dice.choice, (WHO, DID, WHAT, WHEN))) + "." for _ in range(3000))


@pytest.fixture
def billing(monkeypatch, request):
    """All texts look alike to search here, so recall seldom fires, and embedding takes no time."""
    monkeypatch.setattr(Encoder, "load", lambda self: None)
    monkeypatch.setattr(Encoder, "average", lambda self, texts: np.zeros(self.size, np.float32))
    monkeypatch.setattr(Encoder, "encode", lambda self, text: np.ones(self.size, np.float32))
    monkeypatch.setattr("memory.search.engine._neutral_vectors", lambda _: {"en": 0, "ru": 0})
    with provider(getattr(request, "param", "anthropic")) as api:
        yield api


async def test_the_fixed_prompt_with_every_integration_on(billing, tmp_path):
    assert 500 < await chats.fixed_prompt(billing, tmp_path) <= 1200


async def test_the_bill_with_a_warm_cache(billing, tmp_path):
    chat = chats.chat_of(TALK, TALK[len(TALK) // 4 :], 40)  # through one eviction
    bill = await chats.chat_bill(billing, tmp_path, chat, chats.in_sittings(len(chat), 1))
    assert bill.plain_tokens <= 31_000 and 0 < bill.upkeep_share <= 0.1, bill


@pytest.mark.parametrize(
    ("billing", "most"), [("anthropic", 47_000), ("openai", 49_000)], indirect=["billing"]
)
async def test_the_bill_at_a_messengers_rhythm(billing, tmp_path, most):
    chat = chats.chat_of(TALK, TALK[len(TALK) // 4 :], 30, rhythm.SIZES)
    bill = await chats.chat_bill(billing, tmp_path, chat, rhythm.pauses(rhythm.TURNS)[: len(chat)])
    assert bill.plain_tokens <= most and bill.history_share > 0.4 and 0 < bill.upkeep_share <= 0.1, bill


async def test_a_greeting_on_the_day_after_three_journal_questions(billing, tmp_path):
    entries, answer = list(islice(chats.messages(TALK, 500), 12)), next(chats.messages(TALK, 300))
    soon, later = await chats.greeting_after_journal(billing, tmp_path, entries, answer)
    assert later < 2500 < 5000 < soon


async def test_a_question_over_a_long_journal(billing, tmp_path):
    entries = chats.journal_entries(TALK)
    main, helper = await chats.journal_question(billing, tmp_path, entries)
    assert main < 10_800 and helper > sum(map(tokens.count, entries)) >= 200_000


async def test_twelve_idle_days_call_no_model(start, api, model, time_machine):
    bot, model.main = start(), TALK[:1000]
    for hour in range(9):
        time_machine(f"2026-03-01T0{hour}:00Z")
        await bot.say("Go on")
    assert model.calls("summary")
    calls, scheduler = len(api.calls), Scheduler(bot.runtime.backend)
    for day in range(1, 13):
        time_machine(str(datetime(2026, 3, 1, 15, tzinfo=UTC) + timedelta(days=day)))
        bot.user.resume_work()
        assert await scheduler.tick()
        await asyncio.gather(bot.user.finish_work(), *scheduler.writing.values())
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
