"""A book as a person reads it: running text a few passages at a time, and where a quotation is in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, groupby

from core.texts import Language, language_of
from tools.library.catalogue import Catalogue, Passage
from tools.library.passages import continued
from tools.library.phrases import Span, quotation_span

BEFORE, AFTER = 1, 4  # passages around a found one; the longest quotation ends within them
_KEY_WORDS = (8, 3)  # a quotation may run over two passages, so it is looked up by its ends
_CANDIDATES, _TRIED = 500, 8


@dataclass
class Block:
    """Running text that has one chapter and page."""

    chapter: str
    page: int | None
    text: str
    spans: dict[int, Span]  # where each passage is in the text, by its number
    opens_chapter: bool
    marks: list[Span] = field(default_factory=list)
    found: int | None = None  # where in the text the reader is taken to

    @property
    def language(self) -> Language | None:
        return language_of(self.text)


async def blocks(catalogue: Catalogue, book: int, first: int, last: int) -> list[Block]:
    """The passage before `first` is read too, so that nothing of it is repeated."""
    found = []
    passages = await catalogue.stretch(book, first - 1, last)
    chapters = {passage.number: passage.chapter for passage in passages}
    for (chapter, page), group in groupby(passages, key=lambda passage: (passage.chapter, passage.page)):
        run = list(group)
        parts = continued([passage.text for passage in run])
        if run[0].number < first:
            run, parts = run[1:], parts[1:]
        if run:
            parts[0] = parts[0].lstrip()
            ends = accumulate(map(len, parts))
            spans = {p.number: (max(0, end - len(p.text)), end) for p, end in zip(run, ends, strict=True)}
            opens_chapter = chapters.get(run[0].number - 1) != chapter
            found.append(Block(chapter, page, "".join(parts), spans, opens_chapter))
    return found


async def around(catalogue: Catalogue, book: int, number: int) -> list[Block]:
    return await blocks(catalogue, book, number - BEFORE, number + AFTER)


async def at_quotation(catalogue: Catalogue, book: int, near: int, pieces: Sequence[str]) -> list[Block]:
    """The text around a quotation, which is marked. Nothing, if the book does not have it.

    `pieces` are its words between omissions. `near` is only a hint: reading a book again renumbers it."""
    if found := await _marked(catalogue, book, near, pieces):
        return found
    for passage in await _candidates(catalogue, [book], near, pieces):
        if found := await _marked(catalogue, book, passage.number, pieces):
            return found
    return []


async def book_with(catalogue: Catalogue, pieces: Sequence[str]) -> Passage | None:
    """Where a quotation is in any book, such as one that has replaced the book that it came from."""
    for passage in await _candidates(catalogue, None, 0, pieces):
        if await _marked(catalogue, passage.book, passage.number, pieces):
            return passage
    return None


async def _candidates(
    catalogue: Catalogue, within: list[int] | None, near: int, pieces: Sequence[str]
) -> list[Passage]:
    """The surest first, and among those the nearest."""
    words = pieces[0].split()
    keys = [words, *(end for size in _KEY_WORDS for end in (words[:size], words[-size:]))]
    found: list[int] = []
    for key in dict.fromkeys(map(" ".join, keys)):
        numbers = await catalogue.numbers(await catalogue.with_phrase(key, within, _CANDIDATES))
        found += sorted(numbers, key=lambda row: (numbers[row] < near, abs(numbers[row] - near)))[:_TRIED]
    passages = await catalogue.passages(found)
    return [passages[row] for row in dict.fromkeys(found) if row in passages]


async def _marked(catalogue: Catalogue, book: int, number: int, pieces: Sequence[str]) -> list[Block]:
    found = await around(catalogue, book, number)
    for block in (block for block in found if number in block.spans):
        start, end = block.spans[number]
        span = quotation_span(block.text, pieces, start) or quotation_span(block.text, pieces)
        if span and span[0] < end:  # one that begins later gets a page of its own, with text after it
            block.marks, block.found = [span], span[0]
            return found
    return []
