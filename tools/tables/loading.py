"""Reads a file into a DuckDB database, and describes its tables for the model."""

import csv
import json
import re
from datetime import tzinfo
from pathlib import Path
from typing import Any

import duckdb

from core.decoding import decode
from core.errors import Problem
from tools.readers.rows import filled_cells, unix_lines
from tools.readers.workbooks import OFFICE_SIGNATURE
from tools.readers.zips import ZIP_SIGNATURES
from tools.tables import limits
from tools.tables.columns import Column, typed_columns, unique
from tools.tables.querying import connect, quoted
from tools.tables.records import read_records
from tools.tables.sections import read_delimited
from tools.tables.sheet import Sheet, pack, unpack
from tools.tables.workbook import read_workbook

SAMPLE_ROWS = 3
FEW_VALUES = 12  # so few are listed in full
DESCRIBED_COLUMNS = 60


def load(path: Path, database: Path, taken: list[str], zone: tzinfo) -> list[dict[str, Any]]:
    """Each table's name, description and notes. No name is one of those `taken`."""
    sheets = [sheet for sheet in _read(path) if sheet.height]
    if not sheets:
        raise Problem("table_empty")
    if len(sheets) > limits.TABLES:
        raise Problem("table_too_many", count=len(sheets), limit=limits.TABLES)
    stem = _identifier(path.stem)
    wanted = [_identifier(sheet.name) if sheet.name and len(sheets) > 1 else stem for sheet in sheets]
    names = unique(wanted, taken)
    tables = []
    with connect(database) as db:
        for name in names:
            sheet = sheets.pop(0)
            columns = typed_columns(sheet, zone)
            _create(db, name, columns, database.with_suffix(".rows"))
            lines = [f"Table {quoted(name)}: {sheet.height} rows. {sheet.about}".strip()]
            if sheet.above:
                lines.append(
                    f"Above its header: {_shown(' / '.join(_joined(c) for _, c in sheet.above), 300)}"
                )
            lines += _describe(db, name, columns, sheet.height)
            if rows := sheet.above + sheet.aside:
                numbers = Column("line", "BIGINT", [pack(str(line) for line, _ in rows)])
                texts = Column("text", batches=[pack(_joined(cells) for _, cells in rows)])
                _create(db, f"{name} (other lines)", [numbers, texts], database.with_suffix(".rows"))
                lines.append(f"Lines that are not data are in {quoted(f'{name} (other lines)')}(line, text).")
            notes = [(note.key, note.values) for note in sheet.notes]
            tables.append(
                {"name": name, "sheet": sheet.name, "description": "\n".join(lines), "notes": notes}
            )
    return tables


def _read(path: Path) -> list[Sheet]:
    if path.stat().st_size > limits.FILE_MB * limits.MB:
        raise Problem("table_too_big", limit=limits.FILE_MB)
    with path.open("rb") as file:
        if file.read(4) in (*ZIP_SIGNATURES, OFFICE_SIGNATURE):
            return read_workbook(file)
    text = decode(path.read_bytes()).rstrip("\0\x1a")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a\ufffd]", text[:2000])) > 10 + len(text[:2000]) / 50:
        raise Problem("table_damaged")
    if re.match(r"\s*<(?:!doctype|html|table|\?xml|meta|head)", text, re.IGNORECASE):
        raise Problem("table_is_markup")
    text = unix_lines(text.replace("\0", ""))
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or re.match(r'[\s\[]*\{\s*"', text):
        return read_records(text)
    return read_delimited(text)


def _identifier(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.lower()))[:40] or "data"


def _joined(cells: list[str]) -> str:
    return " | ".join(filled_cells(cells))


def _create(db: duckdb.DuckDBPyConnection, name: str, columns: list[Column], scratch: Path) -> None:
    # Through a clean CSV file, which DuckDB reads hundreds of times faster than it takes rows from Python.
    with scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        for batches in zip(*(column.batches for column in columns), strict=True):
            writer.writerows(zip(*map(unpack, batches), strict=True))
    for column in columns:
        column.batches.clear()
    db.execute(f"CREATE TABLE {quoted(name)} ({', '.join(f'{quoted(c.name)} {c.type}' for c in columns)})")
    options = (
        "AUTO_DETECT false, HEADER false, QUOTE '\"', ESCAPE '\"', NEW_LINE '\\n', MAX_LINE_SIZE 8000000"
    )
    db.execute(f"COPY {quoted(name)} FROM ? (FORMAT csv, {options}, BUFFER_SIZE 16000000)", [str(scratch)])
    scratch.unlink()


def _describe(db: duckdb.DuckDBPyConnection, name: str, columns: list[Column], height: int) -> list[str]:
    shown, table = columns[:DESCRIBED_COLUMNS], quoted(name)
    lines = [f"- {_describe_column(db, table, column, height)}" for column in shown]
    if more := columns[DESCRIBED_COLUMNS:]:
        lines.append(f"And {len(more)} more columns: see DESCRIBE {table}.")
    cells = ", ".join(f"{quoted(column.name)}::VARCHAR" for column in shown)
    lines.append("First rows:")
    for row in db.execute(f"SELECT {cells} FROM {table} LIMIT {SAMPLE_ROWS}").fetchall():
        lines.append(", ".join("NULL" if cell is None else _shown(cell, 40) for cell in row))
    return lines


def _describe_column(db: duckdb.DuckDBPyConnection, table: str, column: Column, height: int) -> str:
    name = quoted(column.name)
    ends = "'', ''" if column.type == "VARCHAR" else f"min({name})::VARCHAR, max({name})::VARCHAR"
    query = f"SELECT count({name}), approx_count_distinct({name}), {ends} FROM {table}"
    [(filled, distinct, least, most)] = db.execute(query).fetchall()
    facts = [column.type, *column.about, f"{height - filled} empty" if filled < height else ""]
    if filled and column.type != "VARCHAR":
        facts.append(f"{least} to {most}")
    elif filled and distinct > 10_000:
        facts.append("many different values")
    elif filled:
        query = f"SELECT {name}, count(*) OVER () FROM {table} WHERE {name} NOTNULL GROUP BY 1"
        values = db.execute(f"{query} ORDER BY count(*) DESC, 1 LIMIT {FEW_VALUES}").fetchall()
        is_all = values[0][1] <= FEW_VALUES
        listed = ", ".join(_shown(value, 40) for value, _ in (values if is_all else values[:4]))
        facts.append(f"values: {listed}" if is_all else f"{values[0][1]} values, most often {listed}")
    return f"{name} {', '.join(filter(None, facts))}"


def _shown(text: str, length: int) -> str:
    return json.dumps(text if len(text) <= length else text[:length] + "…", ensure_ascii=False)
