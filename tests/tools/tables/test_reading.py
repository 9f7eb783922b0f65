import json
from datetime import date, datetime, time, timedelta
from itertools import count
from zoneinfo import ZoneInfo

import duckdb
import openpyxl
import pytest

from core.errors import Problem
from tools.tables.columns import typed_columns
from tools.tables.loading import load
from tools.tables.sections import read_delimited
from tools.tables.sheet import unpack

ZONE = ZoneInfo("Asia/Novosibirsk")
CLEAN = "Дата,Статья,Сумма\n2025-03-01,Еда,1234.5\n2025-03-02,Такси,-300\n2025-03-13,Еда,12000\n"
ROWS = [
    (date(2025, 3, 1), "Еда", 1234.5),
    (date(2025, 3, 2), "Такси", -300),
    (date(2025, 3, 13), "Еда", 12000),
]


class Loaded:
    def __init__(self, path, database):
        self.tables = load(path, database, [], ZONE)
        self.notes = [key for table in self.tables for key, _ in table["notes"]]
        self.names = [table["name"] for table in self.tables]
        self.database = database

    def rows(self, table=None, columns="*"):
        with duckdb.connect(self.database, read_only=True) as db:
            found = db.execute(f'SELECT {columns} FROM "{table or self.names[0]}"')
            self.header = [column[0] for column in found.description]
            return found.fetchall()


@pytest.fixture
def read(tmp_path):
    numbers = count()

    def read(content, name="t.csv"):
        path = tmp_path / name
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Loaded(path, tmp_path / f"{next(numbers)}.duckdb")

    return read


def parsed(text):
    """Columns by name as (type, cells), and the keys of the notes."""
    [sheet] = read_delimited(text)
    columns = {
        c.name: (c.type, [v for b in c.batches for v in unpack(b)]) for c in typed_columns(sheet, ZONE)
    }
    return columns, [note.key for note in sheet.notes]


def column(*cells, name="x", separator="\t"):
    return parsed(
        "\n".join(
            f'{n}{separator}"{cell}"' for n, cell in zip(["n", *range(99)], [name, *cells], strict=False)
        )
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1251", "utf-16"])
def test_a_bank_statement_gives_the_rows_of_a_clean_file(read, encoding):
    text = (
        "Выписка по счёту;;\r\nСформирована:;14.03.2025;\r\n;;\r\nДата;Статья;Сумма\r\n"
        "1 марта 2025 г.;Еда;1\xa0234,50 руб.\r\n\r\n02.03.2025; Такси ;-300,00 р.\r\n13.03.25;Еда;12 000\r\n"
        "Итого:;;12 934,50\r\n\r\nБанк не отвечает за опечатки;;\r\n"
    )
    loaded = read(text.encode(encoding))
    assert loaded.rows() == ROWS
    assert loaded.header == ["Дата", "Статья", "Сумма"]
    assert loaded.notes == ["table_rows_aside"]
    assert loaded.rows("t (other lines)", "line") == [(1,), (2,), (9,), (11,)]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        "sep=;\r\n" + CLEAN.replace(",", ";"),
        "Расходы за март, черновик\n\n" + CLEAN,
        CLEAN + ",,12934.5\n",
        CLEAN + "Total,,12934.5\n",
        CLEAN + "Total,RUB,12934.5\n",
        CLEAN + "2025-03-31,Итого за март,12934.5\n",
        CLEAN.replace("2025-03-13", "Дата,Статья,Сумма\n2025-03-13"),
    ],
)
def test_other_layouts_give_the_same_columns(text):
    assert parsed(text)[0] == parsed(CLEAN)[0]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["$1,234.50", "($20.00)", "-$3", "$1,000"], "DOUBLE", ["1234.50", "-20.00", "-3", "1000"]),
        (["1.234,5 €", "1.000", "−7"], "DOUBLE", ["1234.5", "1000", "-7"]),
        (["1,234", "7,5"], "DOUBLE", ["1.234", "7.5"]),
        (["1,234", "1,234,567"], "BIGINT", ["1234", "1234567"]),
        (["1.085", "0.992"], "DOUBLE", ["1.085", "0.992"]),
        (["12,5%", "+3 %", "—", ""], "DOUBLE", ["12.5", "3", "", ""]),
        (["1.5E+3", "2e-2"], "DOUBLE", ["1.5E+3", "2e-2"]),
        (["007", "123", "456"], "VARCHAR", ["007", "123", "456"]),
        (["+79001234567", "+79001234568"], "VARCHAR", ["+79001234567", "+79001234568"]),
        (["40817810099910004312"], "VARCHAR", ["40817810099910004312"]),
        (["1.2.10", "1.3.11"], "VARCHAR", ["1.2.10", "1.3.11"]),
        (["03/04/2025", "03/14/2025"], "DATE", ["2025-03-04", "2025-03-14"]),
        (["03/04/2025", "14/04/2025"], "DATE", ["2025-04-03", "2025-04-14"]),
        (["Январь 2025", "фев. 2025", "2025-03"], "DATE", ["2025-01-01", "2025-02-01", "2025-03-01"]),
        (
            ["01.03.2025 18:05", "2025-03-01T20:00:00Z"],
            "TIMESTAMP",
            ["2025-03-01 18:05:00", "2025-03-02 03:00:00"],
        ),
        (["7:05", "11:30 PM"], "TIME", ["07:05:00", "23:30:00"]),
        (["7:05", "26:30"], "INTERVAL", ["07:05:00", "26:30:00"]),
        (["TRUE", "ложь"], "BOOLEAN", ["true", "false"]),
    ],
)
def test_values_as_people_write_them(cells, kind, values):
    columns, notes = column(*cells)
    assert (columns["x"], notes) == ((kind, values), [])


