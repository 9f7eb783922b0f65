from datetime import date, time
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_STORED

import pytest

from core.errors import Problem
from core.periods import ALL_TIME, Period
from tests.tools.journal.keeping import MOSCOW, days_and_texts, folder_of, read, said, saved, zipped
from tools.journal import files as journal_files
from tools.journal.entries import Entry
from tools.journal.options import JournalOptions
from tools.journal.sources import open_source

DAY = date(2026, 3, 14)


@pytest.fixture(params=["folder", "zip"])
def kept(request, tmp_path):
    if request.param == "zip":
        return lambda files: saved(tmp_path, zipped({f"Vault/{name}": text for name, text in files.items()}))
    return lambda files: folder_of(tmp_path, files)


@pytest.mark.parametrize(
    "name",
    [
        *(
            "2026-03-14.md",
            "2026_03_14.org",
            "14.03.2026.TXT",
            "03-14-2026.md",
            "20260314-D.md",
            "14.03.26.md",
        ),
        *("2026-03-14-Saturday.md", "Mar 14th, 2026.md", "14 марта 2026.md", "2026-03-14 Поездка.md"),
        *(
            "2026-03-14-2.md",
            "202603140930.md",
            "2026-03-14 09.30.md",
            "2026-03-14T09-30-00.md",
            "2026.03.14.md",
            "14.03.2026",
        ),
        *("2026/03/14.txt", "2026/03-March/14.md", "2026/Март/14 сб.md", "2026-03/14.md", "2026/03-14.md"),
        *("2026/14 марта.md", "2026-03-14/index.md", "2025/12/2026-03-14.md", "Дневник.14.03.2026.md"),
    ],
)
def test_dates_in_names(tmp_path, name):
    reading = read(folder_of(tmp_path, {name: "x"}))
    assert (days_and_texts(reading), reading.warnings) == ([("2026-03-14", "x")], [])
    assert reading.entries[0].at == (time(9, 30) if "30" in name else None)


def test_front_matter_and_inline_fields(tmp_path):
    note = (
        "---\ntitle: Lake\ncreated: 2026-03-14T21:05\nmood: 4\nсон: 7,5\nwoke: 9:01\nran: no\n"
        "tags:\n  - a\n  - b\n"
        "bp: {high: 120}\nempty:\naliases: [x]\n---\n# Saturday, 14 March 2026\n"
        "Swam [km:: 1.5] #weight:72.5kg\n```dataview\nLIST\n```\n- **Energy**:: 3"
    )
    [entry] = read(folder_of(tmp_path, {"2026-03-14.md": note.replace("\n", "\r\n")})).entries
    assert (entry.text, entry.at) == ("Lake\n\nSwam [km:: 1.5] #weight:72.5kg\n- **Energy**:: 3", time(21, 5))
    assert entry.fields == {
        "mood": "4",
        "сон": "7.5",
        "woke": "9:01",
        "ran": "no",
        "tags": "a, b",
        "bp.high": "120",
        "km": "1.5",
        "weight": "72.5",
        "Energy": "3",
    }


@pytest.mark.parametrize(
    ("note", "text", "fields"),
    [
        ("---\nmood: 4\nwhy: a: b\n---\nx", "x", {"mood": "4", "why": "a: b"}),
        ("+++\nmood = 4\n+++\nx", "x", {"mood": "4"}),
        ("---\nJust a thought.\n---\nx", "---\nJust a thought.\n---\nx", {}),
        ("#+TITLE: Mar 14th, 2026\n#+MOOD: 4\n* x\n:PROPERTIES:\n:ID: 1\n:END:", "* x", {"mood": "4"}),
        (
            "mood:: [[calm]]\n\n- Slept\n  hours:: 7.5\n  id:: 65f1\n  collapsed:: true\n-\n",
            "- Slept\n  hours:: 7.5",
            {"mood": "calm", "hours": "7.5"},
        ),
    ],
)
def test_other_ways_to_state_properties(tmp_path, note, text, fields):
    assert read(folder_of(tmp_path, {"2026_03_14.md": note})).entries == [Entry(DAY, text, None, fields)]


def test_aliases_in_front_matter_cannot_multiply(tmp_path):
    levels = [f"a{n}: &a{n} {{{', '.join(f'k{k}: *a{n - 1}' for k in range(9))}}}" for n in range(1, 12)]
    note = "\n".join(["---", "a0: &a0 {k: v}", *levels, "---", "x"])
    assert len(read(folder_of(tmp_path, {"2026-03-14.md": note})).entries[0].fields) == 100


