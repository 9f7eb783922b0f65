from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Problem
from core.events import Reporter
from tools.planner.formatting import PlanFormatter
from tools.planner.grammar import read_phrase
from tools.planner.reminders import Reminder
from tools.planner.reschedule import moved
from tools.planner.resolve import schedule_of
from tools.planner.schedule import Schedule
from tools.planner.split import split_phrase

BERLIN = ZoneInfo("Europe/Berlin")
NOW = "2026-01-14 12:10"  # a Wednesday


def at(text, zone=BERLIN):
    return datetime.fromisoformat(text).replace(tzinfo=zone).astimezone(UTC)


def turns(phrase, count=1, now=NOW, zone=BERLIN, form="%m-%d %H:%M"):
    phrase = read_phrase(phrase) if isinstance(phrase, str) else phrase
    start = at(now, zone)
    moments = schedule_of(phrase, start, zone).between(start, start + timedelta(9000), zone, count)
    return ", ".join(f"{moment.astimezone(zone):{form}}" for moment in moments)


ONCE = {
    "01-14 12:30": "in 20 minutes|через 20 минут|in twenty mins|in 20m|ЧЕРЕЗ ДВАДЦАТЬ МИНУТ|20 min"
    "|in\u00a020  min",
    "01-14 12:55": "in forty-five minutes|через сорок пять минут",
    "01-14 12:40": "in half an hour|через полчаса",
    "01-14 13:10": "in an hour|через час|1h|на час",
    "01-14 13:40": "in an hour and a half|через полтора часа|in 1.5 hours|через 1,5 часа|in 1h30m"
    "|через 1 час 30 минут|in 1 hour and 30 minutes",
    "01-14 14:10": "in a couple of hours|через пару часов",
    "01-14 19:30": "19:30|at 19:30|в 19.30|7:30pm|at 7:30 p.m.|today at 19:30|в 7:30 вечера|в 19 30"
    "|tonight at 7:30|at half past seven pm|в 19 часов 30 минут",
    "01-14 21:00": "at 9|в 9|today at 9|9pm|в 9 вечера|сегодня вечером в 9|в девять часов вечера",
    "01-14 15:00": "at 3|в 3 часа дня|в три|at 3 o'clock|на 15|to 3pm|в 17:00 по Москве|at 14:00 UTC"
    "|at 9am America/New_York",
    "01-14 19:00": "tonight|this evening|вечером|сегодня вечером",
    "01-15 00:00": "at midnight|в полночь|today at midnight|12am|в 12 ночи",
    "01-15 02:00": "at 2am|в 2 ночи|02:00|tonight at 2|сегодня ночью в 2",
    "01-15 09:00": "tomorrow|завтра|tomorrow at 9|завтра в 9|at 9 tomorrow|9:00|в 9 утра|tomorrow morning"
    "|завтра утром|на завтра|to tomorrow|Tomorrow, at 9.|tomorrow 9|завтра на 9|Thursday|в чт",
    "01-15 09:30": "завтра в половине десятого|завтра в полдесятого|завтра в пол десятого утра",
    "01-15 11:00": "завтра в 11 дня",
    "01-15 12:00": "at noon|12pm|в полдень|at 12|завтра в 12 дня",
    "01-16 13:00": "on Friday at one|в пятницу в час|в пятницу в час дня|friday 1pm|послезавтра в 13"
    "|the day after tomorrow at 1|Friday, 16 January at 13:00|in 2 days at 1|2026-01-16T13:00:00|16.01 13:00",
    "01-21 09:00": "Wednesday|в среду в 9|next Wednesday|на следующей неделе в среду",
    "01-23 09:00": "next Friday|в следующую пятницу",
    "01-21 12:10": "in a week|через неделю",
    "02-14 12:10": "in a month|через месяц",
    "02-05 09:00": "on the 5th|5 числа|5-го|5 февраля|пятого февраля|Feb 5|February 5th, 2026|05.02.2026"
    "|5.02",
    "01-31 09:00": "on the last day of the month|тридцать первого января",
}


@pytest.mark.parametrize("expected", ONCE)
def test_one_moment(expected):
    phrases = ONCE[expected].split("|")
    assert {phrase: turns(phrase, 2) for phrase in phrases} == dict.fromkeys(phrases, expected)


