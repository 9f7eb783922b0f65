"""Entries become one row a day, and what is not known stays unknown."""

from datetime import date

import pytest

from tools.journal.days import day_table
from tools.journal.entries import Entry
from tools.journal.statistics import measures


def entry(day, text="", **fields):
    return Entry(date(2026, 3, day), text, None, fields)


def table(*entries):
    return {c.name: {day.day: v for day, v in c.values.items()} for c in day_table(entries).columns}


@pytest.mark.parametrize(("name", "expected"), [("mood", 5), ("spent", 10), ("steps", 6)])
def test_entries_of_one_day_are_combined_as_in_the_figures(name, expected):
    entries = [entry(1, **{name: "4"}), entry(1, **{name: "6"}), entry(2), entry(4, **{name: "3"})]
    assert table(*entries) == {name: {1: expected, 4: 3}}
    assert list(measures(entries)[0].by("day").values()) == [expected, 3]


def test_tags_come_from_fields_and_text_and_are_no_on_other_days_with_entries():
    found = table(entry(1, tags="Run, gym"), entry(2, "A #run. # Title x#y #kg:70"), entry(4))
    assert found == {"#Run": {1: 1, 2: 1, 4: 0}, "#gym": {1: 1, 2: 0, 4: 0}}


def test_an_empty_choice_is_unknown_and_an_empty_box_is_no():
    found = table(entry(1, sky="rain", star="true", gym="да"), entry(2, sky="sun", gym="нет"), entry(3))
    assert found == {
        "sky: rain": {1: 1, 2: 0},
        "sky: sun": {1: 0, 2: 1},
        "star": {1: 1, 2: 0, 3: 0},
        "gym": {1: 1, 2: 0},
    }


def test_days_that_were_not_estimated_are_unknown():
    entries = entry(1, **{"≈people": "Ann"}), entry(2, **{"≈mood": "4"}), entry(3)
    assert table(*entries) == {"≈people: Ann": {1: 1, 2: 0}, "≈mood": {2: 4}}
    assert all(column.estimated for column in day_table(entries).columns)


@pytest.mark.parametrize(
    ("cells", "unit"),
    [
        (["6ч", "7"], "h"),
        (["45 min", "8"], "h"),
        (["7:30"], "h"),
        (["$5"], "$"),
        (["72kg"], "kg"),
        (["7/10"], ""),
    ],
)
def test_units(cells, unit):
    [column] = day_table([entry(day, sleep=cell) for day, cell in enumerate(cells, 1)]).columns
    assert column.unit == unit


def test_a_field_is_one_in_both_languages_unless_an_entry_has_both():
    assert table(entry(1, настроение="4"), entry(2, Mood="8")) == {"настроение": {1: 4, 2: 8}}
    assert table(entry(1, сон="1", sleep="7")) == {"сон": {1: 1}, "sleep": {1: 7}}
