"""jrnl's JSON export. Its own text files are diaries with dated headings."""

from tools.journal.collector import EntryCollector, quoted
from tools.journal.dates import read_time, reader_for
from tools.journal.entries import Entry
from tools.journal.formats.shapes import Record, undeleted
from tools.journal.values import fields_of, paragraphs

KEYS = {"title", "body", "date", "time", "starred"}


def read_entries(entries: list[Record], found: EntryCollector) -> None:
    dates = reader_for((entry.get("date") for entry in entries), found.layout.date_order, found.zone)
    for number, entry in undeleted(entries):
        if not (moment := dates.read(entry.get("date"))):
            found.warn("journal_entry_unread", line=number, value=quoted(entry.get("date")))
        elif found.wants(moment.day):
            fields = fields_of({"tags": entry.get("tags"), "starred": entry.get("starred") or None})
            text = paragraphs(entry.get("title"), entry.get("body"))
            found.entries.append(Entry(moment.day, text, read_time(entry.get("time")), fields))
