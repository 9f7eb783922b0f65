"""What the tests in a browser do again and again."""

import os
from pathlib import Path

from playwright.async_api import expect

SIZES = {"phone": {"width": 375, "height": 760}, "desktop": {"width": 1100, "height": 760}}
_SERIOUS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter((rule) => ["serious", "critical"].includes(rule.impact))
    .flatMap((rule) => rule.nodes.map((node) => `${rule.id}: ${node.html} ${node.failureSummary}`))"""


async def write(page, text):
    await page.locator("#composer textarea").fill(text)
    await page.keyboard.press("Enter")
    await expect(page.locator("#composer textarea")).to_have_value("")


async def come_back(page):
    """As when the window gets the focus: the page asks for news without waiting for its timer."""
    async with page.expect_response("**/news*"):
        await page.evaluate("dispatchEvent(new Event('focus'))")


async def answered(page):
    await expect(page.locator("article.answer").last).to_be_attached()
    await expect(page.locator("article[aria-busy]")).to_have_count(0)


def upload(name, content):
    content = content.encode() if isinstance(content, str) else content
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


async def tab_to(page, target):
    """Reaches it with the Tab key alone, and checks that the focus can be seen."""
    await expect(target).to_be_visible()
    for _ in range(200):
        if await target.evaluate("element => element.matches(':focus-visible')"):
            return await expect(target).to_be_in_viewport()
        await page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {target}")


async def audit(page, name):
    """The page fits both widths, and axe finds nothing serious in either theme. Takes the screenshots."""
    await page.wait_for_load_state()
    await page.evaluate(Path(os.environ["TEST_AXE"]).read_text())
    folder, size_before = os.environ.get("TEST_SCREENSHOTS"), page.viewport_size
    language = await page.locator("html").get_attribute("lang")
    # Colours depend on the theme and layout on the width, so two of the four pairs show axe everything.
    for size, checked_theme in zip(SIZES, ("light", "dark"), strict=True):
        await page.set_viewport_size(SIZES[size])
        for theme in ("light", "dark") if folder else ():
            await page.emulate_media(color_scheme=theme)
            await page.screenshot(path=Path(folder, f"{name}-{language}-{size}-{theme}.png"), full_page=True)
        await page.emulate_media(color_scheme=checked_theme)
        assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), (name, size)
        assert await page.evaluate(_SERIOUS) == [], (name, size)
    assert await page.evaluate("[...document.images].every((image) => image.naturalWidth)"), name
    await page.emulate_media(color_scheme="light")
    await page.set_viewport_size(size_before)
