from datetime import UTC, date, datetime

import pytest
from playwright.async_api import expect

from tests.assistant.channels.web.browser.steps import audit, tab_to
from tests.assistant.channels.web.remembered import chat, noted


async def furnish(bot):
    long = "We talked until late. " * 150 + "Then Kir showed us the old lighthouse. " + "It rained. " * 100
    await chat(bot.memory, ["Are you back?", long, "The lighthouse is older than the town", "Saw a beacon"])
    facts = [
        ("Kirill", "Lives in Tomsk, by the old lighthouse"),
        ("Kirill", "Smokes"),
        ("", "Пьёт " + "чай" * 30),
    ]
    events = [
        ("Went to the old lighthouse with Kirill", date(2021, 3, 1), "day", False, "my brother"),
        ("Ездили всей семьёй на Алтай и две недели жили в палатке у реки", date(2021, 3, 21)),
        ("Had flu", date(2021, 2, 1), "month"),
        ("Moved house", date(2019, 1, 1), "year"),
        ("Visit Kirill", date(2090, 6, 5), "day", True),
        ("Learn to knit", None, "day", True),
    ]
    people = [(["Kirill", "Kir"], "brother", "1990-05-03"), (["Анна Берг", "Аня"], "соседка по даче")]
    await noted(bot.memory, "Kir, my brother, was born on 3 May 1990", facts, events, people)
    await noted(bot.memory, "My colleague Kirill is away", people=[(["Kirill"], "colleague")])
    await bot.memory.facts.end(2, date(2021, 1, 1))
    await bot.user.journal.builtin.add("A long walk with Kirill.", datetime(2021, 2, 3, tzinfo=UTC))


async def test_from_a_person_to_an_event_and_from_a_search_to_its_words(site, page):
    await furnish(site.bot)

    async def press(role, name):
        await tab_to(page, page.get_by_role(role, name=name).first)
        await page.keyboard.press("Enter")

    await page.goto("/memory/people")
    await press("link", "brother")
    await press("link", "Went to the old lighthouse")
    await page.get_by_label("When").fill("2018-04")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("April 2018")).to_be_visible()
    await press("button", "Remove…")
    await press("button", "Confirm")
    await expect(page.get_by_text("No events here yet")).to_be_visible()

    await press("link", "Search")
    await page.get_by_role("searchbox").fill("old lighthouse")
    await page.keyboard.press("Enter")
    await press("link", "Then Kir showed us")
    await expect(page.locator("mark#hit")).to_be_in_viewport()
    assert await page.evaluate("scrollY") > 0


@pytest.mark.parametrize("size", ["desktop"])
async def test_every_page_in_both_languages(site, page):
    await furnish(site.bot)
    addresses = {
        "facts": "?ended=1",
        "people": "/people",
        "person": "/people/1",
        "events": "/events",
        "plans": "/events?show=plans",
        "event": "/events/5",
        "search": "/search?q=old lighthouse",
        "message": "/messages/3?q=lighthouse",
    }
    for language in ("en", "ru"):
        await site.bot.memory.profile.set_language(language)
        for name, address in addresses.items():
            await page.goto(f"/memory{address}")
            await expect(page.locator("main.memory")).to_be_visible()
            await audit(page, f"memory-{name}")
