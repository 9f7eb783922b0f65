"""Tells whose export a JSON file is, by its keys."""

import json

from core.errors import Problem
from tools.journal.collector import EntryCollector
from tools.journal.formats import daylio, dayone, journey, jrnl
from tools.journal.formats.markup import html_text
from tools.journal.formats.shapes import Record, record, records
from tools.journal.formats.table import JournalTable
from tools.journal.row_filter import is_trash
from tools.journal.values import field_text, paragraphs
from tools.readers.json_values import json_values
from tools.readers.rows import Row

MOST_COLUMNS = 200


def parse_json(text: str) -> object:
    """One document, or one on each line."""
    try:
        values = list(json_values(text))
    except json.JSONDecodeError as error:
        raise Problem("journal_json_invalid", line=error.lineno) from None
    except (ValueError, RecursionError):
        raise Problem("journal_damaged") from None
    return values[0] if len(values) == 1 else values


def read_export(document: object, collector: EntryCollector) -> bool:
    """False when it is not of an app that we know."""
    entries = records(record(document).get("entries", document)) or [record(document)]
    keys = set[str]().union(*entries)
    if "dayEntries" in record(document):
        daylio.read_backup(record(document), collector)
    elif "creationDate" in keys and keys & {"uuid", "timeZone", "richText"}:
        dayone.read_entries(entries, collector)
    elif keys.intersection(journey.DATE_KEYS):
        journey.read_entries(entries, collector)
    elif keys >= jrnl.KEYS:
        jrnl.read_entries(entries, collector)
    else:
        return record(document).get("entries") == []  # a journal with no entries yet
    return True


def read_records(document: object, collector: EntryCollector) -> bool:
    """Any other list of records, such as Diarium's, is a table. False when there is no such list."""
    parts = [part for name, part in record(document).items() if not is_trash(name)]
    lists = [document] if isinstance(document, list) else parts
    items = [
        _flat(item) for item in max(map(records, lists), key=lambda items: sum(map(bool, items)), default=[])
    ]
    names = list(dict.fromkeys(name for item in items for name in item))
    if not 1 < len(names) <= MOST_COLUMNS:
        return document == []
    rows = [Row(number, [item.get(name, "") for name in names]) for number, item in enumerate(items, 1)]
    JournalTable(names, rows, collector.options).read(collector, "journal_entry_unread")
    return True


def _flat(item: Record) -> dict[str, str]:
    item = dict(item)
    if "html" in item and "text" not in item:
        item["text"] = paragraphs(item.pop("heading", ""), html_text(item.pop("html")))
    flat: dict[str, str] = {}
    for name, value in item.items():
        inner = {f"{name}.{key}": v for key, v in value.items()} if isinstance(value, dict) else {name: value}
        flat |= {key: field_text(v) for key, v in inner.items() if not isinstance(v, dict)}
    return flat
