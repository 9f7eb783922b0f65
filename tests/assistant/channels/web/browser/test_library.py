"""From the first upload to a quotation's place in the book."""

import asyncio

from playwright.async_api import expect

from tests.assistant.channels.web.browser.steps import audit, tab_to, upload, write
from tests.harness import using
from tests.tools.library.shelf import MARKETS, Shelf, chapters

QUOTE = "смотритель подрезал фитиль и ничего не записал в журнал"
NIGHTS = [
    f"На {n}-ю ночь ветер поднялся над бухтой и к утру улёгся. Чайки молчали, а лодки стучали о причал."
    + "\n\n" * (n % 3 == 0)
    for n in range(1, 60)
]
NOVEL = chapters(
    {
        "Осень": " ".join(NIGHTS[:8]),
        "Зима, или О том, как долго тянется время на острове, куда не заходит почтовый пароход": " ".join(
            [*NIGHTS[8:26], f"Тогда {QUOTE}.", *NIGHTS[26:]]
        ),
    }
)


async def test_a_book_is_added_searched_quoted_and_removed(site, page, model, size, monkeypatch):
    shelf, language = Shelf(site.bot, monkeypatch), {"phone": "ru", "desktop": "en"}[size]
    await site.bot.memory.profile.set_language(language, True)
    await page.goto("/library")
    await expect(page.get_by_role("searchbox")).to_be_hidden()
    await audit(page, "library-empty")
    files = [upload("Маяк.md", NOVEL), upload("Hope" * 12 + ".txt", MARKETS), upload("cut.pdf", "?")]
    await page.locator("[type=file]").set_input_files(files)
    await expect(page.locator(".outcome .failure")).to_contain_text("cut.pdf")
    await expect(page.locator("#shelf li")).to_have_count(2)
    await expect(page.get_by_role("searchbox")).to_be_visible()
    shelf.put("Scan.pdf", "?")
    await shelf.sync()
    await page.reload()
    await audit(page, "library")

    await tab_to(page, page.get_by_role("searchbox"))
    await page.keyboard.type("подрезал фитиль\n")
    await tab_to(page, page.locator(".found a").first)
    await audit(page, "library-search")
    await page.keyboard.press("Enter")
    await expect(page.locator("#hit")).to_have_text("подрезал фитиль")
    await expect(page.locator("#hit")).to_be_in_viewport()
    assert await page.evaluate("scrollY") > 0
    await audit(page, "library-reader")
    await page.locator("h1 a").click()
    await expect(page.locator(".contents li")).to_have_count(2)
    await audit(page, "library-book")

    model.main = using("ask_helper", lambda results: f"В книге сказано: «{QUOTE}».", task="Найди")
    model.errand = using("search_books", lambda results: "Done.", query=QUOTE)
    await page.goto("/")
    await write(page, "Что сделал смотритель?")
    await expect(page.locator("article[aria-busy]")).to_have_count(0)
    await audit(page, "library-citation")
    await page.get_by_role("link", name=QUOTE).click()
    await expect(page.locator("#hit")).to_have_text(QUOTE)
    await expect(page.locator("#hit")).to_be_in_viewport()

    address = page.url
    await page.locator("h1 a").click()
    await page.locator("button.danger").click()
    await page.locator(".outcome button").first.click()
    await expect(page.locator("#shelf li")).to_have_count(2)
    await page.goto(address)
    await expect(page.locator("blockquote")).to_have_text(QUOTE)
    await audit(page, "library-gone")

    await page.goto("/library")
    await page.locator("#shelf li", has_text="Scan.pdf").get_by_role("button").click()
    await page.locator(".outcome button").first.click()
    await page.locator(".tabs a[href$=removed]").click()
    await expect(page.locator(".rows li")).to_contain_text(["Scan.pdf"])
    await audit(page, "library-removed")
    await page.set_viewport_size({"width": 320, "height": 640})
    assert (await page.locator("h1").bounding_box())["height"] < 40  # its one word is not broken


async def test_the_list_follows_a_book_that_is_being_read(site, page, monkeypatch):
    shelf, may_list = Shelf(site.bot, monkeypatch), asyncio.Event()
    monkeypatch.setattr(type(shelf.library), "_retry_recoverable", lambda self: may_list.wait())
    shelf.put("Hope.txt", MARKETS)
    site.bot.user.library_sync.start()
    await page.goto("/library")
    await expect(page.locator("#shelf li")).to_have_text("Hope.txtwaiting to be read")
    await expect(page.get_by_role("searchbox")).to_be_hidden()
    may_list.set()
    await expect(page.locator("#shelf li")).to_contain_text("ready")
    await expect(page.get_by_role("searchbox")).to_be_visible()
