"""Search over the archive, with the real embedding model."""

import shutil
from datetime import datetime, timedelta

import pytest

from assistant import settings
from core import tokens
from memory.archive.imports import ImportedMessage
from tests.harness import using

EVERYDAY = [
    "Поеду в субботу за ёлкой",
    "The plumber fixed the kitchen tap at last",
    "Начальник опять перенёс планёрку на вечер",
    "I finished the second volume of War and Peace",
    "Купил новые кроссовки для бега",
    "My landlord wants to raise the rent",
    "Мама звонила, у неё всё хорошо",
    "The dentist said that the tooth can be saved",
]


async def remember(bot, *dated):
    """Each text is a sitting of its own."""
    await bot.memory.imports.add(
        [
            ImportedMessage("chat", datetime.fromisoformat(f"{day}T12:00Z"), role, "", text)
            for day, role, text in dated
        ]
    )
    await bot.memory.index.catch_up("message")


@pytest.fixture
async def bot(start, time_machine):
    time_machine("2026-12-25T10:00Z")  # a Friday
    bot = start()
    await remember(bot, *((f"2026-10-{n + 10}", "user", text) for n, text in enumerate(EVERYDAY)))
    return bot


async def best(bot, question, **options):
    found = await bot.memory.recall.search(question, 500, only_if_relevant=True, **options)
    return (await bot.memory.archive.get(found.messages[:1]))[0].text if found.messages else None


@pytest.mark.parametrize(
    ("question", "expected"),
    [("суббота", 0), ("елка", 0), ("Что сказал стоматолог?", 7), ("What did I buy for running?", 4)],
)
async def test_found_by_word_form_and_across_languages(bot, question, expected):
    assert await best(bot, question) == EVERYDAY[expected]


async def test_empty_when_nothing_is_relevant(bot):
    for question in ("hi", "спасибо!", "Explain how photosynthesis works", "Сколько спутников у Юпитера?"):
        assert await best(bot, question) is None, question


async def test_dates_in_a_question_steer_the_search(bot):
    days = {
        "2026-12-22": "borscht",
        "2026-12-15": "pancakes",
        "2026-03-14": "dumplings",
        "2024-03-09": "a goose",
    }
    await remember(bot, *((day, "user", f"I cooked {dish} for dinner") for day, dish in days.items()))
    for question, dish in (
        ("What did I cook last Tuesday?", "borscht"),
        ("Что я готовил в прошлый вторник?", "borscht"),
        ("Что я готовил в прошлом марте?", "dumplings"),
        ("What did I cook in March 2024?", "a goose"),
        ("What did we talk about on 14 March?", "dumplings"),
    ):
        assert dish in await best(bot, question), question


async def test_a_follow_up_is_searched_with_its_context(bot, model):
    await bot.say("I saw the dentist about that tooth again")
    await bot.say("and what did she say?")
    assert "2026-10-17\nUser: The dentist said that the tooth can be saved" in model.last.last_user
    await bot.say("Explain how photosynthesis works")  # recall does not linger in the history
    assert "can be saved" not in model.last.text


async def test_the_recall_tool_takes_a_period(bot, model):
    model.main = using("recall", query="what happened", period="2026-10-11..2026-10-12")
    assert (await bot.say("Look it up")).answer == (
        f"<recalled>\n2026-10-11\nUser: {EVERYDAY[1]}\n2026-10-12\nUser: {EVERYDAY[2]}\n</recalled>"
    )


async def test_the_assistants_text_does_not_crowd_out_the_users(bot):
    advice = "Knee pain when running is common. Rest the knee, use ice, and see a doctor if the pain lasts. "
    start = datetime(2026, 11, 1)
    await remember(
        bot, *((f"{start + timedelta(n):%F}", "assistant", f"{advice * 3} Tip {n}.") for n in range(25))
    )
    await remember(bot, ("2026-09-01", "user", "My left knee hurts since the half marathon"))
    assert "My left knee hurts" in (await bot.memory.recall.search("Which knee gives me pain?", 300)).text


@pytest.mark.parametrize("budget", [1, 30, 100, 500])
async def test_the_budget_holds_and_a_long_message_is_quoted_in_part(bot, budget):
    filler = "Потом мы долго пили чай и говорили о погоде. " * 200
    await remember(bot, ("2026-11-01", "user", f"{filler}Ключ от дачи лежит под синим ведром. {filler}"))
    found = await bot.memory.recall.search("Где ключ от дачи?", budget)
    assert tokens.count(found.text) <= budget
    assert budget < 100 or "Ключ от дачи лежит под синим ведром." in found.text


@pytest.mark.parametrize("change", ["model", "lost", "damaged"])
async def test_a_changed_model_or_a_lost_index_is_rebuilt_with_a_message(bot, start, change):
    home, defaults = bot.runtime.settings.home, settings.load({})
    await bot.stop()
    overrides = {}
    if change == "model":  # the same weights in a folder count as another model, and spare a download
        overrides["ZAPISKI_EMBEDDING_MODEL"] = next(
            text for path in defaults.model_cache.glob("*/folder") if "granite" in (text := path.read_text())
        )
    elif change == "lost":
        shutil.rmtree(home / "index")
    else:
        for path in (home / "index").rglob("*.json"):
            path.write_text("{")
    bot = start(**overrides)
    assert "rebuilding" in (await bot.say("Hello, are you there?")).notices[0]
    assert await best(bot, "елка") == EVERYDAY[0] and len(list((home / "index").iterdir())) == 1


async def test_chats_of_one_day_stay_apart_and_a_late_reply_is_found(bot):
    def said(chat, hour, role, text):
        return ImportedMessage(
            chat, datetime.fromisoformat(f"2026-11-05T{hour:02}:00Z"), role, "", text, title=chat
        )

    await bot.memory.imports.add(
        [
            said("Neighbour", 1, "other", "Can you lend me your bike?"),
            said("Neighbour", 5, "user", "Yes, of course"),
            said("Cousin", 2, "other", "Can you lend me money until May?"),
            said("Cousin", 9, "user", "No, sorry"),
        ]
    )
    await bot.memory.index.catch_up("message")
    found = await bot.memory.recall.search("Did I agree to lend money?", 70)
    assert "2026-11-05, chat: Cousin\nOther: Can you lend me money until May?\nUser: No, sorry" in found.text


async def test_today_in_a_question_recalls_nothing_by_itself(bot):
    await remember(bot, ("2026-12-25", "user", "I argued with my brother"))
    assert await best(bot, "What is the price of bitcoin today?") is None


async def test_the_same_question_asked_before_does_not_hide_the_answer(bot):
    question = "What did I buy for running?"
    await remember(bot, *((f"2026-11-0{day}", "user", question) for day in (1, 3, 5)))
    assert EVERYDAY[4] in (await bot.memory.recall.search(question, 500, only_if_relevant=True)).text