REPEATS = {
    "01-19 10:00, 01-26 10:00, 02-02 10:00": "every Monday at 10|каждый понедельник в 10|on Mondays at 10"
    "|по понедельникам в 10 утра|weekly on Monday at 10|раз в неделю в понедельник в 10|at 10 every Monday",
    "01-15 08:00, 01-16 08:00, 01-19 08:00": "every weekday at 8|по будням в 8|каждый рабочий день в 8"
    "|every mon-fri at 8|every Monday, Thursday and Friday at 8|по понедельникам, четвергам и пятницам в 8",
    "01-14 21:00, 01-15 09:00, 01-15 21:00": "every day at 9 and 21|ежедневно в 9:00, 21:00"
    "|daily at 9am and 9pm",
    "01-15 07:00, 01-16 07:00, 01-17 07:00": "каждое утро в 7|every morning at 7|по утрам в 7",
    "01-16 09:00, 01-30 09:00, 02-13 09:00": "every other Friday|every 2 weeks on Friday"
    "|каждую вторую пятницу",
    "01-19 09:00, 02-02 09:00, 02-16 09:00": "раз в две недели по понедельникам",
    "01-31 09:00, 02-28 09:00, 03-31 09:00": "every month on the 31st|каждый месяц 31 числа|каждое 31 число"
    "|last day of every month|в последний день каждого месяца|31 числа каждого месяца",
    "01-30 09:00, 02-27 09:00, 03-27 09:00": "last Friday of every month|каждую последнюю пятницу месяца",
    "02-02 09:00, 03-02 09:00, 04-06 09:00": "every first Monday|every month on the first Monday",
    "02-29 09:00, 02-28 09:00, 02-28 09:00": "every year on 29.02.2028",
    "03-08 09:00, 03-08 09:00, 03-08 09:00": "каждый год 8 марта|every 8 March",
    "01-14 14:10, 01-14 16:10, 01-14 18:10": "every 2 hours|каждые два часа",
    "01-15 09:00, 01-16 09:00": "every day for 2 days|каждый день в течение двух дней|every day until Friday"
    "|каждый день до 16 января",
    "02-01 09:00, 02-04 09:00, 02-07 09:00": "every 3 days starting 1 February"
    "|каждые 3 дня начиная с 1 февраля",
}


@pytest.mark.parametrize("expected", REPEATS)
def test_repeats(expected):
    phrases = REPEATS[expected].split("|")
    assert {phrase: turns(phrase, 3) for phrase in phrases} == dict.fromkeys(phrases, expected)


@pytest.mark.parametrize(
    ("written", "when", "text"),
    [
        ("me in 20 minutes to call Ёжик", "01-14 12:30", "call Ёжик"),
        ("мне завтра в 9, что пора <b>платить</b>", "01-15 09:00", "пора <b>платить</b>"),
        ("me to call the bank tomorrow at 9!", "01-15 09:00", "call the bank"),
        ("завтра позвонить маме в 18", "01-15 18:00", "позвонить маме"),
        ("at 9 call the bank tomorrow", "01-15 09:00", "call the bank"),
        ("завтра в 10 день рождения Оли", "01-15 10:00", "день рождения Оли"),
        ("завтра в 10 в банк", "01-15 10:00", "в банк"),
        ("in 1 hour 10 minutes of yoga", "01-14 13:20", "of yoga"),
        ("19:30 — the oven\n-5 degrees", "01-14 19:30", "the oven\n-5 degrees"),
        ("завтра в 9 30 врач", "01-15 09:30", "врач"),
        ("в 18 00 врач", "01-14 18:00", "врач"),
        ("завтра в 18-30 врач", "01-15 18:30", "врач"),
        ("завтра 18.30 врач", "01-15 18:30", "врач"),
        ("tomorrow at seven thirty pm dinner", "01-15 19:30", "dinner"),
        ("в пятницу 18.30 врач", "01-16 18:30", "врач"),
        ("в 18 15 января врач", "01-15 18:00", "врач"),
        ("через час двадцать духовка", "01-14 13:30", "духовка"),
        ("завтра часов в 5 врач", "01-15 17:00", "врач"),
        ("завтра в обед врач", "01-15 13:00", "врач"),
        ("tomorrow after lunch call", "01-15 14:00", "call"),
        ("tomorrow around 3pm call", "01-15 15:00", "call"),
        ("завтра в это же время врач", "01-15 12:10", "врач"),
        ("завтра позвонить в 15:00 маме", "01-15 15:00", "позвонить маме"),
        ("позвонить завтра маме", "01-15 09:00", "позвонить маме"),
        ("call Bob on Friday about the trip at 5pm", "01-16 17:00", "call Bob about the trip"),
        ("tomorrow call Bob at 5 about rent", "01-15 17:00", "call Bob about rent"),
        ("tomorrow at 10 London time call", "01-15 11:00", "call"),
        ("завтра в 10 по Киеву созвон", "01-15 09:00", "созвон"),
    ],
)
def test_the_text_is_kept_as_it_was_written(written, when, text):
    phrase, rest = split_phrase(written)
    assert (turns(phrase, 2), rest) == (when, text)


