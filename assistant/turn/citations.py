"""Where the quotations and the sources of a reply are, for a channel that can link to them."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date

from core.citation import Citation
from helper.chunks import SourceText, without_links
from memory.search.terms import words
from tools.library.catalogue import Catalogue, Passage
from tools.library.phrases import has_phrase

_MOST = 30
_ENTRY = re.compile(r"Journal, (\d{4}-\d\d-\d\d)")


async def of_quotations(catalogue: Catalogue, confirmed: Mapping[str, SourceText]) -> list[Citation]:
    """One from a document or a web page has nowhere to lead, and a title is no quotation."""
    found, quotations = [], list(confirmed.items())[:_MOST]
    headings = {source.heading for _, source in quotations if source.heading and not source.day}
    places = {heading: await catalogue.first_at(heading) for heading in headings}
    for text, source in quotations:
        quoted = words(without_links(text))
        if source.day:
            found.append(Citation.of(quoted, day=source.day.toordinal()))
        elif (place := places.get(source.heading)) and not has_phrase(source.heading, " ".join(quoted)):
            found.append(Citation.of(quoted, place.book, place.number, is_quotation=True))
    return found


def of_passage(passage: Passage, query: str = "") -> Citation:
    """For the line that names its source."""
    return Citation.of(words(passage.source), passage.book, passage.number, query=query)


async def of_sources(catalogue: Catalogue, sources: Iterable[str]) -> list[Citation]:
    found = []
    for source in list(sources)[:_MOST]:
        if entry := _ENTRY.fullmatch(source):
            with suppress(ValueError):  # a book may have any title
                found.append(Citation.of(words(source), day=date.fromisoformat(entry[1]).toordinal()))
        elif passage := await catalogue.first_at(source):
            found.append(of_passage(passage))
    return found
