"""Turns the journal setting into a source."""

import re
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path, PurePosixPath

from core.errors import Problem
from core.periods import Period
from tools.journal.collector import EntryCollector
from tools.journal.entries import JournalResult, Source
from tools.journal.files import folder_files, journal_limits, read_bounded
from tools.journal.formats.detection import Detector
from tools.journal.formats.folder import read_folder
from tools.journal.options import JournalOptions
from tools.journal.sql.source import SqlSource
from tools.readers.zips import ZIP_SIGNATURES

SQLITE_SIGNATURE = b"SQLite format 3\0"


def open_source(location: str, options: JournalOptions, zone: tzinfo) -> Source:
    """The journal at an SQL URL or in a file, zip or folder. Nothing is opened until it is read."""
    location = location.strip()
    if sqlite_url := re.match(r"sqlite(?:\+\w+)?:///(?:file:)?([^?]*)", location):
        return FileSource(sqlite_url[1], options, zone)
    if "://" in location:
        return SqlSource(location, options, zone)
    return FileSource(location, options, zone)


@dataclass(frozen=True, repr=False)
class FileSource:
    """A file or folder whose kind is decided at each read, since it may appear or change at any time."""

    location: str
    options: JournalOptions
    zone: tzinfo

    def read(self, period: Period) -> JournalResult:
        # A mistyped URL lands here, and must not give away its password.
        shown = re.sub(r"(?<=:)(?!\\).*(?=@)|(?<=password=).*|(?<=pwd=).*", "***", self.location, flags=re.I)
        try:
            return self._read(Path(self.location).expanduser(), period)
        except FileNotFoundError:
            raise Problem("journal_file_missing", path=shown) from None
        except OSError as error:
            raise Problem("journal_file_unreadable", path=shown, reason=error.strerror) from None

    def _read(self, path: Path, period: Period) -> JournalResult:
        collector, detector = EntryCollector(period, self.options, self.zone), Detector(journal_limits())
        path.stat()  # tells a missing file from one of the wrong kind
        if path.is_dir():
            read_folder(folder_files(path), detector, collector)
            return collector.result()
        if not path.is_file():
            raise Problem("journal_kind_unsupported")
        with path.open("rb") as file:
            signature = file.read(len(SQLITE_SIGNATURE))
            if signature == SQLITE_SIGNATURE:
                return SqlSource(path, self.options, self.zone).read(period)
            if signature.startswith(ZIP_SIGNATURES):  # with its photos, it may not fit in memory
                detector.read_zip(file, collector)
            else:
                detector.read_any(read_bounded(path), PurePosixPath(path.name), collector)
        return collector.result()