def test_a_number_is_a_date_only_under_a_name_that_says_so():
    assert column("45717", name="Дата")[0]["Дата"] == ("DATE", ["2025-03-01"])
    assert column("1740787200", name="time")[0]["time"] == ("TIMESTAMP", ["2025-03-01 07:00:00"])
    assert column("45717", name="time")[0]["time"] == ("BIGINT", ["45717"])


@pytest.mark.parametrize(
    ("cells", "separator", "values", "note"),
    [
        (["03/04/2025", "05/06/2025"], ",", ["03/04/2025", "05/06/2025"], "table_date_order"),
        (["1,234", "5,678"], "\t", ["1,234", "5,678"], "table_number_doubtful"),
        (["1,234", "5,678"], ";", ["1.234", "5.678"], "table_comma_decimal"),
        (["1,234", "5,678"], ",", ["1234", "5678"], "table_comma_thousands"),
        (["8.500", "900"], ";", ["8500", "900"], "table_point_thousands"),
        (["8.500", "900"], ",", ["8.500", "900"], "table_point_decimal"),
        (["1.085", "1.092"], "\t", ["1.085", "1.092"], "table_point_decimal"),
    ],
)
def test_nothing_is_guessed_silently(cells, separator, values, note):
    columns, notes = column(*cells, separator=separator)
    assert (columns["x"][1], notes) == (values, [note])


def test_an_odd_cell_far_down_is_kept_beside_its_column(read):
    loaded = read("day,sum\n" + "2025-03-01,1\n" * 60_000 + "31.02.2025,about 5\n2025-03-02,0.5\n")
    assert loaded.rows(columns='count(*), sum(sum), max("sum (text)"), max("day (text)")') == [
        (60_002, 60_000.5, "about 5", "31.02.2025")
    ]
    assert loaded.notes == ["table_odd_cells"] * 2


def test_mixed_currencies_are_told_apart():
    columns, notes = column("$5", "300 руб.", "7 ₽")
    assert (columns["x (unit)"][1], notes) == (["$", "₽", "₽"], ["table_mixed_units"])


def test_a_purchase_is_not_taken_for_a_total():
    assert parsed("shop,day,sum\nTotal,2025-03-01,50\nShell,2025-03-02,40\nBP,2025-03-03,1")[0]["sum"][1] == [
        "50",
        "40",
        "1",
    ]
    assert parsed("what,g\nTotal fat,5\nSugar,4\nSalt,1")[0]["g"][1] == ["5", "4", "1"]


