"""Turns the journal setting into a source."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path, PurePosixPath

from core.errors import Problem
from core.periods import ALL_TIME, Period
from tools.journal.collector import EntryCollector
from tools.journal.entries import JournalCount, JournalResult, Source, SourceStamp
from tools.journal.files import JournalFile, OnDisk, folder_files, journal_limits
from tools.journal.formats.detection import Detector
from tools.journal.formats.folder import read_folder
from tools.journal.options import JournalOptions
from tools.journal.outline import JournalOutline, short_hash
from tools.journal.sql.source import SqlSource
from tools.readers.zips import ZIP_SIGNATURES

SQLITE_SIGNATURE = b"SQLite format 3\0"


def open_source(location: str, options: JournalOptions, zone: tzinfo, outline: Path | None = None) -> Source:
    """The journal at an SQL URL or in a file, zip or folder. Nothing is opened until it is read.

    `outline` is the file in which to remember where a large journal's days are.
    """
    location = location.strip()
    if sqlite_url := re.match(r"sqlite(?:\+\w+)?:///(?:file:)?([^?]*)", location):
        return FileSource(sqlite_url[1], options, zone, outline)
    if "://" in location:
        return SqlSource(location, options, zone)
    return FileSource(location, options, zone, outline)


@dataclass(frozen=True, repr=False)
class FileSource:
    """A file or folder whose kind is decided at each read, since it may appear or change at any time."""

    location: str
    options: JournalOptions
    zone: tzinfo
    outline: Path | None = None

    def read(self, period: Period) -> JournalResult:
        return self._collect(EntryCollector(period, self.options, self.zone))

    def count(self) -> JournalCount:
        collector = EntryCollector(ALL_TIME, self.options, self.zone, counted=Counter())
        count = JournalCount.of(self._collect(collector))
        count.days.update(collector.counted)
        return count

    def stamp(self) -> SourceStamp | None:
        path = Path(self.location).expanduser()
        try:
            if path.is_dir():
                files = {str(file.path): file.content for file in folder_files(path)}
            elif path.is_file() and not _is_sqlite(path):  # its changes may be in a log beside it
                files = {str(path): OnDisk(path)}
            else:
                return None
            stamps = {name: content.stamp() for name, content in files.items()}
            size = sum(content.size() for content in files.values())
        except (OSError, Problem):  # reported when it is read
            return None
        return SourceStamp(short_hash(stamps) if all(stamps.values()) else "", size)

    def _collect(self, collector: EntryCollector) -> JournalResult:
        # A mistyped URL lands here, and must not give away its password.
        shown = re.sub(
            r"(?<=:)(?!\\).{0,500}(?=@)|(?<=password=).*|(?<=pwd=).*", "***", self.location, flags=re.I
        )
        try:
            return self._read(Path(self.location).expanduser(), collector)
        except FileNotFoundError:
            raise Problem("journal_file_missing", path=shown) from None
        except OSError as error:
            raise Problem("journal_file_unreadable", path=shown, reason=error.strerror) from None

    def _read(self, path: Path, collector: EntryCollector) -> JournalResult:
        outline = JournalOutline(self.outline, self.options, self.zone)
        detector = Detector(journal_limits(), outline)
        path.stat()  # tells a missing file from one of the wrong kind
        if path.is_dir():
            read_folder(folder_files(path), detector, collector)
        elif not path.is_file():
            raise Problem("journal_kind_unsupported")
        elif _is_sqlite(path):
            return SqlSource(path, self.options, self.zone).collect(collector)
        else:
            with path.open("rb") as file:
                if file.read(8).startswith(ZIP_SIGNATURES):  # with its photos, it may not fit in memory
                    detector.read_zip(file, collector)
                else:
                    detector.read_file(JournalFile(PurePosixPath(path.name), OnDisk(path)), collector)
        result = collector.result()
        outline.save()
        return result


def _is_sqlite(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SQLITE_SIGNATURE)) == SQLITE_SIGNATURE
