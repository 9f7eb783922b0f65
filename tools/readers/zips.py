"""Unpacks the members of a user's zip file, within a budget."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from core.decoding import decode
from core.errors import Problem

ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
ZIP_ERRORS = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


@dataclass
class ReadLimits:
    """The unpack budget of one read, and the caller's own sentence for each refusal."""

    megabytes: int
    too_large: Problem
    encrypted: Problem
    damaged: Problem
    # zipfile cannot bound the memory that bzip2 and LZMA take. None allows them, as a sandbox can.
    unusual_method: Problem | None = None
    sheet_too_large_key: str = "table_sheet_too_large"
    spent: int = 0

    def spend(self, size: int) -> None:
        self.spent += size
        if self.spent > self.megabytes * 2**20:
            raise self.too_large


def open_zip(file: Path | IO[bytes], limits: ReadLimits) -> ZipFile:
    try:
        return ZipFile(file)
    except ZIP_ERRORS:
        raise limits.damaged from None


def member_name(member: ZipInfo) -> str:
    """Windows writes names in cp866 and macOS in UTF-8, and neither says so."""
    if member.flag_bits & _UTF8_NAME or member.filename.isascii():
        return member.filename
    return decode(member.filename.encode("cp437", "replace"))


def open_member(zipped: ZipFile, member: ZipInfo, limits: ReadLimits) -> IO[bytes]:
    if member.flag_bits & _ENCRYPTED:
        raise limits.encrypted
    if limits.unusual_method and member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise limits.unusual_method
    limits.spend(member.file_size)
    return zipped.open(member)


def read_member(zipped: ZipFile, member: ZipInfo, limits: ReadLimits) -> bytes:
    try:
        with open_member(zipped, member, limits) as file:
            return file.read(member.file_size)  # no further, even if the stated size is false
    except ZIP_ERRORS:
        raise limits.damaged from None
