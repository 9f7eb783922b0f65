"""Removes what a plan names, and records that it did."""

import hashlib
from collections.abc import Container, Iterable
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from core import clock
from memory.archive.imports import text_hash, time_mark
from memory.archive.messages import new_epoch
from memory.forget.matcher import TextMatcher
from memory.forget.plan import ForgetPlan, Matches, find, make_plan, with_quotations
from memory.removals import last_removal
from memory.search.backlog import reindex
from memory.sql import schema
from memory.sql.schema import conversations, facts, messages, summaries, traces
from memory.sql.schema.core import removals
from memory.sql.store import Rows, Store, batches, reads, writes
from memory.working import DRAFT

# Kinds of removal beside the tables' names. They are stored.
FILE, PART, REQUEST = "file", "part of ", "forget"
_NO_ROW = datetime(2000, 1, 1, tzinfo=UTC)  # the `made_at` of a removal that is not of a row
_TURNS_TO_SUMMARISE_AGAIN = 20
_UNMISTAKABLE = 30  # characters; anyone might have written a shorter message too


class Forgetting(Store):
    @reads
    def find(self, db: Rows, matches: Matches, matcher: TextMatcher) -> Matches:
        return find(db, matches, matcher)

    @reads
    def with_quotations(self, db: Rows, ids: list[int]) -> Matches:
        return with_quotations(db, ids)

    @reads
    def preview(self, db: Rows, matches: Matches) -> ForgetPlan:
        return make_plan(db, matches)

    @reads
    def mentions(self, db: Rows, text: str, beside: Container[int]) -> bool:
        """Whether any other message holds this text, letter for letter."""
        return any(
            row not in beside for row in db.ids(messages, messages.c.text.contains(text, autoescape=True))
        )

    @reads
    def last_removal(self, db: Rows) -> int:
        return last_removal(db)

    @writes
    def remove(self, db: Rows, matches: Matches) -> ForgetPlan:
        """The plan is made afresh, so that a fact mined since the preview goes too."""
        _record(db, schema.books.name, db.find(schema.books, schema.books.c.id.in_(matches.books)))
        return erase(db, make_plan(db, matches))

    @writes
    def record(self, db: Rows, files: Iterable[int] = ()) -> None:
        """Record that a /forget ran, so that open pages reload, and which files it changed or deleted."""
        db.add_all(removals, [{"kind": FILE, "row_id": mark, "made_at": clock.now()} for mark in files])
        db.add(removals, kind=REQUEST, row_id=0, made_at=_NO_ROW)


def file_mark(data: bytes) -> int:
    """The hash by which the `removals` table knows a file."""
    return int(hashlib.sha256(data).hexdigest()[:15], 16)


def erase(db: Rows, plan: ForgetPlan) -> ForgetPlan:
    for table, rows in plan.rows.items():
        for ids in batches([row.id for row in rows]):
            db.remove(table, table.c.id.in_(ids))
        if table not in (traces, summaries):  # no backup holds these, so none can bring them back
            _record(db, table.name, rows)
    for table, row, cut in plan.cuts:
        reword(db, table, row, cut.kept.strip())
        _record(db, PART + table.name, [row])
    _record(db, conversations.name, plan.summaries)
    for ids in batches([row.id for row in plan.rows[facts]]):
        db.change(facts, facts.c.superseded_by.in_(ids), superseded_by=None)
    # An earlier wording of an entry may say the same in other words.
    for ids in batches([row.id for row in plan.touched(schema.journal_entries)]):
        db.remove(schema.entry_changes, schema.entry_changes.c.entry_id.in_(ids))
    touched = plan.touched(messages)
    marks = {
        text_hash(row.text) if len(row.text) >= _UNMISTAKABLE else time_mark(row.created_at, row.text)
        for row in touched
        if row.id == row.turn_id
    }
    db.add_all(schema.forgotten, [{"digest": mark} for mark in marks | {row.key for row in touched} if mark])
    points = [*(("message", row.id) for row in plan.said), *(("fact", row.id) for row in plan.rows[facts])]
    points += [("event", row.id) for row in plan.rows[schema.events]]
    db.add_all(schema.erasures, [{"kind": kind, "row_id": row} for kind, row in points])
    for name in {row.speaker for row in plan.said} - {""}:
        if not db.first(messages, messages.c.speaker == name):
            db.remove(schema.speakers, schema.speakers.c.name == name)
    for conversation in plan.summaries:
        _drop_summary(db, conversation)
    drafts = [f"{DRAFT}{conversation}" for conversation in {row.conversation_id for row in touched}]
    for keys in batches(drafts):
        db.remove(summaries, summaries.c.key.in_(keys))
    db.change(conversations, frozen=None, epoch=new_epoch())
    db.remove(schema.actions)
    db.remove(schema.checkins)  # its questions may put what is forgotten in other words
    return plan


def reword(db: Rows, table: sa.Table, row: Any, text: str) -> None:
    db.change(table, table.c.id == row.id, text=text)
    if table is messages:
        reindex(db, "message", row.id)
        # Facts that are being drawn from the old text at this moment must not be stored.
        db.change(messages, messages.c.id == row.id, messages.c.mining_tries > 0, mining_tries=0)


def _record(db: Rows, kind: str, rows: Iterable[Any]) -> None:
    db.add_all(removals, [{"kind": kind, "row_id": row.id, "made_at": row.created_at} for row in rows])


def _drop_summary(db: Rows, conversation: Any) -> None:
    """The turns before the window come back into it, and a new summary is made from them."""
    earlier = db.find(
        messages,
        messages.c.conversation_id == conversation.id,
        messages.c.turn_id < conversation.window_start,
        messages.c.role == "user",
        columns=[messages.c.turn_id],
        order=[messages.c.turn_id.desc()],
        limit=_TURNS_TO_SUMMARISE_AGAIN,
    )
    start = earlier[-1].turn_id if earlier else conversation.window_start
    db.change(conversations, conversations.c.id == conversation.id, summary="", title="", window_start=start)
