"""What the helper's claims turn into, and how the user corrects it."""

import json
import re
from datetime import date

import pytest

from core import tokens
from memory.sql.schema import facts
from memory.sql.store import Rows
from tests.harness import claiming, in_order, using
from tests.standins import Fail


async def current(bot):
    return sorted(fact.text for fact in await bot.memory.facts.current())


async def test_a_change_supersedes_and_leaves_dated_history(start, model, time_machine):
    bot = start()
    time_machine("2026-01-10T10:00Z")
    model.facts = claiming("Lives in Kazan", core=True)
    await bot.say("I live in Kazan")
    time_machine("2026-06-20T10:00Z")
    model.facts = claiming("Lives in Perm", core=True, since="2026-06-01", replaces=[1, 99])
    await bot.say("I moved to Perm")
    assert "1. Lives in Kazan" in model.calls("facts")[-1].text and await current(bot) == ["Lives in Perm"]
    model.facts = '{"facts": []}'
    await bot.say("Which city did I live in before?")
    assert "Lives in Kazan (2026-01-10 to 2026-06-01, no longer true)" in model.last.last_user
    shown = str(await bot.say("/memory 2"))
    assert "On 2026-06-20 you wrote: I moved to Perm" in shown and "Kazan (2026-01-10 – 2026-06-01)" in shown


@pytest.mark.parametrize(
    ("first", "second", "replaces", "expected"),
    [
        ("Loves coffee", "Can't stand coffee", [1], ["Can't stand coffee"]),
        ("Works at Vega", "Runs Vega's chess club", [], ["Runs Vega's chess club", "Works at Vega"]),
        ("Works at Vega", "works at Vega.", [], ["Works at Vega"]),
        ("Works at Vega", "Works at Vega", [1], ["Works at Vega"]),
    ],
)
async def test_a_change_an_addition_and_a_repeat(start, model, first, second, replaces, expected):
    bot = start()
    for text in (first, second):
        model.facts = claiming(text, replaces=replaces)
        await bot.say(f"About me: {text}")
    assert await current(bot) == expected


async def test_nothing_is_extracted_from_prompts_answers_or_recalled_text(start, model):
    bot = start()
    model.facts = claiming("Has a cat called Murka")
    await bot.say("My cat is called Murka")
    # Even a helper that rewords the fact every time cannot back it with the user's words.
    model.main = "Your cat is called Murka."
    for n in range(20):
        model.facts = claiming(f"Owns the cat Murka ({n})", quote="cat is called Murka")
        await bot.say("/new")
        await bot.say("What is my cat's name?")
    assert "Murka" in model.last.last_user and await current(bot) == ["Has a cat called Murka"]


@pytest.mark.parametrize(
    "wrong",
    [
        "Sorry, no JSON here",
        '{"facts": "Живёт в Перми"}',
        '{"facts": [{"text": 5}]}',
        claiming("Lives in Perm"),
    ],
)
async def test_a_wrong_shape_or_language_is_retried(start, model, wrong):
    right = claiming("Живёт в Перми")

    def respond(call):
        if "cannot be used" in call.last_user:
            return f"Вот:\n```json\n{right(call)}\n```"
        return wrong(call) if callable(wrong) else wrong

    model.facts = respond
    await (bot := start()).say("Я живу в Перми")
    assert await current(bot) == ["Живёт в Перми"] and len(model.calls("facts")) == 2


@pytest.mark.parametrize("fault", ["nonsense", Fail(529)])
async def test_a_message_that_could_not_be_mined_is_mined_after_a_restart(start, model, fault):
    model.facts = fault
    await (bot := start()).say("I live in Perm")
    await bot.stop()
    model.facts = claiming("Lives in Perm")
    (bot := start()).user.resume_work()
    await bot.user.finish_work()
    assert await current(bot) == ["Lives in Perm"]


async def test_a_message_that_always_fails_stops_costing_money(start, model):
    model.facts = "nonsense"
    await (bot := start()).say("I live in Perm")
    for _ in range(5):
        bot.user.resume_work()
        await bot.user.finish_work()
    assert len(model.calls("facts")) == 6


async def test_a_forward_is_no_fact_about_the_user(start, model):
    bot = start()
    model.facts = claiming("Quit their job", quote="I quit my job", message=1)
    await bot.say("I quit my job", forwarded_from="A friend")
    await bot.say("What do you make of that?")
    assert await current(bot) == [] and "quit" not in model.calls("facts")[0].last_user


async def test_with_2000_facts_the_core_ones_are_always_there_and_the_rest_by_relevance(start, model):
    bot = start()
    await bot.say("Hello there")
    texts = [
        "Is called Sasha",
        "Is allergic to penicillin",
        *(f"Watched episode {n} of a series" for n in range(1998)),
    ]
    rows = [
        {"subject": "", "text": text, "core": n == 0, "message_id": 1, "since": date(2026, 1, 1)}
        for n, text in enumerate(texts)
    ]
    with bot.runtime.database.transaction(write=True) as connection:
        Rows(connection, 1).add_all(facts, rows)
    await bot.say("Good evening to you")
    assert "Is called Sasha" in model.last.system and "penicillin" not in model.last.text
    await bot.say("Какие антибиотики мне нельзя из-за аллергии?")
    assert "Is called Sasha" in model.last.system and "allergic to penicillin" in model.last.last_user
    assert model.last.tokens < 2200 and tokens.count(model.calls("facts")[-1].last_user) < 1000
    assert "allergic to penicillin" in model.calls("facts")[-1].text
    assert "/memory page 2" in str(await bot.say("/memory"))
    assert str(await bot.say("/memory allergy")).startswith("2. Is allergic")


