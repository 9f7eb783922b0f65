"""Finds the chapters of a book that has no table of contents to name them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from core.texts import language_of, say
from tools.library.formats.headings import heading_in, is_only_a_number, label_of
from tools.library.formats.outline import LEAF, Block, Heading

LONGEST_NAME = 70
LINKS_IN_CONTENTS = 3
# With too few chapters to list, converters fill a table of contents with any links that they find.
STRAY_ENTRY = re.compile(
    r"(footnote|note|сноска|pp?\.|page|стр\.|с\.)\s*\d+|\[\w{1,3}\]|[*←↩]+", re.IGNORECASE
)


class Link(str):
    """A paragraph that is nothing but a link to another place in the book."""


def without_link_lists(blocks: list[Block]) -> list[Block]:
    """A printed table of contents matches many searches and answers none."""
    kept: list[Block] = []
    for is_link, group in groupby(blocks, key=lambda block: isinstance(block, Link)):
        run = list(group)
        if not is_link or sum(str(link).count("\n") + 1 for link in run) < LINKS_IN_CONTENTS:
            kept += run
    return kept


def names_chapters(contents: list[str]) -> bool:
    """Converters write a single "Start" when they find no chapters."""
    return (
        len(contents) > 1
        and sum(bool(STRAY_ENTRY.fullmatch(title)) for title in contents) < len(contents) / 5
    )


def with_chapters(blocks: list[Block]) -> list[Block]:
    if sum(isinstance(block, Heading) for block in blocks) < 2:
        blocks = _guess_headings(blocks)
    headings = [block for block in blocks if isinstance(block, Heading)]
    if (
        not headings
        or heading_in(headings[0].title)
        or any(h.level <= headings[0].level for h in headings[1:])
    ):
        return blocks
    # A lone top heading names the whole book, and would only lengthen every chapter's name.
    return [replace(headings[0], level=LEAF) if block is headings[0] else block for block in blocks]


def with_named_numbers(blocks: list[Block]) -> list[Block]:
    """`Chapter 1` and its name are often set as two headings."""
    joined: list[Block] = []
    for block in blocks:
        above = joined[-1] if joined else None
        if (
            isinstance(block, Heading)
            and isinstance(above, Heading)
            and above.printed
            and block.printed
            and above.level == block.level
            and is_only_a_number(above.title)
            and not heading_in(block.title)
        ):
            joined[-1] = above.with_name(block.title)
        else:
            joined.append(block)
    return joined


def notes_heading(book: list[Block]) -> Heading:
    """For notes that the file keeps apart from the text. It is in the book's language."""
    language = language_of(" ".join(block for block in book[:50] if isinstance(block, str)))
    return Heading(say("book_notes", language or "en"), 0, printed=False)


def without_contents(headings: dict[int, Heading], lines: Sequence[str]) -> dict[int, Heading]:
    """In a table of contents headings of one level are adjacent, and each comes again later."""
    last_seen = {label_of(heading.title).casefold(): index for index, heading in headings.items()}
    listed = set()
    for first, second in pairwise(headings):
        alike = headings[first].level == headings[second].level
        if alike and not any(line.strip() for line in lines[first + 1 : second]):
            listed |= {first, second}
    return {
        index: heading
        for index, heading in headings.items()
        if index not in listed or last_seen[label_of(heading.title).casefold()] == index
    }


def _guess_headings(blocks: list[Block]) -> list[Block]:
    """Converters and typists leave `Chapter 3` as an ordinary paragraph."""
    blocks = [part for block in blocks for part in _parts(block)]
    lines = [block if isinstance(block, str) else block.title for block in blocks]
    found = without_contents({i: h for i, line in enumerate(lines) if (h := heading_in(line))}, lines)
    guessed: list[Block] = []
    for index, block in enumerate(blocks):
        above = found.get(index - 1)
        if above and is_only_a_number(above.title) and index not in found and _is_name(lines[index]):
            guessed[-1] = above.with_name(lines[index])
        elif found and isinstance(block, Heading) and index not in found:
            guessed.append(replace(block, level=LEAF))
        else:
            guessed.append(found.get(index, block))
    return guessed


def _parts(block: Block) -> list[Block]:
    """Line breaks may be all that sets a heading apart, from its name or from the text."""
    if isinstance(block, Heading) or not any(map(heading_in, block.split("\n"))):
        return [block]
    spaced = "\n".join(f"\n{line}\n" if heading_in(line) else line.strip() for line in block.split("\n"))
    return [text.strip() for text in spaced.split("\n\n") if text.strip()]


def _is_name(line: str) -> bool:
    return len(line) <= LONGEST_NAME and "\n" not in line and line[0].isupper() and line[-1] not in ".,;:!…"
