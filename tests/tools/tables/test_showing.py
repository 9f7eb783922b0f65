import io
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
from lxml import html
from PIL import Image

from tools import charts
from tools.charts import Chart, Series
from tools.tables import dashboard
from tools.tables.results import QueryError, Result


def texts(chart, language="en"):
    return [element.text for element in html.fromstring(charts.svg(chart, language)).iter("text")]


def test_dates_and_numbers_are_in_the_users_language():
    days = [date(2025, 4, 30) + timedelta(n) for n in range(3)]
    chart = Chart("Сон", [Series("", days, [1_000_000, None, 2_500_000], "bars")])
    assert {"30 апр", "1 мая", "2025", "1,5 млн"} <= set(texts(chart, "ru"))
    assert {"30 Apr", "1 May", "1.5M"} <= set(texts(chart))


def test_a_chart_says_when_it_leaves_categories_out():
    shown = texts(Chart("", [Series("", [f"shop {n}" for n in range(90)], range(90), "bars")]))
    assert "the first 25 of 90" in shown
    assert "shop 24" in shown
    assert "shop 25" not in shown


def test_threads_draw_the_same_image():
    stack = [Chart("$\\frac{$ 🍕", [Series("", [1.0], [2])]), Chart("Nothing", [Series("", [], [])])]
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(charts.png, [stack] * 2, ["en"] * 2)
    assert first == second
    assert Image.open(io.BytesIO(first)).size == (1104, 1440)


def test_cell_text_stays_text_in_a_dashboard():
    cells = ["<script>x()</script>", "$5 or $10 $title", "</svg><img src=x>", '#1f2430 & "q"', "a\x01b"]
    attack = cells[0]
    result = Result([attack, cells[2]], ["text", "number"], [[cell, 1234.5] for cell in cells], cut=True)
    whole = Result(result.names, result.kinds, result.rows, cut=False)
    panels = [
        dashboard.Figures(whole),
        whole.chart('"><b>', "bars", attack),
        dashboard.Listing(attack, result),
    ]
    page = html.fromstring(dashboard.page(attack, attack, panels, [attack], "ru").decode())
    assert not page.xpath("//script | //img | //b | //link | //*[@src] | //*[starts-with(@href, 'http')]")
    assert set(cells[:4]) <= {element.text for element in page.iter("text")}
    assert [cell.text for cell in page.xpath("//td[1]")][:4] == cells[:4]
    assert page.xpath("//dd/text()") == [attack, "1\xa0234,5"]
    assert "Показаны только первые" in page.text_content()


def test_a_column_of_names_splits_a_chart_into_series():
    rows = [[1, "tea", 5], [1, "milk", 6], [2, "tea", 7]]
    chart = Result(["x", "what", "y"], ["number", "text", "number"], rows, False).chart("", "line")
    assert [(s.name, s.x, s.y) for s in chart.series] == [("tea", (1, 2), (5, 7)), ("milk", (1,), (6,))]


@pytest.mark.parametrize(
    ("kinds", "rows", "cut", "advice"),
    [
        (["text", "number"], [], False, "no rows"),
        (["text", "number"], [["a", 1]], True, "Group them"),
        (["text", "number"], [["a", 1], ["a", 2]], False, "GROUP BY"),
        (["date", "number"], [[None, 1]], False, "NULL"),
        (["number", "text"], [[1, "a"]], False, "gave: number, text"),
    ],
)
def test_a_chart_that_would_mislead_is_refused(kinds, rows, cut, advice):
    with pytest.raises(QueryError, match=advice):
        Result(["x", "y"], kinds, rows, cut).chart("", "bars")


def test_a_price_keeps_its_digits():
    result = Result(["price", "mean"], ["number"] * 2, [[1.08453, 10 / 3], [1.085, 2.0]], False)
    assert result.lines()[1] == "1.08453 | 3.333333"
    page = dashboard.page("Trades", "", [dashboard.Listing("Last", result)], [], "en").decode()
    assert all(f">{text}<" in page for text in ("1.08453", "1.08500", "3.33"))
