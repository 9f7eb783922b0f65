"""/onthisday, and what the brief takes from the journal and from memory."""

from datetime import date

import pytest

from memory.events import NewEvent
from tests.memory.test_events import noting
from tools.journal.on_this_day import distance


@pytest.mark.parametrize(
    ("earlier", "day", "expected"),
    [
        ("2025-12-28", "2026-01-04", (1, "week")),
        ("2026-02-28", "2026-03-31", (1, "month")),
        ("2026-01-30", "2026-02-28", (1, "month")),
        ("2026-03-31", "2026-04-30", (1, "month")),
        ("2026-03-31", "2026-05-01", None),
        ("2024-02-29", "2026-02-28", (2, "year")),
        ("2024-02-29", "2026-03-01", None),
        ("2024-02-29", "2028-02-28", None),
        ("2027-02-28", "2028-02-29", (1, "year")),
        ("2025-11-14", "2026-01-14", None),
        ("2027-01-14", "2026-01-14", None),
    ],
)
def test_which_days_come_back(earlier, day, expected):
    assert distance(date.fromisoformat(earlier), date.fromisoformat(day)) == expected


async def test_it_shows_the_entries_with_no_model(start, api, tmp_path):
    (diary := tmp_path / "diary.csv").write_text(
        f"date,text,mood\n2021-01-14,{'Long walk. ' * 60}The end.,5\n2024-01-14,,3\n2025-01-15,Skates,4\n"
    )
    bot = start(ZAPISKI_JOURNAL=str(diary))
    await bot.say("/note 2026-01-07: Snow")
    await bot.say("/note 2025-12-14: Fog")
    shown = await bot.say("/onthisday")
    assert [block[:45] for block in shown.notices[0].split("\n\n")] == [
        "A week ago · Wed 7 Jan\nSnow",
        "A month ago · Sun 14 Dec 2025\nFog",
        "2 years ago · Sun 14 Jan 2024\nmood: 3",
        "5 years ago · Thu 14 Jan 2021\nLong walk. Long",
    ]
    [whole] = shown.choices
    assert "The end." not in str(shown) and "The end." in str(await bot.say(whole.command))
    assert "Skates" in str(await bot.say("/onthisday 2026-01-15"))
    assert "no entries" in str(await bot.say("/onthisday yesterday"))
    await bot.say("/language ru")
    russian = str(await bot.say("/onthisday"))
    assert "2 года назад" in russian and "5 лет назад" in russian
    assert api.calls == []


async def test_the_brief_carries_an_old_entry_only_when_asked_to(bot, announced):
    for entry in ("2025-01-15: Skates", "2025-01-16: Skis", "2023-01-16: The divorce", "2026-01-09: Fog"):
        await bot.say(f"/note {entry}")
    await bot.say("/brief on")
    assert "Skates" not in str((await announced(bot, "2026-01-15 08:00"))[0])
    await bot.say("/onthisday on")
    await bot.say("/followups never divorce")
    [brief] = await announced(bot, "2026-01-16 08:00")
    assert brief.notices[1:] == ["A year ago · Thu 16 Jan 2025\nSkis"]
    await bot.say("/onthisday off")
    assert "Skis" not in str(await bot.say("/brief"))


async def test_the_brief_names_birthdays_and_anniversaries(bot, model, announced):
    when = {"when": "27 February 2016", "day": "2016-02-27"}
    model.facts = noting(
        people=[
            {"quote": "Kirill", "names": ["Kirill"], "relation": "brother", "birthday": "1996-02-29"},
            {"quote": "Oleg", "names": ["Oleg"], "birthday": "02-27"},
        ],
        events=[
            {"quote": "married Anna", "text": "Married Anna", "yearly": True, **when},
            {"quote": "lost my keys", "text": "Lost the keys", **when},
        ],
    )
    await bot.say("On 27 February 2016, Oleg's birthday, I married Anna and lost my keys. Kirill: 29.02.1996")
    await bot.say("/brief on")
    [brief] = await announced(bot, "2026-02-27 08:00")
    assert brief.notices[0].split("\n\n")[-1].splitlines() == [
        "🎂 Today, a birthday: Oleg",
        "Today, the 10-year anniversary: Married Anna",
        "🎂 Tomorrow, a birthday: Kirill (brother) turns 30",
    ]
    await bot.say("/followups never Oleg")
    assert "Oleg" not in str(await bot.say("/brief"))
    assert "birthday" not in str(await bot.say("/brief 1 March"))


async def test_the_brief_lists_what_was_only_mentioned(bot, announced):
    message = await bot.memory.archive.begin_turn("/plans")
    plans = {"Interview": 15, "Date with Max": 15, "Buy a present": 15, "Skiing": 15, "Dentist": 16}
    await bot.memory.events.add(
        [NewEvent(message.id, text, date(2026, 1, day), promise=True) for text, day in plans.items()]
    )
    for command in ("/brief on", "/followups never Max", "/remind tomorrow buy a present", "/promises 4 -"):
        await bot.say(command)
    [brief] = await announced(bot, "2026-01-15 08:00")
    assert brief.notices[0].endswith("\n09:00: buy a present (reminder 2)\nYou mentioned:\n• Interview")
    assert "• Thu 15 Jan: Interview\n• Fri 16 Jan: Dentist" in str(await bot.say("/brief 7 days"))


async def test_only_the_first_empty_brief_is_sent(bot, announced):
    receipt = await bot.say("/brief on")
    assert [choice.label for choice in receipt.choices] == ["Switch off: Morning brief"]
    await bot.say("/remind 2026-01-18T08:30 | tea")
    mornings = {day: await announced(bot, f"2026-01-{day} 08:00") for day in range(15, 21)}
    sent = {day: str(each) for day in mornings for each in mornings[day] if "Morning brief" in str(each)}
    assert list(sent) == [15, 18] and "on empty days" in sent[15] and "08:30: tea" in sent[18]
