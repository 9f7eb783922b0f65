from datetime import date, datetime, time, timedelta

import pytest
from openpyxl import Workbook

from core.errors import Problem
from tests.tools.journal.keeping import days_and_texts, read, said
from tools.journal.entries import Entry


@pytest.fixture
def book(tmp_path):
    def book(sheets, change=lambda sheet: None):
        workbook = Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        change(sheet)
        workbook.save(tmp_path / "journal")
        return tmp_path / "journal"

    return book


def test_cells_of_every_type(book):
    rows = [
        [],
        [None, "Мой дневник"],
        [None, "Дата", "Время", "Запись", "Настроение", "Сон"],
        [None, date(2026, 3, 1), time(8, 30), "Раз\nдва", 4, timedelta(hours=7, minutes=30)],
        [],
        [None, datetime(2026, 3, 2, 18, 50), None, 42, 0.1 + 0.2, "6,5"],
        [None, "3 марта 2026", None, "Три"],
        [None, "потом", None, "Четыре"],
    ]
    reading = read(book({"Лист1": rows, "Лист2": []}))
    assert reading.entries == [
        Entry(date(2026, 3, 1), "Раз\nдва", time(8, 30), {"Настроение": "4", "Сон": "7.5"}),
        Entry(date(2026, 3, 2), "42", time(18, 50), {"Настроение": "0.3", "Сон": "6.5"}),
        Entry(date(2026, 3, 3), "Три"),
    ]
    assert "Line 8 " in said(reading)


def test_a_merged_date_belongs_to_each_row(book):
    path = book(
        {"S": [["date", "text"], [date(2026, 3, 1), "a"], [None, "b"]]}, lambda s: s.merge_cells("A2:A3")
    )
    assert days_and_texts(read(path)) == [("2026-03-01", "a"), ("2026-03-01", "b")]


def test_sheets_with_the_same_columns_are_one_journal(book):
    years = {str(year): [["date", "text"], [date(year, 3, 1), "a"]] for year in (2025, 2026)}
    reading = read(book({"Legend": [["5 is best"]], **years}))
    assert (len(reading.entries), reading.warnings) == (2, [])


def test_sheets_with_other_columns_are_asked_about(book):
    dreams, costs = [["date", "text"], ["2026-03-01", "a"]], [["day", "item"], ["2026-03-02", "tea"]]
    path = book({"Dreams": dreams, "Costs": costs})
    with pytest.raises(Problem, match="ZAPISKI_JOURNAL_TABLE to one of: Dreams, Costs"):
        read(path)
    assert days_and_texts(read(path, table="dreams")) == [("2026-03-01", "a")]
    with pytest.raises(Problem, match="no sheet “Trades”"):
        read(path, table="Trades")
    reading = read(book({"Costs": costs, "Дневник": dreams}))
    assert days_and_texts(reading) == [("2026-03-01", "a")]
    assert "(Costs)" in said(reading)


def test_a_stray_cell_in_the_far_corner(book):
    with pytest.raises(Problem, match="row 1048576 and column 16384"):
        read(book({"S": [["date", "text"]]}, lambda sheet: sheet.cell(1_048_576, 16_384, "x")))
