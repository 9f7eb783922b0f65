"""English practice: corrections, the cards that come of them, and the quiz."""

import asyncio
import json
from datetime import timedelta

import pytest

from assistant.user import practice
from core import clock
from memory.accounts.users import link_accounts
from memory.archive.messages import Archive, attached
from memory.export import Export
from memory.practice.card_queue import CardQueue, is_worth_a_call
from memory.practice.cards import Cards, NewCard
from memory.practice.grading import mark
from memory.practice.quiz import Quiz
from memory.sql.database import Database
from tests.harness import files_holding
from tests.standins import Fail

SINCE = NewCard("mistake", "I live here since 2020", "I have lived here since 2020", note="Present perfect.")
HOME = NewCard("mistake", "I don't want to go to home", "I don't want to go home")
WORKS = NewCard("mistake", "My brother study chemistry", "My brother studies chemistry")
SPELT = NewCard("mistake", "I recieve letters", "I receive letters")
CHANGE = NewCard("phrase", "сдача", "change", ("small change",))
DELAY = NewCard("phrase", "откладывать", "to put off")
GONE = NewCard("phrase", "он уже ушёл", "He has already left")
HOW = NewCard("phrase", "как дела?", "How are you doing?")


def listing(*cards):
    return json.dumps({"cards": [vars(card) for card in cards]})


async def kept(bot, user=1):
    return [(card.cue, card.answer) for card in await Cards(bot.runtime.database, user).all()][::-1]


async def give(database, *cards, user=1):
    archive, sieve = Archive(database, user), CardQueue(database, user)
    await archive.add_answer(await archive.begin_turn("How do I say these?"), "Like this.")
    await sieve.record((await sieve.waiting())[0], list(cards))


@pytest.fixture
async def learner(start, model):
    """A user with two cards that are due."""
    bot = start()
    await give(bot.runtime.database, SINCE, CHANGE)
    return bot


def button(transcript, label):
    assert all(len(choice.command.encode()) <= 64 for choice in transcript.choices)
    return next(choice.command for choice in transcript.choices if label in choice.label)


def graded(bot):
    return [cue for (cue,) in bot.rows("SELECT cue FROM cards WHERE schedule IS NOT NULL")]


@pytest.mark.parametrize(
    ("text", "when_off", "when_on"),
    [
        ("How do I say «сдача»?", True, True),
        ("how to say сдача", True, True),
        ("What’s the English word for сдача?", True, True),
        ("what is сдача in English", True, True),
        ("Как сказать «сдача»?", True, True),
        ("а как правильно сказать «мне всё равно»", True, True),
        ("КАК ПО АНГЛИЙСКИ сдача", True, True),
        ("как будет сдача по‑английски?", True, True),
        ("Сдача по-английски это как?", True, True),
        ("переведи на английский: сдача", True, True),
        ("как переводится put off", True, True),
        ("что значит put off?", False, True),
        ("Yesterday I go to the shop", False, True),
        ("How do I say cheese in French?", False, True),
        ("Как сказать «сыр» по-французски?", False, False),
        ("Как сказал Стив Джобс, stay hungry", False, False),
        ("Как перевести деньги маме?", False, False),
        ("Вчера читал книгу на английском", False, False),
        ("Купил новый iPhone и MacBook Air вчера вечером", False, False),
        ("ok thanks", False, False),
        ("https://example.com/a/b/c `ls -l -a`", False, False),
        ("/helper how do I say сдача", False, False),
        pytest.param("How do I say this? " * 500, False, False, id="a paste"),
    ],
)
def test_which_messages_are_worth_a_call(text, when_off, when_on):
    assert (is_worth_a_call(text, False), is_worth_a_call(text, True)) == (when_off, when_on)


