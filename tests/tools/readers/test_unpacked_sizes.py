"""A small file that would unpack to a huge one is refused by what it states, before it is opened."""

import gzip
import io
import json
import struct
import tarfile
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from assistant.backups import tarball
from core.errors import Problem
from memory.sql.database import FILE, revisions
from tools.journal.files import journal_limits
from tools.readers.workbooks import read_sheets

VALUE = '<table:table-cell office:value-type="float" office:value="7" table:number-columns-repeated="{}"/>'
BLANK = '<table:table-cell table:number-columns-repeated="1024"/>'


def zipped(parts):
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file


def ods(*rows):
    body = "".join(
        f'<table:table-row table:number-rows-repeated="{n}">{cells}</table:table-row>' for n, cells in rows
    )
    sheet = (
        f'<office:document-content><table:table table:name="S">{body}</table:table></office:document-content>'
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": sheet})


def xlsb(*cells):
    """A header for each row, a long record of another kind, a number, and a formatted blank cell."""
    records = (
        struct.pack("<BBI", 0, 4, row - 1)
        + b"\x94\x01\x80\x01".ljust(132, b"\0")
        + struct.pack("<BBIId", 5, 16, column - 1, 0, 7)
        + struct.pack("<BBII", 1, 8, 16_000, 0)
        for row, column in cells
    )
    return zipped({"xl/worksheets/sheet1.bin": b"".join(records)})


def test_the_blank_cells_that_fill_an_ods_sheet_do_not_count():
    [sheet], _ = read_sheets(ods((2, VALUE.format(2) + BLANK), (1_048_000, BLANK)), journal_limits())
    assert [row.cells for row in sheet.rows] == [["7", "7"]] * 2


@pytest.mark.parametrize(
    "file",
    [
        ods((90_000, VALUE.format(1000))),
        ods((1, VALUE.format(1000)), (89_998, BLANK), (1, VALUE.format(1))),
        zipped({"xl/worksheets/a": '<row r="90000"><c r="ALL90000"/></row><row r="1"><c r="A1"/></row>'}),
        xlsb((1, 1000), (90_000, 1)),
    ],
)
def test_a_sheet_of_too_many_cells(file):
    with pytest.raises(Problem, match="row 90000 and column 1000"):
        read_sheets(file, journal_limits())


def test_a_backup_that_the_disk_has_no_room_for(tmp_path):
    manifest = json.dumps({"format": 1, "revision": min(revisions()), "made": "2026-03-09"}).encode()
    first, huge = tarfile.TarInfo(tarball.MANIFEST), tarfile.TarInfo(FILE)
    first.size, huge.size = 512, 2**60
    (tmp_path / "b").write_bytes(
        gzip.compress(first.tobuf() + manifest.ljust(512) + huge.tobuf() + bytes(512))
    )
    with pytest.raises(OSError, match="No space"):
        tarball.unpack(tmp_path / "b", tmp_path)
    assert not (tmp_path / FILE).exists()
