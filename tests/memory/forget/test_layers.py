"""/forget, /private, and keeping users apart."""

import asyncio
import threading

import pytest
import redis

from assistant.user.incoming import Incoming
from memory.accounts.users import link_accounts
from memory.forget.matcher import TextMatcher
from memory.search.engine import Engine
from memory.search.pieces import Query
from tests.harness import claiming, files_holding, using, words_of
from tests.standins import Say

NO_FACTS = '{"facts": []}'


@pytest.mark.parametrize(
    ("wanted", "text", "found"),
    [
        ("Пермь", "переехал из ПЕРМИ", True),
        ("елка", "купил ёлку", True),
        ("my sister's allergy", "Well. My sister has a peanut allergy.", True),
        ("sister allergy", "My sister called. The cat has an allergy.", False),
        ("cat", "education", False),
        ("кредит", "не могу платить по кредиту", True),
        ("Иван", "говорил с Иваном", True),
        ("Сергей", "у Сергея", True),
        ("Петров", "с Петровым", True),
        ("отец", "видел отца", True),
        ("ребёнка", "ребенок спит", True),
        ("Женя", "я люблю свою жену", False),
        ("Люба", "подойдёт любой день", False),
        ("hunter22", "password=xhunter22x", True),
        ("100%", "100 roubles", True),
        ("%", "nothing special", False),
        ("😀", "nice😀", True),
    ],
)
def test_what_counts_as_a_match(wanted, text, found):
    assert TextMatcher(wanted).is_in(text) == found


async def forget(bot):
    """Without waiting for the background work."""
    return [event async for event in bot.runtime.respond(Incoming("/forget --yes Southwester"))]


async def indexed(bot, kind):
    return {hit.row for hit in await bot.memory.index.search(kind, Query("anything", 100))}


@pytest.mark.parametrize("stores", ["embedded", "servers"])
async def test_forget_reaches_every_layer(start, model, api, monkeypatch, request, stores):
    servers = {}
    if stores == "servers":
        servers = {
            f"ZAPISKI_{k}_URL": request.getfixturevalue(v)
            for k, v in (("DATABASE", "mysql_url"), ("REDIS", "redis_url"))
        }
    monkeypatch.setattr("helper.extraction.summary.MOST_TURNS", 11)
    bot = start(**servers)
    model.facts = claiming("Должен денег за гараж")  # says it in other words, like the answer and the summary
    model.main = using("edit_notes", then=lambda results: "Сочувствую с гаражом.", text="Не упоминать гараж")
    await bot.say("Я должен денег банку Зюйдвест")
    model.facts, model.main, model.summary = NO_FACTS, "OK", "Говорили про гараж."
    await bot.say("/note Звонили из Зюйдвеста")
    await bot.say("/note Хороший день")
    for number in range(11):
        await bot.say(f"Расскажи про число {number}")
    await bot.say("/journal 1")
    assert model.last.system.count("гараж") == 3
    assert bool(files_holding(bot.runtime.settings.home, "Зюйдвест")) == (stores == "embedded")

    preview = await bot.say("/forget --whole зюйдвест")
    assert "Я должен денег банку Зюйдвест" in str(preview) and len(await bot.memory.facts.current()) == 1
    model.summary = "Считали числа."
    done = await bot.say(preview.choices[0].command)
    assert "Сообщений: 3, фактов: 1, заметок: 1, записей дневника: 1, сводок: 1" in str(done)

    assert not files_holding(bot.runtime.settings.home, "юйдвест", "гараж")
    if servers:
        client = redis.Redis.from_url(servers["ZAPISKI_REDIS_URL"])
        held = b"".join(map(client.get, client.keys(f"zapiski:{bot.runtime.database.name}:*"))).decode()
        assert "юйдвест" not in held and "гараж" not in held
    kept = {
        row
        for (row,) in bot.rows("SELECT id FROM messages WHERE position IS NOT NULL AND text != '/journal 1'")
    }
    assert await indexed(bot, "message") == kept and not await indexed(bot, "fact")
    await bot.say("/journal 1 кому я должен денег?")
    assert "юйдвест" not in model.last.text and "гараж" not in model.last.text
    assert "Хороший день" in model.last.text and "число 10" in model.last.text


async def test_nothing_goes_without_a_yes(start, time_machine):
    bot = start()
    time_machine("2026-03-01T10:00Z")
    await bot.say("The safe code is 4711")
    await bot.say("/forget 4711")
    assert str(await bot.say("/no")) == "Cancelled." and (await bot.say("/yes")).failure
    await bot.say("/forget 4711")
    time_machine("2026-03-01T11:00Z")
    assert (await bot.say("/yes")).failure and (await bot.say("/forget --yes")).failure
    assert len(bot.rows("SELECT id FROM messages")) == 2
    assert "Messages: 2," in str(await bot.say('/forget —yes "4711"'))


async def test_other_forms_are_pointed_out_and_quotation_marks_leave_them_alone(start):
    bot = start()
    for text in ("Взял кредит", "Плачу по кредиту"):
        await bot.say(text)
    assert "кредиту (1)" in str(await bot.say("/forget кредит"))
    await bot.say("/forget ипотека")
    assert (await bot.say("/yes")).failure  # the earlier request is no longer waiting
    await bot.say("/forget --yes «кредит»")
    assert bot.rows("SELECT text FROM messages WHERE role = 'user'") == [("Плачу по кредиту",)]


async def test_forgetting_by_number_takes_the_quotations_of_that_message(start, model):
    bot = start()
    await bot.say("I owe money to Southwester.")
    model.main = using("recall", then=lambda results: "You wrote: I owe money to Southwester", query="debts")
    await bot.say("What are my debts?")
    assert not (await bot.say("/forget tool again")).typed_choices  # our own fixed words are not stored
    await bot.say("/forget --yes #1")
    assert not files_holding(bot.runtime.settings.home, "Southwester")


