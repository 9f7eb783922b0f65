"""FictionBook 2, plain or zipped. Many are not well-formed XML, so the text is read as HTML."""

import re
from html import escape
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from core.errors import Problem
from tools.library.document import Document
from tools.library.formats import limits
from tools.library.formats.archive import BookZip
from tools.library.formats.chapters import notes_heading, with_chapters
from tools.library.formats.markup import blocks_of
from tools.library.formats.outline import Block, Heading, sections_of
from tools.library.formats.parsing import decode_markup, parse_html, text_of
from tools.library.formats.signatures import ZIP, members_ending

PREFIX = re.compile(r"(</?)\w+:(?=\w)")
TITLE_INFO = re.compile(r"<title-info\b(?:(?!</?title-info\b).)*+</title-info>", re.DOTALL)
BODY = re.compile(r"<body\b([^<>]*)>(.*?)(?=<body\b|<binary\b|</FictionBook)", re.DOTALL)
NOTES = re.compile(r"name\s*=\s*[\"'](?:\w*notes|comments|примечания|комментарии)", re.IGNORECASE)
CDATA = re.compile(r"<!\[CDATA\[((?:(?!<!\[CDATA\[|\]\]>).)*+)\]\]>", re.DOTALL)
TAG = re.compile(r"<(/?)([a-zA-Z][\w-]*)((?:\s[^<>]*?)?)(/?)>")
AS_HTML = (
    dict.fromkeys(("section", "epigraph", "cite", "poem", "stanza", "annotation", "title"), "div")
    | dict.fromkeys(("p", "subtitle", "text-author", "date"), "div")
    | {name: name for name in ("table", "tr", "td", "th", "sup", "code")}
)
UNSEEN = {
    "body",
    "emphasis",
    "strong",
    "style",
    "strikethrough",
    "sub",
    "image",
    "empty-line",
    "i",
    "b",
    "em",
}


def read(path: Path) -> Document:
    xml = PREFIX.sub(r"\1", decode_markup(_load(path)))
    if "</FictionBook" not in xml:
        raise Problem("book_damaged")
    xml = CDATA.sub(lambda found: escape(found[1]), xml)
    bodies = BODY.findall(xml)
    limits.check_text(sum(len(body) for _, body in bodies))
    text: list[Block] = []
    notes: list[Block] = []
    for index, (attributes, body) in enumerate(bodies):
        if index and NOTES.search(attributes):
            notes += [notes_heading(text), *_notes(body)]
        else:
            text += blocks_of(_as_html(body))
    title, author = _description(xml)
    return Document(title, author, sections_of([*with_chapters(text), *notes], title))


def _load(path: Path) -> bytes:
    data = path.read_bytes()
    if not data.startswith(ZIP):
        return data
    with ZipFile(path) as zipped:
        return BookZip(zipped).read(members_ending(".fb2", zipped)[0])


def _description(xml: str) -> tuple[str, str]:
    found = TITLE_INFO.search(xml)
    if not found:
        return "", ""
    info = parse_html(found[0])

    def field(parent: Any, name: str) -> str:
        return next(map(text_of, parent.iter(name)), "")

    authors = (
        " ".join(filter(None, (field(author, f"{part}-name") for part in ("first", "middle", "last"))))
        or field(author, "nickname")
        for author in info.iter("author")
    )
    return field(info, "book-title"), ", ".join(dict.fromkeys(filter(None, authors)))


def _notes(body: str) -> list[Block]:
    """Each note is a section titled by its number. Together they make one chapter."""
    blocks: list[Block] = []
    label = ""
    for block in blocks_of(_as_html(body)):
        if isinstance(block, Heading):
            label += f"{block.title.rstrip('.')}. "
        else:
            blocks.append(label + block)
            label = ""
    return blocks


def _as_html(body: str) -> str:
    depth = 0
    heading = ""  # the HTML tag of the section's title, while that is open
    previous = ""

    def convert(tag: re.Match[str]) -> str:
        nonlocal depth, heading, previous
        closing, name, attributes, empty = tag.groups()
        opens_section, previous = previous == "section", closing + name
        if empty:
            previous = "section" if opens_section else previous
            return "<td></td>" if name == "td" else " " if name in ("empty-line", "br") else ""
        if name == "section":
            depth += -1 if closing else 1
        elif name == "title" and opens_section and not closing:  # poems and the book have titles too
            heading = f"h{min(max(depth, 1), 6)}"
            return f"<{heading}>"
        elif name == "title" and heading:
            ended, heading = heading, ""
            return f"</{ended}>"
        elif name == "v" or (name == "p" and heading):
            return "<br>" if closing else ""
        elif name == "a":
            role = ' role="noteref"' if re.search(r"type\s*=\s*[\"']note", attributes) else ""
            return "</a>" if closing else f'<a href="#"{role}>' if "#" in attributes else "<a>"
        if name in AS_HTML:
            return f"<{closing}{AS_HTML[name]}>"
        # What is left is either other markup, or an editor's <sic> that nobody escaped.
        return "" if name in UNSEEN or "=" in attributes or f"</{name}>" in closers else escape(tag[0])

    closers = set(re.findall(r"</[\w-]+>", body))
    return TAG.sub(convert, body)
