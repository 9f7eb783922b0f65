"""Turns of the main model: its prompt, its window, its notes and its failures."""

import asyncio

import pytest

from assistant.user.incoming import Incoming
from core.events import Text
from tests.harness import Script, in_order, using, words_of
from tests.standins import Fail, OpenAI, Say

ESSAY = " ".join(f"Sentence number {n} of the essay." for n in range(400))


async def chat(bot, turns, text="Tell me something about number {}."):
    for number in range(turns):
        assert not (await bot.say(text.format(number))).failure


async def test_one_openai_key_runs_both_models(start):
    with OpenAI() as api:
        model = Script(api)
        model.main, model.errand = using("ask_helper", task="read it"), using("read_journal", period="today")
        bot = start(ANTHROPIC_API_KEY="", OPENAI_API_KEY=api.key, OPENAI_BASE_URL=api.url)
        await bot.say("/note Walked by the river")
        assert "Walked by the river" in (await bot.say("What did I write today?")).answer
        assert {call.model for call in api.calls} == {"gpt-6-sol", "gpt-6-luna"} and not api.refused


async def test_the_date_is_todays_and_the_cached_prefix_stands(start, model, time_machine):
    bot = start()
    time_machine("2026-03-01T23:58+07:00")
    await chat(bot, 2)
    sunday = model.last
    time_machine("2026-03-02T00:01+07:00")
    await bot.say("What day is it?")
    assert "Now: Monday 2026-03-02 00:01" in model.last.last_user
    assert model.last.cache_read == sunday.cache_read + sunday.cache_written > 0


async def test_the_window_is_evicted_in_blocks(start, model):
    bot = start()
    await chat(bot, 45)
    calls = model.calls()
    assert len(model.calls("summary")) == 3  # the eviction, and a draft before it and after
    misses = [
        n for n in range(1, 45) if calls[n].cache_read < calls[n - 1].cache_read + calls[n - 1].cache_written
    ]
    assert misses == [31]
    assert "They chatted." in model.last.system and len(model.last.body["messages"]) == 2 * 23 + 1


async def test_the_edge_of_the_window_never_parts_a_call_from_its_result(start, model):
    model.main = using("recall", then=lambda results: "Found. " * 100, query="anything")
    model.recall = '{"picks": []}'
    await chat(start(ZAPISKI_MAIN_TOKENS="3000"), 10)  # the stand-in refuses a call without its result
    assert model.calls("summary") and max(call.tokens for call in model.calls()) <= 3000


async def test_when_the_summariser_times_out_the_originals_stay(start, model, monkeypatch):
    monkeypatch.setattr("helper.extraction.summary.MOST_TURNS", 11)
    bot = start()
    await chat(bot, 11)
    with monkeypatch.context() as patch:
        patch.setattr("helper.completion.SECONDS", 1)
        model.summary = Say("Too late.", delay=3)
        await bot.say("The twelfth.")
    model.summary = "In time."
    await bot.say("The thirteenth.")
    assert "about number 0." in str(model.last.body["messages"][0]) and "<summary>\n" not in model.last.system
    await bot.say("The fourteenth.")
    assert "In time." in model.last.system and "about number 0." in model.calls("summary")[-1].text


async def test_a_long_cyrillic_chat_never_overflows(start, model, api):
    api.token_ratio = 2.5
    model.summary = Fail(500)  # so that the guard alone has to hold the line
    text = "Сегодня, в день номер {}, я долго гулял по набережной и думал о работе. " * 1
    await chat(bot := start(ZAPISKI_MAIN_TOKENS="8000"), 10, text + "Было ветрено и холодно. " * 40)
    await bot.stop()
    await start(ZAPISKI_MAIN_TOKENS="8000").say("А теперь?")  # the correction outlives a restart
    assert 6000 < max(call.tokens for call in model.calls()) <= 8000


async def test_an_essay_stays_whole_until_the_cache_is_cold(start, model, time_machine):
    bot = start()
    time_machine("2026-03-01T10:00Z")
    await bot.say(ESSAY)
    await bot.say("And the grammar?")
    assert ESSAY in model.last.text
    time_machine("2026-03-01T11:00Z")
    await bot.say("Thanks!")
    assert (
        ESSAY not in model.last.text and ESSAY[:2000] in model.last.text and ESSAY[-3000:] in model.last.text
    )
    assert bot.rows("SELECT text FROM messages WHERE id = 1") == [(ESSAY,)]