@pytest.mark.parametrize(
    ("text", "names", "height"),
    [
        ("a\u200b,\x01\n1,2\n", ["a", "column_2"], 1),
        ("a,,A,a\n1,2,3,4\n", ["a", "column_2", "A_2", "a_3"], 1),
        ("2025-03-01,5\n2025-03-02,6\n", ["column_1", "column_2"], 2),
        ("Статья;2024;2025\nЕда;10;20\nДом;30;45\n", ["Статья", "2024", "2025"], 2),
        ("name,city\nA,Perm\nB,Omsk\n", ["name", "city"], 2),
        ("Сон\n7,5\n8,25\n6,5\n", ["Сон"], 3),
        ("note\nslept well, long\nbad\nfine\nso so\n", ["note"], 4),
        ("day,sum,mass\n-,USD,kg\n2025-03-01,1,2\n", ["day", "sum USD", "mass kg"], 1),
        ("who,In,,Out,\n,n,sum,n,sum\nA,1,5,2,7\n", ["who", "In n", "In sum", "Out n", "Out sum"], 1),
        ("a,b,c\nx,y\nz,w,3\nq,r,4\n", ["a", "b", "c"], 3),
        ("a,b,c\nx,y,z\n\nq,r,4\n", ["a", "b", "c"], 2),
    ],
)
def test_headers(text, names, height):
    columns, _ = parsed(text)
    assert list(columns) == names
    assert len(columns[names[0]][1]) == height


def test_quotes_line_breaks_and_long_rows_lose_nothing(read):
    loaded = read('n,note\n1,"two\nlines, ""quoted"""\n2,"left open\n3,"Ромашка" ООО\n4,one,more\n5,\\N\n')
    assert loaded.rows() == [
        (1, 'two\nlines, "quoted"', None),
        (2, '"left open', None),
        (3, '"Ромашка" ООО', None),
        (4, "one", "more"),
        (5, "\\N", None),
    ]
    assert loaded.notes == ["table_long_rows"]


def test_every_sheet_of_a_workbook(read):
    book = openpyxl.Workbook()
    book.active.title = "Расходы"
    for row in [["Март"], [], ["Дата", "Статья", "Сумма"], *ROWS, ["Итого", None, "=SUM(C4:C6)"]]:
        book.active.append(row)
    sleep = book.create_sheet("Сон 2025")
    for row in [[], [None, "who", "bed", "slept", "rate", "at"]]:
        sleep.append(row)
    sleep.append(
        [None, "me", time(23, 30), timedelta(hours=7.5), 1.234, datetime.fromisoformat("2025-03-01 18:50")]
    )
    sleep.append([None, None, time(0, 15), timedelta(hours=25), "#DIV/0!"])
    sleep.merge_cells("B3:B4")
    book.create_sheet("Empty")
    loaded = read(book, "budget.xlsx")
    assert loaded.names == ["расходы", "сон_2025"]
    assert loaded.rows() == ROWS
    assert loaded.rows("сон_2025") == [
        ("me", time(23, 30), timedelta(hours=7.5), 1.234, datetime.fromisoformat("2025-03-01 18:50")),
        ("me", time(0, 15), timedelta(hours=25), None, None),
    ]
    assert ("table_formulas", {"count": 2}) in loaded.tables[0]["notes"]


RECORDS = [{"day": str(day), "what": {"name": name}, "sum": amount} for day, name, amount in ROWS]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS, indent=2),
        "\r\n".join(map(json.dumps, RECORDS)),
        json.dumps({"result": {"list": RECORDS}}),
        json.dumps({str(day): {"name": name, "sum": amount} for day, name, amount in ROWS}),
        json.dumps(dict(zip("abc", zip(*ROWS, strict=True), strict=True)), default=str),
        json.dumps([["day", "name", "sum"], *ROWS], default=str),
    ],
)
def test_shapes_of_json(read, text):
    assert read(text, "t.json").rows() == ROWS


def test_nested_lists_become_tables_that_join(read):
    orders = [{"id": 7, "tags": ["a", "b"]}, {"id": 8, "items": [{"n": 1}, {"n": 2, "note": "\ud83d"}]}]
    loaded = read(json.dumps({"owner": "me", "orders": orders}), "shop.json")
    assert loaded.names == ["shop", "orders", "orders_items"]
    assert loaded.rows("orders", "id, tags, _row") == [(7, "a; b", None), (8, None, 2)]
    assert loaded.rows("orders_items") == [(2, 1, None), (2, 2, "?")]


