"""Analysing a journal when the question, the figures or the helper are not tidy."""

from datetime import date

import pytest

from assistant.turn.direct_errand import direct_errand_of
from core import tokens
from core.errors import Problem
from helper.quotes.checker import quotable_in
from helper.quotes.originals import Originals
from tests.harness import in_order
from tests.helper.test_journal_analysis import TODAY, entries_in, last, save
from tests.standins import Fail, Say
from tools.journal import statistics
from tools.journal.entries import Entry

WEEK, MONTH = "2026-03-04 – 2026-03-10", "2026-02-11 – 2026-03-10"


@pytest.fixture
def diary(tmp_path, time_machine):
    time_machine("2026-03-10T12:00+07:00")
    return lambda days, **fields: save(tmp_path / "diary.csv", last(days), **fields)


@pytest.mark.parametrize(
    ("argument", "periods"),
    [
        ("как я спал за месяц?", [MONTH]),
        ("March 5 and 6", ["2026-03-05", "2026-03-06"]),
        ("last month against the month before", ["2026-02-01 – 2026-02-28", "2026-01-01 – 2026-01-31"]),
        ("my mood over 28 days", [MONTH]),
        ("did I ever sleep for 9 hours this month?", []),
        ("28 | how was Monday?", [MONTH]),
        ("2025", ["2025-01-01 – 2025-12-31"]),
        ("что было за 2025", ["2025-01-01 – 2025-12-31"]),
        ("все мои записи", ["0001-01-01 – 9999-12-31"]),
        ("3 и 5 марта 2025", ["2025-03-03", "2025-03-05"]),
        ("7 did I sleep better than in January?", [WEEK, "2026-01-01 – 2026-01-31"]),
        ("когда мне последний раз снилась вода?", []),
    ],
)
def test_what_people_type_after_the_command(argument, periods):
    assert list(map(str, direct_errand_of(f"/journal {argument}", (), TODAY).periods)) == periods


@pytest.mark.parametrize(
    "argument",
    [
        "before February",
        "до февраля",
        "5 Mrach",
        "May except weekends",
        "last 5 weekz",
        "как прошёл месяц?",
        "итоги месяца",
        "how often do I sleep for 9 hours?",
        "3 главные темы за месяц",
        "28 how was Monday?",
        "day by day, please",
    ],
)
def test_a_period_that_is_half_understood_is_refused(argument):
    with pytest.raises(Problem):
        direct_errand_of(f"/journal {argument}", (), TODAY)


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("steps", ["10,000", "950", "12k"], [10_000, 950, 12_000]),
        ("шаги", ["10 000", "8\N{NO-BREAK SPACE}500 шагов"], [10_000, 8500]),
        ("вес", ["72,125", "72,5"], [72.125, 72.5]),
        ("spent", ["$1,200.50", "−3"], [1200.5, -3]),
        ("траты", ["1.200,50 €", "7 ₽"], [1200.5, 7]),
        ("sleep", ["7:30", "6h 15m", "45 min", "8"], [7.5, 6.25, 0.75, 8]),
        ("mood", ["7 из 10", "3/10"], [7, 3]),
        ("sleep", ["23:30", "0:15"], None),
        ("bed", ["11pm", "1am"], None),
        ("userId", ["1", "1"], None),
        ("updated_at", ["1700000000", "1700000500"], None),
    ],
)
def test_numbers_as_people_write_them(name, cells, values):
    found = statistics.measures([Entry(TODAY, "", None, {name: cell}) for cell in cells])
    assert [[value for _, value in measure.values] for measure in found] == ([values] if values else [])


def test_a_total_is_computed_when_it_is_asked_for():
    entries = [Entry(day, "", None, {"km": "2,5"}) for day in last(3)]
    assert "total 7.5" in statistics.describe(entries, "Сколько я пробежал?")[0]


async def test_a_small_digest_still_has_its_figures(start, model, diary):
    bot = start(ZAPISKI_JOURNAL=diary(70, mood=lambda day: day.day), ZAPISKI_LONG_DIGEST_TOKENS="500")
    await bot.say("/journal 70")
    assert "mood: 70 values" in model.last.text


async def test_notes_that_overrun_keep_the_end_of_the_period(start, model, diary):
    model.read = model.merge = "\n".join(f"Point {n}: a rather wordy remark on the day." for n in range(400))
    await start(ZAPISKI_JOURNAL=diary(60)).say("/journal 60")
    [digest] = model.last.results
    assert "Point 0:" in digest and "Point 399:" in digest and "left out" in digest
    assert tokens.count(digest) <= 3000


async def test_a_refused_merge_does_not_waste_the_reading(start, model, diary):
    model.read = lambda call: f"Up to {entries_in([call])[-1]}. " * 150
    model.merge = Say("No.", stop="refusal")
    reply = await start(ZAPISKI_JOURNAL=diary(120)).say("/journal 120")
    assert (
        reply.answer and "could not be merged" in reply.notices[0] and "Up to 2026-03-10" in model.last.text
    )


async def test_an_empty_reply_is_asked_for_again(start, model, diary):
    model.read = in_order(Say(""), "Notes.")
    assert (await start(ZAPISKI_JOURNAL=diary(60)).say("/journal 60")).notices[0].startswith("Read 60 of 60")


async def test_an_outage_is_not_waited_out_for_every_part(start, model, diary):
    model.read = Fail(401)
    assert (await start(ZAPISKI_JOURNAL=diary(1000)).say("/journal --yes 1000")).failure
    assert len(model.calls("read")) < 20


async def test_a_question_at_the_end_of_a_long_message_reaches_the_helper(start, model, diary):
    model.dates = '{"when": "2026-01-10..2026-03-10"}'
    await start(ZAPISKI_JOURNAL=diary(60)).say(
        f"/journal 60 {'It has been a long winter. ' * 80} Did I skate?"
    )
    assert all("Did I skate?" in call.text for call in model.calls("read")) and model.calls("read")


async def test_notes_laid_out_like_entries_do_not_become_quotable(start, model, diary):
    model.read = f"[{date(2026, 3, 1)}]\nShe was rather gloomy."
    await start(ZAPISKI_JOURNAL=diary(60)).say("/journal 60")
    [digest] = model.last.results
    assert "rather gloomy" in digest and not Originals(quotable_in(digest)).holding("was rather gloomy")


async def test_nothing_is_said_to_be_deleted_when_nothing_was_sent(start, model):
    assert "no copy to delete" in (await start().say("/myjournal off")).failure
