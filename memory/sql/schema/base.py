"""What every table has in common."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from memory.sql.columns import TABLE_OPTIONS, Id, UtcDateTime

metadata = sa.MetaData()


def required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def optional(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind)


def table(name: str, *parts: Any, export: str = "", forget: Sequence[str] = ()) -> sa.Table:
    """`export` names its file in an export. /forget removes the rows that match in the `forget` columns,
    and those whose `message_id` is of a message that goes."""
    key, created = sa.Column("id", Id, primary_key=True), required("created_at", UtcDateTime)
    info = {"export": export, "forget": forget}
    return sa.Table(name, metadata, key, created, *parts, info=info, **TABLE_OPTIONS)


def owned(name: str, *parts: Any, export: str = "", forget: Sequence[str] = ()) -> sa.Table:
    owner = sa.Column("user_id", Id, sa.ForeignKey("users.id"), nullable=False)
    return table(name, owner, *parts, export=export, forget=forget)
