"""Finds the dated records of a JSON document: in a list, keyed by day or by id, or the document itself."""

import re
from collections.abc import Iterator
from itertools import islice

from tools.journal.columns import DATE_NAMES, DELETED_NAME, ID_NAME, is_named
from tools.journal.formats.flattening import BODY_NAME, FORMATTED_NAME, flat
from tools.journal.formats.rich_text import is_rich
from tools.journal.formats.shapes import Record, record
from tools.journal.row_filter import STATUS_NAME, USER_NAMES, is_trash
from tools.readers.dates import looks_like_date

DAY_KEY = "entry date"  # outranks any date inside the record, which may be that of its last edit
SAMPLE = 50
OWNERSHIP = (*USER_NAMES, DELETED_NAME, STATUS_NAME)


def record_lists(document: object) -> dict[str, list[Record]]:
    """Each list by its path. Those at the same path, as of several notebooks, are one."""
    found: dict[str, list[Record]] = {}
    for path, items in _lists(document, ""):
        found.setdefault(path, []).extend(items)
    return found


def is_one_record(value: object) -> bool:
    """An entry, as opposed to an export that holds entries and may have a date of its own."""
    if not isinstance(value, dict) or _is_keyed_by_day(value):
        return False
    if any(isinstance(v, str) and is_named(k, BODY_NAME, FORMATTED_NAME) for k, v in value.items()):
        return True
    return not any(True for inner in value.values() for _ in _lists(inner, ""))


def entries_of(item: Record) -> list[Record]:
    """A day's record may list its entries. They take its date, and the first takes its other values."""
    for key, value in item.items():
        if isinstance(value, list) and value and is_named(key, BODY_NAME) and not is_rich(value):
            day = {name: inner for name, inner in item.items() if name != key}
            shared = {name: inner for name, inner in day.items() if is_named(name, *DATE_NAMES, *OWNERSHIP)}
            first, *rest = (shared | (part if isinstance(part, dict) else {key: part}) for part in value)
            is_apart = (day.keys() - shared.keys() - {"id"}) & first.keys()
            return [day, first, *rest] if is_apart else [day | first, *rest]
    return [item]


def has_date(item: Record) -> bool:
    # Under a name that is not a date's, a number is more likely an id or a count.
    return any(
        looks_like_date(value)
        for name, value in flat({k: v for k, v in item.items() if not _holds_records(v)}).items()
        if is_named(name, *DATE_NAMES, ".*timestamp.*") or not (value.isdigit() or is_named(name, ID_NAME))
    )


def _holds_records(value: object) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(isinstance(item, dict | list) for item in inner) and "$date" not in record(value)


def _lists(node: object, path: str) -> Iterator[tuple[str, list[Record]]]:
    if isinstance(node, list):
        items = [record(item) for item in node]  # what is not a record is counted and reported
        if _are_entries(items):
            yield path, items
        else:
            for item in filter(None, items):
                yield from _lists(item, path)
    elif isinstance(node, dict):
        node = _with_whole_days(node)
        if _is_keyed_by_day(node):
            yield path, [item for day, value in node.items() for item in _of_day(day, value)]
        elif _is_keyed_by_id(node) and _are_entries(list(node.values())):
            yield path, list(node.values())
        else:
            for key, inner in node.items():
                if not is_trash(key):
                    yield from _lists(inner, f"{path}.{key}".lstrip("."))


def _are_entries(items: list[Record]) -> bool:
    step = len(items) // SAMPLE + 1
    return any(has_date(item) and is_one_record(item) for item in items[::step])


def _is_keyed_by_day(node: Record) -> bool:
    keys = list(islice(node, SAMPLE))
    return sum(len(key) > 5 and looks_like_date(key) for key in keys) * 2 >= max(len(keys), 1)


def _is_keyed_by_id(node: Record) -> bool:
    values = node.values()
    return all(isinstance(value, dict) for value in values) and any(re.search(r"\d|^-", key) for key in node)


def _with_whole_days(node: Record) -> Record:
    """{"2026": {"3": {"14": …}}} as {"2026-3-14": …}."""
    for pattern in (r"(19|20)\d\d", r"\d{4}-\d\d?"):
        if all(re.fullmatch(pattern, key) and isinstance(inner, dict) for key, inner in node.items()):
            node = {
                f"{key}-{part}" if part.isdigit() else part: value
                for key, inner in node.items()
                for part, value in inner.items()
            }
    return node


def _of_day(day: str, value: object) -> Iterator[Record]:
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, dict):
            item = {"text" if isinstance(item, str) else "value": item}
        # A key that is a day adds nothing to a record's own time on that day.
        own = (v for k, v in item.items() if is_named(k, *DATE_NAMES[:4]) and isinstance(v, str))
        yield item | {DAY_KEY: next((when for when in own if when.startswith(day)), day)}
