import zipfile

import pytest

from tests.tools.library.builders import chapters_of, refusal, text_of, write_zip
from tools.library.formats import book_suffix, limits, read_book

DESCRIPTION = (
    "<description><title-info><author><first-name>Антон</first-name><last-name>Чехов</last-name></author>"
    "<book-title>Палата</book-title><translator><last-name>Переводчик</last-name></translator></title-info>"
    "<document-info><author><nickname>верстальщик</nickname></author></document-info></description>"
)


def fb2(body, after="", encoding="utf-8", declared=None, doctype=""):
    return (
        f'<?xml version="1.0" encoding="{declared or encoding}"?>{doctype}'
        '<FictionBook xmlns="http://www.gribuser.ru/xml/fictionbook/2.0" xmlns:l="http://www.w3.org/1999/xlink">'
        f"{DESCRIPTION}<body>{body}</body>{after}</FictionBook>"
    ).encode(encoding)


def section(title, content):
    return f"<section><title><p>{title}</p></title>{content}</section>"


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "book.fb2").write_bytes(data)
        return read_book(tmp_path / "book.fb2")

    return read


@pytest.mark.parametrize(
    ("encoding", "declared"),
    [
        *[(name, None) for name in ("utf-8", "utf-16", "windows-1251", "koi8-r", "iso-8859-5")],
        ("utf-8", "windows-1251"),
        ("windows-1251", "utf-8"),
    ],
)
def test_any_encoding_even_when_wrongly_declared(read, encoding, declared):
    book = read(
        fb2("<section><p>Во дворе стоит флигель.</p></section>", encoding=encoding, declared=declared)
    )
    assert (book.title, book.author, text_of(book)) == ("Палата", "Антон Чехов", "Во дворе стоит флигель.")


def test_parts_verse_notes_and_pictures(read):
    verse = "<poem><title><p>Песня</p></title><stanza><v>Раз,</v><v>два.</v></stanza></poem>"
    prose = '<p>Сон<a l:href="#n" type="note">1</a> <style name="s">в</style> ру<strong>ку</strong>.</p>'
    book = read(
        fb2(
            section("Часть первая", section("Глава 1</p><p>Сон", prose + verse + '<image l:href="#i"/>')),
            f'<body name="notes">{section("1", "<p>Это о сне.</p>")}</body><binary id="i">AAAA</binary>',
        )
    )
    assert [(s.chapter, s.text) for s in book.sections] == [
        ("Часть первая › Глава 1. Сон", "Часть первая\n\nГлава 1. Сон\n\nСон в руку.\n\nПесня\n\nРаз,\nдва."),
        ("Примечания", "1. Это о сне."),
    ]


def test_malformed_xml_loses_no_words(read):
    body = (
        "<section><p>S&P&nbsp;500 < 3 <нрзб> <sic>\x02 <emphasis>и</p></emphasis><p>конец</section></section>"
    )
    assert " ".join(text_of(read(fb2(body))).split()) == "S&P 500 < 3 <нрзб> <sic> и конец"


def test_chapters_typed_as_paragraphs(read):
    body = "<section><p>Глава 1</p><p>Раз.</p><subtitle>Глава 2</subtitle><p>Два.</p></section>"
    assert chapters_of(read(fb2(body))) == ["Глава 1", "Глава 2"]


def test_entities_are_not_loaded(read, tmp_path):
    (tmp_path / "outside").write_text("OUTSIDE")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "outside").as_uri()}">]>'
    assert "OUTSIDE" not in repr(read(fb2("<p>Текст &e;</p>", doctype=doctype)))


@pytest.mark.parametrize("name", ["Book.FB2.zip", "book.fb2 (1).zip", "book.fb2"])
def test_zipped(tmp_path, name):
    members = {"папка/книга.fb2": fb2("<p>Текст.</p>"), "__MACOSX/._книга.fb2": "x", "about.txt": "x"}
    assert text_of(read_book(write_zip(tmp_path / name, members))) == "Текст."


def test_book_suffix():
    assert [book_suffix(name) for name in ("a.FB2.zip", "a.fb2", "a.zip")] == [".fb2.zip", ".fb2", ""]


def test_bad_files(tmp_path, monkeypatch):
    book, path = fb2("<p>Текст.</p>"), tmp_path / "book.fb2.zip"
    assert refusal(write_zip(path, {"a.fb2": book[:-25]})) == "book_damaged"
    assert refusal(write_zip(path, {"a.fb2": fb2("<section>" * 3000 + "Текст")})) == "book_too_deep"
    assert refusal(write_zip(path, {"a.fb2": book, "b.fb2": book})) == "book_archive"
    assert refusal(write_zip(path, {"inner.fb2.zip": path.read_bytes()})) == "book_archive"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.fb2", book)
        archive.infolist()[0].flag_bits |= 1
    assert refusal(path) == "book_password"
    monkeypatch.setattr(limits, "TEXT_MB", 1)
    assert refusal(write_zip(path, {"a.fb2": fb2(" " * 2_000_000)})) == "book_too_much_text"
