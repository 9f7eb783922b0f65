import textwrap

import pytest

from tests.tools.library.builders import chapters_of, text_of
from tools.library.formats import read_book


@pytest.fixture
def read(tmp_path):
    def read(html, encoding="utf-8"):
        (tmp_path / "page.html").write_bytes(html.encode(encoding))
        return read_book(tmp_path / "page.html")

    return read


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        ("Сон в летнюю ночь", "koi8-r", "windows-1251"),
        ("Сон в летнюю ночь", "cp1251", "iso-8859-1"),
        ("Сон в летнюю ночь", "mac-cyrillic", "x-mac-cyrillic"),
        ("Сон в летнюю ночь", "utf-8", "koi8-r"),
        ("André said “no”", "cp1252", "iso-8859-1"),
        ("Zażółć gęślą jaźń", "iso-8859-2", "iso-8859-2"),
    ],
)
def test_encodings(read, text, encoding, declared):
    book = read(f'<meta charset="{declared}"><title>{text}</title><p>{text}', encoding)
    assert (book.title, text_of(book)) == (text, text)


def test_a_saved_article_comes_without_its_site(read):
    book = read(
        '<title>Moods | A site</title><meta property="og:title" content="Moods">'
        '<meta name="Author" content="Selden"><div>Log in</div><main><h1>Moods</h1>'
        '<ul><li><a href="#a">Fear</a><li><a href="#b">Hope</a><li><a href="#c">Rest</a></ul>'
        "<h2>I<br>Fear</h2><p>Sell 10<sup>6</sup> shares.<sup>2</sup><script>x()</script>"
        '<h2>Hope</h2><p>Buy, <a href="#a">as said</a>.<button>Share</button></main><footer>Cookies</footer>'
    )
    assert (book.title, book.author, chapters_of(book)) == ("Moods", "Selden", ["I. Fear", "Hope"])
    assert text_of(book) == "Moods\n\nI. Fear\n\nSell 10⁶ shares.\n\nHope\n\nBuy, as said."


@pytest.mark.parametrize(
    "title", ["The Project Gutenberg eBook of Led by Fear, by Selden.", "Led by Fear | Project Gutenberg"]
)
def test_gutenberg_page(read, title):
    book = read(
        f"<title>{title}</title><h2>The Project Gutenberg eBook of Led by Fear</h2><p>Author: Selden</p>"
        "<div>*** START OF THE PROJECT GUTENBERG EBOOK LED BY FEAR ***</div><p>Sell.</p><h2>Hope</h2><p>Buy."
        "<div>*** END OF THE PROJECT GUTENBERG EBOOK LED BY FEAR ***</div><h2>Licence</h2><p>Terms."
    )
    assert (book.title, book.author) == ("Led by Fear", "Selden")
    assert [(s.chapter, s.text) for s in book.sections] == [("", "Sell."), ("Hope", "Hope\n\nBuy.")]


def test_a_text_file_inside_pre(read):
    prose = " ".join(["рынок падал всю неделю, и никто не знал почему"] * 8)
    wrapped = textwrap.fill(prose, 70)
    book = read(f"<pre><h2>Глава 1</h2>\n{wrapped}\n\nГлава 2\n\n{wrapped}</pre>")
    assert [s.text for s in book.sections] == [f"Глава 1\n\n{prose}", f"Глава 2\n\n{prose}"]


def test_chapters_set_apart_by_line_breaks_alone(read):
    book = read("<b>I<br>FEAR</b><br><br>Sell.<br>Wait.<br><b>II</b><br>Buy.")
    assert [(s.chapter, s.text) for s in book.sections] == [
        ("I. FEAR", "I. FEAR\n\nSell.\nWait."),
        ("II", "II\n\nBuy."),
    ]


def test_old_markup_loses_no_text(read):
    book = read("<body>" + "<font size=2>word " * 3000 + "</body></html><p>The end.")
    assert text_of(book) == " ".join(["word"] * 3000) + "\n\nThe end."
