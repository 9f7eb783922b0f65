"""Reads a book file. A format is a module here with `read(path) -> Document`, and a row in READERS."""

import logging
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from core.errors import Problem
from tools.library.document import Document
from tools.library.formats import limits
from tools.library.formats.cleaning import tidy
from tools.library.formats.gutenberg import without_boilerplate
from tools.library.formats.metadata import sane_author, sane_title
from tools.library.formats.signatures import reader_by_content
from tools.library.formats.title_guess import named

log = logging.getLogger(__name__)

# Modules are named, not imported, so that a parser is loaded only when its format is read.
READERS = {
    ".epub": "epub",
    ".fb2": "fb2",
    ".fb2.zip": "fb2",
    ".pdf": "pdf",
    ".docx": "docx",
    ".mobi": "mobi",
    ".azw": "mobi",
    ".azw3": "mobi",
    ".html": "webpage",
    ".htm": "webpage",
    ".xhtml": "webpage",
    ".txt": "txt",
    ".md": "markdown",
    ".markdown": "markdown",
}


def book_suffix(name: str) -> str:
    """The key of READERS that a file name ends in, or "". `Path.suffix` would miss `.fb2.zip`."""
    return next((suffix for suffix in READERS if name.lower().endswith(suffix)), "")


def read_book(path: Path, progress: Callable[[int, int], None] | None = None) -> Document:
    """The clean text of a book, with its places. Every failure is a Problem."""
    try:
        whole = _read(path, progress)
        book = without_boilerplate(whole)
    except Problem:
        raise
    except MemoryError as error:
        raise Problem("book_too_much_memory", limit=limits.MEMORY_MB) from error
    except Exception as error:
        log.debug("Could not read %s", path, exc_info=True)
        if isinstance(error, OSError) and error.filename:
            raise Problem("book_unreadable", reason=error.strerror or error) from error
        # Parsers fail on damaged files in more ways than they document.
        raise Problem("book_damaged") from error
    sections = [replace(s, text=tidy(s.text), chapter=tidy(s.chapter)) for s in book.sections]
    sections = [s for s in sections if any(map(str.isalnum, s.text))]
    if not sections:
        raise Problem("book_empty")
    stem = path.name[: -len(book_suffix(path.name))] or path.stem
    book = named(Document(sane_title(book.title), sane_author(book.author), sections), stem)
    return replace(book, gap=whole.gap)


def _read(path: Path, progress: Callable[[int, int], None] | None) -> Document:
    by_name = READERS.get(book_suffix(path.name))
    # A browser saves a second `book.fb2.zip` as `book.fb2 (1).zip`.
    if by_name is None and path.suffix.lower() != ".zip":
        raise Problem("book_unknown_format", supported=", ".join(READERS))
    size = path.stat().st_size
    if not size:
        raise Problem("book_empty")
    limits.check_file(size)
    reader = reader_by_content(path) or by_name
    if reader is None:
        raise Problem("book_damaged")
    read = import_module(f"{__name__}.{reader}").read
    book: Document = read(path, progress) if reader == "pdf" else read(path)
    return book
