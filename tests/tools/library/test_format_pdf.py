from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.tools.library.builders import PICTURE, chapters_of, refusal, text_of, write_pdf
from tools.library.formats import read_book


def test_pdf_pages_and_bookmarks(tmp_path):
    pages = ["Cover", "", "Fear sells.", "It goes on.", "Hope buys."]
    marks = [("Страх", 3), ("Hope", 5)]
    book = read_book(write_pdf(tmp_path / "b.pdf", pages, title="Moods", author="Selden", bookmarks=marks))
    assert (book.title, book.author) == ("Moods", "Selden")
    assert [(s.page, s.chapter) for s in book.sections] == [(1, ""), (3, "Страх"), (4, "Страх"), (5, "Hope")]


@pytest.mark.parametrize(
    "bookmarks", [[("Chapter 1", 1), ("Chapter 2", 2)], [("page 1", 1), ("page 2", 2)], []]
)
def test_a_chapter_that_starts_in_the_middle_of_a_page(tmp_path, bookmarks):
    pages = ["Chapter 1\nFear sells.", "It goes on.\nIt ends.\nChapter 2\nHope buys."]
    book = read_book(write_pdf(tmp_path / "b.pdf", pages, bookmarks=bookmarks))
    assert [(s.page, s.chapter, s.text.split()[-1]) for s in book.sections] == [
        (1, "Chapter 1", "sells."),
        (2, "Chapter 1", "ends."),
        (2, "Chapter 2", "buys."),
    ]


def test_pdf_without_bookmarks_or_sane_metadata(tmp_path):
    pages = [f"Chapter {number}\n{word}." for number, word in enumerate(["Sell", "Wait", "Buy", "Rest"], 1)]
    book = read_book(write_pdf(tmp_path / "Moods.pdf", pages, title="Microsoft Word - a.doc", author="Admin"))
    assert (book.title, book.author) == ("Moods", "")
    assert chapters_of(book) == ["Chapter 1", "Chapter 2", "Chapter 3", "Chapter 4"]


@pytest.mark.parametrize(
    ("even", "odd"),
    [
        ("MOODS\n{body}\n- {n} -", "MOODS\n{body}\n- {n} -"),
        ("{n} MOODS\n{body}", "ON FEAR {n}\n{body}"),
        ("{body}\nPage {n} of 90", "{body}\nPage {n} of 90"),
    ],
)
def test_running_headers_and_page_numbers_stay_out(tmp_path, even, odd):
    bodies = [f"A page on {word}." for word in ("fear", "hope", "greed", "doubt", "luck", "loss", "rest")]
    pages = [(odd if n % 2 else even).format(body=body, n=n) for n, body in enumerate(bodies, 11)]
    assert [s.text for s in read_book(write_pdf(tmp_path / "b.pdf", pages)).sections] == bodies


def test_headers_that_change_stay_out_and_name_the_chapter(tmp_path):
    words = ["fear", "hope", "greed", "doubt", "luck", "loss"]
    pages = [f"CHAPTER {n // 3 + 1}. MOODS: {word.upper()}\nOn {word}." for n, word in enumerate(words)]
    book = read_book(write_pdf(tmp_path / "b.pdf", pages))
    assert [s.text for s in book.sections] == [f"On {word}." for word in words]
    assert [chapter[:9] for chapter in chapters_of(book)] == ["CHAPTER 1"] * 3 + ["CHAPTER 2"] * 3


def test_pdf_hyphens_and_note_numbers(tmp_path):
    pages = [
        "A writing-desk is no place for specu-\nlation, as Fig.12 shows of habit.^3\n"
        "and my writing-\ndesk is for psy-\n1",
        "chology alone.\n2",
    ]
    first, second = (
        " ".join(s.text.split()) for s in read_book(write_pdf(tmp_path / "b.pdf", pages)).sections
    )
    assert first == (
        "A writing-desk is no place for speculation, as Fig.12 shows of habit. "
        "and my writing-desk is for psychology"
    )
    assert second == "alone."


def test_russian_pdf_with_mislabelled_fonts(tmp_path):
    page = "Завтра, завтра все кончится!"
    assert (
        text_of(read_book(write_pdf(tmp_path / "b.pdf", [page.encode("cp1251").decode("latin-1")]))) == page
    )


@pytest.mark.parametrize(
    ("pages", "locked_by", "key"),
    [
        ([PICTURE], None, "book_scan"),
        (["Scanned by a library", *[PICTURE] * 12], None, "book_scan"),
        ([""], None, "book_empty"),
        (["Text."], "Standard", "book_password"),
        (["Text."], "EBX_HANDLER", "book_drm"),
    ],
)
def test_unreadable_pdfs(tmp_path, monkeypatch, pages, locked_by, key):
    monkeypatch.setenv("PATH", str(tmp_path))  # no Tesseract
    assert refusal(write_pdf(tmp_path / "b.pdf", pages, locked_by=locked_by)) == key


def test_pdfs_can_be_read_from_many_threads(tmp_path):
    path = write_pdf(tmp_path / "b.pdf", ["One.", "Two."])
    with ThreadPoolExecutor(8) as pool:
        assert {text_of(book) for book in pool.map(read_book, [path] * 64)} == {"One.\n\nTwo."}
