import time
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from core.errors import Problem, UnknownPeriod
from core.periods import ALL_TIME, Period, find_periods, last_days, parse_period
from core.periods.in_question import periods_in

TODAY = date(2026, 12, 25)  # a Friday

# Each of these names the same period as an argument and inside a question.
NAMED = {
    "2026-12-25": ["today", "сегодня", "25.12.2026", "2026-12-25", "12/25/2026", "за сегодняшний день"],
    "2026-12-24": ["yesterday", "вчера вечером", "Thursday", "в четверг"],
    "2026-12-23": ["the day before yesterday", "позавчера", "в среду", "пару дней назад"],
    "2026-12-22": ["3 days ago", "три дня тому назад", "last Tuesday", "в прошлый вторник"],
    "2026-12-18": ["last Friday", "Friday last week", "в пятницу на прошлой неделе"],
    "2025-12-25": ["a year ago today"],
    "2026-12-21 – 2026-12-25": [
        "last 4-5 days",
        "the last four to five days",
        "за последние 4–5 дней",
        "за последние четыре-пять дней",
        "за пять последних дней",
        "the past few days",
        "since Monday",
        "from Monday to Friday",
        "с начала недели",
    ],
    "2026-12-24 – 2026-12-25": ["за последние пару дней", "last couple of days", "last 24 hours"],
    "2026-12-01 – 2026-12-25": ["last twenty-five days", "последние двадцать пять дней"],
    "2026-12-12 – 2026-12-25": ["last two weeks", "за последние 2 недели", "the past fortnight"],
    "2026-12-19 – 2026-12-25": ["past week", "in the last week", "за последнюю неделю"],
    "2026-12-14 – 2026-12-20": ["last week", "на прошлой неделе", "за прошлую неделю", "неделю назад"],
    "2026-12-07 – 2026-12-13": ["две недели назад", "the week before last", "на позапрошлой неделе"],
    "2026-12-21 – 2026-12-27": ["this week", "на этой неделе"],
    "2026-12-19 – 2026-12-20": ["last weekend", "at the weekend", "на выходных", "в прошлые выходные"],
    "2026-12-01 – 2026-12-31": ["this month", "в этом месяце", "December", "в декабре"],
    "2026-11-01 – 2026-11-30": ["last month", "в прошлом месяце", "a month ago"],
    "2026-11-26 – 2026-12-25": ["past month", "за последний месяц"],
    "2026-06-26 – 2026-12-25": ["за последние полгода", "last 6 months"],
    "2025-01-01 – 2025-12-31": ["last year", "в прошлом году"],
    "2025-12-01 – 2025-12-31": ["last December", "в декабре прошлого года"],
    "2026-03-01 – 2026-03-31": [
        "March",
        "in march",
        "в прошлом марте",
        "2026-03",
        "2026-03-01..2026-03-31",
        "2026-03-01 – 2026-03-31",
        "с 01.03.2026 по 31.03.2026",
    ],
    "2023-03-01 – 2023-03-31": ["March 2023", "March of 2023", "в марте 2023 года", "март 2023г."],
    "2026-06-01 – 2026-08-31": ["last summer", "летом", "этим летом"],
    "2025-12-01 – 2026-02-28": ["last winter", "прошлой зимой", "winter 2026"],
    "2026-12-01 – 2027-02-28": ["this winter", "зимой"],
    "2022-01-01 – 2022-12-31": ["in 2022", "в 2022 году", "за 2022 год", "в 2022-м"],
    "1660-01-01 – 1660-12-31": ["in 1660", "1660 год"],
    "1660-10-13": ["13 October 1660", "1660-10-13"],
    "2019-01-01 – 2021-12-31": ["from 2019 to 2021", "с 2019 по 2021 год"],
    "2023-05-08": ["8 May, 2023", "May 8, 2023", "Monday, 8 May 2023", "8 мая 2023 г.", "8th of May 2023"],
    "2026-05-08": ["May 8th", "8 мая", "8-го мая", "восьмого мая", "on 8 May"],
    "2025-12-31": ["31 December", "Dec. 31"],
    "2024-02-29": ["29 February"],
    "2023-05-01 – 2023-05-07": ["first week of May 2023", "в первую неделю мая 2023"],
    "2023-05-25 – 2023-05-31": ["the last week of May 2023", "на последней неделе мая 2023 года"],
    "2023-01-01 – 2023-03-31": ["Q1 2023", "в первом квартале 2023"],
    "2026-03-01 – 2026-03-10": [
        "from 1 to 10 March",
        "с 1 по 10 марта",
        "March 1-10",
        "between 1 and 10 March",
        "from March 1 to March 10",
        "в начале марта",
    ],
    "2026-12-20 – 2026-12-31": ["from 20 December to 31 December"],
    "2022-12-25 – 2023-01-05": ["с 25 декабря по 5 января 2023", "from 25 December 2022 to 5 January"],
    "2023-03-01 – 2023-05-31": ["from March to May 2023", "весной 2023"],
    "2026-03-01 – 2026-12-25": ["since March", "с марта", "from March until now"],
    "2026-04-01 – 2026-12-25": ["after March", "после марта"],
    str(ALL_TIME): ["за всё время", "for all time", "the whole diary"],
}
CASES = [(text, period) for period, texts in NAMED.items() for text in texts]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_an_argument(text, expected):
    assert str(parse_period(text, TODAY)) == expected


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_inside_a_question(text, expected):
    assert [str(period) for period in find_periods(f"How was my mood {text}?", TODAY)] == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5", "2026-12-21 – 2026-12-25"),
        ("4-5", "2026-12-21 – 2026-12-25"),
        ("5 дней", "2026-12-21 – 2026-12-25"),
        ("3650", "2016-12-28 – 2026-12-25"),
        ("9" * 5000, "0001-01-01 – 2026-12-25"),
        ("за неделю", "2026-12-19 – 2026-12-25"),
        ("may", "2026-05-01 – 2026-05-31"),
        ("с 01.03 по 10.03", "2026-03-01 – 2026-03-10"),
        ("March and April 2023", "2023-03-01 – 2023-04-30"),
        ("yesterday, today", "2026-12-24 – 2026-12-25"),
        ("1660-1661", "1660-01-01 – 1661-12-31"),
        ("all", str(ALL_TIME)),
        ("March and May", "2026-03-01 – 2026-03-31, 2026-05-01 – 2026-05-31"),
        ("2026-11-07..2026-11-08, 2026-11-01, 2026-11-09", "2026-11-01, 2026-11-07 – 2026-11-09"),
        ("..2026-02-28", "0001-01-01 – 2026-02-28"),
        (str(ALL_TIME), str(ALL_TIME)),
    ],
    ids=lambda value: value[:30],
)
def test_forms_that_only_an_argument_takes(text, expected):
    assert str(parse_period(text, TODAY)) == expected


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("", "period_unknown"),
        ("whenever", "period_unknown"),
        ("-5", "period_unknown"),
        ("1.5 weeks", "period_unknown"),
        ("before March", "period_unknown"),
        ("до марта", "period_unknown"),
        ("last month except weekends", "period_unknown"),
        ("3 days in March", "period_unknown"),
        ("March 20233", "period_unknown"),
        ("03/04/2026", "period_unknown"),
        ("за 5 дней до 20 октября", "period_unknown"),
        ("1 year and 2 months", "period_unknown"),
        ("Monday and Tuesday last week", "period_unknown"),
        ("from 1 March", "period_unknown"),
        ("Nov '25", "period_unknown"),
        ("10-20", "period_unknown"),
        ("2026-02-30, 2026-03-01", "period_impossible"),
        ("0", "period_too_short"),
        ("last 0 days", "period_too_short"),
        ("30 February", "period_impossible"),
        ("2026-13", "period_impossible"),
        ("sixth week of May", "period_impossible"),
        ("с 10 по 1 марта", "period_reversed"),
        ("2026-03-31..2026-03-01", "period_reversed"),
    ],
)
def test_what_is_not_understood_is_refused(text, key):
    with pytest.raises(Problem) as refusal:
        parse_period(text, TODAY)
    assert refusal.value.key == key
    assert refusal.value.say("ru") != refusal.value.say("en")


