"""JSON and JSON Lines. Nested objects become columns, and nested lists of objects tables of their own."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from core.errors import Problem
from tools.readers.json_values import json_values
from tools.readers.rows import Row
from tools.tables.columns import unique
from tools.tables.header import sheet_of
from tools.tables.sheet import Sheet, pack, unpack

MOST_FIELDS = 30  # an object of more objects than this, all alike, is a list that has keys


class JsonRecord(NamedTuple):
    """An object, flattened while it is parsed: a tree of dictionaries would take many times the memory."""

    names: tuple[str, ...]
    cells: str
    lists: tuple[tuple[str, list[Any]], ...] = ()


def read_records(text: str) -> list[Sheet]:
    broken: list[Row] = []
    if fenced := re.fullmatch(r"\s*```\w*+(.*)```\s*", text, re.DOTALL):  # copied from a chat
        text = fenced[1]
    try:
        values = list(_values(text, broken))
        items = values[0] if len(values) == 1 and isinstance(values[0], list) else values
        sheets = list(_sheets("", [(0, items)]))
    except json.JSONDecodeError as error:
        raise Problem("table_json_broken", line=error.lineno, column=error.colno) from None
    except RecursionError:
        raise Problem("table_damaged") from None
    if broken and sheets:
        sheets[0].aside += broken
        sheets[0].notes.append(Problem("table_json_lines", count=len(broken), line=broken[0][0]))
    return sheets


def _values(text: str, broken: list[Row]) -> Iterator[Any]:
    options: Any = {"object_pairs_hook": _record, "parse_float": str, "parse_int": str, "parse_constant": str}
    if not _is_line_by_line(text):
        yield from json_values(text, **options)
        return
    decoder = json.JSONDecoder(strict=False, **options)
    for number, line in enumerate(re.finditer(r".*\n?", text), 1):
        try:
            if value := line[0].strip().rstrip(","):
                yield decoder.decode(value)
        except json.JSONDecodeError:
            broken.append(Row(number, [value]))


def _is_line_by_line(text: str) -> bool:
    if found := re.match(r"\s*([{\[][^\r\n]*[}\]])[ ,]*[\r\n]\s*\S", text):
        with suppress(json.JSONDecodeError):
            json.loads(found[1])
            return True
    return False


@lru_cache(maxsize=1000)
def _shared(names: tuple[str, ...]) -> tuple[str, ...]:
    return names


def _record(pairs: list[tuple[str, Any]]) -> JsonRecord | list[Any]:
    if _is_keyed_list(pairs):
        return [
            _flat([("key", key), ("" if type(value) is JsonRecord else "value", value)])
            for key, value in pairs
        ]
    return _flat(pairs)


def _is_keyed_list(pairs: list[tuple[str, Any]]) -> bool:
    """Such as {"2025-03-01": {...}, "2025-03-02": {...}}."""
    if pairs and pairs[0][0][:1].isdigit():
        return all(re.fullmatch(r"\d[\d\-./: TZ+]*", key) for key, _ in pairs)
    return len(pairs) > MOST_FIELDS and all(
        type(v) is JsonRecord and v.names == pairs[0][1].names for _, v in pairs
    )


def _flat(pairs: list[tuple[str, Any]]) -> JsonRecord:
    names: list[str] = []
    cells: list[str] = []
    lists: list[tuple[str, list[Any]]] = []
    for name, value in pairs:
        if type(value) is JsonRecord:
            prefix = f"{name}." if name else ""
            names += (prefix + inner for inner in value.names)
            cells += [value.cells] if value.names else []
            lists += ((prefix + inner, items) for inner, items in value.lists)
        elif type(value) is list:
            lists += [(name, value)] if value else []
        else:
            names.append(name)
            cells.append(_text(value))
    return JsonRecord(_shared(tuple(names)), pack(cells), tuple(lists))


def _text(value: Any) -> str:
    return value.replace("\0", "") if type(value) is str else "" if value is None else json.dumps(value)


def _are_plain(items: list[Any]) -> bool:
    return not any(isinstance(item, JsonRecord | list) for item in items)


def _sheets(name: str, groups: list[tuple[int, list[Any]]]) -> Iterator[Sheet]:
    """Each group is the number of a row in the parent table, or 0, and the items that belong to it."""
    parent, items = groups[0]
    if not parent and items and all(type(item) is list and _are_plain(item) for item in items):
        yield sheet_of((Row(n, list(map(_text, item))) for n, item in enumerate(items, 1)), Sheet(name))
        return
    is_wrapper = not parent and len(items) == 1
    sheet = Sheet(name)
    indexes: dict[tuple[str, int], int] = {}
    indexes_of: dict[tuple[str, ...], list[int]] = {}
    children: dict[str, list[tuple[int, list[Any]]]] = defaultdict(list)
    for parent, items in groups:
        for item in items:
            record = item if type(item) is JsonRecord else _flat([("value", item)])
            names, cells = record.names, unpack(record.cells) if record.names else []
            for key, inner in _zipped(record.lists) if is_wrapper else record.lists:
                if _are_plain(inner) and not is_wrapper:
                    names, cells = (*names, key), [*cells, "; ".join(map(_text, inner))]
                elif is_wrapper:
                    children[unique([key], children)[0]].append((0, inner))
                else:
                    children[key].append((sheet.height + 1, inner))
            if parent:
                names, cells = ("_parent_row", *names), [str(parent), *cells]
            if record.lists and not is_wrapper and not all(_are_plain(inner) for _, inner in record.lists):
                names, cells = ("_row", *names), [str(sheet.height + 1), *cells]
            if names not in indexes_of:  # a name may come twice in one object
                keys = ((key, names[:n].count(key)) for n, key in enumerate(names))
                indexes_of[names] = [indexes.setdefault(key, len(indexes)) for key in keys]
            row = [""] * len(indexes)
            for index, cell in zip(indexes_of[names], cells, strict=True):
                row[index] = cell
            sheet.add(row)
    sheet.header = [key for key, _ in indexes]
    if parent:
        sheet.about = "Nested: _parent_row is the _row of the table that it was nested in."
    if indexes:
        yield sheet
    for key, inner_groups in children.items():
        yield from _sheets(f"{name}.{key}".strip("."), inner_groups)


def _zipped(lists: tuple[tuple[str, list[Any]], ...]) -> Iterator[tuple[str, list[Any]]]:
    """Lists of one length that lie side by side are the columns of one table."""
    tables: dict[tuple[str, int], dict[str, list[Any]]] = defaultdict(dict)
    for key, items in lists:
        if _are_plain(items):
            owner, _, column = key.rpartition(".")
            tables[owner, len(items)][column] = items
        else:
            yield key, items
    for (owner, _), columns in tables.items():
        rows = zip(*columns.values(), strict=True)
        name = owner if len(columns) > 1 else f"{owner}.{next(iter(columns))}".strip(".")
        yield name, [_flat(list(zip(columns, row, strict=True))) for row in rows]
