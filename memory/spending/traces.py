"""The steps of the latest turns."""

from dataclasses import dataclass
from datetime import datetime

from core.trace import Step
from memory import topics
from memory.sql.schema import traces
from memory.sql.store import Rows, Store, reads, writes

KEPT = 200


@dataclass(frozen=True)
class TracedTurn:
    id: int
    message: int  # 0 when the turn stored none
    time: datetime
    steps: list[Step]

    @property
    def cost(self) -> float:
        return sum(step.cost for step in self.steps)


class Traces(Store):
    @writes
    def add(self, db: Rows, message: int, steps: list[Step]) -> None:
        db.add(traces, message_id=message, steps=[vars(step) for step in steps], topic=topics.current.get())
        ids = db.find(traces, columns=[traces.c.id], order=[traces.c.id.desc()], limit=KEPT)
        db.remove(traces, traces.c.id < ids[-1].id)

    @reads
    def latest(self, db: Rows, limit: int = 1, this_topic: bool = False) -> list[TracedTurn]:
        where = [topics.here(traces)] if this_topic else []
        return [
            TracedTurn(row.id, row.message_id, row.created_at, [Step(**step) for step in row.steps])
            for row in db.find(traces, *where, order=[traces.c.id.desc()], limit=limit)
        ]
