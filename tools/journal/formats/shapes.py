"""Safe access to an export's JSON, where any part may be missing or of another type."""

from collections.abc import Iterator
from typing import Any

from tools.journal.row_filter import means_deleted

Record = dict[str, Any]
TITLE_NAME = "title|heading|subject|(entry|note) title|заголовок"
EDITED_NAME = r"(.* )?(updated?|modified|edited|unixtime|(измен|обнов|редактир)\w+)( .*)?"


def record(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def records(value: object) -> list[Record]:
    """What is not a record becomes an empty one, so that it is counted and reported."""
    return [record(item) for item in value] if isinstance(value, list) else []


def undeleted(entries: list[Record]) -> Iterator[tuple[int, Record]]:
    """The entries that are not deleted, each with its number in the export."""
    for number, entry in enumerate(entries, 1):
        if not any(means_deleted(name, value) for name, value in entry.items()):
            yield number, entry


def temperature(value: object) -> float | None:
    # Journey writes the greatest possible number for "unknown".
    return round(value, 1) if isinstance(value, int | float) and abs(value) < 100 else None
