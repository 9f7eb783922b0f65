"""Where on a PDF's pages its chapters start."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tools.library.formats.cleaning import DOT_LEADER
from tools.library.formats.headings import NUMBERED, heading_in, is_only_a_number, label_of
from tools.library.formats.outline import Heading, Outline
from tools.library.formats.unwrap import SENTENCE_END

TOP_LINES = 2
MOST_ON_A_PAGE = 3  # more headings make a table of contents
SCANNERS_LABEL = re.compile(r"(page|p|стр|страница|img|image|scan)?[\W_]*\d+(\.\w{3,4})?", re.IGNORECASE)

Starts = list[tuple[int, Heading]]  # with the index of the line


def split_into_chapters(
    pages: list[list[str]], headers: list[str], bookmarks: dict[int, list[Heading]], title: str
) -> Iterator[tuple[int, str, list[str]]]:
    """The page, the chapter and the lines of each run of text that has one place."""
    labels = [heading.title for headings in bookmarks.values() for heading in headings]
    one_a_page = len(labels) > len(pages) * 0.8 and all(map(SCANNERS_LABEL.fullmatch, labels))
    starts = list(_without_bookmarks(pages, headers))
    if bookmarks and not one_a_page and (len(labels) > 1 or not any(starts)):
        starts = [_located(bookmarks.get(index, []), lines) for index, lines in enumerate(pages)]
    outline, chapter = Outline(title), ""
    for page, (lines, headings) in enumerate(zip(pages, starts, strict=True), 1):
        places: dict[int, list[str]] = {}
        for line, heading in headings:
            places.setdefault(line, []).append(outline.enter(heading))
        for start, end in pairwise([*sorted({0, *places}), len(lines)]):
            here = places.get(start, [chapter])
            # Of several that start together, name the first that is not just the parent of the next.
            name = next((a for a, b in pairwise(here) if not b.startswith(f"{a} ›")), here[-1])
            yield page, name, lines[start:end]
            chapter = here[-1]


def _without_bookmarks(pages: list[list[str]], headers: list[str]) -> Iterator[Starts]:
    """Printed headings. Where one was missed, the running header tells that a new chapter is under way."""
    current: dict[int, str] = {}  # the label at each level
    for lines, header in zip(pages, headers, strict=True):
        starts = _printed(lines)
        named = heading_in(header) if NUMBERED.match(header) and not starts else None
        if named and label_of(named.title).casefold() != current.get(named.level):
            title = named.title if is_only_a_number(named.title) else re.sub(r" \d+$", "", named.title)
            starts = [(0, Heading(title, named.level))]
        current |= {heading.level: label_of(heading.title).casefold() for _, heading in starts}
        yield starts


def _printed(lines: list[str]) -> Starts:
    found = [(index, heading) for index, line in enumerate(lines) if (heading := heading_in(line))]
    if len(found) > MOST_ON_A_PAGE or any(DOT_LEADER.search(line) for line in lines[:5]):
        return [
            (0, heading) for index, heading in found if index == 0 and not re.search(r"\d", heading.title)
        ]
    starts = []
    for index, heading in found:
        if index < TOP_LINES and not (index and SENTENCE_END.search(lines[0])):
            starts.append((0, _with_name(heading, lines[index + 1 :])))
        elif SENTENCE_END.search(lines[index - 1]) and (
            is_only_a_number(heading.title) or (NUMBERED.match(heading.title) and heading.title[-1] != ".")
        ):
            starts.append((index, _with_name(heading, lines[index + 1 :])))
    return starts


def _with_name(heading: Heading, below: list[str]) -> Heading:
    if is_only_a_number(heading.title) and below and below[0].isupper() and not heading_in(below[0]):
        return heading.with_name(below[0])
    return heading


def _located(bookmarks: list[Heading], lines: list[str]) -> Starts:
    """A bookmark starts at the line that prints its title; failing that, with the one before it."""
    starts, start = [], 0
    for bookmark in bookmarks:
        line = next((i for i in range(start, len(lines)) if _prints(lines[i], bookmark.title)), start)
        if line > start and is_only_a_number(lines[line - 1]):
            line -= 1
        # Two lines of a heading, or of a parent heading, would be a useless passage alone.
        if line - start > TOP_LINES or any(SENTENCE_END.search(text) for text in lines[start:line]):
            start = line
        starts.append((start, bookmark))
    return starts


def _prints(line: str, title: str) -> bool:
    printed, named = (" ".join(re.findall(r"[^\W\d]+", text.casefold())) for text in (line, title))
    if is_only_a_number(title) or not named:
        return re.findall(r"\w+", line.casefold()) == re.findall(r"\w+", title.casefold())
    if line[0].islower() and not title[:1].islower():
        return False
    return printed == named or (len(printed) > 20 and named.startswith(printed))
