"""Charts of the journal's figures."""

from pathlib import Path

import pytest

from tests.harness import using
from tests.standins import Say
from tools.charts import labels_in


@pytest.fixture
def bot(start, tmp_path, time_machine):
    time_machine("2026-03-20T12:00+07:00")
    rows = "".join(f"2026-03-{day:02},A day.,{day % 2 + 3},7\n" for day in range(1, 21))
    (tmp_path / "diary.csv").write_text(f"date,text,mood_score,sleep_hours\n{rows}")
    return start(ZAPISKI_JOURNAL=str(tmp_path / "diary.csv"))


async def test_the_model_sends_a_chart_with_its_answer_under_its_own_labels(bot, model):
    draw = ("run_command", {"command": "/chart 20: sleep=Часы сна, настроение", "final": True})
    fetch = ("run_command", {"command": "/journal 3"})
    model.main = lambda call: Say("Всё ровно.", calls=[draw]) if call.results else Say(calls=[fetch])
    reply = await bot.say("Как я спал в последнее время? Покажи на графике")
    [chart] = reply.files
    assert chart.caption == "Часы сна: в среднем 7, значений: 20; Настроение: в среднем 3.5, значений: 20"
    assert "Часы сна" in (labels := labels_in(Path(chart.path))) and "_" not in labels
    assert reply.answer.strip() == "Всё ровно." and len(model.calls()) == 2 and not model.calls("errand")


async def test_a_reading_in_plain_words_brings_no_chart(bot, model):
    model.main = using("run_command", command="/journal 20")
    assert not (await bot.say("What did I write about work lately?")).files


async def test_what_cannot_be_drawn_says_why(bot):
    assert "They have: mood_score, sleep_hours" in (await bot.say("/chart 20: weight")).failure
    assert "at least 3 days" in (await bot.say("/chart 2")).failure
    assert "the latest is from 2026-03-20" in (await bot.say("/chart March 2020")).failure
    await bot.say("/private")
    assert "private chat" in (await bot.say("/chart 20")).failure
