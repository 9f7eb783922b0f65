"""The main paths."""

import asyncio
import math
import os
import re
from datetime import timedelta
from pathlib import Path

from playwright.async_api import expect

from core import clock
from core.events import Choice, Notice
from core.messages import Usage
from tests.assistant.channels.web.browser.steps import SIZES, upload, write
from tests.assistant.channels.web.site import tell
from tests.harness import in_order, using
from tests.standins import Say
from tools.mcp.saved import Saved
from tools.mcp.server_config import ServerConfig


async def test_chat(site, page, model):
    model.main = Say("**Noted** <script>document.title = 'taken'</script>", delay=1.5)
    await write(page, "The boiler is due in March")
    await page.reload()  # in the middle of the turn
    await expect(page.locator(".prose strong")).to_have_text("Noted")
    await expect(page.locator(".bubble")).to_have_text(["The boiler is due in March"])
    assert await page.title() == "Chat · Zapiski"

    model.main = Say("Too late", delay=20)
    await write(page, "Think for a long time")
    await page.get_by_role("button", name="Stop").click()
    model.main = "In time"
    await page.get_by_role("button", name="Try again").click()
    await expect(page.get_by_text("In time")).to_be_visible()

    await page.locator("#composer textarea").fill("half a thought")
    await page.get_by_role("button", name="New chat").click()
    await expect(page.locator(".bubble")).to_have_count(0)
    await expect(page.locator("#composer textarea")).to_have_value("half a thought")
    await page.locator(".menu summary").click()
    await page.get_by_role("button", name="The boiler is due").click()
    await expect(page.locator(".bubble")).to_have_count(2)

    await site.bot.memory.notifications.post([Notice("Water the fern")])
    await expect(page.locator(".announced")).to_contain_text("Water the fern")

    await site.bot.say("/forget --yes boiler")  # in another channel
    await expect(page.locator(".bubble")).to_have_text(["Think for a long time"])

    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_text("You are not signed in.")).to_be_visible()


async def test_a_table_becomes_a_chart_and_a_dashboard(page, model):
    panel = {"title": "Costs", "kind": "bars", "sql": "FROM costs"}
    model.main = using("ask_helper", lambda results: "Mostly rent.", task="Chart it")
    model.errand = in_order(
        Say(calls=[("look_at_table", {"file": "costs.csv"})]),
        Say(calls=[("draw_chart", panel), ("build_dashboard", {"title": "The month", "panels": [panel]})]),
        "Done.",
    )
    await page.locator("#composer [type=file]").set_input_files(
        upload("costs.csv", "kind,sum\nrent,9\ntea,2\n")
    )
    await expect(page.locator("#picked")).to_contain_text("costs.csv")
    await write(page, "Where did it go?")
    await expect(page.get_by_text("Mostly rent.")).to_be_visible()
    await expect(page.locator("article[aria-busy]")).to_have_count(0)
    await page.reload()
    assert await page.locator("figure img").evaluate("image => image.naturalWidth") > 500
    async with page.context.expect_page() as opened:
        await page.locator("#thread a.button").click()
    dashboard = await opened.value
    await expect(dashboard.get_by_role("heading", name="The month")).to_be_visible()
    assert await dashboard.evaluate("window.origin") == "null"


async def test_memory_library_and_journal(site, page):
    await tell(site.bot.memory, "My bicycle is green", "Has a green bicycle", clock.now().date())
    await page.get_by_role("link", name="Memory").click()
    await page.get_by_role("link", name="Has a green bicycle").click()
    await page.get_by_label("The right text").fill("Has a blue bicycle")
    await page.keyboard.press("Tab")
    await page.keyboard.press("Enter")
    await page.get_by_role("link", name="Has a blue bicycle").click()
    await page.get_by_role("button", name="Forget…").click()
    await page.get_by_role("button", name="Forget", exact=True).click()
    await expect(page.get_by_text("No facts yet.")).to_be_visible()

    await page.get_by_role("link", name="Library").click()
    await page.locator("[type=file]").set_input_files(upload("Bread.txt", "Let the dough rest overnight."))
    await expect(page.locator("#shelf li")).to_contain_text("ready")

    await page.get_by_role("link", name="Journal").click()
    await page.get_by_label("How was today?").fill("Walked to the river.")
    await page.get_by_role("button", name="Write down").click()
    await expect(page.locator(".rows li")).to_contain_text("Walked to the river.")


async def test_another_port_learns_nothing_that_signs_in(site, page):
    heard = []

    async def neighbour(reader, writer):
        heard.append((await reader.read(65536)).decode())
        writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<h1>Neighbour</h1>")
        writer.close()

    root = await page.evaluate("document.body.dataset.root")
    await page.get_by_role("link", name="Journal").click()
    await expect(page).to_have_url(f"{site.url}/journal")
    async with await asyncio.start_server(neighbour, "127.0.0.1", 0) as server:
        other = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        await page.evaluate("other => { location = other + location.pathname }", other)
        await expect(page.get_by_role("heading", name="Neighbour")).to_be_visible()
        known = await page.evaluate("JSON.stringify([localStorage, document.referrer, document.cookie])")
    cookie = re.search(r"(?im)^cookie: (.*)\r", "".join(heard))[1]
    assert (await site.stranger().get("/journal", headers={"Cookie": cookie})).status_code == 401
    assert root.removeprefix("/s/") not in known + "".join(heard)

    await page.go_back()
    await expect(page.get_by_label("How was today?")).to_be_visible()
    await page.goto("/memory/search?q=rye")  # a bookmark
    await expect(page.get_by_role("searchbox")).to_have_value("rye")
    await site.bot.say("/web off")
    await page.reload()
    await page.wait_for_function("() => localStorage.length === 0")
    await expect(page.get_by_text("You are not signed in.")).to_be_visible()


