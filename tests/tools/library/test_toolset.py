"""The helper's tools for books, through whole turns with stand-in models."""

import asyncio
import re
from dataclasses import astuple

import pytest

from helper.errand import CostNeedsConfirmation, Errand
from helper.toolsets import books
from helper.toolsets.books import BooksToolset
from memory.search.index import Index
from tests.harness import using
from tests.standins import Say
from tests.tools.library.shelf import DREAMS, MARKETS, Shelf, chapters, eventually

LONG = " ".join(f"On day {n} the trader waited for the price to turn." for n in range(70))


@pytest.fixture
def shelf(start, monkeypatch):
    shelf = Shelf(start(), monkeypatch)
    shelf.put("sleep.md", f"---\ntitle: On Sleep\nauthor: Ann Lee\n---\n# Wishes\n\n{DREAMS}\n")
    return shelf


@pytest.fixture
def witnessed(monkeypatch):
    """The source and text of each original that quotations are checked against."""
    seen, keep = [], BooksToolset._keep_originals

    def record(toolset, *arguments):
        before = len(toolset.errand.digest.originals)
        keep(toolset, *arguments)
        seen.extend(astuple(original)[:2] for original in toolset.errand.digest.originals[before:])

    monkeypatch.setattr(BooksToolset, "_keep_originals", record)
    return seen


async def results(bot, model, *calls):
    """What the helper's tools return for these calls."""
    model.errand = lambda call: "Done." if call.results else Say(calls=list(calls))
    await bot.say("/helper look in my books")
    return model.calls("errand")[-1].results


async def test_an_empty_library_offers_only_a_way_to_say_so(start, model):
    model.errand = using("search_books", query="dreams")
    answer = await start().say("/helper what do my books say of dreams?")
    assert "The library has no books yet" in answer.notices[0]
    offered = model.calls("errand")[0]
    assert "search_books" in offered.tools and "list_books" not in offered.tools
    assert "summarise_book" not in offered.system


async def test_a_search_says_when_the_library_has_nothing_on_the_subject(shelf, model, witnessed):
    shelf.put("hope.txt", MARKETS)
    (result,) = await results(
        shelf.bot, model, ("search_books", {"query": "how to configure a Wi-Fi router"})
    )
    assert result == "The library has nothing on “how to configure a Wi-Fi router”."
    assert result in model.last.results[0] and not witnessed
    both = {"query": "что значат сны о полёте", "translation": "what flying in a dream means"}
    await results(shelf.bot, model, ("search_books", {"query": "Wi-Fi router"}), ("search_books", both))
    digest = model.last.results[0]
    assert f"[On Sleep (Ann Lee), Wishes]\nWishes\n\n{DREAMS}" in digest
    assert "nothing" not in digest and "speculator" not in digest and "#1" not in digest
    assert witnessed == [("On Sleep (Ann Lee), Wishes", f"Wishes\n\n{DREAMS}")]


async def test_a_wrong_name_or_number_gets_what_there_is(shelf, model):
    shelf.put("empty.txt", "")
    book, chapter, passage, everything, contents = await results(
        shelf.bot,
        model,
        ("search_books", {"query": "dreams", "book": "О сне"}),
        ("summarise_book", {"book": "sleep", "chapter": "9"}),
        ("read_around", {"finding": 2**70}),
        ("list_books", {}),
        ("list_books", {"book": "Lee"}),
    )
    assert "no book called “О сне”" in book and "On Sleep — Ann Lee (sleep.md)" in book
    assert "no such chapter" in chapter and "#1 Wishes" in chapter and "#1 Wishes" in contents
    assert passage.startswith("Error:") and "is not a passage" in passage
    assert "(sleep.md)" in everything and "empty.txt: not read. There is no text" in everything


async def test_reading_around_a_hit_gives_its_neighbours_only(shelf, model, witnessed):
    shelf.put("b.md", chapters({"A": "Far.", "B": "Before.", "C": MARKETS, "D": "After.", "E": "Далеко."}))

    def helper(call):
        if not call.results:
            return Say(calls=[("search_books", {"query": "averages down on a losing position"})])
        is_the_hit = call.results[-1].startswith("<material>\n#1 ")
        return Say(calls=[("read_around", {"finding": 1})]) if is_the_hit else "Done."

    model.errand = helper
    await shelf.bot.say("/helper why do speculators lose?")
    digest = model.last.results[0]
    assert "Before." in digest and "After." in digest and digest.count(MARKETS) == 1
    assert "Far." not in digest and any(text == "D\n\nAfter." for _, text in witnessed)


async def test_a_chapter_or_a_book_is_read_whole_and_once(start, monkeypatch, model, witnessed):
    shelf = Shelf(start(ZAPISKI_LONG_DIGEST_TOKENS="600"), monkeypatch)
    shelf.put("Patience.md", chapters({"Chapter I": MARKETS, "Chapter II": LONG}))
    (short,) = await results(shelf.bot, model, ("summarise_book", {"book": "patience", "chapter": "глава 1"}))
    assert MARKETS in short and "trader" not in short and not model.calls("read")
    await results(shelf.bot, model, ("summarise_book", {"book": "patience"}))
    read = " ".join(call.last_user for call in model.calls("read"))
    assert re.findall(r"On day (\d+)", read) == [str(n) for n in range(70)] and MARKETS in read
    assert "Notes on a part." in model.last.results[0] and "trader" not in model.last.text
    assert {text for _, text in witnessed} >= {*shelf.embedded, f"Chapter II\n\n{LONG}"}


async def test_a_costly_book_is_not_read_without_asking(shelf, model, monkeypatch):
    async def refuse(*_):
        raise CostNeedsConfirmation("reading_costly", cost=9)

    monkeypatch.setattr(Errand, "approve", refuse)
    model.errand = using("summarise_book", book="sleep")
    await shelf.bot.say("/helper summarise On Sleep")
    assert len(model.calls("errand")) == 1 and not any(DREAMS in call.text for call in model.server.calls)


async def test_a_question_does_not_wait_for_a_backlog(shelf, model, monkeypatch):
    await shelf.sync()
    monkeypatch.setattr(books, "_BACKLOG", 2)
    monkeypatch.setattr(books, "_SHORT_WAIT_SECONDS", 0.1)
    monkeypatch.setattr(Index, "add_vectors", lambda *_, **__: asyncio.sleep(600))
    shelf.put("long.txt", LONG)
    shelf.bot.user.library_sync.start()
    await eventually(lambda: shelf.library.index.waiting("passage"))
    monkeypatch.setattr(shelf.bot.user, "finish_work", lambda: asyncio.sleep(0))
    async with asyncio.timeout(60):
        await results(shelf.bot, model, ("search_books", {"query": "dreams of flying"}))
    assert DREAMS in model.last.results[0] and "still being indexed" in model.last.results[0]
