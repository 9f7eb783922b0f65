"""What every book reader gives."""

from dataclasses import dataclass

from core.errors import Problem


@dataclass(frozen=True)
class Section:
    """A run of text that has one place in its book. Paragraphs are separated by a blank line."""

    text: str
    chapter: str = ""
    page: int | None = None  # position in a PDF, from 1


@dataclass(frozen=True)
class Document:
    title: str
    author: str
    sections: list[Section]
    gap: Problem | None = None  # what is missing from a book that could be read only in part
