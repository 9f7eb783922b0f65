import random
from datetime import date, timedelta

import pytest
from playwright.async_api import expect

from core import clock
from tests.assistant.channels.web.browser.steps import audit, tab_to, upload
from tests.helper.test_every import picking

TODAY = date(2026, 3, 20)
SENTENCES = [
    "Walked along the river before work, and the ice had begun to go.",
    "A long meeting, then nothing done until the evening.",
    "Пекли ржаной хлеб, и на этот раз он поднялся.",
    "Read two chapters and fell asleep with the lamp on.",
    "Called my sister; we talked about the move for an hour.",
]


@pytest.fixture(autouse=True)
def today(time_machine):
    time_machine("2026-03-20T12:00+07:00")


@pytest.mark.parametrize("size", ["desktop"])
async def test_a_draft_outlives_a_new_scale_and_a_date_or_a_key_is_not_held(site, page):
    await page.locator("#composer textarea").fill("/mcp add notes https://notes.example Walrus")
    assert "Walrus" not in await page.evaluate("JSON.stringify(localStorage)")
    await page.get_by_role("link", name="Journal").click()
    day, text = page.locator("#write [type=date]"), page.locator("#write textarea")
    today = await day.input_value()
    await day.fill("2026-01-05")
    await page.reload()
    await expect(day).to_have_value(today)
    await text.fill("Half a thought")
    await site.bot.say("/note Sleep: 7h")
    await page.reload()
    await expect(page.locator("#write select")).to_have_count(2)
    await expect(text).to_have_value("Half a thought")


async def test_an_entry_is_written_found_and_tended_by_keyboard(site, page, size):
    async def press(target, key="Enter"):
        await tab_to(page, target)
        await page.keyboard.press(key)

    await page.get_by_role("link", name="Journal").click()
    await expect(page.get_by_text("No entries yet.")).to_be_visible()
    if size == "phone":  # an audit covers both
        await audit(page, "journal-empty")
    await press(page.get_by_role("link", name="20 March 2026"), "ArrowUp")
    await page.keyboard.press("ArrowLeft")
    await page.keyboard.press("Enter")
    await tab_to(page, page.get_by_label("How was that day?"))
    await page.keyboard.type("on Monday I ran")
    await press(page.get_by_role("combobox", name="Mood"), "7")
    await page.reload()
    await press(page.get_by_role("button", name="Write down"))
    await expect(page.locator(".outcome")).to_contain_text("Written down for 12 Mar.")
    await press(page.get_by_text("Edit", exact=True))
    await press(page.get_by_label("The entry's text"), "Control+Home")
    await page.keyboard.type("Not ")
    await press(page.get_by_role("button", name="Save"))
    await expect(page.locator(".words")).to_have_text("Not on Monday I ran Mood: 7")
    await expect(page.locator("#list .outcome")).to_be_focused()
    if size == "phone":
        await audit(page, "journal-corrected")
    await press(page.get_by_text("Edit", exact=True))
    await press(page.get_by_role("button", name="Delete"))
    await expect(page.get_by_text("Nothing was written on this day.")).to_be_visible()
    await press(page.get_by_role("button", name="Undo"))
    await expect(page.locator(".words")).to_be_visible()

    await page.get_by_role("link", name="Search").click()
    await page.get_by_role("searchbox").fill("run")
    await page.keyboard.press("Enter")
    await expect(page.locator("li mark")).to_have_text("ran")

    await page.get_by_role("link", name="Connected diary").click()
    await page.locator("[type=file]").set_input_files(upload("a.csv", "date,text\n2026-03-01,Rain"))
    await expect(page.locator(".panel")).to_contain_text("a.csv")
    await page.locator("[type=file]").set_input_files(upload("b.txt", "Once upon a time"))
    await expect(page.locator(".failure")).to_be_visible()
    await page.locator("[type=file]").set_input_files(upload("b.csv", "date,text\n2026-03-01,Sun"))
    await page.get_by_role("button", name="Replace").click()
    await expect(page.locator(".panel")).to_contain_text("b.csv")


async def keep_a_diary(bot):
    dice, sleep, rows = random.Random(2), 7, ["date,text,mood,sleep,steps,gym,weather,Достопримечательности"]
    for ago in [1461, 730, *range(400, 0, -1)]:
        mood, sleep = round(sleep * 1.3 - 3 + dice.uniform(-1.4, 1.4)), dice.randint(10, 18) / 2
        text = " ".join(dice.sample(SENTENCES, 2)) + " I swam." * (ago % 50 == 0)
        rest = dice.randint(2000, 14000), dice.choice(["yes", "no"]), dice.choice(["rain", "sun", "fog"])
        row = TODAY - timedelta(ago), f'"{text}"', mood, f"{sleep}h", *rest, "Петропавловская крепость"
        rows += [",".join(map(str, row))] if ago % 9 != 4 else []
    bot.user.journal.source.hold("diary.csv", "\n".join(rows).encode())
    bot.user.journal.source.connect()
    for ago, text in enumerate(
        ["Mood: great\n#run", "Mood: awful\n" + "Long" * 40, "Mood: meh\n" + SENTENCES[0] * 20]
    ):
        await bot.user.journal.builtin.add(text, clock.now(), day=TODAY - timedelta(ago * 2))


@pytest.mark.parametrize("size", ["desktop"])
@pytest.mark.parametrize("language", ["en", "ru"])
async def test_every_page_fits_and_is_accessible(site, page, model, language):
    await keep_a_diary(site.bot)
    model.every = picking("swam")
    await site.bot.say("/every When did I swim?")
    await site.bot.memory.profile.set_language(language, True)
    for name, address in {
        "month": "?month=2026-03",
        "year": "/year?year=2025&by=" + {"en": "mood", "ru": "weather:"}[language],
        "day": "/day?on=2026-03-18",
        "search": "/search?q=swim",
        "charts": "/charts?days=" + {"en": "30", "ru": "365"}[language],
        "every": "/every",
        "onthisday": "/onthisday",
        "source": "/source",
        "patterns": "/patterns",
    }.items():
        await page.goto(f"/journal{address}")
        await expect(page.locator(".tabs")).to_be_visible()
        if name == "day":
            await page.locator(".edit summary").click()
        await audit(page, f"journal-{name}")
    await page.locator(".grid a").first.click()
    await expect(page.locator(".entry").first).to_be_visible()
    await audit(page, "journal-pattern-days")
