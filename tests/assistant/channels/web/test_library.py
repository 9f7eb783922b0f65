"""The library's pages, and the links that lead to them from the chat."""

import json
from urllib.parse import quote as escaped

import pytest
from lxml import html

from assistant.channels.web.pages.library import books, hits
from core import clock
from tests.assistant.channels.web.site import GUEST, words
from tests.harness import files_holding, using
from tests.tools.library.builders import write_pdf
from tests.tools.library.shelf import DREAMS, MARKETS, Shelf, chapters

LINE = "the keeper trimmed the wick & wrote <b>nothing</b> in his log"
QUOTE = "The keeper trimmed the wick"


def sentences(first, last):
    return " ".join(f"On night {n} the wind rose over the bay and fell again." for n in range(first, last))


CHAPTERS = {"Autumn": sentences(0, 70), "Winter": f"{sentences(70, 150)} Then {LINE}. {sentences(150, 230)}"}


@pytest.fixture
def shelf(site, monkeypatch):
    return Shelf(site.bot, monkeypatch)


@pytest.fixture
async def novel(shelf):
    shelf.put("Lighthouse.md", chapters(CHAPTERS))
    await shelf.sync()


def texts(page, path):
    return [words(element) for element in page.xpath(path)]


def body(page):
    return " ".join(texts(page, "//div[contains(@class, 'text')]"))


def sent(**contents):
    return [("files", (name.replace("_", "."), text.encode())) for name, text in contents.items()]


async def follow(browser, link):
    """The page, and the words that it scrolls to."""
    address, _, place = link.get("href").partition("#")
    page = await browser.open(address)
    return page, words(page.get_element_by_id(place))


def quoting(model, answer):
    model.main = using("ask_helper", lambda results: answer, task="Look it up")
    model.errand = using("search_books", lambda results: "Done.", query=QUOTE)


async def test_an_upload_gets_a_verdict_for_each_file_and_costs_nothing(shelf, browser, model):
    page = await browser.open("/library")
    assert page.xpath("//*[@id='finder'][@hidden]") and "No books yet" in words(page)
    page = await browser.press(page, "Add books", files=sent(photo_jpg="?", cut_pdf="?", note_txt="Buy milk"))
    [failure] = texts(page, "//*[@class='outcome']//*[contains(@class, 'notice')]")
    assert failure == texts(page, "//*[contains(@class, 'failure')]")[0] and "No books yet" in words(page)
    assert all(verdict in failure for verdict in ("jpg: This is not", "pdf: The file is cut", "few words"))
    page = await browser.press(page, "Add books", files=sent(Sleep_txt=DREAMS, costs_csv="a,b"))
    receipt, failure = texts(page, "//*[@class='outcome']//*[contains(@class, 'notice')]")
    assert receipt.startswith("Sleep.txt is now in") and failure.startswith("costs.csv: This is not a book")
    assert page.xpath("//*[@id='finder'][not(@hidden)]//input") and model.server.calls == []


async def test_a_failed_file_is_replaced_and_an_own_book_is_removed_and_brought_back(shelf, browser):
    shelf.put("Hope.txt", MARKETS)
    shelf.put("Sleep.pdf", "cut")
    await shelf.sync()
    [failed] = texts(await browser.open("/library?failed=1"), "//li")
    assert failed.startswith("Sleep.pdf The file is cut short")
    book = await browser.open("/library/books/2")
    assert "stays as it was" in words(
        await browser.press(book, "Replace with another file", files=sent(a_pdf="?"))
    )
    page = await browser.press(book, "Replace with another file", files=sent(Sleep_txt=DREAMS))
    assert texts(page, "//li//a") == ["Sleep", "Hope"] and "Need attention" not in words(page)
    page = await browser.press(
        await browser.press(await browser.open("/library/books/1"), "Remove…"), "Remove"
    )
    assert texts(page, "//li//a") == ["Sleep"]
    page = await browser.press(await browser.open("/library/removed"), "Bring back")
    assert texts(page, "//li//a") == ["Hope", "Sleep"]


