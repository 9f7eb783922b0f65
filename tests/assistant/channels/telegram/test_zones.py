import tomllib
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from core import zones

BERLIN = ZoneInfo("Europe/Berlin")
CASES = {
    "Europe/Moscow": ["Москва", "в Москве", "г. Казань", "kazan", "Питер", "мск", "по Москве", "Moscow time"],
    "Asia/Yekaterinburg": ["Пермь", "я в Перми", "Ekaterinburg", "Уфа", "в Уфе", "Chelyabinsk"],
    "Asia/Novosibirsk": ["Новосибирск", "asia/novosibirsk", "Novosibirsk, Russia", "Новосибирк"],
    "America/New_York": ["new york", "Нью-Йорк", "нью йорк", "I’m in NYC", "EST", "America/New York"],
    "America/Sao_Paulo": ["São Paulo"],
    "America/Chicago": ["Paris, Texas"],
    "Europe/Paris": ["Paris, France", "Париж!"],
    "Europe/London": ["Лондон", "London, UK"],
    "Asia/Tbilisi": ["Тбилиси"],
    "Asia/Almaty": ["Алматы"],
    "UTC": ["utc", "GMT", "UTC+0", "12:00", "12 pm"],
    "Etc/GMT-7": [
        "UTC+7",
        "+07:00",
        "gmt + 7",
        "МСК+4",
        "19:00",
        "19.04",
        "7 pm",
        "у меня 7 вечера",
        "18:56",
    ],
    "Etc/GMT+5": ["UTC−5", "-0500", "it's 7:00 AM", "7 утра"],
    "Etc/GMT-13": ["1:00", "1 ночи"],
    "Asia/Kolkata": ["+5:30", "UTC+5.5", "17:30"],
    "Asia/Kathmandu": ["+5:45", "17:45"],
    "Europe/Berlin": ["UTC+1", "13:02"],  # these fit the current zone, which knows about summer
    None: [
        "",
        "7",
        "25:00",
        "12:15",
        "UTC+15",
        "+3:30:1",
        "Mordor",
        "yes",
        "да",
        "Привет",
        "Hello",
        "../etc/passwd",
    ],
}


@pytest.mark.parametrize(("text", "key"), [(text, key) for key, texts in CASES.items() for text in texts])
def test_a_zone_is_found(text, key, time_machine):
    time_machine("2027-01-15T12:00:05Z")
    zone = zones.find(text, BERLIN)
    assert (zone and zone.key) == key


def test_every_listed_place_leads_to_its_zone():
    cities = tomllib.loads(Path(zones.__file__).with_name("cities.toml").read_text(encoding="utf-8"))
    wrong = [
        c for key, names in cities.items() for c in names.split(",") if zones.find(c, BERLIN) != ZoneInfo(key)
    ]
    assert wrong == []


async def test_the_command_moves_the_users_day(start, time_machine):
    time_machine("2027-01-15T20:00:00Z")
    bot = start()
    assert "Asia/Novosibirsk, where it is 03:00" in str(await bot.say("/timezone"))
    assert "UTC-8, where it is 12:00" in str(await bot.say("/timezone -8"))
    assert "Mordor" in (await bot.say("/timezone Mordor")).failure
    assert "2027-01-15" in str(await bot.say("/note It is still Friday here"))
    assert (await bot.memory.profile.get()).zone.key == "Etc/GMT+8"
