"""Journey, which exports one JSON file for each entry."""

from tools.journal.collector import EntryCollector
from tools.journal.entries import Entry
from tools.journal.formats.markup import html_text, loose_text
from tools.journal.formats.shapes import Record, record, temperature, undeleted
from tools.journal.values import clean_text, field_text, fields_of

DATE_KEYS = ("date_journal", "dateOfJournal")  # the second in cloud backups


def read_entries(entries: list[Record], collector: EntryCollector) -> None:
    for number, entry in undeleted(entries):
        written = entry.get(DATE_KEYS[0], entry.get(DATE_KEYS[1]))
        if when := collector.wanted_time(number, written, entry.get("timezone")):
            weather = record(entry.get("weather"))
            sentiment = field_text(entry.get("sentiment"))
            fields = {
                "sentiment": None if sentiment == "0" else sentiment,  # none was chosen
                "tags": entry.get("tags"),
                "starred": entry.get("favourite") or None,
                "place": entry.get("address"),
                "weather": weather.get("description"),
                "temperature": temperature(weather.get("degree_c", weather.get("degreeC"))),
            }
            collector.entries.append(Entry(when.day, _text(entry), when.at, fields_of(fields)))


def _text(entry: Record) -> str:
    if entry.get("type") == "html":
        return html_text(entry.get("text"))
    return (clean_text if entry.get("type") == "markdown" else loose_text)(entry.get("text"))
