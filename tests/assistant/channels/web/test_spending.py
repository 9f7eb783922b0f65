"""Spending by the user's days, and the traces of turns that went wrong."""

import asyncio
import json

import pytest

from core.errors import CapReached
from core.trace import Step
from tests.assistant.channels.web.site import GUEST, words
from tests.harness import in_order, using
from tests.standins import Fail, Say

MAIN = "anthropic:claude-opus-5-5"


def table(page):
    return [[words(cell) for cell in row] for row in page.xpath("//tr[td]")]


async def latest_trace(browser):
    """Its line in the list of turns, and its page."""
    link = (await browser.open("/spending")).xpath("//a[contains(@href, '/traces/')]")[0]
    return words(link), await browser.open(link.get("href"))


def failed_steps(page):
    return [
        (words(s.xpath(".//b")[0]), words(s.xpath("span")[0])) for s in page.xpath("//li[@class='failed']")
    ]


async def test_spending_goes_by_local_days_and_is_ones_own(site, time_machine):
    ledger = site.bot.user.ledger
    for moment, purpose, cost in (
        ("01T16:59", "chat", 1),
        ("01T17:01", "chat", 2),
        ("02T01:00", "facts", 1.5),
    ):
        time_machine(f"2025-03-{moment}Z")  # Novosibirsk's midnight is 17:00 UTC
        await ledger.reserve("model", purpose, cost)
    page = await (await site.sign_in()).open("/spending")
    assert [words(total) for total in page.xpath("//strong")] == ["$3.50", "$4.50"]
    assert table(page) == [
        ["2 Mar", "$3.50"],
        ["1 Mar", "$1.00"],
        ["chat", "2", "$3.00"],
        ["facts", "1", "$1.50"],
    ]
    assert "server's days" not in words(page)
    theirs = await (await site.sign_in(GUEST)).read("/spending")
    assert "Your daily cap: $0.00" in theirs and "all users" not in theirs


async def test_days_and_months_are_the_users_across_a_change_of_clocks(site, time_machine):
    bot = site.bot
    await bot.say("/timezone New York")
    # 1 November has 25 hours there, from 04:00 to 05:00 UTC.
    for moment, cost in (("01T03:59", 1), ("01T04:01", 0.5), ("02T04:59", 1.5), ("02T05:01", 1.25)):
        time_machine(f"2026-11-{moment}Z")
        await bot.user.ledger.reserve("model", "chat", cost)
    page = await (await site.sign_in()).open("/spending")
    assert [words(total) for total in page.xpath("//strong")] == ["$1.25", "$3.25"]
    assert table(page)[:3] == [["2 Nov", "$1.25"], ["1 Nov", "$2.00"], ["31 Oct", "$1.00"]]
    said = str(await bot.say("/cost"))
    assert "Today: $1.25" in said and "This month: $3.25" in said
    for text in (said, words(page)):
        assert "Daily cap for all users: $2.75" in text and "which begin at 12:00 your time" in text


async def test_changing_ones_zone_resets_no_cap(site, time_machine):
    ledger = site.bot.runtime.user(GUEST).ledger
    time_machine("2026-03-10T09:00Z")
    await ledger.reserve("model", "chat", 2)
    time_machine("2026-03-10T11:00Z")
    await site.bot.say("/timezone UTC+14", GUEST)
    assert "Today: $0.00" in str(await site.bot.say("/cost", GUEST))
    with pytest.raises(CapReached):
        await ledger.reserve("model", "chat", 0.01)
    refused = await site.bot.say("Hello", GUEST)
    assert "daily cap" in refused.failure and "begin at 07:00 your time" in refused.remarks


async def test_an_answer_leads_to_its_trace_in_the_users_language(browser):
    await browser.say("Привет, как дела?")
    page = await browser.open((await browser.open("/")).xpath("//a[contains(., 'Ход ответа')]/@href")[0])
    last = words(page.xpath("//ol/li")[-1])
    assert page.get("lang") == "ru" and "Привет, как дела?" in words(page)
    assert "claude-opus" in last and "на входе" in last and not page.xpath("//*[contains(@class, 'fail')]")


