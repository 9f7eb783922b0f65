from datetime import date, time

import pytest

from core.errors import Problem
from tests.tools.journal.keeping import days_and_texts, read, said, saved
from tools.journal.entries import Entry

TWO_DAYS = [("2026-03-01", "Спал плохо, встал рано"), ("2026-03-14", "Гулял")]


@pytest.mark.parametrize(
    "text",
    [
        "# Дневник\n\n## 2026-03-01\n\n{a}\n\n---\n\n## 2026-03-14\n{b}\n",
        "Мой дневник\r\n\r\n1 марта 2026 г., воскресенье\r\n{a}\r\n\r\nСуббота, 14 марта 2026 года\r\n{b}",
        "01.03.2026 {a}\n14.03.2026 {b}",
        "01.03.26, {a}\n14.03.26, {b}",
        "- 2026-03-14: {b}\n- 2026-03-01: {a}",
        "**March 1st, 2026**\n{a}\n\n**Sat, Mar. 14, 2026** {b}",
        "3/1/2026\n========\n{a}\n\n3/14/2026\n========\n{b}",
        "# 2026\n## Март\n### 1 марта\n{a}\n### 14 марта\n{b}\n## Апрель\n",
        "Дневник 2026\n\n1 марта. {a}\n\n14 марта. {b}",
        "01.03.2026\n{a}\n\n14.03\n{b}",
        "### [[2026-03-01]] — {a}\n### [[2026-03-14]] — {b}",
        "* 2026\n** 2026-03-01 Sunday\n{a}\n** <2026-03-14 Sat>\n{b}",
        "[2026-03-01 09:00:00 AM] {a}\n\n[2026-03-14 21:00] {b}",
        "2026-03-01 09:00 {a}\n\n2026-03-14 21:00 {b}",
        "\tDate:\tMarch 1, 2026 at 11:50:00\u202fPM EST\n\n{a}\n\n"
        "\tDate:\t14 March 2026 at 23:00:00 GMT-8\n\n{b}",
        "2026-03-01\t{a}\n2026-03-14\t{b}",
        "| Дата | Запись |\n|---|---|\n| 2026-03-01 | {a} |\n| 2026-03-14 | {b} |",
    ],
    ids=range(17),
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_same_diary_typed_in_other_ways(tmp_path, text, encoding):
    text = text.format(a=TWO_DAYS[0][1], b=TWO_DAYS[1][1])
    reading = read(saved(tmp_path, text.encode(encoding), "copy 2026-12-01.txt"))
    assert (days_and_texts(reading), reading.warnings) == (TWO_DAYS, [])


@pytest.mark.parametrize(
    "inner",
    [
        "5 марта 2026 будет экзамен.",
        "8 марта — праздник.",
        "9 мая 2027: срок сдачи.",
        "72.50",
        "[1] A note",
        "```\n2026-03-02\n```",
        "| date | note |\n|---|---|\n| 2026-03-05 | x |",
    ],
)
@pytest.mark.parametrize("heading", ["## {}", "{}", "[{} 10:00] "])
def test_a_date_within_an_entry_begins_no_other(tmp_path, heading, inner):
    text = f"{heading.format('2026-03-01')}\nA\n\n{inner}\n\n{heading.format('2026-03-14')}\nB"
    assert days_and_texts(read(saved(tmp_path, text))) == [
        ("2026-03-01", f"A\n\n{inner}"),
        ("2026-03-14", "B"),
    ]


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("## 30 December\na\n## 2 January\nb", ["2025-12-30", "2026-01-02"]),
        ("## 2 January\na\n## 30 December\nb", ["2024-12-30", "2025-01-02"]),
        ("2021\n\n5 May\na\n\n2023\n\n1 May\nb", ["2021-05-05", "2023-05-01"]),
    ],
)
def test_a_missing_year_comes_from_above_or_from_the_name(tmp_path, text, days):
    assert [day for day, _ in days_and_texts(read(saved(tmp_path, text, "2025.md")))] == days


def test_no_year_or_order_is_guessed(tmp_path):
    with pytest.raises(Problem, match="no dates"):
        read(saved(tmp_path, "## 1 March\na\n## 2 March\nb"))
    path = saved(tmp_path, "[01/02/2026 10:00] a\n[03/02/2026 10:00] b")
    with pytest.raises(Problem, match="ZAPISKI_JOURNAL_DATE_ORDER"):
        read(path)
    assert read(path, date_order="mdy").latest == date(2026, 3, 2)


def test_what_has_no_date_is_reported(tmp_path):
    reading = read(saved(tmp_path, "---\na: b\n---\nI begin today.\n# 2026-02-28\na\n# 2026-02-30\nb"))
    assert days_and_texts(reading) == [("2026-02-28", "a")]
    assert "above line 5 (“I begin today.”)" in said(reading)
    assert "line 7 of the journal was not read because “2026-02-30”" in said(reading)


def test_times_stars_and_numbers(tmp_path):
    text = "[2026-03-01 06:50:00 PM] Good. *\nСон: 7,5\nMood: calm\nHe said: no"
    fields = {"starred": "true", "Сон": "7.5", "Mood": "calm"}
    assert read(saved(tmp_path, text)).entries == [
        Entry(date(2026, 3, 1), "Good.\nСон: 7,5\nMood: calm\nHe said: no", time(18, 50), fields)
    ]


@pytest.mark.parametrize("mark", ["", "## "])
def test_a_misspelt_month_does_not_join_two_days(tmp_path, mark):
    reading = read(saved(tmp_path, f"{mark}1 марта 2026\nМои\u0306 день\n\n{mark}2 мрата 2026\nb"))
    assert days_and_texts(reading) == [("2026-03-01", "Мой день")]
    assert "“2 мрата 2026”" in said(reading)
