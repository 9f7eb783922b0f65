import zipfile

import pytest

from tests.tools.library.builders import chapters_of, refusal, text_of, write_epub
from tools.library.formats import read_book


@pytest.mark.parametrize("version", [2, 3])
def test_epub_chapters_come_from_its_contents(tmp_path, version):
    path = write_epub(
        tmp_path / "book.epub",
        ['<h1>1</h1><p>One.</p><h1><a id="b"/>2</h1><p>Two.</p>', "<p>Still two.</p>", "<p>Три.</p>"],
        title="Игрок",
        author="Достоевский",
        contents=[("First", "1.xhtml"), ("Second", "1.xhtml#b"), ("Третья", "3.xhtml#lost")],
        version=version,
    )
    book = read_book(path)
    assert (book.title, book.author) == ("Игрок", "Достоевский")
    assert [(s.chapter, s.text) for s in book.sections] == [
        ("First", "1\n\nOne."),
        ("Second", "2\n\nTwo.\n\nStill two."),
        ("Третья", "Три."),
    ]


def test_epub_without_contents_or_metadata(tmp_path):
    pages = ["<h2>Chapter 1</h2><h2>Fear</h2><p>Sell.</p>", "<h2>Hope</h2><p>Buy."]
    book = read_book(write_epub(tmp_path / "Moods.epub", pages, title="Unknown", author="Неизвестный автор"))
    assert (book.title, book.author, chapters_of(book)) == ("Moods", "", ["Chapter 1. Fear", "Hope"])


def test_epub_markers_stay_out(tmp_path):
    page = (
        '<p>Ha&shy;bit<a epub:type="noteref" href="n.xhtml#n">1</a>&nbsp;is<sup><a href="#n">2</a></sup> '
        '<span epub:type="pagebreak">17</span><b>s</b>trong.<sup>3</sup> See <a href="#c">4</a>.</p>'
        "<style>p {}</style>"
    )
    assert text_of(read_book(write_epub(tmp_path / "book.epub", [page]))) == "Habit is strong. See 4."


def encryption(algorithm, file):
    return {
        "META-INF/encryption.xml": '<encryption><EncryptedData xmlns="http://www.w3.org/2001/04/xmlenc#">'
        f'<EncryptionMethod Algorithm="{algorithm}"/><CipherData><CipherReference URI="{file}"/>'
        "</CipherData></EncryptedData></encryption>"
    }


def test_drm_is_refused_but_obfuscated_fonts_are_not(tmp_path):
    drm = encryption("http://www.w3.org/2001/04/xmlenc#aes128-cbc", "book/1.xhtml")
    fonts = encryption("http://www.idpf.org/2008/embedding", "book/font.otf")
    assert refusal(write_epub(tmp_path / "drm.epub", ["Text."], extra=drm)) == "book_drm"
    assert text_of(read_book(write_epub(tmp_path / "fonts.epub", ["Text."], extra=fonts))) == "Text."


def test_external_entities_are_not_loaded(tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("OUTSIDE")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{outside.as_uri()}">]>'
    with zipfile.ZipFile(write_epub(tmp_path / "plain.epub", [""], title="Title &e; here")) as plain:
        package = plain.read("book/content.opf").decode()
    extra = {"book/content.opf": doctype + package, "book/1.xhtml": f"{doctype}<html><p>Text &e;</p></html>"}
    book = read_book(write_epub(tmp_path / "book.epub", [""], extra=extra))
    assert book.title == "Title here"
    assert "OUTSIDE" not in repr(book)


def test_unlisted_encryption_is_drm(tmp_path):
    extra = {"rights.xml": "<kdrm/>", "book/1.xhtml": bytes(range(256))}
    assert refusal(write_epub(tmp_path / "book.epub", [""], extra=extra)) == "book_drm"


def test_contents_made_of_stray_links_are_ignored(tmp_path):
    pages = ['<h2>Fear</h2><p id="n">Sell.</p>', "<h2>Hope</h2><p>Buy.</p>"]
    path = write_epub(
        tmp_path / "book.epub", pages, contents=[("Footnote 1", "1.xhtml#n"), ("[2]", "2.xhtml")]
    )
    assert chapters_of(read_book(path)) == ["Fear", "Hope"]


def test_epub_with_a_missing_chapter(tmp_path):
    path = write_epub(tmp_path / "book.epub", ["One.", "Two."], extra={"book/2.xhtml": None})
    assert refusal(path) == "book_part_missing"


def test_markup_nested_past_the_parser_is_not_half_read(tmp_path):
    path = write_epub(tmp_path / "book.epub", ["<p>Start.</p>" + "<div>" * 5000 + "End."])
    assert refusal(path) == "book_too_deep"