async def test_a_failed_turn_is_marked_with_its_step_and_a_cause_that_quotes_nobody(site, browser, model):
    model.main = in_order(Say(calls=[("recall", {"query": "heron"})]), Fail(404, message="Zebulon is odd"))
    assert "Zebulon" in (await site.bot.say("Hello")).failure
    line, page = await latest_trace(browser)
    cause = "Anthropic does not know the model claude-opus-5-5: check its name and the base URL."
    for text in (line, words(page), str(await site.bot.say("/trace"))):
        assert f"Failed at step 3, {MAIN}. {cause}" in text and "It said" not in text
    assert failed_steps(page) == [(MAIN, f"The turn ended here. {cause}")]
    await site.bot.say("/language ru")
    assert "Сбой на шаге 3" in (await latest_trace(browser))[0]

    await site.bot.say("Hello", GUEST)
    line, page = await latest_trace(await site.sign_in(GUEST))
    for text in (line, words(page), str(await site.bot.say("/trace", GUEST))):
        assert "please ask the owner" in text and "base URL" not in text
    assert "Zebulon" not in str(site.bot.rows("SELECT steps FROM traces"))


async def test_a_turn_that_failed_before_any_call_has_a_trace_and_a_refused_command_has_none(site, browser):
    await site.bot.user.ledger.reserve("model", "chat", 5)
    await site.bot.say("Hello")
    await site.bot.say("/timezone Nowhereland")
    line, page = await latest_trace(browser)
    for text in (line, words(page), str(await site.bot.say("/trace"))):
        assert "Failed before any call to a model. The next call would pass the daily cap of $5" in text


async def test_a_step_that_failed_is_marked_in_a_turn_that_went_on(site, browser, model):
    model.main, model.errand = using("ask_helper", task="Look"), Fail(400, message="Zebulon")
    assert (await site.bot.say("Hello")).answer
    line, page = await latest_trace(browser)
    assert "A step failed, and the turn went on" in line and "Failed at" not in words(page)
    assert [name for name, _ in failed_steps(page)] == ["ask_helper", "anthropic:claude-haiku-5-5"]
    assert str(await site.bot.say("/trace")).count("✗ Anthropic refused the request") == 2

    model.main = using("recall", nonsense=1)
    await site.bot.say("Hello again")
    assert failed_steps((await latest_trace(browser))[1]) == [
        ("recall", "Failed. The tool answered with an error.")
    ]


async def test_a_stopped_turn_is_marked(site, browser, model):
    asked, loop = asyncio.Event(), asyncio.get_running_loop()
    model.main = using("ask_helper", task="Look")
    model.errand = lambda call: (loop.call_soon_threadsafe(asked.set), Say("Late", delay=60))[1]
    turn = await browser.begin("Hello")
    await asked.wait()
    await browser.post(f"/turns/{turn}/stop")
    await browser.frames(turn)
    assert "Stopped at step 3, anthropic:claude-haiku-5-5." in (await latest_trace(browser))[0]


async def test_a_trace_from_before_causes_were_kept_opens(site, browser):
    step = {k: v for k, v in vars(Step("recall", seconds=1)).items() if k not in ("cause", "fatal")}
    await site.bot.memory.traces.add(0, [Step("other")])
    with site.bot.runtime.database.transaction(write=True) as connection:
        connection.exec_driver_sql("UPDATE traces SET steps = ?", (json.dumps([step]),))
    assert "1. recall" in words((await latest_trace(browser))[1])


async def test_spending_and_a_declined_zone_on_mysql(serve, model, mysql_url):
    site = await serve(ZAPISKI_DATABASE_URL=mysql_url)
    await site.bot.user.ledger.reserve("model", "chat", 5)
    await site.bot.say("/timezone --keep Europe/Lisbon")
    await site.bot.say("Hello")
    browser = await site.sign_in()
    page = await browser.open("/spending")
    assert table(page)[0][1] == "$5.00" and "Failed before any call" in words(page)
    assert (await browser.get("/zone?name=Europe/Lisbon")).status_code == 204
