"""JSON of any other app, read as a table: in one file, or a file for each entry."""

import re
from collections import Counter
from dataclasses import replace

from core.errors import Problem
from tools.journal.collector import EntryCollector
from tools.journal.columns import DATE_NAMES, ID_NAME, TEXT_NAMES, choose_columns, find_name, is_named, listed
from tools.journal.formats.flattening import BODY_NAME, FORMATTED_NAME, flat
from tools.journal.formats.record_lists import DAY_KEY, entries_of, has_date, is_one_record, record_lists
from tools.journal.formats.shapes import EDITED_NAME, TITLE_NAME, Record, record
from tools.journal.formats.table import Cells, JournalTable
from tools.journal.options import JournalOptions
from tools.journal.values import paragraphs
from tools.readers.dates import looks_like_date
from tools.readers.rows import Row

MOST_COLUMNS = 200
RARE_COLUMN = "other"  # holds the values of the columns beyond that many
# What an app writes in every record for "nothing is set".
UNSET = {"false": "(is )?(archived|pinned|starred|favou?rite)", "DEFAULT": "color", "message": "type"}


def read_document(document: object, named_day: str, collector: EntryCollector) -> bool:
    """False when it has no records."""
    try:
        if single := one_record(document, named_day):
            lists = {"": [single]}
        else:
            lists = record_lists(document) or _undated(document)
        if not lists:
            return document == []
        main = max(lists, key=lambda path: (_has_text(lists[path]), len(lists[path])))
        read_records(lists.pop(main), collector)
    except RecursionError:
        raise Problem("journal_damaged") from None
    if lists:
        collector.warn("journal_lists_unread", len(lists), names=listed(list(lists)))
    return True


def one_record(document: object, named_day: str) -> Record | None:
    """The document, if it is a single entry. It may owe its date to its file's name."""
    if not (is_one_record(document) and (item := record(document))):
        return None
    if named_day and not has_date({key: v for key, v in item.items() if not is_named(key, EDITED_NAME)}):
        return item | {DAY_KEY: named_day}
    # An export's manifest has a date too.
    is_entry = _has_text([item]) or any(is_named(key, *DATE_NAMES[:3], TITLE_NAME) for key in item)
    return item if (is_entry or named_day) and has_date(item) else None


def read_records(items: list[Record], collector: EntryCollector) -> None:
    # Telegram's notices, such as of a pinned message, are not entries.
    entries = (entry for item in items for entry in entries_of(item))
    rows = {n: flat(entry) for n, entry in enumerate(entries, 1) if entry.get("type") != "service"}
    first = len(collector.entries)
    if rows:
        read_rows(rows, collector, "journal_entry_unread")
    for index in range(first, len(collector.entries)):
        if "forwarded_from" in (entry := collector.entries[index]).fields:
            collector.entries[index] = replace(entry, has_outside_text=True)


def read_rows(rows: dict[int, dict[str, str]], collector: EntryCollector, warning: str) -> None:
    """Rows by their numbers. An entry's text is its title, and then every column that is named as text."""
    options = collector.options
    cells = _cells(rows, keeps=[options.date_column, options.text_column])
    parts = _text_columns(cells, options)
    texts = {number: _text(row, parts) for number, row in rows.items()}
    text = parts[-1] if parts else ""  # this column takes the whole text
    kept = {name: index for index, name in enumerate(cells.names) if name == text or name not in parts}
    body = [
        Row(row.line, [texts[row.line] if name == text else row.cells[index] for name, index in kept.items()])
        for row in cells.rows
    ]
    table = JournalTable(list(kept), body, replace(options, text_column=text))
    others = [name for name in table.columns.others if not _is_time_of_edit(name, cells)]
    table.columns = replace(table.columns, others=others)
    table.read(collector, warning)


def _undated(document: object) -> dict[str, list[Record]]:
    """The longest list, so that the table's reader says what is wrong with its dates."""
    parts = [document] if isinstance(document, list) else record(document).values()
    lists = [[record(item) for item in part] for part in parts if isinstance(part, list)]
    longest = max(lists, key=lambda items: sum(map(bool, items)), default=[])
    return {"": longest} if any(len(item) > 1 for item in longest) else {}


def _has_text(items: list[Record]) -> bool:
    return any(is_named(key, BODY_NAME, FORMATTED_NAME, *TEXT_NAMES) for item in items for key in item)


def _cells(rows: dict[int, dict[str, str]], keeps: list[str]) -> Cells:
    counts = Counter(name for row in rows.values() for name in row)
    common = {name for name, _ in counts.most_common(MOST_COLUMNS)}
    common |= {name for name in counts if name in keeps or is_named(name, BODY_NAME, TITLE_NAME)}
    names = [name for name in counts if name in common]
    has_rare = len(common) < len(counts)
    body = []
    for number, row in rows.items():
        values = [row.get(name, "") for name in names]
        values = [
            "" if v in UNSET and is_named(n, UNSET[v]) else v for n, v in zip(names, values, strict=True)
        ]
        if has_rare:
            values.append("; ".join(f"{name}: {value}" for name, value in row.items() if name not in common))
        body.append(Row(number, values))
    return Cells(names + [RARE_COLUMN] * has_rare, body)


def _text_columns(cells: Cells, options: JournalOptions) -> list[str]:
    names = [name for name in cells.names if name != find_name(options.date_column, cells.names)]
    titles = [name for name in names if is_named(name, TITLE_NAME) and not _are_dates(cells.samples(name))]
    bodies = [name for name in names if _is_body(name) and not _are_numbers(cells.samples(name))]
    bodies += [name for name in names if is_named(name, FORMATTED_NAME)]
    if options.text_column or not bodies:
        rest = [name for name in cells.names if name not in titles or find_name(options.text_column, [name])]
        if titles and not options.text_column:  # then no tag or place is taken for the text
            bodies = [name for name in rest if is_named(name, *TEXT_NAMES) or cells.text_length(name) > 40]
        else:
            bodies = list(filter(None, [choose_columns(rest, cells, options).text]))
    return list(dict.fromkeys([*titles, *bodies]))


def _is_body(name: str) -> bool:
    """Also a part of a text, such as `text.morning`."""
    return is_named(name.partition(".")[0], BODY_NAME) and not is_named(name, ID_NAME, DATE_NAMES[-1])


def _text(row: dict[str, str], columns: list[str]) -> str:
    parts: list[str] = []
    for name in columns:
        part = row.get(name, "")
        is_copy = part in parts or (
            is_named(name, FORMATTED_NAME) and _words(part) <= _words(" ".join(parts))
        )
        if part and not (parts and is_copy):
            parts.append(part)
    return paragraphs(*parts)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text))


def _are_dates(samples: list[str]) -> bool:
    return bool(samples) and all(map(looks_like_date, samples))


def _are_numbers(samples: list[str]) -> bool:
    return bool(samples) and all(map(str.isdigit, samples))


def _is_time_of_edit(name: str, cells: Cells) -> bool:
    return is_named(name, EDITED_NAME) and all(re.search(r"\d{4}|^0$", v) for v in cells.samples(name))