def test_a_broken_json_line_is_reported_and_kept(read):
    loaded = read('{"a": 1}\n{"a": 2, \n{"a": 3}\n', "t.jsonl")
    assert (loaded.rows(), loaded.notes) == ([(1,), (3,)], ["table_json_lines"])
    assert loaded.rows("t (other lines)", "line") == [(2,)]


@pytest.mark.parametrize(
    ("content", "name", "key"),
    [
        ("", "t.csv", "table_empty"),
        ("a,b\n", "t.csv", "table_empty"),
        ("[]", "t.json", "table_empty"),
        ('[{"a": 1},\n {"a": ', "t.json", "table_json_broken"),
        ("[" * 5000, "t.json", "table_damaged"),
        (b"PK\x03\x04 cut short", "t.xlsx", "table_damaged"),
        (bytes(range(256)) * 9, "t.csv", "table_damaged"),
        ("<html><table>", "t.xls", "table_is_markup"),
    ],
    ids=range(8),
)
def test_a_bad_file_names_the_cause(read, content, name, key):
    with pytest.raises(Problem) as raised:
        read(content, name)
    assert raised.value.key == key


def test_a_dotted_number_among_typed_decimal_commas_is_not_guessed(read):
    loaded = read(json.dumps([{"sum": "12.000"}, {"sum": "7,5"}]), "t.json")
    assert (loaded.rows(), loaded.notes) == ([("12.000",), ("7,5",)], ["table_number_doubtful"])


def test_a_stray_cell_in_the_far_corner_is_named(read):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    with pytest.raises(Problem, match="stray cell"):
        read(book, "t.xlsx")


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("Еда,100|Дом,250|Общая сумма,350", ["100", "250"]),
        ("Еда,100|Дом,250|Всего расходов,350", ["100", "250"]),
        (
            "Food,100|Rent,250|Total expenses,350|Pay,900|Tips,10|Total income,910",
            ["100", "250", "900", "10"],
        ),
        ("Food,100|Rent,250|Total Wine,40|Gym,390", ["100", "250", "40", "390"]),
    ],
)
def test_a_total_under_any_name_is_not_counted_twice(rows, kept):
    columns, notes = parsed("what,sum\n" + rows.replace("|", "\n"))
    assert columns["sum"] == ("BIGINT", kept)
    assert ("table_rows_aside" in notes) == (len(kept) <= rows.count("|"))


def test_a_plus_that_marks_income_is_kept():
    columns, notes = column("500,00", "+50 000,00", "300,00")
    assert columns["x (sign)"][1] == ["", "+", ""] and notes == ["table_plus_signs"]
    assert column("-500", "+50", "300")[1] == column("+5", "0", "+3")[1] == []


def test_hours_and_minutes_are_hours():
    columns, notes = column("7ч 30м", "8 ч", "6 ч 45 мин")
    assert (columns["x"], notes) == (("DOUBLE", ["7.5", "8", "6.75"]), [])


def workbook_of(text):
    book = openpyxl.Workbook()
    for line in text.split("|"):
        book.active.append([int(cell) if cell.isdecimal() else cell or None for cell in line.split(",")])
    return book


def test_a_thousands_point_is_told_from_a_decimal_one(read):
    loaded = read("item;amount\nrent;8.500\nfood;900\n")
    assert (loaded.rows(columns="sum(amount)"), loaded.notes) == ([(9400,)], ["table_point_thousands"])
    assert read("item;amount;kg\nrent;8.500;1,5\n").rows() == [("rent", 8500, 1.5)]
    assert read("clause;amount\n1.2;8.500\n").notes == ["table_point_decimal"]
    assert read(workbook_of("item,amount|rent,8.500|food,900"), "t.xlsx").notes == ["table_point_decimal"]