async def test_the_same_thing_in_the_other_language_is_offered(start):
    bot = start()
    await bot.say("У моей сестры аллергия на арахис")
    offered = await bot.say("/forget my sister is allergic to peanuts")
    assert "аллергия на арахис" in str(offered) and offered.choices[0].command == "/forget #1"
    await bot.say("/forget --yes #1")
    assert not bot.rows("SELECT id FROM messages")


async def test_forgetting_a_message_that_is_still_being_embedded_and_mined(start, model, monkeypatch):
    embedding, mining, forgotten = threading.Event(), threading.Event(), threading.Event()
    add = Engine.add

    def slow_add(*arguments):
        embedding.set()
        assert forgotten.wait(60)
        add(*arguments)

    def slow_facts(call):
        mining.set()
        assert forgotten.wait(60)
        return claiming("Owes money")(call)

    monkeypatch.setattr(Engine, "add", slow_add)
    model.facts, bot = slow_facts, start()
    turn = asyncio.create_task(bot.say("I owe money to Southwester"))
    assert await asyncio.to_thread(lambda: embedding.wait(60) and mining.wait(60))
    await forget(bot)
    forgotten.set()
    await turn
    assert not bot.rows("SELECT id FROM facts") and not await indexed(bot, "message")
    assert not files_holding(bot.runtime.settings.home, "Southwester", "Owes money")


async def test_a_summary_begun_before_the_forgetting_is_dropped(start, model, monkeypatch):
    monkeypatch.setattr("helper.extraction.summary.MOST_TURNS", 11)
    bot, loop = start(), asyncio.get_running_loop()

    def summary(call):
        model.summary = "Numbers."
        asyncio.run_coroutine_threadsafe(forget(bot), loop).result(60)
        return "They owe money to Southwester."

    model.summary = summary
    for text in ("I owe money to Southwester", *(f"Number {n} please" for n in range(11))):
        await bot.say(text)
    assert len(model.calls("summary")) == 1 and bot.rows("SELECT summary FROM conversations") == [("",)]


async def test_a_private_chat_leaves_nothing(start, model):
    bot = start()
    await bot.say("Before it began")
    await bot.say("/private")
    model.main = using("edit_notes", then=lambda results: "About Southwester, then.", text="Southwester")
    await bot.say("I owe money to Southwester")
    model.main = "OK"
    assert "not stored" in str(await bot.say("And what now?"))
    assert "Before it began" in model.last.text and "owe money to Southwester" in model.last.text
    assert (await bot.say("/note Southwester")).failure
    await bot.stop()
    await (bot := start()).say("Still private after a restart: Southwester")
    await bot.say("/private")
    await bot.say("After it ended")
    assert "Southwester" not in model.last.text and not files_holding(
        bot.runtime.settings.home, "Southwester"
    )
    assert len(bot.rows("SELECT id FROM messages")) == 4 and len(model.calls("facts")) == 2


async def test_conversations_have_their_own_windows_and_share_memory(start, model):
    bot = start()
    await bot.say("My bicycle is green")
    await bot.say("/new")
    await bot.say("/new")
    await bot.say("Explain inflation")
    assert "bicycle" not in model.last.text
    await bot.say("What colour is my bicycle?")
    assert "My bicycle is green" in model.last.last_user
    listed = str(await bot.say("/chats")).splitlines()
    assert listed[0].startswith("2. ") and listed[0].endswith("Explain inflation (current)") and not listed[2]
    await bot.say("/chats 1")
    await bot.say("Tell me a joke")
    history = model.last.body["messages"][:-1]
    assert len(history) == 2 and "My bicycle is green" in str(history)
    assert "no conversation 3" in (await bot.say("/chats 3")).failure


async def test_one_users_secret_is_in_no_layer_or_tool_of_anothers(start, model, api, tmp_path):
    (tmp_path / "diary.csv").write_text("date,text\n2026-01-05,The secret is Southwester\n")
    (tmp_path / "books/secret.txt").write_text("The secret is Southwester.")
    bot = start(ZAPISKI_JOURNAL=str(tmp_path / "diary.csv"))
    guest = link_accounts(bot.runtime.database, "telegram", ["1", "2"])["2"]
    model.facts, model.main = claiming("The secret is Southwester"), using("edit_notes", text="Southwester")
    for text in ("The secret is Southwester", "/note The secret is Southwester", "/books", "/forget secret"):
        await bot.say(text)
    api.calls.clear()
    tools = [("search_memory", {"query": "secret"}), ("search_books", {"query": "secret"})]
    tools += [("read_journal", {"period": "all time"}), ("read_message", {"message": 1})]
    model.facts = NO_FACTS
    model.errand = lambda call: "".join(call.results) or Say(calls=tools)
    model.main = lambda call: (
        "".join(call.results)
        or Say(calls=[("recall", {"query": "secret"}), ("ask_helper", {"task": words_of(call)})])
    )
    asked = [
        "/why",
        "What is the secret?",
        "/memory",
        "/memory 1",
        "/memory secret",
        "/notes",
        "/notes undo 1",
    ]
    asked += ["/search secret", "/books", "/chats", "/yes 1", "/forget --yes #1", "/forget --yes secret"]
    replies = [str(await bot.say(text, user=guest)) for text in asked]
    assert len(model.calls("errand")[-1].results) == 4
    assert "Southwester" not in " ".join([*replies, *(call.text for call in api.calls)])
    assert len(await bot.memory.facts.current()) == 1 and await bot.memory.archive.get([1])
