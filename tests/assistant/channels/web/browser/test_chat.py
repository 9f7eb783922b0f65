import asyncio
import re
import socket
from datetime import timedelta
from types import SimpleNamespace

import pytest
from playwright.async_api import expect

from assistant.background.scheduler import Scheduler
from core import clock
from core.events import Notice
from tests.assistant.channels.web.browser.steps import answered, audit, come_back, tab_to, upload, write
from tests.harness import files_holding, in_order, using, words_of
from tests.standins import Fail, Say

once = pytest.mark.parametrize("size", ["desktop"])


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def test_a_conversation_by_keyboard(site, page, model):
    await audit(page, "chat-greeting")
    model.main = Say("**Noted** <script>document.title = 'taken'</script>", delay=1)
    await page.keyboard.type("The boiler is due in March\n")
    await expect(page.locator(".bubble")).to_have_count(1)
    await page.reload()  # in the middle of the turn
    await expect(page.locator(".prose strong")).to_have_text("Noted")
    await expect(page.locator(".bubble")).to_have_text(["The boiler is due in March"])
    assert await page.title() == "Chat · Zapiski"

    async def press(target):
        await tab_to(page, target)
        await page.keyboard.press("Enter")

    model.main = Say("Too late", delay=20)
    await write(page, "Think for a long time")
    await press(button(page, "Stop"))
    model.main = "In time"
    await press(button(page, "Try again"))
    await expect(page.get_by_text("In time")).to_be_visible()

    await page.locator("#composer textarea").fill("half a thought")
    await press(button(page, "New chat"))
    await expect(page.locator(".bubble")).to_have_count(0)
    await expect(page.locator("#composer textarea")).to_have_value("half a thought")
    await press(page.locator(".menu summary"))
    await audit(page, "chat-menu")
    await press(page.get_by_role("button", name="The boiler is due"))
    await expect(page.locator(".bubble")).to_have_count(2)
    await expect(page.locator("#composer textarea")).to_be_focused()

    await site.bot.say("/forget --yes boiler")  # in another channel
    await come_back(page)
    await expect(page.locator(".bubble")).to_have_text(["Think for a long time"])


async def test_a_private_chat(site, page, model, tmp_path):
    field = page.locator("#composer textarea")

    async def go_private():
        await page.locator(".menu summary").click()
        await button(page, "Start a private chat").click()
        await expect(page.locator("h1")).to_have_text("Private chat")

    await go_private()
    model.main = "A wombat it is"
    await write(page, "I dream of wombats")
    await expect(page.get_by_text("A wombat it is")).to_be_visible()
    await field.fill("and a wombat more")
    assert "wombat" not in await page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    await page.locator("main > header").get_by_role("button", name="End the private chat").click()
    await expect(page.get_by_text("The private chat is over")).to_be_visible()
    await expect(page.locator("body")).not_to_contain_text("wombat")
    await expect(field).to_have_value("")

    await go_private()
    await page.route("**/news*", lambda route: route.abort())  # the page has not heard of it yet
    await site.bot.say("/private off")
    await field.fill("Wombats again")
    for _ in range(2):
        async with page.expect_response("**/send") as sent:
            await field.press("Enter")
        assert (await sent.value).status == 409
        await expect(page.locator("#was-private")).to_be_visible()
    await expect(page.locator("#alert")).to_contain_text("neither answered nor stored")
    await expect(field).to_have_value("Wombats again")
    await audit(page, "chat-was-private")
    assert files_holding(tmp_path / "home", "ombat") == [] and len(model.calls()) == 1
    await button(page, "It may be stored").click()
    await field.press("Enter")
    await expect(page.get_by_text("A wombat it is")).to_be_visible()
    assert (await site.bot.memory.archive.latest("user")).text == "Wombats again"


async def test_each_message_is_sent_and_answered_once(site, page, model):
    model.main = Fail(400, "invalid_request_error", "no")
    for text in ("The first", "The second"):
        await write(page, text)
        await answered(page)
    await page.reload()
    await audit(page, "chat-unanswered")
    model.main = lambda call: f"Re: {words_of(call)}"
    await button(page, "Try again").first.click()
    await expect(page.locator(".prose")).to_have_text(["Re: The first"])
    await answered(page)
    await page.reload()
    await expect(page.locator(".asked")).to_have_text("In answer to “The first”")
    await button(page, "Try again").click()
    await expect(page.locator(".prose").last).to_have_text("Re: The second")

    async def lose_the_response(route):
        await route.fetch()
        await route.abort()

    field = page.locator("#composer textarea")
    for text, reloads in (("The third", False), ("The fourth", True)):
        await page.route("**/send", lose_the_response, times=1)
        await field.fill(text)
        await field.press("Enter")
        await expect(page.locator("#alert")).to_contain_text("does not answer")
        if reloads:
            await page.reload()
        await expect(field).to_have_value(text)
        await field.press("Enter")
        await expect(field).to_have_value("")
        await expect(page.locator(".prose").last).to_have_text(f"Re: {text}")
    await write(page, "The fourth")  # on purpose, this time
    said = ["The first", "The second", "The third", "The fourth", "The fourth"]
    await expect(page.locator(".bubble")).to_have_text(said)
    await answered(page)
    assert site.bot.rows("SELECT text FROM messages WHERE role = 'user' ORDER BY id") == [(s,) for s in said]


