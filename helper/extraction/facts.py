"""Mines what the user wrote for facts, events, promises and people, in one call for a batch of messages."""

import logging
import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import TypeVar

from core import tokens
from core.errors import PermanentModelError, Problem
from core.events import Reporter
from core.messages import Message, Usage
from core.model import Model
from core.prices import Price
from core.prompts import paragraphs, prompt, tagged
from helper.completion import ask, part_size
from helper.extraction.claims import (
    SHAPE,
    Batch,
    Claim,
    EndClaim,
    EventClaim,
    FactClaim,
    PersonClaim,
    PromiseClaim,
    own_words,
    read_claims,
)
from helper.extraction.events import event_of, introductions_of
from memory.archive.messages import StoredMessage
from memory.events import LifeEvent, NewEvent
from memory.facts import Fact, NewFact
from memory.layers import Memory
from memory.mining import Mined, PromiseEnd
from memory.names import Wording
from memory.people import Person
from memory.search.pieces import Query
from memory.search.terms import best_matches

log = logging.getLogger(__name__)
T = TypeVar("T", Fact, LifeEvent, Person)
BATCH_MESSAGES, BATCH_TOKENS = 20, 2500  # the reply to a longer batch may not fit the output
KNOWN_TOKENS, _PROMISE_TOKENS, _PEOPLE_TOKENS = 800, 150, 200
_CONTEXT_CHARACTERS = 300
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@dataclass(frozen=True)
class Known:
    """What the helper is shown, and so all that it may refer to."""

    facts: list[Fact]
    promises: list[LifeEvent]
    people: list[Person]
    facts_wanted: bool

    def __str__(self) -> str:
        return paragraphs(
            tagged("facts", "\n".join(map(_numbered, self.facts))),
            tagged("promises", "\n".join(map(_numbered, self.promises))),
            tagged("people", "\n".join(map(_numbered, self.people))),
            "" if self.facts_wanted else prompt("helper", "facts_done"),
        )


@dataclass(frozen=True)
class MiningPart:
    """The messages for one call."""

    batch: Batch
    known: Known
    question: Message


async def mine(
    model: Model, memory: Memory, reporter: Reporter, old: bool | None = None, beside: Collection[int] = ()
) -> None:
    """Work through the messages that wait, as `Mining.waiting` picks them. If the model fails, they go on
    waiting."""
    tried = done = 0
    while waiting := await memory.mining.waiting(tried, BATCH_MESSAGES, old, beside):
        part = await next_part(model, memory, waiting)
        tried = max(part.batch)
        if done:
            reporter.progress("mining_progress", count=done)
        done += len(part.batch)
        await mine_part(model, memory, part)


