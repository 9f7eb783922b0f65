from datetime import date, timedelta

import pytest

from assistant.channels.web.markup import markdown
from assistant.channels.web.pages.memory.highlight import highlighted, snippet
from core.errors import IndexUnavailable
from memory.search.engine import Engine
from memory.search.index import REMEMBERED
from tests.assistant.channels.web.remembered import START, chat, noted
from tests.assistant.channels.web.site import GUEST, words


def found(page, section="messages"):
    return [words(row) for row in page.xpath(f"//*[@id='{section}']//li/a/span")]


async def all_pages(browser, query, section="messages", between=None):
    page, texts = await browser.open(f"/memory/search?q={query}"), []
    while True:
        texts += found(page, section)
        if not (more := page.xpath(f"//*[@id='{section}']//a[@rel='next']/@href")):
            return texts
        if between:
            await between()
        page = await browser.open(more[0])


@pytest.fixture
def words_alone(monkeypatch):
    """Embedding hundreds of texts would take seconds."""
    monkeypatch.setattr(Engine, "add", Engine.add_words)
    monkeypatch.setattr("memory.search.index.PATIENCE_SECONDS", 0)


@pytest.mark.parametrize("store", ["sqlite", "mysql"])
async def test_every_match_is_reached_once_the_phrase_first(serve, model, words_alone, request, store):
    site = await serve(
        **{"ZAPISKI_DATABASE_URL": request.getfixturevalue("mysql_url")} if store == "mysql" else {}
    )
    memory, browser = site.bot.memory, await site.sign_in()
    phrases = [f"Снился ЗЕЛЁНЫЙ, сон {n}" for n in range(25)]
    apart = [f"{n}: не было сна о зелёных полях" for n in range(30)]
    mixed = [text for pair in zip(phrases, apart, strict=False) for text in pair] + apart[25:]
    await chat(memory, [*mixed, "зелёный чай", *(f"просто день {n}" for n in range(300))])
    await memory.index.catch_up(*REMEMBERED, vectors=False)
    # Stored last, said first, and not yet in the index.
    await chat(memory, ["во сне всё зелё́ное"], START - timedelta(9), "older")

    async def more_is_said():
        await memory.archive.begin_turn("опять зеленый сон")

    expected = [*phrases[::-1], *apart[::-1], "во сне всё зелё́ное"]
    assert await all_pages(browser, "зеленый сон", between=more_is_said) == expected
    page = await browser.open("/memory/search?q=зеленый сон")
    second = await browser.open(page.xpath("//a[@rel='next']/@href")[0])
    assert second.xpath("//h3/text()") == ["The exact phrase", "All the words"]
    assert len(await all_pages(browser, "день")) == 300
    assert found(await (await site.sign_in(GUEST)).open("/memory/search?q=сон")) == []


async def test_a_phrase_past_the_horizon_is_still_reached_once(site, browser, words_alone, monkeypatch):
    monkeypatch.setattr("memory.browse.search._READ_FOR_PHRASE", 10)
    apart = [f"tea, but not green {n}" for n in range(49)]
    oldest, last_read = "green tea long ago", "green tea lately"
    await chat(site.bot.memory, [oldest, *apart[:40], last_read, *apart[40:]])
    assert await all_pages(browser, "green tea") == [last_read, *apart[::-1], oldest]
    [address] = (await browser.open("/memory/search?q=Green tea!")).xpath(
        "//a[contains(., 'only the phrase')]/@href"
    )
    assert found(await browser.open(address)) == [last_read, oldest]
    assert await all_pages(browser, "«green tea»") == [last_read, oldest]


async def test_facts_and_events_are_paged_too_and_a_correction_is_found_at_once(site, browser, words_alone):
    memory = site.bot.memory
    facts, events = [("Vera", f"Owns kite {n}") for n in range(27)], [(f"Flew kites {n}",) for n in range(27)]
    await noted(memory, "So much to tell", facts, [("Went sailing", date(2020, 1, 1)), *events])
    await memory.index.catch_up(*REMEMBERED, vectors=False)
    assert len(set(await all_pages(browser, "vera kites", "facts"))) == 27
    assert await all_pages(browser, "fly", "events") == [text for (text,) in events[::-1]]
    await memory.events.reword(1, "Went rowing")
    assert await all_pages(browser, "row", "events") == ["Went rowing"]
    assert await all_pages(browser, "sailing", "events") == []


