"""What the index still lacks, as SQL records it.

A row is `indexed` once its words are in. Each of its pieces then waits in `unembedded` for its vector."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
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
BARE_COMMAND = re.compile(r"/\w++[\s\d]*")  # such as /journal 5, which says nothing worth finding
_SAID, _IMPORTED, _TAIL = 2, 1, 0  # priorities
_HEAD = 16_000  # characters; the rest of a longer message lets all others pass
_CHARACTERS_AT_ONCE = 40_000  # to embed: a second or two
_ERASURES_AT_ONCE = 128


class PieceBatch(NamedTuple):
    rows: Sequence[Any]
    pieces: list[tuple[Kind, Piece]]  # each with its shelf
    queued: Sequence[int] = ()  # their ids in `unembedded`


def reindex(db: Rows, kind: Kind, row: int) -> None:
    """For a row whose text has changed. It is marked as waiting once its old points are erased."""
    db.add(erasures, kind=kind, row_id=row)


def searchable(table: sa.Table) -> list[Condition]:
    return [table.c.position.is_not(None), table.c.origin != "routine"] if table is messages else []


class IndexBacklog(Store):
    @reads
    def size(self, db: Rows, kinds: Sequence[Kind]) -> tuple[int, int]:
        """The rows that lack their words, and the pieces that lack only their vectors."""
        tables = [TABLES[kind] for kind in kinds]
        return (
            sum(db.value(table, sa.func.count(), table.c.indexed == sa.false()) for table in tables),
            db.value(unembedded, sa.func.count(), unembedded.c.kind.in_(kinds)),
        )

    @reads
    def lacking_words(self, db: Rows, kind: Kind, limit: int, book: int | None, said: bool) -> PieceBatch:
        """The newest rows. With `said`, none that was imported."""
        table = TABLES[kind]
        where = [table.c.indexed == sa.false()]
        where += [table.c.book_id == book] if book else []
        where += [table.c.origin != "imported"] if said and table is messages else []
        rows = db.find(table, *where, columns=_columns(table), order=[table.c.id.desc()], limit=limit)
        worded = (row for row in rows if not BARE_COMMAND.fullmatch(row.text))
        return PieceBatch(rows, [_piece(kind, row, *span) for row in worded for span in spans(row.text)])

    @writes
    def words_added(self, db: Rows, kind: Kind, batch: PieceBatch) -> bool:
        """Queue the pieces for their vectors. False if that leaves something to erase."""
        table, same = TABLES[kind], _unchanged(db, kind, batch.rows)
        new = {row for row, indexed in same.items() if not indexed}
        db.change(table, table.c.id.in_(new), indexed=True)
        by_start = defaultdict(list)
        for _, piece in batch.pieces:
            if piece.row in new:
                by_start[piece.start].append(piece.row)
        for start, rows in by_start.items():  # most rows are one piece, so one statement takes them all
            db.connection.execute(_queueing(kind), {"at": start, "rows": rows})
        return len(same) == len(batch.rows)

    @reads
    def lacking_vectors(self, db: Rows, kind: Kind, limit: int, book: int | None, said: bool) -> PieceBatch:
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
        return PieceBatch([rows[row] for row in {piece.row for _, piece in pieces}], pieces, queued)

    @writes
    def vectors_added(self, db: Rows, kind: Kind, batch: PieceBatch) -> bool:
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


def _unchanged(db: Rows, kind: Kind, rows: Sequence[Any]) -> dict[int, bool]:
    """Whether each is marked as indexed. One that was forgotten or reworded meanwhile is to be erased."""
    table, texts = TABLES[kind], {row.id: row.text for row in rows}
    now = db.find(table, table.c.id.in_(texts), columns=[table.c.id, table.c.text, table.c.indexed])
    same = {row: indexed for row, text, indexed in now if text == texts[row]}
    for row in texts.keys() - same.keys():
        reindex(db, kind, row)
    return same


def _columns(table: sa.Table) -> list[Any]:
    names = ("id", "created_at", "text", "role", "speaker", "subject")
    return [table.c[name] for name in names if name in table.c]


def _piece(kind: Kind, row: Any, start: int, end: int) -> tuple[Kind, Piece]:
    label = row.speaker if kind == "message" else row.subject if kind == "fact" else ""
    text = f"{label}: {row.text[start:end]}" if label else row.text[start:end]
    shelf: Kind = "answer" if kind == "message" and row.role == "assistant" else kind
    return shelf, Piece(row.id, start, text, row.created_at.timestamp())


@cache
def _queueing(kind: Kind) -> sa.Insert:
    """Queues the piece that starts `at` that place in each of `rows`."""
    table, start = TABLES[kind], sa.bindparam("at", type_=sa.Integer)
    imported = table.c.origin == "imported" if kind == "message" else sa.false()
    values = {
        "user_id": table.c.user_id,
        "created_at": table.c.created_at,
        "kind": sa.literal(kind),
        "row_id": table.c.id,
        "start": start,
        "priority": sa.case((start >= _HEAD, _TAIL), (imported, _IMPORTED), else_=_SAID),
        "book_id": table.c.get("book_id", sa.null()),
    }
    chosen = sa.select(*values.values()).where(table.c.id.in_(sa.bindparam("rows", expanding=True)))
    return unembedded.insert().from_select(list(values), chosen)
