"""Finds running headers, footers and page numbers: what repeats at the edges of nearby pages."""

import re

from tools.library.formats.headings import NUMBERED, ROMAN, heading_in, is_only_a_number

EDGE_LINES = 3
NEARBY_PAGES = 6
LONGEST_HEADER = 120
NUMBER = re.compile(r"(?<![\w.,])\d{1,4}(?![\w,]|\.\d)")
ROMAN_PAGE = re.compile(ROMAN, re.IGNORECASE)
ROMAN_AT_EDGE = re.compile(r"^[ivx]{1,6} | [ivx]{1,6}$")
MISREAD_AT_EDGE = re.compile(r"^(?=\S*[^\sA-ZА-Я])\S{1,3} | (?=\S*[^\sA-ZА-Я])\S{1,3}$")

# A line's words, and how far its number is from the page's position. In a header, both repeat.
Mark = tuple[str, int | None]


def without_running_headers(pages: list[list[str]]) -> list[list[str]]:
    marks = [
        {mark for line in lines[:EDGE_LINES] + lines[-EDGE_LINES:] for mark in _marks(line, position)}
        for position, lines in enumerate(pages, 1)
    ]
    return [_body(lines, index, marks) for index, lines in enumerate(pages)]


def _marks(line: str, position: int) -> set[Mark]:
    # A page number may also be Roman, in front matter, or misread by OCR: `I!` for 11.
    edge = MISREAD_AT_EDGE if line.isupper() and len(line.split()) > 3 else ROMAN_AT_EDGE
    unnumbered = " ".join(edge.sub("", line).casefold().split())
    is_chapter = NUMBERED.match(line) and heading_in(line)
    line = " ".join(line.casefold().split())
    if len(line) > LONGEST_HEADER:
        return set()
    # A header may name the chapter and then the section, which changes from page to page.
    chapter = " ".join(line.split()[:3]) if is_chapter else line
    return {(line, None), (unnumbered, None), (chapter, None)} | {
        ((line[: number.start()] + line[number.end() :]).strip(" -–—|•·[]"), int(number[0]) - position)
        for number in NUMBER.finditer(line)
    }


def _body(lines: list[str], index: int, marks: list[set[Mark]]) -> list[str]:
    nearby = marks[max(index - NEARBY_PAGES, 0) : index] + marks[index + 1 : index + 1 + NEARBY_PAGES]
    offsets = [{offset for _, offset in page} for page in nearby]
    has_bare_number = any(line.isdigit() for line in lines[:1] + lines[-1:])

    def is_margin(line: str) -> bool:
        if line.islower() and ROMAN_PAGE.fullmatch(line):
            return True
        for words, offset in _marks(line, index + 1):
            repeats = sum((words, offset) in page for page in nearby)
            numbered_alike = 0 if offset is None else sum(offset in page for page in offsets)
            if not words and (offset == 0 or numbered_alike):
                return True
            # Chapters a page long count up just as page numbers do.
            if offset is not None and is_only_a_number(line):
                continue
            # The header of a short section appears once, but it carries the page number.
            number_at_end = line.split()[0].isdigit() or line.split()[-1].isdigit()
            if repeats >= 2 or (number_at_end and not has_bare_number and numbered_alike >= 3):
                return True
        return False

    start, end = 0, len(lines)
    while start < min(EDGE_LINES, end) and is_margin(lines[start]):
        start += 1
    while end > max(len(lines) - EDGE_LINES, start) and is_margin(lines[end - 1]):
        end -= 1
    return lines[start:end]
