"""Every value of a field is in its figures, or else counted and named."""

from datetime import date

import pytest

from tests.tools.journal.keeping import folder_of, read, said, saved
from tools.journal import statistics
from tools.journal.entries import Entry


def notes(folder, *texts):
    return folder_of(folder, {f"2026-03-{day:02}.md": text for day, text in enumerate(texts, 1)})


def values(reading):
    return {m.name: [value for _, value in m.values] for m in statistics.measures(reading.entries)}


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Sleep: 8", "Sleep: 8", "Sleep: 4h"], {"Sleep": [8, 8, 4]}),
        (["Sleep: 8", "sleep: 6:30", "Sleep: 45 min"], {"Sleep": [8, 6.5, 0.75]}),
        (["Energy: 7/10", "[Energy:: 2/10]", "Lunch: 12:30"], {"Energy": [7, 2]}),
        (["Steps: 8,500", "Steps: 900"], {"Steps": [8500, 900]}),
        (["Steps: 8.500", "Steps: 900"], {"Steps": [8500, 900]}),
        (["Spent: $1,200.50", "Spent: $7,5"], {"Spent": [1200.5, 7.5]}),
        (["Вес: 72,125", "Вес: 72,5"], {"Вес": [72.125, 72.5]}),
    ],
)
def test_numbers_in_notes_may_have_units_and_scales(tmp_path, texts, expected):
    assert values(read(notes(tmp_path, *texts))) == expected


async def test_a_value_that_is_no_number_is_named_to_the_model_and_the_user(start, model, tmp_path):
    folder = notes(tmp_path / "notes", "Sleep: 8", "Sleep: 6", "Sleep: hardly any")
    reply = await start(ZAPISKI_JOURNAL=str(folder)).say("/journal 2026-03")
    assert "Sleep: 2 values; mean 7" in model.last.text and "1 not scored: “hardly any”" in model.last.text
    assert "The figures for Sleep leave out values that I could not score (1): “hardly any”." in str(reply)


def test_daylios_custom_moods_are_counted_and_named(tmp_path):
    moods = ["good", "devastated", "devastated"]
    rows = [f"2026-03-0{day},Monday,{mood},,x" for day, mood in enumerate(moods, 1)]
    reading = read(saved(tmp_path, "\n".join(["full_date,weekday,mood,activities,note", *rows])))
    score, mood = statistics.describe(reading.entries)
    assert score.startswith("mood_score: 1 values") and score.endswith("2 not scored: “devastated” ×2")
    assert mood == "mood: devastated ×2, good ×1"


def test_a_tally_counts_what_it_does_not_list():
    entries = [Entry(date(2026, 3, 1), "", None, {"mood": mood}) for mood in "abcdefghij"]
    assert statistics.describe(entries)[0].endswith("h ×1, and 2 others")


@pytest.mark.parametrize(
    ("name", "cells", "expected", "doubt"),
    [
        ("steps", ["8.500", "900"], [8500, 900], "8.500 can be read in two ways; I took it for 8500"),
        ("spent", ["8.500", "900"], [8500, 900], "8.500 can be read in two ways; I took it for 8500"),
        ("spent", ["8.500", "7,5"], [8500, 7.5], ""),
        ("km", ["8.500", "7.5"], [8.5, 7.5], ""),
        ("km", ["8.500", "0.750"], [8.5, 0.75], ""),
        ("km", ["8,500"], [8.5], "8,500 can be read in two ways; I took it for 8.500"),
        ("шаги", ["8,500"], [8500], ""),
    ],
)
def test_a_point_marks_thousands_where_semicolons_separate(tmp_path, name, cells, expected, doubt):
    reading = read(saved(tmp_path, "\n".join([f"date;text;{name}", *(f"2026-03-01;x;{c}" for c in cells)])))
    assert values(reading) == {name: expected}
    assert doubt in said(reading) and bool(doubt) == bool(reading.warnings)


async def test_a_doubtful_point_in_a_note_is_pointed_out(start, model, tmp_path):
    folder = notes(tmp_path / "notes", "Spent: 8.500", "Spent: 900")
    reply = await start(ZAPISKI_JOURNAL=str(folder)).say("/journal 2026-03")
    assert "8.500 can be read in two ways; I took it for 8.5," in str(reply)


async def test_entries_made_with_note_have_figures_too(start, model):
    bot = start()
    for text in ("Sleep: 8", "Tired.\nSleep: 4h"):
        await bot.say(f"/note {text}")
    await bot.say("/journal 1")
    assert "Sleep: 2 values; mean 6" in model.last.text
