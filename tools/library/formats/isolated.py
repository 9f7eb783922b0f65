"""Reads a book in the sandbox."""

import os
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path
from typing import Any

from core.errors import BookInterrupted, Problem
from tools import sandbox
from tools.library.document import Document, Section
from tools.library.formats import limits, read_book


def parser() -> sandbox.Child:
    """For reading several books in a row. The caller closes it."""
    return sandbox.Child(limits.MEMORY_MB)


async def read_isolated(
    path: Path, progress: Callable[[int, int], None] | None = None, child: sandbox.Child | None = None
) -> Document:
    """`read_book`, within the limits of time and memory. `progress` gets OCR's pages done and in all."""
    if child is None:
        async with aclosing(parser()) as own:
            return await read_isolated(path, progress, own)
    sections = []

    def receive(message: list[Any]) -> None:
        match message:
            case ["progress", done, total] if progress:
                progress(done, total)
            case ["section", text, chapter, page]:
                sections.append(Section(text, chapter, page))

    name = os.fsencode(path.name).decode(errors="replace")
    try:
        title, author, gap = await child.run(
            f"{__name__}:_job", path, seconds=limits.SECONDS, on_message=receive
        )
    except sandbox.SandboxTimeout:
        raise Problem("book_parser_hung", name=name, seconds=limits.SECONDS) from None
    except sandbox.SandboxCrashed as crash:
        if crash.terminated:
            raise BookInterrupted("book_interrupted") from None
        raise Problem("book_parser_crashed", name=name) from None
    return Document(title, author, sections, Problem.from_json(*gap) if gap else None)


def _job(path: Path) -> object:
    os.nice(max(0, 5 - os.nice(0)))  # the chat comes first
    book = read_book(path, lambda done, total: sandbox.send("progress", done, total))
    for section in book.sections:  # one at a time, so that a long book does not stall the parent
        sandbox.send("section", section.text, section.chapter, section.page)
    return book.title, book.author, book.gap and (book.gap.key, book.gap.values)
