"""Runs the model's SQL where it can read the loaded tables and nothing else."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path
from typing import Any

import duckdb

from tools.tables import limits
from tools.tables.results import MemoryTable

NUMBERS = ("int", "float", "double", "decimal", "bignum")


class Refusal(Exception):
    """What is wrong with a query, in words for the model."""


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def connect(database: Path | str) -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(
        database,
        config={
            "memory_limit": f"{limits.DUCKDB_MB}MiB",
            "threads": 2,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        },
    )
    db.execute("SET enable_progress_bar = false")
    return db


def query(
    databases: list[Path],
    statements: list[str],
    most_rows: int,
    zone: tzinfo,
    in_memory: Sequence[MemoryTable] = (),
) -> list[dict[str, Any]]:
    """For each statement, its result or its error."""
    results = []
    with connect(":memory:") as db:
        for number, database in enumerate(databases):
            literal = str(database).replace("'", "''")
            db.execute(f"ATTACH '{literal}' AS \"file {number}\" (READ_ONLY)")
        schemas = ["memory.main", *(f'"file {n}".main' for n in range(len(databases)))]
        db.execute("SET search_path = ?", [",".join(schemas)])
        with suppress(duckdb.Error):  # a zone that has no name
            db.execute("SET TimeZone = ?", [str(zone)])
        db.execute(
            "SET temp_directory = ''; SET enable_external_access = false; SET lock_configuration = true"
        )
        for table in in_memory:
            _create(db, table)
        for sql in statements:
            try:
                results.append(_select(db, sql, most_rows))
            except duckdb.OutOfMemoryException:
                results.append(
                    {"error": "The query needs too much memory. Aggregate before joining or sorting."}
                )
            except (duckdb.Error, Refusal) as error:
                results.append({"error": str(error)[:700]})
    return results


def _create(db: duckdb.DuckDBPyConnection, table: MemoryTable) -> None:
    name = quoted(table.name)
    db.execute(f"CREATE TABLE {name} ({', '.join(f'{quoted(c)} {t}' for c, t in table.types.items())})")
    if table.rows:
        # A column goes in as one text, which DuckDB splits far faster than it takes values from Python.
        texts = [
            "\n".join("" if cell is None else str(cell).replace("\n", " ") for cell in column)
            for column in zip(*table.rows, strict=True)
        ]
        columns = ", ".join(["nullif(unnest(string_split(?, chr(10))), '')"] * len(texts))
        db.execute(f"INSERT INTO {name} SELECT {columns}", texts)


def _select(db: duckdb.DuckDBPyConnection, sql: str, most_rows: int) -> dict[str, Any]:
    statements = db.extract_statements(sql)
    if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
        raise Refusal("Give exactly one SELECT statement. WITH is allowed; PIVOT needs its IN list.")
    relation = db.sql(re.sub(r";\s*--[^\n']*\s*\Z", "", statements[0].query))  # it cannot nest "; -- note"
    if len(relation.columns) > limits.RESULT_COLUMNS:
        raise Refusal(f"Select at most {limits.RESULT_COLUMNS} columns.")
    kinds = [_kind(column_type.id) for column_type in relation.types]
    cells = [_cell(f"#{index}", kind) for index, kind in enumerate(kinds, 1)]
    rows = relation.limit(most_rows + 1).project(", ".join(cells)).fetchall()
    return {"names": relation.columns, "kinds": kinds, "rows": rows[:most_rows], "cut": len(rows) > most_rows}


def _kind(type_name: str) -> str:
    if type_name == "date" or type_name.startswith("timestamp"):
        return "date"
    return "number" if type_name != "interval" and any(part in type_name for part in NUMBERS) else "text"


def _cell(column: str, kind: str) -> str:
    if kind == "number":
        return f"{column}::VARCHAR"
    if kind == "date":
        return f"{column}::TIMESTAMP::VARCHAR"
    text, length = f"{column}::VARCHAR", limits.CELL_CHARACTERS
    return f"CASE WHEN length({text}) > {length} THEN left({text}, {length}) || '…' ELSE {text} END"
