"""/forget removes what matches and nothing else, and names it."""

import json

import pytest

from assistant.user.incoming import Attachment
from memory.search.pieces import Query
from tests.harness import files_holding, in_order, using
from tests.standins import Say

SPENDING = Attachment("document", "e.csv", b"payee,amount\nLandlord,500\nGrocer,200\n")


def said(bot):
    return [text for (text,) in bot.rows("SELECT text FROM messages WHERE role = 'user' ORDER BY id")]


def entries(bot):
    return [text for (text,) in bot.rows("SELECT text FROM journal_entries ORDER BY id")]


def finding(*texts):
    facts = [{"message": 1, "quote": "I", "text": text} for text in texts]
    return in_order(json.dumps({"facts": facts}), '{"facts": []}')


async def chart(bot, model, question, title):
    sql = "SELECT payee, amount FROM e"
    calls = [
        ("look_at_table", {"file": "e.csv"}),
        ("draw_chart", {"title": title, "kind": "bars", "sql": sql}),
    ]
    model.main, model.errand = (
        using("ask_helper", then=lambda _: "Here.", task="Draw"),
        in_order(Say(calls=calls), "Done."),
    )
    assert (await bot.say(question)).files
    model.main = "OK"


def made(bot):
    return sorted(path.name for path in bot.runtime.settings.home.glob("users/1/files/made/*"))


async def test_unrelated_files_charts_and_traces_stay(start, model):
    bot = start()
    await bot.say("Keep this", attachments=(SPENDING,))
    await chart(bot, model, "Draw my spending", "Spending")
    await chart(bot, model, "Draw it for the zebra", "Again")
    await bot.say("/note zebra")
    receipt = str(await bot.say("/forget --yes zebra"))
    assert bot.user.files.names() == ["e.csv"] and made(bot) == ["Spending.png"] and "Again.png" in receipt
    assert [turn.message for turn in await bot.memory.traces.latest(9)] == [3, 1]


async def test_a_file_goes_with_its_message_unless_it_was_sent_again(start):
    bot = start()
    for caption in ("Keep this", "Once more"):
        await bot.say(caption, attachments=(SPENDING,))
    await bot.say("/forget --yes #1")
    assert bot.user.files.names() == ["e.csv"]
    assert "File e.csv" in str(await bot.say("/forget --yes #3"))
    assert bot.user.files.names() == []


@pytest.mark.parametrize(
    ("entry", "asked", "left"),
    [
        ("Long walk. Met Zed. Finished the report.", "Zed", ["Long walk. Finished the report."]),
        ("long walk. met zed! finished", "zed", ["long walk. finished"]),
        ("Walk. Saw Dr. Zed at 5.30 today.\n\nSleep: 7", "Zed", ["Walk.\n\nSleep: 7"]),
        ("Гулял. Видел Женю… Купил жене цветы.", "Женя", ["Гулял. Купил жене цветы."]),
        ("- milk\n- a ring for\nZed\n- eggs", "ring for Zed", ["- milk\n- eggs"]),
        ("Звонил Оле. Она спала. Ждал Олю. Олег ушёл.", "Оля", ["Она спала. Олег ушёл."]),
        ("Met Zed. :)", "Zed", []),
        ("Long walk. Met Zed.", "--whole Zed", []),
    ],
)
async def test_an_entry_loses_only_the_sentences_that_match(start, entry, asked, left):
    bot = start()
    await bot.say(f"/note {entry}")
    await bot.say(f"/forget --yes {asked}")
    assert entries(bot) == left


async def test_the_whole_is_offered_as_a_choice(start):
    bot = start()
    await bot.say("/note Long walk. Met Zed. Finished the report.")
    preview = await bot.say("/forget Zed")
    assert "Met Zed." in str(preview) and "Long walk" not in str(preview)
    whole = await bot.say(preview.choices[-1].command)
    assert "Long walk. Met Zed. Finished the report." in str(whole)
    receipt = str(await bot.say(whole.choices[0].command))
    assert entries(bot) == [] and "Journal, 20" in receipt and "Zed" not in receipt


