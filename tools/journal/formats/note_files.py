"""The notes of a folder. Together they decide whether the day or the month comes first."""

from contextlib import suppress
from functools import partial

from core.decoding import decode
from core.errors import Problem
from tools.journal.collector import EntryCollector
from tools.journal.files import JournalFile
from tools.journal.formats.deciding_rows import OrderClues
from tools.journal.formats.notes import Note
from tools.journal.formats.parts import is_declined, part_of
from tools.journal.formats.written_dates import date_in_path
from tools.journal.outline import JournalOutline
from tools.readers.dates import EntryTime, reader_for

MOST_HELD_BYTES = 20 * 2**20  # of notes that wait for the order; the rest are parsed a second time


def read_notes(
    files: list[JournalFile], order: str, outline: JournalOutline, collector: EntryCollector
) -> list[JournalFile]:
    """Returns the files that have no date."""
    order = collector.options.date_order or order
    names = {file: date_in_path(file.path) or ("", False) for file in files}
    in_names = reader_for((day for day, _ in names.values()), order, collector.zone)
    notes = _Notes(outline)
    named: dict[JournalFile, EntryTime | None] = {}
    undated, written = [], []
    for file, (day, is_daily) in names.items():
        when = in_names.read(day) if day else None
        if is_daily and when and _is_org_period(file, when):
            is_daily = False
        if is_daily and not when:
            undated.append(file)
        elif not (is_daily and when and not collector.wants(when.day)):  # skip days outside the period
            with part_of(file, collector) as part:
                if is_daily and when and not (note := _parse(file)).is_jrnl:
                    note.read_day(when, part)
                else:
                    written += notes.order_clues(file)
                    named[file] = when
    order = order or in_names.order
    with suppress(Problem):  # then each note must settle the order by itself
        order = reader_for(written, order, collector.zone).order
    for file, when in named.items():
        if is_declined(file, partial(notes.read, file, when, order), outline, collector, (when, order)):
            undated.append(file)
    return undated


class _Notes:
    def __init__(self, outline: JournalOutline) -> None:
        self._outline = outline
        self._held: dict[JournalFile, Note] = {}
        self._room = MOST_HELD_BYTES

    def order_clues(self, file: JournalFile) -> list[str]:
        """Those of its dates that tell whether the day comes first."""
        stamp = file.content.stamp()
        key = "clues", str(file.path), stamp
        clues: list[str] | None = self._outline.get(*key) if stamp else None
        if clues is None:
            note = _parse(file)
            clues = list(filter(OrderClues().takes, note.written_dates))
            if stamp:
                self._outline.put(clues, *key)
            self._room -= file.content.size()
            if self._room > 0:
                self._held[file] = note
        return clues

    def read(self, file: JournalFile, when: EntryTime | None, order: str, collector: EntryCollector) -> bool:
        return (self._held.pop(file, None) or _parse(file)).read(when, order, collector)


def _is_org_period(file: JournalFile, when: EntryTime) -> bool:
    """org-journal names the file of a week, a month or a year by its first day, as 20260302."""
    if (
        file.path.suffix in (".org", ".txt")
        and file.path.stem.isdigit()
        and 1 in (when.day.day, when.day.isoweekday())
    ):
        with suppress(OSError, Problem):  # reported when it is read as a day
            return _parse(file).is_org_of_days
    return False


def _parse(file: JournalFile) -> Note:
    return Note(decode(file.read()), file.path)
