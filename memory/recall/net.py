"""A wide net of messages, numbered for a reader who will pick from it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from zoneinfo import ZoneInfo

from core import tokens
from memory.recall.excerpts import heading_of, size_of, time_order
from memory.recall.ranking import Candidate

_ANSWERS_SHARE = 0.12  # the assistant writes far more than the user, and mostly about what they said
_LONGEST = 400  # tokens of one piece; a pick is returned whole
_PIECES_OF_ONE_MESSAGE = 4
_NUMBER, _WEEKDAY = 3, 1  # tokens


@dataclass(frozen=True)
class Net:
    numbered: dict[int, Candidate]
    text: str


def cast(ranked: Sequence[Candidate], budget: int, zone: ZoneInfo, titles: dict[int, str]) -> Net:
    """The best that fit, in order of time."""
    caught, headings, for_answers = [], set(), budget * _ANSWERS_SHARE
    pieces: Counter[int] = Counter()
    for candidate in ranked:
        answer = candidate.message.role == "assistant"
        if budget <= _NUMBER or (answer and for_answers <= 0):
            continue
        heading = heading_of(candidate, zone, titles)
        size = _NUMBER + size_of(_line(candidate))
        size += 0 if heading in headings else _WEEKDAY + size_of(heading[1])
        if size <= budget and pieces[candidate.message.id] < _PIECES_OF_ONE_MESSAGE:
            caught.append(candidate)
            headings.add(heading)
            pieces[candidate.message.id] += 1
            budget, for_answers = budget - size, for_answers - size * answer
    starts = {heading_of(c, zone, titles): time_order(c) for c in sorted(caught, key=time_order)[::-1]}
    caught.sort(key=lambda c: (starts[heading_of(c, zone, titles)], time_order(c)))
    numbered, lines = dict(enumerate(caught, 1)), []
    for (_, title), group in groupby(numbered, lambda n: heading_of(numbered[n], zone, titles)):
        numbers = list(group)
        lines.append(f"{numbered[numbers[0]].message.time.astimezone(zone):%a} {title}")
        lines += [f"#{n} {_line(numbered[n])}" for n in numbers]
    return Net(numbered, "\n".join(lines))


def _line(candidate: Candidate) -> str:
    """One line, so that no text can pass for the next number. Most are the user's, and go unnamed."""
    message, end = candidate.message, candidate.start + len(candidate.text)
    text = "…" * bool(candidate.start) + candidate.text + "…" * (end < len(message.text.rstrip()))
    text = text if message.who == "User" else f"{message.who}: {text}"
    return tokens.clip(" ".join(text.split()), _LONGEST)