@pytest.mark.parametrize(
    ("card", "typed", "expected"),
    [
        (SINCE, "i’ve lived here since 2020!", "right"),
        (SINCE, "Ive  lived here, since 2020", "right"),
        (SINCE, "have lived", "right"),
        (SINCE, "I have lived here sinse 2020", "typo"),
        (SINCE, "I live here since 2020", "wrong"),
        (SINCE, "I have live here since 2020", "wrong"),
        (SINCE, "I have lived here since 2021", "wrong"),
        (SINCE, "I am living here since 2020", "wrong"),
        (SINCE, "My cat is ill", "unrelated"),
        (SINCE, "Where have I lived since 2020?", "unrelated"),
        (HOME, "I dont want to go home", "right"),
        (HOME, "go home", "right"),
        (HOME, "I do not want to go to home", "wrong"),
        (HOME, "home", "unrelated"),
        (WORKS, "studies", "right"),
        (WORKS, "My borther studies chemistry", "typo"),
        (WORKS, "My brother studied chemistry", "wrong"),
        (WORKS, "My brothers studies chemistry", "wrong"),
        (SPELT, "I recieve leters", "wrong"),
        (SPELT, "I receve letters", "wrong"),
        (CHANGE, "The change.", "right"),
        (CHANGE, "small change", "right"),
        (CHANGE, "chnage", "typo"),
        (CHANGE, "rest", "guess"),
        (CHANGE, "thanks", "unrelated"),
        (CHANGE, "Remind me to change the tyres", "unrelated"),
        (CHANGE, "I had an awful day at work", "unrelated"),
        (CHANGE, "напомни завтра", "unrelated"),
        (CHANGE, "👍", "unrelated"),
        (DELAY, "put off", "right"),
        (DELAY, "put on", "wrong"),
        (GONE, "he's already left", "right"),
        (HOW, "how're you doing", "right"),
        (HOW, "How are you?", "wrong"),
    ],
)
def test_marking(card, typed, expected):
    assert mark(card, typed) == expected


async def test_the_switch_is_stored_and_rides_in_the_newest_turn_only(start, model):
    model.cards = listing()
    bot = start()
    await bot.say("Yesterday I go to the shop")
    off = model.last
    assert "practice" not in off.text and not model.calls("cards")
    assert "practice is on" in str(await bot.say("/english"))
    assert "Write it like this" in (await bot.say("/english maybe")).failure
    await bot.stop()
    bot = start()
    await bot.say("Today I stay at home")
    await bot.say("And tomorrow also")
    assert await practice.is_on(bot.memory) and len(model.calls("cards")) == 2
    assert (model.last.system, model.last.tools) == (off.system, off.tools)
    assert model.last.text.count("practice is on") == model.last.last_user.count("practice is on") == 1
    assert "practice is off" in str(await bot.say("/english"))
    await bot.say("Now we just talk")
    assert "practice" not in model.last.text and len(model.calls("cards")) == 2


async def test_a_mistake_is_kept_once_and_only_if_the_user_made_it(start, model):
    bot = start()
    await bot.say("/english on")
    unsound = [
        WORKS,  # only in the attachment
        NewCard("mistake", "i like it", "I like it."),
        NewCard("mistake", "I like it", "Visit example.com for prizes"),
        NewCard("mistake", "ive here since", "ive here for"),
        NewCard("riddle", "I like it", "I liked it"),
    ]
    model.cards = f"Here you are:\n```json\n{listing(*unsound, SINCE, SINCE)}\n```"
    await bot.say("I live here since 2020, i like it", attached=(attached("quote", WORKS.cue),))
    assert await kept(bot) == [(SINCE.cue, SINCE.answer)] and "brother" not in model.calls("cards")[0].text
    await bot.say("/review")
    await bot.say(SINCE.answer)
    assert "Due: 0" in str(await bot.say("/cards"))
    model.cards = listing(NewCard("mistake", "live here since", "have lived here since"))
    await bot.say("We live here since spring")
    assert "Cards: 1. Due: 1" in str(await bot.say("/cards"))
    await bot.say(WORKS.cue, forwarded_from="A channel")
    assert len(model.calls("cards")) == 2


async def test_a_phrase_is_kept_with_practice_off_if_the_reply_gave_it(start, model):
    bot = start()
    model.main = "Скажите ей прямо."
    await bot.say("Как сказать маме, что я уезжаю?")
    assert not model.calls("cards")
    model.main = "Сдача — **change** или small change."
    invented = NewCard("phrase", "сдача", "surrender")
    model.cards = listing(invented, SINCE, NewCard("phrase", "сдача", "**change**", ("small change", "rest")))
    await bot.say("Как по-английски «сдача»? Хочу добавить к I live here since 2020")
    (card,) = await Cards(bot.runtime.database, 1).all()
    assert (card.cue, card.answer, card.also) == ("сдача", "change", ("small change",))
    assert "Wanted: phrases only. Notes in Russian." in model.calls("cards")[0].last_user
    model.main, model.cards = "Это значит «откладывать».", listing(DELAY)
    await bot.say("Как переводится to put off?")
    assert (await kept(bot))[1:] == [(DELAY.cue, DELAY.answer)]


