from datetime import date, time
from zoneinfo import ZoneInfo

import pytest

from core.errors import Problem
from core.periods import ALL_TIME, Period, last_days
from tools.journal.entries import Entry
from tools.journal.options import JournalOptions
from tools.journal.sources import open_source

MOSCOW = ZoneInfo("Europe/Moscow")
TWO_ENTRIES = [Entry(date(2026, 3, 1), "Спал плохо, встал рано"), Entry(date(2026, 3, 14), "Гулял")]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", period=ALL_TIME, **layout):
        path = tmp_path / "journal.csv"
        path.write_bytes(text.encode(encoding))
        return open_source(str(path), JournalOptions(**layout), MOSCOW).read(period)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize(
    "text",
    [
        'date,text\n2026-03-01,"Спал плохо, встал рано"\n2026-03-14,Гулял\n',
        "date,text\n2026-03-14,Гулял\n2026-03-01,Спал плохо, встал рано",
        "date,text,,\n2026-03-01,Спал плохо, встал рано,\n2026-03-14,Гулял,,\n",
        "ДАТА;ЗАПИСЬ\r\n01.03.2026;Спал плохо, встал рано\r\n;\r\n\r\n14.03.2026;Гулял\r\n",
        "Текст\tДата\rСпал плохо, встал рано\t1 марта 2026 г.\rГулял\tсб, 14 мар. 2026\r",
        "sep=^\ndate^text\n03/01/2026^Спал плохо, встал рано\n03/14/2026^Гулял\n",
        "Дневник\nВыгружен;2026-04-01\n\n№;Когда;Что было\n1;1/3/26;Спал плохо, встал рано\n2;14/3/26;Гулял",
        "2026-03-01,Спал плохо, встал рано\n2026-03-14,Гулял\n",
        'Date, Note\n"March 1st, 2026", "Спал плохо, встал рано"\nDate, Note\n14-Mar-26, Гулял\n',
        "date|text\n46082|Спал плохо, встал рано\n20260314|Гулял\n",
    ],
    ids=range(10),
)
def test_the_same_journal_saved_in_other_ways(read, text, encoding):
    reading = read(text, encoding)
    assert (reading.entries, reading.warnings) == (TWO_ENTRIES, [])


@pytest.mark.parametrize(
    ("written", "at"),
    [
        ("2026-03-01 01:30", time(1, 30)),
        ("2026-02-28T22:30:00Z", time(1, 30)),
        ("2026-02-28T22:30:00+00:00", time(1, 30)),
        ("Sun, 1 Mar 2026 17:30:00 -0500", time(17, 30)),
        ("2026-03-01T00:30:00+09:00", time(0, 30)),
        ("1772317800", time(1, 30)),
        ("1772317800000", time(1, 30)),
        ("March 1, 2026 at 6:50\u202fPM", time(18, 50)),
        ("01.03.2026 0:05", time(0, 5)),
    ],
)
def test_times_are_local(read, written, at):
    assert read(f"date;text\n{written};x").entries == [Entry(date(2026, 3, 1), "x", at)]


def test_other_columns_become_fields_and_commas_stay_in_the_text(read):
    [entry] = read("id,date,time,text,mood,tags\n7,2026-03-01,6:50 pm,one, two,good,\n").entries
    assert entry == Entry(date(2026, 3, 1), "one, two", time(18, 50), {"mood": "good"})


def test_huge_cells_and_line_breaks(read):
    [entry] = read('date,text\r\n2026-03-01,"' + 'a ""b""\r\n' * 50_000 + 'end"\r\n').entries
    assert entry.text == 'a "b"\n' * 50_000 + "end"


def test_an_unclosed_quote_swallows_no_rows(read):
    reading = read('date,text\n2026-03-01,"Open\n2026-03-02,Plain\n2026-03-03,"Closed"\n')
    assert [entry.text for entry in reading.entries] == ['"Open', "Plain", "Closed"]


def test_the_order_of_day_and_month_is_asked_for(read):
    text = "date,text\n01/02/2026,a\n03/02/2026,b\n"
    with pytest.raises(Problem, match=r"01/02/2026.*ZAPISKI_JOURNAL_DATE_ORDER"):
        read(text)
    assert read(text, date_order="dmy").entries[0].day == date(2026, 2, 1)
    assert read(text, date_order="mdy").entries[0].day == date(2026, 1, 2)
    with pytest.raises(Problem, match="dmy"):
        read(text, date_order="american")


