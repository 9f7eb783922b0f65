"""Turns a run of headings and paragraphs into sections that know their chapter."""

from collections.abc import Iterable
from dataclasses import dataclass

from tools.library.document import Section

LEAF = 99  # the level of a heading that the next heading always replaces
DEEPEST = 3
LONGEST_TITLE = 120


@dataclass(frozen=True)
class Heading:
    title: str
    level: int
    printed: bool = True  # False for a label from the table of contents, which is not in the text

    def with_name(self, name: str) -> "Heading":
        """`Chapter 1` and `Habit` make `Chapter 1. Habit`."""
        return Heading(f"{self.title.rstrip('.:')}. {name}", self.level)


Block = Heading | str


class Outline:
    """Names the current place. Parents are included, because every part may have its `Chapter 1`."""

    def __init__(self, book_title: str = "") -> None:
        whole = book_title.strip().casefold()
        self._book_titles = {whole, whole.partition(":")[0]}
        self._open: list[Heading] = []

    def enter(self, heading: Heading) -> str:
        self._open = [parent for parent in self._open if parent.level < heading.level]
        titles = [p.title for p in self._open if p.title.strip().casefold() not in self._book_titles]
        self._open.append(heading)
        path = [" ".join(title.split())[:LONGEST_TITLE] for title in (*titles, heading.title)]
        return " › ".join(list(dict.fromkeys(filter(None, path)))[:DEEPEST])


def sections_of(blocks: Iterable[Block], book_title: str = "") -> list[Section]:
    outline = Outline(book_title)
    sections: list[Section] = []
    paragraphs: list[str] = []
    chapter, has_body = "", False
    for block in blocks:
        if isinstance(block, str):
            paragraphs.append(block)
            has_body = True
            continue
        # A heading with nothing under it opens the next section: alone it would be a useless hit.
        if has_body:
            sections.append(Section("\n\n".join(paragraphs), chapter))
            paragraphs, has_body = [], False
        chapter = outline.enter(block)
        if block.printed:
            paragraphs.append(block.title)
    return [*sections, Section("\n\n".join(paragraphs), chapter)]
