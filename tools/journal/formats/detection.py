"""Tells what a file holds by its contents, and hands it to the reader of that format."""

import base64
import binascii
import re
from dataclasses import dataclass
from io import BytesIO
from pathlib import PurePosixPath
from typing import BinaryIO
from zipfile import ZipFile

from core.decoding import decode
from core.errors import Problem
from tools.journal.collector import EntryCollector
from tools.journal.dates import reader_for
from tools.journal.files import ZIP_ERRORS, Allowance, JournalFile, zip_files
from tools.journal.formats import apple, dayone, exports, table
from tools.journal.formats.folder import read_folder
from tools.journal.formats.notes import Note
from tools.journal.formats.written_dates import date_in_path

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"  # also of an XLSX with a password
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:\{|\]\s*$))')
BASE64_JSON = re.compile(rb"\s*e[wy][A-Za-z0-9+/]{14}")
JRNL_ENCRYPTED = (b"gAAAAA", b"JRNL")
DEEPEST_ZIP = 2  # Notion puts one zip in another


@dataclass(frozen=True)
class Detector:
    allowance: Allowance
    depth: int = 0

    def read_files(self, files: list[JournalFile], found: EntryCollector) -> None:
        read_folder(files, self, found)

    def read_zip(self, file: BinaryIO, found: EntryCollector) -> None:
        try:
            zipped = ZipFile(file)
        except ZIP_ERRORS:
            raise Problem("journal_damaged") from None
        with zipped:
            if "word/document.xml" in zipped.namelist() or self.depth >= DEEPEST_ZIP:
                raise Problem("journal_kind_unsupported")
            if WORKBOOK_PARTS.intersection(zipped.namelist()):
                from tools.journal.formats import workbook

                workbook.check_size(zipped, self.allowance)
                workbook.read_workbook(file, found)
            else:
                Detector(self.allowance, self.depth + 1).read_files(zip_files(zipped, self.allowance), found)

    def read_export(self, data: bytes, path: PurePosixPath, found: EntryCollector) -> bool:
        """False unless a diary app wrote it."""
        if b"<plist" in data[:300] and b"Creation Date" in data:
            dayone.read_classic(data, found)
            return True
        text = _text(data)
        if JSON_START.match(text):
            return exports.read_export(exports.parse_json(text), found)
        if text.lstrip().startswith("<") and apple.SIGNATURE.search(text):
            apple.read_page(text, path, found)
            return True
        return False

    def read_any(self, data: bytes, path: PurePosixPath, found: EntryCollector) -> None:
        if data.startswith(ZIP_SIGNATURES):
            self.read_zip(BytesIO(data), found)
        elif data.startswith(XLS_SIGNATURE) and "WordDocument".encode("utf-16-le") not in data:
            from tools.journal.formats import workbook

            workbook.read_workbook(BytesIO(data), found)
        elif data.startswith(JRNL_ENCRYPTED):
            raise Problem("journal_encrypted")
        elif JSON_START.match(text := _text(data)):
            document = exports.parse_json(text)
            if not (exports.read_export(document, found) or exports.read_records(document, found)):
                raise Problem("journal_kind_unsupported")
        elif re.match(r"\s*<[!?a-z]", text, re.IGNORECASE) and self.read_export(data, path, found):
            pass
        elif _is_binary(text) or re.match(r"\s*(?:<!doctype|<html|<\?xml|%PDF|\{\\rtf)", text, re.IGNORECASE):
            raise Problem("journal_kind_unsupported")
        elif path.suffix.lower() in TABLE_SUFFIXES or table.is_table(text, found.layout):
            table.read_csv(text, found)
        elif text.strip():
            written, _ = date_in_path(path) or ("", False)
            note = Note(text, path)
            dates = reader_for([written], found.layout.date_order, found.zone)
            if not note.read(dates.read(written), found.layout.date_order, found):
                raise Problem("journal_no_dates")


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
