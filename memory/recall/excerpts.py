"""Fills a budget with recalled messages, word for word, under their dates."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from core import tokens
from memory.recall.corrections import Correction, notes_on
from memory.recall.ranking import Candidate

_CONSIDERED = 200
_PIECES_OF_ONE_MESSAGE = 4
_SHORTEST = 60  # tokens; the best hit is clipped rather than left out, down to this
_LEAST_LINE = 3  # tokens: a name, a colon and a word
Heading = tuple[int, str]  # a conversation, and the line that stands over one day of it


@dataclass(frozen=True)
class Excerpt:
    candidate: Candidate
    heading: Heading
    line: str


def size_of(line: str) -> int:
    return tokens.count(f"{line}\n")


def heading_of(candidate: Candidate, zone: ZoneInfo, titles: dict[int, str]) -> Heading:
    message = candidate.message
    day, title = message.time.astimezone(zone).date(), titles.get(message.conversation)
    return message.conversation, f"{day}, chat: {title}" if title else str(day)


def time_order(candidate: Candidate) -> tuple[datetime, int, int]:
    return candidate.message.time, candidate.message.id, candidate.start


def choose(
    ranked: Sequence[Candidate],
    budget: int,
    zone: ZoneInfo,
    titles: dict[int, str],
    corrections: Sequence[Correction],
) -> list[Excerpt]:
    """Best first."""
    chosen: dict[tuple[Heading, str], Excerpt] = {}  # the same words twice in a day are shown once
    headings: set[Heading] = set()
    pieces: Counter[int] = Counter()
    for candidate in ranked[:_CONSIDERED]:
        if budget < _LEAST_LINE:
            break
        message, heading = candidate.message, heading_of(candidate, zone, titles)
        room = budget - (0 if heading in headings else size_of(heading[1]))
        # The whole message when it leaves room for others, else the piece that matched.
        whole = candidate.text == message.text or (
            not pieces[message.id] and len(message.text) < room * 3 and size_of(message.text) <= room // 2
        )
        if whole:
            line = f"{message.who}: {message.text}"
        else:
            line = f"{message.who} (part of message {message.id}): {candidate.text.strip()}"
        notes = notes_on(candidate, corrections)
        if not chosen and (left := room - tokens.count(notes)) >= _SHORTEST:
            line = tokens.clip(line, left - 2)
        line += notes
        if (
            len(line.split()) <= room  # spares counting tokens when little room is left
            and size_of(line) <= room
            and (heading, line) not in chosen
            and pieces[message.id] < _PIECES_OF_ONE_MESSAGE
        ):
            chosen[heading, line] = Excerpt(candidate, heading, line)
            headings.add(heading)
            pieces[message.id] += _PIECES_OF_ONE_MESSAGE if whole else 1
            budget = room - size_of(line)
    return list(chosen.values())


def in_order_of_time(excerpts: Sequence[Excerpt]) -> list[str]:
    """Two chats of one day stay apart, or a "yes" in one would answer the other."""
    groups: dict[Heading, list[str]] = defaultdict(list)
    for excerpt in sorted(excerpts, key=lambda e: time_order(e.candidate)):
        groups[excerpt.heading].append(excerpt.line)
    return [line for (_, heading), lines in groups.items() for line in (heading, *lines)]
