"""Orders candidate messages by what a conversation adds to their own likeness to the question."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property, lru_cache
from zoneinfo import ZoneInfo

from memory.archive.messages import StoredMessage
from memory.search.pieces import piece_end
from memory.search.terms import stems

# An answer seldom repeats the words of the question before it, so neighbours lend their scores.
LENT_BY = {-2: 0.2, -1: 0.35, 1: 0.25, 2: 0.2}
_CLEAR_HIT = 0.2  # scores count relative to the best one, or to this when all are weak
_SELF_CONTAINED = 600  # characters; from half of this on, a message needs its neighbours less and less
_TO_AN_ASSISTANT = 0.75  # of that need: people tell an assistant more in one message than they do a friend
_SITTING_GAP = timedelta(hours=1)
_LATE_REPLY = timedelta(hours=20)  # the very next message may be an answer even after a pause
_SITTING = 0.2  # the best score of the same sitting
_COVERAGE = 0.5  # the share of the question's words that five messages in a row hold between them
_DAY_COVERAGE = 0.8  # in place of neighbours, the share of them in all that was told that day
_NEAR_PERIOD, _IN_PERIOD = 0.6, 0.5  # said in the days that the question names, or soon after them
_SPEAKER = 0.25  # said by someone whom the question names
_ASSISTANT = 0.7  # the assistant writes far more than the user, and must not crowd them out
_SHORT_ANSWER = 300  # characters; a longer one is weighted down further, as it takes the room of several
# A question looks like the question, but tells less than a statement, and by itself next to nothing.
_ENDS_ASKING, _ONLY_ASKS = 0.75, 0.45
_ASKS_BACK = 0.85  # between people, a question at the end often only passes the turn
_SHORT_QUESTION = 120  # characters; a longer one tells something on the way
_STATEMENT = re.compile(r"[.!…:]\s|\n")
_BREVITY = 0.05  # of two that match alike, the shorter leaves more room
_BOTH = 0.2  # of the lower score, when both a message and its key match
_SURE = 3  # best hits that always get a place


@dataclass
class Candidate:
    message: StoredMessage
    start: int = 0
    hit_score: float = 0  # from the index; zero for a message that is only a neighbour
    key_score: float = 0  # of the best fact or event that was drawn from it
    key_text: str = ""
    event_days: list[date] = field(default_factory=list)
    in_period: bool = False
    near_period: bool = False  # in it, or soon after
    by_named_speaker: bool = False

    @property
    def score(self) -> float:
        less, more = sorted((self.hit_score, self.key_score))
        return more + _BOTH * max(less, 0)

    @cached_property
    def text(self) -> str:
        return self.message.text[self.start : piece_end(self.message.text, self.start)]


Place = tuple[int, int]


def _place(candidate: Candidate) -> Place:
    return candidate.message.conversation, candidate.message.position or 0


def rank(candidates: Sequence[Candidate], question: str, zone: ZoneInfo) -> list[Candidate]:
    if not candidates:
        return []
    top = max(_CLEAR_HIT, *(candidate.score for candidate in candidates))
    sittings = _sittings(candidates)
    times = {_place(candidate): candidate.message.time for candidate in candidates}
    own: list[float] = [(max(candidate.score, 0) / top) ** 1.5 for candidate in candidates]
    asked = set(stems(question))
    best: dict[Place, float] = defaultdict(float)
    best_of_sitting: dict[int, float] = defaultdict(float)
    matched: dict[Place, set[str]] = defaultdict(set)
    days = {place: (place[0], time.astimezone(zone).date()) for place, time in times.items()}
    matched_that_day: dict[tuple[int, date], set[str]] = defaultdict(set)
    for candidate, score in zip(candidates, own, strict=True):
        place = _place(candidate)
        best[place] = max(best[place], score)
        best_of_sitting[sittings[place]] = max(best_of_sitting[sittings[place]], score)
        matched[place] |= asked & stems_of(candidate.text) | asked & stems_of(candidate.key_text)
        if candidate.message.role != "assistant":
            matched_that_day[days[place]] |= matched[place]
    spread = Counter(stem for found in matched.values() for stem in found)
    rarity = {stem: math.log(1 + len(matched) / count) for stem, count in spread.items()}

    def around(place: Place) -> dict[int, Place]:
        conversation, position = place
        return {
            offset: other
            for offset in LENT_BY
            if (other := (conversation, position + offset)) in sittings
            and (
                sittings[other] == sittings[place]
                or (abs(offset) == 1 and abs(times[other] - times[place]) < _LATE_REPLY)
            )
        }

    def borrowed_by(place: Place) -> float:
        lent, found = 0.0, matched[place]
        for offset, other in around(place).items():
            lent, found = lent + LENT_BY[offset] * best[other], found | matched[other]
        return lent + _SITTING * best_of_sitting[sittings[place]] + _COVERAGE * coverage(found)

    def coverage(found: set[str]) -> float:
        return sum(map(rarity.__getitem__, found)) / everything

    # A word that no candidate has counts as the rarest, so one common word is never full coverage.
    everything = sum(rarity.get(stem, math.log(1 + len(matched))) for stem in asked) or 1

    with_assistant = {c.message.conversation for c in candidates if c.message.role == "assistant"}
    between_people = {c.message.conversation for c in candidates if c.message.role == "other"}
    between_people -= with_assistant
    weights = [_weight(c, c.message.conversation in between_people) for c in candidates]

    def total(number: int) -> float:
        candidate = candidates[number]
        place = _place(candidate)
        need = min(1, max(0, 2 * (1 - len(candidate.message.text) / _SELF_CONTAINED)))
        need *= _TO_AN_ASSISTANT if place[0] in with_assistant else 1
        context = need * borrowed_by(place)
        if place[0] not in between_people:  # friends wander over many subjects in a day
            context += (1 - need) * _DAY_COVERAGE * coverage(matched_that_day[days[place]])
        named = _dated(candidate) + _SPEAKER * candidate.by_named_speaker
        return float(
            ((own[number] + context) * weights[number] + named) / (40 + len(candidate.text)) ** _BREVITY
        )

    order = sorted(range(len(candidates)), key=total, reverse=True)
    # What was said once, in passing, has no neighbours to lend to it, so the best hits always get a place.
    best_alone = heapq.nlargest(_SURE, order, key=lambda n: own[n] * weights[n] + _dated(candidates[n]))
    return [candidates[number] for number in dict.fromkeys([order[0], *best_alone, *order])]


@lru_cache(maxsize=2000)  # a chat stays on its subject, so the same messages come up again
def stems_of(text: str) -> frozenset[str]:
    return frozenset(stems(text))


def only_asks(text: str) -> bool:
    return text.endswith("?") and len(text) <= _SHORT_QUESTION and not _STATEMENT.search(text)


def _weight(candidate: Candidate, between_people: bool) -> float:
    text = candidate.message.text
    ends_asking = _ASKS_BACK if between_people else _ENDS_ASKING
    asking = _ONLY_ASKS if only_asks(text) else ends_asking if text.endswith("?") else 1
    return asking * _by_role(candidate)


def _by_role(candidate: Candidate) -> float:
    if candidate.message.role != "assistant":
        return 1
    return float(_ASSISTANT * (_SHORT_ANSWER / max(_SHORT_ANSWER, len(candidate.text))) ** 0.3)


def _dated(candidate: Candidate) -> float:
    return (_NEAR_PERIOD * candidate.near_period + _IN_PERIOD * candidate.in_period) * _by_role(candidate)


def _sittings(candidates: Sequence[Candidate]) -> dict[Place, int]:
    """Numbers the stretches of a conversation that have no long pause in them."""
    numbers: dict[Place, int] = {}
    previous, number = None, 0
    for candidate in sorted(candidates, key=_place):
        message = candidate.message
        if previous and (
            previous.conversation != message.conversation or abs(message.time - previous.time) > _SITTING_GAP
        ):
            number += 1
        numbers[_place(candidate)] = number
        previous = message
    return numbers
