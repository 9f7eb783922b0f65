import re
from datetime import date
from pathlib import Path

from assistant.channels import web
from core.texts import catalogue
from tests.assistant.channels.web.site import tell, words


def rows(page):
    return [words(row) for row in page.xpath("//*[contains(@class, 'rows')]/li")]


async def follow(browser, page, text):
    return await browser.open(page.xpath("//a[contains(., $text)]/@href", text=text)[0])


async def test_a_fact_is_corrected_ended_and_forgotten(site, browser):
    await tell(site.bot.memory, "My bicycle is green", "Has a green bicycle", date(2020, 5, 1))
    page = await follow(browser, await browser.open("/memory"), "green")
    assert "My bicycle is green" in words(page) and "since 1 May 2020" in words(page)
    page = await follow(browser, await browser.press(page, "Correct", ["Has a blue bicycle"]), "blue")
    assert rows(page)[-1].startswith("Has a green bicycle 1 May 2020 –")
    assert rows(await follow(browser, page, "green"))[-1].startswith("Has a blue bicycle")
    assert rows(await browser.press(page, "No longer true")) == []
    assert len(rows(await browser.open("/memory?ended=1"))) == 2

    page = await follow(browser, await browser.open("/memory/search?q=cycling"), "My bicycle is green")
    asked = await browser.press(page, "Forget…")
    assert "green" in await browser.read("/memory?ended=1")
    await browser.press(asked, "Forget")
    assert "green" not in await browser.read("/memory?ended=1") + await browser.read("/")


async def test_a_note_is_added_reworded_removed_and_brought_back(site, browser):
    page = await browser.press(await browser.open("/memory/notes"), "Add", ["Be brief"])
    page = await browser.press(page, "Correct", ["Be very\r\nbrief </textarea>"])
    assert page.xpath("//li//textarea/text()") == ["Be very brief </textarea>"]
    page = await browser.press(page, "Remove")
    assert "No notes yet" in words(page)
    assert rows(await browser.press(page, "Undo"))[0] == "Be very brief </textarea> Correct Remove"
    for typed, why in {"1": "Write it like", "x y": "Write it like", "7 y": "no note 7"}.items():
        assert why in (await site.bot.say(f"/notes {typed}")).failure
    await site.bot.say("/private")
    assert "private chat" in (await site.bot.say("/notes 1 Secret")).failure
    assert len(await site.bot.memory.notes.history()) == 4


async def test_a_long_note_or_fact_is_refused_whole_and_can_be_shortened(site, browser):
    fact = await tell(site.bot.memory, "My bicycle is green", "Has a green bicycle", date(2020, 5, 1))
    long = "Be <brief>. " * 40 + "Always."
    for address, button in (
        ("/memory/notes", "Add"),
        ("/memory/notes", "Correct"),
        (f"/memory/facts/{fact.id}", "Correct"),
    ):
        page = await browser.open(address)
        assert not page.xpath("//@maxlength")
        page = await browser.press(page, button, [long])
        assert "400" in words(page.xpath("//*[contains(@class, 'failure')]")[0])
        assert page.xpath("//textarea/text()")[0] == long
        page = await browser.press(page, "Try again", [f"Shorter, by {button}"])
        assert rows(page)[0].startswith(f"Shorter, by {button}") and "Try again" not in words(page)


async def test_a_long_search_is_not_cut(browser):
    query = "word " * 250 + "bicycle"
    assert (await browser.open(f"/memory/search?q={query}")).xpath("//*[@name='q']/@value") == [query]


async def test_the_library_takes_books_and_says_why_not(site, browser):
    files = [("files", ("Хлеб.txt", "Тесто должно отдохнуть.".encode())), ("files", ("scan.pdf", b"?"))]
    await browser.press(await browser.open("/library"), "Add books", files=files)
    await site.bot.user.finish_work()
    page = await browser.open("/library?q=тесто")
    found, ready, failed = rows(page)
    assert "Тесто должно отдохнуть." in found and ready == "Хлеб ready Remove…" and "damaged" in failed
    assert not page.xpath("//@data-refresh")
    (site.bot.user.library.folder / "new.txt").write_text("More")
    assert (await browser.open("/library")).xpath("//@data-refresh")


async def test_the_journal_shows_entries_and_trends(browser):
    diary = b"date;<b>mood;text\n2025-03-01;3;Rain\n2025-03-02;4;Sun\n2025-03-03;8;Snow\n"
    page = await browser.press(
        await browser.open("/journal"), "Connect a file", files={"files": ("d.csv", diary)}
    )
    assert "The latest is of 3 Mar 2025" in words(page)
    await browser.press(page, "Write down", ["A line\r\nand another"])
    page = await browser.open("/journal?days=all")
    assert rows(page)[0].endswith("A line and another") and rows(page)[1] == "3 Mar 2025 · <b>mood 8 Snow"
    assert [words(caption) for caption in page.xpath("//figcaption/*")] == ["<b>mood", "mean 5"]


async def test_every_link_and_form_works_without_scripts(site, browser):
    await tell(site.bot.memory, "My bicycle is green", "Has a green bicycle", date(2020, 5, 1))
    await browser.say("Hello")
    for address in ("/", "/memory", "/memory/notes", "/memory/search?q=green", "/journal", "/spending"):
        for target in (await browser.open(address)).xpath("//a/@href | //form/@action"):
            assert target.startswith((f"{browser.root}/", "#")), (address, target)


def test_every_text_that_a_template_names_exists():
    source = "".join(path.read_text() for path in Path(web.__file__).parent.rglob("*.html"))
    used = {*re.findall(r"""\bt\(["'](\w+)["'][,)]""", source), *re.findall(r"\bui_\w*[a-z]\b", source)}
    assert len(used) > 50 and used - catalogue().keys() == set()


async def test_the_journal_is_searched_in_any_form_and_paged(site, browser):
    rows_ = [f"2020-01-{day:02},Говорил с отцом" for day in range(1, 32)] + ["2020-02-01,Дождь"]
    site.bot.user.journal.source.replace("diary.csv", "\n".join(["date,text", *rows_]).encode())
    page = await browser.open("/journal?q=отец")
    assert len(rows(page)) == 30 and "31" in page.xpath("string(//header[@class='minor'])")
    assert len(rows(await follow(browser, page, "More"))) == 1
