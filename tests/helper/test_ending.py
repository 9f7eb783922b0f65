"""How an errand ends, and what of its material the main model gets."""

import pytest

from core import tokens
from helper.digest import DigestBuilder, DigestFinding
from tests.harness import in_order, using
from tests.standins import Perplexity, Say

SEARCH = ("search_web", {"query": "herons"})


def snippet(number):
    return f"Colony {number} nests by the mill. " + "The young leave in June. " * 25 + f"End of {number}."


@pytest.fixture
def bot(start):
    with Perplexity() as search:
        search.results = [
            {"title": "H", "url": f"https://a.test/{n}/", "snippet": snippet(n)} for n in range(15)
        ]
        yield start(ZAPISKI_WEB_SEARCH="on", PERPLEXITY_API_KEY=search.key, PERPLEXITY_BASE_URL=search.url)


def fifteen():
    digest = DigestBuilder(1000, 3000)
    digest.add([DigestFinding(f"[Page {n}]\n{snippet(n)}", (f"Page {n}.",)) for n in range(1, 16)])
    return digest


def test_three_picked_of_fifteen_arrive_whole_and_alone():
    digest = fifteen().build("A long report. " * 500, [14, 2, 9, 2])
    assert [n for n in range(1, 16) if f"Colony {n} " in digest.text] == [2, 9, 14]
    assert all(digest.text.count(snippet(n)) == 1 for n in (2, 9, 14)) and tokens.count(digest.text) <= 1000
    assert digest.sources == ["Page 14.", "Page 2.", "Page 9."]


def test_of_too_many_picks_the_first_are_whole_and_the_rest_are_named():
    text = fifteen().build("", range(15, 0, -1)).text
    assert all(snippet(n) in text for n in (15, 14, 13)) and "- Page 1." in text and "Excerpts only" in text
    assert tokens.count(text) <= 1000


def test_a_receipt_and_a_reported_source_outlast_the_picking():
    builder = fifteen()
    builder.receipts.append("A chart was sent.")
    digest = builder.build("They leave in June, says Page 3.", [1])
    assert "A chart was sent." in digest.text and digest.sources == ["Page 1.", "Page 3."]


async def test_a_wrong_number_is_corrected_and_a_pick_ends_the_errand(bot, model):
    picks = [Say(calls=[("finish", {"keep": keep})]) for keep in ([2, 99], [4, 2])]
    model.errand = in_order(Say(calls=[SEARCH]), *picks)
    await bot.say("/helper herons?")
    assert len(model.calls("errand")) == 3 and "no finding 99" in model.calls("errand")[-1].results[0]
    digest = model.last.results[0]
    assert snippet(3) in digest and snippet(1) in digest and digest.count("Colony") == 2


@pytest.mark.parametrize(
    ("calls", "count"),
    [
        ([("read_journal", {"period": "today", "last": True})], 1),
        ([("read_journal", {"period": "today"}), ("finish", {"keep": []})], 1),
        ([("read_journal", {"period": "March 2020", "last": True})], 1),  # empty, as the user is told
        ([("read_journal", {"period": "today"})], 2),
        ([("read_journal", {"period": "at some point", "last": True})], 2),
        ([("read_journal", {"period": "today", "last": True}), SEARCH], 2),
        ([SEARCH, ("finish", {"keep": []})], 2),
    ],
)
async def test_a_closing_call_is_made_only_if_it_can_add_something(bot, model, calls, count):
    await bot.say("/note Saw a heron")
    model.errand = in_order(Say(calls=calls), "Done.")
    await bot.say("/helper what did I see?")
    assert len(model.calls("errand")) == count
    assert ("Saw a heron" in model.last.results[0]) == (calls[0][1].get("period") == "today")


async def test_material_that_fits_comes_with_no_hint(bot, model):
    await bot.say("/note Saw a heron")
    model.errand = using("read_journal", period="today")
    await bot.say("/helper what did I see?")
    assert model.calls("errand")[-1].results[0].endswith("Saw a heron\n</material>")
