"""One user's list of things to do."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from core.errors import Problem
from memory.sql.schema.planner import tasks
from memory.sql.store import Rows, Store, reads, writes
from tools.planner.idempotency import ChangeRequest, gist

MOST = 200


@dataclass(frozen=True)
class Task:
    id: int
    text: str
    outside: bool


class Tasks(Store):
    @writes
    def add(self, db: Rows, texts: list[str], request: ChangeRequest) -> list[Task]:
        """All of them or none."""
        rows = []
        for text in texts:
            key = request.key("task", gist(text))
            row = db.first(tasks, tasks.c.key == key) if key else None
            if row is None:
                if db.value(tasks, sa.func.count(), tasks.c.done_at.is_(None)) >= MOST:
                    raise Problem("tasks_too_many", limit=MOST)
                asked = {
                    "outside": request.outside,
                    "message_id": request.message,
                    "created_at": request.time,
                }
                row = _row(db, db.add(tasks, text=text, key=key, **asked))
            rows.append(row)
        return list(dict.fromkeys(map(_task, rows)))

    @reads
    def get(self, db: Rows, number: int) -> Task:
        return _task(_row(db, number))

    @reads
    def open(self, db: Rows) -> list[Task]:
        return [_task(row) for row in db.find(tasks, tasks.c.done_at.is_(None))]

    @reads
    def finished(self, db: Rows, start: datetime, end: datetime) -> list[Task]:
        return [_task(row) for row in db.find(tasks, tasks.c.done_at >= start, tasks.c.done_at < end)]

    @reads
    def made_by(self, db: Rows, message: int) -> list[Task]:
        return [_task(row) for row in db.find(tasks, tasks.c.message_id == message)]

    @writes
    def mark(self, db: Rows, numbers: list[int], done_at: datetime | None) -> tuple[list[Task], list[Task]]:
        """Without a time they are open again. Returns those that changed, and those that were so already."""
        rows = [_row(db, number) for number in dict.fromkeys(numbers)]
        changed = [_task(row) for row in rows if (row.done_at is None) != (done_at is None)]
        db.change(tasks, tasks.c.id.in_([task.id for task in changed]), done_at=done_at)
        return changed, [task for task in map(_task, rows) if task not in changed]


def _row(db: Rows, number: int) -> Any:
    row = db.get(tasks, number)
    if row is None:
        raise Problem("task_unknown", number=number)
    return row


def _task(row: Any) -> Task:
    return Task(row.id, row.text, row.outside)
