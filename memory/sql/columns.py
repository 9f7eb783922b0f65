"""Column types that behave alike on every back end. Migrations use them, so they never change."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

# MySQL would otherwise take the server's character set, and treat «все» and «всё» as one key.
TABLE_OPTIONS: dict[str, Any] = {
    "mysql_charset": "utf8mb4",
    "mysql_collate": "utf8mb4_bin",
    "sqlite_autoincrement": True,  # the id of a forgotten row is never given to another
}


class _WithoutNul(sa.TypeDecorator[str]):
    """PostgreSQL refuses a NUL, which a book, a page or a model may hold."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace("\0", "")


Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Prose = sa.Text().with_variant(mysql.LONGTEXT(), "mysql", "mariadb").with_variant(_WithoutNul(), "postgresql")


class UtcDateTime(sa.TypeDecorator[datetime]):
    """An aware datetime, stored in UTC to the microsecond."""

    impl = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), "mysql", "mariadb")
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)
