from datetime import date

import pytest

from tests.tools.journal.keeping import days_and_texts, folder_of, read, said, saved, zipped
from tools.journal.entries import Entry

ID = "0123456789abcdef" * 2


def page(title, body, **properties):
    return "\n".join([f"# {title}", "", *(f"{name}: {v}" for name, v in properties.items()), "", body])


@pytest.mark.parametrize("folder", [f"Days {ID}", "Days"])
@pytest.mark.parametrize("name", ["Date", "When", "Happened", "Когда"])
def test_each_row_has_its_pages_text(tmp_path, name, folder):
    header, shown = f"Name,{name},Sleep\n", 'Walk,"May 9, 2026",6\n'
    files = {
        f"Days {ID}.csv": header + shown,
        f"Days {ID}_all.csv": header + shown + 'Walk,"May 2, 2026",7.5\nNo page,"May 10, 2026",\n',
        f"{folder}/Walk {ID[:-1]}0.md": page("Walk", "Plan: none", **{name: "May 2, 2026", "Sleep": 7.5}),
        f"{folder}/Walk {ID}.md": page("Walk", "Far.", **{name: "May 9, 2026", "Sleep": 6}),
    }
    reading = read(saved(tmp_path, zipped({"Part-1.zip": zipped(files)})))
    assert reading.entries == [
        Entry(date(2026, 5, 2), "Walk\n\nPlan: none", None, {"Sleep": "7.5"}),
        Entry(date(2026, 5, 9), "Walk\n\nFar.", None, {"Sleep": "6"}),
        Entry(date(2026, 5, 10), "No page"),
    ]
    assert reading.warnings == []


def test_pages_titled_by_their_day(tmp_path):
    files = {
        "Days.csv": 'Name,Created\n"@May 2, 2026","June 1, 2026 9:00 AM"\n',
        f"Days/@May 2, 2026 {ID}.md": page("@May 2, 2026", "a", Created="June 1, 2026 9:00 AM"),
    }
    assert days_and_texts(read(folder_of(tmp_path, files))) == [("2026-05-02", "a")]


def test_pages_in_html(tmp_path):
    files = {
        "Days.csv": 'Name,Day\nWalk,"May 2, 2026"\n',
        f"Days/Walk {ID}.html": '<h1 class="page-title">Walk</h1><table class="properties"><tr><th>Day</th>'
        '<td><time>@May 2, 2026</time></td></tr></table><div class="page-body"><p>Far.</p></div>',
    }
    assert days_and_texts(read(folder_of(tmp_path, files))) == [("2026-05-02", "Walk\n\nFar.")]


def test_what_has_no_date_or_is_not_the_journal_is_named(tmp_path):
    files = {
        "Diary.csv": 'Name,Day\nWalk,"May 2, 2026"\nDraft,\n',
        f"Diary/Walk {ID}.md": page("Walk", "a", Day="May 2, 2026"),
        f"Diary/Walk {ID}/Map {ID}.md": "# Map\n\nb",
        f"Diary/Draft {ID}.md": page("Draft", "c"),
        "Tasks.csv": 'Name,Due\nPay,"May 3, 2026"\n',
        f"Tasks/Pay {ID}.md": page("Pay", "d", Due="May 3, 2026"),
    }
    reading = read(folder_of(tmp_path, files))
    assert days_and_texts(reading) == [("2026-05-02", "Walk\n\na")]
    assert all(name in said(reading) for name in ("Diary.csv: Line 3", "Map 0123", "Pay 0123", "Tasks.csv"))


def test_pages_without_their_table(tmp_path):
    files = {
        f"A {ID}.md": page("A", "a", **{"Last edited time": "June 1, 2026", "Happened": "May 2, 2026"}),
        "B.md": page("B", "b", Day="May 9, 2026"),
        "Film.md": page("Film", "c", **{"Release date": "May 1, 1999"}),
    }
    reading = read(folder_of(tmp_path, files))
    assert [str(entry.day) for entry in reading.entries] == ["2026-05-02", "2026-05-09"]
    assert "Film.md" in said(reading)


def test_daily_notes_are_not_the_pages_of_a_tracker_beside_them(tmp_path):
    files = {
        "Journal.csv": "date,steps\n2026-05-02,7000\n2026-05-03,10\n",
        "Journal/2026-05-02.md": "---\nmood: 4\n---\nFar.",
        "Journal/2026-05-03.md": "---\ndeleted: true\n---\nNever mind.",
    }
    reading = read(folder_of(tmp_path, files))
    assert reading.entries == [Entry(date(2026, 5, 2), "Far.", None, {"mood": "4"})]
    assert "Journal.csv" in said(reading)
