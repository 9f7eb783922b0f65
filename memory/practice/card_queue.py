"""Decides, with no model, which messages may hold something to learn, and keeps them in a queue."""

import re
from dataclasses import dataclass
from datetime import timedelta

from core import clock
from memory import guard
from memory.archive.messages import StoredMessage
from memory.practice.cards import NewCard, add_cards, state
from memory.practice.english import is_english
from memory.search.terms import fold
from memory.sql.schema import messages
from memory.sql.schema.practice import card_queue, practice
from memory.sql.store import Rows, Store, reads, writes

TRIES = 2
_LONGEST_WAIT = timedelta(days=30)  # for a message that has no reply, or that the provider keeps failing on
_SHORTEST_SENTENCE = 3  # words

_IN_ENGLISH = r"(?:по\W{0,3}англ|на англ|на инглиш|\b(?:in|into|to) english\b)"
_ASKS = re.compile(
    r"\bhow (?:(?:do|does|would|can|could|should) (?:i|you|we|one|they|people)|to|i can|i) say\b"
    r"|\bкак (?:(?:бы|мне|это|же|лучше|правильно|можно|будет) ){0,3}сказать|\bкак бы ты сказал"
    r"|\bкак (?:\w+ )?перев(?:одится|ести)\W+(?:\w+\W+)?[a-z]"
    rf"|\b(?:как|переведи\w*|скажи\w*|how|what|translate)\b.{{0,200}}{_IN_ENGLISH}"
    rf"|{_IN_ENGLISH}\w{{0,20}}+\W++(?:\w++\W++){{0,3}}как\b"
    r"|\b(?:what'?’?s|what is) the english (?:\w+ )?for\b|\benglish word for\b"
)
_ASKS_MEANING = re.compile(r"\bчто (?:значит|означает|такое)\W+(?:\w+\W+)?[a-z]")
_OTHER_LANGUAGE = re.compile(
    r"\bпо[- ]\w+[сц]ки\b|\bна \w+[сц]ком\b"
    r"|\bin (?:french|german|spanish|italian|portuguese|russian|chinese|japanese|korean|turkish|arabic)\b"
)
_NOT_PROSE = re.compile(r"```.*?```|`[^`]*`|https?://\S+", re.DOTALL)


def asks_for_a_phrase(text: str) -> bool:
    text = fold(text)
    another = _OTHER_LANGUAGE.search(text) and not re.search(_IN_ENGLISH, text)
    return bool(_ASKS.search(text)) and not another


def is_worth_a_call(text: str, practising: bool) -> bool:
    if text.startswith("/") or len(text) > guard.LARGE:  # a command, or a paste
        return False
    if asks_for_a_phrase(text):
        return True
    prose = _NOT_PROSE.sub(" ", text)
    sentence = is_english(prose) and len(prose.split()) >= _SHORTEST_SENTENCE
    return practising and (sentence or bool(_ASKS_MEANING.search(fold(text))))


@dataclass(frozen=True)
class QueuedExchange:
    """A message in the queue, with its reply."""

    message: StoredMessage
    reply: StoredMessage
    practising: bool


def _enqueue_new(db: Rows) -> None:
    before = state(db)
    last = before.sifted_through
    for row in db.scan(messages, after=last):
        last = row.id
        if row.origin == "typed" and is_worth_a_call(StoredMessage.of(row).own_words, before.active):
            db.add(card_queue, message_id=row.id, practising=before.active, tries=TRIES)
    if last != before.sifted_through:
        db.change(practice, sifted_through=last)


class CardQueue(Store):
    @reads
    def is_on(self, db: Rows) -> bool:
        return db.first(practice, practice.c.active.is_(True)) is not None

    @writes
    def switch(self, db: Rows, on: bool) -> None:
        _enqueue_new(db)  # what has been written so far was written under the old setting
        db.change(practice, active=on)

    @writes
    def waiting(self, db: Rows) -> list[QueuedExchange]:
        """The newest first, so that one that keeps failing holds up none of those after it."""
        _enqueue_new(db)
        found = []
        for queued in db.find(card_queue, order=[card_queue.c.id.desc()]):
            message = db.get(messages, queued.message_id)
            if message is None or queued.created_at < clock.surely_ago(_LONGEST_WAIT):
                db.remove(card_queue, card_queue.c.id == queued.id)
                continue
            here = messages.c.conversation_id == message.conversation_id
            last = StoredMessage.of(db.find(messages, here, messages.c.turn_id == message.id)[-1])
            if last.is_answer:
                found.append(QueuedExchange(StoredMessage.of(message), last, queued.practising))
        return found

    @writes
    def record(self, db: Rows, exchange: QueuedExchange, found: list[NewCard]) -> None:
        taken = db.remove(card_queue, card_queue.c.message_id == exchange.message.id)
        # Forgetting takes the reply, and it may have come while the helper was reading.
        if taken and db.get(messages, exchange.reply.id):
            add_cards(db, exchange.message.id, found)

    @writes
    def use_a_try(self, db: Rows, exchange: QueuedExchange) -> None:
        db.change(card_queue, card_queue.c.message_id == exchange.message.id, tries=card_queue.c.tries - 1)
        db.remove(card_queue, card_queue.c.tries <= 0)
