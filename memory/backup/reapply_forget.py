"""Removes from a backup's copy what its user has forgotten since it was made."""

from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from memory.forget.erase import FILE, PART, erase, reword
from memory.forget.items import ForgetItem, ForgetItems
from memory.forget.plan import OTHERS, Matches, find, make_plan
from memory.sql import schema
from memory.sql.database import OWNER
from memory.sql.schema import books, conversations, facts, journal_entries, messages, notes, passages
from memory.sql.schema.core import removals
from memory.sql.schema.library import wordings
from memory.sql.store import Rows, batches

Removal = tuple[str, int, Any]  # its kind, and the row's id and time of making


@dataclass(frozen=True)
class Outcome:
    left_out: int = 0
    unchecked: int = 0  # rows that the live database did not hold, so that /forget never saw them


def forget_again(live: Rows, copy: Rows) -> Outcome:
    """For a restore. The text that was forgotten is not kept, so it cannot be searched for."""
    since = _recorded(live) - _recorded(copy)
    reworded = _repeat_cuts(live, copy)
    if not since and not reworded:
        return Outcome()

    def unseen(table: sa.Table, *names: str) -> list[int]:
        """Rows changed or deleted since the backup: we cannot tell whether /forget would have matched."""
        now = {row.id: row for row in _versions(live, table, *names)}
        return [row.id for row in _versions(copy, table, *names) if now.get(row.id) != row]

    worded = {row.id for row in copy.scan(conversations) if row.summary or row.title}
    matches = replace(
        _named(copy, since),
        summaries=sorted(worded.intersection(unseen(conversations, "summary", "title"))),
        others={table.name: unseen(table, *table.info["forget"]) for table in OTHERS},
    )
    left_out = reworded + _erase(live, copy, matches)
    return Outcome(left_out, sum(len(unseen(table)) for table in (messages, facts, notes, journal_entries)))


def forget_in_backup(live: Rows, copy: Rows, asked: Matches) -> tuple[int, list[ForgetItem]]:
    """For a backup that is rewritten during the /forget. Returns how many things went, and those that
    were found by the text."""
    count, items = 0, []
    if asked.books:  # they may have left the library already
        named = sa.or_(books.c.id.in_(asked.books), books.c.copy_of.in_(asked.books))
        count += _erase(live, copy, Matches(books=list(copy.ids(books, named))))
    if matcher := asked.matcher():
        matches = find(copy, Matches(text=asked.text, exact=asked.exact, whole=asked.whole), matcher)
        # A book that is still in the library has been pointed out to the user, and stays.
        present = set(live.ids(books, books.c.length > 0))
        for book in (row for row in copy.find(books) if row.id not in present):
            texts = (row.text for row in copy.scan(passages, passages.c.book_id == book.id))
            if matcher.is_in(f"{book.title}\n{book.author}\n{book.path}") or any(map(matcher.is_in, texts)):
                matches.books.append(book.id)
        items = ForgetItems(make_plan(copy, matches)).named
        count += _erase(live, copy, matches)
    since = _recorded(live) - _recorded(copy)
    count += _repeat_cuts(live, copy) + _erase(live, copy, _named(copy, since))
    # Without these records, a restore would take this backup for one that /forget has not searched.
    copy.add_all(removals, [{"kind": kind, "row_id": row, "made_at": made} for kind, row, made in since])
    return count, items


def is_same_user(live: Rows, copy: Rows) -> bool:
    """After a restore from another installation, a guest's number may have been someone else's."""
    then = copy.first(schema.users)
    return bool(then) and (then.id == OWNER or then.created_at == live.first(schema.users).created_at)


def book_paths(db: Rows) -> dict[int, str]:
    return {row.id: row.path for row in db.find(books)}


def forgotten_files(live: Rows, copy: Rows) -> set[int]:
    """The `file_mark` of each file that a /forget has changed or deleted since the backup was made."""
    return {mark for kind, mark, _ in _recorded(live) - _recorded(copy) if kind == FILE}


def _erase(live: Rows, copy: Rows, matches: Matches) -> int:
    # What came from a forgotten message and stayed in the live database stays here too.
    spared = {(t.name, row.id) for t in (facts, notes, *OTHERS) for row in _versions(live, t)}
    plan = make_plan(copy, matches, spared if not matches.text else ())
    if plan:
        erase(copy, plan)
    for ids in batches(matches.books):
        for table in (passages, wordings):
            copy.remove(table, table.c.book_id.in_(ids))
        copy.remove(books, books.c.id.in_(ids))
    whole = [plan.said, *(rows for table, rows in plan.rows.items() if table is not schema.messages)]
    return sum(map(len, (*whole, plan.cuts, matches.books))) or len(plan.summaries)


def _recorded(db: Rows) -> set[Removal]:
    return {(row.kind, row.row_id, row.made_at) for row in db.scan(removals)}


def _named(copy: Rows, since: set[Removal]) -> Matches:
    def ids(table: sa.Table) -> list[int]:
        return [row.id for row in _versions(copy, table) if (table.name, *row) in since]

    return Matches(
        messages=ids(messages),
        facts=ids(facts),
        entries=ids(journal_entries),
        others={table.name: ids(table) for table in OTHERS},
        versions=ids(notes),
        books=ids(books),
    )


def _repeat_cuts(live: Rows, copy: Rows) -> int:
    """A row that has lost some sentences gets the text that it has now."""
    count = 0
    for table in (messages, journal_entries):
        for cut in live.find(removals, removals.c.kind == PART + table.name):
            same = (table.c.id == cut.row_id, table.c.created_at == cut.made_at)
            now, then = live.first(table, *same), copy.first(table, *same)
            if then and now and then.text != now.text:
                reword(copy, table, then, now.text)
                count += 1
            elif then and not now and (cut.kind, cut.row_id, cut.made_at) not in _recorded(copy):
                count += copy.remove(table, *same)
    return count


def _versions(db: Rows, table: sa.Table, *names: str) -> list[Any]:
    return list(db.find(table, columns=[table.c[name] for name in ("id", "created_at", *names)]))
