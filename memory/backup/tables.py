"""Which tables a backup holds. One that is not named here is copied and restored whole."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

# These belong to the running installation. A restore leaves them as they are, so that it neither lets a
# revoked session in again nor sends anything twice.
LOCAL = frozenset(
    {"mcp_servers", "mcp_tokens", "web_passes", "invitations", "bots"}  # keys, and ways in
    | {"inbox", "outbox", "announcements", "jobs", "mining_batches"}  # work under way
    | {"erasures", "unembedded"}  # what the index is owed
)
# A restore empties these.
TRANSIENT = frozenset({"actions", "checkins", "entry_changes", "summaries", "traces"})
LEFT_OUT = LOCAL | TRANSIENT
_AT_ONCE = 500


def batches(connection: sa.Connection, table: sa.Table, *where: Any) -> Iterator[Sequence[Any]]:
    """Every row, with only a few in memory at a time."""
    query, after = sa.select(table).where(*where).order_by(table.c.id).limit(_AT_ONCE), 0
    while rows := connection.execute(query.where(table.c.id > after)).all():
        yield rows
        after = rows[-1].id


def insert(connection: sa.Connection, table: sa.Table, rows: Sequence[Any]) -> None:
    if rows:
        connection.execute(table.insert(), [row._asdict() for row in rows])