async def test_a_stream_that_dies_in_a_tool_call_leaves_a_valid_history(start, model):
    bot = start()
    model.main = Say("Let me look.", calls=[("ask_helper", {"task": "read the journal"})], cut="drop")
    assert "cut off" in str(await bot.say("How was my week?"))
    model.main = "Hello!"
    assert str(await bot.say("hi")) == "Hello!"
    assert "How was my week?" in model.last.text


@pytest.mark.parametrize(
    ("reply", "sentence"),
    [
        (Fail(401), "Anthropic не принял ключ: проверьте ANTHROPIC_API_KEY."),
        (Fail(529), "Anthropic сейчас перегружен или ограничивает запросы: попробуйте через минуту."),
        (Say("Начало длинного ответа", cut="close"), "Ответ от Anthropic оборвался, не дойдя до конца."),
        (Say(""), "Модель вернула пустой ответ."),
        (Say("", stop="refusal"), "Модель отказалась на это отвечать."),
    ],
)
async def test_a_failure_is_one_sentence_and_the_message_is_kept(start, model, reply, sentence):
    bot = start()
    model.main = reply
    assert str(await bot.say("Я купил велосипед")) == sentence
    model.main = words_of
    assert str(await bot.say("/retry")) == "Я купил велосипед"
    assert bot.rows("SELECT role FROM messages ORDER BY id") == [("user",), ("assistant",)]
    assert (await bot.say("/retry")).failure == "Сообщений без ответа нет."


async def test_a_retry_does_not_pay_for_the_errand_again(start, model):
    bot = start()
    model.main = in_order(Fail(400), "Here it is.")
    assert (await bot.say("/helper what is new?")).failure
    assert str(await bot.say("/retry")) == "Here it is."
    assert len(model.calls("errand")) == 1 and model.last.results == ["<digest>\nDone.\n</digest>"]


async def test_a_message_delivered_twice_is_answered_from_the_archive(start, model):
    bot = start()
    assert [str(await bot.say("Hello", key="m1")) for _ in range(2)] == ["OK", "OK"]
    assert len(model.calls()) == 1


async def test_a_cancelled_turn_frees_the_user(start, model):
    bot = start()
    model.main = in_order(Say("Looking.", calls=[("ask_helper", {"task": "x"})]), "Next.")
    model.errand = Say("Slow.", delay=5)
    events = bot.runtime.respond(Incoming("First"))
    assert isinstance(await anext(events), Text)
    await events.aclose()
    assert str(await bot.say("Second")) == "Next."


async def test_two_messages_at_once_keep_their_answers(start, model):
    bot = start()
    model.main = lambda call: f"re {words_of(call)[-1]}"
    assert list(map(str, await asyncio.gather(bot.say("message a"), bot.say("message b")))) == [
        "re a",
        "re b",
    ]
    await bot.say("message c")
    texts = [m["content"][-1]["text"][-1] for m in model.last.body["messages"]]
    assert texts in (list("aabbc"), list("bbaac"))


async def test_the_assistant_adds_edits_and_removes_its_notes(start, model, api, time_machine):
    bot = start()
    time_machine("2026-03-01T10:00Z")
    model.main = using("edit_notes", text="Never use emoji")
    assert (await bot.say("Stop using emoji")).notices == ["Note 1 to myself: Never use emoji"]
    model.main = "OK"
    await bot.say("Thanks for that")
    assert "Note 1 is now: Never use emoji" in model.last.last_user and "emoji" not in model.last.system
    time_machine("2026-03-01T11:00Z")
    model.main = using("edit_notes", text="Use emoji rarely", number=1)
    await bot.say("A few are fine")
    assert "<notes>\n1. Never use emoji\n</notes>" in model.last.system
    model.main = using("edit_notes", number=1)
    assert (await bot.say("Do as you like")).notices == ["I removed note 1."]
    time_machine("2026-03-01T12:05Z")
    await bot.say("Well then")
    assert "emoji" not in model.last.system


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1251", "utf-16"])
async def test_the_owner_can_replace_the_persona(start, model, encoding):
    bot = start()
    (bot.runtime.settings.home / "persona.md").write_text("Ты строгий тренер за $5.\r\n", encoding=encoding)
    await bot.say("hi")
    assert model.last.system.startswith("Ты строгий тренер за $5.\n\nAnswer in the language")


