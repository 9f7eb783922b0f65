"""The helper's web search, and its reader of links."""

import asyncio
from dataclasses import dataclass, field

from core import tokens
from core.errors import Problem
from core.prompts import prompt
from helper import documents, outward
from helper.chunks import SourceText
from helper.digest import DigestFinding
from helper.errand import ToolFunction, Toolset
from tools import links
from tools.text import one_line
from tools.web import Page

_PAGE_TOKENS = 600
_MOST_LINKS = 5  # in an errand


def page_texts(pages: list[Page], limit: int = _PAGE_TOKENS) -> list[SourceText]:
    return [SourceText(f"{p.title} {p.date} {p.url}", tokens.clip(p.text, limit)) for p in pages]


@dataclass
class WebToolset(Toolset):
    _opened: dict[str, list[SourceText] | Problem] = field(default_factory=dict)
    _opening: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def tools(self) -> list[ToolFunction]:
        if self.errand.services.web:
            return [self.search_web, self.read_link]
        return [self.read_link] if self.errand.links else []

    async def guide(self) -> str:
        return prompt("helper", "web") if self.errand.services.web else ""

    async def search_web(self, query: str) -> str:
        """Search the web."""
        assert self.errand.services.web
        call = outward.Call("search", {"service": self.errand.services.web.name}, query)
        if held := await outward.hold(self.errand, call):
            return held
        self.errand.reporter.progress("searching_web")
        with self.errand.telling_problems():
            pages = await self.errand.services.web.search(query)
        self.errand.digest.outside = True
        sources = page_texts(pages)
        self.errand.digest.quotable += sources
        self.errand.links += (page.url for page in pages)
        return self.errand.keep_each(
            [DigestFinding(str(source), (page.url,)) for source, page in zip(sources, pages, strict=True)]
        )

    async def read_link(self, url: str, find: str = "") -> str:
        """Read the whole of a web page or PDF. Only an address that the user gave or a search returned,
        unchanged. With `find` (words in the page's language) you get just the matching passages."""
        errand = self.errand
        with errand.telling_problems():
            # What is opened is the known address, so nothing that the model wrote leaves the machine.
            same = [link for link in errand.links if links.is_same(link, url)]
            if not same:
                raise Problem("link_not_given")
            sources = await self._open(same[0])
            return await documents.read(errand, sources, same[0], find)

    async def _open(self, address: str) -> list[SourceText]:
        async with self._opening:  # searches made together fetch the page once
            if address not in self._opened:
                if len(self._opened) >= _MOST_LINKS:
                    raise Problem("link_too_many", limit=_MOST_LINKS)
                try:
                    self._opened[address] = await self._fetch(address)
                except Problem as problem:
                    self._opened[address] = problem
        if isinstance(opened := self._opened[address], Problem):
            raise opened
        return opened

    async def _fetch(self, address: str) -> list[SourceText]:
        self.errand.reporter.progress("document_opening", name=one_line(address, 100))
        document = await links.open_link(address)
        if document.gap:
            self.errand.tell(document.gap)
        name = f"{one_line(document.title, 100)} {one_line(address, 200)}".strip()
        return documents.document_texts(document, name)
