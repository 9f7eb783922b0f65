"""Signing in and out, and what is typed meanwhile."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.assistant.channels.web.browser.steps import audit
from tests.assistant.channels.web.site import GUEST

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


async def sign_in(page, link):
    await page.goto(link)
    await page.locator(".sign-in button").click()
    await expect(page.locator("#composer")).to_be_visible()


async def test_a_double_click_signs_in(site, open_browser):
    page, link, held = await open_browser(site, sign_in=False, locale="ru-RU"), await site.link(), []
    await page.goto(link)
    await audit(page, "sign-in")

    async def hold(route):  # the server has used the link up, and its response is on the way
        held.append(await site.stranger().post("/enter", content=route.request.post_data, headers=FORM))
        await route.continue_()

    await page.route("**/enter", hold, times=1)
    await page.get_by_role("button", name="Войти").dblclick()
    await expect(page.locator("#composer")).to_be_visible()
    assert held[0].status_code == 303

    other = await open_browser(site, sign_in=False)
    await other.goto(link)
    await expect(other.get_by_text("This link has been used")).to_be_visible()
    await audit(other, "signed-out")


async def test_what_is_typed_is_kept(site, page):
    message, note, long = (
        page.locator("#composer textarea"),
        page.get_by_label("A new note"),
        "Be brief. " * 50,
    )
    await message.fill("half a thought")
    await page.goto("/memory/notes")
    await note.fill(long)
    await page.reload()
    await page.get_by_role("button", name="Add").click()
    await expect(page.locator(".failure")).to_contain_text("400")
    await audit(page, "refused")
    await page.get_by_role("link", name="Chat").click()
    await expect(message).to_have_value("half a thought")
    await page.go_back()
    await expect(note).to_have_value(long)
    await note.fill("Be brief.")
    await page.get_by_role("button", name="Add").click()
    await expect(page.locator(".outcome")).to_be_focused()
    await expect(note).to_have_value("")

    await note.fill("Give recipes in grams.")
    await site.bot.say("/web off")
    await page.get_by_role("button", name="Add").click()
    await expect(page.locator("#alert")).to_contain_text("Your session has ended.")
    await expect(note).to_have_value("Give recipes in grams.")

    second = await page.context.new_page()
    await sign_in(second, await site.link(GUEST))
    await expect(second.locator("#composer textarea")).to_have_value("")  # the draft is not theirs
    await sign_in(second, await site.link())
    await expect(second.locator("#composer textarea")).to_have_value("half a thought")
    root = await second.evaluate("document.body.dataset.root")
    await expect(page.locator("body")).to_have_attribute("data-root", root)  # the first tab follows
    await page.get_by_role("button", name="Add").click()
    await expect(page.locator(".rows")).to_contain_text(["Give recipes in grams."])

    await site.bot.say("/web off")
    await second.locator("#composer textarea").press("Enter")
    await expect(second.locator("#alert")).to_contain_text("Your session has ended.")
    await expect(second.locator("#composer textarea")).to_have_value("half a thought")
    await second.get_by_role("button", name="Sign out").click()  # it asks, and is refused
    await expect(second.locator("#composer textarea")).to_have_value("half a thought")
    second.once("dialog", lambda question: question.accept())
    await second.get_by_role("button", name="Sign out").click()
    await expect(second.get_by_text("You are not signed in.")).to_be_visible()
    await second.wait_for_function("() => localStorage.length === 0")


@pytest.mark.parametrize("size", ["desktop"])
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
    await expect(page.get_by_role("heading", name="Journal")).to_be_visible()
    await page.goto("/memory/search?q=rye")  # a bookmark
    await expect(page.get_by_role("searchbox")).to_have_value("rye")
    await site.bot.say("/web off")
    await page.reload()
    await page.wait_for_function("() => localStorage.length === 0")
    await expect(page.get_by_text("You are not signed in.")).to_be_visible()