async def test_the_user_corrects_and_ends_a_fact(start, model):
    bot = start()
    model.facts = claiming("Is a nurse", subject="sister")
    await bot.say("My sister works in a hospital")
    model.facts = '{"facts": []}'
    assert str(await bot.say("/memory")).startswith("1. sister: Is a nurse (since ")
    assert "Corrected: 2. sister: Is a surgeon" in str(await bot.say("/memory 1 Is a surgeon"))
    await bot.say("Tell me a story")
    assert "sister: Is a surgeon" in model.last.text and await current(bot) == ["Is a surgeon"]
    assert "/memory 1 Is a surgeon" in str(await bot.say("/memory 2"))
    await bot.say("/memory 2 -")
    assert await current(bot) == [] and "no fact 7" in (await bot.say("/memory 7 x")).failure


async def test_a_change_to_the_notes_can_be_undone(start, model):
    bot = start()
    for arguments in ({"text": "Be brief"}, {"text": "Be very brief", "number": 1}, {"number": 1}):
        model.main = using("edit_notes", **arguments)
        reply = await bot.say("Change your ways")
    assert str(await bot.say(reply.choices[0].command)) == "Note 1 to myself: Be very brief"
    assert str(await bot.say("/notes undo 2")) == "Note 1 to myself: Be brief"
    shown = str(await bot.say("/notes"))
    assert shown.startswith("1. Be brief\n")
    assert re.findall("note 1: (.*)", shown) == [
        "Be brief",
        "Be very brief",
        "removed",
        "Be very brief",
        "Be brief",
    ]


async def test_why_shows_what_the_answer_drew_on(start, model, time_machine):
    bot = start()
    assert (await bot.say("/why")).failure
    time_machine("2026-02-03T10:00Z")
    model.facts = in_order(
        json.dumps([{"message": 1, "quote": "bees", "text": "Keeps bees"}]), '{"facts": []}'
    )
    await bot.say("I keep bees behind the house, in two blue hives that my uncle built")  # more than the fact
    await bot.say("/note Took the first honey")
    await bot.say("/new")
    model.main, model.errand = using("ask_helper", task="honey"), using("read_journal", period="today")
    await bot.say("How are my bees doing?")
    shown = str(await bot.say("/why"))
    assert all(
        line in shown for line in ("2026-02-03 You: I keep bees", "1. Keeps bees", "Journal, 2026-02-03")
    )


async def test_a_message_that_the_provider_rejects_does_not_hold_up_later_ones(start, model):
    model.facts = lambda call: Fail(400) if "poison" in call.last_user else claiming("Lives in Perm")(call)
    bot = start()
    for text in ("Some poison here", "I live in Perm", "Yes, in Perm", "Still in Perm"):
        await bot.say(text)
    assert await current(bot) == ["Lives in Perm"]


DIFFERENT = [
    ("Blood type is A+", "Blood type is A-"),
    ("Balance is 500", "Balance is -500"),
    ("Takes 1.5 mg", "Takes 1-5 mg"),
    ("Writes C++", "Writes C#"),
    ("Owes $300", "Owes €300"),
    ("The line gives 100 Mb a second", "The line gives 100 MB a second"),
    ("Likes cooking, dogs and tea", "Likes cooking dogs and tea"),
]


@pytest.mark.parametrize(("old", "new"), [*DIFFERENT, ("works at Vega.", "Works at Vega")])
async def test_any_correction_takes_effect(start, model, old, new):
    model.facts = claiming(old)
    await (bot := start()).say(f"About me: {old}")
    assert f"Corrected: 2. {new} (" in str(await bot.say(f"/memory 1 {new}"))
    assert await current(bot) == [new]
    assert "already says" in str(await bot.say(f"/memory 2 {new}"))


@pytest.mark.parametrize(("old", "new"), DIFFERENT)
async def test_a_fact_that_differs_only_in_a_sign_is_no_repeat(start, model, old, new):
    bot = start()
    for text in (old, new):
        model.facts = claiming(text, replaces=[1])
        await bot.say(f"About me: {text}")
    assert await current(bot) == [new]


@pytest.mark.parametrize(
    ("said", "quote"), [("My blood is A+", "blood is A-"), ("It is 5 here", "is -5"), ("I am 45", "I am 4")]
)
async def test_a_quote_with_another_sign_or_number_backs_no_fact(start, model, said, quote):
    model.facts = claiming(f"Says that it {quote}", quote=quote)
    await (bot := start()).say(said)
    assert await current(bot) == []


async def test_messages_that_gave_no_facts_are_counted_and_can_be_tried_again(start, model):
    model.facts = "nonsense"
    bot = start()
    for text in ("I live in Perm", "Hello", "Thanks"):
        await bot.say(text)
    assert "could not extract facts: 3. /memory retry" in str(await bot.say("/memory"))
    assert "could not extract facts: 3." in str(await bot.say("/memory retry"))
    model.facts = lambda call: (
        claiming("Lives in Perm", message=1, quote="I live in Perm")(call)
        if "message 1," in call.text
        else '{"facts": []}'
    )
    shown = str(await bot.say("/memory retry"))
    assert "1. Lives in Perm" in shown and "could not" not in shown


async def test_messages_that_gave_no_facts_can_be_passed_over(start, model):
    model.facts = "nonsense"
    await (bot := start()).say("I live in Perm")
    shown = str(await bot.say("/memory skip"))
    assert "no facts about you" in shown and "could not" not in shown
