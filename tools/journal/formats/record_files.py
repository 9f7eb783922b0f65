"""An export that has a JSON file for each entry, as Diarium's and Google Keep's do."""

import re
from contextlib import suppress

from core.decoding import decode
from core.errors import JournalTooLarge, Problem
from tools.journal.collector import EntryCollector
from tools.journal.files import JournalFile
from tools.journal.formats.exports import parse_json
from tools.journal.formats.record_lists import DAY_KEY
from tools.journal.formats.records import one_record, read_records
from tools.journal.formats.shapes import Record
from tools.journal.formats.written_dates import date_in_path

TAKEOUT_OWN = re.compile(r"(.*/)?(Keep/Labels\.txt|archive_browser\.html)")


def read_record_files(files: list[JournalFile], collector: EntryCollector) -> set[JournalFile]:
    """Reads them as the rows of one table. Returns the files that this accounts for."""
    found = {file: item for file in files if file.path.suffix.lower() == ".json" and (item := _record(file))}
    done: set[JournalFile] = set()
    for is_dated_by_name in (False, True):
        group = {file: item for file, item in found.items() if (DAY_KEY in item) == is_dated_by_name}
        if group and _read(group, collector):
            done.update(group)
    if not done:
        return done
    pages = {file.path.with_suffix(".html") for file in done}  # the same entries, for a browser
    return done | {file for file in files if file.path in pages or TAKEOUT_OWN.fullmatch(str(file.path))}


def _read(items: dict[JournalFile, Record], collector: EntryCollector) -> bool:
    # The same entry may be in an older export and in a newer.
    files, part = list({repr(item): file for file, item in items.items()}.values()), collector.part()
    try:
        read_records([items[file] for file in files], part)
    except (Problem, RecursionError):  # they are not of one kind, so each is read or reported by itself
        return False
    collector.entries += part.entries
    if part.latest:
        collector.wants(part.latest)
    for warning, rows in part.unread:
        if warning.key == "journal_entry_unread":
            name = files[int(str(warning.values["line"])) - 1].path.name
            warning = Problem("journal_files_undated", count=1, names=name)
        collector.unread.append((warning, rows))
    return True


def _record(file: JournalFile) -> Record | None:
    try:
        with suppress(OSError, RecursionError):
            return one_record(parse_json(decode(file.read())), (date_in_path(file.path) or ("", False))[0])
    except JournalTooLarge:
        raise
    except Problem:  # reported when the file is read by itself
        pass
    return None
