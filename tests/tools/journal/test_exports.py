import base64
import json
import plistlib
from datetime import date, datetime, time

import pytest

from core.errors import Problem
from core.periods import Period
from tests.tools.journal.keeping import days_and_texts, folder_of, read, said, saved, zipped
from tools.journal.entries import Entry

MARCH_1 = date(2026, 3, 1)


def day_one(*entries):
    return {"metadata": {"version": "1.0"}, "entries": [{"uuid": "A", **entry} for entry in entries]}


@pytest.mark.parametrize(
    ("zone", "day", "hour"),
    [
        ("America/New_York", 1, 17),
        ("America/New York", 1, 17),
        ("Asia/Tokyo", 2, 7),
        ("GMT-0800", 1, 14),
        ("../Nowhere", 2, 1),
        (None, 2, 1),
    ],
)
def test_day_one_goes_by_the_clock_of_the_place(tmp_path, zone, day, hour):
    export = day_one({"creationDate": "2026-03-01T22:30:00Z", "timeZone": zone, "text": "x"})
    assert read(saved(tmp_path, export)).entries == [Entry(date(2026, 3, day), "x", time(hour, 30))]


def test_day_one_text(tmp_path):
    written = {"creationDate": "2026-03-01T10:00:00Z"}
    export = day_one(
        written | {"text": "Done\\. C:\\\\new \\(ok\\) ![](dayone-moment://AB)\n```\n\\.\n```"},
        written | {"richText": json.dumps({"contents": [{"text": "Rich "}, {}, {"text": "only"}]})},
        written | {"text": "half \ud83d", "tags": ["a", "b"], "weather": {"temperatureCelsius": 3.3333}},
        {"text": "When?"},
    )
    reading = read(saved(tmp_path, export))
    texts = [entry.text for entry in reading.entries]
    assert texts == ["Done. C:\\new (ok) [photo]\n```\n\\.\n```", "Rich only", "half ?"]
    assert reading.entries[2].fields == {"tags": "a, b", "temperature": "3.3"}
    assert "Entry 4 " in said(reading)


def test_a_day_one_zip_holds_several_journals(tmp_path):
    files = {
        "Journal.json": day_one({"creationDate": "2026-03-02T10:00:00Z", "text": "b"}),
        "Сны.json": day_one({"creationDate": "2026-03-01T10:00:00Z", "text": "a"}),
        "Empty.json": day_one(),
        "photos/1.jpeg": b"\xff\xd8",
        "__MACOSX/._Journal.json": b"\0\5",
    }
    reading = read(saved(tmp_path, zipped(files)))
    assert (days_and_texts(reading), reading.warnings) == ([("2026-03-01", "a"), ("2026-03-02", "b")], [])


def test_day_one_classic(tmp_path):
    entry = {"Creation Date": datetime(2026, 3, 2, 3), "Time Zone": "America/Chicago", "Entry Text": "Old"}
    files = {"entries/A.doentry": plistlib.dumps(entry), "entries/B.doentry": plistlib.dumps(entry)[:-30]}
    reading = read(folder_of(tmp_path, files))
    assert reading.entries == [Entry(MARCH_1, "Old", time(21))]
    assert "B.doentry: The journal’s file is damaged" in said(reading)


def test_journey(tmp_path):
    unknown = {"degree_c": 1.7976931348623157e308, "description": ""}
    entry = {"date_journal": 1772404200000, "timezone": "Europe/London", "weather": unknown}
    files = {
        "1-a.json": entry
        | {"type": "html", "text": "<p>A &amp; B</p>\n<ul><li><p>C</p></li></ul>", "sentiment": 1.25},
        "1-b.json": entry | {"text": "1 < 2\nplain", "sentiment": 0},
        "c/c.json": {"dateOfJournal": "2026-03-02T01:00:00.000Z", "timezone": "", "text": "<p>Cloud</p>"},
        "cut.json": '{"date_journal": 17',
    }
    reading = read(saved(tmp_path, zipped(files)))
    assert reading.entries == [
        Entry(MARCH_1, "A & B\n- C", time(22, 30), {"sentiment": "1.25"}),
        Entry(MARCH_1, "1 < 2\nplain", time(22, 30)),
        Entry(date(2026, 3, 2), "Cloud", time(4)),
    ]
    assert "cut.json: The journal’s JSON is damaged" in said(reading)


def test_daylio_csv(tmp_path):
    export = (
        "\ufefffull_date,date,weekday,time,mood,activities,scales,note_title,note\n"
        '2026-03-02,2 марта,понедельник,9:05\u202fPM,моё,"","","","a <b and c> d"\n'
        '2026-03-01,1 марта,воскресенье,20:00,Так себе ,"дом | чай","Стресс:\xa0Слабый 2/5 | Сон: 7:30",'
        '"Итог","Раз<br><br><b>два</b> 1<2"\n'
    )
    fields = {"mood": "Так себе", "mood_score": "3", "activities": "дом, чай", "Стресс": "2", "Сон": "7.5"}
    assert read(saved(tmp_path, export)).entries == [
        Entry(MARCH_1, "Итог\n\nРаз\n\nдва 1<2", time(20), fields),
        Entry(date(2026, 3, 2), "a <b and c> d", time(21, 5), {"mood": "моё"}),
    ]


@pytest.mark.parametrize("day", ["1 March", "March 1", "1-Mar", "1 марта"])
def test_old_daylio_csv_keeps_the_year_apart(tmp_path, day):
    export = f'year,date,weekday,time,mood,activities,note\n2026,{day},Sunday,11:54 pm,awful,"",""\n'
    assert read(saved(tmp_path, export)).entries == [
        Entry(MARCH_1, "", time(23, 54), {"mood": "awful", "mood_score": "1"})
    ]


