"""The library beside llama-index's default pipeline, on the same embedding model. Linux only.

python -m benchmarks.books DATA [sizes] [xquad]
"""

import argparse
import asyncio
import os
import statistics
import time
import zlib
from collections.abc import AsyncIterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from assistant import settings
from benchmarks.recall_data import diary, xquad
from benchmarks.recall_store import memory_of
from memory.search.encoder import Encoder
from tools.library.catalogue import Catalogue
from tools.library.folder import Folders
from tools.library.library import Library

PAGE = 1800  # characters
# The peer runs the model at full precision on ONNX Runtime, or on torch, or with Zapiski's 8-bit encoder.
SYSTEMS = ("Zapiski", "llama-index", "llama-index-torch", "llama-index-int8")
_LONGEST_QUERY = 200


class System(Protocol):
    async def add(self, books: dict[str, list[str]]) -> None:
        """Sections by title."""

    async def search(self, query: str, limit: int) -> list[str]:
        """Each hit as `TITLE pSECTION`."""


class Ours:
    """The whole way: files in a folder, the parser's process, SQL and the index on disk."""

    def __init__(self, library: Library) -> None:
        self.library = library

    async def add(self, books: dict[str, list[str]]) -> None:
        for title, sections in books.items():
            text = "\n\n".join(f"# p{number}\n\n{text}" for number, text in enumerate(sections))
            (self.library.folder / f"{title}.md").write_text(f"---\ntitle: {title}\n---\n{text}", "utf-8")
        await self.library.sync()
        assert all(book.length and book.finished for book in await self.library.catalogue.books())

    async def search(self, query: str, limit: int) -> list[str]:
        return [f"{hit.title} {hit.chapter}" for hit in await self.library.search(query, limit)]


class Weighing(Encoder):
    """With `random`, a passage gets a random vector, so that a large library is built in minutes."""

    def __init__(self, random: bool, fp32: bool, longest_real: int = _LONGEST_QUERY) -> None:
        defaults = settings.load({})
        super().__init__(defaults.embedding_model, defaults.model_cache, fp32=fp32)
        self._random, self._longest_real = random, longest_real
        self.calls = 0

    def encode(self, text: str) -> NDArray[np.float32]:
        self.calls += 1
        if not self._random or len(text) <= self._longest_real:
            return super().encode(text)
        vector = np.random.default_rng(zlib.crc32(text.encode())).standard_normal(self.size, np.float32)
        return np.asarray(vector / np.linalg.norm(vector))


@asynccontextmanager
async def opened(name: str, encoder: Encoder) -> AsyncIterator[System]:
    if name != "Zapiski":
        from benchmarks.books_baseline import Baseline, OurEmbedding, own_embedding

        on_torch = name == "llama-index-torch"
        yield Baseline(own_embedding(str(encoder._folder)) if on_torch else OurEmbedding(encoder))
        return
    async with memory_of(encoder, []) as memory:
        books = memory.database.home / "books"
        books.mkdir()
        catalogue = Catalogue(memory.database, memory.user)
        yield Ours(Library(Folders(books, books), catalogue, memory.index, memory.leases))


