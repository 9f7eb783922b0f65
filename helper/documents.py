"""Reading a document, whether it was sent as a file or as a link."""

import asyncio
from itertools import groupby
from pathlib import Path

from core.errors import Problem
from core.events import Reporter
from core.prompts import paragraphs
from helper.chunks import SourceText
from helper.digest import DigestFinding
from helper.errand import Errand
from memory.search.pieces import spans
from memory.search.terms import best_matches
from tools.library.document import Document, Section
from tools.library.formats.isolated import read_isolated

_MATCHES = 5
_RUN_ON = 300  # characters, so that a sentence at the border of two passages is whole in one


async def open_document(path: Path, name: str, reporter: Reporter) -> Document:
    reporter.progress("document_opening", name=name)
    document = await read_isolated(
        path, lambda done, total: reporter.progress("document_scanning", name=name, done=done, total=total)
    )
    if document.gap:
        reporter.tell(document.gap)
    return document


def document_texts(document: Document, name: str) -> list[SourceText]:
    """The text under its places: the file, the chapter and the page."""

    def place(section: Section) -> str:
        page = f"p. {section.page}" if section.page else ""
        return ", ".join(filter(None, (name, section.chapter[:80], page)))

    return [
        SourceText(heading, paragraphs(*(section.text for section in sections)))
        for heading, sections in groupby(document.sections, place)
    ]


def _matching(sources: list[SourceText], query: str) -> list[SourceText]:
    passages = [
        SourceText(s.heading, s.text[start : end + _RUN_ON]) for s in sources for start, end in spans(s.text)
    ]
    return [passages[n] for n in best_matches(query, [passage.text for passage in passages], _MATCHES)]


async def read(errand: Errand, sources: list[SourceText], name: str, find: str) -> str:
    """A tool's result: the passages that have the words of `find`, or without it the whole, in parts."""
    errand.digest.long = errand.digest.outside = True
    if find.strip():
        found = await asyncio.to_thread(_matching, sources, find)
        errand.digest.originals += found
        if not found:
            return "No passage has these words. Try others, in the text's language, or read it whole."
        return errand.keep_each([DigestFinding(str(passage), (passage.heading,)) for passage in found])
    reader = errand.reader("document")
    await errand.approve(reader, sources)
    notes = await reader.read(sources, errand.digest.room)
    errand.digest.originals += sources
    if notes.problem:
        errand.tell(Problem("document_partly_read", name=name, reason=notes.problem))
    return errand.keep(notes.text, name)
