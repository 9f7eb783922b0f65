from datetime import date, time

import pytest

from core.periods import Period
from tests.tools.journal.keeping import days_and_texts, folder_of, read, said, saved
from tools.journal.entries import Entry


@pytest.mark.parametrize("name", ["diary.org", "diary.txt"])
@pytest.mark.parametrize(
    "template",
    [
        "* {title}\n:PROPERTIES:\n:CREATED:  [{day} Sat 07:40]\n:END:\n{text}\n",
        "* {title}\n  :PROPERTIES:\n  :ID: 1\n  :created: <{day} Сб 7:40>\n  :END:\n{text}\n",
        "* {title}\n:PROPERTIES:\n:NOTED: {day} 07:40\n:END:\n{text}\n",
        "* {title}\n:PROPERTIES:\n:DATE: {day}T07:40\n:END:\n{text}\n",
        "* {title} [{day} sam. 07:40]\n{text}\n",
        "* {title}\n<{day} Sat 07:40-08:00>\n{text}\n\n",
        "* {title}\n{text}\nEntered on [{day} Sat 07:40]\n",
        "* Group\n** {title}\n[{day} Sat 07:40]\n{text}\n",
    ],
)
def test_a_headline_is_dated_from_beside_or_below(tmp_path, template, name):
    entries = [("2026-05-02", "Pier", "Fished."), ("2026-05-09", "Attic", "Sorted boxes.")]
    diary = "".join(template.format(day=day, title=title, text=text) for day, title, text in entries)
    reading = read(saved(tmp_path, f"#+TITLE: Mine\n{diary}", name))
    assert reading.entries == [Entry(date.fromisoformat(d), f"{t}\n{x}", time(7, 40)) for d, t, x in entries]
    assert reading.warnings == []


def created(day, more=""):
    return f":PROPERTIES:\n{more}:CREATED: {day}\n:END:\n"


def test_a_headline_without_a_date_has_its_parents_or_is_reported(tmp_path):
    diary = (
        f"* Trip\n{created('[2026-05-02]', ':MOOD: 4' + chr(10))}a\n** Lunch\nb\n"
        f"** Return\n{created('[2026-05-04]')}c\n** Costs\nd\n"
        "* Someday\nSCHEDULED: <2026-07-01 Wed>\ne\n"
    )
    reading = read(saved(tmp_path, diary, "diary.org"))
    assert days_and_texts(reading) == [
        ("2026-05-02", "Trip\n:MOOD: 4\na\n** Lunch\nb"),
        ("2026-05-02", "Costs\nd"),
        ("2026-05-04", "Return\nc"),
    ]
    assert reading.entries[0].fields == {"MOOD": "4"}
    assert said(reading) == "“Someday” on line 16 of the journal was not read because it has no date."


def test_org_journals_days_need_no_setting_for_their_order(tmp_path):
    diary = "".join(f"* Saturday, 05/0{n}/2026\n{created(f'2026050{n}')}** 09:30 x{n}\n" for n in (2, 9))
    assert days_and_texts(read(saved(tmp_path, diary, "2026.org"))) == [
        ("2026-05-02", "** 09:30 x2"),
        ("2026-05-09", "** 09:30 x9"),
    ]


def test_a_weeks_file_is_named_by_its_monday(tmp_path):
    week = "".join(f"* Someday, 05/0{n}/2026\n{created(f'2026050{n}')}x{n}\n" for n in (4, 6))
    folder, day = folder_of(tmp_path, {"20260504": week, "20260511": "y"}), date(2026, 5, 6)
    [entry] = read(folder, Period(day, day)).entries
    assert (entry.day, entry.text[-2:]) == (day, "x6")


def test_what_is_filed_under_a_day_belongs_to_it(tmp_path):
    days = (f"*** 2026-05-0{n} Saturday\n**** Late\n{created('[2026-06-01 Mon]')}x\n" for n in (2, 9))
    reading = read(saved(tmp_path, "* 2026\n** 2026-05 May\n" + "".join(days), "diary.org"))
    assert ([entry.day.day for entry in reading.entries], reading.warnings) == ([2, 9], [])


def test_an_item_of_a_markdown_list_is_no_headline(tmp_path):
    diary = "## 2026-05-02\n* Dentist <2026-06-01 Mon>\n## 2026-05-03\nb"
    assert [entry.day.day for entry in read(saved(tmp_path, diary, "diary.md")).entries] == [2, 3]


def test_a_file_is_dated_by_its_own_drawer(tmp_path):
    files = {f"{n}.org": f"{created(f'[2026-05-0{n} Sat]')}#+title: T\nx" for n in (2, 9)}
    assert days_and_texts(read(folder_of(tmp_path, files))) == [
        ("2026-05-02", "T\n\nx"),
        ("2026-05-09", "T\n\nx"),
    ]


@pytest.mark.parametrize("suffix", ["md", "txt", "org"])
@pytest.mark.parametrize("link", ["[[{}]]", "[{}](a.md)", "[[id:1][{}]]"])
def test_a_link_to_another_day_dates_nothing(tmp_path, link, suffix):
    text = f"* Packed, as on {link.format('2026-02-01')}\n* Back by {link.format('2026-04-01')}"
    reading = read(folder_of(tmp_path, {f"2026-03-01 Trip.{suffix}": text}))
    assert days_and_texts(reading) == [("2026-03-01", text)]


def test_a_markdown_list_is_no_outline(tmp_path):
    text = "* Passport, expires [2027-02-01]\n* Visa, until [2026-04-01]"
    assert days_and_texts(read(folder_of(tmp_path, {"2026-03-01 Trip.md": text}))) == [("2026-03-01", text)]
