"""A time that names no place is read in the zone that the user had then."""

import sqlite3
from datetime import date, datetime

import pytest

from core.periods import ALL_TIME, Period

TIMES = ["2026-03-01T20:30:00Z", "2026-03-10T20:30:00Z"]


@pytest.mark.parametrize("kind", ["csv", "db"])
async def test_a_move_leaves_old_entries_where_they_were(start, tmp_path, time_machine, kind):
    path = tmp_path / f"journal.{kind}"
    if kind == "csv":
        path.write_text("date,text\n" + "".join(f"{when},A day\n" for when in TIMES))
    else:
        with sqlite3.connect(path) as db:
            db.execute("CREATE TABLE entries (date INTEGER, text TEXT)")
            rows = [(int(datetime.fromisoformat(when).timestamp()),) for when in TIMES]
            db.executemany("INSERT INTO entries VALUES (?, 'A day')", rows)

    async def times(period=ALL_TIME):
        return [f"{entry.day} {entry.at:%H:%M}" for entry in (await bot.user.journal.read(period)).entries]

    time_machine("2026-03-05T12:00+03:00")
    bot = start(ZAPISKI_JOURNAL=str(path))
    await bot.say("/timezone Moscow")
    assert "--always" in str(await bot.say("/timezone Tokyo"))
    assert await times() == ["2026-03-01 23:30", "2026-03-11 05:30"]
    assert await times(Period(date(2026, 3, 1), date(2026, 3, 1))) == ["2026-03-01 23:30"]
    await bot.say("/timezone Tokyo --always")
    assert await times() == ["2026-03-02 05:30", "2026-03-11 05:30"]
