"""Finds lasting facts in what the user wrote. Code checks each against the user's own words."""

import logging
import math
import re
from contextlib import suppress
from datetime import date

from pydantic import BaseModel, Field, ValidationError

from core import tokens
from core.errors import PermanentModelError, Problem
from core.events import Reporter
from core.messages import Message, Usage
from core.model import Model
from core.prompts import paragraphs, prompt, tagged
from core.texts import language_of
from helper.completion import ask, json_in, part_size
from memory import guard
from memory.archive.messages import StoredMessage
from memory.facts import LONGEST_FACT, Fact, NewFact
from memory.layers import Memory
from memory.search.pieces import Query
from memory.search.terms import words_and_signs

log = logging.getLogger(__name__)
BATCH_MESSAGES, BATCH_TOKENS = 20, 4000
KNOWN_TOKENS = 800
_CONTEXT_CHARACTERS = 300


class _Claim(BaseModel):
    message: int
    quote: str
    subject: str | None = Field("", max_length=100)
    text: str = Field(min_length=1, max_length=LONGEST_FACT)
    core: bool = False
    since: date | None = None
    replaces: list[int] | None = None


class _Claims(BaseModel):
    facts: list[_Claim]


async def mine(model: Model, memory: Memory, reporter: Reporter) -> None:
    """Work through the messages that wait. If the model fails, they go on waiting."""
    tried = done = 0
    while waiting := await memory.archive.unmined(after=tried, limit=BATCH_MESSAGES):
        lines = await _lines(memory, waiting)
        lines = tokens.take(lines, min(BATCH_TOKENS, part_size(model) // 2)) or lines[:1]
        batch = {message.id: message for message in waiting[: len(lines)]}
        tried = max(batch)
        if done:
            reporter.progress("mining_progress", count=done)
        done += len(batch)
        known = await _known(memory, list(batch.values()))
        try:
            found, complete = await _extract(model, memory, batch, lines, known)
        except PermanentModelError:
            # It uses a try, so that it cannot hold up later messages for good.
            await memory.facts.record(batch, [], complete=False)
            raise
        await memory.facts.record(batch, found, complete)
        if not complete:
            log.info("The helper's facts for messages %s were not valid", sorted(batch))


def estimate(messages: int, characters: int) -> Usage:
    """On the high side: it takes the text for Russian, and a fact in every fifth message."""
    text = characters // 2 + 50 * messages
    calls = max(math.ceil(messages / BATCH_MESSAGES), math.ceil(text / BATCH_TOKENS))
    fixed = tokens.count(prompt("helper", "facts")) + KNOWN_TOKENS
    return Usage(input=int(1.6 * (text + calls * fixed)), output=10 * calls + 20 * messages)


def _own_words(message: StoredMessage) -> str:
    """The middle of a very long message is a pasted document, not the user speaking."""
    return guard.trim_if_large(message.own_words)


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
        lines.append(f"{context}User, message {message.id}, {day}: {_own_words(message)}")
    return lines


async def _known(memory: Memory, messages: list[StoredMessage]) -> list[Fact]:
    """All the current facts if they fit, else those nearest to the messages and then the core ones."""
    facts = await memory.facts.current()
    if len(tokens.take(list(map(_numbered, facts)), KNOWN_TOKENS)) < len(facts):
        scores: dict[int, float] = {}
        with suppress(Problem):
            await memory.index.catch_up("fact")
            for message in messages:
                for hit in (await memory.index.search("fact", Query(message.text[:2000], 15)))[:15]:
                    scores[hit.row] = max(hit.score + 1, scores.get(hit.row, 0))
        facts.sort(key=lambda fact: -scores.get(fact.id, 0))
    return facts[: len(tokens.take(list(map(_numbered, facts)), KNOWN_TOKENS))]


def _numbered(fact: Fact) -> str:
    return f"{fact.id}. {fact}"


async def _extract(
    model: Model, memory: Memory, batch: dict[int, StoredMessage], lines: list[str], known: list[Fact]
) -> tuple[list[NewFact], bool]:
    """The facts that passed the checks, and whether all did."""
    material = paragraphs(
        tagged("facts", "\n".join(map(_numbered, known))), tagged("messages", paragraphs(*lines))
    )
    exchange = [Message("user", material)]
    found: list[NewFact] = []
    for _ in range(2):
        answer = await ask(model, "facts", prompt("helper", "facts"), *exchange)
        claims, faults = _parse(answer)
        sound = [claim for claim in claims if not _fault(claim, batch)]
        faults += filter(None, (_fault(claim, batch) for claim in claims))
        found = [_fact(claim, batch[claim.message], known, memory) for claim in sound] or found
        if not faults:
            return found, True
        correction = prompt("helper", "facts_retry", reason="; ".join(faults[:3]))
        exchange += [Message("assistant", tokens.clip(answer, 1000)), Message("user", correction)]
    return found, False


def _parse(answer: str) -> tuple[list[_Claim], list[str]]:
    """The claims in the answer, and what is wrong with its form."""
    if (value := json_in(answer)) is None:
        return [], ["it is not JSON"]
    try:
        return _Claims.model_validate({"facts": value} if isinstance(value, list) else value).facts, []
    except ValidationError as error:
        return [], [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]


def _is_quoted(quote: str, text: str) -> bool:
    """Whether the text holds the quote with the same signs, and with no number cut short."""
    quoted, said = (" ".join(words_and_signs(each)) for each in (quote, text))
    return bool(quoted and re.search(rf"(?<!\d){re.escape(quoted)}(?!\d)", said))


def _fault(claim: _Claim, batch: dict[int, StoredMessage]) -> str:
    if claim.message not in batch or not _is_quoted(claim.quote, _own_words(batch[claim.message])):
        return f"the quote {claim.quote!r} is not in the user's message {claim.message}"
    languages = {language_of(claim.quote), language_of(batch[claim.message].text), None}
    if language_of(claim.text) not in languages:
        return f"the text {claim.text!r} is not in the language of its quote"
    return ""


def _fact(claim: _Claim, source: StoredMessage, known: list[Fact], memory: Memory) -> NewFact:
    said = source.time.astimezone(memory.zone).date()
    subject = " ".join((claim.subject or "").split())
    return NewFact(
        "" if subject.lower() in ("user", "the user", "me", "я", "пользователь") else subject,
        " ".join(claim.text.split()),
        claim.core,
        source.id,
        min(claim.since or said, said),
        [fact.id for fact in known if fact.id in (claim.replaces or ())],
    )
