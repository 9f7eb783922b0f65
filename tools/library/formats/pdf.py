"""PDF, from its text layer or by OCR. No section crosses a page."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from core.errors import NeedsOcr, OcrMissing, Problem
from tools.library.document import Document, Section
from tools.library.formats import limits, ocr, pdfium
from tools.library.formats.cleaning import without_italics, without_note_markers
from tools.library.formats.metadata import sane_title
from tools.library.formats.pdf_chapters import split_into_chapters
from tools.library.formats.running_headers import without_running_headers
from tools.library.formats.title_guess import in_title_case
from tools.library.formats.unwrap import BREAK, full_width, mark_hyphens, mend_hyphens, unwrap

TAIL_BYTES = 4096
COVERS = 2  # this many unread pages are not reported
NO_LETTER = re.compile(r"[\x00-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
CP1251 = {code: bytes([code]).decode("cp1251") for code in (0xA8, 0xB8, *range(0xC0, 0x100))}


def read(path: Path, progress: Callable[[int, int], None] | None = None) -> Document:
    _refuse_truncated(path)
    pdf = pdfium.load(path)
    printed = [_lines(page.text) for page in pdf.pages]
    pages = without_running_headers(printed)
    gap = None
    if scanned := _scanned_pages(pdf, pages):
        read_by_ocr, gap = _recognise(path, scanned, pages, progress or (lambda done, total: None))
        printed = [read_by_ocr.get(index) or lines for index, lines in enumerate(printed)]
        pages = without_running_headers(printed)
    headers = [
        top[0] if top and top[:1] != body[:1] else "" for top, body in zip(printed, pages, strict=True)
    ]
    _rejoin_across_pages(pages)
    width = full_width([part for lines in pages for line in lines for part in line.split(BREAK)])
    runs = list(split_into_chapters(pages, headers, pdf.bookmarks, pdf.title))
    marked = [mark_hyphens("\n".join(lines)).split("\n") for _, _, lines in runs]
    texts = mend_hyphens([unwrap(lines, width, guess_paragraphs=True) for lines in marked])
    sections = [
        Section(without_note_markers(without_italics(text)), chapter, page)
        for (page, chapter, _), text in zip(runs, texts, strict=True)
    ]
    return Document(sane_title(pdf.title) or _running_title(printed), pdf.author, sections, gap)


def _running_title(pages: list[list[str]]) -> str:
    """The header of the pages, if the title page has it above "by". It is in plainer type than there."""
    opening = re.sub(r"[\W\d]", "", "".join(line for lines in pages[:3] for line in lines).casefold())
    headers = Counter(lines[0].strip("0123456789 ") for lines in pages if lines)
    for header, count in headers.most_common(3):
        letters = re.sub(r"[\W\d]", "", header.casefold())
        if count > 2 and len(letters) > 3 and f"{letters}by" in opening:
            return in_title_case(header, "")
    return ""


def _scanned_pages(pdf: pdfium.RawPdf, bodies: list[list[str]]) -> list[int]:
    """Pages that show something but have no text layer. A stamp repeated on each page is not one."""
    return [
        index
        for index, (page, body) in enumerate(zip(pdf.pages, bodies, strict=True))
        if (page.has_picture and not body) or _is_gibberish(page.text)
    ]


def _recognise(
    path: Path, scanned: list[int], bodies: list[list[str]], progress: Callable[[int, int], None]
) -> tuple[dict[int, list[str]], Problem | None]:
    """A book with a few pages that cannot be read is still a book: they may be its cover and plates."""
    most = len({*scanned, *(index for index, body in enumerate(bodies) if body)}) / 2
    try:
        if not (installed := ocr.installed_languages()):
            raise OcrMissing("book_scan")
        results = ocr.read_pages(path, scanned, installed, progress)
    except Problem as problem:
        if len(scanned) > most:
            raise
        return {}, _gap(
            "book_pages_scanned" if isinstance(problem, OcrMissing) else "book_pages_unread", scanned
        )
    illegible = [index for index, result in results.items() if result.illegible]
    if len(illegible) > most:
        missing = [name for name in ocr.LANGUAGES if name not in installed]
        raise (
            NeedsOcr("book_scan_language", language=missing[0]) if missing else Problem("book_scan_illegible")
        )
    lines = {index: result.lines for index, result in results.items() if not result.illegible}
    return lines, _gap("book_pages_unread", illegible)


def _gap(key: str, pages: list[int]) -> Problem | None:
    return Problem(key, count=len(pages)) if len(pages) > COVERS else None


def _is_gibberish(text: str) -> bool:
    """What a font gives when the PDF does not say which letters its glyphs are."""
    return len(text) > 100 and len(NO_LETTER.findall(text)) > len(text) / 5


def _refuse_truncated(path: Path) -> None:
    # pdfium may open half a file without complaint, and give half the book.
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - limits.MB, 0))
        if b"%%EOF" not in file.read().rstrip(b"\0")[-TAIL_BYTES:]:  # some are padded to a round size
            raise Problem("book_damaged")


def _lines(text: str) -> list[str]:
    if _is_gibberish(text):
        return []
    # Older Russian PDFs have fonts that present windows-1251 as Latin-1: `Ãëàâà` for `Глава`.
    if sum(map(len, re.findall("[À-ÿ]{3,}", text))) > len(text) / 3:
        text = text.translate(CP1251)
    # pdfium joins a hyphenated line to the next, even when that is the page number.
    text = re.sub(rf"{BREAK}(?=\d|[A-ZА-ЯЁ][^A-ZА-ЯЁ])", "-\n", text)
    return [line.strip() for line in text.splitlines() if line.strip()]


def _rejoin_across_pages(pages: list[list[str]]) -> None:
    """A word split by the end of a page goes whole to the page where it starts."""
    for page, following in pairwise(pages):
        if page and following and re.search(rf"\w[-\xad{BREAK}]$", page[-1]) and following[0][:1].islower():
            tail, _, following[0] = following[0].partition(" ")
            page[-1] = page[-1][:-1] + BREAK + tail
