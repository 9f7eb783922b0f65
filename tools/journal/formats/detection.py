"""Tells what a file holds by its contents, and hands it to the reader of that format."""

import base64
import binascii
import re
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import PurePosixPath
from typing import BinaryIO

from core.decoding import decode
from core.errors import Problem
from tools.journal.collector import EntryCollector
from tools.journal.files import JournalFile, zip_files
from tools.journal.formats import apple, dayone, exports, table, workbook
from tools.journal.formats.folder import read_folder
from tools.journal.formats.large_dayone import read_large_dayone
from tools.journal.formats.notes import Note
from tools.journal.formats.records import read_document
from tools.journal.formats.written_dates import date_in_path
from tools.journal.options import JournalOptions
from tools.journal.outline import JournalOutline
from tools.readers.dates import reader_for
from tools.readers.large_text import HEAD_BYTES
from tools.readers.workbooks import DATA_SUFFIXES, OFFICE_SIGNATURE
from tools.readers.zips import ZIP_SIGNATURES, ReadLimits, open_zip

WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:\{|\]\s*$))')
BASE64_JSON = re.compile(rb"\s*e[wy][A-Za-z0-9+/]{14}")
JRNL_ENCRYPTED = (b"gAAAAA", b"JRNL")
MARKUP = re.compile(r"\s*(?:<!doctype|<html|<\?xml|%PDF|\{\\rtf)", re.IGNORECASE)
TAG = re.compile(r"\s*<[!?a-z]", re.IGNORECASE)
LARGE_BYTES = 2**21  # a smaller file is read whole in a fraction of a second
DEEPEST_ZIP = 2  # Notion puts one zip in another


@dataclass(frozen=True)
class Detector:
    limits: ReadLimits
    outline: JournalOutline
    depth: int = 0

    def read_zip(self, file: BinaryIO, collector: EntryCollector) -> None:
        with open_zip(file, self.limits) as zipped:
            if "word/document.xml" in zipped.namelist() or self.depth >= DEEPEST_ZIP:
                raise Problem("journal_kind_unsupported")
            if WORKBOOK_PARTS.intersection(zipped.namelist()):
                parts = (member for member in zipped.infolist() if member.filename.endswith(DATA_SUFFIXES))
                self.limits.spend(sum(part.file_size for part in parts))  # one zip may hold many workbooks
                workbook.read_workbook(file, collector)
            else:
                read_folder(zip_files(zipped, self.limits), replace(self, depth=self.depth + 1), collector)

    def read_export_file(self, file: JournalFile, collector: EntryCollector) -> bool:
        """False unless a diary app wrote it."""
        if file.content.size() > LARGE_BYTES and read_large_dayone(file, self.outline, collector):
            return True
        return self._read_export(file.read(), file.path, collector)

    def _read_export(self, data: bytes, path: PurePosixPath, collector: EntryCollector) -> bool:
        if b"<plist" in data[:300] and b"Creation Date" in data:
            dayone.read_classic(data, collector)
            return True
        text = _text(data)
        if JSON_START.match(text):
            return exports.read_export(exports.parse_json(text), collector)
        if text.lstrip().startswith("<") and apple.SIGNATURE.search(text):
            apple.read_page(text, path, collector)
            return True
        return False

    def read_file(self, file: JournalFile, collector: EntryCollector) -> None:
        is_large = file.content.size() > LARGE_BYTES
        if is_large and _is_csv(file, collector.options):
            from tools.journal.formats.large_table import read_large_csv  # numpy is slow to load

            read_large_csv(file, self.outline, collector)
        elif not (is_large and read_large_dayone(file, self.outline, collector)):
            self._read_whole(file.read(), file.path, collector)

    def _read_whole(self, data: bytes, path: PurePosixPath, collector: EntryCollector) -> None:
        if data.startswith(ZIP_SIGNATURES):
            self.read_zip(BytesIO(data), collector)
        elif data.startswith(OFFICE_SIGNATURE) and "WordDocument".encode("utf-16-le") not in data:
            workbook.read_workbook(BytesIO(data), collector)
        elif data.startswith(JRNL_ENCRYPTED):
            raise Problem("journal_encrypted")
        elif JSON_START.match(text := _text(data)):
            document = exports.parse_json(text)
            day, _ = date_in_path(path) or ("", False)
            if not (exports.read_export(document, collector) or read_document(document, day, collector)):
                raise Problem("journal_kind_unsupported")
        elif TAG.match(text) and self._read_export(data, path, collector):
            pass
        elif _is_binary(text) or MARKUP.match(text):
            raise Problem("journal_kind_unsupported")
        elif path.suffix.lower() in TABLE_SUFFIXES or table.is_table(text, collector.options):
            table.read_csv(text, collector)
        elif text.strip():
            written, _ = date_in_path(path) or ("", False)
            note = Note(text, path)
            dates = reader_for([written], collector.options.date_order, collector.zone)
            if not note.read(dates.read(written), collector.options.date_order, collector):
                raise Problem("journal_no_dates")


def _is_csv(file: JournalFile, options: JournalOptions) -> bool:
    """By its beginning alone."""
    with file.content.open() as stream:
        head = stream.read(HEAD_BYTES) + stream.readline(HEAD_BYTES)
    if head.startswith((*ZIP_SIGNATURES, OFFICE_SIGNATURE, *JRNL_ENCRYPTED)) or BASE64_JSON.match(head):
        return False
    text = decode(head)
    if JSON_START.match(text) or TAG.match(text) or MARKUP.match(text) or _is_binary(text):
        return False
    return file.path.suffix.lower() in TABLE_SUFFIXES or table.is_table(text, options)


def _text(data: bytes) -> str:
    if BASE64_JSON.match(data):  # a Daylio backup
        try:
            data = base64.b64decode(data + b"==")
        except binascii.Error:
            raise Problem("journal_damaged") from None
    return decode(data)


def _is_binary(text: str) -> bool:
    sample = text[:2000].rstrip("\0\x1a")
    return len(re.findall("[\0-\x08\x0e-\x1f]", sample)) > max(2, len(sample) / 50)
