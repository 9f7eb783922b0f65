"""Web search: Perplexity when there is a key, else DuckDuckGo."""

import asyncio
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from core.errors import Problem
from core.messages import Usage
from core.model import SpendTracker
from core.texts import language_of

PERPLEXITY = "perplexity:search"  # in the ledger and the prices
_RESULTS = 5
_SECONDS = 30


@dataclass(frozen=True)
class Page:
    title: str
    url: str
    text: str
    date: str = ""


class Web(Protocol):
    name: ClassVar[str]

    async def search(self, query: str) -> list[Page]: ...


@dataclass(frozen=True)
class Perplexity:
    name: ClassVar[str] = "Perplexity"
    url: str
    key: str = field(repr=False)
    account: SpendTracker
    price: float  # dollars for a successful search

    async def search(self, query: str) -> list[Page]:
        import httpx

        call = await self.account.reserve(PERPLEXITY, "web", self.price)
        cost = self.price  # a request that is cancelled or times out keeps it: it may have been served
        try:
            async with httpx.AsyncClient(timeout=_SECONDS) as client:
                response = await client.post(
                    f"{self.url.rstrip('/')}/search",
                    headers={"Authorization": f"Bearer {self.key}"},
                    json={"query": query, "max_results": _RESULTS, "max_tokens_per_page": 512},
                )
            cost = self.price if response.is_success else 0
            if response.status_code == 401:
                raise Problem("web_bad_key")
            if not response.is_success:
                raise Problem("web_failed", service="Perplexity", reason=f"HTTP {response.status_code}")
            return [
                Page(
                    result.get("title") or "",
                    result["url"],
                    result.get("snippet") or "",
                    result.get("date") or "",
                )
                for result in response.json()["results"]
            ]
        except (httpx.HTTPError, ValueError, KeyError, TypeError) as error:
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
                cost = 0
            raise Problem("web_failed", service="Perplexity", reason=type(error).__name__) from error
        finally:
            await asyncio.shield(self.account.settle(call, Usage(), cost))


class DuckDuckGo:
    name: ClassVar[str] = "DuckDuckGo"

    async def search(self, query: str) -> list[Page]:
        return await asyncio.to_thread(self._search, query)

    def _search(self, query: str) -> list[Page]:
        import ddgs
        from ddgs.exceptions import DDGSException

        region = "ru-ru" if language_of(query) == "ru" else "us-en"
        try:
            # Left to itself, the library would send the query to several other engines too.
            results = ddgs.DDGS(timeout=_SECONDS).text(
                query, region=region, max_results=_RESULTS, backend="duckduckgo"
            )
        except DDGSException as error:
            raise Problem("web_nothing") from error
        return [Page(result["title"], result["href"], result["body"]) for result in results]
