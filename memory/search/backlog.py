"""What the index still lacks, as SQL records it.

A row is `indexed` once its words are in. Each of its pieces then waits in `unembedded` for its vector."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from memory.search.pieces import Piece, piece_end, spans
from memory.search.vectors import Kind
from memory.sql import schema
from memory.sql.schema import erasures, messages, unembedded
from memory.sql.store import Condition, Rows, Store, reads, writes

TABLES: dict[Kind, sa.Table] = {
    "message": messages,
    "fact": schema.facts,
    "passage": schema.passages,
    "entry": schema.journal_pieces,
    "event": schema.events,
}
_BARE_COMMAND = re.compile(r"/\w++[\s\d]*")  # such as /journal 5, which says nothing worth finding
_SAID, _IMPORTED, _TAIL = 2, 1, 0  # priorities
_HEAD = 16_000  # characters; the rest of a longer message lets all others pass
_CHARACTERS_AT_ONCE = 40_000  # to embed: a second or two
_ERASURES_AT_ONCE = 128


class Batch(NamedTuple):
    rows: Sequence[Any]
    pieces: list[tuple[Kind, Piece]]  # each with its shelf
    queued: Sequence[int] = ()  # their ids in `unembedded`


def reindex(db: Rows, kind: Kind, row: int) -> None:
    """For a row whose text has changed. It is marked as waiting once its old points are erased."""
    db.add(erasures, kind=kind, row_id=row)


def searchable(table: sa.Table) -> list[Condition]:
    return [table.c.position.is_not(None)] if table is messages else []


class Backlog(Store):
    @reads
    def size(self, db: Rows, kinds: Sequence[Kind]) -> tuple[int, int]:
        """The rows that lack their words, and the pieces that lack only their vectors."""
        tables = [TABLES[kind] for kind in kinds]
        return (
            sum(db.value(table, sa.func.count(), table.c.indexed == sa.false()) for table in tables),
            db.value(unembedded, sa.func.count(), unembedded.c.kind.in_(kinds)),
        )

    @reads
    def lacking_words(self, db: Rows, kind: Kind, limit: int, book: int | None, said: bool) -> Batch:
        """The newest rows. With `said`, none that was imported."""
        table = TABLES[kind]
        where = [table.c.indexed == sa.false()]
        where += [table.c.book_id == book] if book else []
        where += [table.c.origin != "imported"] if said and table is messages else []
        rows = db.find(table, *where, columns=_columns(table), order=[table.c.id.desc()], limit=limit)
        worded = (row for row in rows if not _BARE_COMMAND.fullmatch(row.text))
        return Batch(rows, [_piece(kind, row, *span) for row in worded for span in spans(row.text)])

    @writes
    def words_added(self, db: Rows, kind: Kind, batch: Batch) -> bool:
        """Queue the pieces for their vectors. False if that leaves something to erase."""
        table, same = TABLES[kind], _unchanged(db, kind, batch.rows)
        marks = db.by_id(table.c.indexed, same)
        new = {row.id: row for row in batch.rows if row.id in same and not marks[row.id]}
        db.change(table, table.c.id.in_(new), indexed=True)
        db.add_all(unembedded, [_queued(kind, new[p.row], p.start) for _, p in batch.pieces if p.row in new])
        return len(same) == len(batch.rows)

    @reads
    def lacking_vectors(self, db: Rows, kind: Kind, limit: int, book: int | None, said: bool) -> Batch:
        """What was said comes before what was imported, and the newest first."""
        column = unembedded.c
        where = [column.book_id == book] if book else [column.kind == kind]
        where += [column.priority == _SAID] if said else []
        order = [column.id.desc()] if book else [column.priority.desc(), column.row_id.desc()]
        queue = db.find(unembedded, *where, order=order, limit=limit)
        table, ids = TABLES[kind], {each.row_id for each in queue}
        found = db.find(table, table.c.id.in_(ids), columns=_columns(table)) if ids else []
        rows, pieces, queued, room = {row.id: row for row in found}, [], [], _CHARACTERS_AT_ONCE
        for each in queue:
            queued.append(each.id)
            if (row := rows.get(each.row_id)) and each.start < len(row.text):
                pieces.append(_piece(kind, row, each.start, piece_end(row.text, each.start)))
                if (room := room - len(pieces[-1][1].text)) <= 0:
                    break
        return Batch([rows[row] for row in {piece.row for _, piece in pieces}], pieces, queued)

    @writes
    def vectors_added(self, db: Rows, kind: Kind, batch: Batch) -> bool:
        """False if that leaves something to erase."""
        db.remove(unembedded, unembedded.c.id.in_(batch.queued))
        return len(_unchanged(db, kind, batch.rows)) == len(batch.rows)

    @writes
    def given_added(self, db: Rows, kind: Kind, ids: list[int]) -> bool:
        """For rows whose text is not in SQL. False if that leaves something to erase."""
        table = TABLES[kind]
        db.change(table, table.c.id.in_(ids), indexed=True)
        gone = set(ids) - set(db.ids(table, table.c.id.in_(ids)))
        for row in gone:
            reindex(db, kind, row)
        return not gone

    @reads
    def erasures(self, db: Rows) -> Sequence[Any]:
        return db.find(erasures, limit=_ERASURES_AT_ONCE)

    @writes
    def erased(self, db: Rows, done: Sequence[Any]) -> None:
        db.remove(erasures, erasures.c.id.in_([each.id for each in done]))
        for kind, table in TABLES.items():
            if rows := [each.row_id for each in done if each.kind == kind]:
                db.remove(unembedded, unembedded.c.kind == kind, unembedded.c.row_id.in_(rows))
                db.change(table, table.c.id.in_(rows), *searchable(table), indexed=False)


def _unchanged(db: Rows, kind: Kind, rows: Sequence[Any]) -> set[int]:
    """A row that was forgotten or reworded while it was being indexed must not stay in the index."""
    now = db.by_id(TABLES[kind].c.text, [row.id for row in rows])
    same = {row.id for row in rows if now.get(row.id) == row.text}
    for row in rows:
        if row.id not in same:
            reindex(db, kind, row.id)
    return same


def _columns(table: sa.Table) -> list[Any]:
    names = ("id", "created_at", "text", "role", "origin", "speaker", "subject", "book_id")
    return [table.c[name] for name in names if name in table.c]


def _piece(kind: Kind, row: Any, start: int, end: int) -> tuple[Kind, Piece]:
    label = row.speaker if kind == "message" else row.subject if kind == "fact" else ""
    text = f"{label}: {row.text[start:end]}" if label else row.text[start:end]
    shelf: Kind = "answer" if kind == "message" and row.role == "assistant" else kind
    return shelf, Piece(row.id, start, text, row.created_at.timestamp())


def _queued(kind: Kind, row: Any, start: int) -> dict[str, Any]:
    imported = kind == "message" and row.origin == "imported"
    return {
        "kind": kind,
        "row_id": row.id,
        "start": start,
        "priority": _TAIL if start >= _HEAD else _IMPORTED if imported else _SAID,
        "book_id": row.book_id if kind == "passage" else None,
    }
