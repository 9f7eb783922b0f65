from datetime import timedelta

import pytest
from pydantic import TypeAdapter

from core.errors import Problem
from core.events import Reporter
from tests.tools.planner.test_times import BERLIN, NOW, at, turns
from tools.planner.exact import read_when
from tools.planner.formatting import PlanFormatter
from tools.planner.resolve import schedule_of
from tools.planner.schedule import Schedule
from tools.planner.split import split_phrase

STORED = TypeAdapter(Schedule)


@pytest.mark.parametrize(
    ("exact", "expected"),
    [
        ("2026-01-20T18:00, 2026-01-15T03:00", "01-15 03:00, 01-20 18:00"),
        ("FREQ=MONTHLY;BYMONTHDAY=15,30", "01-15 09:00, 01-30 09:00, 02-15 09:00, 02-28 09:00"),
        ("2026-02-01T18:00 FREQ=WEEKLY;BYDAY=MO;UNTIL=20260209", "02-02 18:00, 02-09 18:00"),
        ("2026-01-05T03:00 RRULE:FREQ=WEEKLY;INTERVAL=2;COUNT=2", "01-19 03:00, 02-02 03:00"),
        ("FREQ=MONTHLY;BYDAY=1MO,3MO;COUNT=3", "01-19 09:00, 02-02 09:00, 02-16 09:00"),
        ("FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;BYHOUR=17;COUNT=2", "01-30 17:00, 02-27 17:00"),
        ("FREQ=YEARLY;BYMONTH=3,11;BYDAY=4TH;COUNT=2", "03-26 09:00, 11-26 09:00"),
        ("freq=daily;bytime=8:30,21:00;count=3", "01-14 21:00, 01-15 08:30, 01-15 21:00"),
        (
            "2026-01-15T10:00 FREQ=HOURLY;INTERVAL=2;UNTIL=20260115T1400",
            "01-15 10:00, 01-15 12:00, 01-15 14:00",
        ),
    ],
)
def test_an_exact_form_is_followed_and_stored(exact, expected):
    assert turns(read_when(exact), 4) == expected
    schedule = schedule_of(read_when(exact), at(NOW), BERLIN)
    assert (
        STORED.validate_python(STORED.dump_python(schedule, mode="json", exclude_defaults=True)) == schedule
    )


@pytest.mark.parametrize(
    ("exact", "problem"),
    [
        ("FREQ=SECONDLY", "time_bad_rule"),
        ("FREQ=DAILY;BYWEEKNO=3", "time_bad_rule"),
        ("FREQ=DAILY;BYHOUR=24", "time_bad_rule"),
        ("FREQ=DAILY;BYHOUR=8;BYHOUR=9", "time_bad_rule"),
        ("FREQ=DAILY;UNTIL=20260201T000000Z", "time_bad_rule"),
        ("FREQ=MONTHLY;BYDAY=1MO,3FR", "time_bad_rule"),
        ("FREQ=HOURLY;BYMINUTE=15", "time_bad_rule"),
        ("2026-02-30T09:00, 2026-03-01T09:00", "time_bad_rule"),
        ("FREQ=HOURLY;BYDAY=MO", "time_bad_repeat"),
        ("FREQ=WEEKLY;BYMONTHDAY=3", "time_bad_repeat"),
        ("FREQ=DAILY;BYHOUR=9;BYMINUTE=0,1", "time_bad_step"),
        ("FREQ=DAILY;INTERVAL=0", "time_bad_step"),
        ("1900-01-01 FREQ=DAILY", "time_impossible"),
        ("FREQ=DAILY;UNTIL=20250101", "time_past"),
        ("2026-01-01T09:00, 2026-03-01T09:00", "time_past"),
    ],
)
def test_a_rule_is_never_followed_in_part(exact, problem):
    with pytest.raises(Problem) as caught:
        turns(read_when(exact))
    assert caught.value.key == problem
    assert caught.value.say("ru")


@pytest.mark.parametrize(
    ("exact", "english", "russian"),
    [
        (
            "FREQ=MONTHLY;BYMONTHDAY=10,-1;BYMONTH=6,7",
            "every month on day 10 and the last day in Jun, Jul at 09:00",
            "каждый месяц 10-го числа и в последний день в течение июня, июля в 09:00",
        ),
        (
            "FREQ=DAILY;COUNT=2",
            "every day at 09:00 until Fri 16 Jan, 09:00",
            "каждый день в 09:00 (последний день — пт 16 января, 09:00)",
        ),
        (
            "2026-01-15T09:00,2026-01-20T18:00",
            "Thu 15 Jan, 09:00; Tue 20 Jan, 18:00",
            "чт 15 января, 09:00; вт 20 января, 18:00",
        ),
    ],
)
def test_it_is_said_back_in_words(exact, english, russian):
    repeat = schedule_of(read_when(exact), at(NOW), BERLIN).repeat
    assert [PlanFormatter(Reporter(each), BERLIN).repeat(repeat) for each in ("en", "ru")] == [
        english,
        russian,
    ]


@pytest.mark.parametrize(
    ("repeat", "expected"),
    [
        ({"unit": "month", "weekdays": [4], "nth": -1}, ["01-30", "02-27"]),
        ({"unit": "month", "day": 31}, ["01-31", "02-28"]),
        ({"unit": "year", "month": 3, "day": 8}, ["03-08", "03-08"]),
    ],
)
def test_a_schedule_stored_with_single_numbers_loads(repeat, expected):
    stored = {"repeat": {"step": 1, "times": ["09:00:00"], **repeat}, "turn": f"2026-{expected[0]}T09:00:00"}
    moments = STORED.validate_python(stored).between(at(NOW), at(NOW) + timedelta(500), BERLIN, 2)
    assert [f"{moment:%m-%d}" for moment in moments] == expected


DOCUMENTED = (  # the table in docs/reminders.md
    "in 20 minutes|in 1h30m|in 3 days|через полчаса|через неделю|tomorrow at 9|Friday 7:30pm|3 March"
    "|2027-03-03 14:00|завтра в 9|в пятницу в час|03.03 в полдесятого|at 15:00 UTC|at 9am London time"
    "|в 15:00 по Москве|в 10 по Берлину|every weekday at 8|daily at 9 and 21|every other Friday|по будням в 8"
    "|каждый понедельник в 10|every month on the 5th|last Friday of every month|every 8 March|каждое 5 число"
    "|каждый год 8 марта|every 2 hours|каждые 30 минут|every day for 10 days|every 3 days starting 1 February"
    "|каждый день до 16 января|next Friday|tomorrow at 5 am|tomorrow morning|tomorrow at lunch|at 9"
)


@pytest.mark.parametrize("when", DOCUMENTED.split("|"))
def test_a_documented_form_works_before_and_after_the_text(when):
    for text in ("call the bank", "позвонить маме"):
        for written in (f"{when} {text}", f"{text} {when}", f"{when} | {text}"):
            phrase, rest = split_phrase(written)
            assert (turns(phrase, 3), rest) == (turns(when, 3), text)
