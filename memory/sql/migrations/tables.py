"""Creates tables for the migrations. Released ones use these functions, so they never change."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from memory.sql.columns import TABLE_OPTIONS, Id, UtcDateTime


def create_table(name: str, *parts: Any) -> None:
    """With the `id` and `created_at` that every table has."""
    key, created = sa.Column("id", Id, nullable=False), sa.Column("created_at", UtcDateTime, nullable=False)
    op.create_table(name, key, created, sa.PrimaryKeyConstraint("id"), *parts, **TABLE_OPTIONS)


def create_owned(name: str, *parts: Any) -> None:
    """A table whose rows each belong to a user."""
    owner = sa.Column("user_id", Id, nullable=False)
    create_table(name, owner, sa.ForeignKeyConstraint(["user_id"], ["users.id"]), *parts)


def add_column(table: str, column: sa.Column[Any]) -> None:
    """MySQL commits each ALTER by itself, so one may be left from a migration that was killed."""
    if column.name not in {known["name"] for known in sa.inspect(op.get_bind()).get_columns(table)}:
        op.add_column(table, column)
