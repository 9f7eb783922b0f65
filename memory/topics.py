"""The Telegram topic for which the present work is done. None is the main chat, and every other channel.

A turn's tasks and threads inherit it, so a store that asks for "the" conversation, question or trace gets
that of the topic. Background workers start outside any.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import sqlalchemy as sa

from memory.sql.store import Condition

current: ContextVar[int | None] = ContextVar("topic", default=None)


@contextmanager
def inside(topic: int | None) -> Iterator[None]:
    token = current.set(topic)
    try:
        yield
    finally:
        current.reset(token)


def here(table: sa.Table) -> Condition:
    """The rows of the present topic."""
    return table.c.topic.is_not_distinct_from(current.get())
