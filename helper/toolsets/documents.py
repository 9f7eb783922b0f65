"""The helper's tools for the documents that the user sent."""

import asyncio
import re
from dataclasses import dataclass, field
from pathlib import Path

from core.errors import Problem
from core.prompts import prompt
from helper.chunks import SourceText
from helper.documents import document_texts, open_document, read
from helper.errand import ToolFunction, Toolset
from tools.library.formats import book_suffix
from tools.library.upload import BookUpload

_LISTED = 8
_KEEP = re.compile(
    r"librar|shel[fv]|\b(?:add|keep|save)\b|библиотек|полк[уе]|добав|сохран|оставь", re.IGNORECASE
)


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
        errand.digest.outside = True
        with errand.telling_problems():
            return await read(errand, await self._open(path), path.name, find)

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
            await BookUpload(services.library, path.name, data).accept(self.errand.reporter)
            await services.sync_library(self.errand.reporter)
        return self.errand.keep("The file has been added to the library.")

    async def _open(self, path: Path) -> list[SourceText]:
        async with self._opening:  # searches made together parse the file once
            if path not in self._opened:
                try:
                    document = await open_document(path, path.name, self.errand.reporter)
                except Problem as problem:
                    raise Problem("attachment_failed", name=path.name, reason=problem) from problem
                self._opened[path] = document_texts(document, path.name)
        return self._opened[path]
