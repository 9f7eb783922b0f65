"""Tells whose export a JSON file is, by its keys."""

import json

from core.errors import Problem
from tools.journal.collector import EntryCollector
from tools.journal.formats import daylio, dayone, journey, jrnl
from tools.journal.formats.shapes import record, records
from tools.readers.json_values import json_values


def parse_json(text: str) -> object:
    """One document, or one on each line."""
    try:
        values = list(json_values(text))
    except json.JSONDecodeError as error:
        raise Problem("journal_json_invalid", line=error.lineno) from None
    except (ValueError, RecursionError):
        raise Problem("journal_damaged") from None
    return values[0] if len(values) == 1 else values


def is_dayone(keys: set[str]) -> bool:
    return "creationDate" in keys and bool(keys & {"uuid", "timeZone", "richText"})


def read_export(document: object, collector: EntryCollector) -> bool:
    """False when it is not of an app that we know."""
    entries = records(record(document).get("entries", document)) or [record(document)]
    keys = set[str]().union(*entries)
    if "dayEntries" in record(document):
        daylio.read_backup(record(document), collector)
    elif is_dayone(keys):
        dayone.read_entries(entries, collector)
    elif keys.intersection(journey.DATE_KEYS):
        journey.read_entries(entries, collector)
    elif keys >= jrnl.KEYS:
        jrnl.read_entries(entries, collector)
    else:
        return record(document).get("entries") in ([], {})  # a journal with no entries yet
    return True
