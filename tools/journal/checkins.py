"""A check-in: a few questions about a day. Each answer goes into its one entry as soon as it is given."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from typing import Any

from core import clock
from memory import topics
from memory.sql.schema import checkins, journal_entries, messages
from memory.sql.schema.journal import CHECKIN_KEY, entry_hash
from memory.sql.store import Rows, Store, reads, writes

_MOST_MESSAGES = 40


@dataclass(frozen=True)
class CheckinQuestion:
    text: str
    topic: str = ""  # goes before the answer, which might not be clear without its question
    field_name: str = ""  # if the answer is the value of this field
    options: list[str] = field(default_factory=list)  # its buttons
    outside: bool = False  # drawn from text that the user may not have written

    @property
    def is_scale(self) -> bool:
        return bool(self.options) and self.options[-1].isdecimal()

    @property
    def is_numeric(self) -> bool:
        return bool(self.field_name) and (self.is_scale or not self.options)


@dataclass(frozen=True)
class CheckinReply:
    """What a reply added to the end of the entry, without a second copy of its words."""

    key: str | None  # of its message
    size: int  # characters; none for a skipped question
    words: int  # how many of them, at the end, are the message as it came
    digest: str


@dataclass(frozen=True)
class Checkin:
    token: str
    day: date
    questions: list[CheckinQuestion]
    replies: list[CheckinReply]
    engaged: bool
    stopped: bool
    begun: datetime
    listening_since: datetime | None
    entry: int | None

    @property
    def position(self) -> int:
        return len(self.replies)

    @property
    def question(self) -> CheckinQuestion | None:
        """None once it is over."""
        is_over = self.stopped or self.position == len(self.questions)
        return None if is_over else self.questions[self.position]


class Checkins(Store):
    """A change names the check-in as the caller saw it, and does nothing if that has moved on."""

    @reads
    def latest(self, db: Rows) -> Checkin | None:
        return _latest(db)

    @writes
    def begin(self, db: Rows, day: date, questions: Sequence[CheckinQuestion], asked_for: bool) -> Checkin:
        """It replaces the one before, so they never pile up."""
        db.remove(checkins)
        state = {"questions": [*map(asdict, questions)], "replies": [], **_listening()}
        db.add(checkins, token=f"{secrets.randbelow(10**6):06}", day=day, engaged=asked_for, **state)
        return _of(db, db.first(checkins))

    @writes
    def listen(self, db: Rows) -> None:
        db.change(checkins, engaged=True, **_listening())

    @writes
    def stop_listening(self, db: Rows) -> None:
        db.change(checkins, listening_since=None)

    @writes
    def stop(self, db: Rows) -> None:
        db.change(checkins, stopped=True, listening_since=None)

    @writes
    def reply(
        self, db: Rows, seen: Checkin, key: str | None, at: datetime, lead: str = "", words: str = ""
    ) -> Checkin | None:
        """Add `lead` and the user's `words` to the entry, or with neither skip. `at` is in local time."""
        if not _is_current(db, seen):
            return None
        piece, entry = lead + words, _entry(db, seen.token, seen.day)
        if piece and entry:
            gap = "\n\n" if words else "\n"
            db.change(journal_entries, journal_entries.c.id == entry.id, text=entry.text + gap + piece)
        elif piece:
            time = f"{at:%H:%M:%S}" if at.date() == seen.day else ""
            db.add(journal_entries, day=seen.day, time=time, text=piece, key=_key(seen.token, seen.day))
        replies = [*seen.replies, CheckinReply(key, len(piece), len(words), entry_hash(seen.day, piece))]
        db.change(checkins, replies=[*map(asdict, replies)], engaged=True, **_listening())
        return _latest(db)

    @reads
    def last_words(self, db: Rows, seen: Checkin) -> str:
        """The message that was last taken as an answer. Empty if the entry no longer ends with it."""
        return _last_words(db, seen)

    @writes
    def take_back(self, db: Rows, seen: Checkin) -> None:
        """Take the last answer out of the entry. Its question is open again."""
        if not (_is_current(db, seen) and _last_words(db, seen)):
            return
        entry = _entry(db, seen.token, seen.day)
        if rest := entry.text[: -seen.replies[-1].size].rstrip():
            db.change(journal_entries, journal_entries.c.id == entry.id, text=rest)
        else:
            db.remove(journal_entries, journal_entries.c.id == entry.id)
        db.change(checkins, replies=[*map(asdict, seen.replies[:-1])], listening_since=None)

    @reads
    def typed_between(self, db: Rows, start: datetime, end: datetime) -> list[str]:
        """The user's last messages of that time, in any conversation, oldest first."""
        own = (messages.c.role == "user", messages.c.origin == "typed", ~messages.c.text.startswith("/"))
        within = (messages.c.created_at >= start, messages.c.created_at < end)
        rows = db.find(messages, *own, *within, order=[messages.c.id.desc()], limit=_MOST_MESSAGES)
        return [row.text for row in reversed(rows)]


def _listening() -> dict[str, Any]:
    return {"listening_since": clock.now(), "topic": topics.current.get()}


def _key(token: str, day: date) -> str:
    return f"{CHECKIN_KEY}{day} {token}"


def _entry(db: Rows, token: str, day: date) -> Any:
    return db.first(journal_entries, journal_entries.c.day == day, journal_entries.c.key == _key(token, day))


def _latest(db: Rows) -> Checkin | None:
    row = db.first(checkins)
    return _of(db, row) if row else None


def _of(db: Rows, row: Any) -> Checkin:
    questions = [CheckinQuestion(**each) for each in row.questions]
    replies = [CheckinReply(**each) for each in row.replies]
    entry = _entry(db, row.token, row.day)
    since = row.listening_since if row.topic == topics.current.get() else None
    state = (row.engaged, row.stopped, row.created_at, since)
    return Checkin(row.token, row.day, questions, replies, *state, entry.id if entry else None)


def _is_current(db: Rows, seen: Checkin) -> bool:
    row = db.first(checkins, checkins.c.token == seen.token)
    return row is not None and len(row.replies) == seen.position


def _last_words(db: Rows, seen: Checkin) -> str:
    entry, last = _entry(db, seen.token, seen.day), seen.replies[-1] if seen.replies else None
    if entry and last and last.words and entry_hash(seen.day, entry.text[-last.size :]) == last.digest:
        return str(entry.text[-last.words :])
    return ""