@pytest.mark.parametrize(
    ("written", "problem"),
    [
        ("call the bank", "time_unclear"),
        ("03/04/2026 call", "time_unclear"),
        ("at 9 on 03/04/2026 call", "time_unclear"),
        ("every day except Sunday at 9 pills", "time_unclear"),
        ("pills every day except Sunday at 9", "time_unclear"),
        ("tomorrow and Friday at 9 pills", "time_unclear"),
        ("tomorrow at 930 call", "time_unclear"),
        ("tomorrow at 9 EST call", "time_unclear"),
        ("tomorrow at 9-10 call", "time_unclear"),
        ("завтра без четверти девять позвонить", "time_unclear"),
        ("tomorrow at quarter to nine call", "time_unclear"),
        ("every hour from 9 to 18 stretch", "time_unclear"),
        ("pills every day at 9:00 with food", "time_unclear"),
        ("через неделю в пятницу отчёт", "time_unclear"),
        ("завтра в 5 минут шестого выйти", "time_unclear"),
        ("tomorrow at 10am PT call", "time_unclear"),
        ("после 3 часов позвонить", "time_unclear"),
        ("at 25:00 call", "time_impossible"),
        ("at 9:75 call", "time_impossible"),
        ("30 February call", "time_impossible"),
        ("12.25.2026 call", "time_impossible"),
        ("in 999999 years call", "time_impossible"),
        ("today at 9am call", "time_past"),
        ("2025-01-01 call", "time_past"),
        ("in 0 minutes call", "time_past"),
        ("every day until 2025-01-01 call", "time_past"),
        ("Monday 16 January call", "time_wrong_weekday"),
        ("on Monday and Friday call", "time_several"),
        ("every minute blink", "time_bad_step"),
        ("every 0 days call", "time_bad_step"),
        ("every month on Friday call", "time_bad_repeat"),
        ("at 9 Europe/Atlantis call", "time_unknown_zone"),
    ],
)
def test_what_cannot_be_read_whole_is_refused(written, problem):
    with pytest.raises(Problem) as caught:
        turns(split_phrase(written)[0])
    assert caught.value.key == problem
    assert caught.value.say("ru")


@pytest.mark.parametrize(
    ("when", "text", "due"),
    [
        ("in 20 minutes", "ask about the meeting at 5", "01-14 12:30"),
        ("в 18", "купить билеты на пятницу", "01-14 18:00"),
        ("tomorrow", "say good night", "01-15 09:00"),
        ("at 18", "ask about Black Friday", "01-14 18:00"),
        ("at 18", "pay 12.10", "01-14 18:00"),
        ("tomorrow", "2 pills", "01-15 09:00"),
        ("tomorrow at 9", "2 pills", "01-15 09:00"),
        ("tomorrow at 10", "daily standup", "01-15 10:00"),
        ("tomorrow at 10", "evening dress", "01-15 10:00"),
        ("tomorrow at 10", "Friday's report", "01-15 10:00"),
        ("tomorrow at 10", "may be late", "01-15 10:00"),
        ("tomorrow at 10", "day care", "01-15 10:00"),
        ("tomorrow at 10", "half marathon", "01-15 10:00"),
        ("через час", "2 таблетки", "01-14 13:10"),
        ("tomorrow", "-5 outside", "01-15 09:00"),
        ("завтра в 9:00", "каждому позвонить", "01-15 09:00"),
        ("завтра", "15.01 врач", "01-15 09:00"),
        ("today at 7:30", "dinner", "01-14 19:30"),
        ("завтра", "зайти в 3 корпус", "01-15 09:00"),
        ("завтра", "поздравить с 8 марта", "01-15 09:00"),
        ("15 января", "2000 рублей вернуть", "01-15 09:00"),
        ("tomorrow at 10", "Family time", "01-15 10:00"),
    ],
)
def test_a_text_with_words_about_time_needs_the_bar(when, text, due):
    with pytest.raises(Problem, match="put a bar before it"):
        split_phrase(f"{when} {text}")
    phrase, rest = split_phrase(f"{when} | {text}")
    assert (turns(phrase, 2), rest) == (due, text)


