"""The text of a file that Zapiski keeps for a user, and the same file without a text. All of it blocks."""

import asyncio
import csv
import io
import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from core.decoding import decode
from core.errors import Problem
from memory.forget.matcher import Cut, TextMatcher
from tools import charts
from tools.journal.files import journal_limits
from tools.library.formats.isolated import read_isolated
from tools.raw_text import raw_text
from tools.readers.json_values import json_values
from tools.readers.rows import by_dates, split_rows

_PROSE, _DELIMITED = (".txt", ".md", ".markdown"), (".csv", ".tsv")
_RECORDS, _WORKBOOKS = (".json", ".jsonl", ".ndjson"), (".xlsx", ".xlsm", ".xls", ".ods")
_PLAIN = (*_PROSE, *_DELIMITED, *_RECORDS)
_JSON_VALUE = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*)(\s*:)?')  # with a colon, it is a key
TEXT_OR_TABLE = (*_PLAIN, *_WORKBOOKS)


def text_of(path: Path) -> str:
    """Of a sent document or table."""
    suffix = path.suffix.lower()
    if suffix in _PLAIN:
        return _plain_text(decode(path.read_bytes()), suffix)
    if suffix in _WORKBOOKS:
        return f"{_cells(path)}\n\n{raw_text(path)}"
    document = asyncio.run(read_isolated(path))
    return "\n".join(
        [
            document.title,
            document.author,
            *(f"{s.chapter}\n{s.text}" for s in document.sections),
            raw_text(path),
        ]
    )


def shown_in(path: Path) -> str:
    """The words on a chart, a dashboard or a transcript that was made for the user."""
    if path.suffix == ".png":
        return charts.labels_in(path)
    if path.suffix != ".html":
        return decode(path.read_bytes())
    import lxml.html

    return "\n".join(lxml.html.fromstring(path.read_bytes()).xpath("//text()[not(parent::style)]"))


def without(path: Path, matcher: TextMatcher) -> Cut | None:
    """The file less the sentences that match, cell by cell in a table. None if it can only go whole."""
    suffix = path.suffix.lower()
    if suffix not in _PLAIN:
        return None
    text = decode(path.read_bytes())
    removed: list[str] = []

    def cut(value: str) -> str:
        if not matcher.is_in(value):
            return value
        rest, gone = matcher.cut(value)
        removed.extend(gone)
        return rest.strip()

    def cut_in_place(found: re.Match[str]) -> str:
        """All else stays as it was written, since parsing would round a long number."""
        is_text = found[0].startswith('"')
        value = json.loads(found[1], strict=False) if is_text else found[1]
        if found[2] or (rest := cut(value)) == value:
            return found[0]
        return json.dumps(rest, ensure_ascii=False) if is_text else "null"

    if suffix in _DELIMITED:
        rows, separator = split_rows(text, by_dates)
        output, line = io.StringIO(), 1
        writer = csv.writer(output, delimiter=separator, lineterminator="\n")
        for row in rows:
            output.write("\n" * (row.line - line))  # a blank line may part two tables
            writer.writerow(map(cut, row.cells))
            line = row.line + 1 + "".join(row.cells).count("\n")
        kept = output.getvalue()
    elif suffix in _RECORDS:
        kept = _JSON_VALUE.sub(cut_in_place, text)
    else:
        kept, removed = matcher.cut(text)
    return Cut(kept, removed) if removed and kept and not matcher.is_in(_plain_text(kept, suffix)) else None


def _cells(path: Path) -> str:
    from tools.readers.workbooks import read_sheets  # calamine is not needed at start

    with path.open("rb") as file:
        sheets, _ = read_sheets(file, replace(journal_limits(), damaged=Problem("table_damaged")))
        lines = [" | ".join(row.cells) for sheet in sheets for row in sheet.rows]
    return "\n\n".join([*lines, " ".join(sheet.name for sheet in sheets)])


def _plain_text(text: str, suffix: str) -> str:
    if suffix in _DELIMITED:  # the cells 12 and 500 are not the number 12,500
        return "\n\n".join(" | ".join(row.cells) for row in split_rows(text, by_dates)[0])
    if suffix not in _RECORDS:
        return text
    return json.dumps(_records(text), ensure_ascii=False, indent=0).replace("\\n", "\n")


def _records(text: str) -> list[Any]:
    try:
        return list(json_values(text, parse_float=str))
    except (ValueError, RecursionError):
        raise Problem("table_damaged") from None
