"""Makes cards from a message and its reply. Code checks each against what was really written."""

import logging
import re
from contextlib import suppress
from difflib import SequenceMatcher
from typing import get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from core import tokens
from core.errors import ModelTimeout, PermanentModelError, StreamCut
from core.messages import Message
from core.model import Model
from core.prompts import paragraphs, prompt, tagged
from core.texts import Language
from helper.completion import ask, json_in, part_size
from memory.practice.card_queue import CardQueue, QueuedExchange
from memory.practice.cards import Kind, NewCard
from memory.practice.english import holds, is_english, spelt_out

log = logging.getLogger(__name__)
MOST_CARDS = 3  # from one message
_LONGEST = 200  # characters on a side of a card
_READ_TOKENS = 700  # of the message, and of the reply
_SHAPE = {"cards": [{"kind": get_args(Kind), "cue": str, "answer": str, "also": [str], "note": str}]}


class _Claim(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    kind: Kind
    cue: str = Field(min_length=1, max_length=_LONGEST)
    answer: str = Field(min_length=1, max_length=_LONGEST)
    also: list[str] | None = None
    note: str | None = None


async def make_cards(model: Model, queue: CardQueue, language: Language) -> None:
    """Work through the queue. If the provider is down, the messages go on waiting."""
    for exchange in await queue.waiting():
        # «Как сказать маме, что я уезжаю?» is not about English, and neither it nor its reply has any.
        if not re.search("[a-zA-Z]{2}", f"{exchange.message.own_words} {exchange.reply.text}"):
            await queue.record(exchange, [])
            continue
        try:
            claims = _parse(await _read(model, exchange, language))
        except (PermanentModelError, ModelTimeout, StreamCut):
            # A timeout or a cut stream may pass, but each costs money, so it uses a try too.
            claims = None
        if claims is None:
            log.info("The helper gave no usable list of cards for message %s", exchange.message.id)
            await queue.use_a_try(exchange)
        else:
            found = [_card(claim, exchange) for claim in claims if _is_sound(claim, exchange)]
            await queue.record(exchange, found[:MOST_CARDS])


async def _read(model: Model, exchange: QueuedExchange, language: Language) -> str:
    room = min(_READ_TOKENS, part_size(model) // 2)
    said, reply = (tokens.clip(text, room) for text in (exchange.message.own_words, exchange.reply.text))
    kinds = "mistakes and phrases" if exchange.practising else "phrases only"
    request = paragraphs(
        tagged("messages", f"User: {said}\n\nAssistant: {reply}"),
        f"Wanted: {kinds}. Notes in {'Russian' if language == 'ru' else 'English'}.",
    )
    return await ask(model, "cards", prompt("helper", "cards"), Message("user", request), shape=_SHAPE)


def _parse(answer: str) -> list[_Claim] | None:
    """The well-formed cards in the answer. None if there is no list of them."""
    value = json_in(answer)
    listed = value.get("cards") if isinstance(value, dict) else value
    if not isinstance(listed, list):
        return None
    claims = []
    for item in listed:
        with suppress(ValidationError):
            claims.append(_Claim.model_validate(item))
    return claims


def _is_sound(claim: _Claim, exchange: QueuedExchange) -> bool:
    said, reply = exchange.message.own_words, exchange.reply.text
    cue, answer = spelt_out(claim.cue), spelt_out(claim.answer)
    if cue == answer or not is_english(claim.answer):
        return False
    if claim.kind == "mistake":
        corrects = SequenceMatcher(None, " ".join(cue), " ".join(answer)).ratio() >= 0.4
        return exchange.practising and corrects and is_english(claim.cue) and holds(said, claim.cue)
    asked_how = holds(said, claim.cue) and holds(reply, claim.answer)
    asked_meaning = holds(said, claim.answer) and holds(reply, claim.cue)
    return asked_how or asked_meaning


def _card(claim: _Claim, exchange: QueuedExchange) -> NewCard:
    cue, answer, note = (_one_line(text) for text in (claim.cue, claim.answer, claim.note or ""))
    also = [
        _one_line(other)
        for other in claim.also or ()
        if len(other) <= _LONGEST
        and is_english(other)
        and holds(exchange.reply.text, other)
        and spelt_out(other) not in (spelt_out(cue), spelt_out(answer))
    ]
    return NewCard(claim.kind, cue, answer, tuple(also[:3]), note if len(note) <= _LONGEST else "")


def _one_line(text: str) -> str:
    """Without the reply's Markdown, and what a database would refuse."""
    return " ".join("".join(c for c in word if c.isprintable() and c not in "*`") for word in text.split())
