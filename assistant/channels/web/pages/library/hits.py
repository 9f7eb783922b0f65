"""A search of all the books or of one: a few lines of each passage, with the words marked."""

import asyncio
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

from markupsafe import Markup
from starlette.responses import Response

from assistant.channels.web.markup import with_marks
from assistant.channels.web.request import PageRequest
from core.errors import Problem
from memory.search.forms import query_places
from memory.search.terms import words
from tools.library.catalogue import Book, Passage
from tools.library.library import UNRELATED, Found
from tools.library.passages import BOUNDARY
from tools.library.phrases import Span, phrase_of, phrase_spans

PAGE = 10
MOST = 100  # ranked anew for each page, and always as many, so that pages agree on the order
LONGEST_QUERY = 500  # characters
_TITLES = 5
_LEAD, _LENGTH = 90, 320  # characters shown before the words, and in all


@dataclass(frozen=True)
class BookHit:
    passage: Passage
    start: int  # of the words, in the passage
    lines: Markup


async def page(request: PageRequest, book: Book | None) -> Response:
    library, query = request.user.library, request.query("q")[:LONGEST_QUERY]
    number, asked = max(1, request.count("page")), words(query)
    found, titles, problem = [], [], None
    try:
        found = await library.find(query, MOST, [book.id] if book else None) if asked else []
    except Problem as error:
        problem = error
    if asked and not book and number == 1:
        titles = await library.catalogue.named(lambda name: _has_all(name, asked), _TITLES)
    hits = await asyncio.to_thread(_hits, found, query, number * PAGE + 1)
    return await request.page(
        "library/search.html",
        book=book,
        query=query,
        titles=titles,
        hits=hits[(number - 1) * PAGE : number * PAGE],
        page_number=number,
        has_more=len(hits) > number * PAGE,
        is_cut=len(found) == MOST and len(hits) > MOST - PAGE,
        problem=problem,
        working=library.activity.running,
    )


def marks_for(text: str, query: str) -> list[Span]:
    """The query as a phrase, or else its words in any of their forms."""
    return list(phrase_spans(text, phrase_of(query))) or query_places(text, query)


def _has_all(name: str, beginnings: list[str]) -> bool:
    spaced = f" {' '.join(words(name))}"
    return all(f" {beginning}" in spaced for beginning in beginnings)


def _hits(found: list[Found], query: str, limit: int) -> list[BookHit]:
    """Passages overlap, so one whose matching sentences its neighbour has shown is left out."""
    hits: list[BookHit] = []
    shown: dict[tuple[int, int], str] = {}
    for each in found:
        passage, marks = each.passage, marks_for(each.passage.text, query)
        beside = {shown.get((passage.book, passage.number + step)) for step in (-1, 1)}
        fresh = {
            text: spans for text, spans in _by_sentence(passage.text, marks).items() if text not in beside
        }
        if fresh:
            best = max(fresh, key=lambda sentence: len(fresh[sentence]))
            shown[passage.book, passage.number] = best
            hits.append(_hit(passage, marks, fresh[best][0][0]))
        elif not marks and each.closeness >= UNRELATED:
            hits.append(_hit(passage, [], 0))
        if len(hits) == limit:
            break
    return hits


def _by_sentence(text: str, marks: list[Span]) -> dict[str, list[Span]]:
    starts = [0, *(boundary.end() for boundary in BOUNDARY.finditer(text)), len(text)]
    sentences = defaultdict(list)
    for mark in marks:
        after = bisect_right(starts, mark[0])
        sentences[text[starts[after - 1] : starts[after]].strip()].append(mark)
    return sentences


def _hit(passage: Passage, marks: list[Span], start: int) -> BookHit:
    text = passage.text
    first = text.find(" ", start - _LEAD, start) + 1 or start if start > _LEAD else 0
    end = len(text) if first + _LENGTH >= len(text) else text.rfind(" ", start + 1, first + _LENGTH)
    end = end if end > 0 else first + _LENGTH
    lines = with_marks(text, marks, (first, end))
    return BookHit(passage, start, Markup("{}{}{}").format("…" * (first > 0), lines, "…" * (end < len(text))))
