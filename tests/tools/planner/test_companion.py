"""Routines, follow-ups, check-ins and topics together, on each back end and through a restore."""

import asyncio

import pytest

from assistant.background.scheduler import Scheduler
from assistant.backups.create import make
from assistant.backups.restore import restore
from core.events import SILENT
from tests.tools.planner.test_followups import ASKED, asking, promise

TOPIC = 7


@pytest.mark.parametrize("back_end", ["sqlite", "mysql"])
async def test_nothing_comes_twice_after_a_restore(
    start, model, announced, set_clock, request, tmp_path, back_end
):
    url = request.getfixturevalue("mysql_url") if back_end == "mysql" else ""
    bot, file = start(ZAPISKI_DATABASE_URL=url), tmp_path / "backup.tar.gz"
    model.followup, model.main, model.checkin_questions = asking, "A hoopoe.", "{}"
    await promise(bot)
    await bot.say("/routine every day at 8 | name a bird", topic=TOPIC)
    for command in ("/followups on", "/checkin 21:30", "/weekly on", "/routine pause 4"):
        assert not (await bot.say(command)).failure
    assert "A hoopoe." in (await announced(bot, "2026-01-15 08:00"))[0].answer

    set_clock("2026-01-16 08:00")
    await (scheduler := Scheduler(bot.runtime.backend)).tick()
    await scheduler.stop()  # so the backup holds runs that are owed
    await asyncio.to_thread(make, bot.runtime.settings, bot.runtime.database, file)
    told = [*await announced(bot, "2026-01-16 08:01"), *await announced(bot, "2026-01-16 12:00")]
    assert [each.answer.split("\n")[-1] for each in told] == ["A hoopoe.", ASKED]

    await asyncio.to_thread(restore, bot.runtime.settings, file, lambda: True, SILENT)
    assert await announced(bot, "2026-01-16 12:01") == []
    listed = str(await bot.say("/routine"))
    assert "name a bird" in listed and "Runs: 2" in listed and "paused" in listed
    [question] = await announced(bot, "2026-01-16 21:30")
    await bot.say(question.choices[6].command)
    assert bot.rows("SELECT text FROM journal_entries") == [("Mood: 7",)]
    [bird] = await announced(bot, "2026-01-17 12:00")
    assert "A hoopoe." in bird.answer
    topics = "SELECT topic FROM conversations c JOIN messages m ON m.conversation_id = c.id"
    assert set(bot.rows(f"{topics} WHERE m.text = 'A hoopoe.'")) == {(TOPIC,)}
    await bot.say("/forget --yes bird")
    assert await announced(bot, "2026-01-18 08:00") == []


async def test_a_request_stays_out_of_an_index_that_is_made_afresh(start, announced, tmp_path):
    bot = start()
    await bot.say("/routine every day at 8 | name a bird")
    await announced(bot, "2026-01-15 08:00")
    await asyncio.to_thread(make, bot.runtime.settings, bot.runtime.database, file := tmp_path / "b.tar.gz")
    await bot.stop()
    bot = start(ZAPISKI_HOME=str(tmp_path / "new"))
    await asyncio.to_thread(restore, bot.runtime.settings, file, lambda: True, SILENT)
    assert bot.rows("SELECT text FROM messages WHERE NOT indexed") == [("OK",)]
