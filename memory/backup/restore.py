"""Puts a backup's rows in place of the live ones, in one transaction.

What must outlast a restore is first carried into the copy. A row is the same in both when its id and the
moment of its making are, since another installation gives the same ids to other rows.
"""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from memory.archive.messages import new_epoch
from memory.backup.reapply_forget import forget_again, forgotten_files
from memory.backup.snapshot import count_messages
from memory.backup.tables import LEFT_OUT, LOCAL, batches, insert
from memory.search.backlog import TABLES, searchable
from memory.sql import counters, schema
from memory.sql.database import OWNER, Database
from memory.sql.schema import calls, conversations, erasures, forgotten, identities, installation, users
from memory.sql.schema.core import removals
from memory.sql.schema.planner import reminders
from memory.sql.store import Rows

_NO_LOSS = LEFT_OUT | {
    "installation",
    "users",
    "conversations",
    "calls",
}  # even an unused installation has rows in these


@dataclass(frozen=True)
class Replaced:
    messages: int
    forgotten: int
    unchecked: int
    strangers: set[int]  # live users who are not the backup's people
    forgotten_files: dict[int, set[int]]  # their marks, by user


def holds_anything(database: Database) -> bool:
    with database.transaction(write=False) as connection:
        tables = [table for table in schema.metadata.sorted_tables if table.name not in _NO_LOSS]
        return any(connection.scalar(sa.select(table.c.id).limit(1)) for table in tables)


def user_ids(database: Database) -> list[int]:
    return database.values(sa.select(users.c.id).order_by(users.c.id))


def replace(database: Database, backup: Database) -> Replaced:
    """Both are of the current revision. `backup` is a scratch copy, and is changed."""
    _raise_counters(database, backup)
    try:
        with database.transaction(write=True) as live, backup.transaction(write=True) as copy:
            live_users = live.execute(sa.select(users).order_by(users.c.id).with_for_update()).all()
            kept = _carry_users(live_users, copy)
            outcomes = [forget_again(Rows(live, user), Rows(copy, user)) for user in kept]
            files = {user: forgotten_files(Rows(live, user), Rows(copy, user)) for user in kept}
            _carry_records(live, copy, kept)
            _follow_index(live, copy)
            copy.execute(conversations.update().values(epoch=new_epoch()))  # cached windows are void
            _swap(live, copy, kept, {row.id for row in live_users})
            count = count_messages(copy)
    except sa.exc.IntegrityError as error:
        raise database.failure(error) from error
    _raise_counters(database, backup)
    left_out, unchecked = sum(o.left_out for o in outcomes), sum(o.unchecked for o in outcomes)
    return Replaced(count, left_out, unchecked, {row.id for row in live_users} - set(kept), files)


def _raise_counters(database: Database, backup: Database) -> None:
    with database.transaction(write=True) as live, backup.transaction(write=False) as copy:
        counters.raise_to(live, counters.read(copy, schema.metadata.tables))


def _carry_users(live_users: Any, copy: sa.Connection) -> list[int]:
    """Returns the users who are the same people in both. One who joined since stays, with no memory."""
    made = {row.id: row.created_at for row in copy.execute(sa.select(users))}
    same = {row.id for row in live_users if made.get(row.id) == row.created_at}
    for row in live_users:
        if row.id in same:  # someone in a private chat must not find that it is being stored
            switches = {"private": row.private, "cap_warnings": row.cap_warnings}
            copy.execute(users.update().where(users.c.id == row.id).values(switches))
        elif row.id not in made:
            copy.execute(users.insert(), row._asdict() | {"conversation_id": None})
    return [row.id for row in live_users if row.id in same or (OWNER in same and row.id not in made)]


def _carry_records(live: sa.Connection, copy: sa.Connection, kept: list[int]) -> None:
    _merge(live, copy, calls, None, "user_id", "created_at", "model", "purpose")  # the money is spent
    _merge(live, copy, identities, kept, "channel", "external_id")  # whoever was removed stays out
    _merge(live, copy, forgotten, kept, "user_id", "digest")
    _merge(live, copy, removals, kept, "user_id", "kind", "row_id", "made_at")
    # A reminder that has gone off since must not go off again, nor a routine that was then being run.
    for row in live.execute(sa.select(reminders).where(reminders.c.fired_at.is_not(None))).all():
        same = (reminders.c.id == row.id, reminders.c.created_at == row.created_at)
        earlier = reminders.c.fired_at.is_distinct_from(row.fired_at) | reminders.c.owed_at.is_not(None)
        copy.execute(reminders.update().where(*same, earlier).values(row._asdict()))
    events = schema.events
    for row in live.execute(sa.select(events).where(events.c.raised_at.is_not(None))).all():
        same = (events.c.id == row.id, events.c.created_at == row.created_at)
        copy.execute(events.update().where(*same).values(raised_at=row.raised_at))


def _merge(
    live: sa.Connection, copy: sa.Connection, table: sa.Table, owners: list[int] | None, *key: str
) -> None:
    """Add the live rows to the copy, in place of any with the same key."""
    where = [] if owners is None else [table.c.user_id.in_(owners)]
    columns = [table.c[name] for name in key]
    newer = set(live.execute(sa.select(*columns).where(*where)).all())
    found = copy.execute(sa.select(table.c.id, *columns)).all()
    if stale := [{"stale": row.id} for row in found if row[1:] in newer]:
        copy.execute(table.delete().where(table.c.id == sa.bindparam("stale")), stale)
    taken, clashing = {row.id for row in found if row[1:] not in newer}, []
    for rows in batches(live, table, *where):
        insert(copy, table, [row for row in rows if row.id not in taken])
        clashing += [{n: v for n, v in row._asdict().items() if n != "id"} for row in rows if row.id in taken]
    if clashing:
        copy.execute(table.insert(), clashing)


def _follow_index(live: sa.Connection, copy: sa.Connection) -> None:
    """The index stays, so that only the difference has to be embedded or erased."""
    for kind, table in TABLES.items():
        query = sa.select(table.c.id, table.c.created_at, table.c.user_id).where(*searchable(table))
        there, coming = set(live.execute(query.where(table.c.indexed)).all()), set(copy.execute(query).all())
        for row in there - coming:
            Rows(live, row.user_id).add(erasures, kind=kind, row_id=row.id)
        if marks := [{"row": row.id, "indexed": row in there} for row in coming]:
            copy.execute(table.update().where(table.c.id == sa.bindparam("row")), marks)


def _swap(live: sa.Connection, copy: sa.Connection, kept: list[int], present: set[int]) -> None:
    tables = [table for table in schema.metadata.sorted_tables if table not in (users, installation)]
    for table in reversed(tables):
        if table.name not in LOCAL:
            live.execute(table.delete())
        elif "user_id" in table.c and table is not erasures:
            live.execute(table.delete().where(table.c.user_id.not_in(kept)))
    for row in copy.execute(sa.select(users)).all():
        statement = users.update().where(users.c.id == row.id) if row.id in present else users.insert()
        live.execute(statement, row._asdict())
    for table in tables:
        for rows in () if table.name in LEFT_OUT else batches(copy, table):
            insert(live, table, rows)
