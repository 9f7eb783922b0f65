"""Word documents. Headers, footers, comments and deleted or hidden text are left out."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from lxml import etree

from tools.library.document import Document
from tools.library.formats.archive import BookZip
from tools.library.formats.chapters import (
    Link,
    notes_heading,
    with_chapters,
    with_named_numbers,
    without_link_lists,
)
from tools.library.formats.cleaning import raised_number, without_note_markers
from tools.library.formats.outline import LEAF, LONGEST_TITLE, Block, Heading, sections_of
from tools.library.formats.parsing import text_of

# A text box is stored twice, the second time as a Fallback for older versions of Word.
LEFT_OUT = ("{*}del", "{*}moveFrom", "{*}Fallback", "{*}pPrChange", "{*}rPrChange", "{*}rt")
CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
HEADING_STYLE = re.compile(r"(?:heading|заголовок) ?(\d)")
CONTENTS_STYLE = re.compile(r"(?:toc|contents|оглавление) ?\d")
BODY_TEXT = 9  # the outline level of a paragraph that is no heading


class _Bold(str):
    """A short paragraph all in bold: a heading, if the author used no styles."""


def read(path: Path) -> Document:
    with ZipFile(path) as zipped:
        archive = BookZip(zipped)

        def part(name: str) -> Any:
            root = archive.xml(name) if name in archive else etree.Element("absent")
            etree.strip_elements(root, *LEFT_OUT)
            return root

        main = next(name for name in zipped.namelist() if re.fullmatch(r"word/document\d*\.xml", name))
        styles = {_value(s, "styleId"): s for s in part("word/styles.xml").iterfind("{*}style")}
        blocks = list(_blocks(part(main), styles))
        notes = [n for kind in ("foot", "end") for n in _blocks(part(f"word/{kind}notes.xml"), {})]
        properties = part("docProps/core.xml")
    title, author = (next(map(text_of, properties.iter(name)), "") for name in ("{*}title", "{*}creator"))
    blocks = with_chapters(with_named_numbers(without_link_lists(blocks)))
    if sum(isinstance(block, Heading) for block in blocks) < 2:
        blocks = [Heading(str(block), LEAF) if isinstance(block, _Bold) else block for block in blocks]
    if notes:
        blocks += [notes_heading(blocks), *notes]
    return Document(title, author, sections_of(blocks, title))


def _blocks(parent: Any, styles: dict[str, Any]) -> Iterator[Block]:
    for element in parent.iterchildren(etree.Element):
        if _name(element) == "p":
            yield from _paragraph(element, styles)
            for box in element.iter("{*}txbxContent"):
                if next(box.iterancestors("{*}p")) is element:
                    yield from _blocks(box, styles)
        elif _name(element) == "tr":
            cells = [list(_blocks(c, styles)) for c in element.iter("{*}tc") if _row_of(c) is element]
            if len(cells) == 1:  # a frame round ordinary text
                yield from cells[0]
            elif any(cells):
                yield " | ".join(" ".join(b if isinstance(b, str) else b.title for b in c) for c in cells)
        else:
            yield from _blocks(element, styles)


def _row_of(cell: Any) -> Any:
    return next(cell.iterancestors("{*}tr"))


def _paragraph(paragraph: Any, styles: dict[str, Any]) -> Iterator[Block]:
    text, bold = "", True
    for run in paragraph.iter("{*}r"):
        if next(run.iterancestors("{*}p")) is not paragraph or _is_on(run, "vanish"):
            continue
        piece = "".join(c.text or "" if _name(c) == "t" else CHARACTERS.get(_name(c), "") for c in run)
        if piece.strip().isdigit() and _value(run.find("{*}rPr/{*}vertAlign")) == "superscript":
            piece = raised_number(piece, text)
        bold = bold and (not piece.strip() or _is_on(run, "b"))
        text += piece
    text = without_note_markers(text).strip()
    level, style_names = _style(paragraph, styles)
    if not text or any(map(CONTENTS_STYLE.fullmatch, style_names)):
        return
    if level < BODY_TEXT and len(text) <= 2 * LONGEST_TITLE:
        yield Heading(" ".join(text.split()), level + 1)
    elif text == "".join(text_of(a) for a in paragraph.iterfind("{*}hyperlink") if _value(a, "anchor")):
        yield Link(text)
    elif bold and len(text) <= LONGEST_TITLE and text[-1] not in ".,;:" and any(map(str.isalpha, text)):
        yield _Bold(text)
    else:
        yield text


def _style(paragraph: Any, styles: dict[str, Any]) -> tuple[int, list[str]]:
    """The outline level, from 0, and the names of the paragraph's style and of those it is based on."""
    levels = [_value(paragraph.find("{*}pPr/{*}outlineLvl"))]
    names: list[str] = []
    key = _value(paragraph.find("{*}pPr/{*}pStyle"))
    while key and len(names) < 10:  # styles may be based on each other in a ring
        style = styles.get(key, etree.Element("absent"))
        names.append((_value(style.find("{*}name")) or key).lower())
        levels.append(_value(style.find("{*}pPr/{*}outlineLvl")))
        if numbered := HEADING_STYLE.fullmatch(names[-1]):
            levels.append(str(int(numbered[1]) - 1))
        key = _value(style.find("{*}basedOn"))
    return next((int(level) for level in levels if level.isdigit()), BODY_TEXT), names


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _value(element: Any, name: str = "val") -> str:
    """An attribute in any namespace: Strict Open XML has its own."""
    attributes = () if element is None else element.items()
    return next((value for key, value in attributes if key.rpartition("}")[2] == name), "")


def _is_on(run: Any, switch: str) -> bool:
    element = run.find(f"{{*}}rPr/{{*}}{switch}")
    return element is not None and _value(element) not in ("0", "false", "off")
