"""jrnl's JSON export. Its own text files are diaries with dated headings."""

from tools.journal.collector import EntryCollector, quoted
from tools.journal.entries import Entry
from tools.journal.formats.shapes import Record, undeleted
from tools.journal.values import fields_of, paragraphs
from tools.readers.dates import read_time, reader_for

KEYS = {"title", "body", "date", "time", "starred"}


def read_entries(entries: list[Record], collector: EntryCollector) -> None:
    dates = reader_for((entry.get("date") for entry in entries), collector.options.date_order, collector.zone)
    for number, entry in undeleted(entries):
        if not (when := dates.read(entry.get("date"))):
            collector.warn("journal_entry_unread", line=number, value=quoted(entry.get("date")))
        elif collector.wants(when.day):
            fields = fields_of({"tags": entry.get("tags"), "starred": entry.get("starred") or None})
            text = paragraphs(entry.get("title"), entry.get("body"))
            collector.entries.append(Entry(when.day, text, read_time(entry.get("time")), fields))
