"""Everything that touches pdfium: a PDF's raw pages, bookmarks and metadata."""

import ctypes
import re
import threading
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pypdfium2
from pypdfium2 import raw

from core.errors import Problem
from tools.library.formats import limits
from tools.library.formats.outline import Heading

# pdfium is not thread-safe even across documents, so its objects are also closed under this lock.
LOCK = threading.Lock()
REFUSALS = {raw.FPDF_ERR_PASSWORD: "book_password", raw.FPDF_ERR_SECURITY: "book_drm"}
LONGEST_STAMP = 1000
OUTLINED_TEXT = 200  # shapes on a page whose letters were turned into curves
OCR_DPI = 300
OCR_PIXELS = range(2000, 4000)  # the longer side: scanners often state an absurd page size
NUMBER_AFTER_WORD = re.compile(
    r"(?<=[^\W\d]{3})[.,;:!?…\"'”’»)]{0,3}((?:\r\n| )?(\d{1,3})(?:\r\n(?=[.,;:)]))?)(?!\w)"
)


@dataclass(frozen=True)
class PdfPage:
    text: str
    has_picture: bool  # looked for only on a page with little text


@dataclass(frozen=True)
class RawPdf:
    title: str
    author: str
    pages: list[PdfPage]
    bookmarks: dict[int, list[Heading]]  # by page index


def load(path: Path) -> RawPdf:
    with LOCK:
        try:
            with closing(pypdfium2.PdfDocument(path)) as pdf:
                return RawPdf(_info(pdf, "Title"), _info(pdf, "Author"), _pages(pdf), _bookmarks(pdf))
        except pypdfium2.PdfiumError as error:
            raise Problem(REFUSALS.get(error.err_code, "book_damaged")) from error


def picture(path: Path, index: int) -> bytes:
    """A page in shades of grey, as a PGM file."""
    with LOCK, closing(pypdfium2.PdfDocument(path)) as pdf, closing(pdf[index]) as page:
        side = max(page.get_size())
        pixels = min(max(side / 72 * OCR_DPI, OCR_PIXELS.start), OCR_PIXELS.stop)
        with closing(page.render(scale=pixels / side, grayscale=True)) as bitmap:
            data = bytes(bitmap.buffer)
            rows = (data[at : at + bitmap.width] for at in range(0, len(data), bitmap.stride))
            return b"P5 %d %d 255\n" % (bitmap.width, bitmap.height) + b"".join(rows)


def _shows_something(page: Any) -> bool:
    kinds = [part.type for part in page.get_objects()]
    return raw.FPDF_PAGEOBJ_IMAGE in kinds or kinds.count(raw.FPDF_PAGEOBJ_PATH) > OUTLINED_TEXT


def _info(pdf: Any, key: str) -> str:
    try:
        return str(pdf.get_metadata_value(key))
    except UnicodeError:
        return ""


def _pages(pdf: Any) -> list[PdfPage]:
    pages, size = [], 0
    for index in range(len(pdf)):
        with closing(pdf[index]) as page, closing(page.get_textpage()) as layer:
            text = _without_note_numbers(layer)
            has_picture = len(text) < LONGEST_STAMP and _shows_something(page)
        size += len(text)
        limits.check_text(size)
        pages.append(PdfPage(text, has_picture))
    return pages


def _without_note_numbers(layer: Any) -> str:
    """Only its raised position tells the note in `habit.12` from the number in `Fig.12`."""

    def drop_if_raised(found: re.Match[str]) -> str:
        letter, digit = (
            raw.FPDFText_GetCharIndexFromTextIndex(layer, at) for at in (found.start() - 1, found.start(2))
        )
        if min(letter, digit) < 0:
            return found[0]
        _, bottom, _, top = layer.get_charbox(letter, loose=True)
        rise = _baseline(layer, digit) - _baseline(layer, letter)
        return found[0].removesuffix(found[1]) if 0.15 < rise / (top - bottom or 1) < 0.7 else found[0]

    return NUMBER_AFTER_WORD.sub(drop_if_raised, layer.get_text_range())


def _baseline(layer: Any, index: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(layer, index, x, y)
    return y.value


def _bookmarks(pdf: Any) -> dict[int, list[Heading]]:
    bookmarks: dict[int, list[Heading]] = {}
    for bookmark in pdf.get_toc():
        destination = bookmark.get_dest()
        index = None if destination is None else destination.get_index()
        if index is not None:
            bookmarks.setdefault(index, []).append(Heading(bookmark.get_title(), bookmark.level))
    return bookmarks
