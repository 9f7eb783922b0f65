"""Decides what is worth its tokens when nobody has asked for a search."""

import math
import re
from collections.abc import Sequence

from memory.facts import Fact
from memory.recall.corrections import Correction
from memory.recall.ranking import Candidate, stems_of

_PLAUSIBLE, RELEVANT, CLEAR = 0.16, 0.24, 0.4  # scores of hits
_STANDS_OUT = 0.12
_BESIDE_A_FACT = 4  # words, such as "actually" and "sorry", that a message may have and still say no more
_PERSONAL = re.compile(
    r"\b(i|my|mine|we|our|remember|remind|я|мо[йяеёию]\w{0,2}|мы|наш\w{0,3}|меня|мне|нас|помнишь|напомни)\b",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"\?|^(what|when|where|who|how|which|why|did|remind|tell"
    r"|что|когда|где|кто|как|почему|о ч[её]м|напомни|расскажи)\b",
    re.IGNORECASE,
)


def asks(text: str) -> bool:
    return bool(_QUESTION.search(text))


def worth_saying(candidates: list[Candidate], question: str) -> list[Candidate]:
    """Clear hits and those of the days asked about, with the messages right beside them."""
    scores = sorted((candidate.score for candidate in candidates), reverse=True) or [0]
    # In a large archive something resembles any question. One about the user's life gets the benefit
    # of the doubt; any other needs a hit that stands out from the tenth best.
    personal = _PERSONAL.search(question) or any(candidate.by_named_speaker for candidate in candidates)
    needed = _PLAUSIBLE if personal else min(CLEAR, max(RELEVANT, sum(scores[9:10]) + _STANDS_OUT))
    # The same question asked before is a perfect hit, and must not raise the bar for its answer.
    told = max((c.score for c in candidates if not c.message.text.endswith("?")), default=0)
    bar = max(_PLAUSIBLE, min(RELEVANT, told / 2)) if scores[0] >= needed else math.inf
    places = {
        (c.message.conversation, (c.message.position or 0) + offset)
        for c in candidates
        if c.score >= bar or c.in_period
        for offset in (-1, 0, 1)
    }
    return [c for c in candidates if (c.message.conversation, c.message.position) in places]


def beyond_facts(
    candidates: list[Candidate], question: str, shown: Sequence[Fact], corrections: Sequence[Correction]
) -> list[Candidate]:
    """Without the exchanges that only say what these facts say, or what they have put right."""
    known: dict[int, frozenset[str]] = {}  # by the turn in which it was said
    ids = {fact.id for fact in shown}
    histories = [[fact] for fact in shown]
    histories += [[each.old, each.new] for each in corrections if each.new and each.new.id in ids]
    for history in histories:
        said = stems_of(" ".join(f"{fact.subject} {fact.text}" for fact in history))
        for fact in history:
            known[fact.message_id] = known.get(fact.message_id, frozenset()) | said

    def adds(candidate: Candidate) -> bool:
        if candidate.message.turn not in known:
            return True
        more = stems_of(candidate.text) - known[candidate.message.turn]
        return len(more) > _BESIDE_A_FACT or bool(more & stems_of(question))

    return [candidate for candidate in candidates if adds(candidate)]