@pytest.mark.parametrize(
    "text",
    [
        "May I ask something?",
        "This may help, and 5 may be enough",
        "We march on",
        "the March on Washington",
        "I spent 5000 roubles",
        "Explain it in 2000 words",
        "от 1500 до 2000 рублей",
        "купил за 2000",
        "prices fall and hopes spring up",
        "it took 3 days",
        "Марта сказала, что среда разработки сломалась",
        "я всё время устаю",
        "an all-time high",
        "version 3.11.2 costs 10.05",
        "30 February",
    ],
)
def test_lookalikes_are_not_periods(text):
    assert find_periods(text, TODAY) == []


def test_each_period_of_a_question_is_found():
    found = find_periods("Сравни март с апрелем и со вчерашним днём", TODAY)
    assert [period.first for period in found] == [date(2026, 3, 1), date(2026, 4, 1), date(2026, 12, 24)]


DOCUMENTED = {  # the table in docs/journal.md
    "12-21 12-25": "5|last 4-5 days|last few days|за последние пять дней",
    "12-19 12-25": "past week|the last week|за последнюю неделю",
    "12-14 12-20": "last week|a week ago|на прошлой неделе",
    "12-01 12-31": "this month|в этом месяце",
    "12-22 12-22": "3 days ago|last Tuesday|в прошлый вторник",
    "12-19 12-20": "last weekend|на выходных",
    "03-01 03-31": "March|в прошлом марте|2026-03",
    "2025-12-01 02-28": "winter 2026|прошлой зимой",
    "2022-01-01 2022-12-31": "in 2022|2022 год|2022",
    "2023-05-08 2023-05-08": "8 May, 2023|8 мая 2023|08.05.2023|2023-05-08",
    "05-01 05-07": "first week of May",
    "05-25 05-31": "последняя неделя мая",
    "03-01 03-10": "early March|from 1 to 10 March|с 1 по 10 марта|2026-03-01..2026-03-10",
    "03-21 03-31": "в конце марта",
    "03-01 12-25": "since March|с марта",
    "12-01 12-31,11-01 11-30": "this month against last",
    "03-01 03-31,05-01 05-31": "March and May",
    "0001-01-01 9999-12-31": "all time|за всё время",
}


