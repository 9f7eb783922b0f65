"""A real Chromium, named by TEST_CHROMIUM. TEST_AXE names axe-core's axe.min.js."""

import pytest
from playwright.async_api import async_playwright, expect

from tests.assistant.channels.web.browser.steps import SIZES
from tests.conftest import required

expect.set_options(timeout=30_000)


@pytest.fixture
async def chromium():
    program, _ = required("TEST_CHROMIUM"), required("TEST_AXE")
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=program)


@pytest.fixture(params=SIZES)
def size(request):
    """A test that sets the width itself runs once, with `@pytest.mark.parametrize("size", ["desktop"])`."""
    return request.param


@pytest.fixture
async def open_browser(chromium, size):
    """Gives a page of a new browser. A script's error, or anything that the policy blocks, fails the test."""
    errors = []

    async def open_browser(site, sign_in=True, **options):
        usual = {"base_url": site.url, "viewport": SIZES[size], "timezone_id": "Asia/Novosibirsk"}
        context = await chromium.new_context(**usual | options)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
        page = await context.new_page()
        if sign_in:
            await page.goto(await site.link())
            await page.locator(".sign-in button").click()
            await expect(page.locator("#composer")).to_be_visible()
        return page

    yield open_browser
    await chromium.close()
    assert errors == []


@pytest.fixture
async def page(open_browser, site):
    """The owner's chat."""
    return await open_browser(site)
