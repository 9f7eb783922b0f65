"""Only the user's own rows that are not deleted are entries, wherever the table is kept."""

from datetime import date

import pytest

from core.errors import Problem
from tests.tools.journal.keeping import days_and_texts, folder_of, read, saved
from tests.tools.journal.test_sql import read as read_sql
from tests.tools.journal.test_sql import run

COLUMNS = ["id", "user_id", "date", "text", "deleted_at", "is_deleted"]
ROWS = [
    (1, 1, "2026-03-01", "mine", None, 0),
    (2, 2, "2026-03-09", "theirs", None, 0),
    (3, 1, "2026-03-03", "gone", "2026-03-04 10:00:00", 0),
    (4, 1, "2026-03-04", "gone", None, 1),
    (5, 2, "their secret", "theirs", None, 0),
]
MINE = [("2026-03-01", "mine")]


@pytest.fixture(params=["sqlite", "mysql", "csv", "json"])
def journal(request, tmp_path):
    """Keeps rows in one kind of table, and reads them."""

    def keep(columns, rows, **layout):
        if request.param == "json":
            return read(saved(tmp_path, [dict(zip(columns, row, strict=True)) for row in rows]), **layout)
        if request.param == "csv":
            lines = [",".join("" if cell is None else str(cell) for cell in row) for row in [columns, *rows]]
            return read(saved(tmp_path, "\n".join(lines)), **layout)
        is_file = request.param == "sqlite"
        url = f"sqlite:///{tmp_path / 'j.db'}" if is_file else request.getfixturevalue("mysql_url")
        kinds = {"deleted_at": "DATETIME", "is_deleted": "BIT", "id": "INTEGER", "user_id": "INTEGER"}
        names = ", ".join(f"`{name}` {kinds.get(name, 'TEXT')}" for name in columns)
        values = ", ".join(map(repr, rows)).replace("None", "NULL")
        run(url, "DROP TABLE IF EXISTS entries", f"CREATE TABLE entries ({names})")
        run(url, f"INSERT INTO entries VALUES {values}")
        return read_sql(url, **layout)

    return keep


def test_several_peoples_rows_are_refused_with_the_setting(journal):
    with pytest.raises(Problem, match=r"several people \(2\).*ZAPISKI_JOURNAL_USER.*“user_id”") as refusal:
        journal(COLUMNS, ROWS)
    assert "their" not in refusal.value.say("en") + refusal.value.say("ru")


@pytest.mark.parametrize("user", ["1", "User_ID = 1"])
def test_the_setting_chooses_whose_rows_are_read(journal, user):
    reading = journal(COLUMNS, ROWS, user=user)
    assert (days_and_texts(reading), reading.warnings, reading.latest) == (MINE, [], date(2026, 3, 1))
    assert reading.entries[0].fields == {}


def test_one_persons_table_needs_no_setting_and_loses_its_deleted_rows(journal):
    assert days_and_texts(journal(COLUMNS, [row for row in ROWS if row[1] == 1])) == MINE


@pytest.mark.parametrize(
    ("column", "live", "deleted"),
    [
        ("isTrashed", "false", "true"),
        ("status", "draft", "Deleted"),
        ("Удалено", "нет", "да"),
        ("deletedAt", "0001-01-01T00:00:00Z", "2026-03-04T10:00:00.123Z"),
        ("deleted", "0", "1772355600"),
        ("deleted", "0.0", "1.0"),
    ],
)
def test_other_marks_of_deletion(journal, column, live, deleted):
    rows = [("2026-03-01", "mine", live), ("2026-03-02", "gone", deleted)]
    assert days_and_texts(journal(["date", "text", column], rows)) == MINE


def test_words_under_the_heading_removed_are_a_field(journal):
    [entry] = journal(["date", "text", "removed"], [("2026-03-01", "Tidied up", "an old chair")]).entries
    assert entry.fields == {"removed": "an old chair"}


def test_the_setting_names_a_column_that_is_not_detected(journal):
    columns, rows = ["date", "text", "pen"], [("2026-03-01", "mine", "Ann"), ("2026-03-02", "theirs", "Bo")]
    assert days_and_texts(journal(columns, rows, user="pen=ann")) == MINE
    for wrong in ("Ann", "pencil=Ann"):
        with pytest.raises(Problem, match=r"column=value, with one of: date, text, pen"):
            journal(columns, rows, user=wrong)
    with pytest.raises(Problem, match=r"No row .* “Cy” in the column “pen”"):
        journal(columns, rows, user="pen=Cy")


