"""A book's text, a few passages at a time: from any place on, or around a hit or a quotation."""

import asyncio
from functools import partial

from markupsafe import Markup
from starlette.responses import Response

from assistant.channels.web.markup import with_marks
from assistant.channels.web.pages.library.hits import LONGEST_QUERY, marks_for
from assistant.channels.web.request import PageRequest
from helper.quotes.originals import pieces_of
from memory.search.terms import words
from tools.library import reading
from tools.library.catalogue import Book
from tools.library.phrases import has_phrase

PAGE = 6  # passages
_LONGEST_QUOTE = 3000  # characters
_UNMISTAKABLE = 5  # words; fewer may be in any book


async def page(request: PageRequest) -> Response:
    catalogue = request.user.library.catalogue
    quote, query = request.query("quote")[:_LONGEST_QUOTE], request.query("q")[:LONGEST_QUERY]
    book, at, pieces = await catalogue.book(request.count("book")), request.count("at"), pieces_of(quote)
    blocks, remark = [], ""
    if pieces and book:
        blocks = await reading.at_quotation(catalogue, book.id, at, pieces)
        remark = "" if blocks else "ui_quote_missing"
    is_long = sum(len(piece.split()) for piece in pieces) >= _UNMISTAKABLE
    if not blocks and is_long and (passage := await reading.book_with(catalogue, pieces)):
        remark = "ui_quote_moved" if book else "ui_quote_elsewhere"
        book = await catalogue.book(passage.book)
        blocks = await reading.at_quotation(catalogue, passage.book, passage.number, pieces)
    if not book:
        return await request.page("library/gone.html", 404, quote=quote)
    length = await catalogue.last_number(book.id)
    if at and not blocks:
        blocks = await reading.around(catalogue, book.id, min(at, length))
        if not pieces:
            await asyncio.to_thread(_mark, blocks, query, at, request.count("start"))
    elif not blocks:
        first = min(await _first(request, book) or length, length)
        last = min(first + PAGE - 1, max(first, request.count("to") or length))
        blocks = await reading.blocks(catalogue, book.id, first, last)
    numbers = [number for block in blocks for number in block.spans] or [0]
    return await request.page(
        "library/reader.html",
        book=book,
        blocks=[(block, *_heading_and_text(block)) for block in blocks],
        shown=min(blocks, key=lambda block: block.found is None, default=None),
        earlier=numbers[0] > 1 and {"from": max(1, numbers[0] - PAGE), "to": numbers[0] - 1},
        later=numbers[-1] < length and {"from": numbers[-1] + 1},
        percent=100 * numbers[-1] // (length or 1),
        remark=remark,
        quote=quote,
    )


def _heading_and_text(block: reading.Block) -> tuple[str, Markup]:
    """A chapter's text often begins with its title, which is then not shown twice."""
    line, _, rest = block.text.partition("\n")
    marked = partial(with_marks, block.text, block.marks, hit=block.found)
    if block.opens_chapter and words(line) and has_phrase(block.chapter, " ".join(words(line))):
        return marked((0, len(line))), marked((len(block.text) - len(rest.lstrip()), len(block.text)))
    return block.chapter if block.opens_chapter else "", marked((0, len(block.text)))


async def _first(request: PageRequest, book: Book) -> int | None:
    """None for a printed page that is past the end."""
    if printed := request.count("page"):
        return await request.user.library.catalogue.first_on_page(book.id, printed)
    return request.count("from") or 1


def _mark(blocks: list[reading.Block], query: str, number: int, start: int) -> None:
    """A hit that was found by its meaning has no marks, and opens where its passage begins."""
    for block in blocks:
        block.marks = marks_for(block.text, query)
        if number in block.spans:
            first, end = block.spans[number]
            block.found = next((at for at, _ in block.marks if first + start <= at < end), first)
