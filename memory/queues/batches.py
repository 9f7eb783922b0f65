"""The batch that a provider is working on for a user. Only ids are stored, and none of the text."""

from dataclasses import asdict, dataclass

from core.batches import Ticket
from memory.removals import last_removal
from memory.sql.schema import mining_batches
from memory.sql.store import Rows, Store, reads, writes


@dataclass(frozen=True)
class PendingBatch:
    ticket: Ticket
    shown: dict[str, list[int]]  # the ids of what the request held, by kind
    stale: bool  # something has been forgotten since, and the request may have held it


class PendingBatches(Store):
    @writes
    def add(self, db: Rows, ticket: Ticket, shown: dict[str, list[int]], last_removal: int) -> None:
        db.add(mining_batches, ticket=asdict(ticket), shown=shown, last_removal=last_removal)

    @reads
    def get(self, db: Rows) -> PendingBatch | None:
        row = db.first(mining_batches)
        return row and PendingBatch(Ticket(**row.ticket), row.shown, row.last_removal != last_removal(db))

    @writes
    def remove(self, db: Rows) -> None:
        db.remove(mining_batches)
