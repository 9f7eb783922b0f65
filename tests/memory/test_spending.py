"""The bill, the caps and the trace."""

import logging
from datetime import date, timedelta

import pytest

from assistant.background.scheduler import Scheduler
from core.prices import find_price, load_prices
from memory.accounts.users import link_accounts
from tests.harness import files_holding, using
from tests.standins import Fail, Say


async def test_the_bill_shows_the_turn_the_day_and_the_month_by_purpose(start, model, time_machine):
    bot = start(ZAPISKI_CURRENCY="RUB 100,0")
    time_machine("2026-03-09T12:00+07:00")
    await bot.say("Good morning to you")
    time_machine("2026-03-10T12:00+07:00")
    await bot.say("/helper look it up")
    costs = bot.rows("SELECT purpose, cost FROM calls ORDER BY id")
    turn = costs[[purpose for purpose, _ in costs].index("helper") :]
    lines = str(await bot.say("/cost")).splitlines()

    def amount(label):
        return float(next(line for line in lines if line.startswith(label)).split()[-2])

    assert amount("Last turn") == pytest.approx(100 * sum(c for p, c in turn if p != "facts"), abs=0.005)
    assert amount("Today") == pytest.approx(100 * sum(cost for _, cost in turn), abs=0.005)
    assert amount("This month") == pytest.approx(100 * sum(cost for _, cost in costs), abs=0.005)
    assert amount("  helper") > 0 and amount("  facts") > 0 and lines[-1].endswith("of 5,000.00 RUB.")


async def test_the_trace_lists_calls_and_tools_in_order(start, model, tmp_path):
    model.main, model.errand = using("ask_helper", task="Find Zebulon"), using("search_memory", query="heron")
    bot = start()
    await bot.say("Who was that man?")
    steps = [line.split(" s ", 1)[1] for line in str(await bot.say("/trace")).splitlines()[1:]]
    main, helper = "anthropic:claude-opus-5-5", "anthropic:claude-haiku-5-5"
    assert [step.split()[0] for step in steps] == [main, "ask_helper", helper, "search_memory", helper, main]
    assert '{"task": "Find Zebulon"}' in steps[1] and f"{model.last.tokens:,} tokens in" in steps[-1]
    assert (await bot.say("/trace 2")).failure
    await bot.say("/forget --yes Zebulon")
    await bot.say("/private")
    await bot.say("Who was that man?")
    assert (await bot.say("/trace")).failure and not files_holding(tmp_path / "home", "Zebulon")


async def test_a_guest_is_warned_once_then_stopped_and_the_owner_is_not(start, model):
    bot = start(ZAPISKI_USER_DAILY_CAP="1")
    guest = link_accounts(bot.runtime.database, "telegram", ["1", "2"])["2"]
    ledger = bot.runtime.user(guest).ledger
    assert not (await bot.say("Hello there", guest)).notices
    await ledger.reserve("model", "chat", 0.8)
    assert "Your daily cap: $0.8" in (await bot.say("Hello again", guest)).notices[0]
    assert not (await bot.say("And again", guest)).notices
    await ledger.reserve("model", "chat", 0.99 - (await ledger.spent())[0])
    assert "your daily cap of $1 " in (await bot.say("I saw a grey heron", guest)).failure
    assert "grey heron" in str(await bot.say("/search heron", guest))
    assert "all users" not in str(await bot.say("/cost", guest))
    assert (await bot.say("Hello")).answer == "OK"


async def test_logs_hold_no_message_text_and_no_key(start, model, api, caplog):
    for package in ("assistant", "helper", "tools", "memory", "core"):
        caplog.set_level(logging.DEBUG, package)
    model.main, model.facts = using("ask_helper", task="Zebulon"), "Zebulon is not JSON"
    await start().say("Zebulon is my secret")
    assert caplog.text and "Zebulon" not in caplog.text and api.key not in caplog.text


async def test_a_providers_refusal_is_logged_without_what_it_quotes(start, model, caplog):
    model.facts = Fail(400, message="Cannot process: Zebulon is my secret")
    await start().say("Zebulon is my secret")
    assert "Anthropic" in caplog.text and "Zebulon" not in caplog.text


async def test_the_owner_is_warned_of_what_a_guest_spends_and_the_guest_is_not(start, model, time_machine):
    time_machine("2026-03-10T12:00Z")
    bot = start(ZAPISKI_USER_DAILY_CAP="100", ZAPISKI_LANGUAGE="en")
    scheduler = Scheduler(bot.runtime.backend)
    guest = bot.runtime.user(link_accounts(bot.runtime.database, "telegram", ["1", "2"])["2"])
    await guest.ledger.reserve("model", "facts", 4.2)
    assert not (await bot.say("Hello there", guest.ledger.user)).notices
    for minute in (2, 4):
        time_machine(f"2026-03-10T12:0{minute}Z")
        assert await scheduler.tick()
    [[warning]] = await bot.memory.notifications.take()
    assert "$4.2" in warning.text and "$5.00" in warning.text and not await guest.memory.notifications.take()


async def test_at_the_cap_the_parts_under_way_are_finished_and_not_paid_for_again(start, model, tmp_path):
    days = (date.today() - timedelta(days=n) for n in range(1, 301))
    (diary := tmp_path / "diary.txt").write_text(
        "".join(f"{day}\n{f'Walked {day.day} miles. ' * 40}\n\n" for day in days)
    )
    model.read = Say("Notes on a part.", delay=0.3)
    bot = start(ZAPISKI_JOURNAL=str(diary), ZAPISKI_DAILY_CAP="0.005")
    assert "ZAPISKI_DAILY_CAP" in (await bot.say("/journal 365")).failure
    first = [call.text for call in model.calls("read")]
    assert first and bot.rows("SELECT sum(input) FROM calls WHERE purpose = 'journal'") == [
        (sum(call.tokens for call in model.calls("read")),)
    ]
    await bot.stop()
    model.read = "Notes on a part."
    assert (await start(ZAPISKI_JOURNAL=str(diary)).say("/journal 365")).answer
    later = [call.text for call in model.calls("read")][len(first) :]
    assert later and not set(first) & set(later)


@pytest.mark.parametrize(
    "name",
    [
        "anthropic:claude-opus-5-5",
        "Anthropic: claude-opus-5-5 ",
        "anthropic/claude-opus-5-5",
        "claude-opus-5-5",
        "Claude-Opus-5-5",
    ],
)
@pytest.mark.parametrize(
    ("given", "expected"),
    [("input = 12", (12, 15, 0.6)), ("input = 0", (0, 0, 0)), ("input = 8\ncache_read = 1", (8, 10, 1))],
)
def test_a_price_is_overridden_however_its_name_is_typed(tmp_path, name, given, expected):
    (tmp_path / "models.toml").write_text(f'["{name}"]\n{given}\n["My-Model"]\ninput = 1\noutput = 2')
    prices = load_prices(tmp_path / "models.toml")
    price = find_price(prices, "anthropic:claude-opus-5-5")
    assert (price.input, price.cache_write, price.cache_read) == pytest.approx(
        expected
    ) and price.output == 20
    assert find_price(prices, "openai:My-Model").output == 2