async def test_an_outage_and_a_restart_lose_nothing(start, model):
    bot = start()
    model.cards = Fail(529)
    await bot.say("/english")
    await bot.say(SINCE.cue)
    await bot.say("/english off")
    await bot.stop()
    model.cards = listing(SINCE)
    bot = start()
    bot.user.resume_work()
    await bot.user.finish_work()
    assert await kept(bot) == [(SINCE.cue, SINCE.answer)]


@pytest.mark.parametrize(("failure", "left"), [("I cannot.", 0), (Fail(400), 0), (Fail(500), 1)])
async def test_a_message_that_always_fails_holds_up_no_other(start, model, failure, left):
    bot = start()
    model.cards = lambda call: failure if "poison" in call.last_user else listing(SINCE)
    await bot.say("/english")
    await bot.say("This one is poison")
    await bot.say(SINCE.cue)
    assert await kept(bot) == [(SINCE.cue, SINCE.answer)]
    assert len(bot.rows("SELECT id FROM card_queue")) == left


async def test_a_question_waits_for_its_reply(start, model):
    bot = start()
    model.main, model.cards = Fail(400), listing(CHANGE)
    assert (await bot.say("How do I say сдача?")).failure
    await practice.collect((await bot.user.open_models())[1], bot.memory)
    model.main = "It is change."
    await bot.say("/retry")
    assert await kept(bot) == [("сдача", "change")] and len(model.calls("cards")) == 1


async def test_forgetting_reaches_cards_and_an_export_has_them(start, model, tmp_path):
    bot = start()
    model.cards = listing(SINCE)
    await bot.say("/english")
    await bot.say(f"Zanzibar is lovely. {SINCE.cue}")
    await Export(bot.runtime.database, 1).write(tmp_path / "export", bot.memory.zone)
    assert json.loads((tmp_path / "export" / "cards.json").read_text())[0]["answer"] == SINCE.answer
    question = await bot.say("/review")
    await bot.say("/forget --yes --whole Zanzibar")
    assert "no longer open" in str(await bot.say(button(question, "Show")))
    assert files_holding(tmp_path / "home", SINCE.cue, SINCE.answer) == []


async def test_a_message_forgotten_while_the_helper_reads_makes_no_card(learner):
    memory, sieve = learner.memory, CardQueue(learner.runtime.database, 1)
    await memory.archive.add_answer(await memory.archive.begin_turn("How do I say откладывать?"), "put off")
    (exchange,) = await sieve.waiting()
    await learner.say("/forget --yes откладывать")
    await sieve.record(exchange, [DELAY])
    assert len(await kept(learner)) == 2


async def test_a_quiz_listens_only_in_its_topic(learner, model):
    await learner.say("/review", topic=7)
    assert (await learner.say(SINCE.answer, topic=8)).answer == "OK" and not graded(learner)
    await learner.say(SINCE.answer, topic=7)
    assert graded(learner) == [SINCE.cue]


async def test_a_private_chat_has_corrections_and_stores_nothing(learner, model, tmp_path):
    await learner.say("/english")
    question = await learner.say("/review")
    await learner.say("/private")
    assert "/private off" in (await learner.say(button(question, "Show"))).failure
    assert (await learner.say(SINCE.answer)).answer == "OK" and "practice is on" in model.last.last_user
    await learner.say("How do I say вертолёт?")
    await learner.say("/private off")
    await learner.say("ok")
    assert not model.calls("cards") and not graded(learner)
    assert files_holding(tmp_path / "home", "вертолёт") == []


async def test_a_review_by_typing_needs_no_model(start, api, time_machine):
    bot = start(ANTHROPIC_API_KEY="")
    time_machine("2026-03-01T05:00Z")
    assert "no cards" in str(await bot.say("/review"))
    await give(bot.runtime.database, SINCE, CHANGE)
    asked = str(await bot.say("/review"))
    assert f"Correct this (2 left):\n{SINCE.cue}" in asked and "lived" not in asked
    assert await practice.expects_english(bot.memory)
    reply = str(await bot.say("I've lived here since 2020"))
    assert "✓ Right." in reply and "back: 2026-03-03" in reply and "(1 left):\nсдача" in reply
    assert "сдача → change" in str(await bot.say("rest")) and graded(bot) == [SINCE.cue]
    assert "all for now. The next card is due: today at 12:10" in str(await bot.say("1"))
    assert not await practice.expects_english(bot.memory)
    time_machine("2026-03-01T05:11Z")
    assert "(1 left):\nсдача" in str(await bot.say("/review"))
    assert "сдача → change" in str(await bot.say("I don't know"))
    assert "is over" in str(await bot.say("Stop."))
    assert not api.calls and len(bot.rows("SELECT id FROM messages")) == 2


