"""Search finds every entry that has a word, in any form, and says how many."""

import re
from datetime import date, timedelta

import pytest

from tests.harness import using
from tests.tools.journal.keeping import saved
from tools.journal.entries import Entry
from tools.journal.mentions import find_mentions


@pytest.mark.parametrize(
    ("query", "found", "passed_over"),
    [
        ("сон", ["Странный СОН", "Во сне летал", "Без сна", "Жил снами"], ["Соня пришла", "Снег"]),
        ("отцу", ["Отец звонил", "С отцом"], ["Отчёт"]),
        ("ребенок", ["Ребёнок спит", "Гулял с детьми"], ["Ребята"]),
        ("Лена", ["У Лены", "С Леной"], ["Было лень", "Лента"]),
        ("бегать", ["Бегала утром", "Я бе\u0301гаю"], ["Бегемот"]),
        ("вайбкодинг", ["Устал от вайбкодинга"], ["Вайб"]),
        ("running", ["I ran", "Two runs", "#run"], ["Brunch"]),
        ("the red car", ["Cars, all red"], ["A red bus", "The car"]),
        ("again", ["Rain again"], ["Rain"]),
        ("?", [], ["Why?"]),
    ],
)
def test_forms(query, found, passed_over):
    entries = [Entry(date(2026, 1, 1), text) for text in (*found, *passed_over)]
    assert [each.entry.text for each in find_mentions(entries, query)] == found[::-1]


def test_the_excerpt_shows_the_word():
    [found] = find_mentions([Entry(date(2026, 1, 1), "тишина " * 90 + "во сне " + "тишина " * 90)], "сон")
    assert found.excerpt(60).startswith("…тишина") and "во сне" in found.excerpt(60)


@pytest.fixture
def diary(tmp_path):
    forms = ["отец", "отца", "отцу", "отцом"]
    rows = [f"2026-01-{day:02},День {day}: {forms[day % 4] if day < 20 else 'дождь'}" for day in range(1, 31)]
    return str(saved(tmp_path, "\n".join(["date,text", *rows]), "j.csv"))


async def test_search_gives_the_total_and_the_way_to_the_rest(start, diary):
    bot = start(ZAPISKI_JOURNAL=diary)
    reply = await bot.say("/search отец")
    assert "19. " in reply.remarks and reply.remarks.count("2026-01-") == 10
    listed = await bot.say(reply.choices[0].command)
    rest = await bot.say(listed.choices[0].command)
    assert (listed.remarks + rest.remarks).count("2026-01-") == 19


async def test_the_helper_finds_all_and_the_main_model_gets_the_total(start, model, diary):
    bot = start(ZAPISKI_JOURNAL=diary)
    model.errand = using("search_journal", then=lambda results: "Found.", query="отец")
    await bot.say("/helper find my father")
    digest = model.last.results[0]
    assert "in any form: 19" in digest and all(f"День {day}: от" in digest for day in range(1, 20))


async def test_what_the_helper_cuts_off_is_said(start, model, tmp_path, monkeypatch):
    monkeypatch.setattr("tools.journal.journal._PATIENCE", 0)
    rows = [f"{date(2025, 1, 1) + timedelta(n)},Rain {n} {'and wind ' * 20}" for n in range(200)]
    bot = start(ZAPISKI_JOURNAL=str(saved(tmp_path, "\n".join(["date,text", *rows]), "j.csv")))
    model.errand = using("search_journal", then=lambda results: "Found.", query="rain")
    reply = await bot.say("/helper find the rain")
    shown = len(re.findall(r"Rain \d", model.last.results[0]))
    assert f"“rain”: 200. Only the latest {shown} were read" in reply.remarks
