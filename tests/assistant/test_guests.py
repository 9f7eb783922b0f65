"""A guest is told nothing of the owner's spending, settings or folders."""

import re
import string
from contextvars import Context

import pytest

from core.errors import DatabaseUnavailable, Problem
from core.texts import catalogue, for_guest
from memory.accounts.users import link_accounts

GUEST = 2


@pytest.fixture
def shared(start):
    def shared(**settings):
        bot = start(ZAPISKI_TELEGRAM_USERS="41,42", **settings)
        link_accounts(bot.runtime.database, "telegram", ["41", "42"])
        return bot

    return shared


@pytest.mark.parametrize("cap", ["ZAPISKI_DAILY_CAP", "ZAPISKI_MONTHLY_CAP"])
async def test_a_shared_cap_shows_its_figures_to_the_owner_alone(shared, model, cap):
    bot = shared(**{cap: "0.2"})
    await bot.user.ledger.reserve("model", "chat", 0.19)
    told = await bot.say("Hello", GUEST)
    assert "ask the owner" in told.failure and not re.search(r"\d|ZAPISKI", str(told))
    assert "($0.19 spent)" in (own := (await bot.say("Hello")).failure) and cap in own


async def test_a_mistake_in_the_set_up_is_named_to_the_owner_alone(shared, model, api):
    bot = shared(ANTHROPIC_API_KEY="sk-ant-wrong")
    assert "ANTHROPIC_API_KEY" in (await bot.say("Hello")).failure
    assert (await bot.say("Hello", GUEST)).failure.endswith("please ask the owner.")
    api.refused.clear()


async def test_no_reply_names_a_folder_or_a_setting(shared, model, tmp_path):
    bot = shared()
    for text in ("Hello", "/books", "/mcp", "/web", "/cost", "/trace", "/myjournal", "/journal", "/help"):
        told = str(await bot.say(text, GUEST))
        assert told and str(tmp_path) not in told and "ZAPISKI_" not in told and "`zapiski" not in told, text


def fields(text):
    return {name for _, name, _, _ in string.Formatter().parse(text) if name}


def test_a_guests_wording_fits_the_sentence_that_it_replaces():
    for key, wordings in catalogue().items():
        if key.startswith("guest_"):
            assert fields(wordings["en"]) <= fields(catalogue()[key.removeprefix("guest_")]["en"]), key


def test_a_reason_inside_a_sentence_is_kept_from_a_guest_but_not_from_the_log():
    context = Context()
    context.run(for_guest.set, True)
    problem = Problem(
        "recall_off", reason=DatabaseUnavailable("database_failed", address="db.internal", reason="gone")
    )
    assert "db.internal" not in context.run(problem.say, "ru") + context.run(str, problem)
    assert "db.internal" in context.run(problem.for_log)
