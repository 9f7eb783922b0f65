"""What automatic recall leaves out, what it corrects, and what it finds by events."""

from datetime import date, timedelta

import pytest

from core import clock, tokens
from core.periods import Period
from memory.events import NewEvent
from memory.facts import NewFact
from memory.mining import Mined
from memory.recall.search import Seen

WRONG, RIGHT = "My sister's birthday is on 12 March", "Sorry, my sister's birthday is on 14 March"
QUESTION = "When is my sister's birthday?"


@pytest.fixture
def bot(start):
    return start()


async def tell(bot, text, days_ago, answer="", fact="", replaces=()):
    """Returns the message, and the fact that was drawn from it."""
    memory = bot.memory
    message = await memory.archive.begin_turn(text, written_at=clock.now() - timedelta(days_ago))
    if answer:
        await memory.archive.add_answer(message, answer)
    found = [NewFact("", fact, True, message.id, message.time.date(), replaces)] if fact else []
    await memory.mining.record([message.id], Mined(found))
    for kind in ("message", "fact"):
        await memory.index.catch_up(kind)
    return message, next((f.id for f in await memory.facts.current() if f.text == fact), None)


async def test_a_corrected_statement(bot):
    search = bot.memory.recall.search
    _, old = await tell(bot, WRONG, 30, "Noted: 12 March.", "Sister's birthday is 12 March")
    _, new = await tell(bot, RIGHT, 10, "Noted: 14 March.", "Sister's birthday is 14 March", [old])
    assert not (await search(QUESTION, 500, seen=Seen(facts=[new]), only_if_relevant=True)).text
    await tell(bot, "I must buy flowers, my sister's birthday is 12 March", 20)
    shown = 0
    for budget in range(20, 400, 35):
        text = (await search("sister's birthday 12 March", budget)).text
        assert tokens.count(text) <= budget
        for excerpt in text.replace("\n[Fact", " [Fact").splitlines():
            shown += "12 March" in excerpt
            assert "12 March" not in excerpt or "14 March" in excerpt, text
    assert shown > 10


async def test_a_message_that_says_more_than_its_fact_still_comes(bot):
    said = "I moved to Lisbon, and the landlord Duarte keeps the spare key in his bakery downstairs"
    _, fact = await tell(bot, said, 30, fact="Lives in Lisbon")
    found = await bot.memory.recall.search(
        "Who has my spare key?", 500, seen=Seen(facts=[fact]), only_if_relevant=True
    )
    assert said in found.text


async def test_the_same_thing_comes_back_only_for_a_question(bot, model):
    said = "The plumber said that the boiler valve must be replaced"
    await tell(bot, said, 30, "Good night! Sleep well.")
    await tell(bot, "Good night", 20)
    await bot.say("/new")
    came = []
    for text in (
        "The boiler valve is dripping",
        "That boiler valve annoys me",
        "The boiler valve again",
        "What did the plumber say about my boiler?",
    ):
        await bot.say(text)
        came.append(said in model.last.last_user)
    assert came == [True, False, False, True]
    await bot.say("Good night")
    assert "<recalled>" not in model.last.last_user


async def test_an_event_leads_to_its_message_by_its_words_and_its_day(bot):
    message, _ = await tell(bot, "Two fillings that time, and it hardly hurt", 0)
    await tell(bot, "The dentist's street is closed for repairs", 1)
    await bot.memory.events.add([NewEvent(message.id, "Saw the dentist", date(2024, 3, 5))])
    await bot.memory.index.catch_up("event")
    search, day = bot.memory.recall.search, date(2024, 3, 5)
    assert (await search("When did I see the dentist?", 500)).messages[0] == message.id
    assert (await search("What happened on 5 March 2024?", 500, only_if_relevant=True)).messages[
        0
    ] == message.id
    assert (await search("anything", 500, period=Period(day, day))).messages == [message.id]


async def test_a_fact_comes_even_if_its_message_cannot(bot):
    source, fact = await tell(bot, "Yes, that one", 30, fact="Is allergic to penicillin")
    search, seen = bot.memory.recall.search, Seen([source.id])
    found = await search("Am I allergic to penicillin?", 500, seen=seen, only_if_relevant=True)
    assert found.facts == [fact]
    assert not (await search("How do I tie a bow tie?", 500, seen=seen, only_if_relevant=True)).text
