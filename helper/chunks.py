"""Cuts material into parts that each fit one request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import groupby

from core import tokens
from core.periods.period import calendar_unit
from memory.search.terms import words

NOTES = "Notes on "  # begins the heading of what a model wrote about some units
Chunk = list[tuple[int, str]]  # texts, each with the position of its unit
_LINK_TARGET = re.compile(r"(?<=\])\([^\s)]+\)")
_LEVELS = ("year", "quarter", "month", "week")
_SMALL = 4000  # tokens. Only so small a year or quarter is one part, since any edit has it read again.


@dataclass(frozen=True)
class SourceText:
    """An entry, or any other text with a heading."""

    heading: str
    text: str
    day: date | None = None

    def __str__(self) -> str:
        return f"[{self.heading}]\n{self.text}"

    @cached_property
    def wording(self) -> str:
        """Its words alone, as quotations are looked for. A long diary's take seconds to work out."""
        return f" {' '.join(words(without_links(self.text)))} \n {' '.join(words(self.heading))} \n"


def without_links(markdown: str) -> str:
    return _LINK_TARGET.sub("", markdown)


def pack(units: Sequence[SourceText], limit: int, start: int = 0) -> list[Chunk]:
    """Parts within the limit. A long unit is split, and repeats its heading."""
    parts: list[Chunk] = []
    room = 0
    for position, unit in enumerate(units, start):
        whole = str(unit)
        label = f"[{tokens.clip(unit.heading, 30)}, continued]\n"
        first, *rest = [whole] if tokens.count(whole) + 2 <= limit else tokens.split(whole, limit - 50)
        for text in (first, *(label + piece for piece in rest)):
            size = tokens.count(text) + 2
            if size > room:
                parts.append([])
                room = limit
            parts[-1].append((position, text))
            room -= size
    return parts


def halves(part: Chunk) -> list[Chunk]:
    """For a part that has proved too long."""
    if len(part) > 1:
        return [part[: len(part) // 2], part[len(part) // 2 :]]
    position, whole = part[0]
    heading, _, text = whole.partition("\n")
    unit = SourceText(heading.strip("[]").removesuffix(", continued"), text)
    return pack([unit], tokens.count(whole) // 2 + 100, position)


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


def by_calendar(units: Sequence[SourceText], limit: int, fine: bool) -> list[Chunk]:
    """Dated units are cut where years, months and weeks begin, so that an added or edited one changes one
    part alone. With `fine`, the two ends go by weeks, because they move from day to day."""
    days = [unit.day for unit in units if unit.day]
    if len(days) < len(units):
        return pack(units, limit)
    sizes = [tokens.count(str(unit)) + 2 for unit in units]

    def cut(positions: list[int], levels: Sequence[str]) -> list[Chunk]:
        if not levels:
            return pack(units[positions[0] : positions[-1] + 1], limit, positions[0])
        parts: list[Chunk] = []
        for _, members in groupby(positions, lambda n: calendar_unit(days[n], levels[0]).first):
            group = list(members)
            at_an_end = group[0] == 0 or group[-1] == len(units) - 1
            largest = min(limit, _SMALL) if fine and (at_an_end or levels[0] != "month") else limit
            parts += cut(group, () if sum(sizes[n] for n in group) <= largest else levels[1:])
        return parts

    return cut(list(range(len(units))), _LEVELS)
