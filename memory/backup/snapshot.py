"""Copies the database, as it is at one moment, into an SQLite file. Others may write meanwhile."""

import errno
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from memory.backup.tables import LEFT_OUT, batches, insert
from memory.sql import counters
from memory.sql.database import Database, revision_of, upgrade


@dataclass(frozen=True)
class Snapshot:
    revision: str
    messages: int


def take(database: Database, file: Path, checkpoint: Callable[[], None]) -> Snapshot:
    """The database may be of an earlier revision, so its tables are not taken from our schema."""
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(file)), poolclass=sa.NullPool, hide_parameters=True
    )
    try:
        with database.connect() as source, engine.connect() as copy:
            if database.engine.name == "sqlite":
                source.exec_driver_sql("VACUUM INTO ?", (str(file),))
                copy.exec_driver_sql("PRAGMA secure_delete=ON")
                for name in LEFT_OUT.intersection(sa.inspect(copy).get_table_names()):
                    copy.execute(sa.table(name).delete())
            else:
                _copy(source.execution_options(isolation_level="REPEATABLE READ"), copy, checkpoint)
            copy.commit()
            return Snapshot(revision_of(copy) or "", count_messages(copy))
    except sa.exc.DBAPIError as error:
        if getattr(error.orig, "sqlite_errorname", "") == "SQLITE_FULL":  # only the copy is written to
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
        raise database.failure(error) from error


def count_messages(connection: sa.Connection) -> int:
    """Without the tool calls and their results."""
    return int(connection.exec_driver_sql("SELECT count(m.position) FROM messages m").scalar_one())


def _copy(source: sa.Connection, copy: sa.Connection, checkpoint: Callable[[], None]) -> None:
    upgrade(copy, revision_of(source) or "head")
    found = sa.MetaData()
    sa.event.listen(found, "column_reflect", _make_portable)
    found.reflect(copy, only=lambda name, _: name != "alembic_version")
    for table in found.sorted_tables:
        for rows in () if table.name in LEFT_OUT else batches(source, table):
            checkpoint()
            insert(copy, table, rows)
    counters.raise_to(copy, counters.read(source, found.tables))


def _make_portable(inspector: object, table: object, column: dict[str, Any]) -> None:
    kind = column["type"].as_generic()
    if isinstance(kind, sa.JSON):
        kind = sa.JSON(none_as_null=column["nullable"])
    column["type"] = sa.BigInteger() if isinstance(kind, sa.Integer) else kind
