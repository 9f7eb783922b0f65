import json
import sqlite3
from contextlib import closing
from datetime import date, time

import pytest

from core.errors import Problem
from tests.tools.journal.keeping import days_and_texts, folder_of, read, said, saved, zipped
from tools.journal.entries import Entry

MAY_2 = date(2026, 5, 2)
NOON = 1777712400  # of that day in Moscow
TWO_DAYS = [("2026-05-02", "a"), ("2026-05-09", "b")]


def only(tmp_path, item):
    reading = read(saved(tmp_path, [{"date": "2026-05-02", **item}]))
    [entry] = reading.entries
    assert reading.warnings == []
    return entry


def paragraph(*runs):
    return {"type": "paragraph", "content": [{"type": "text", "text": run} for run in runs]}


@pytest.mark.parametrize(
    "item",
    [
        {"text": ["I did ", {"type": "bold", "text": "not"}, " go.\nRain."]},
        {
            "text": "I did not go.\nRain.",
            "text_entities": [{"type": "plain", "text": "I did not go.\nRain."}],
        },
        {"text": "", "rich_message": {"blocks": [{"text": "I did not go."}, {"text": "Rain."}]}},
        {
            "body": {
                "ops": [{"insert": "I did "}, {"insert": "not", "attributes": {}}, {"insert": " go.\nRain."}]
            }
        },
        {"content": json.dumps([{"insert": "I did not go.\n"}, {"insert": "Rain.\n"}])},
        {"content": {"type": "doc", "content": [paragraph("I did ", "not", " go."), paragraph("Rain.")]}},
        {
            "content": [
                {"children": [{"text": "I did "}, {"text": "not go."}]},
                {"children": [{"text": "Rain."}]},
            ]
        },
        {"note": {"blocks": [{"data": {"text": "I did not go."}}, {"text": "Rain."}]}},
        {"text": ["I did not go.", "Rain."]},
        {"content": "<p>I did <b>not</b> go.</p><p>Rain.</p>"},
        {"textContent": "I did not go.\nRain.", "textContentHtml": "<p>I did not go.</p><p>Rain.</p>"},
    ],
    ids=range(11),
)
def test_formatted_text_keeps_every_word_once(tmp_path, item):
    assert only(tmp_path, item) == Entry(MAY_2, "I did not go.\nRain.")


def test_a_telegram_chat(tmp_path):
    sent = {"type": "message", "date": "2026-05-02T12:00:00", "date_unixtime": str(NOON), "from_id": "user1"}
    link = {"type": "text_link", "text": "тут", "href": "https://example.org"}
    messages = [
        {"type": "service", "date": "2026-05-01T10:00:00", "action": "create_channel", "text": ""},
        sent | {"text": ["Рецепт ", link], "edited": "2026-06-01T10:00:00", "edited_unixtime": "1780297200"},
        sent | {"text": "Чужие слова", "forwarded_from": "Канал"},
    ]
    assert read(saved(tmp_path, {"name": "Дневник", "id": 4000000001, "messages": messages})).entries == [
        Entry(MAY_2, "Рецепт тут (https://example.org)", time(12)),
        Entry(MAY_2, "Чужие слова", time(12), {"forwarded_from": "Канал"}, has_outside_text=True),
    ]


