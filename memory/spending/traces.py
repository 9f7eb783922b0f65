"""The steps of the latest turns."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from core.trace import FAILED, STOPPED, Step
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
    ending: Step | None  # if it failed or was stopped

    @classmethod
    def of(cls, row: Any) -> "TracedTurn":
        steps = [Step(**step) for step in row.steps]
        ending = steps.pop() if steps[-1].name in (FAILED, STOPPED) else None
        return cls(row.id, row.message_id, row.created_at, steps, ending)

    @property
    def stopped(self) -> bool:
        return bool(self.ending and self.ending.name == STOPPED)

    @property
    def seconds(self) -> float:
        return self.ending.started if self.ending else max(s.started + s.seconds for s in self.steps)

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
        return list(map(TracedTurn.of, db.find(traces, *where, order=[traces.c.id.desc()], limit=limit)))

    @reads
    def get(self, db: Rows, number: int) -> TracedTurn | None:
        return TracedTurn.of(row) if (row := db.get(traces, number)) else None