async def test_files_add_up_and_each_can_be_removed(page, model):
    for name in ("rent.txt", "tea.txt", "a name that goes on and on " * 4 + ".txt"):
        await page.locator("#composer [type=file]").set_input_files(upload(name, "Some words"))
    await expect(page.locator("#picked li")).to_have_count(3)
    await audit(page, "chat-files")
    await button(page, "Remove: tea.txt").click()
    await write(page, "What do these say?")
    await answered(page)
    await expect(page.locator("#picked")).to_be_hidden()
    assert re.findall(r"Attached file: (\w+)", model.last.last_user) == ["rent", "a"]


async def test_reminders_are_shown_on_every_page_and_snoozed_in_russian(site, open_browser, time_machine):
    await site.bot.memory.profile.set_zone(site.bot.memory.zone)
    page = await open_browser(site, locale="ru-RU")
    await write(page, "Some words in English")
    await answered(page)
    await button(page, "Новый чат").click()
    await expect(page.locator(".bubble")).to_have_count(0)
    await page.get_by_role("link", name="Дневник").click()
    await page.wait_for_url("**/journal")
    await expect(page.locator("#badge b")).to_have_text("0")
    await site.bot.say("/remind через 5 минут полить папоротник")
    time_machine((clock.now() + timedelta(minutes=5)).isoformat())
    await Scheduler(site.bot.runtime.backend).tick()
    await come_back(page)
    await expect(page.locator("#news")).to_contain_text("полить папоротник")
    await expect(page.get_by_role("link", name="Чат 1 не прочитано")).to_be_visible()
    assert (await page.title()).startswith("(1) ")
    await audit(page, "badge")
    async with await page.context.new_page() as later:
        await later.goto("/library")
        await expect(later.locator("#badge")).to_be_visible()
        await expect(later.locator("#news")).to_be_hidden()

    await page.locator("#news a").click()
    await expect(page.locator(".announced")).to_contain_text("полить папоротник")
    await expect(page.locator("#badge")).to_be_hidden()
    await page.locator(".menu summary").click()
    await page.get_by_role("button", name="Some words").click()  # the empty conversation is left behind
    await expect(page.locator(".bubble")).to_have_count(1)
    await button(page, "Через час").click()
    await expect(page.get_by_text("перенесено")).to_be_visible()
    await page.reload()
    await expect(button(page, "Новый чат")).to_be_visible()
    await audit(page, "chat-reminder")


@once
async def test_a_reminder_comes_by_itself_to_an_empty_chat(site, page):
    await site.bot.memory.notifications.post([Notice("Water the fern")])
    await expect(page.locator(".announced")).to_contain_text("Water the fern")
    await page.reload()
    await expect(page.locator(".announced")).to_contain_text("Water the fern")


@once
async def test_a_chart_and_a_dashboard_outlive_a_killed_server(command, open_browser, model):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    servers = []

    async def serve():
        servers.append(command.spawn("serve", ZAPISKI_WEB_PORT=str(port)))
        while "The web app is at" not in (line := await asyncio.to_thread(servers[-1].stderr.readline)):
            assert line

    async def link():
        return re.search(r"http\S+", command.run("ask", "/web", ZAPISKI_WEB_PORT=str(port)).stdout)[0]

    panel = {"title": "Costs", "kind": "bars", "sql": "FROM costs"}
    model.main = using("ask_helper", lambda results: Say("Too late", delay=30), task="Chart it")
    model.errand = in_order(
        Say(calls=[("look_at_table", {"file": "costs.csv"})]),
        Say(calls=[("draw_chart", panel), ("build_dashboard", {"title": "The month", "panels": [panel]})]),
        "Done.",
    )
    try:
        await serve()
        page = await open_browser(SimpleNamespace(url=f"http://127.0.0.1:{port}", link=link))
        await page.locator("#composer [type=file]").set_input_files(
            upload("costs.csv", "kind,sum\nrent,9\ntea,2\n")
        )
        await write(page, "Where did it go?")
        await expect(page.locator("#thread a.button")).to_be_visible(timeout=120_000)
        await expect(page.locator("figure img")).to_be_visible()
        await page.reload()
        await expect(page.locator("figure img")).to_have_count(1)
        servers[0].kill()
        servers[0].wait()
        await serve()
        await page.reload()
        assert await page.locator("figure img").evaluate("image => image.naturalWidth") > 500
        model.main = "Mostly rent."
        await button(page, "Try again").click()
        await expect(page.get_by_text("Mostly rent.")).to_be_visible()
        await answered(page)
        await page.reload()
        await expect(page.locator("article:has(.prose) ~ article figure img")).to_have_count(1)
        await audit(page, "chat-chart")
        async with page.context.expect_page() as opened:
            await page.locator("#thread a.button").click()
        dashboard = await opened.value
        await expect(dashboard.get_by_role("heading", name="The month")).to_be_visible()
        assert await dashboard.evaluate("window.origin") == "null"
    finally:
        for server in servers:
            server.kill()
            server.communicate()
