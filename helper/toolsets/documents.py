"""The helper's tools for the documents that the user sent."""

import asyncio
import re
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from core import tokens
from core.errors import Problem
from core.events import Reporter
from core.prompts import paragraphs, prompt
from helper.chunks import SourceText
from helper.errand import ToolFunction, Toolset
from memory.search.pieces import spans
from memory.search.terms import best_matches
from tools.library.document import Document, Section
from tools.library.formats import book_suffix
from tools.library.formats.isolated import read_isolated
from tools.library.upload import save_book

_LISTED = 8
_MATCHES = 5
_RUN_ON = 300  # characters, so that a sentence at the border of two passages is whole in one
_KEEP = re.compile(
    r"librar|shel[fv]|\b(?:add|keep|save)\b|библиотек|полк[уе]|добав|сохран|оставь", re.IGNORECASE
)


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


@dataclass
class DocumentsToolset(Toolset):
    _names: list[str] = field(default_factory=list)
    _opened: dict[Path, list[SourceText]] = field(default_factory=dict)
    _opening: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def tools(self) -> list[ToolFunction]:
        self._names = list(filter(book_suffix, await asyncio.to_thread(self.errand.services.files.names)))
        if not self._names:
            return []
        return (
            [self.read_document, self.add_to_library]
            if self.errand.conversation.persistent
            else [self.read_document]
        )

    async def guide(self) -> str:
        return prompt("helper", "documents", names=" | ".join(self._names[:_LISTED]))

    async def read_document(self, name: str, find: str = "") -> str:
        """Read the whole of a file that the user sent. With `find` (words in the file's language) you get
        just the matching passages, which is far cheaper."""
        errand = self.errand
        path = await asyncio.to_thread(errand.services.files.find, name)
        errand.digest.long = errand.digest.outside = True
        with errand.telling_problems():
            sources = await self._open(path)
            return await (self._search(sources, find) if find.strip() else self._read(sources, path.name))

    async def add_to_library(self, name: str) -> str:
        """Keep a file that the user sent among their books. Only when the user asks for it."""
        services = self.errand.services
        path = await asyncio.to_thread(services.files.find, name)
        if not book_suffix(path.name):
            return "Error: this file is not a book or a document."
        [message] = await services.memory.archive.get([self.errand.message])
        # The file itself may be what asks to be kept.
        if message.origin == "forwarded" or not _KEEP.search(message.own_words):
            return "Not added: the user has to say so in their own words, such as “add it to my library”."
        with self.errand.telling_problems():
            data = await asyncio.to_thread(path.read_bytes)
            self.errand.tell(
                await asyncio.to_thread(save_book, services.library.folders.sent, path.name, data)
            )
            await services.sync_library(self.errand.reporter)
        return "Done."

    async def _open(self, path: Path) -> list[SourceText]:
        async with self._opening:  # searches made together parse the file once
            if path not in self._opened:
                try:
                    document = await open_document(path, path.name, self.errand.reporter)
                except Problem as problem:
                    raise Problem("attachment_failed", name=path.name, reason=problem) from problem
                self._opened[path] = document_texts(document, path.name)
        return self._opened[path]

    async def _search(self, sources: list[SourceText], query: str) -> str:
        found = await asyncio.to_thread(_matching, sources, query)
        if not found:
            return "No passage has these words. Try others, in the file's language, or read it whole."
        shown = found[: max(1, len(tokens.take(list(map(str, found)), self.errand.digest.room - _MATCHES)))]
        self.errand.digest.originals += shown
        return self.errand.keep(paragraphs(*map(str, shown)), *(passage.heading for passage in shown))

    async def _read(self, sources: list[SourceText], name: str) -> str:
        errand = self.errand
        reader = errand.reader("document")
        await errand.approve(reader, sources)
        notes = await reader.read(sources, errand.digest.room)
        errand.digest.originals += sources
        if notes.problem:
            errand.tell(Problem("document_partly_read", name=name, reason=notes.problem))
        return errand.keep(notes.text, name)
