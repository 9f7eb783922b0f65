"""Plain text: hard-wrapped or a paragraph a line, prose or verse."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path

from tools.library.document import Document, Section
from tools.library.formats.chapters import LONGEST_NAME, without_contents
from tools.library.formats.cleaning import without_base64, without_italics, without_note_markers
from tools.library.formats.gutenberg import without_boilerplate
from tools.library.formats.headings import heading_in, is_only_a_number
from tools.library.formats.outline import Block, Heading, sections_of
from tools.library.formats.textfile import load_text
from tools.library.formats.unwrap import SENTENCE_END, full_width, mark_hyphens, mend_hyphens, unwrap

PAGE_NUMBER = re.compile(r"^[ \t]*[-–—] ?\d{1,4} ?[-–—][ \t]*$", re.MULTILINE)
WRAP_WIDTHS = range(45, 121)  # narrower is verse, wider is a paragraph a line


def read(path: Path) -> Document:
    whole = without_boilerplate(Document("", "", [Section(load_text(path))]))
    return Document(whole.title, whole.author, sections_of(blocks_in(whole.sections[0].text)))


def blocks_in(text: str) -> list[Block]:
    text = PAGE_NUMBER.sub("", without_base64(text))
    text = without_note_markers(without_italics(text))
    width = _wrap_width(text.split("\n"))
    lines = mend_hyphens([mark_hyphens(text)])[0].split("\n")
    return list(_blocks(lines, width))


def _wrap_width(lines: list[str]) -> int | None:
    """The margin of a hard-wrapped text, known by long lines that stop in mid-sentence."""
    width = full_width(lines)
    long_lines = [(a, b.strip()) for a, b in pairwise(lines) if len(a.strip()) > width * 0.8]
    continued = sum(following[:1].islower() for _, following in long_lines)
    return width if width in WRAP_WIDTHS and continued > len(long_lines) / 4 else None


def _blocks(lines: list[str], width: int | None) -> Iterator[Block]:
    headings = without_contents(_headings(lines, width), lines)
    start = 0
    for index, heading in headings.items():
        yield from _paragraphs(lines[start:index], width)
        start = index + 1
        if is_only_a_number(heading.title) and (below := _name_below(lines, index)) and below not in headings:
            heading = heading.with_name(lines[below].strip())
            start = below + 1
        yield heading
    yield from _paragraphs(lines[start:], width)


def _headings(lines: list[str], width: int | None) -> dict[int, Heading]:
    found: dict[int, Heading] = {}
    for index, line in enumerate(lines):
        if heading := heading_in(line):
            above = lines[index - 1].strip() if index else ""
            apart = not above or index - 1 in found
            # The margin can leave "Chapter 5." or "I." alone on the last line of a paragraph.
            wrapped_here = width and len(above) > width * 0.7 and not SENTENCE_END.search(above)
            if apart or not wrapped_here:
                found[index] = heading
    return found


def _name_below(lines: list[str], index: int) -> int | None:
    """The line that names the chapter numbered at `index`: short, alone and not a sentence."""
    below = next((i for i in range(index + 1, min(index + 4, len(lines) - 1)) if lines[i].strip()), None)
    if below is None:
        return None
    name = lines[below].strip()
    if len(name) > LONGEST_NAME or not name[0].isupper():
        return None
    alone = not lines[below + 1].strip()
    return below if name.isupper() or (alone and name[-1] not in ".,;:!?…") else None


def _paragraphs(lines: list[str], width: int | None) -> Iterator[str]:
    for has_text, group in groupby(lines, key=lambda line: bool(line.strip())):
        if not has_text:
            continue
        run = list(group)
        if width:
            yield from (unwrap(part, width, guess_paragraphs=False) for part in _split_at_indents(run))
        else:
            yield ("\n\n" if max(map(len, run)) > max(WRAP_WIDTHS) else "\n").join(run)


def _split_at_indents(run: list[str]) -> Iterator[list[str]]:
    """Some texts mark a paragraph by an indent alone, with no blank line."""
    indents = [len(line) - len(line.lstrip()) for line in run]
    margin, start = min(indents), 0
    for index in range(1, len(run)):
        if indents[index] > margin and SENTENCE_END.search(run[index - 1].rstrip()):
            yield run[start:index]
            start = index
    yield run[start:]