SPENT, EARNED = [("rent", 500), ("food", 200)], [("salary", 3000)]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("text", "tables"),
    [
        ("item,amount|rent,500|food,200||source,amount|salary,3000", [SPENT, EARNED]),
        ("item,amount|rent,500|food,200|source,amount|salary,3000", [SPENT, EARNED]),
        ("item,cost|rent,500|food,200|Total,700||source,income|salary,3000", [SPENT, EARNED]),
        ("item,cost|rent,500|food,200||item,2024,2025|tea,1,2", [SPENT, [("tea", 1, 2)]]),
        ("item,cost|rent,500|food,200|tea,||source,income|salary,3000", [[*SPENT, ("tea", None)], EARNED]),
        ("Out|what,sum|rent,500|food,200||In|what,sum|salary,3000", [SPENT, EARNED]),
        ("rent,500|food,200|tea,1||source,income|salary,3000", [[*SPENT, ("tea", 1)], EARNED]),
        ("item,cost|rent,500|food,200||a,b,c,d,e|x,1,2,3,4", [SPENT, [("x", 1, 2, 3, 4)]]),
        ("item,amount,,source,amount|rent,500,,salary,3000|food,200", [SPENT, EARNED]),
        ("Out,,,In|item,cost,,source,income|rent,500,,salary,3000|food,200,,Total,3000", [SPENT, EARNED]),
        (
            "item,cost,,source,income|rent,500,,salary,3000|food,200||what,n|pens,4",
            [SPENT, [("pens", 4)], EARNED],
        ),
    ],
)
def test_tables_on_one_sheet_are_counted_apart(read, text, tables, kind):
    loaded = read(workbook_of(text) if kind == "xlsx" else text.replace("|", "\n"), f"t.{kind}")
    assert [loaded.rows(name) for name in loaded.names] == tables
    assert loaded.notes[0] == "table_several"


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("item,amount|rent,500||food,200|||tea,5", 705),
        ("item,amount|rent,500||gift,unknown|food,200", 700),
        ("item,amount|rent,500||gift,about 5|food,200", 700),
        ("item,amount,note|rent,500,||gift,,later|food,200,", 700),
        ("item,amount|Home|rent,500||Daily|food,200", 700),
        ("Report|item,amount|rent,500||Page 2|Report|item,amount|food,200", 700),
        ("item,amount|rent,500||item,amount|food,200", 700),
        ("Client:,Ann|Balance:,100||item,amount,day|rent,500,2025-03-01|food,200,2025-03-02", 700),
        ("item,amount,,shop,tip|rent,500,,Flat,1|food,200,,Market,2", 700),
        ("item,amount,tax,,amount,tax|rent,500,1,,7,2|food,200,1", 700),
    ],
)
def test_a_blank_line_or_column_does_not_split_one_table(read, text, total):
    loaded = read(text.replace("|", "\n"))
    assert (loaded.names, loaded.rows(columns="sum(amount)")) == (["t"], [(total,)])


def test_the_sections_of_a_report_are_named_by_their_titles(read):
    bought = "1. Покупки|Дата,Что,Сумма|01.03.2025,Чай,5|13.03.2025,Хлеб,7"
    returned = "2. Возвраты|Дата,Кто,Зачислено|14.03.2025,Лавка,2"
    loaded = read(workbook_of(f"Отчёт||{bought}||{returned}"), "t.xlsx")
    assert loaded.names == ["1_покупки", "2_возвраты"]
    assert loaded.rows(columns="sum(Сумма)") == [(12,)]
    assert loaded.rows("2_возвраты") == [(date(2025, 3, 14), "Лавка", 2)]


def test_very_many_sections_with_one_header_are_one_table(read):
    loaded = read("\n".join(f"Week {n}\nitem,amount\nrent,{n}\n" for n in range(1, 53)))
    assert (loaded.rows()[-1], loaded.notes) == (("Week 52", "rent", 52), ["table_sections"])


def test_a_title_and_a_repeated_header_begin_another_table(read):
    loaded = read("item,amount\nrent,500\nfood,200\n\nIncome\nitem,amount\nsalary,3000\n")
    assert [loaded.rows(name, "sum(amount)") for name in loaded.names] == [[(700,)], [(3000,)]]


@pytest.mark.parametrize("header", ["", "item,amount\n"])
@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize("empty", ["", ","])
def test_titles_within_a_table_become_a_column(read, header, gap, empty):
    loaded = read(
        f"{header}Expenses{empty}\nrent,500\nfood,200\n{gap}Income{empty}\nsalary,3000\nbonus,100\n"
    )
    expenses = [("rent", 500, "Expenses"), ("food", 200, "Expenses")]
    assert loaded.rows() == [*expenses, ("salary", 3000, "Income"), ("bonus", 100, "Income")]
    assert "table_sections" in loaded.notes


