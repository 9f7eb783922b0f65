"""Makes one row of a JSON record, however its values nest."""

import re
from collections.abc import Iterator
from statistics import fmean

from tools.journal.columns import (
    BOOKKEEPING_NAME,
    DATE_NAMES,
    DELETED_NAME,
    ID_NAME,
    MOOD_NAME,
    TEXT_NAMES,
    TIME_NAME,
    is_named,
)
from tools.journal.formats.markup import html_text
from tools.journal.formats.rich_text import is_rich, rich_text
from tools.journal.formats.shapes import TITLE_NAME, Record, record
from tools.journal.row_filter import STATUS_NAME, USER_NAMES
from tools.journal.values import clean_text, field_text
from tools.readers.telegram_text import message_text

# The entry's words again, with their formatting.
FORMATTED_NAME = "((text|content|body|note|entry) )*(html|rich text|delta|entities)( content| body)?"
BODY_NAME = f"{TEXT_NAMES[0]}|(text|list|plain) (content|text)|markdown|checklist|blocks|entries"
SCORES_NAME = f"(({MOOD_NAME}) )?(scores?|ratings?)|moods?|настроение|оценк[аи]"
TAGS_NAME = "tags|labels|теги|метки"
LABELS = ("name", "title", "label", "key", "question", "type", "category")
VALUES = ("value", "values", "entries", "items", "answer", "score", "rating", "amount")
WRAPPED_TIME = ("$date", "$numberLong", "seconds", "_seconds")  # MongoDB's and Firestore's
NAMED_VALUE = re.compile(r"(\d{0,6} ?[^\W\d][^:\n]{0,40}):\s+(\S.*)", re.DOTALL)
# A tracker called "Time" or "Notes" must not be taken for the entry's own.
RESERVED_NAMES = (
    BOOKKEEPING_NAME,
    TIME_NAME,
    TITLE_NAME,
    DELETED_NAME,
    STATUS_NAME,
    *DATE_NAMES[:4],
    *USER_NAMES,
)

Cell = tuple[str, str]


def flat(item: Record) -> dict[str, str]:
    """A key of the record's own is never replaced by a nested value of the same name."""
    if "rich_message" in item:  # Telegram's
        item = item | {"text": message_text(item), "rich_message": None}
    if item.get("forwarded_from", "") is None and "from_id" in item:  # a forward all the same
        item = item | {"forwarded_from": "Deleted account"}
    # Some apps wrap the whole entry, with its title and its flags.
    if "text" not in item and "text" in (inner := record(item.get("content"))) and not is_rich(inner):
        item = inner | {key: value for key, value in item.items() if key != "content"}
    row: dict[str, list[str]] = {}
    for key, value in item.items():
        for name, text in _cells(key, value):
            row.setdefault(f"{key}.{name}" if name != key and name in item else name, []).append(text)
    return {name: ", ".join(filter(None, texts)) for name, texts in row.items()}


def _cells(name: str, value: object) -> Iterator[Cell]:
    if isinstance(value, str) and is_named(name, FORMATTED_NAME) and "html" in name.lower():
        yield name, html_text(value)
    elif is_named(name, BODY_NAME, FORMATTED_NAME, *TEXT_NAMES) and (text := rich_text(value)):
        yield name, text
    elif isinstance(value, list):
        yield from _list_cells(name, value)
    elif not isinstance(value, dict):
        yield name, field_text(value)
    elif times := [value[key] for key in WRAPPED_TIME if key in value and _is_wrapper(value)]:
        yield from _cells(name, times[0])
    else:
        for key, inner in value.items():
            yield from _cells(f"{name}.{key}", inner)


def _is_wrapper(value: Record) -> bool:
    return all(key in WRAPPED_TIME or "nano" in key for key in value)


def _list_cells(name: str, items: list[object]) -> Iterator[Cell]:
    scores = [field_text(item) for item in items] if is_named(name, SCORES_NAME) else []
    if len(scores) > 1 and all(re.fullmatch(r"-?\d{1,9}(\.\d+)?", score) for score in scores):
        yield name, field_text(round(fmean(map(float, scores)), 2))
        return
    for item in items:
        if isinstance(item, dict):
            yield from _item_cells(name, item)
        elif (
            isinstance(item, str) and not is_named(name, TAGS_NAME) and (pair := NAMED_VALUE.fullmatch(item))
        ):
            yield _field_name(name, pair[1]), field_text(pair[2])
        else:
            yield from _cells(name, item)


def _item_cells(name: str, item: Record) -> Iterator[Cell]:
    """{"name": "Sleep", "value": 7} is a field of its own; {"name": "work"} is a value of the list."""
    label = next((key for key in LABELS if isinstance(item.get(key), str) and item[key].strip()), None)
    value = next((key for key in VALUES if key in item), None)
    if label and value:
        name = _field_name(name, item[label])
    if shown := value or label:
        yield from _cells(name, item[shown])
    for key, inner in item.items():
        if key not in (label, value) and not is_named(key, ID_NAME, "mime ?type|colou?r|icon"):
            yield from _cells(f"{name}.{key}", inner)


def _field_name(list_name: str, label: str) -> str:
    label = clean_text(label)
    return f"{list_name}.{label}" if is_named(label, *RESERVED_NAMES, BODY_NAME, *TEXT_NAMES) else label
