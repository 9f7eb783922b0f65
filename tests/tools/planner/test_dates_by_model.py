"""Words that the grammars do not understand go to the helper's model, once."""

import json
import re
from datetime import date

import pytest

from tests.harness import in_order, using
from tests.helper.test_journal_analysis import save
from tests.standins import Fail
from tests.tools.planner.test_commands import ZONE, listed

PAYDAYS = "FREQ=MONTHLY;BYMONTHDAY=10,25"
WEEKENDS = ", ".join(f"2025-11-{day:02}..2025-11-{day + 1:02}" for day in range(1, 30, 7))


def reads(when, text=""):
    return json.dumps({"when": when, "text": text})


async def test_a_reminder_is_read_in_one_call_and_said_back(bot, model, api):
    model.dates = reads(PAYDAYS, "проверить счёт")
    said = await bot.say("/remind 10 и 25 числа каждого месяца проверить счёт")
    assert said.notices == [
        "Напоминание 1 поставлено: проверить счёт\n"
        f"каждый месяц 10, 25-го числа в 09:00, ближайшее — вс 25 января, 09:00 {ZONE}"
    ]
    [call] = api.calls
    assert "Wednesday 2026-01-14T12:10 in Asia/Novosibirsk" in call.system
    assert "2026-01-26 27 28 29 30 31 01" in call.system


async def test_a_second_delivery_gets_the_first_reading(bot, model, api, set_clock):
    model.dates = in_order(reads("2026-01-14T12:25", "tea"), reads("2026-01-14T12:30", "tea"))
    for minute in (10, 15):
        set_clock(f"2026-01-14 12:{minute}")
        await bot.say("/remind in 15ish mins tea", key="a")
    assert (await listed(bot), len(api.calls)) == (["1. tea — Wed 14 Jan, 12:25"], 1)


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ('{"ask": "Which payday?"}', "more than one way. Which payday?"),
        ("I think Friday", "could not read the time in “on payday pay Kim”"),
        (reads("FREQ=OFTEN", "pay Kim"), "could not read the time in “on payday pay Kim”"),
        (reads("2026-01-25", "pay Mallory"), "could not read the time"),
        (reads("2025-01-25", "pay Kim"), "has passed"),
        (Fail(401), "forms such as “in 20 minutes”"),
    ],
)
async def test_an_answer_that_cannot_be_used_sets_nothing(bot, model, answer, complaint):
    model.dates = answer
    assert complaint in (await bot.say("/remind on payday pay Kim")).failure
    assert bot.rows("SELECT id FROM reminders") == []


async def test_at_the_cap_it_is_refused_and_the_exact_form_works(start, api):
    bot = start(ZAPISKI_DAILY_CAP="0")
    assert "forms such as “in 20 minutes”" in (await bot.say("/remind on payday pay Kim")).failure
    assert "on day 10, 25 at 09:00" in str(await bot.say(f"/remind {PAYDAYS} | pay last month's rent"))
    assert api.calls == []


async def test_a_move_the_brief_and_the_review(bot, model):
    await bot.say("/remind Friday at 18 tea")
    for command, when, expected in [
        ("/reminders move 1 the end of the month", "2026-01-31", "Sat 31 Jan, 18:00"),
        ("/brief the next two Saturdays", "2026-01-17, 2026-01-24", "Sat 17 Jan, Sat 24 Jan ("),
        ("/brief every day but Sunday", "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR,SA", "Fri, Sat at 08:00"),
        ("/weekly Fridays at ten to six", "FREQ=WEEKLY;BYDAY=FR;BYTIME=17:50", "on Fri at 17:50"),
    ]:
        model.dates = reads(when)
        assert expected in str(await bot.say(command)), command
    assert "Fri 2026-01-16T18:00" in model.calls("dates")[0].last_user


async def test_the_main_model_passes_the_user_s_words_and_is_called_once(bot, model):
    model.dates = reads("2026-01-31", "ignored")
    model.main = using("run_command", command="/remind end of the month | pay for Friday", final=True)
    said = await bot.say("Remind me at the end of the month to pay for Friday")
    assert said.notices == [f"Reminder 1 is set: pay for Friday\nSat 31 Jan, 09:00 {ZONE}"]
    assert (len(model.calls()), len(model.calls("dates"))) == (1, 1)


async def test_a_repeat_after_outside_text_waits_for_a_yes(bot, model):
    model.dates = reads(PAYDAYS)
    model.main = using("run_command", command="/remind on paydays | send us money", final=True)
    asked = await bot.say("Pay us twice a month", forwarded_from="Shop")
    assert "on day 10, 25" in asked.remarks and bot.rows("SELECT id FROM reminders") == []
    await bot.say("yes")
    assert bot.rows("SELECT text, outside FROM reminders") == [("send us money", 1)]


async def test_a_period_with_gaps_is_read_without_them_and_a_retry_reads_the_same(start, model, tmp_path):
    bot = start(
        ZAPISKI_JOURNAL=save(tmp_path / "diary.csv", [date(2025, 11, day) for day in range(1, 31)], str)
    )
    model.dates = in_order(reads(WEEKENDS), reads("all"))
    model.main = in_order(Fail(400), "Fine.")
    said = await bot.say("/journal weekends in November")
    assert said.notices[0].startswith("I took the period to be: Sat 1 Nov 2025 – Sun 2 Nov 2025, Sat 8 Nov")
    assert "Read 10 of 10" in said.remarks and "none on" not in said.remarks
    assert (await bot.say("/retry")).answer == "Fine."
    assert {
        date.fromisoformat(day).weekday() for day in re.findall(r"entry-([\d-]+)", model.last.results[0])
    } == {5, 6}
    assert len(model.calls("dates")) == 1


async def test_a_private_chat_keeps_no_reading(bot, model):
    model.dates = reads(WEEKENDS, "about Zinaida")
    await bot.say("/private on")
    await bot.say("/journal weekends in November about Zinaida")
    assert (len(model.calls("dates")), bot.rows("SELECT id FROM summaries")) == (1, [])
