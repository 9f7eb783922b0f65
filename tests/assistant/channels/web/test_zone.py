"""The offer of the browser's time zone."""

from lxml import html

from tests.assistant.channels.web.site import GUEST, words


async def offer(browser, name, **more):
    response = await browser.get("/zone", params={"name": name, "page": "/spending", **more})
    assert response.status_code in (200, 204)
    return html.fromstring(f"<div>{response.text}</div>")


async def test_only_a_zone_with_another_clock_is_offered(site, time_machine):
    time_machine("2026-01-10T12:00Z")
    browser = await site.sign_in()
    for own, same, other in (
        ("Asia/Kolkata", "Asia/Calcutta", "Asia/Kathmandu"),
        ("Europe/Berlin", "Europe/Paris", "Africa/Lagos"),  # which agrees only in winter
        ("UTC+7", "Asia/Novosibirsk", "UTC"),
    ):
        await site.bot.say(f"/timezone {own}")
        assert not words(await offer(browser, same)) and other in words(await offer(browser, other))
    for unknown in ("", "Etc/Unknown", "../zone.tab", "Europe", "<b>", "x" * 5000):
        assert not words(await offer(browser, unknown))


async def test_a_zone_that_was_declined_is_offered_in_no_browser(site, browser):
    page = await browser.press(await offer(browser, "Europe/Kiev"), "Keep mine")
    assert "stays Asia/Novosibirsk" in words(page)
    other = await site.sign_in()
    assert not words(await offer(other, "Europe/Kyiv"))
    assert words(await offer(await site.sign_in(GUEST), "Europe/Kyiv"))
    await other.press(await offer(other, "Etc/GMT+3"), "Switch")
    assert site.bot.memory.zone.key == "Etc/GMT+3" and not words(await offer(other, "Europe/Kyiv"))
    assert "can't tell" in (await site.bot.say("/timezone --keep Nowhereland")).failure


async def test_a_new_user_is_asked_by_the_greeting_alone(site, browser):
    assert "which city" in await browser.read("/")
    button = await offer(browser, "Europe/Lisbon", greeting=1)
    assert words(button).startswith("I am in Europe/Lisbon") and not button.xpath("//aside")
    assert words(await offer(browser, "Europe/Lisbon"))  # they have not answered yet
    await site.bot.say("yes")
    assert site.bot.memory.zone.key == "Asia/Novosibirsk" and not words(await offer(browser, "Europe/Lisbon"))