@pytest.mark.parametrize("days", DOCUMENTED)
def test_the_documented_forms_alone_and_before_a_question(days):
    expected = [
        Period(*(date.fromisoformat(f"2026-{day}"[-10:]) for day in ends.split())) for ends in days.split(",")
    ]
    for text in DOCUMENTED[days].split("|"):
        for question in ("", " how did I sleep?", " как я спал?", " | was Monday the worst day?"):
            assert periods_in(text + question, TODAY) == (expected, text)


@pytest.mark.parametrize(
    "text",
    [
        "за выходные в октябре",
        "за неделю после 5 октября",
        "за октябрь с 3 по 9",
        "ровно год назад",
        "5 days starting October 2",
        "May three years ago",
        "winter before last",
        "2 wk",
        "last 10 entries",
        "the year I moved",
        "October minus my illness",
        "how did I sleep all time",
        "what did I write around Diwali?",
        "сессия как я спал?",
    ],
)
def test_no_word_about_days_is_passed_over(text):
    with pytest.raises(UnknownPeriod):
        periods_in(text, TODAY)


def test_last_days():
    assert last_days(1, TODAY) == Period(TODAY, TODAY)
    assert last_days(10**30, TODAY) == Period(date.min, TODAY)
    assert TODAY in last_days(5, TODAY)
    with pytest.raises(Problem):
        last_days(0, TODAY)


@pytest.mark.parametrize("piece", ["1", "1 ", "1.", "-", " ", "a", "last ", "between ", "March and ", "may "])
def test_long_repetitive_text_takes_linear_time(piece):
    started = time.process_time()
    find_periods(piece * 30_000, TODAY)
    assert time.process_time() - started < 5


WORDS = sorted({word for text, _ in CASES for word in text.split()} | {"0", "99", "9999", "0000-00", "next"})


@seed(1)
@settings(max_examples=1000, deadline=None)
@given(st.text() | st.lists(st.sampled_from(WORDS), max_size=7).map(" ".join), st.dates())
def test_nothing_but_a_problem_is_ever_raised(text, today):
    periods = find_periods(text, today)
    with suppress(Problem):
        periods.append(parse_period(text, today))
    assert all(period.first <= period.last for period in periods)
