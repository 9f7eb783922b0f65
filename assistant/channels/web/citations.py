"""Makes links of the words in a reply that are known to come from a book or the journal."""

import re
from collections.abc import Sequence
from datetime import date
from html import unescape
from urllib.parse import urlencode

from markupsafe import Markup, escape

from core.citation import Citation
from tools.library.phrases import word_spans

_TAG = re.compile(r"(<a [^<>]*>[^<]*</a>|<[^<>]*>)")  # a link, which holds no tags, is left as it is
_ENDS = 15  # words from each end of a long quotation, which would not fit in an address
_LINK = Markup('<a class="cited" href="{}">{}</a>')


def cited(html: Markup, citations: Sequence[Citation], root: str) -> Markup:
    """For HTML that we rendered, in which every < begins a tag. Each citation is linked once."""
    if not citations:
        return html
    parts = _TAG.split(html)
    texts = [unescape(part).replace("\0", "") for part in parts[::2]]
    whole = "\0".join(texts)
    found, links = word_spans(whole), {}
    words, free = [word for word, _ in found], [True] * len(found)
    for citation in sorted(citations, key=lambda citation: -citation.length):
        size = citation.length
        starts = (n for n in range(len(words) - size + 1) if citation.is_of(words[n : n + size]))
        if (first := next((n for n in starts if all(free[n : n + size])), None)) is not None:
            free[first : first + size] = [False] * size
            start, end = found[first][1][0], found[first + size - 1][1][1]
            links[start] = end, root + _address(citation, whole[start:end].replace("\0", " "))
    linked, done = [], 0
    for start, (end, address) in sorted(links.items()):
        # A link for each run of text, so that none crosses a tag.
        runs = (_LINK.format(address, run) if run.strip() else run for run in whole[start:end].split("\0"))
        linked += [escape(whole[done:start]), "\0".join(runs)]
        done = end
    parts[::2] = "".join([*linked, escape(whole[done:])]).split("\0")
    return Markup("".join(parts))


def _address(citation: Citation, quote: str) -> str:
    """Words from the journal stay out of it, since a browser keeps its addresses."""
    if citation.day:
        return f"/journal/day?on={date.fromordinal(citation.day)}"
    words = quote.split()
    words = words if len(words) <= 3 * _ENDS else [*words[:_ENDS], "…", *words[-_ENDS:]]
    query = {"at": citation.passage, "q": citation.query, "quote": citation.is_quotation and " ".join(words)}
    return f"/library/books/{citation.book}/read?{urlencode({k: v for k, v in query.items() if v})}#hit"