async def test_the_rest_of_a_message_stays_searchable_and_in_the_window(start, model):
    bot = start()
    await bot.say("My bicycle is green. I owe money to Southwester.")
    await bot.say("/forget --yes Southwester")
    assert said(bot) == ["My bicycle is green."] and not files_holding(
        bot.runtime.settings.home, "Southwester"
    )
    for word, found in (("bicycle", [1]), ("Southwester", [])):
        assert [
            hit.row for hit in await bot.memory.index.search("message", Query(word, 9)) if hit.words
        ] == found
    await bot.say("And now?")
    assert "bicycle is green" in model.last.text and "Southwester" not in model.last.text


async def test_an_answer_that_alone_mentions_it_keeps_its_other_sentences(start, model):
    model.main, bot = "Sleep more. Call Zed. Walk daily.", start()
    await bot.say("Any advice?")
    await bot.say("/forget --yes Zed")
    assert bot.rows("SELECT text FROM messages") == [("Any advice?",), ("Sleep more. Walk daily.",)]


async def test_what_is_left_of_a_forward_does_not_become_the_users_words(start):
    bot = start()
    await bot.say("Is Zed right?", attached=("[Attached quotation]\nZed says hello. Sell the house.",))
    await bot.say("/forget --yes Zed")
    [message] = await bot.memory.archive.get([1])
    assert message.text == "[Attached quotation]\nSell the house." and not message.own_words


async def test_a_fact_stays_unless_its_own_words_are_forgotten(start, model):
    model.facts, bot = finding("Lives in Perm", "Is allergic to nuts"), start()
    await bot.say("I live in Perm and I am allergic to nuts")
    receipt = str(await bot.say("/forget --yes Perm"))
    assert [fact.text for fact in await bot.memory.facts.current()] == ["Is allergic to nuts"]
    assert said(bot) == [] and "#1 → Fact 2: Is allergic to nuts" in receipt
    await bot.say("What am I allergic to?")
    assert "Is allergic to nuts" in model.last.text and "nuts" in str(await bot.say("/memory 2"))
    await bot.say("/forget --yes #1")
    assert await bot.memory.facts.current() == []


async def test_a_note_that_no_longer_mentions_it_loses_only_that_wording(start):
    bot = start()
    for text in ("/notes add Never mention Zed", "/notes 1 Be brief", "/forget --yes Zed"):
        await bot.say(text)
    assert [version.text for version in await bot.memory.notes.history()] == ["Be brief"]


@pytest.mark.parametrize(
    ("asked", "kept", "gone"),
    [
        (
            "Bill",
            ["I paid the bills today", "Bills are due", "I paid the bill"],
            ["Lunch with Bill", "Bill’s dog"],
        ),
        ("Вера", ["нужна вера в себя"], ["Звонил Вере", "Вера пришла"]),
        ("university", ["The universe is large"], ["Two universities"]),
        ("relation", ["A correlation"], ["Our relations"]),
        ('"password"', ["Two passwords", "Password hint"], ["My password is x"]),
        ('"bill"', ["Lunch with Bill"], ["the bill"]),
    ],
)
async def test_a_lookalike_stays(start, asked, kept, gone):
    bot = start()
    for text in (*kept, *gone):
        await bot.memory.archive.begin_turn(text)
    await bot.say(f"/forget --yes {asked}")
    assert said(bot) == kept


async def test_a_name_in_lower_case_is_pointed_out(start):
    bot = start()
    await bot.say("met zed today")
    assert (
        '/forget "zed"' in (reply := str(await bot.say("/forget --yes Zed"))) and "Nothing that" not in reply
    )
    await bot.say('/forget --yes "zed"')
    assert said(bot) == []


async def test_the_receipt_names_everything_that_went(start):
    bot = start()
    for number in range(45):
        await bot.memory.archive.begin_turn(f"Плачу по кредиту, раз {number}")
    await bot.say("/tasks add закрыть кредит")
    receipt = str(await bot.say("/forget --yes кредит"))
    assert "кредиту (45)" in receipt and "Задача 1: закрыть кредит" in receipt
    assert all(f"#{number} " in receipt for number in range(1, 46))
