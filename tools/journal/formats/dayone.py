"""Day One: the JSON export, and the entry files of Day One Classic."""

import json
import plistlib
import re
from datetime import UTC, datetime
from xml.parsers.expat import ExpatError

from core.errors import Problem
from tools.journal.collector import EntryCollector
from tools.journal.entries import Entry
from tools.journal.formats.shapes import Record, record, records, temperature, undeleted
from tools.journal.values import clean_text, fields_of

MEDIA = re.compile(r"!\[[^\[\]\n]*\]\(dayone-moment:/(\w*)/[^()\n]*\)")
CODE_OR_ESCAPE = re.compile(r"(```.*?```)|\\([!-/:-@\[-`{-~])", re.DOTALL)


def read_entries(entries: list[Record], collector: EntryCollector) -> None:
    for number, entry in undeleted(entries):
        place, weather = record(entry.get("location")), record(entry.get("weather"))
        zone = entry.get("timeZone") or place.get("timeZoneName")
        if when := collector.wanted_time(number, entry.get("creationDate"), zone):
            fields = {
                "tags": entry.get("tags"),
                "starred": entry.get("starred") or None,
                "place": place.get("localityName") or place.get("placeName"),
                "weather": weather.get("conditionsDescription"),
                "temperature": temperature(weather.get("temperatureCelsius")),
                "steps": record(entry.get("userActivity")).get("stepCount") or None,
            }
            at = None if entry.get("isAllDay") else when.at
            collector.entries.append(Entry(when.day, _text(entry), at, fields_of(fields)))


def read_classic(data: bytes, collector: EntryCollector) -> None:
    try:
        old = record(plistlib.loads(data))
    except (ValueError, ExpatError, AttributeError, IndexError):
        raise Problem("journal_damaged") from None
    created = old.get("Creation Date")
    entry = {
        "creationDate": created.replace(tzinfo=UTC) if isinstance(created, datetime) else created,
        "timeZone": old.get("Time Zone"),
        "text": old.get("Entry Text"),
        "tags": old.get("Tags"),
        "starred": old.get("Starred"),
        "location": {"localityName": record(old.get("Location")).get("Locality")},
        "weather": {"conditionsDescription": record(old.get("Weather")).get("Description")},
    }
    read_entries([entry], collector)


def _text(entry: Record) -> str:
    if not (markdown := clean_text(entry.get("text"))):
        return _rich_text(entry.get("richText"))
    markdown = MEDIA.sub(lambda media: f"[{media[1].removesuffix('Attachment') or 'photo'}]", markdown)
    return CODE_OR_ESCAPE.sub(lambda found: found[1] or found[2], markdown).replace("\u200b", "").strip()


def _rich_text(value: object) -> str:
    try:
        document = record(json.loads(value) if isinstance(value, str) else value)
    except (ValueError, RecursionError):
        return clean_text(value)
    return clean_text("".join(str(run.get("text") or "") for run in records(document.get("contents"))))
