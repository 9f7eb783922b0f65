"""Apple Journal, which exports one HTML page for each entry."""

import re
from pathlib import PurePosixPath
from typing import Any

from tools.journal.collector import EntryCollector
from tools.journal.entries import Entry
from tools.journal.formats.markup import parse, text_of
from tools.journal.values import fields_of
from tools.readers.dates import looks_like_date

SIGNATURE = re.compile(r"""class=["']pageHeader["']""")
ASSET_FIELDS = {"contact": "people", "genericMap": "place", "multiPinMap": "place"}


def read_page(html: str, path: PurePosixPath, collector: EntryCollector) -> None:
    page = parse(html)
    headers = _of_class(page, "pageHeader")
    written = text_of(headers[0]) if headers else ""
    # The header is in the phone's language, and the file's name is the same in all.
    if not looks_like_date(written) and (named := re.match(r"\d{4}-\d\d-\d\d", path.name)):
        written = named[0]
    if not (when := collector.wanted_time(1, written)):
        return
    assets = _of_class(page, "gridItem")
    fields = _fields(assets)
    # The page's tags are so badly nested that the text is not inside its own block: it is all the rest.
    for element in headers + assets:
        element.clear(keep_tail=True)
    collector.entries.append(Entry(when.day, text_of(page), when.at, fields))


def _fields(assets: list[Any]) -> dict[str, str]:
    fields: dict[str, list[str]] = {}
    for asset in assets:
        kind = "".join(re.findall(r"assetType_(\w+)", asset.get("class"))[:1])
        lines = [line for line in text_of(asset).split("\n") if line]
        if kind == "stateOfMind":
            fields.setdefault("mood", []).extend(lines[:1])
            fields.setdefault("mood_about", []).extend(lines[1:])
        else:
            fields.setdefault(ASSET_FIELDS.get(kind, kind or "attachment"), []).extend(lines)
    return fields_of(fields)


def _of_class(page: Any, name: str) -> list[Any]:
    return [element for element in page.iter("div") if name in element.get("class", "").split()]