async def next_part(model: Model, memory: Memory, waiting: list[StoredMessage]) -> MiningPart:
    lines = await _lines(memory, waiting)
    lines = tokens.take(lines, min(BATCH_TOKENS, part_size(model) // 2)) or lines[:1]
    batch = {message.id: message for message in waiting[: len(lines)]}
    known = await _known(memory, list(batch.values()), "\n".join(lines))
    question = paragraphs(str(known), tagged("messages", paragraphs(*lines)))
    return MiningPart(batch, known, Message("user", question))


async def mine_part(model: Model, memory: Memory, part: MiningPart, flex: bool = False) -> None:
    try:
        claims, complete = await _extract(model, part, flex)
    except PermanentModelError:
        # It uses a try, so that it cannot hold up later messages for good.
        await memory.mining.record(part.batch, Mined(), complete=False)
        raise
    await memory.mining.record(part.batch, mined(claims, part.batch, part.known, memory), complete)
    if not complete:
        log.info("The helper's facts for messages %s were not valid", sorted(part.batch))


def cost_of(price: Price, messages: int, characters: int) -> float:
    """On the high side: it takes the text for Russian, and something to note in every second message."""
    text = characters // 2 + 50 * messages
    calls = max(math.ceil(messages / BATCH_MESSAGES), math.ceil(text / BATCH_TOKENS))
    fixed = tokens.count(prompt("helper", "facts")) + KNOWN_TOKENS + _PROMISE_TOKENS + _PEOPLE_TOKENS
    usage = Usage(
        input=int(1.6 * (text + calls * fixed)), output=10 * calls + 50 * messages + characters // 4
    )
    return price.model_copy(update={"step_above": None}).of(usage)  # no single call is that large


async def _lines(memory: Memory, messages: list[StoredMessage]) -> list[str]:
    positions: dict[int, set[int]] = {}
    for message in messages:
        positions.setdefault(message.conversation, set()).add((message.position or 0) - 1)
    before = {
        (m.conversation, m.position): m for m in await memory.archive.at(positions) if m.role == "assistant"
    }
    lines = []
    for message in messages:
        asked = before.get((message.conversation, (message.position or 0) - 1))
        # "In Perm" means nothing without the question that it answers.
        context = f"Assistant: {asked.text[-_CONTEXT_CHARACTERS:]}\n" if asked and "?" in asked.text else ""
        day = message.time.astimezone(memory.zone).date()
        lines.append(
            f"{context}({_WEEKDAYS[day.weekday()]}) User, message {message.id}, {day}: {own_words(message)}"
        )
    return lines


async def _known(memory: Memory, messages: list[StoredMessage], text: str) -> Known:
    facts_wanted = len(await memory.mining.with_facts([message.id for message in messages])) < len(messages)
    # Old history cannot close a promise that was made after it.
    latest = max(message.time for message in messages)
    promises = [each for each in await memory.events.open_promises() if each.told <= latest]
    alike = [promises[n] for n in best_matches(text, [each.text for each in promises], 5)]
    # Those who are named come first, and then those spoken of last, since a new nickname names nobody.
    wording, people = Wording(text, any_case=True), await memory.people.all()
    people.sort(key=lambda person: (not person.mentions(wording), -max(person.sources)))
    return Known(
        await _known_facts(memory, messages) if facts_wanted else [],
        _fitting(list(dict.fromkeys([*alike, *promises])), _PROMISE_TOKENS),
        _fitting(people, _PEOPLE_TOKENS),
        facts_wanted,
    )


async def _known_facts(memory: Memory, messages: list[StoredMessage]) -> list[Fact]:
    """All the current facts if they fit, else those nearest to the messages and then the core ones."""
    facts = await memory.facts.current()
    if len(_fitting(facts, KNOWN_TOKENS)) < len(facts):
        scores: dict[int, float] = {}
        with suppress(Problem):
            await memory.index.freshen()
            for message in messages:
                for hit in (await memory.index.search("fact", Query(message.text[:2000], 15)))[:15]:
                    scores[hit.row] = max(hit.score + 1, scores.get(hit.row, 0))
        facts.sort(key=lambda fact: -scores.get(fact.id, 0))
    return _fitting(facts, KNOWN_TOKENS)


def _fitting(known: list[T], budget: int) -> list[T]:
    return known[: len(tokens.take(list(map(_numbered, known)), budget))]


def _numbered(known: Fact | LifeEvent | Person) -> str:
    return f"{known.id}. {known}"


async def _extract(model: Model, part: MiningPart, flex: bool) -> tuple[list[Claim], bool]:
    """The claims that passed the checks, and whether all did."""
    exchange = [part.question]
    found: list[Claim] = []
    for _ in range(2):
        answer = await ask(model, "facts", prompt("helper", "facts"), *exchange, shape=SHAPE, flex=flex)
        sound, faults = read_claims(answer, part.batch)
        found = sound or found
        if not faults:
            return found, True
        correction = prompt("helper", "facts_retry", reason="; ".join(faults[:3]))
        exchange += [Message("assistant", tokens.clip(answer, 1000)), Message("user", correction)]
    return found, False


def mined(claims: Sequence[Claim], batch: Batch, known: Known, memory: Memory) -> Mined:
    facts, events, ends, people = [], [], [], []
    labels: dict[int | str, NewEvent] = {}
    told = {each.id: each.told for each in known.promises}
    for place, claim in enumerate(claims):  # promises come before their ends
        source = batch[claim.message]
        said = source.time.astimezone(memory.zone).date()
        match claim:
            case FactClaim():
                facts.append(_fact(claim, said, known.facts))
            case EventClaim():
                events.append(event_of(claim, source, said))
                if isinstance(claim, PromiseClaim) and claim.id not in told:
                    labels[claim.id] = events[-1]
            case EndClaim():
                made = batch[labels[claim.id].message_id].time if claim.id in labels else None
                made = told.get(claim.id, made) if isinstance(claim.id, int) else made
                if made and made <= source.time:
                    ends.append(PromiseEnd(source.id, claim.id, claim.outcome, said))
            case PersonClaim():
                if claim.id not in [person.id for person in known.people]:
                    claim.id = str(claim.id)  # a number that it was not shown is only a label
                people += introductions_of(claim, source, said, label=f"#{place}")
    return Mined(facts, events, labels, ends, people)


def _fact(claim: FactClaim, said: date, known: list[Fact]) -> NewFact:
    return NewFact(
        "" if claim.subject.lower() in ("user", "the user", "me", "я", "пользователь") else claim.subject,
        claim.text,
        claim.core,
        claim.message,
        min(claim.since or said, said),
        [fact.id for fact in known if fact.id in claim.replaces],
    )