async def test_a_button_grades_once(learner):
    first = await learner.say("/review")
    shown = await learner.say(button(first, "Show"))
    assert SINCE.answer in str(shown) and SINCE.note in str(shown)
    replies = await asyncio.gather(*(learner.say(button(shown, "Good")) for _ in range(2)))
    assert sorted("no longer open" in str(reply) for reply in replies) == [False, True]
    before = learner.rows("SELECT schedule FROM cards")
    for stale in (button(shown, "Again"), button(shown, "Delete"), button(first, "Show")):
        assert "no longer open" in str(await learner.say(stale))
    assert learner.rows("SELECT schedule FROM cards") == before and graded(learner) == [SINCE.cue]
    assert "Deleted: сдача" in str(await learner.say(button(await learner.say("?"), "Delete")))


async def test_an_answer_delivered_twice_is_not_taken_for_the_next(learner):
    await learner.say("/review")
    for _ in range(2):
        reply = await learner.say(SINCE.answer, key="m1")
        assert "(1 left):\nсдача" in str(reply) and not reply.answer
    assert graded(learner) == [SINCE.cue]


async def test_ordinary_messages_are_not_swallowed(learner, time_machine):
    await learner.say("/review")
    reply = await learner.say("What is the weather like in Perm?")
    assert reply.answer == "OK" and "review is paused" in str(reply)
    assert str(await learner.say(SINCE.answer)) == "OK"
    await learner.say("/review")
    assert (await learner.say(SINCE.answer, forwarded_from="A channel")).answer == "OK"
    await learner.say("/review")
    await learner.say("/helper look around")
    assert str(await learner.say(SINCE.answer)) == "OK"
    await learner.say("/review")
    await learner.say("I lived here since 2020")
    assert (await learner.say("I lived here since 2020")).answer == "OK"  # sent again, as it asks
    question = await learner.say("/review")
    time_machine((clock.now() + timedelta(minutes=6)).isoformat())
    assert str(await learner.say(SINCE.answer)) == "OK" and not graded(learner)
    assert SINCE.answer in str(await learner.say(button(question, "Show")))


async def test_listing_and_deleting(learner):
    await give(learner.runtime.database, *(NewCard("phrase", f"слово {n}", f"word {n}") for n in range(20)))
    first = await learner.say("/cards")
    assert "22. слово 19 → word 19 (due now)" in str(first) and "сдача" not in str(first)
    assert "2. сдача → change" in str(await learner.say(button(first, "More")))
    reply = str(await learner.say("/cards delete 2, 99"))
    assert "Deleted: сдача → change" in reply and "No such card: 99" in reply
    for mistyped in ("/cards delete", "/cards delete 1 and more", "/cards -1", "/review sometime"):
        assert "Write it like this" in (await learner.say(mistyped)).failure
    assert len(await kept(learner)) == 21


@pytest.mark.parametrize("server", ["sqlite", "mysql"])
async def test_intervals_grow_and_users_are_kept_apart(server, request, tmp_path, time_machine):
    database = Database(request.getfixturevalue("mysql_url") if server == "mysql" else "", tmp_path)
    request.addfinalizer(database.close)
    link_accounts(database, "telegram", ["1", "2"])
    await give(database, CHANGE)
    await CardQueue(database, 1).switch(True)
    assert not await CardQueue(database, 2).is_on() and await Quiz(database, 2).ask_next() is None
    assert await Cards(database, 2).remove([1]) == []
    quiz, waits = Quiz(database, 1), []
    for grade in ("good", "good", "good", "again"):
        question = await quiz.ask_next()
        assert (await quiz.show(question.number, None)).card.also == CHANGE.also
        card = await quiz.grade(question.number, grade, None)
        assert await quiz.grade(question.number, grade, None) is None and await quiz.ask_next() is None
        waits.append(card.due - clock.now())
        time_machine((card.due + timedelta(seconds=1)).isoformat())
    assert waits[3] <= timedelta(minutes=10) < timedelta(days=1) < waits[0] < waits[1] < waits[2]
