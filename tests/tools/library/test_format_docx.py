import pytest

from tests.tools.library.builders import chapters_of, refusal, text_of, write_zip
from tools.library.formats import read_book

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="urn:compatibility"'
# A Russian Word gives its styles numbers and letters for ids.
STYLES = (
    '<w:style w:styleId="1"><w:name w:val="heading 1"/></w:style>'
    '<w:style w:styleId="a3"><w:name w:val="Моя глава"/><w:basedOn w:val="1"/></w:style>'
    '<w:style w:styleId="a4"><w:name w:val="Раздел"/><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style>'
    '<w:style w:styleId="11"><w:name w:val="toc 1"/><w:basedOn w:val="11"/></w:style>'
)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, style=""):
    runs = content if content.startswith("<") else run(content)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{runs}</w:p>'


@pytest.fixture
def write(tmp_path):
    def write(*body, extra=None):
        members = {
            "word/document.xml": f"<w:document {W}><w:body>{''.join(body)}</w:body></w:document>",
            "word/styles.xml": f"<w:styles {W}>{STYLES}</w:styles>",
            "docProps/core.xml": '<p xmlns="urn:dc"><title>Сны</title><creator>Юнг</creator></p>',
        }
        return write_zip(tmp_path / "book.docx", members | (extra or {}))

    return write


def test_headings_come_from_styles(write):
    lines = [("Страх 3", "11"), ("Страх", "1"), ("Раз.", ""), ("Ночь", "a4"), ("Два.", ""), ("Надежда", "a3")]
    book = read_book(write(*(paragraph(*line) for line in lines), paragraph("Три.")))
    assert (book.title, book.author) == ("Сны", "Юнг")
    assert chapters_of(book) == ["Страх", "Страх › Ночь", "Надежда"]


@pytest.mark.parametrize(("names", "look"), [(["Глава 1", "Глава 2"], ""), (["Страх", "Надежда"], "<w:b/>")])
def test_headings_typed_without_styles(write, names, look):
    body = [paragraph(run(name, look)) + paragraph("Текст.") for name in names]
    assert chapters_of(read_book(write(*body))) == names


def test_only_what_a_reader_sees(write):
    box = f"<w:txbxContent>{paragraph('Boxed.')}</w:txbxContent>"
    raised = '<w:vertAlign w:val="superscript"/>'
    runs = (
        f"{run('Ha')}<w:r><w:softHyphen/></w:r><w:ins>{run('bit')}</w:ins><w:del>{run('gone')}</w:del>"
        f'{run("7", raised)}{run("hidden", "<w:vanish/>")}<w:r><w:footnoteReference w:id="1"/><w:tab/></w:r>'
        f"<w:r><w:instrText>PAGEREF x</w:instrText></w:r>{run('is 10')}{run('6', raised)}"
        f"<w:r><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></w:r>"
    )
    row = "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in ("Buy", "12"))
    extra = {
        "word/footnotes.xml": f"<w:footnotes {W}><w:footnote>{paragraph('Note.')}</w:footnote></w:footnotes>",
        "word/header1.xml": f"<w:hdr {W}>{paragraph('Header')}</w:hdr>",
    }
    book = read_book(write(paragraph(runs), f"<w:tbl><w:tr>{row}</w:tr></w:tbl>", extra=extra))
    assert text_of(book) == "Habit is 10⁶\n\nBoxed.\n\nBuy | 12\n\nNote."
    assert chapters_of(book) == ["", "Notes"]


def test_entities_are_not_loaded(write, tmp_path):
    (tmp_path / "outside").write_text("OUTSIDE")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "outside").as_uri()}">]>'
    xml = f"{doctype}<w:document {W}>{paragraph('Text &e; here')}</w:document>"
    assert text_of(read_book(write(extra={"word/document.xml": xml}))) == "Text here"


def test_bad_files(write):
    cut = f"<w:document {W}><w:body>{paragraph('One.')}<w:p><w:r>"
    assert refusal(write(extra={"word/document.xml": cut})) == "book_damaged"
    assert refusal(write("<w:sdt>" * 3000, paragraph("Deep."), "</w:sdt>" * 3000)) == "book_too_deep"
    assert refusal(write()) == "book_empty"
