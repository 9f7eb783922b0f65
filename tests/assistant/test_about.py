"""/about: the pages of people and subjects."""

from datetime import UTC, date, datetime, timedelta

from helper.digest import OUTSIDE
from memory.archive.imports import ImportedMessage
from memory.events import NewEvent
from memory.facts import NewFact
from memory.mining import Mined
from memory.people import Introduction
from tests.harness import using


async def history(bot, *texts, role="user", speaker=""):
    first = datetime(2026, 3, 1, 5, tzinfo=UTC)
    await bot.memory.imports.add(
        [
            ImportedMessage(role, first + timedelta(days=n), role, speaker, text)
            for n, text in enumerate(texts)
        ]
    )


async def test_namesakes_stay_apart(start, model, time_machine):
    time_machine("2026-03-20T05:00Z")
    bot = start()
    await history(
        bot,
        "Мой брат Кирилл живёт в Томске",
        "Кирилл с работы заболел",
        "Вчера ходили с Кирюхой в баню",
        "Обедал с Кириллом. Было вкусно.",
        "Что ты знаешь о Кирюхе?",
    )
    await bot.memory.imports.allow_mining()
    found = Mined(
        [NewFact("Кирилл", "Живёт в Томске", False, 1, date(2026, 3, 1))],
        [
            NewEvent(3, "Баня с Кирюхой", date(2026, 3, 2)),
            NewEvent(3, "Поздравить брата", date(2026, 5, 3), promise=True),
        ],
        people=[
            Introduction(1, "брат Кирилл", "a", ["Кирилл", "брат"], "брат", "05-03"),
            Introduction(2, "Кирилл с работы", "b", ["Кирилл"], "коллега"),
            Introduction(3, "Кирюхой", "a", ["Кирюха"]),
        ],
    )
    await bot.memory.mining.record(range(1, 6), found)
    await history(bot, "Мой брат женился", role="other", speaker="Аня")
    for note in ("Гуляли с Кириллом", "Коллега Кирилл уволился"):
        await bot.say(f"/note {note}")
    await bot.say("/language en")
    for asked in ("/about", "/about кириллу"):
        listed = str(await bot.say(asked))
        assert "1. Кирилл, Кирюха — брат" in listed and "2. Кирилл — коллега" in listed
    assert str(await bot.say("/about Кирюхе")).splitlines() == [
        "Кирилл, Кирюха — брат",
        "Birthday: 3 May (#1)",
        "A line with (?) may be about someone else: Кирилл — коллега (/about 2).",
        "",
        "Now:",
        "2026-03-03 Planned: Поздравить брата (due 2026-05-03, #3)",
        "Кирилл: Живёт в Томске (since 2026-03-01, #1)",
        "",
        "What happened, newest first:",
        "(?) 2026-03-20 “Гуляли с Кириллом” (journal)",
        "(?) 2026-03-04 “Обедал с Кириллом.” (#4)",
        "2026-03-02 Баня с Кирюхой (#3)",
        "2026-03-01 “Мой брат Кирилл живёт в Томске” (#1)",
    ]
    colleague = str(await bot.say("/about 2"))
    assert (
        "\n2026-03-20 “Коллега Кирилл уволился”" in colleague and "\n2026-03-02 “Кирилл с работы" in colleague
    )
    assert "Томск" not in colleague and not model.server.calls


async def test_a_history_with_nothing_mined_has_pages(start, model):
    bot = start()
    await history(
        bot, *(f"Lunch {n} with Bill" for n in range(12)), "I paid the bill", "The dentists were shut"
    )
    first, second = str(await bot.say("/about Bill")), str(await bot.say("/about Bill page 2"))
    assert (
        "12 dated" in first and "/about Bill page 2" in first and "Lunch 11" in first and "paid" not in first
    )
    assert [line[:19] for line in second.splitlines()[-2:]] == ["2026-03-02 “Lunch 1", "2026-03-01 “Lunch 0"]
    assert "were shut" in str(await bot.say("/about Dentist"))
    assert "say nothing of “Zed”" in str(await bot.say("/about Zed"))
    assert "/about [NAME]" in str(await bot.say("/about %"))
    model.main = using("run_command", command="/about Bill")
    answer = (await bot.say("What do you know about Bill?")).answer
    assert "Lunch 11" in answer and OUTSIDE in answer