@pytest.mark.parametrize("rows", ["tea,\nrent,500\nfood,200", "rent,500\ntea,\nfood,200"])
def test_a_row_that_lacks_its_figure_is_no_title(read, rows):
    loaded = read(f"item,amount\n{rows}\n")
    assert ("tea", None) in loaded.rows() and loaded.notes == []


OPERATIONS = ["03.10.2025,Аптека,-890", "14.10.2025,Кафе,-100", "15.10.2025,Возврат,40"]


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Валюта,Входящий остаток,Приход,Расход,Исходящий остаток|RUB,100,0,890,5||{}", ""),
        ("Выписка|Валюта,Баланс,Приход|RUB,100,5|{}", ""),
        ("Владелец,Я|Входящий остаток,100|Поступления,0|Списания,890|Исходящий остаток,5|{}", ""),
        ("Остаток на начало:,100,Остаток на конец:,5||Операции|{}", ""),
        ("Период,01.10.2025,31.10.2025|Остаток,100,5|{}", ""),
        ("Description,,Summary|Beginning balance as of 10/01/2025,,9|Credits,,5|Debits,,4||{}", ""),
        ("{}|,Opening balance,100", "31.10.2025,Closing balance,5"),
        ("{}", "|Обороты за период,,990|Остаток на конец периода,,5"),
    ],
)
def test_the_balances_of_a_statement_are_not_operations(read, above, below, count):
    lines = [above.format("Дата,Описание,Сумма"), *OPERATIONS[:count], below]
    loaded = read("|".join(lines).replace("|", "\n").replace(",", ";"))
    assert loaded.names == ["t"]
    assert loaded.rows(columns="Сумма") == [(-890,), (-100,), (40,)][:count]
    assert len(loaded.rows("t (other lines)")) == len([*filter(None, f"{above}|{below}".split("|"))]) - 1


@pytest.mark.parametrize(
    "text",
    [
        "what,May,June|Opening balance,5,7|Sales,2,3|Closing balance,7,10",
        "day,what,sum|2025-03-01,Closing balance,5|2025-03-02,Closing balance,6|2025-03-03,Closing balance,7",
        "day,what,sum|2025-03-01,Чай,5|2025-03-02,Остаток на отпуск,6|2025-03-03,Balance bike,7",
    ],
)
def test_a_balance_may_be_data(read, text):
    assert len(read(text.replace("|", "\n")).rows()) == 3


TRADES, CASH = (
    "Дата,Бумага,Цена,Сумма|15.10.2025,А,5,50",
    "Дата,Операция,Валюта,Приход|16.10.2025,Купон,RUB,4",
)


@pytest.mark.parametrize(
    ("text", "last"),
    [
        (f"{TRADES}|Бумага,Штук|А,10|Б,3", [("А", 10), ("Б", 3)]),
        (f"Бумага,Остаток|А,10|Б,3||{CASH}", [(date(2025, 10, 16), "Купон", "RUB", 4)]),
        (
            f"Сделки|{TRADES}||Займы|Дата,Кто,Ставка,Долг||Деньги|{CASH}",
            [(date(2025, 10, 16), "Купон", "RUB", 4)],
        ),
        (f"1. Займы|Дата,Кто,Ставка,Долг|2. Сделки|{TRADES}|3. Бумаги|Что,Штук|А,10", [("А", 10)]),
    ],
)
def test_a_report_with_an_empty_section_or_no_gaps(read, text, last):
    loaded = read(workbook_of(text), "t.xlsx")
    assert len(loaded.names) == 2 and loaded.rows(loaded.names[1]) == last
    assert "table_odd_cells" not in loaded.notes


def test_operations_under_an_opening_balance_are_not_a_block_of_balances(read):
    header = "№;Дата;Описание;Сумма"
    lines = [header, ";;Входящий остаток;100", "1;03.10.2025;Аптека;-890", header, "2;14.10.2025;Кафе;-10"]
    assert read("\n".join(lines)).rows(columns="Сумма") == [(-890,), (-10,)]
