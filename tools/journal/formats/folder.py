"""A journal of many files, in a folder or a zip: daily notes, or an app's export."""

import json
import re
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import Protocol

from core.decoding import decode
from core.errors import Problem
from tools.journal.collector import EntryCollector
from tools.journal.columns import listed
from tools.journal.files import OBSIDIAN_SETTINGS, JournalFile
from tools.journal.formats.note_files import read_notes
from tools.journal.formats.pages import read_tables_with_pages
from tools.journal.formats.parts import is_declined, part_of
from tools.journal.formats.record_files import read_record_files
from tools.journal.formats.shapes import Record, record
from tools.journal.formats.written_dates import date_in_path
from tools.journal.outline import JournalOutline
from tools.journal.row_filter import is_trash

NOTES = {".md", ".markdown", ".txt", ".text", ".org", ".journal"}
EXPORTS = {".json", ".html", ".htm", ".doentry", ".daylio"}
# In a folder of notes these are attachments. They are the journal only where there is nothing else.
WHOLE_JOURNALS = {".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".zip", ".jsonl"}
DOCUMENTS = {".doc", ".docx", ".odt", ".rtf", ".pages"}


class FolderReader(Protocol):
    @property
    def outline(self) -> JournalOutline: ...

    def read_export_file(self, file: JournalFile, collector: EntryCollector) -> bool: ...

    def read_file(self, file: JournalFile, collector: EntryCollector) -> None: ...


def read_folder(files: list[JournalFile], reader: FolderReader, collector: EntryCollector) -> None:
    settings = _obsidian_settings(files)
    files = _journal_part([_with_suffix(file) for file in files], settings)
    paged = read_tables_with_pages(files, collector)
    files = [file for file in files if file not in paged]
    kinds = (NOTES, EXPORTS, WHOLE_JOURNALS, DOCUMENTS)
    suffixes = {file: file.path.suffix.lower() for file in files}
    notes, exports, whole, documents = ([f for f in files if suffixes[f] in kind] for kind in kinds)
    alone = notes + exports + whole
    if len(alone) == 1 and not (documents or paged or date_in_path(alone[0].path)):
        reader.read_file(alone[0], collector)
        return
    undated = read_notes(notes, _date_order(settings), reader.outline, collector)
    for file in exports:
        read = partial(reader.read_export_file, file)
        if is_declined(file, read, reader.outline, collector) and not _is_apples_own(file.path):
            whole.append(file)
    is_found = bool(collector.latest)
    if not is_found or len(whole) > len(notes):  # an entry's attachment may be a note
        done = read_record_files(whole + undated, collector)
        whole, undated = ([file for file in group if file not in done] for group in (whole, undated))
    if is_found:
        _report(undated, "journal_files_undated", collector)
        _report(whole + documents, "journal_files_unread", collector)
        return
    _read_whole_journals(whole, reader, collector)
    if collector.latest:
        _report(undated, "journal_files_undated", collector)
        _report(documents, "journal_files_unread", collector)
    elif collector.unread:
        raise collector.unread[0][0]
    elif files and not (whole or exports):
        raise Problem("journal_no_dates" if undated else "journal_kind_unsupported")


def _read_whole_journals(files: list[JournalFile], reader: FolderReader, collector: EntryCollector) -> None:
    """An entry that is in two exports, an older and a newer, counts once."""
    for file in files:
        with part_of(file, collector) as part:
            part.counted = collector.counted if len(files) == 1 else None
            reader.read_file(file, part)
            known = set(map(repr, collector.entries))
            part.entries = [entry for entry in part.entries if repr(entry) not in known]


def _report(files: list[JournalFile], key: str, collector: EntryCollector) -> None:
    if files:
        names = listed([file.path.name for file in files[:3]]) + ", …" * (len(files) > 3)
        collector.warn(key, len(files), count=len(files), names=names)


def _is_apples_own(path: PurePosixPath) -> bool:
    """Apple Journal's index of entries, or its details of a photo."""
    return path.name.lower() == "index.html" or path.parent.name == "Resources"


def _obsidian_settings(files: list[JournalFile]) -> Record:
    for file in files:
        if file.path.parts[-2:] == OBSIDIAN_SETTINGS:
            with suppress(ValueError, OSError):
                settings = record(json.loads(decode(file.read())))
                folder = str(settings.get("folder") or "").strip("/")
                return settings | {"folder": file.path.parent.parent / folder if folder else None}
    return {}


def _date_order(settings: Record) -> str:
    name = str(settings.get("format")).rpartition("/")[2]
    return "dmy" if re.match(r"DD?\WMM?\WY", name) else "mdy" if re.match(r"MM?\WDD?\WY", name) else ""


def _journal_part(files: list[JournalFile], settings: Record) -> list[JournalFile]:
    """A whole Obsidian vault or Logseq graph holds much that is not the journal."""
    files = [file for file in files if file.path.parts[-2:] != OBSIDIAN_SETTINGS]
    places = {file: file.path.parts[:-1] for file in files}
    kept = {place for place in set(places.values()) if not any(map(is_trash, place))}
    folders = {PurePosixPath(*place) for place in kept}
    files = [file for file in files if places[file] in kept]
    journals = [
        folder
        for folder in folders
        if folder.name == "journals" and folders & {folder.parent / "logseq", folder.parent / "pages"}
    ]
    if (daily := settings.get("folder")) and any(folder.is_relative_to(daily) for folder in folders):
        journals.append(daily)
    # Logseq keeps earlier versions of every note.
    files = [file for file in files if not re.search("(?:^|/)logseq/(?:bak|version-files)/", str(file.path))]
    if not journals:
        return files
    inside = {folder.parts for folder in folders if any(map(folder.is_relative_to, journals))}
    return [file for file in files if places[file] in inside or _is_daily_note(file.path)]


def _with_suffix(file: JournalFile) -> JournalFile:
    """A file called just 2026-03-01 or 01.03.2026 is a note."""
    if re.search(r"[^\W\d]", file.path.suffix):
        return file
    path = file.path.with_name(f"{file.path.name}.txt")
    return JournalFile(path, file.content) if _is_daily_note(path) else file


def _is_daily_note(path: PurePosixPath) -> bool:
    return path.suffix.lower() in NOTES and (date_in_path(path) or ("", False))[1]
