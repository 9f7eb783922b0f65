"""Decides what is worth its tokens when nobody has asked for a search."""

import re
from collections.abc import Collection, Sequence

from memory.facts import Fact
from memory.recall.corrections import Correction
from memory.recall.ranking import Candidate, only_asks, stems_of

_PLAUSIBLE, RELEVANT, CLEAR = 0.16, 0.24, 0.4  # scores of hits
# In a large archive something resembles any message, so the best hit is measured from the tenth best.
# Each is: the least score, the lead over the tenth, and a score that is enough whatever the tenth is.
_ABOUT_THEIR_LIFE, _ANY_OTHER = (_PLAUSIBLE, 0.04, 0.34), (RELEVANT, 0.24, 0.55)
_ASKED_BEFORE = 0.7  # a question resembles other questions more than it does their answers
_BESIDE_A_FACT = 4  # words, such as "actually" and "sorry", that a message may have and still say no more
_PERSONAL = re.compile(  # "how do I" and "should I" ask for advice, not for a memory
    r"\b(my|mine|our|remember|remind|(?<!how do )(?<!can )(?<!should )(i|we)"
    r"|я|мо[йяеёию]\w{0,2}|мы|наш\w{0,3}|меня|нас|помнишь|напомни)\b",
    re.IGNORECASE,
)
_QUESTION = re.compile(
    r"\?|^(what|when|where|who|how|which|why|did|remind|tell"
    r"|что|когда|где|кто|как|почему|о ч[её]м|напомни|расскажи)\b",
    re.IGNORECASE,
)
_OF_THE_PAST = re.compile(
    r"\b(before|earlier|previous\w*|used to|old|former\w*|раньше|прежн\w+|стар[ыао]\w+|бывш\w+|до)\b",
    re.IGNORECASE,
)


def asks(text: str) -> bool:
    return bool(_QUESTION.search(text))


def worth_saying(candidates: list[Candidate], question: str) -> list[Candidate]:
    """Clear hits and those of the days asked about, with the messages right beside them."""
    told, needed = _told(candidates, question), score_needed(candidates, question)
    best = max(told[0], *(_ASKED_BEFORE * c.score for c in candidates), 0) if asks(question) else told[0]
    bar = max(_PLAUSIBLE, min(RELEVANT, told[0] / 2), needed * 0.75)
    places = {
        (c.message.conversation, (c.message.position or 0) + offset)
        for c in candidates
        if (best >= needed and c.score >= bar) or c.in_period
        for offset in (-1, 0, 1)
    }
    return [c for c in candidates if (c.message.conversation, c.message.position) in places]


def score_needed(candidates: list[Candidate], question: str) -> float:
    """What a hit has to reach, among these, for anything to be recalled."""
    asking = asks(question)
    if asking and any(c.by_named_speaker or c.in_period for c in candidates):
        return _PLAUSIBLE
    least, lead, enough = _ABOUT_THEIR_LIFE if asking and _PERSONAL.search(question) else _ANY_OTHER
    return min(enough, max(least, sum(_told(candidates, question)[9:10]) + lead))


def _told(candidates: list[Candidate], question: str) -> list[float]:
    """The scores of those that tell something, best first."""
    asking, said = asks(question), stems_of(question)
    return sorted((c.score for c in candidates if _tells(c, said, asking)), reverse=True) or [0]


def _tells(candidate: Candidate, said: frozenset[str], asking: bool) -> bool:
    """An earlier "good night" is a perfect hit for this one, and so is the assistant's reply to it."""
    if only_asks(candidate.message.text):
        return False
    return asking or (candidate.message.role != "assistant" and bool(stems_of(candidate.text) - said))


def still_news(
    facts: list[Fact], question: str, shown: Collection[int], corrections: Sequence[Correction]
) -> list[Fact]:
    """Without those that a fact in view has replaced, unless the question is how things were."""
    current = {*shown, *(fact.id for fact in facts)}
    replaced = {each.old.id for each in corrections if each.new and each.new.id in current}
    return [fact for fact in facts if fact.id not in replaced or _OF_THE_PAST.search(question)]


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
