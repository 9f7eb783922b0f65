"""The date that a note gives itself, in its properties or under its title."""

import re
from pathlib import PurePosixPath

from tools.journal.columns import DATE_NAMES, best_named, is_named
from tools.journal.formats.shapes import EDITED_NAME
from tools.readers.dates import is_date, looks_like_date

UNDER_TITLE = re.compile(r"\s*+# .*\n++((?:[^:\n]{1,60}: .*(?:\n|$)){0,100})")
PAGE_ID = re.compile(r" ?[0-9a-f]{32}$")  # ends the name of a page from Notion


def date_in_properties(properties: dict[str, str]) -> str | None:
    names = (name for group in best_named(list(properties), DATE_NAMES) for name in group)
    return next(filter(looks_like_date, map(properties.get, names)), None)


def date_under_title(body: str, path: PurePosixPath) -> str | None:
    """Notion lists a page's properties there, and the date's may have any name."""
    found = UNDER_TITLE.match(body)
    pairs = (line.partition(": ") for line in (found[1].splitlines() if found else ()))
    stated = {name: value.strip() for name, _, value in pairs if is_date(value.strip()[:70])}
    if not PAGE_ID.search(path.stem):  # in another note, "Release date" is no day of the writer's
        return date_in_properties({name: v for name, v in stated.items() if is_named(name, *DATE_NAMES[:4])})
    others = [value for name, value in stated.items() if not is_named(name, EDITED_NAME, "due|deadline|срок")]
    return date_in_properties(stated) or (others[0] if len(others) == 1 else None)
