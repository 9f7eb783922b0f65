"""Highlights in the text of a book."""

from markupsafe import Markup, escape

from memory.search.forms import query_places
from tools.library.phrases import Span, phrase_of, phrase_spans


def marks_for(text: str, query: str) -> list[Span]:
    """The query as a phrase, or else its words in any of their forms."""
    return list(phrase_spans(text, phrase_of(query))) or query_places(text, query)


def highlighted(text: str, part: Span, marks: list[Span], found: int | None = None) -> Markup:
    """That part of the text. An address that ends in #found leads to the place `found`."""
    (done, last), pieces = part, []
    if found is not None and all(start != found for start, _ in marks):
        marks = sorted([*marks, (found, found)])
    for start, end in marks:
        if start < last and (end > done or start == done):
            tag = '<mark id="found">{}</mark>' if start == found and start >= done else "<mark>{}</mark>"
            tag = tag if end > start else '<span id="found">{}</span>'
            pieces += [escape(text[done:start]), Markup(tag).format(text[max(start, done) : min(end, last)])]
            done = min(end, last)
    return Markup().join([*pieces, escape(text[done:last])])
