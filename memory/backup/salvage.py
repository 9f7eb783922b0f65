"""Gets what it can out of a damaged SQLite file, which most often has lost only a few pages."""

from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from memory.backup.tables import batches, insert
from memory.sql import counters, schema
from memory.sql.database import Database
from memory.sql.schema import calls, installation, users
from memory.sql.schema.core import removals


def salvage(file: Path, empty: Database) -> bool:
    """True if the record of what was forgotten and spent came through whole."""
    engine = sa.create_engine(sa.URL.create("sqlite", database=str(file)), poolclass=sa.NullPool)
    whole = set()
    with suppress(sa.exc.DBAPIError), engine.connect() as source, empty.transaction(write=True) as target:
        target.execute(users.delete())
        for table in schema.metadata.sorted_tables:
            # Damage may also show as a value that cannot be decoded.
            with suppress(sa.exc.SQLAlchemyError, ValueError, TypeError):
                for rows in () if table is installation else batches(source, table):
                    insert(target, table, rows)
                whole.add(table)
        if users not in whole:  # without them, no row can be told to be anyone's
            target.rollback()
            return False
        with suppress(sa.exc.DBAPIError):
            counters.raise_to(target, counters.read(source, schema.metadata.tables))
    return {users, removals, calls} <= whole