async def test_the_list_is_paged_and_a_waiting_file_can_be_removed(shelf, browser, monkeypatch):
    monkeypatch.setattr(books, "PAGE", 2)
    for name in "abc":
        await shelf.library.catalogue.add(f"{name}.txt", "1:1:1", name)
    page = await browser.open("/library")
    assert texts(page, "//li//a") == ["c.txt", "b.txt"] and page.xpath("//@data-watch")
    page = await browser.open(page.xpath("//a[@rel='next']/@href")[0])
    assert texts(page, "//li") == ["a.txt waiting to be read Remove…"] and not page.xpath("//a[@rel='next']")
    await browser.press(await browser.press(page, "Remove…"), "Remove")
    assert [book.path for book in await shelf.library.catalogue.books()] == ["b.txt", "c.txt"]


async def test_a_book_is_read_through_in_either_direction_with_no_word_twice(novel, browser):
    contents = (await browser.open("/library/books/1")).xpath("//ol//a")
    assert list(map(words, contents)) == ["Autumn", "Winter"]
    assert body(await browser.open(contents[1].get("href"))).startswith("On night 70 ")
    for address, turn in (("/library/books/1/read", "next"), ("/library/books/1/read?from=999", "prev")):
        pages, addresses = [], [address]
        while addresses:
            pages.append(await browser.open(addresses[0]))
            addresses = pages[-1].xpath(f"//a[@rel='{turn}']/@href")
        pages = pages if turn == "next" else pages[::-1]
        assert len(pages) > 2 and [h for page in pages for h in texts(page, "//h2")] == list(CHAPTERS)
        assert " ".join(map(body, pages)) == " ".join(CHAPTERS.values()).replace("<b>", "").replace(
            "</b>", ""
        )


async def test_a_hit_opens_at_its_phrase_with_its_page(shelf, browser):
    write_pdf(shelf.folder / "Log.pdf", [DREAMS, f"Then {LINE}.", MARKETS])
    shelf.put("Other.txt", "Another keeper trimmed the hedge all day.")
    await shelf.sync()
    query = escaped("KEEPER trimmed the wick")
    first, second, *_ = (await browser.open(f"/library?q={query}")).xpath("//ol//a")
    assert texts(first, ".//mark") == ["keeper trimmed the wick"] and "p. 2" in words(first)
    assert texts(second, ".//mark") == ["keeper", "trimmed"]
    page, found = await follow(browser, first)
    assert found == "keeper trimmed the wick" and body(page) == f"{DREAMS} Then {LINE}. {MARKETS}"
    assert texts(page, "//header/small") == ["p. 2"]
    book = first.get("href").partition("/read")[0]
    assert "hedge" not in await browser.read(f"{book}?q=keeper")
    assert body(await browser.open(f"{book}/read?page=3")) == MARKETS
    assert texts(await browser.open("/library?q=oth"), "//ul//a") == ["Other"]


async def test_odd_addresses_give_a_page_and_no_unrelated_hits(novel, browser):
    for query in (
        "at=99999999999",
        "from=0&to=0",
        "page=7",
        "at=2&start=99999&q=%25",
        f"quote={'a+' * 30000}",
    ):
        assert "On night" in body(await browser.open(f"/library/books/1/read?{query}")), query[:30]
    for query in ("q=%3F%3F", "q=wind&page=999", "q=квитанция об оплате налога"):
        assert "Nothing was found" in await browser.read(f"/library?{query}"), query


async def test_hits_are_paged_and_an_overlap_gives_one(novel, shelf, browser, monkeypatch):
    monkeypatch.setattr(hits, "PAGE", 4)
    links, addresses = [], ["/library?q=wind"]
    while addresses:
        page = await browser.open(addresses[0])
        links += page.xpath("//ol//a/@href")
        addresses = page.xpath("//a[@rel='next']/@href")
    passages = await shelf.library.catalogue.stretch(1, 1, 99)
    assert len(links) == len(set(links)) == len(passages) > 8
    shared = " ".join(passages[1].text.split()[:3])
    assert shared in passages[0].text
    marks = texts(await browser.open(f"/library?q={escaped(shared)}"), "//mark")
    assert marks.count(shared) == 1


