import shutil
from pathlib import Path

import pypdfium2
import pytest

from tests.tools.library.builders import PICTURE, refusal, text_of, write_pdf
from tools.library.formats import limits, ocr, read_book
from tools.library.formats.isolated import read_isolated

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")


def scan(source, target, scanned, kept=(), rotation=0):
    """Pictures of some pages of a PDF, and then other pages as they are."""
    original, copy = pypdfium2.PdfDocument(source), pypdfium2.PdfDocument.new()
    for index in scanned:
        bitmap = original[index].render(scale=3, rotation=rotation)
        size = bitmap.width / 3, bitmap.height / 3
        image, page = pypdfium2.PdfImage.new(copy), copy.new_page(*size)
        image.set_bitmap(bitmap)
        image.set_matrix(pypdfium2.PdfMatrix().scale(*size))
        page.insert_obj(image)
        page.gen_content()
    if kept:
        copy.import_pages(original, list(kept))
    copy.save(target)
    return target


def tesseract_in(folder, monkeypatch, script):
    Path(folder, "tesseract").write_text(
        f'#!/bin/sh\n[ "$1" = --list-langs ] && echo eng && exit\n{script}\n'
    )
    Path(folder, "tesseract").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))


@needs_tesseract
async def test_only_pages_without_text_are_recognised(tmp_path):
    typed = write_pdf(tmp_path / "typed.pdf", ["The market is no place for specu-\nlation.", "Typed."])
    steps = []
    book = await read_isolated(scan(typed, tmp_path / "b.pdf", [0], [1]), lambda *step: steps.append(step))
    assert [(s.page, s.text) for s in book.sections] == [
        (1, "The market is no place for speculation."),
        (2, "Typed."),
    ]
    assert (steps[0], steps[-1]) == ((0, 1), (1, 1))


@needs_tesseract
def test_a_real_scan(shared_data, tmp_path):
    source = shared_data / "books" / "butler_stock_speculation_scan.pdf"
    book = read_book(scan(source, tmp_path / "b.pdf", [], [5]))
    assert "THE PURPOSE OF THIS BOOK\nThis book is written for the purpose of giving" in text_of(book)


@needs_tesseract
def test_a_russian_scan(shared_data, tmp_path):
    if "rus" not in ocr.installed_languages():
        pytest.skip("Tesseract has no Russian")
    book = read_book(scan(shared_data / "books" / "dostoevsky_igrok_ru.pdf", tmp_path / "b.pdf", [0]))
    assert "Из записок молодого человека" in text_of(book)


def test_latin_twins_become_russian_but_terms_stay():
    assert ocr._in_one_alphabet("Ho ero EMA в XX веке, on a cap") == "Но его EMA в XX веке, on a cap"


def test_without_tesseract_a_cover_does_not_make_a_scan(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert text_of(read_book(write_pdf(tmp_path / "b.pdf", [PICTURE, "Text."]))) == "Text."
    assert refusal(write_pdf(tmp_path / "b.pdf", [PICTURE, PICTURE, "Text."])) == "book_scan"


async def test_pages_that_are_left_out_are_counted(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert read_book(write_pdf(tmp_path / "b.pdf", [PICTURE, "One.", "Two.", PICTURE])).gap is None
    path = write_pdf(tmp_path / "b.pdf", [*[PICTURE] * 3, "One.", "Two.", "Three."])
    gap = (await read_isolated(path)).gap
    assert (gap.key, gap.values) == ("book_pages_scanned", {"count": 3})
    tesseract_in(tmp_path, monkeypatch, "exit 3")
    book = read_book(path)
    assert "Three." in text_of(book) and book.gap.key == "book_pages_unread"


def test_what_stops_ocr_is_named(tmp_path, monkeypatch):
    path = write_pdf(tmp_path / "b.pdf", [PICTURE])
    tesseract_in(tmp_path, monkeypatch, "exit 3")
    assert refusal(path) == "book_ocr_failed"
    doubtful = "\\t".join(["5", *["1"] * 9, "20", "x" * 50])
    tesseract_in(tmp_path, monkeypatch, f"printf 'header\\n{doubtful}\\n'")
    assert refusal(path) == "book_scan_language"
    monkeypatch.setattr(limits, "OCR_PAGES", 0)
    assert refusal(path) == "book_too_many_scans"
