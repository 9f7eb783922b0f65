"""Cuts material into chunks that each fit one request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import groupby

from core import tokens
from core.periods.period import calendar_unit
from memory.search.terms import words

NOTES = "Notes on "  # begins the heading of what a model wrote about some sources
Chunk = list[tuple[int, str]]  # texts, each with the position of its source
_LINK_TARGET = re.compile(r"(?<=\])\((?:(?!\]\()[^\s)])++\)")
_LEVELS = ("year", "quarter", "month", "week")
_SMALL = 4000  # tokens. A larger year or quarter is split, since one edit has a whole chunk read again.


@dataclass(frozen=True)
class SourceText:
    """A journal entry, a passage, or any other text with a heading."""

    heading: str
    text: str
    day: date | None = None

    def __str__(self) -> str:
        return f"[{self.heading}]\n{self.text}"

    @cached_property
    def wording(self) -> str:
        """The bare words, in which quotations are looked for. Cached, as a long diary takes seconds."""
        return f" {' '.join(words(without_links(self.text)))} \n {' '.join(words(self.heading))} \n"


def without_links(markdown: str) -> str:
    return _LINK_TARGET.sub("", markdown)


def pack(sources: Sequence[SourceText], limit: int, start: int = 0) -> list[Chunk]:
    """Chunks within the limit. A long source is split, and repeats its heading."""
    chunks: list[Chunk] = []
    room = 0
    for position, source in enumerate(sources, start):
        whole = str(source)
        label = f"[{tokens.clip(source.heading, 30)}, continued]\n"
        first, *rest = [whole] if tokens.count(whole) + 2 <= limit else tokens.split(whole, limit - 50)
        for text in (first, *(label + piece for piece in rest)):
            size = tokens.count(text) + 2
            if size > room:
                chunks.append([])
                room = limit
            chunks[-1].append((position, text))
            room -= size
    return chunks


def halves(chunk: Chunk) -> list[Chunk]:
    """Split a chunk that has proved too long for the model."""
    if len(chunk) > 1:
        return [chunk[: len(chunk) // 2], chunk[len(chunk) // 2 :]]
    position, whole = chunk[0]
    heading, _, text = whole.partition("\n")
    source = SourceText(heading.strip("[]").removesuffix(", continued"), text)
    return pack([source], tokens.count(whole) // 2 + 100, position)


def shortened(notes: Sequence[SourceText], limit: int) -> str:
    """Within the limit, thinned out evenly: cutting off the end would lose the latest days."""
    whole = "\n\n".join(map(str, notes))
    if not notes or tokens.count(whole) <= limit:
        return whole
    heading = notes[0].heading.split(" … ")[0]
    if (end := notes[-1].heading.removeprefix(NOTES).split(" … ")[-1]) not in heading:
        heading += f" … {end}"
    # A note's own heading may be all that dates it, so it goes with each of its lines.
    lines = [
        line if len(notes) == 1 else f"({note.heading.removeprefix(NOTES)}) {line}"
        for note in notes
        for paragraph in note.text.splitlines()
        for line in tokens.split(paragraph.strip(), max(limit // 4, 20))
    ]
    head = f"[{heading}; shortened, with points left out]"
    sizes, room = [tokens.count(line) + 1 for line in lines], limit - tokens.count(head) - 1
    for count in range(min(len(lines), room // 2), 1, -1):
        kept = [round(n * (len(lines) - 1) / (count - 1)) for n in range(count)]
        if sum(sizes[n] for n in kept) <= room:
            return "\n".join([head, *(lines[n] for n in kept)])
    return tokens.clip(whole, limit)


def by_calendar(sources: Sequence[SourceText], limit: int, fine: bool) -> list[Chunk]:
    """Dated sources are cut where years, months and weeks begin, so that an added or edited one changes
    one chunk alone. With `fine`, the two ends go by weeks, because they move from day to day."""
    days = [source.day for source in sources if source.day]
    if len(days) < len(sources):
        return pack(sources, limit)
    sizes = [tokens.count(str(source)) + 2 for source in sources]

    def cut(positions: list[int], levels: Sequence[str]) -> list[Chunk]:
        if not levels:
            return pack(sources[positions[0] : positions[-1] + 1], limit, positions[0])
        chunks: list[Chunk] = []
        for _, members in groupby(positions, lambda n: calendar_unit(days[n], levels[0]).first):
            group = list(members)
            at_an_end = group[0] == 0 or group[-1] == len(sources) - 1
            largest = min(limit, _SMALL) if fine and (at_an_end or levels[0] != "month") else limit
            chunks += cut(group, () if sum(sizes[n] for n in group) <= largest else levels[1:])
        return chunks

    return cut(list(range(len(sources))), _LEVELS)