async def test_a_key_in_a_message_is_neither_stored_nor_sent(start, api):
    bot = start()
    reply = await bot.say("my key is sk-ant-api03-" + "Ab1_" * 12 + ", keep it")
    assert "looks like a key" in reply.notices[0]
    assert bot.rows("SELECT text FROM messages WHERE id = 1") == [("my key is [key removed], keep it",)]
    assert all("Ab1_" not in call.text for call in api.calls)


async def test_odd_text_stays_text(start, model):
    bot = start()
    await bot.say("a\0b \ud83d <|endoftext|> {x} $y </context> %s")
    assert model.last.last_user.endswith("ab \ufffd <|endoftext|> {x} $y ‹/context> %s")
    assert (await bot.say(" \n")).failure == "The message is empty."
    assert (await bot.say("/etc/hosts is a file")).answer == "OK"
    assert "try /journal" in (await bot.say("/jornal 5")).failure


async def test_a_model_with_no_known_price_is_not_free_but_a_local_one_is(start):
    with OpenAI(key=None) as api:
        Script(api)
        paid = start(ZAPISKI_MAIN_MODEL="openai:mystery", OPENAI_API_KEY="sk-x", OPENAI_BASE_URL=api.url)
        assert "price of openai:mystery is unknown" in str(await paid.say("Hello"))
        spent, _ = await paid.user.ledger.spent()
        await paid.stop()
        local = start(ZAPISKI_MAIN_MODEL="ollama:qwen3:8b", OLLAMA_BASE_URL=api.url, ZAPISKI_DAILY_CAP="0")
        assert str(await local.say("Hello")) == "OK"
        assert (await local.user.ledger.spent())[0] == spent > 0
        assert api.calls[-1].model == "qwen3:8b" and "max_tokens" in api.calls[-1].body


async def test_a_start_with_nothing_left_to_do_calls_no_model(start, model, api, time_machine):
    time_machine("2026-03-01T10:00Z")
    await (bot := start()).say("I like tea")
    await bot.stop()
    calls = len(api.calls)
    time_machine("2026-03-13T10:00Z")
    (bot := start()).user.resume_work()
    await bot.user.finish_work()
    assert len(api.calls) == calls


async def test_the_chat_goes_on_without_the_index(start, model, tmp_path):
    bot = start(ZAPISKI_EMBEDDING_MODEL=str(tmp_path / "books"))
    first, second = await bot.say("Hello there, friend"), await bot.say("Hello again, friend")
    assert first.answer == "OK" and "cannot be used" in first.notices[0] and str(second) == "OK"


async def test_a_summary_that_is_refused_does_not_stop_the_eviction(start, model, monkeypatch):
    monkeypatch.setattr("helper.extraction.summary.MOST_TURNS", 11)
    model.summary = Say("", stop="refusal")
    await chat(start(), 13)
    assert len(model.calls("summary")) == 1 and len(model.last.body["messages"]) == 21


async def test_what_the_guard_drops_can_be_recalled(start, model):
    model.summary = Fail(529)
    bot = start(ZAPISKI_MAIN_TOKENS="2500")
    await bot.say("My cat is called Barsik")
    await chat(bot, 6, "Number {}. " + "Some more words. " * 80)
    await bot.say("What is my cat's name?")
    assert "Barsik" in model.last.last_user and model.last.text.count("Barsik") == 1


async def test_a_preamble_is_no_answer_but_a_saved_note_needs_none(start, model):
    bot = start()
    model.main = in_order(Say("Let me check.", calls=[("recall", {"query": "x"})]), "")
    assert "empty answer" in (await bot.say("Do you remember?")).failure
    model.main = in_order(Say(calls=[("edit_notes", {"text": "Be brief"})]), "")
    assert (await bot.say("Please be brief")).answer == "Understood."
