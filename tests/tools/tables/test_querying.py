from datetime import date
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from tools.tables import limits
from tools.tables.loading import load
from tools.tables.querying import query
from tools.tables.results import QueryError, Result
from tools.tables.workspace import Workspace

ZONE = ZoneInfo("Asia/Novosibirsk")
CSV = "day,what,sum\n2025-03-01,tea,0.1\n2025-03-02,tea,0.2\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    (folder / "t.csv").write_text(CSV)
    (folder / "other.csv").write_text("a\nprivate\n")
    load(folder / "t.csv", folder / "t.duckdb", [], ZONE)
    return folder


def run(folder, *statements, most_rows=5):
    return query([folder / "t.duckdb"], list(statements), most_rows, ZONE)


def test_a_query_can_only_read_the_tables(folder):
    *refused, count = run(
        folder,
        f"SELECT * FROM read_csv('{folder}/other.csv')",
        f"SELECT * FROM '{folder}/other.csv'",
        f"SELECT * FROM read_text('{folder}/other.csv')",
        f"SELECT * FROM glob('{folder}/*')",
        f"COPY t TO '{folder}/out.csv'",
        f"ATTACH '{folder}/new.duckdb'",
        "DELETE FROM t",
        "SELECT 1; DROP TABLE t",
        "SET enable_external_access = true",
        "",
        "SELECT count(*), current_setting('enable_external_access') FROM t",
    )
    assert all("error" in result and "private" not in result["error"] for result in refused)
    assert count["rows"] == [("2", "false")]
    assert {path.name for path in folder.iterdir()} == {"t.csv", "other.csv", "t.duckdb"}


def test_results_are_bounded_and_plain(folder):
    endless, wide, plain, described = run(
        folder,
        "SELECT * FROM range(1000000000000)",
        "SELECT repeat('x', 100000)",
        "SELECT sum(sum) a, min(day) a, [1], to_timestamp(0), 2::HUGEINT ** 3, NULL FROM t; -- done",
        "DESCRIBE t",
    )
    assert (len(endless["rows"]), endless["cut"]) == (5, True)
    assert wide["rows"] == [("x" * 300 + "…",)]
    assert Result.parse(**plain).lines()[1] == "0.3 | 2025-03-01 | [1] | 1970-01-01 07:00:00 | 8 | NULL"
    assert [row[0] for row in described["rows"]] == ["day", "what", "sum"]


async def test_files_join_and_outlive_a_runaway_query(tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_text(CSV)
    (tmp_path / "t.json").write_text('[{"what": "tea", "kind": "drink"}]')
    workspace = Workspace(ZONE)
    await workspace.open(tmp_path / "t.csv")
    assert [table.name for table in await workspace.open(tmp_path / "t.json")] == ["t_2"]
    with monkeypatch.context() as patch:
        patch.setattr(limits, "QUERY_SECONDS", 0.5)
        with pytest.raises(QueryError, match="Stopped after"):
            await workspace.query("SELECT sum(hash(range)) FROM range(1000000000000)", 5)
    with pytest.raises(QueryError, match="memory"):
        await workspace.query("SELECT list(range) FROM range(1000000000)", 5)

    (tmp_path / "t.csv").unlink()
    await workspace.open(tmp_path / "t.csv")  # it is not read again
    result = await workspace.query("SELECT kind, max(day) FROM t JOIN t_2 USING (what) GROUP BY 1", 5)
    assert result.rows == [["drink", date(2025, 3, 2)]]
    copies = Path(workspace._folder.name)
    workspace.close()
    assert not copies.exists()
