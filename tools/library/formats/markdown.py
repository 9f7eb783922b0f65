"""Markdown, with optional front matter."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

from core.errors import Problem
from tools.library.document import Document
from tools.library.formats import limits
from tools.library.formats.chapters import with_chapters
from tools.library.formats.front_matter import split_front_matter
from tools.library.formats.markup import blocks_of
from tools.library.formats.outline import sections_of
from tools.library.formats.textfile import load_text

# Common extensions that CommonMark would leave in the text.
FOOTNOTE_LABEL = re.compile(r"^\[\^[\w-]+\]: *|\[\^[\w-]+\]", re.MULTILINE)
EMBEDDED_FILE = re.compile(r"!\[\[[^\[\]\n]+\]\]")
WIKI_LINK = re.compile(r"\[\[(?:[^\[\]|\n]+\|)?([^\[\]\n]+)\]\]")
HEADING_ID = re.compile(r"\{#[^{}\n]+\}[ \t]*$", re.MULTILINE)


def read(path: Path) -> Document:
    title, author, text = split_front_matter(load_text(path))
    for noise in (FOOTNOTE_LABEL, EMBEDDED_FILE, HEADING_ID):
        text = noise.sub("", text)
    html = _as_html(WIKI_LINK.sub(r"\1", text))
    blocks = with_chapters(blocks_of(html))
    return Document(title, author, sections_of(blocks, title))


def _as_html(text: str) -> str:
    parser = MarkdownIt("commonmark", {"maxNesting": limits.MARKDOWN_NESTING})
    tokens = parser.enable(["table", "strikethrough"]).parse(text)
    # Past its limit the parser silently drops the rest of the text.
    if any(token.level >= limits.MARKDOWN_NESTING - 1 for token in tokens):
        raise Problem("book_too_deep", limit=limits.MARKDOWN_NESTING)
    return str(parser.renderer.render(tokens, parser.options, {}))