@pytest.mark.parametrize("private", [False, True])
async def test_a_checked_quotation_leads_to_its_place(novel, site, browser, model, private):
    quoting(model, f'He writes "{QUOTE} … in *his* log", and "the sea was made of glass and milk".')
    if private:
        await browser.say("/private on")
    live = await browser.say("What did the keeper do?")
    pages = [live, await browser.open("/")]
    if not private:
        answer = await site.bot.memory.archive.latest("assistant")
        pages.append(await browser.open(f"/memory/messages/{answer.id}"))
    for page in pages:
        links = page.xpath(".//*[@class='prose']//a")
        assert list(map(words, links)) == [f"{QUOTE} … in", "his", "log"]
        assert "milk [not a quotation]" in words(page)
    page, found = await follow(browser, links[0])
    assert found == "the keeper trimmed the wick & wrote nothing in his log"
    assert texts(page, "//header/small") == ["Winter"] and body(page).count("On night 149 ") == 1

    model.main = f'Again: "{QUOTE}".'  # from the digest, with no new search
    [link] = (await browser.say("Say that again")).xpath(".//*[@class='prose']//a")
    assert (await follow(browser, link))[1] == QUOTE.lower()
    assert "/library" not in model.last.text


async def test_a_link_follows_its_words_and_says_when_they_are_gone(novel, shelf, site, browser, model):
    quoting(model, f'He writes "{QUOTE}".')
    [link] = (await browser.say("What did the keeper do?")).xpath(".//*[@class='prose']//a")
    address = link.get("href").removeprefix(browser.root)
    theirs = await (await site.sign_in(GUEST)).get(address)
    assert theirs.status_code == 404 and "Winter" not in theirs.text

    shelf.put("Lighthouse.md", chapters({"Preface": sentences(300, 460)} | CHAPTERS))
    await shelf.sync()
    page, found = await follow(browser, link)
    assert found == QUOTE.lower() and not texts(page, "//*[@class='notice']")
    shelf.put("Lighthouse.md", chapters({"Autumn": CHAPTERS["Autumn"]}))
    await shelf.sync()
    assert "no longer has these words" in await browser.read(address)
    await browser.say("/books replace 1", sent(New_txt=f"It was late. Then {LINE}."))
    page, found = await follow(browser, link)
    assert found == QUOTE.lower() and "removed or replaced" in words(page)
    await browser.say("/books remove 2 --yes")
    gone = await browser.get(address)
    assert gone.status_code == 404 and "no longer in your library" in words(html.fromstring(gone.text))


async def test_a_quotation_over_several_passages_is_marked_whole(novel, browser, model):
    long = sentences(72, 110).rstrip(".")
    model.main = using("ask_helper", lambda results: f"He writes <exact>{long}</exact>.", task="Read it")
    model.errand = using("summarise_book", lambda results: "Done.", book="Lighthouse")
    [link] = (await browser.say("Retell the book")).xpath(".//*[@class='prose']//a")
    assert len(link.get("href")) < 400 and (await follow(browser, link))[1] == long


async def test_the_hits_of_search_and_the_sources_of_why_are_links(novel, site, browser, model):
    link = (await browser.say(f"/search {QUOTE}")).xpath(".//a")[0]
    assert words(link) == "Lighthouse, Winter" and (await follow(browser, link))[1] == QUOTE.lower()
    quoting(model, f'He writes "{QUOTE}".')
    assert "/library" not in str(await site.bot.say("What did the keeper do?"))
    [link] = (await browser.say("/why")).xpath(".//a[.='Lighthouse, Winter']")
    assert "On night 70 " in body((await follow(browser, link))[0])


async def test_a_quotation_of_the_journal_leads_to_its_day_and_is_not_kept_twice(
    site, browser, model, tmp_path
):
    await browser.say("/note I dreamt of a walrus on the stairs")
    model.main = 'A calm week.\n\nYou wrote "I dreamt of a walrus on the stairs".'
    [link] = (await browser.say("/journal 3 how did I sleep?")).xpath(".//*[@class='prose']//a")
    assert link.get("href") == f"{browser.root}/journal/day?on={clock.today(site.bot.memory.zone)}"
    assert "a walrus on the stairs" in await browser.read(link.get("href"))
    [(sources,)] = site.bot.rows("SELECT sources FROM messages WHERE sources IS NOT NULL")
    assert json.loads(sources)["cited"] and "walrus" not in sources
    await site.bot.say("/forget --yes walrus")
    page = await browser.open("/")
    assert not page.xpath("//a[@class='cited']") and not files_holding(tmp_path, "walrus")
