"""A connection to the user's database that cannot write, cannot hang and never shows its password."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from core.decoding import decode
from core.errors import Problem

CONNECT_SECONDS = 10
READ_SECONDS = 60
FIRST_STATEMENTS = {
    "sqlite": [],  # opened read-only
    # In UTC a TIMESTAMP reads the same whatever zone the server is set to.
    "mysql": ["SET SESSION TRANSACTION READ ONLY", "SET time_zone = '+00:00'"],
    "postgresql": ["SET TRANSACTION READ ONLY", f"SET statement_timeout = '{READ_SECONDS}s'"],
}
MYSQL_REFUSALS = (1044, 1045, 1049, 1698)  # wrong user, password or database


@contextmanager
def read_only(location: str | Path) -> Iterator[sa.Connection]:
    """Connect to an SQL URL or an SQLite file. Whatever fails inside becomes a Problem."""
    # Errors are never chained or quoted before the connection is made: in a mistyped URL, a piece of
    # the password can pass for the host or the port.
    try:
        engine = _file_engine(location) if isinstance(location, Path) else _server_engine(location)
        connection = engine.connect()
    except ImportError as error:
        raise Problem("journal_driver_missing", driver=error.name) from None
    except sa.exc.DBAPIError as error:
        if isinstance(location, Path):
            raise Problem("journal_file_unreadable", path=location, reason=error.orig) from None
        is_refused = error.orig and error.orig.args and error.orig.args[0] in MYSQL_REFUSALS
        raise Problem("journal_access_refused" if is_refused else "journal_unreachable") from None
    except (sa.exc.SQLAlchemyError, ValueError, TypeError, OSError):
        raise Problem("journal_url_invalid") from None
    try:
        with connection:
            for statement in FIRST_STATEMENTS[engine.dialect.name]:
                connection.exec_driver_sql(statement)
            yield connection
    except sa.exc.SQLAlchemyError as error:
        reason = " ".join(str(getattr(error, "orig", error)).split())
        if password := engine.url.password:
            reason = reason.replace(password, "***")
        raise Problem("journal_query_failed", reason=reason[:200]) from None


def _file_engine(path: Path) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, timeout=CONNECT_SECONDS)
        connection.text_factory = _cell_text
        return connection

    return sa.create_engine("sqlite://", creator=connect, poolclass=sa.NullPool)


def _cell_text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:  # SQLite's text is UTF-8 by definition, but it keeps whatever it was given
        return decode(data)


def _server_engine(location: str) -> sa.Engine:
    url = sa.make_url(location)
    timeouts = {"connect_timeout": CONNECT_SECONDS}
    if not url.database or "@" in (url.host or ""):
        raise Problem("journal_url_invalid")
    if url.get_backend_name() in ("mysql", "mariadb"):
        url = url.set(drivername="mysql+pymysql")
        timeouts |= {"read_timeout": READ_SECONDS, "write_timeout": READ_SECONDS}
    elif url.get_backend_name() in ("postgres", "postgresql"):
        url = url.set(drivername="postgresql+psycopg")
    else:
        raise Problem("journal_url_invalid")  # other databases have no read-only mode here
    return sa.create_engine(url, connect_args=timeouts, poolclass=sa.NullPool)
