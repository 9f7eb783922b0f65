import tempfile
from pathlib import Path

from tests.harness import in_order, using
from tests.standins import Say

ROWS = "".join(
    f"{n % 28 + 1:02}.03.2025;{'Еда' if n % 2 else 'Дом'};1 000,50;чек-{n}-ф\n" for n in range(400)
)
EXPENSES = f"Дата;Статья;Сумма;Заметка\n{ROWS}Итого;;400 200,00;\n".encode("cp1251")
BY_KIND = "SELECT Статья, sum(Сумма) FROM траты GROUP BY 1 ORDER BY 1"
LOOK = ("look_at_table", {"file": "траты.csv"})


async def test_no_table_no_tools_for_files(start, model):
    model.main = using("ask_helper", task="Look")
    await start().say("Hello")
    assert not {"look_at_table", "draw_chart", "build_dashboard"} & set(model.calls("errand")[0].tools)


async def test_the_helper_corrects_its_query_and_only_results_go_on(start, model, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    bot = start()
    bot.user.files.receive("траты.csv", EXPENSES)
    model.main = using("ask_helper", task="Траты по статьям")
    model.errand = in_order(
        Say(calls=[LOOK, ("query_table", {"sql": "SELECT sum(Суммы) FROM траты"})]),
        Say(
            calls=[
                ("query_table", {"sql": BY_KIND}),
                ("draw_chart", {"title": "Траты", "kind": "bars", "sql": BY_KIND}),
            ]
        ),
        "Поровну.",
    )
    reply = await bot.say("На что ушли деньги?")

    look, error = model.calls("errand")[1].results
    assert '"траты": 400 rows' in look
    assert '"Сумма" DOUBLE' in look
    assert error.startswith("Error")
    assert '"Сумма"' in error
    [digest] = model.last.results
    assert "Дом | 200100\nЕда | 200100" in digest
    assert "чек-" not in digest
    assert any("строка 402, «Итого»" in notice for notice in reply.notices)
    [chart] = reply.files
    assert Path(chart.path).read_bytes().startswith(b"\x89PNG")
    assert not list(tmp_path.glob("zapiski-tables-*"))


async def test_a_dashboard_is_sent_only_when_every_panel_works(start, model):
    bot = start()
    bot.user.files.receive("траты.csv", EXPENSES)
    panels = [
        {"kind": "figures", "title": "", "sql": 'SELECT sum(Сумма) AS "Всего, ₽" FROM траты'},
        {"kind": "table", "title": "Все", "sql": "FROM траты"},
    ]
    wrong = {"kind": "line", "title": "По дням", "sql": "SELECT Дата, Сумма FROM траты"}
    model.main = using("ask_helper", task="Дашборд")
    model.errand = in_order(
        Say(calls=[LOOK, ("build_dashboard", {"title": "../Март", "panels": [*panels, wrong]})]),
        Say(calls=[("build_dashboard", {"title": "../Март", "panels": panels})]),
        "Готово.",
    )
    reply = await bot.say("Сделай дашборд")

    assert "Panel 3: x = 2025-03-01 comes 15 times" in model.calls("errand")[1].results[1]
    [file] = reply.files
    assert Path(file.path).parent == bot.user.files.folder / "made"
    page = Path(file.path).read_text(encoding="utf-8")
    assert "<dd>400\xa0200</dd>" in page
    assert page.count("чек-") == 30
    [digest] = model.last.results
    assert "400200" in digest
    assert digest.count("чек-") < 20


async def test_a_file_that_cannot_be_read_is_explained(start, model):
    bot = start()
    bot.user.files.receive("trades.json", b'[{"a": 1},\n{"a" 2}]')
    model.main = using("ask_helper", task="Sum it")
    model.errand = using("look_at_table", file="trades.json")
    reply = await bot.say("What is the total?")
    assert "I could not read trades.json: its JSON is broken at line 2, column 6." in reply.notices