async def test_a_refused_text_is_not_lost(site, page):
    long = "Be brief. " * 50
    await page.goto("/memory/notes")
    await page.locator("textarea").click()
    await page.keyboard.insert_text(long)
    await page.get_by_role("button", name="Add").click()
    await expect(page.locator(".failure")).to_contain_text("400")
    await expect(page.get_by_label("A new note")).to_have_value(long)

    await page.get_by_role("link", name="Journal").click()
    await page.get_by_label("How was today?").fill("A long entry")
    await site.bot.say("/web off")
    await page.get_by_role("button", name="Write down").click()
    await expect(page.locator("#alert")).to_contain_text("Your session has ended.")
    await expect(page.get_by_label("How was today?")).to_have_value("A long entry")


ANSWER = """A steadier month than the last. Three things stand out:

- **Sleep sets the tone.** Your best days nearly all follow a night of more than seven hours.
- **The low stretch** came with the late evenings before the release, and lifted within a week of it.
- **Walks help.** You mention the river on most of the good days.

Shall I remind you to put the laptop away at ten?"""
DAYS = (
    "Walked along the river before work. Cold, bright, and nobody about.",
    "Stayed late over the release notes, then could not fall asleep.",
    "Baked the rye loaf again. Better this time: the longer rest was the trick.",
    "A slow day. Read on the sofa, and called home in the evening.",
)


async def furnish(site, model, time_machine):
    bot, now = site.bot, clock.now()
    memory, today = bot.memory, clock.today(bot.memory.zone)
    for back in range(29, 0, -1):
        time_machine((now - timedelta(days=back)).isoformat())
        for purpose, cost in (("chat", 0.11), ("journal", 0.02), ("facts", 0.006), ("book", 0.013)):
            paid = cost * (1.3 + math.sin(back * 1.7))
            await bot.user.ledger.settle(await bot.user.ledger.reserve("m", purpose, paid), Usage(), paid)
    old = await tell(
        memory, "I work from the office these days", "Works from the office", today - timedelta(90)
    )
    for said, fact, subject, replaces in (
        ("I have stopped drinking coffee after noon", "Drinks no coffee after noon", "", ()),
        ("My sister is moving to the coast in spring", "Is moving to the coast in spring", "Sister", ()),
        ("I am learning to bake rye bread", "Is learning to bake rye bread", "", ()),
        ("From now on I work from home three days a week", "Works from home three days a week", "", [old.id]),
    ):
        latest = await tell(memory, said, fact, today - timedelta(3), subject, replaces)
    time_machine(now.isoformat())
    await memory.notes.write(None, "Keep answers short unless asked for detail.")
    await memory.notes.write(None, "Give recipes in grams.")
    rows = [
        f'{today - timedelta(n)},{mood},{5.4 + int(mood) / 4 + n % 3 / 5:.1f},"{DAYS[n % 4]}"'
        for n, mood in enumerate("867877867654455466776878677667")
    ]
    bot.user.journal.source.replace("diary.csv", "\n".join(["date,Mood,Sleep,text", *rows]).encode())
    for name, text in (("Notes on Rye Bread.txt", DAYS[2]), ("River Walks.txt", DAYS[0]), ("Scan.pdf", "?")):
        (bot.user.library.folder / name).write_text(text)
    await bot.say("/books")
    entry = ServerConfig("recipes", url="https://recipes.example.org/mcp", about="The family's recipes")
    await Saved(bot.runtime.database, 1).put(entry)
    await bot.say("/new")
    model.main = using("ask_helper", lambda results: ANSWER, task="Read the journal of the last month")
    model.errand = using("read_journal", lambda results: "Done.", period="30")
    return latest


async def test_every_page_fits_a_phone(site, page, model, time_machine):
    fact = await furnish(site, model, time_machine)
    await write(page, "How was my month, going by the journal?")
    await expect(page.get_by_text("Shall I remind you")).to_be_visible()
    await expect(page.locator("article[aria-busy]")).to_have_count(0)
    reminder = [Notice("Reminder: feed the sourdough starter"), Choice("Done", "/help")]
    await site.bot.memory.notifications.post(reminder)
    [trace] = await site.bot.memory.traces.latest()
    addresses = ["/", "/memory", f"/memory/facts/{fact.id}", "/memory/notes", "/memory/search?q=bread"]
    addresses += [f"/memory/messages/{fact.message_id}", "/journal", "/library", "/spending", "/servers"]
    addresses += [f"/spending/traces/{trace.id}", "/nowhere", await site.link()]
    folder = os.environ.get("TEST_SCREENSHOTS")
    for language, sizes in (("en", SIZES), ("ru", ["phone"])):
        await site.bot.memory.profile.set_language(language)
        for address in addresses:
            await page.goto(address)
            await expect(page.locator("nav.sections, .sign-in button")).to_be_visible()
            name = "-".join(re.findall(r"[a-z]+", address.removeprefix(site.url).partition("?")[0])) or "chat"
            for size in sizes:
                await page.set_viewport_size(SIZES[size])
                await page.evaluate("scrollTo(0, 0)")
                assert await page.evaluate("document.body.scrollWidth <= innerWidth"), (address, size)
                assert await page.evaluate("[...document.images].every(image => image.naturalWidth)")
                for theme in ("light", "dark") if folder else ():
                    await page.emulate_media(color_scheme=theme)
                    await page.screenshot(path=Path(folder, f"{name}-{language}-{size}-{theme}.png"))
