"""The last id that each table gave out. It may be of a row that is gone, and must never be given again."""

import re
from collections.abc import Iterable, Mapping

import sqlalchemy as sa

_SEQUENCE = "CAST(pg_get_serial_sequence(:name, 'id') AS regclass)"


def read(connection: sa.Connection, tables: Iterable[str]) -> dict[str, int]:
    return {name: _last(connection, name) or 0 for name in tables}


def raise_to(connection: sa.Connection, floors: Mapping[str, int]) -> None:
    """On MySQL, raising one commits the transaction."""
    for name, last in read(connection, floors).items():
        if last >= floors[name]:
            continue
        values = {"name": name, "last": floors[name]}
        if connection.dialect.name == "sqlite":
            connection.execute(sa.text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
            connection.execute(sa.text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), values)
        elif connection.dialect.name == "postgresql":
            connection.execute(sa.text(f"SELECT setval({_SEQUENCE}, :last)"), values)
        else:
            connection.exec_driver_sql(f"ALTER TABLE `{name}` AUTO_INCREMENT = {floors[name] + 1:d}")


def _last(connection: sa.Connection, name: str) -> int | None:
    if connection.dialect.name in ("mysql", "mariadb"):  # its information_schema is up to a day behind
        definition = connection.exec_driver_sql(f"SHOW CREATE TABLE `{name}`").one()[1]
        following = re.search(r"AUTO_INCREMENT=(\d+)", definition)
        return int(following[1]) - 1 if following else None
    if connection.dialect.name == "sqlite":
        query = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    else:
        query = f"SELECT pg_sequence_last_value({_SEQUENCE})"
    last: int | None = connection.scalar(sa.text(query), {"name": name})
    return last