def book(texts: list[str], number: int, pages: int) -> list[str]:
    """The languages alternate. A large library goes round the text again, from other starting points."""
    text = texts[number % 2]
    start = number // 2 * pages * PAGE % len(text)
    return [(text * (2 + pages * PAGE // len(text)))[start : start + pages * PAGE]]


def cpu() -> float:
    return sum(os.times()[:4])  # with the parsers' processes


def memory() -> str:
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    whole, own = (int(status[field].split()[0]) // 1024 for field in ("VmRSS", "RssAnon"))
    return f"{whole} MB resident, {own} of it not file-backed"


async def measure_sizes(name: str, options: argparse.Namespace) -> None:
    texts = ["\n\n".join(diary(options.data, language)) for language in ("en", "ru")]
    encoder = Weighing(options.random_vectors, fp32=name == "llama-index")
    asked = [(xquad(options.data, language)) for language in ("ru", "en")]
    queries = [asked[n % 2][n % len(asked[0])][1][0] for n in range(options.queries)]
    async with opened(name, encoder) as system:
        await system.add({"Warm": ["Loads the model and the splitter. " * 200]})
        for before, size in zip([0, *options.books], options.books, strict=False):
            wall, used = time.perf_counter(), cpu()
            await system.add({f"Book {n}": book(texts, n, options.pages) for n in range(before, size)})
            wall, used, pages = time.perf_counter() - wall, cpu() - used, (size - before) * options.pages
            print(
                f"  {name}, {size} books: {pages / wall:.1f} pages a second, {pages / used:.1f} a CPU second"
            )
            seconds, used = [], cpu()
            for query in queries:
                started = time.perf_counter()
                assert await system.search(query, 5)
                seconds.append(time.perf_counter() - started)
            median, slow = np.percentile(seconds, [50, 95]) * 1000
            mean = (cpu() - used) / len(queries) * 1000
            print(f"    a query: median {median:.0f} ms, 95th percentile {slow:.0f} ms, {mean:.0f} ms of CPU")
            print(f"    {memory()}", flush=True)
            if isinstance(system, Ours):
                calls, wall = encoder.calls, time.perf_counter()
                await system.library.sync()
                wall = time.perf_counter() - wall
                print(f"    unchanged sync: {wall * 1000:.0f} ms, {encoder.calls - calls} texts embedded")
                wall, used = time.perf_counter(), cpu()
                for query in queries:
                    await system.library.search(query, 5, book="Book 1")
                print(
                    f"    a query in one book: {(cpu() - used) / len(queries) * 1000:.0f} ms of CPU",
                    flush=True,
                )


def sizes_alone(name: str, options: argparse.Namespace) -> None:
    asyncio.run(measure_sizes(name, options))


async def measure_xquad(options: argparse.Namespace) -> None:
    """Each paragraph is a section for us and a document for the baseline, and each gets five hits."""
    sets = {lang: xquad(options.data, lang) for lang in ("ru", "en")}
    encoders = {name: Weighing(random=False, fp32=name == "llama-index") for name in options.systems}
    for language, paragraphs in sets.items():
        for name, encoder in encoders.items():
            async with opened(name, encoder) as system:
                await system.add({"XQuAD": [record.text for record, _ in paragraphs]})
                for asked_in, its in sets.items():
                    questions = [(n, q) for n, (_, questions) in enumerate(its) for q in questions]
                    found = [
                        f"XQuAD p{n}" in await system.search(q, 5) for n, q in questions[:: options.every]
                    ]
                    share = 100 * statistics.mean(found)
                    print(
                        f"  {asked_in}→{language}, {name}: {share:.1f} of {len(found)} questions", flush=True
                    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds recall/ and journals/")
    parser.add_argument("parts", nargs="*", default=["sizes", "xquad"], help="sizes or xquad")
    parser.add_argument(
        "--books", type=int, nargs="+", default=[10, 100], help="sizes of the library, rising"
    )
    parser.add_argument("--pages", type=int, default=20, help=f"of {PAGE} characters, in each book")
    parser.add_argument("--queries", type=int, default=60, help="to time at each size")
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth XQuAD question")
    parser.add_argument("--random-vectors", action="store_true", help="for query time and memory at scale")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS[:2])
    options = parser.parse_args()
    if "sizes" in options.parts:
        print(f"Books of {options.pages} pages{', random vectors' * options.random_vectors}", flush=True)
        for name in options.systems:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:  # so that its memory is its own
                process.submit(sizes_alone, name, options).result()
    if "xquad" in options.parts:
        print("XQuAD, paragraph recall@5")
        asyncio.run(measure_xquad(options))


if __name__ == "__main__":
    main()
