"""Fields that the helper has estimated from the prose of entries. An entry that changes loses its own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from core.periods import Period
from memory.sql.schema import journal_estimates as table
from memory.sql.schema.journal import entry_hash
from memory.sql.store import Rows, Store, batches, reads, writes
from tools.journal.days import ESTIMATED
from tools.journal.entries import Entry

Kind = Literal["scale", "number", "event", "words"]
Values = dict[str, str]  # by the field's name; empty where the entry says nothing about it


@dataclass(frozen=True)
class EstimatedField:
    name: str
    kind: Kind


def hash_of(entry: Entry) -> str:
    return entry_hash(entry.day, entry.text)


class Estimates(Store):
    @reads
    def fields(self, db: Rows) -> list[EstimatedField]:
        """In the order in which they were first asked for."""
        pairs = dict(db.find(table, columns=[table.c.name, table.c.kind]))
        return [EstimatedField(name, kind) for name, kind in pairs.items()]

    @reads
    def of(self, db: Rows, period: Period) -> dict[str, Values]:
        """By the entry's hash."""
        found: dict[str, Values] = defaultdict(dict)
        columns = [table.c.digest, table.c.name, table.c.value]
        for digest, name, value in db.find(
            table, table.c.day.between(period.first, period.last), columns=columns
        ):
            found[digest][name] = value
        return dict(found)

    @writes
    def add(self, db: Rows, values: Sequence[tuple[Entry, EstimatedField, str]]) -> None:
        rows = [
            {
                "digest": hash_of(entry),
                "day": entry.day,
                "name": field.name,
                "kind": field.kind,
                "value": value,
            }
            for entry, field, value in values
        ]
        db.add_all(table, rows)

    @reads
    def orphans(self, db: Rows, entries: Sequence[Entry]) -> list[int]:
        """The rows that belong to none of these entries."""
        rows = db.find(table, columns=[table.c.id, table.c.digest])
        current = set(map(hash_of, entries)) if rows else set()
        return [row.id for row in rows if row.digest not in current]

    @writes
    def remove(self, db: Rows, ids: Sequence[int]) -> None:
        for batch in batches(ids):
            db.remove(table, table.c.id.in_(batch))

    @writes
    def drop(self, db: Rows, names: Sequence[str]) -> None:
        db.remove(table, table.c.name.in_(names))


def with_estimates(entries: list[Entry], known: dict[str, Values]) -> list[Entry]:
    """Each estimate becomes a field of its own, so that it never replaces or mixes with the user's."""

    def extended(entry: Entry) -> Entry:
        estimated = {
            ESTIMATED + name: value for name, value in known.get(hash_of(entry), {}).items() if value
        }
        return replace(entry, fields=entry.fields | estimated) if estimated else entry

    return list(map(extended, entries)) if known else entries
