"""Shows where a text has a query's words: in a few lines around them, or in the whole of a message."""

import html
import re
from bisect import bisect_left
from itertools import accumulate

from markupsafe import Markup

from assistant.channels.web.markup import marked, with_marks
from memory.search.forms import query_places
from memory.search.terms import stem, words

_SNIPPET, _CLOSE = 240, 160  # characters
_TAG = re.compile(r"(<[^<>]*>)")


def snippet(text: str, query: str, start: int = 0) -> Markup:
    """Around the best of the words' places from `start` on."""
    if len(text) <= _SNIPPET:
        return marked(text, query)
    hit = start + _best(text[start:], query, query_places(text[start:], query))
    first = max(0, min(hit - _SNIPPET // 4, len(text) - _SNIPPET))
    first = (first and text.find(" ", first, hit) + 1) or first
    last = first + _SNIPPET
    if last < len(text) and (space := text.rfind(" ", first + _CLOSE, last)) > hit:
        last = space
    shown = text[first:last].strip()
    return marked("…" * bool(first) + (f"{shown.rstrip('.,')}…" if last < len(text) else shown), query)


def highlighted(markup: Markup, query: str) -> Markup:
    """HTML of our own making with the words marked. The best place has the id "hit"."""
    parts = _TAG.split(str(markup))
    texts = [html.unescape(part) for part in parts[::2]]
    whole, starts = " ".join(texts), list(accumulate((len(text) + 1 for text in texts), initial=0))
    places = query_places(whole, query)
    best = _best(whole, query, places)
    for number, text in enumerate(texts):
        first, last = starts[number], starts[number] + len(text)
        inside = places[bisect_left(places, (first,)) : bisect_left(places, (last,))]
        parts[2 * number] = with_marks(whole, inside, (first, last), best if inside else None)
    return Markup("".join(parts))


def _best(text: str, query: str, places: list[tuple[int, int]]) -> int:
    """Where the very phrase stands, or else the most of its words together. The first of equals."""
    phrase = f" {' '.join(words(query))} "

    def worth(number: int) -> tuple[bool, int]:
        start = places[number][0]
        close = places[number : bisect_left(places, (start + _CLOSE,))]
        # Small words are not marked, so the phrase may begin a little earlier.
        around = text[max(0, start - len(phrase)) : start + 2 * len(phrase)]
        different = {stem(word) for first, last in close for word in words(text[first:last])}
        return phrase in f" {' '.join(words(around))} ", len(different)

    return places[max(range(len(places)), key=worth)][0] if places else 0
