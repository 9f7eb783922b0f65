"""Which promises have come due and may be asked about, and the record of those that were."""

from collections.abc import Collection
from datetime import datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from core import clock
from memory.archive.messages import StoredMessage, add_routine_turn
from memory.events import LifeEvent, last_day
from memory.forget.sentences import sentences
from memory.search.terms import stems
from memory.sql.schema import events, inbox, journal_entries, messages, users
from memory.sql.schema.journal import CHECKIN_KEY
from memory.sql.store import Rows, Store, reads, writes
from memory.subjects import LeftAlone, subject_words

_NIGHT = timedelta(hours=5)  # after midnight it is still the same evening
_EVENING = time(18)  # an earlier question is about what is still ahead
_FRESH = timedelta(days=7)  # after the due day
_APART = timedelta(hours=3)  # or a long list would come two to a message
_LATEST = [messages.c.id.desc()]
_FROM_USER = messages.c.origin.in_(["typed", "forwarded"])


class FollowUps(Store):
    @reads
    def due(self, db: Rows, zone: ZoneInfo, most: int, fresh: timedelta = _FRESH) -> list[LifeEvent]:
        """The latest first. A promise has no hour, so it is due only once its day or month is over."""
        today = (clock.now().astimezone(zone) - _NIGHT).date()
        first = today - fresh
        dated = db.find(events, events.c.day.between(first.replace(day=1), today), events.c.span != "year")
        lately = sorted((row for row in dated if first <= last_day(row) < today), key=last_day, reverse=True)
        waiting = [row for row in lately if row.promise and not (row.outcome or row.raised_at)]
        if not waiting:
            return []
        if any(row.raised_at and abs(clock.now() - row.raised_at) < _APART for row in lately):
            return []
        origins = db.by_id(messages.c.origin, [row.message_id for row in waiting])
        left_alone, found = LeftAlone.of(db), list[Any]()
        for row in waiting:
            # The same thing may have been noted twice.
            dealt_with = [*found, *(other for other in lately if other not in waiting)]
            if (
                origins.get(row.message_id) == "typed"
                and not left_alone.covers_event(row)
                and not any(_are_alike(row, other) for other in dealt_with)
                and not _is_reported(db, row, zone)
                and not _was_asked(db, row, zone)
            ):
                found.append(row)
        return [LifeEvent.of(row) for row in found[:most]]

    @writes
    def mark_raised(self, db: Rows, promises: Collection[int], turn: int | None = None) -> None:
        """Without a turn, they were considered and passed over."""
        db.change(events, events.c.id.in_(promises), raised_at=clock.now(), raised_in=turn)

    @reads
    def last_heard(self, db: Rows) -> StoredMessage | None:
        """The user's latest message, in whichever conversation."""
        row = db.first(messages, _FROM_USER, order=_LATEST)
        return StoredMessage.of(row) if row else None

    @reads
    def last_active(self, db: Rows) -> datetime | None:
        """Commands are no messages, but a messenger's inbox has their times."""
        rows = (db.first(messages, _FROM_USER, order=_LATEST), db.first(inbox, order=[inbox.c.id.desc()]))
        return max(
            (row.created_at for row in rows if row and row.created_at <= clock.horizon()), default=None
        )

    @reads
    def recent_talk(self, db: Rows, turns: int) -> list[StoredMessage]:
        """The latest messages that the user typed, with their answers."""
        typed = db.find(messages, messages.c.origin == "typed", order=_LATEST, limit=turns)
        rows = db.among(messages.c.turn_id, [row.id for row in typed])
        return [message for message in map(StoredMessage.of, rows) if message.is_spoken]

    @reads
    def was_answered(self, db: Rows, promise: int, sent: datetime, within: timedelta) -> bool:
        """Whether the user wrote soon after, or has since said what became of it."""
        row, soon = db.get(events, promise), messages.c.created_at.between(sent, sent + within)
        return bool((row and row.outcome) or db.first(messages, _FROM_USER, soon))


def add_followup(db: Rows, promise: LifeEvent, heard: int, request: str, text: str) -> bool:
    """Put the question in the chat. False if, while it was being written, the user wrote after the message
    `heard` or went private, or the promise was closed, forgotten or put off limits."""
    row = db.get(events, promise.id)
    if (
        not row
        or row.outcome
        or row.raised_at
        or db.first(users).private
        or db.first(messages, _FROM_USER, messages.c.id > heard)
        or LeftAlone.of(db).covers_event(row)
    ):
        return False
    turn = add_routine_turn(db, request, text)
    db.change(events, events.c.id == promise.id, raised_at=clock.now(), raised_in=turn)
    return True


def _are_alike(promise: Any, other: Any) -> bool:
    ours, theirs = subject_words(promise.text), subject_words(other.text)
    return bool(other.day == promise.day and 2 * len(ours & theirs) > min(len(ours), len(theirs)))


def _is_reported(db: Rows, promise: Any, zone: ZoneInfo) -> bool:
    """Mining closes what is reported on, but it may not have got there, or may have missed it."""
    began = datetime.combine(promise.day, time(), zone)
    unmined = (messages.c.created_at >= began) & (messages.c.mining_tries != 0)
    later = unmined | (messages.c.created_at >= began + timedelta(days=1) + _NIGHT)
    since = db.find(messages, messages.c.id > promise.message_id, messages.c.origin == "typed", later)
    subject = subject_words(promise.text)
    entries = journal_entries.c
    told = db.find(journal_entries, entries.day >= promise.day, entries.key.startswith(CHECKIN_KEY))
    return any(subject.intersection(stems(row.text)) for row in (*since, *told))


def _was_asked(db: Rows, promise: Any, zone: ZoneInfo) -> bool:
    """A routine, such as the weekly review, may have ended with that very question."""
    evening = datetime.combine(promise.day, _EVENING, zone)
    runs = db.ids(messages, messages.c.origin == "routine", messages.c.created_at >= evening)
    others = set(runs) - {row.raised_in for row in db.among(events.c.raised_in, runs)}  # than follow-ups
    answers = [row.text for row in db.among(messages.c.turn_id, others) if row.role == "assistant"]
    questions = [each for text in answers for each in sentences(text) if each.rstrip().endswith("?")]
    return any(subject_words(promise.text).intersection(stems(each)) for each in questions)