def test_the_authors_of_a_reading_log_can_be_declared_no_users(journal):
    columns, rows = ["date", "text", "author"], [("2026-03-01", "a", "Gogol"), ("2026-03-02", "b", "Eliot")]
    with pytest.raises(Problem, match="several people"):
        journal(columns, rows)
    assert len(journal(columns, rows, user="*").entries) == 2


def test_a_key_to_the_table_of_users_says_whose_row_it_is(tmp_path):
    run(
        url := f"sqlite:///{tmp_path / 'j.db'}",
        "CREATE TABLE users (id INTEGER PRIMARY KEY)",
        "CREATE TABLE entries (date DATE, text TEXT, u INTEGER REFERENCES users (id))",
        "INSERT INTO entries VALUES ('2026-03-01', 'mine', 1), ('2026-03-02', 'theirs', 2)",
    )
    with pytest.raises(Problem, match="several people"):
        read_sql(url)
    assert days_and_texts(read_sql(url, user="1")) == MINE


def test_a_file_for_each_person_is_not_one_journal(tmp_path):
    header = "date,text,username\n"
    folder_of(tmp_path, {"a.csv": header + "2026-03-01,mine,ann", "b.csv": header + "2026-03-02,theirs,bo"})
    with pytest.raises(Problem, match="several people"):
        read(tmp_path)
    reading = read(tmp_path, user="ann")
    assert (days_and_texts(reading), reading.warnings) == (MINE, [])


@pytest.mark.parametrize(
    "files",
    [
        {
            "Journal.json": {
                "entries": [
                    {"uuid": "a", "creationDate": "2026-03-01T09:00:00Z", "text": "mine", "isTrashed": False},
                    {"uuid": "b", "creationDate": "2026-03-02T09:00:00Z", "text": "gone", "isTrashed": True},
                ]
            }
        },
        {
            "1.json": {"date_journal": 1772355600000, "text": "mine"},
            "2.json": {"date_journal": 1772442000000, "text": "gone", "deleted": True},
        },
        {
            "notes.json": {
                "activeNotes": [{"date": "2026-03-01", "content": "mine"}],
                "trashedNotes": [{"date": "2026-03-02", "content": "gone"}] * 2,
            }
        },
        {
            "2026-03-01.md": "mine",
            "Trash/2026-03-02.md": "gone",
            "2026-03-03.md": "---\ndeleted: true\n---\nx",
        },
    ],
    ids=["Day One", "Journey", "records", "notes"],
)
def test_the_trash_of_an_export_is_not_read(tmp_path, files):
    reading = read(folder_of(tmp_path, files))
    assert (days_and_texts(reading), reading.warnings) == (MINE, [])


async def test_the_model_gets_no_row_of_another_person(start, model, tmp_path, time_machine):
    time_machine("2026-03-10T12:00+07:00")
    path = saved(tmp_path, "date,user_id,text\n2026-03-10,1,my walk\n2026-03-10,2,their quarrel", "j.csv")
    assert "ZAPISKI_JOURNAL_USER" in str(await start(ZAPISKI_JOURNAL=str(path)).say("/journal 1"))
    reply = await start(ZAPISKI_JOURNAL=str(path), ZAPISKI_JOURNAL_USER="1").say("/journal 1")
    assert "Read 1 of 1" in str(reply) and "my walk" in model.last.text
    assert not any("their quarrel" in call.text for call in model.server.calls)


def test_a_uid_is_a_users_unless_every_row_has_its_own(journal):
    columns, days = ["id", "uid", "date", "text"], ["2026-03-01", "2026-03-02", "2026-03-03"]
    shared = [(1, 1, days[0], "mine"), (2, 2, days[1], "theirs"), (3, 2, days[2], "theirs")]
    with pytest.raises(Problem, match=r"several people.*uid"):
        journal(columns, shared)
    assert days_and_texts(journal(columns, shared, user="1")) == MINE
    assert len(journal(columns, [(n, f"a{n}", day, "mine") for n, day in enumerate(days)]).entries) == 3