def test_notes_without_a_date_in_the_name(kept):
    files = {
        "Trip.md": "---\ndate: 2026-03-01\n---\nPlans:\n- 2026-05-01: a\n- 2026-05-02: b",
        "2026-03.md": "## 2 March\nb\n## 3 March\nc",
        "Page 1f2e.md": "# Walk\n\nDate: March 4, 2026\nMood: 4\n\nd",
        "2026/03/05.txt": "[2026-03-05 09:00] e\n\n[2026-03-05 10:00] f",
        "Ideas.md": "none",
        "2026-02-30.md": "none",
        "Old.docx": b"PK",
        "budget.csv": "date,text\n2026-03-09,rent",
        "photo.jpg": b"",
    }
    reading = read(kept(files))
    assert [entry.day.day for entry in reading.entries] == [1, 2, 3, 4, 5, 5]
    assert reading.entries[3].fields == {"Mood": "4"}
    assert "(2: 2026-02-30.md, Ideas.md)" in said(reading)
    assert "(2: budget.csv, Old.docx)" in said(reading)


def test_an_obsidian_vault_names_its_folder_and_order(kept):
    files = {
        ".obsidian/daily-notes.json": {"folder": "Дни/", "format": "MM-DD-YYYY"},
        "Дни/03-01-2026.md": "a",
        "Archive/03-02-2025.md": "b",
        ".trash/03-03-2026.md": "deleted",
        "Books/Dune.md": "---\ncreated: 2026-03-04\n---\nnot the journal",
    }
    reading = read(kept(files))
    assert (days_and_texts(reading), reading.warnings) == ([("2025-03-02", "b"), ("2026-03-01", "a")], [])


def test_a_logseq_graph_gives_its_journals_only(kept):
    files = {
        "journals/2026_03_14.md": "- a",
        "pages/Books.md": "- b",
        "logseq/bak/journals/2026_03_14/2026-03-15T10_00_00.000Z.Desktop.md": "- old",
    }
    reading = read(kept(files))
    assert (reading.entries, reading.warnings) == ([Entry(DAY, "- a")], [])


def test_doubtful_names_are_asked_about(kept):
    with pytest.raises(Problem, match="ZAPISKI_JOURNAL_DATE_ORDER"):
        read(kept({"01-02-2026.md": "a", "03-02-2026.md": "b"}))


def test_overlapping_exports_count_once(kept):
    older = "date,text\n2026-03-01,a\n2026-03-01,a\n"
    reading = read(kept({"1.csv": older, "2.zip": zipped({"2.csv": older + "2026-03-02,b"})}))
    assert [entry.text for entry in reading.entries] == ["a", "a", "b"]


def test_only_the_periods_notes_are_opened_and_changes_are_seen(tmp_path, monkeypatch):
    source = open_source(str(tmp_path), JournalOptions(), MOSCOW)
    assert source.read(ALL_TIME).entries == []
    folder_of(tmp_path, {f"2026-03-{day}.md": "a" for day in range(10, 20)})
    (tmp_path / "loop").symlink_to(tmp_path)
    opened, real = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, mode: opened.append(path.name) or real(path, mode))
    assert source.read(Period(DAY, DAY)).latest == date(2026, 3, 19)
    assert opened == ["2026-03-14.md"]
    monkeypatch.undo()
    saved(tmp_path, "b", "2026-03-14.md")
    assert source.read(Period(DAY, DAY)).entries == [Entry(DAY, "b")]


def test_a_zip_is_bounded_by_its_text_and_not_its_photos(tmp_path, monkeypatch):
    monkeypatch.setattr(journal_files, "MOST_MEGABYTES", 1)
    assert read(saved(tmp_path, zipped({"2026-03-14.md": "a", "a.jpg": bytes(2**21)}))).latest == DAY
    with pytest.raises(Problem, match="more than 1 MB"):
        read(saved(tmp_path, zipped({f"2026-03-1{n}.md": "a" * 400_000 for n in range(3)})))
    assert "unpack it" in said(read(saved(tmp_path, zipped({"2026-03-14.md": "a"}, ZIP_BZIP2))))


def test_a_damaged_member_is_named_and_the_rest_is_read(tmp_path):
    data = zipped({"2026-03-13.md": "first", "2026-03-14.md": "second"}, ZIP_STORED)
    reading = read(saved(tmp_path, data.replace(b"first", b"fir$t")))
    assert reading.entries == [Entry(DAY, "second")]
    assert "2026-03-13.md: The journal’s file is damaged" in said(reading)


def test_russian_names_in_a_zip_from_windows(tmp_path):
    data = zipped({"14 XXXXX 2026.txt": "Гулял".encode("cp1251")}).replace(b"XXXXX", "марта".encode("cp866"))
    assert read(saved(tmp_path, data)).entries == [Entry(DAY, "Гулял")]