async def test_without_the_index_it_says_so_and_finds_all_the_words(site, browser, words_alone, monkeypatch):
    await chat(site.bot.memory, ["The heron is back", "To be or not to be", *map(str, range(300))])
    await site.bot.memory.index.catch_up(*REMEMBERED, vectors=False)
    assert await all_pages(browser, "not to be") == ["To be or not to be"]  # which no index has

    def fail(*_):
        raise IndexUnavailable("index_failed", reason="unplugged")

    monkeypatch.setattr(Engine, "holding", fail)
    for _ in ("in the middle of a search", "from its start"):
        page = await browser.open("/memory/search?q=herons")
        assert found(page) == ["The heron is back"] and "nothing by meaning" in words(page)


async def test_what_is_near_in_meaning_is_apart_and_nonsense_finds_nothing(site, browser):
    said = [
        "ok",
        "ахахах",
        "Спасибо",
        "https://example.org/x7Fq2kLz",
        "My bicycle is green",
        "Took up cycling",
    ]
    await chat(site.bot.memory, said)
    page = await browser.open("/memory/search?q=cycling")
    assert (found(page), found(page, "near")) == (["Took up cycling"], ["My bicycle is green"])
    for nonsense in ("xqzvplk", "ыыыы", "mnbvc lkjhg", "цщкъэ", "?!", "%_"):
        assert "Nothing was found" in await browser.read(f"/memory/search?q={nonsense}"), nonsense


async def test_a_hit_deep_in_a_message_opens_there_and_reads_on(site, browser, words_alone):
    long = "An old <b>story</b>. " + "Nothing new. " * 1500 + "We saw an old lighthouse. " + "The end. " * 200
    await chat(site.bot.memory, [long if n == 30 else f"line {n}" for n in range(200)])
    await site.bot.memory.index.catch_up(*REMEMBERED, vectors=False)
    page = await browser.open("/memory/search?q=story lighthouses")
    assert len(found(page)) == 1  # though the words are in different pieces
    page = await browser.open("/memory/search?q=old lighthouse")
    assert page.xpath("//li//mark/text()") == ["old", "lighthouse"] and len(found(page)[0]) < 250
    [address] = page.xpath("//li/a/@href")
    page = await browser.open(address)
    assert address.endswith("#hit") and page.get_element_by_id("hit").getnext().text == "lighthouse"
    assert "An old <b>story</b>" in words(page)

    async def read_on(page, way):
        lines = []
        while link := page.xpath(f"//a[@rel='{way}']/@href"):
            page = await browser.open(link[0])
            shown = page.xpath("//*[@class='plain']/text()")
            lines = lines + shown if way == "next" else shown + lines
        return lines

    assert await read_on(page, "prev") == [f"line {n}" for n in range(27)]
    assert await read_on(page, "next") == [f"line {n}" for n in range(34, 200)]


async def test_a_made_up_address_is_not_found_and_a_long_search_is_not_cut(browser):
    for query in ("only=note", "below=x", "below=1-", f"below={'9' * 18}-1", "below=1-1&phrase=x"):
        assert (await browser.get(f"/memory/search?q=a&{query}")).status_code == 404, query
    query = "word " * 250 + "bicycle"
    assert (await browser.open(f"/memory/search?q={query}")).xpath("//*[@name='q']/@value") == [query]


def test_marks_go_into_text_and_never_into_markup():
    shown = highlighted(markdown("A **strong** tea & a `<strong>` amp"), "strong amp")
    assert shown.strip() == (
        "<p>A <strong><mark>strong</mark></strong> tea &amp; a "
        '<code>&lt;<mark id="hit">strong</mark>&gt;</code> <mark>amp</mark></p>'
    )
    assert snippet("x" * 500 + " <i>tea", "tea").endswith("&lt;i&gt;<mark>tea</mark>")
