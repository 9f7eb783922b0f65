"""What holds for every format, and real books."""

import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.tools.library.builders import PROSE, refusal, text_of, write_epub, write_pdf
from tools.library.formats import limits, read_book


@pytest.mark.parametrize(
    ("name", "content", "key"),
    [
        ("a.djvu", b"AT&T", "book_unknown_format"),
        ("a.docx", b"{\\rtf1 Text}", "book_old_word"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "book_password"),
        ("a.azw", b"\xeaDRMION\xee", "book_drm"),
        ("a.html", bytes(range(256)), "book_not_text"),
        *[(f"a.{kind}", b"Not found", "book_damaged") for kind in ("fb2", "fb2.zip", "docx", "mobi")],
        ("a.pdf", b"", "book_empty"),
        ("a.txt", b" \n\n", "book_empty"),
        ("a.md", b"---\ntitle: Only\n---\n", "book_empty"),
        ("a.txt", bytes(range(256)), "book_not_text"),
        ("a.epub", b"<html>Not found</html>", "book_damaged"),
        ("a.pdf", b"<html>Not found</html>", "book_damaged"),
    ],
)
def test_bad_files(tmp_path, name, content, key):
    (tmp_path / name).write_bytes(content)
    assert refusal(tmp_path / name) == key


def test_the_content_outranks_the_extension(tmp_path):
    assert text_of(read_book(write_pdf(tmp_path / "pdf.txt", ["One."]))) == "One."
    assert text_of(read_book(write_epub(tmp_path / "epub.fb2.zip", ["Two."]))) == "Two."


@pytest.mark.parametrize(
    ("name", "opening", "title", "author"),
    [
        ("Карл Юнг - Психологические типы", "", "Психологические типы", "Карл Юнг"),
        ("Moods_-_G._C._Selden", "", "Moods", "G. C. Selden"),
        ("Mark Twain - Roughing It", "by Mark Twain", "Roughing It", "Mark Twain"),
        ("Market Wizards - Interviews with Traders", "", "Market Wizards - Interviews with Traders", ""),
        ("Анна Каренина - Том 1", "", "Анна Каренина - Том 1", ""),
        ("anna_karenina", "Анна Каренина", "Анна Каренина", ""),
        ("tolstoj_ispoved", "Лев Толстой\nИСПОВЕДЬ", "Исповедь", "Лев Толстой"),
        (
            "will_believe",
            "THE WILL\nTO BELIEVE\n\nBY\n\nWILLIAM JAMES",
            "The Will to Believe",
            "William James",
        ),
        ("dreams", "Translated\nby David Eder", "dreams", ""),
        ("notes", "A WORD OF WARNING", "notes", ""),
        ("market notes", "The market fell again", "market notes", ""),
        ("Letters 2", "LETTERS", "Letters 2", ""),
    ],
)
def test_names_without_metadata(read_text, name, opening, title, author):
    book = read_text(f"{opening}\n\n{PROSE}", f"{name}.txt")
    assert (book.title, book.author) == (title, author)


def test_missing_file(tmp_path):
    assert refusal(tmp_path / "gone.txt") == "book_unreadable"


@pytest.mark.parametrize(("write", "name"), [(write_pdf, "b.pdf"), (write_epub, "b.epub")])
def test_truncated(tmp_path, write, name):
    path = write(tmp_path / name, ["One.", "Two."])
    path.write_bytes(path.read_bytes()[:-40])
    assert refusal(path) == "book_damaged"


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_MB", 1)
    monkeypatch.setattr(limits, "TEXT_MB", 1)
    assert refusal(write_epub(tmp_path / "b.epub", ["word " * 150_000] * 2)) == "book_too_much_text"
    (tmp_path / "b.txt").write_text("word " * 300_000)
    assert refusal(tmp_path / "b.txt") == "book_too_big"


def test_plain_text_loads_no_heavy_library(tmp_path):
    (tmp_path / "b.txt").write_text(PROSE)
    script = (
        "import sys, pathlib, tools.library.passages, tools.library.formats as formats;"
        "formats.read_book(pathlib.Path(sys.argv[1]));"
        "assert not {'lxml', 'pypdfium2', 'markdown_it', 'llama_index'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "b.txt"], cwd=ROOT, check=True)


# Real books


@pytest.mark.parametrize(
    ("name", "title", "author", "places"),
    [
        (
            "lefevre_reminiscences_utf8.txt",
            "Reminiscences of a Stock Operator",
            "Edwin Lefevre",
            {"Got that? My sitting tight!": ("V", None)},
        ),
        (
            "pushkin_ruslan_cp1251.txt",
            "Руслан и Людмила",
            "Александр Сергеевич Пушкин",
            {"У лукоморья дуб зелёный": ("Песнь первая", None)},
        ),
        (
            "james_talks_to_teachers.md",
            "Talks to Teachers on Psychology",
            "William James",
            {"our ally instead of our enemy": ("VIII. THE LAWS OF HABIT", None)},
        ),
        (
            "james_varieties_epub3.epub",
            "The Varieties of Religious Experience",
            "William James",
            {"Medical materialism seems": ("Lecture I: Religion and Neurology", None)},
        ),
        (
            "dostoevsky_igrok_ru.pdf",
            "Игрок",
            "Ф. М. Достоевский",
            {"двухнедельной отлучки": ("Глава I", 2), "Завтра, завтра все кончится!": ("Глава XVII", 131)},
        ),
        (
            "carroll_alice_text.pdf",
            "Alice's Adventures in Wonderland",
            "Lewis Carroll",
            {"Why is a raven like a writing-desk": ("VII. A Mad Tea-Party", 65)},
        ),
        (
            "carroll_alice.mobi",
            "Alice's Adventures in Wonderland",
            "Lewis Carroll",
            {"Why is a raven like a writing-desk": ("VII. A Mad Tea-Party", None)},
        ),
        (
            "freud_dream_psychology.html",
            "Dream Psychology: Psychoanalysis for Beginners",
            "Sigmund Freud",
            {"via regia to a knowledge": ("VIII. THE PRIMARY AND SECONDARY PROCESS—REGRESSION", None)},
        ),
        (
            "bulgakov_zapiski_vracha_cp1251.fb2",
            "Записки юного врача",
            "Михаил Афанасьевич Булгаков",
            {"сорок верст, отделяющих уездный город": ("Полотенце с петухом", None)},
        ),
        (
            "chekhov_palata_6.fb2.zip",
            "Палата № 6",
            "Антон Павлович Чехов",
            {"Болезнь моя только в том": ("XVI", None)},
        ),
        (
            "selden_psychology_of_stock_market.docx",
            "Psychology of the Stock Market",
            "G. C. Selden",
            {
                "are chiefly psychological": ("I—The Speculative Cycle", None),
                "keep the mind clear": ("VIII—The Mental Attitude of the Individual", None),
            },
        ),
    ],
)
def test_real_books(shared_data, name, title, author, places):
    book = read_book(shared_data / "books" / name)
    assert (book.title, book.author) == (title, author)
    for phrase, place in places.items():
        assert place in {(s.chapter, s.page) for s in book.sections if phrase in s.text}
    for noise in ("PROJECT GUTENBERG", "Достоевский. Игрок", " _", "↩", "\ufffd", "</", "[1]"):
        assert noise not in text_of(book)


def test_real_scan_without_tesseract(shared_data, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert refusal(shared_data / "books" / "butler_stock_speculation_scan.pdf") == "book_scan"
