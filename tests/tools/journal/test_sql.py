import socket
from datetime import date, time
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sa

from core.errors import Problem
from core.periods import ALL_TIME, Period
from tools.journal.entries import Entry
from tools.journal.options import JournalOptions
from tools.journal.sources import open_source
from tools.journal.sql import connection as sql_connection

MOSCOW = ZoneInfo("Europe/Moscow")
MARCH_14 = Period(date(2026, 3, 14), date(2026, 3, 14))
on_mysql = pytest.mark.parametrize("url", ["mysql"], indirect=True)


@pytest.fixture(params=["sqlite", "mysql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'мой дневник #1.db'}"
    return request.getfixturevalue("mysql_url")


def run(url, *statements):
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def read(url, period=ALL_TIME, **layout):
    return open_source(url.replace("+pymysql", ""), JournalOptions(**layout), MOSCOW).read(period)


@pytest.fixture
def fetched(monkeypatch):
    """Everything that any SELECT gave."""
    rows, execute = [], sa.Connection.execute

    def recording(connection, statement, *args, **options):
        if isinstance(statement, sa.Select):
            rows.extend(execute(connection, statement, *args, **options))
        return execute(connection, statement, *args, **options)

    monkeypatch.setattr(sa.Connection, "execute", recording)
    monkeypatch.setattr(sa.Connection, "scalars", lambda *args: recording(*args).scalars())
    return rows


@pytest.mark.parametrize(
    ("kind", "before", "inside", "after"),
    [
        ("DATE", "2026-03-13", "2026-03-14", "2026-03-15"),
        ("DATETIME", "2026-03-13 23:59:59", "2026-03-14 23:59:59", "2026-03-15 00:00:00"),
        ("BIGINT", 1773435599, 1773435600, 1773522000),
        ("BIGINT", 1773435599999, 1773521999999, 1773522000000),
        ("BIGINT", 1773435599999, 1773435600, 1773522000000),
        ("DOUBLE", 1773435599.5, 1773521999.5, 1773522000.0),
        ("INTEGER", 20260313, 20260314, 20260315),
        ("TEXT", "2026-03-13T20:59:59Z", "2026-03-13T21:00:00Z", "2026-03-14T21:00:00+00:00"),
        ("TEXT", "2026-03-13T23:00:00-05:00", "2026-03-14T23:00:00-05:00", "2026-03-15T01:00:00+09:00"),
        ("VARCHAR(30)", "13.03.2026", "14 марта 2026", "03/15/2026"),
    ],
)
def test_only_the_period_is_fetched(url, fetched, kind, before, inside, after):
    run(
        url,
        f"CREATE TABLE log (made {kind}, body TEXT)",
        f"INSERT INTO log VALUES ({before!r}, 'outside'), ({inside!r}, 'inside'), ({after!r}, 'outside')",
        "INSERT INTO log VALUES (NULL, 'outside')",
    )
    reading = read(url, MARCH_14)
    assert [(entry.day, entry.text) for entry in reading.entries] == [(MARCH_14.first, "inside")]
    assert reading.latest == date(2026, 3, 15)
    assert [warning.values for warning in reading.warnings] == [{"name": "made", "value": "NULL", "count": 1}]
    assert "inside" in str(fetched)
    assert "outside" not in str(fetched)
    assert len(read(url).entries) == 3


@on_mysql
def test_a_timestamp_is_converted_to_the_users_zone(url):
    run(
        url,
        "SET time_zone = '-05:00', sql_mode = ''",
        "CREATE TABLE log (created_at TIMESTAMP, text TEXT)",
        "INSERT INTO log VALUES ('2026-03-13 15:59:59', 'a'), ('2026-03-13 16:00:00', 'b'), (0, 'c')",
    )
    reading = read(url, MARCH_14)
    assert reading.entries == [Entry(MARCH_14.first, "b", time(0, 0))]
    assert "0000-00-00" in str(reading.warnings[0])
    assert len(read(url).entries) == 2
    assert read(url, Period(date(1660, 1, 1), date(1660, 12, 31))).entries == []


@pytest.mark.parametrize(
    ("default", "day", "at"),
    [
        ("CURRENT_TIMESTAMP", 14, time(1, 30)),
        ("(datetime('now'))", 14, time(1, 30)),
        ("(strftime('%Y-%m-%d %H:%M:%f', 'now'))", 14, time(1, 30)),
        ("(datetime('now', 'localtime'))", 13, time(22, 30)),
        ("(datetime(CURRENT_TIMESTAMP, '+3 hours'))", 13, time(22, 30)),
        ("NULL", 13, time(22, 30)),
    ],
)
def test_a_columns_default_shows_that_sqlite_keeps_it_in_utc(tmp_path, default, day, at):
    run(
        url := f"sqlite:///{tmp_path / 'j.db'}",
        f"CREATE TABLE log (created_at DEFAULT {default}, text TEXT)",
        "INSERT INTO log VALUES ('2026-03-13 22:30:00', 'a'), ('2026-03-01', 'only a day')",
    )
    assert read(url).entries == [Entry(date(2026, 3, 1), "only a day"), Entry(date(2026, 3, day), "a", at)]
    assert len(read(url, MARCH_14).entries) == (day == 14)


def test_russian_names_awkward_names_and_fields(url):
    run(
        url,
        "CREATE TABLE users (id INTEGER, created_at DATE, name TEXT)",
        "CREATE TABLE `Мой дневник` (id INTEGER PRIMARY KEY, user_id INTEGER, `Дата` DATE, `Время` TIME,"
        " `Текст записи` TEXT, `order` INTEGER, photo BLOB, updated_at DATETIME)",
        "INSERT INTO `Мой дневник` VALUES (1, 7, '1660-10-13', '08:30:00', 'Чай', 4, x'00ff', '2026-01-01')",
    )
    assert read(url).entries == [Entry(date(1660, 10, 13), "Чай", time(8, 30), {"order": "4"})]


def test_columns_are_found_by_their_contents(url):
    run(url, "CREATE TABLE t (a TEXT, b TEXT, c TEXT)")
    run(url, "INSERT INTO t VALUES ('ok', '2026-03-14', 'A long walk by the river')")
    assert read(url).entries == [Entry(MARCH_14.first, "A long walk by the river", None, {"a": "ok"})]


def test_a_doubtful_table_is_asked_for(url):
    run(url, *(f"CREATE TABLE {name} (date DATE, text TEXT)" for name in ("dreams", "trades")))
    with pytest.raises(Problem, match="ZAPISKI_JOURNAL_TABLE to one of: dreams, trades"):
        read(url)
    with pytest.raises(Problem, match="no table"):
        read(url, table="dreams; DROP TABLE trades")
    assert read(url, table="Dreams").entries == []
    run(url, "INSERT INTO dreams VALUES ('2026-03-14', 'Water')")
    assert len(read(url, table="dreams").entries) == 1


def test_the_connection_cannot_write(url):
    run(url, "CREATE TABLE log (date DATE, text TEXT)")
    location = Path(url.removeprefix("sqlite:///")) if url.startswith("sqlite") else url
    with pytest.raises(Problem, match=r"(?i)read ?only"), sql_connection.read_only(location) as connection:
        connection.exec_driver_sql("INSERT INTO log VALUES ('2026-03-14', 'x')")


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(Problem, match="no journal file"):
        read(f"sqlite:///{tmp_path / 'absent.db'}")
    assert not list(tmp_path.iterdir())


def test_a_damaged_sqlite_file(tmp_path):
    (tmp_path / "journal.db").write_bytes(b"SQLite format 3\0" + b"\xff" * 5000)
    with pytest.raises(Problem, match="not a database"):
        read(str(tmp_path / "journal.db"))


@on_mysql
def test_a_wrong_password(url):
    wrong = sa.make_url(url).set(password="hunter2").render_as_string(hide_password=False)
    with pytest.raises(Problem, match="refused access"):
        read(wrong)


@pytest.mark.parametrize(
    ("location", "key"),
    [
        ("mysql://me:hunter2@127.0.0.1:{port}/diary", "journal_unreachable"),
        ("mysql://me:hunter2@127.0.0.1:{port}", "journal_url_invalid"),
        ("mysql://me:hunter2/diary", "journal_url_invalid"),
        ("oracle://me:hunter2@127.0.0.1:{port}/diary", "journal_url_invalid"),
        ("mysql:/me:hunter2@127.0.0.1:{port}/diary", "journal_file_missing"),
    ],
)
def test_failures_neither_hang_nor_show_the_password(monkeypatch, location, key):
    monkeypatch.setattr(sql_connection, "READ_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Problem) as failure:
        read(location.format(port=silent.getsockname()[1]))
    assert failure.value.key == key
    assert "hunter2" not in failure.value.say("en") + failure.value.say("ru")
