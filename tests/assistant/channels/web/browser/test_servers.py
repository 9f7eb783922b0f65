"""Servers, tokens, traces and the time zone, in a browser."""

import asyncio
import re
import threading

from playwright.async_api import expect

from tests.assistant.channels.web.browser.steps import audit, tab_to, write
from tests.harness import in_order
from tests.standins import Fail, Say
from tests.tools.mcp.conftest import Remote
from tests.tools.mcp.remote import tool
from tools.mcp.server_config import ServerConfig

TOKEN = re.compile(r"sk-zapiski1-\w+")
TOOLS = [
    tool("find_issues", "Search the tracker's issues by their words, label or assignee."),
    tool(
        "close_issue_and_notify_everybody_who_is_watching_it", "Close an <b>issue</b>. " * 20, read_only=False
    ),
]


async def test_servers_and_a_token_that_is_shown_once(site, open_browser, size):
    page = await open_browser(site, permissions=["clipboard-read", "clipboard-write"])
    main, release = page.locator("main"), threading.Event()

    async def slow(request):
        await asyncio.to_thread(release.wait, 60)

    with Remote(key="s3cret", tools=TOOLS) as remote:
        remote.instead, saved = slow, site.bot.user.servers.saved
        await saved.put(ServerConfig("tracker", "repairs at home", remote.url, {"X-API-Key": "s3cret"}))
        await saved.put(ServerConfig("wiki", url=remote.url))
        await page.goto("/servers")
        await expect(main).to_contain_text("Connecting…")
        release.set()
        await expect(main).to_contain_text("asks you first")
        await expect(main).to_contain_text("wiki wants a key")

        await tab_to(page, page.get_by_label("Name, such as"))
        await page.keyboard.type("Laptop\n")
        await tab_to(page, page.get_by_role("button", name="Copy"))
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("button", name="Copied")).to_be_visible()
        assert TOKEN.search(await page.evaluate("navigator.clipboard.readText()"))
        if size == "phone":  # an audit covers both widths
            await audit(page, "servers")
        await page.get_by_role("link", name="Spending").click()
        await expect(page.locator("h1")).to_have_text("Spending")
        for move in (page.go_back, page.reload):
            await move()
            await expect(page.locator(".tokens li")).to_have_count(1)
            assert not TOKEN.search(await page.content())

        for label, text in (("Name, in one word", "Wiki"), ("Address", remote.url), ("Key", "s3cret")):
            await page.get_by_label(label).fill(text)
        await page.keyboard.press("Enter")
        await page.get_by_role("button", name="Replace").click()
        await expect(main).to_contain_text("wiki is connected")
        if size == "desktop":
            await site.bot.memory.profile.set_language("ru")
            await page.goto("/servers")
            await audit(page, "servers")
        await page.locator(".tokens button").click()
        await expect(page.locator(".tokens")).to_have_count(0)


async def test_the_browsers_zone_is_offered_once_and_a_failed_turn_is_marked(site, open_browser, model, size):
    page = await open_browser(site, timezone_id="Europe/Lisbon")
    await expect(page.locator(".greeting .primary")).to_contain_text("Europe/Lisbon")
    await expect(page.locator("#zone")).to_have_count(0)
    if size == "phone":
        await audit(page, "zone-greeting")
    await page.locator(".greeting .primary").click()
    await expect(page.locator("#thread")).to_contain_text("now Europe/Lisbon")
    model.main = in_order(Say(calls=[("recall", {})]), Fail(401))
    await write(page, "What did I say about the boiler?")
    await expect(page.locator(".failure")).to_be_visible()
    await site.bot.memory.profile.set_language("ru" if size == "desktop" else "en", chosen=True)

    page = await open_browser(site, timezone_id="Asia/Tokyo")
    banner = page.locator("#zone")
    await expect(banner).to_be_in_viewport()
    if size == "phone":
        await audit(page, "zone-chat")
    await page.goto("/spending")
    await expect(banner).to_contain_text("Asia/Tokyo")
    await audit(page, "spending")
    await tab_to(page, banner.locator("button").last)
    async with page.expect_response(re.compile(r"/zone\?")) as asked:
        await page.keyboard.press("Enter")
    assert (await asked.value).status == 204 and site.bot.memory.zone.key == "Europe/Lisbon"
    await page.locator("a:has(.ending.bad)").click()
    await expect(page.locator(".steps .failed")).to_have_count(2)
    await audit(page, "trace")
