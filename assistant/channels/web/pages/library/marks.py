"""Highlights in the text of a book."""

from memory.search.forms import query_places
from tools.library.phrases import Span, phrase_of, phrase_spans


def marks_for(text: str, query: str) -> list[Span]:
    """The query as a phrase, or else its words in any of their forms."""
    return list(phrase_spans(text, phrase_of(query))) or query_places(text, query)
