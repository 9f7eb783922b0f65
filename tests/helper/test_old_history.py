"""Old history is mined at half price when nobody waits for it."""

from datetime import UTC, datetime

import pytest

from core.messages import Usage
from memory.archive.imports import ImportedMessage
from tests.assistant.channels.telegram.people import until
from tests.harness import Script, claiming
from tests.standins import Anthropic, Fail, OpenAI
from tests.standins.anthropic_batches import AnthropicWithBatches

HOMES = ("Omsk", "Perm")


@pytest.fixture
def api():
    with AnthropicWithBatches() as server:
        yield server
    assert server.refused == []


def moving(call):
    home = next((home for home in HOMES if f"moved to {home}" in call.last_user), None)
    return claiming(f"Lives in {home}", replaces=[1])(call) if home else "{}"


@pytest.fixture
def serving(start, model, monkeypatch):
    """Starts the product as `serve` does, with two imported messages that are mined in a call each."""
    monkeypatch.setattr("helper.extraction.old_history.POLL_SECONDS", 0.02)
    monkeypatch.setattr("helper.extraction.old_history.BATCH_MESSAGES", 1)
    model.facts = moving

    async def serving(unattended=True, **overrides):
        bot = start(**overrides)
        if unattended:
            bot.runtime.leave_unattended()
        records = [
            ImportedMessage(
                chat="old",
                time=datetime(2020 + n, 5, 1, tzinfo=UTC),
                role="user",
                speaker="",
                text=f"I moved to {home}",
            )
            for n, home in enumerate(HOMES)
        ]
        await bot.memory.imports.add(records, user_named=False)
        await bot.memory.imports.allow_mining()
        bot.user.reflecting.start()
        return bot

    return serving


async def homes(bot):
    for worker in (bot.user.reflecting, bot.user.old_history, bot.user.reflecting):
        assert await worker.wait(seconds=60)
    return [fact.text for fact in await bot.memory.facts.current()]


def share_paid(bot):
    """For each call that cost anything, its part of the list price."""
    price = bot.runtime.models.helper.price
    rows = bot.rows("SELECT cost, input, output FROM calls WHERE purpose = 'facts' AND cost > 0 ORDER BY id")
    return [round(cost / price.of(Usage(input=sent, output=written)), 6) for cost, sent, written in rows]


async def test_batches_cost_half_see_earlier_facts_and_are_deleted(serving, api):
    bot = await serving()
    assert await homes(bot) == ["Lives in Perm"]
    assert share_paid(bot) == [0.5, 0.5] and api.calls == [] and api.batches == {}
    assert api.batched[0].body["output_config"].keys() == {"effort", "format"}


@pytest.mark.parametrize(("unattended", "shares"), [(True, [0.5, 0.5]), (False, [0.5, 1])])
async def test_a_restart_does_not_pay_twice(serving, api, unattended, shares):
    api.working = False
    bot = await serving()
    await until(lambda: api.batches)
    await bot.stop()
    api.working = True
    bot = await serving(unattended)
    assert await homes(bot) == ["Lives in Perm"] and share_paid(bot) == shares and api.batches == {}


async def test_new_messages_do_not_wait_for_a_batch(serving, api, model):
    api.working = False
    bot = await serving()
    await until(lambda: api.batches)
    model.facts = claiming("Likes tea")
    await bot.say("I like green tea very much")
    assert [fact.text for fact in await bot.memory.facts.current()] == ["Likes tea"]
    assert "Omsk" not in model.calls("facts")[0].last_user


async def test_forgetting_withdraws_the_batch(serving, api):
    api.working = False
    bot = await serving()
    [first] = await until(lambda: list(api.batches))
    await bot.say("/forget --yes Omsk")
    await until(lambda: first not in api.batches)
    api.working = True
    assert await homes(bot) == ["Lives in Perm"] and share_paid(bot) == [0.5]
    assert "Omsk" not in api.batched[0].last_user and api.batches == {}


async def test_forgetting_in_a_terminal_cancels_the_batch_that_serve_left(serving, start, api):
    api.working = False
    bot = await serving()
    [batch] = await until(lambda: list(api.batches.values()))
    await bot.stop()
    await start().say("/forget --yes Omsk")
    assert batch["status"] == "canceling"


async def test_a_batch_is_within_the_caps(serving, api):
    bot = await serving(ZAPISKI_DAILY_CAP="0.00001")
    assert await homes(bot) == [] and api.batches == {} and "cap" in str(bot.user.old_history.problem)


async def test_a_part_that_fails_in_a_batch_is_mined_the_ordinary_way(serving, api, model):
    model.facts = lambda call: moving(call) if call.body.get("stream") else Fail(500)
    bot = await serving()
    assert await homes(bot) and await bot.memory.mining.count_waiting() == 0
    assert set(share_paid(bot)) == {1} and api.batches == {}


async def test_a_server_without_batches_gets_ordinary_calls(serving):
    with Anthropic() as gateway:
        Script(gateway).facts = moving
        bot = await serving(ANTHROPIC_BASE_URL=gateway.url)
        assert await homes(bot) and share_paid(bot) == [1]
    assert gateway.refused == ["Not found: /v1/messages/batches"]


async def test_someone_who_waits_gets_ordinary_calls(serving, api):
    bot = await serving(unattended=False)
    assert await homes(bot) and share_paid(bot) == [1] and api.batched == []


@pytest.mark.parametrize(("full", "share"), [(False, 0.5), (True, 1)])
async def test_openai_is_asked_for_flex_and_billed_by_the_tier_that_served(serving, full, share):
    with OpenAI() as server:
        busy = Fail(429, "resource_unavailable")
        Script(server).facts = lambda call: busy if full and "service_tier" in call.body else moving(call)
        bot = await serving(ANTHROPIC_API_KEY="", OPENAI_API_KEY=server.key, OPENAI_BASE_URL=server.url)
        assert await homes(bot) == ["Lives in Perm"] and share_paid(bot) == [share] * 2
    assert server.refused == []
