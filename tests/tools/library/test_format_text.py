"""Plain text and Markdown."""

import base64
import textwrap

import pytest

from tests.tools.library.builders import PROSE, chapters_of, refusal, text_of
from tools.library.formats.headings import heading_in


@pytest.mark.parametrize(
    "line", ["Chapter 12", "CHAPTER TWENTY-ONE", "Chapter IV. Habit", "Глава 3", "Песнь первая", "XIV.", "Х"]
)
def test_heading_lines(line):
    assert heading_in(line)


@pytest.mark.parametrize(
    "line", ["Chapter 5 shows why.", "Глава семьи молчал.", "I. Buy low", "I went home", "Part of it", "42"]
)
def test_prose_is_not_a_heading(line):
    assert not heading_in(line)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251", "koi8-r"])
def test_verse_keeps_its_lines_in_any_encoding(read_text, encoding):
    verse = "У лукоморья дуб зелёный;\nЗлатая цепь на дубе том:"
    book = read_text(f"Песнь первая\n\n{verse}\n".replace("\n", "\r\n"), "Руслан_и_Людмила.TXT", encoding)
    assert (book.title, chapters_of(book)) == ("Руслан и Людмила", ["Песнь первая"])
    assert verse in text_of(book)


@pytest.mark.parametrize(("indent", "gap"), [("", "\n\n"), ("    ", "\n")])
def test_hard_wrapped_prose_is_unwrapped(read_text, indent, gap):
    paragraph = textwrap.fill(PROSE, 70, initial_indent=indent)
    assert text_of(read_text(gap.join([paragraph] * 3))) == "\n\n".join([PROSE] * 3)


def test_broken_words_are_mended_and_compounds_kept(read_text):
    book = read_text("Пси-\nхология учит, что кто-\nнибудь ответит по-\nмосковски.")
    assert text_of(book) == "Психология учит, что кто-нибудь ответит по-московски."


def test_contents_list_makes_no_chapters_and_parts_qualify_them(read_text):
    book = read_text(
        "Chapter 1. Fear\nChapter 2. Hope\n\nA word first.\n\n"
        "PART ONE\n\nChapter 1\nFear\n\nSell.\n\nChapter 2\n\nWait.\n\nPART TWO\n\nChapter 1\n\nBuy."
    )
    assert chapters_of(book) == [
        "",
        "PART ONE › Chapter 1. Fear",
        "PART ONE › Chapter 2",
        "PART TWO › Chapter 1",
    ]


def test_gutenberg_header_names_the_book_and_stays_out(read_text):
    book = read_text(
        "Title: The Will\n       to Believe\n\nAuthor: William James\n\n"
        "*** START OF THIS PROJECT GUTENBERG EBOOK THE WILL ***\n\nProduced by volunteers\n\n"
        "It is _very\nplain_,[1] says my_notes.[Illustration]\n\n"
        "*** END OF THIS PROJECT GUTENBERG EBOOK THE WILL ***\nThe licence."
    )
    assert (book.title, book.author) == ("The Will to Believe", "William James")
    assert " ".join(text_of(book).split()) == "It is very plain, says my_notes."


def test_base64_stays_out(read_text):
    picture = base64.encodebytes(bytes(range(256)) * 2).decode()
    assert text_of(read_text(f"Before.\n\n{picture}\nAfter.")) == "Before.\n\nAfter."


@pytest.mark.parametrize("name", ["book.txt", "book.md"])
def test_terminal_codes_stay_out(read_text, name):
    assert text_of(read_text(f"\x1b[32m{PROSE}\x1b[0m\x00 More.", name)) == f"{PROSE} More."


# Markdown


def test_markdown(read_text):
    book = read_text(
        '---\ntitle: "Habit: a study"\nauthor:\n  - William James\n---\n# Habit\n\n## One\n\n'
        "A **bold** [link](http://example.org)[^1] to [[page|a note]]\nand <i>more</i>."
        "![](data:image/png;base64,AAAA)\n\n### Code\n\n```\n# no heading\nclose[1]\n```\n\n"
        "Two\n---\n\n| a | b |\n|---|---|\n| 1 | 2 |\n",
        "book.md",
    )
    assert (book.title, book.author) == ("Habit: a study", "William James")
    assert chapters_of(book) == ["One", "One › Code", "Two"]
    assert "A bold link to a note and more.\n" in text_of(book)
    assert "# no heading\nclose[1]" in text_of(book)
    assert "1 | 2" in text_of(book)


def test_deep_markdown_is_read_whole_or_refused(read_text, tmp_path):
    assert text_of(read_text("".join(f"{'  ' * n}- item {n}\n" for n in range(20)), "a.md")).endswith(
        "item 19"
    )
    (tmp_path / "b.md").write_text("Start.\n\n" + ">" * 200 + " End.")
    assert refusal(tmp_path / "b.md") == "book_too_deep"


def test_an_opening_rule_is_not_front_matter(read_text):
    assert "First words." in text_of(read_text("---\n\nFirst words.\n\n---\n\nMore.", "book.md"))


@pytest.mark.parametrize(
    ("front", "title", "author"),
    [
        ("---\n'title': 'Low Tide'\n\"author\": Ada Moss\nlayout: book\n---", "Low Tide", "Ada Moss"),
        ('---\n# draft\ntitle: Low Tide # for now\nauthor: "Ada Moss" # alias\n...', "Low Tide", "Ada Moss"),
        (
            '---\n\nTitle: >\n  Low\n  Tide\nauthors: ["Moss, Ada", Bo Lind]\n---',
            "Low Tide",
            "Moss, Ada, Bo Lind",
        ),
        ("---\ntitle: 1984\nauthor:\n  name: Ada Moss\n  layout: x\n---", "1984", "Ada Moss"),
        ("---\ntitle: Tide: a study\nauthor: [Ada Moss]\nlayout: book\n---", "Tide: a study", "Ada Moss"),
        ('---\ntitle: Отлив\nauthor: "[[Ада Мосс]]"\n---', "Отлив", "Ада Мосс"),
        (
            '+++\ntitle = "Low Tide" # for now\nauthors = ["Ada Moss"]\n[extra]\nlayout = 1\n+++',
            "Low Tide",
            "Ada Moss",
        ),
    ],
)
def test_front_matter_names_the_book_and_stays_out(read_text, front, title, author):
    book = read_text(f"{front}\n\n{PROSE}\n", "book.md")
    assert (book.title, book.author, text_of(book)) == (title, author, PROSE)


@pytest.mark.parametrize(
    "opening",
    [
        "\nNote: found in a loft.\n\n# One\n\nA green kettle sang.\n",
        "note: found in a loft.\n\nA green kettle sang.\n",
        "Ada: is that the green kettle?\n\nBo: it is.\n",
        "\nwarning: a green kettle is hot\n",
        "Date: 3 May. We packed the green kettle.\n\nNothing else happened: it rained.\n",
    ],
)
def test_text_between_two_rules_stays_though_it_has_a_colon(read_text, opening):
    assert "green kettle" in text_of(read_text(f"---\n{opening}\n---\n\n{PROSE}", "book.md"))