@pytest.mark.parametrize(
    "written",
    [
        "через минут 20 снять чайник",
        "через месяц и неделю сдать книги",
        "завтра за час до 12:00 выйти",
        "каждый месяц 1 и 15 числа полить кактус",
        "в следующем году 3 мая техосмотр",
        "завтро в 9 врач",
        "завтра, что встреча в 15:00",
        "завтра в 12 ночи вылет",
        "завтра в 9 по иркутскому созвон",
        "завтра врач 15",
        "через день поливать цветы",
        "2mrw at 4pm vet",
        "tomorrow at five past 8 bus",
        "tomorrow at 6p run",
        "every Tue/Thu at 8am swim",
        "every Friday in March at 5pm choir",
        "at 6pm on Christmas call home",
        "at 9am Eastern standup",
        "tomorrow over lunch ask Kim",
        "tomorrow at 7 dinner",
        "Friday night at 2 meet the train",
        "2026-03-03T14:00+05:00 call",
    ],
)
def test_no_word_about_time_is_passed_over(written):
    with pytest.raises(Problem) as caught:
        turns(split_phrase(written)[0])
    assert caught.value.key in ("time_unclear", "time_several")


def test_a_small_hour_said_in_the_night_is_that_night():
    said = ["в 2", "at 2:00", "tonight at 2"]
    assert {turns(phrase, now="2026-01-14 00:40") for phrase in said} == {"01-14 02:00"}


@pytest.mark.parametrize(
    ("old", "phrase", "new"),
    [
        ("16 19:00", "to 8", "16 20:00"),
        ("16 19:00", "на 11", "16 11:00"),
        ("16 06:00", "на 5:30", "16 05:30"),
        ("16 10:00", "to 3", "16 15:00"),
        ("16 19:00", "на час раньше", "16 18:00"),
        ("16 19:00", "a day earlier", "15 19:00"),
        ("16 19:00", "30 minutes later", "16 19:30"),
        ("16 19:00", "tomorrow at the same time", "15 19:00"),
    ],
)
def test_a_move_is_read_beside_the_old_time(old, phrase, new):
    reminder = Reminder(1, "reminder", "tea", False, Schedule(at(f"2026-01-{old}")), BERLIN)
    assert moved(reminder, read_phrase(phrase), at(NOW)).due(BERLIN) == at(f"2026-01-{new}")


def test_the_clock_time_is_kept_across_daylight_saving():
    form = "%d %H:%M%z"
    assert turns("every day at 9", 2, "2026-03-28 08:00", form=form) == "28 09:00+0100, 29 09:00+0200"
    assert turns("in 1 day", 1, "2026-03-28 08:00", form=form) == "29 08:00+0200"
    assert turns("in 24 hours", 1, "2026-03-28 08:00", form=form) == "29 09:00+0200"
    skipped = turns("every day at 02:30", 2, "2026-03-28 08:00", form=form)
    assert skipped == "29 03:30+0200, 30 02:30+0200"
    repeated = turns("every day at 02:30", 2, "2026-10-24 08:00", form=form)
    assert repeated == "25 02:30+0200, 26 02:30+0100"
    hourly = turns("every hour", 3, "2026-10-25 01:30", form=form)
    assert hourly == "25 02:30+0200, 25 02:30+0100, 25 03:30+0100"
    half_hour_gap = turns("daily at 02:15", 2, "2026-10-03 08:00", ZoneInfo("Australia/Lord_Howe"), form)
    assert half_hour_gap == "04 02:45+1100, 05 02:15+1100"


@pytest.mark.parametrize(
    ("phrase", "english", "russian"),
    [
        ("every other Friday", "every 2 weeks on Fri at 09:00", "раз в 2 нед. по пт в 09:00"),
        ("every 8 March at 10", "every year on 8 Mar at 10:00", "каждый год 8 марта в 10:00"),
        ("every 5th", "every month on day 5 at 09:00", "каждый месяц 5-го числа в 09:00"),
        ("every 120 minutes", "every 2 hours", "раз в 2 ч"),
        (
            "every last Friday",
            "every month on the last Fri at 09:00",
            "каждый месяц (пт, последний раз в месяце) в 09:00",
        ),
    ],
)
def test_a_repeat_is_said_back(phrase, english, russian):
    repeat = schedule_of(read_phrase(phrase), at(NOW), BERLIN).repeat
    assert [PlanFormatter(Reporter(language), BERLIN).repeat(repeat) for language in ("en", "ru")] == [
        english,
        russian,
    ]


PIECES = (
    "every in at on for until from next last other and , - half a 0 1 2 9 12 24 31 999999 0.5 9:30 99:99"
    " 29.02 0.00"
    " 31st 0th 2026-02-30 9999-12-31 0000-01-01 minute hour day week month year friday weekdays february"
    " tomorrow"
    " tonight noon midnight am pm utc числа ٣ ² tea"
)


@settings(max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=7).map(" ".join))
def test_any_words_give_a_time_to_come_or_a_clear_error(text):
    for read in (read_phrase, lambda text: split_phrase(text)[0]):
        try:
            due = schedule_of(read(text), at(NOW), BERLIN).due(BERLIN)
        except Problem as problem:
            assert problem.say("en")
        else:
            assert due > at(NOW)