@pytest.mark.parametrize(
    ("item", "fields"),
    [
        ({"tracker": ["Вода:\xa01,5", "Gym: Back: hard"]}, {"Вода": "1.5", "Gym": "Back: hard"}),
        (
            {"tracker": [{"id": 3, "name": "Water", "value": 2, "unit": "l"}]},
            {"Water": "2", "Water.unit": "l"},
        ),
        ({"tracker": ["rating: 9"], "rating": 4}, {"tracker.rating": "9", "rating": "4"}),
        ({"tags": [{"type": "Sky", "entries": ["grey", "low"]}]}, {"Sky": "grey, low"}),
        ({"tags": ["book: Emma", "home"]}, {"tags": "book: Emma, home"}),
        ({"labels": [{"name": "work"}, {"name": "home"}]}, {"labels": "work, home"}),
        (
            {"tracker": ["Time: 7:30", "Notes: 3", "Deleted: 1", "10k steps: 1"]},
            {"tracker.Time": "7:30", "tracker.Notes": "3", "tracker.Deleted": "1", "10k steps": "1"},
        ),
        ({"scores": [2, "5"]}, {"scores": "3.5"}),
        ({"location": [55.5, 37.5]}, {"location": "55.5, 37.5"}),
        ({"health": {"sleep": {"hours": 7}}}, {"health.sleep.hours": "7"}),
        ({"runs": [{"km": 5}], "isPinned": False, "sick": False}, {"runs.km": "5", "sick": "false"}),
    ],
    ids=range(11),
)
def test_nested_values_become_fields(tmp_path, item, fields):
    assert only(tmp_path, {"text": "x"} | item) == Entry(MAY_2, "x", None, fields)


def test_fields_beyond_the_most_columns_are_kept_together(tmp_path):
    entry = only(tmp_path, {"tracker": [f"t{n}: {n}" for n in range(300)], "text": "x"})
    assert (entry.text, entry.fields["t0"]) == ("x", "0")
    assert entry.fields["other"].endswith("t298: 298; t299: 299")


@pytest.mark.parametrize(
    "export",
    [
        {"2026-05-02": "a", "2026-05-09": "b"},
        {"02.05.2026": ["a"], "09.05.2026": [{"text": "b"}]},
        {
            "meta": {"dateUpdated": "2026-06-01"},
            "entries": {day: {"dateUpdated": "2026-06-01", "title": "", "text": x} for day, x in TWO_DAYS},
        },
        {"2026": {"5": {"2": {"text": "a"}, "9": {"text": "b"}}}},
        {"notes": {f"-N{x}": {"created": day, "text": x} for day, x in TWO_DAYS}},
        {"date": "2026-06-01", "data": {"entries": [{"day": day, "text": x} for day, x in TWO_DAYS]}},
        {"books": [{"created": "2020-01-01", "notes": [{"day": day, "text": x}]} for day, x in TWO_DAYS]},
        [{"date": day, "entries": [{"text": x}]} for day, x in TWO_DAYS],
    ],
    ids=range(8),
)
def test_records_are_found_wherever_they_are(tmp_path, export):
    reading = read(saved(tmp_path, export))
    assert (days_and_texts(reading), reading.warnings) == (TWO_DAYS, [])


def test_a_days_entries_keep_their_own_values(tmp_path):
    entries = [{"time": "08:00", "text": "a", "mood": 3}, {"time": "21:00", "title": "T", "text": "b"}]
    assert read(saved(tmp_path, [{"date": "2026-05-02", "steps": 900, "entries": entries}])).entries == [
        Entry(MAY_2, "a", time(8), {"steps": "900", "mood": "3"}),
        Entry(MAY_2, "T\n\nb", time(21)),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [({"morning": "a", "text": "b"}, "a\n\nb"), ('{"port": 80, "text": "b"}', '{"port": 80, "text": "b"}')],
)
def test_what_only_looks_formatted_loses_nothing(tmp_path, text, expected):
    assert only(tmp_path, {"text": text}).text == expected


def test_what_is_left_unread_is_named(tmp_path):
    export = {
        "entries": {"2026-05-02": "a", "2026-05-09": "b", "2026-02-30": "c"},
        "weights": [{"date": "2026-05-02", "kg": 70}] * 5,
    }
    reading = read(saved(tmp_path, export))
    assert days_and_texts(reading) == TWO_DAYS
    assert "“2026-02-30” is not a date" in said(reading)
    assert "other lists with dates (weights)" in said(reading)


@pytest.mark.parametrize(
    "when",
    [*(NOON * 1000**n for n in range(4)), str(NOON * 10**6), {"_seconds": NOON, "_nanoseconds": 0}],
    ids=str,
)
def test_times_in_any_unit(tmp_path, when):
    export = [{"createdAt": when, "updatedAt": NOON * 10**6 + 10**12, "text": "x"}]
    assert read(saved(tmp_path, export)).entries == [Entry(MAY_2, "x", time(12))]