def test_unread_rows_are_reported_by_line_and_bounded(read):
    reading = read('date,text\n2026-03-01,"a\nb"\n\n' + "someday,c\n" * 100)
    assert reading.warnings[0].values == {"line": 5, "value": "someday"}
    assert [len(reading.warnings), reading.warnings[-1].values] == [6, {"count": 95}]


def test_an_empty_period_knows_the_latest_entry(read):
    reading = read("date,text\n2026-03-01,a\n", period=last_days(5, date(2026, 12, 25)))
    assert (reading.entries, reading.latest) == ([], date(2026, 3, 1))


@pytest.mark.parametrize("text", ["", "date,text\n"])
def test_a_journal_with_no_entries_yet(read, text):
    assert read(text).entries == []


def test_doubtful_columns_are_asked_for(read):
    text = "start,finish,left,right\n2026-03-01,2026-03-02,aaa,bbb\n"
    with pytest.raises(Problem, match="ZAPISKI_JOURNAL_DATE_COLUMN to one of: start, finish"):
        read(text)
    with pytest.raises(Problem, match="ZAPISKI_JOURNAL_TEXT_COLUMN to one of: left, right"):
        read(text, date_column="finish")
    with pytest.raises(Problem, match="no column “middle”"):
        read(text, text_column="middle")
    assert read(text, date_column="Finish", text_column="right").entries[0].text == "bbb"


def test_a_source_sees_its_file_appear_and_grow(tmp_path):
    path = tmp_path / "journal.csv"
    source = open_source(str(path), JournalOptions(), MOSCOW)
    with pytest.raises(Problem, match="no journal file"):
        source.read(ALL_TIME)
    for count in (1, 2):
        path.write_text("date,text\n" + "2026-03-01,a\n" * count)
        assert len(source.read(ALL_TIME).entries) == count


@pytest.mark.parametrize(
    ("separator", "cells", "numbers"),
    [
        (";", ["7,5", "8", "12 000", "−1,25", "+2"], ["7.5", "8", "12000", "-1.25", "2"]),
        (";", ["72,125"], ["72.125"]),
        (",", ['"8,500"', '"1,234.5"'], ["8500", "1234.5"]),
        (",", ['"72,125"', '"72,5"'], ["72.125", "72.5"]),
        (";", ["+79161234567", "1, 2", "7/10"], ["+79161234567", "1, 2", "7/10"]),
    ],
)
def test_numbers_are_plain(read, separator, cells, numbers):
    rows = [["date", "text", "n1"], *(["2026-03-01", "x", cell] for cell in cells)]
    assert [entry.fields["n1"] for entry in read("\n".join(map(separator.join, rows))).entries] == numbers


def test_a_tracker_needs_no_text(read):
    assert read("Дата;Настроение;Сон\n01.03.2026;бодрое;7,5\n").entries == [
        Entry(date(2026, 3, 1), "", None, {"Настроение": "бодрое", "Сон": "7.5"})
    ]


def test_notions_links_to_other_pages_are_not_the_text(read):
    link = f"Plans (Diary/Plans%20{'0f' * 16}.md)"
    assert read(f"Name,Date,Project\nA walk,2026-03-01,{link}").entries[0].text == "A walk"


def test_a_range_of_days_counts_as_its_first(read):
    assert read('Name,Date\nTrip,"April 23, 2024 → May 22, 2024"').entries == [
        Entry(date(2024, 4, 23), "Trip")
    ]


@pytest.mark.parametrize(
    ("name", "count", "days", "recent", "phrase", "day"),
    [
        ("pepys_1660_1661.csv", 722, "1660-01-01 – 1661-12-31", 30, "Harrison hanged", "1660-10-13"),
        ("lamzdorf_1886_1890_ru.csv", 307, "1886-12-01 – 1890-12-14", 25, "Суета сует", "1890-12-14"),
        ("daylio_12h.csv", 32, "2020-05-25 – 2020-05-30", 32, "Could be better", "2020-05-25"),
    ],
)
def test_real_diaries(shared_data, name, count, days, recent, phrase, day):
    source = open_source(str(shared_data / "journals" / name), JournalOptions(), MOSCOW)
    whole = source.read(ALL_TIME)
    assert (len(whole.entries), whole.warnings) == (count, [])
    assert str(Period(whole.entries[0].day, whole.latest)) == days
    assert len(source.read(last_days(30, whole.latest)).entries) == recent
    assert [str(entry.day) for entry in whole.entries if phrase in " ".join(entry.text.split())] == [day]
