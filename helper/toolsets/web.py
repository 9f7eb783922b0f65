"""The helper's web search."""

from core import tokens
from core.prompts import paragraphs
from helper import outward
from helper.chunks import SourceText
from helper.errand import ToolFunction, Toolset
from tools.web import Page

_PAGE_TOKENS = 600


def page_texts(pages: list[Page], limit: int = _PAGE_TOKENS) -> list[SourceText]:
    return [SourceText(f"{p.title} {p.date} {p.url}", tokens.clip(p.text, limit)) for p in pages]


class WebToolset(Toolset):
    async def tools(self) -> list[ToolFunction]:
        return [self.search_web] if self.errand.services.web else []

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
        return self.errand.keep(paragraphs(*map(str, sources)), *(page.url for page in pages))