@pytest.mark.parametrize("ticks", [1, 10**3, 10**6, 10**9])
def test_times_in_any_unit_in_a_database(tmp_path, ticks):
    with closing(sqlite3.connect(tmp_path / "diary.db")) as database:
        database.execute(f"CREATE TABLE entries AS SELECT {NOON * ticks} AS created, 'x' AS text")
    assert read(tmp_path / "diary.db").entries == [Entry(MAY_2, "x", time(12))]


def test_the_settings_name_keys(tmp_path):
    export = [{"on": "2026-05-02", "date": "2026-06-01", "title": "T", "story": "a", "note": "b"}]
    reading = read(saved(tmp_path, export), date_column="on", text_column="story")
    assert reading.entries == [Entry(MAY_2, "T\n\na", None, {"note": "b"})]


@pytest.mark.parametrize("pack", [folder_of, lambda folder, files: saved(folder, zipped(files))])
def test_a_file_for_each_entry(tmp_path, pack):
    files = {
        "2026-05-02_120000000.json": {"date": "2026-05-02T12:00:00", "heading": "", "html": "<p>a</p>"},
        "media/2026-05-02_120000000/ticket.txt": "Seat 4",
        "2026-05-09.json": {"html": "b", "modified": "2026-06-01"},
        "cut.json": '{"date": "2026',
        "manifest.json": {"exportDate": "2026-06-01", "version": 2},
    }
    reading = read(pack(tmp_path, files))
    assert days_and_texts(reading) == [("2026-05-02", "Seat 4"), *TWO_DAYS]
    assert "cut.json" in said(reading)
    assert "manifest.json" in said(reading)


def test_google_keep(tmp_path):
    note = {"color": "DEFAULT", "isTrashed": False, "createdTimestampUsec": NOON * 10**6, "title": ""}
    note["userEditedTimestampUsec"] = (NOON + 10**6) * 10**6
    items = [
        {"textHtml": "<p>Salt</p>", "text": "Salt", "isChecked": True},
        {"text": "Tea", "isChecked": False},
    ]
    files = {
        "Takeout/archive_browser.html": "<html>",
        "Takeout/Keep/Labels.txt": "home",
        "Takeout/Keep/A.json": note | {"title": "Buy", "listContent": items, "labels": [{"name": "home"}]},
        "Takeout/Keep/A.html": "<html>",
        "Takeout/Keep/B.json": note | {"textContent": "Binned", "isTrashed": True},
        "Takeout/Keep/C.json": note | {"textContent": "When?", "createdTimestampUsec": 0},
    }
    reading = read(saved(tmp_path, zipped(files)))
    assert reading.entries == [Entry(MAY_2, "Buy\n\n- [x] Salt\n- [ ] Tea", time(12), {"labels": "home"})]
    assert [(w.key, w.values["names"]) for w in reading.warnings] == [("journal_files_undated", "C.json")]


def test_one_entry_alone(tmp_path):
    assert days_and_texts(read(saved(tmp_path, {"date": "2026-05-02", "text": "a"}))) == TWO_DAYS[:1]


def test_endless_nesting_is_refused(tmp_path):
    with pytest.raises(Problem, match="damaged"):
        read(saved(tmp_path, '[{"date": "2026-05-02", "text": ' + '{"content": [' * 450 + "]}" * 450 + "}]"))


def test_an_entry_that_is_wrapped_with_its_flags(tmp_path):
    content = {"title": "Sunday", "text": "Far.", "editor": "plain"}
    items = [{"created_at": "2026-05-02", "content": content | more} for more in ({}, {"trashed": True})]
    assert read(saved(tmp_path, {"items": items})).entries == [
        Entry(MAY_2, "Sunday\n\nFar.", None, {"editor": "plain"})
    ]


def test_a_forward_from_a_deleted_account_is_outside_text(tmp_path):
    assert only(tmp_path, {"text": "I quit", "from_id": "user1", "forwarded_from": None}).has_outside_text
