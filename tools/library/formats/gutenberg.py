"""Project Gutenberg wraps a book of any format in a header and a licence."""

import re
from dataclasses import replace

from tools.library.document import Document

START = re.compile(
    r"\*{3} ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*]{0,400}\*{3}|\*END\*? ?THE SMALL PRINT.*",
    re.IGNORECASE,
)
END = re.compile(
    r"(?:\*{3} ?|^[ \t]*)END OF (?:THE |THIS )?PROJECT GUTENBERG(?:['’]s|\s+E-?(?:BOOK|TEXT))",
    re.IGNORECASE | re.MULTILINE,
)
CREDITS = re.compile(r"\A\s*(?:Produced by|E-?text prepared by) .{0,500}?(?:\n\s*\n|\Z)", re.DOTALL)
PAGE_TITLE = re.compile(
    r"(?:the )?project gutenberg(?:['’]s)?(?: e-?(?:book|text))?(?: of|,)? "
    r"(?P<title>.+?)(?:,? by (?P<by>(?:(?! by ).)+?))?\.?",
    re.IGNORECASE,
)
SITE_NAME = re.compile(r"(?<!\s)\s*+(?:\||—|--)\s*(?:a )?project gutenberg.*", re.IGNORECASE)
HEADER_AS_CHAPTER = re.compile(r"^[^›]*project gutenberg[^›]*(?:› |$)", re.IGNORECASE)


def without_boilerplate(book: Document) -> Document:
    """The book between the markers. The header gives the title and author if the file gave none."""
    sections, header = book.sections, ""
    for index, section in enumerate(sections):
        if start := START.search(section.text):
            header = "\n".join([*(s.text for s in sections[:index]), section.text[: start.start()]])
            rest = CREDITS.sub("", section.text[start.end() :])
            sections = [replace(section, text=rest), *sections[index + 1 :]]
            break
    for index, section in enumerate(sections):
        if end := END.search(section.text):
            sections = [*sections[:index], replace(section, text=section.text[: end.start()])]
            break
    title, author = title_and_author(book.title)
    author = book.author or _field("Author", header) or author
    if header:
        sections = [replace(s, chapter=HEADER_AS_CHAPTER.sub("", s.chapter)) for s in sections]
    return Document(title or _field("Title", header), author, sections)


def title_and_author(page_title: str) -> tuple[str, str]:
    """From the <title> of one of its web pages. Any other title comes back as it is."""
    title = SITE_NAME.sub("", page_title)
    page = PAGE_TITLE.fullmatch(title)
    return (page["title"], page["by"] or "") if page else (title, "")


def _field(name: str, header: str) -> str:
    # A long value goes on in indented lines.
    found = re.search(rf"^ *{name}s?: *(.+(?:\n {{4,}}[^\s:][^\n:]*$)*)", header, re.MULTILINE)
    return found[1] if found else ""