@pytest.mark.parametrize(
    "pack", [lambda data: data, lambda data: zipped({"backup.daylio": data, "assets/1": b""})]
)
def test_daylio_backup(tmp_path, pack):
    moment = {"year": 2026, "month": 2, "day": 1, "hour": 8, "minute": 5, "datetime": 1}
    backup = {
        "version": 15,
        "customMoods": [{"id": 1, "mood_group_id": 1}, {"id": 9, "custom_name": "tired", "mood_group_id": 4}],
        "tags": [{"id": 3, "name": "walk"}],
        "dayEntries": [moment | {"mood": 1, "tags": [3], "note": "a<br>b"}, moment | {"mood": 9}],
    }
    assert read(saved(tmp_path, pack(base64.encodebytes(json.dumps(backup).encode())))).entries == [
        Entry(MARCH_1, "a\nb", time(8, 5), {"mood": "rad", "mood_score": "5", "activities": "walk"}),
        Entry(MARCH_1, "", time(8, 5), {"mood": "tired", "mood_score": "2"}),
    ]


@pytest.mark.parametrize(
    "header", ["Sunday, March 1, 2026", "воскресенье, 1 марта 2026 г.", "Sonntag, 1. März 2026"]
)
def test_apple_journal(tmp_path, header):
    page = (
        "<html><head><style>p {margin: 0}</style></head><body><p><span><div class='pageContainer'>"
        f'<div class="pageHeader">{header}</div>'
        '<div class="gridItem assetType_stateOfMind "><div>Calm</div></div>'
        "<div class='title'>Озеро</div><div class='bodyText'></span></p><p>One<br>two</p></body></html>"
    )
    files = {
        "A/Entries/2026-03-01_Озеро.html": page,
        "A/index.html": "<html>",
        "A/Resources/1.json": {"date": 1},
    }
    reading = read(saved(tmp_path, zipped(files)))
    assert (reading.entries, reading.warnings) == (
        [Entry(MARCH_1, "Озеро\nOne\ntwo", None, {"mood": "Calm"})],
        [],
    )


@pytest.mark.parametrize(
    "export",
    [
        [{"date": "2026-03-01T08:00:00.1234567", "heading": "Hi", "html": "<p>there</p>", "rating": 4}],
        {"notes": [{"created": "2026-03-01 08:00:00.123456", "text": "Hi\n\nthere", "rating": 4.0}]},
        '{"date": "2026-03-01 08:00:00.123456", "text": "Hi\\n\\nthere", "rating": 4}\n{"text": "?"}\n',
    ],
)
def test_other_json_is_read_as_a_table(tmp_path, export):
    assert read(saved(tmp_path, export)).entries == [
        Entry(MARCH_1, "Hi\n\nthere", time(8, 0, 0, 123456), {"rating": "4"})
    ]


@pytest.mark.parametrize(
    ("contents", "key"),
    [
        ("{}", "journal_kind_unsupported"),
        ("<!DOCTYPE html><p>2026-03-01</p>", "journal_kind_unsupported"),
        (bytes(range(256)), "journal_kind_unsupported"),
        (zipped({"word/document.xml": ""}), "journal_kind_unsupported"),
        (b"PK\x03\x04", "journal_damaged"),
        ('{"entries": [', "journal_json_invalid"),
        ('{"a":' * 100_000, "journal_damaged"),
        ("gAAAAABfV", "journal_encrypted"),
        ("Dear diary", "journal_no_dates"),
    ],
    ids=range(9),
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, contents, key):
    with pytest.raises(Problem) as failure:
        read(saved(tmp_path, contents))
    assert failure.value.key == key


@pytest.mark.parametrize(
    ("name", "count", "days", "phrase"),
    [
        ("dayone_journal.json", 5, "2024-04-17 – 2024-04-21", "This-text-is-hyphenated"),
        ("jrnl_basic.txt", 3, "2020-08-29 – 2020-09-24", "Entry the first."),
        ("jrnl_export.json", 6, "2024-01-08 – 2024-03-01", "Quiet Sunday."),
        ("journey_export.zip", 2, "2021-06-27 – 2021-07-01", "bold italic bold-italic"),
        ("obsidian_daily", 18, "2021-01-01 – 2021-01-14", "#weight:72.5kg"),
        ("logseq_journals", 8, "2020-05-14 – 2021-07-19", "Test something"),
        ("apple_journal_entry.html", 1, "2024-11-03", "Paragraph two."),
    ],
)
def test_real_exports(shared_data, name, count, days, phrase):
    reading = read(shared_data / "journals" / name)
    assert (len(reading.entries), reading.warnings) == (count, [])
    assert str(Period(reading.entries[0].day, reading.latest)) == days
    assert sum(phrase in entry.text for entry in reading.entries) == 1


def test_jrnl_json(tmp_path):
    entry = {"title": "Hi.", "body": "There", "time": "08:00", "tags": ["@a"], "starred": False, "more": 1}
    export = {"tags": {"@a": 3}, "entries": [entry | {"date": day} for day in ("3/1/2026", "3/14/2026", "?")]}
    reading = read(saved(tmp_path, export), Period(MARCH_1, MARCH_1))
    assert reading.entries == [Entry(MARCH_1, "Hi.\n\nThere", time(8), {"tags": "@a"})]
    assert "Entry 3 " in said(reading)
