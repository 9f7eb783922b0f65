"""Highlights in the text of a book."""

from markupsafe import Markup, escape

from memory.search.forms import query_places
from tools.library.phrases import Span, phrase_of, phrase_spans


def marks_for(text: str, query: str) -> list[Span]:
    """The query as a phrase, or else its words in any of their forms."""
    return list(phrase_spans(text, phrase_of(query))) or query_places(text, query)


def highlighted(text: str, marks: list[Span], found: int | None = None) -> Markup:
    """The address's #found leads to the place `found`, which may be that of a mark."""
    parts, done = [], 0
    if found is not None and all(start != found for start, _ in marks):
        marks = sorted([*marks, (found, found)])
    for start, end in marks:
        tag = '<mark id="found">{}</mark>' if start == found else "<mark>{}</mark>"
        tag = tag if end > start else '<span id="found">{}</span>'
        parts += [escape(text[done:start]), Markup(tag).format(text[max(start, done) : end])]
        done = max(done, end)
    return Markup().join([*parts, escape(text[done:])])
