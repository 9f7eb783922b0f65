"""The SQL database: the record that every other store is rebuilt from."""

import json
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from filelock import FileLock

from core import clock
from core.errors import DatabaseDamaged, DatabaseTaken, DatabaseUnavailable, Problem
from memory.sql import counters, schema
from memory.sql.stalls import StallWatch

OWNER = 1
FILE = "zapiski.db"
MIGRATIONS = Path(__file__).with_name("migrations")


class Database:
    def __init__(
        self, url: str, home: Path, before_migration: Callable[["Database"], object] = lambda _: None
    ) -> None:
        """Opens the database, SQLite in the data folder when there is no URL, and migrates it."""
        address = sa.make_url(url) if url else sa.URL.create("sqlite", database=str(home / FILE))
        self.home = home
        self.engine = _engine(address)
        self._watch = None if self.engine.name == "sqlite" else StallWatch(self.engine)
        self.shown = address.set(query={}).render_as_string(hide_password=True)
        try:
            with FileLock(home / "migration.lock"):
                if not url:
                    _keep_private(home / FILE)
                self.name = self._open(before_migration)
        except BaseException as error:
            self.close()
            if isinstance(error, sa.exc.ProgrammingError):  # such as no right to create tables
                raise self.failure(error) from error
            if isinstance(error, sa.exc.IntegrityError):  # its first rows are there only in part
                raise DatabaseDamaged(
                    "database_damaged", address=self.shown, reason=str(error.orig)
                ) from error
            if isinstance(error, OSError):
                raise Problem("bad_file", path=error.filename or home, reason=error.strerror) from error
            raise

    def _open(self, before_migration: Callable[["Database"], object]) -> str:
        with self.transaction(write=False) as connection:
            current = revision_of(connection)
        if current and current not in revisions():
            raise Problem("database_newer", revision=current)
        outdated = current != revisions()[-1]
        if current and outdated:
            before_migration(self)
        with self.transaction(write=True) as connection:
            if not current:
                _refuse_if_taken(connection)
            if outdated:
                upgrade(connection, "head")
            return _first_rows(connection)

    def failure(self, error: sa.exc.DBAPIError) -> Problem:
        # PostgreSQL's further lines can quote the user's words.
        reason = str(error.orig).partition("\n")[0][:200]
        if getattr(error.orig, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return DatabaseDamaged("database_damaged", address=self.shown, reason=reason)
        return DatabaseUnavailable("database_failed", address=self.shown, reason=reason)

    def check(self) -> None:
        """Read the whole of an SQLite file, to find damage. A server looks after its own."""
        with self.transaction(write=False) as connection:
            query = "PRAGMA quick_check(1)" if self.engine.name == "sqlite" else "SELECT 'ok'"
            if (verdict := connection.exec_driver_sql(query).scalar_one()) != "ok":
                raise DatabaseDamaged("database_damaged", address=self.shown, reason=verdict.splitlines()[-1])

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """During a stall it fails at once, or waiting queries would take up all the process's threads."""
        if self._watch and self._watch.stalled:
            raise DatabaseUnavailable("database_failed", address=self.shown, reason=Problem("server_silent"))
        with self._watch.watching() if self._watch else nullcontext(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def transaction(self, write: bool) -> Iterator[sa.Connection]:
        try:
            with self.connect() as connection:
                if self.engine.name == "sqlite":
                    # Taking the write lock at once makes a second writer wait instead of failing.
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
                connection.commit()
        except sa.exc.DBAPIError as error:
            if isinstance(error, sa.exc.IntegrityError | sa.exc.ProgrammingError):
                raise
            raise self.failure(error) from error

    def values(self, query: sa.Executable) -> list[Any]:
        """The first column of a query that is not limited to one user. Blocks."""
        with self.transaction(write=False) as connection:
            return list(connection.scalars(query))

    def scrub(self) -> None:
        """Leave no trace of deleted rows in SQLite's files. We cannot get at a server's files."""
        if self.engine.name != "sqlite":
            return
        try:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM")
                busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        except sa.exc.DBAPIError as error:
            raise self.failure(error) from error
        if busy:
            raise DatabaseUnavailable("database_failed", address=self.shown, reason="it is busy")

    def close(self) -> None:
        if self._watch:
            self._watch.close()
        self.engine.dispose()


def _engine(url: sa.URL) -> sa.Engine:
    create = partial(
        sa.create_engine,
        hide_parameters=True,  # errors end up in logs, and parameters are the user's words
        json_serializer=partial(json.dumps, ensure_ascii=False),
    )
    if url.get_backend_name() == "sqlite":
        engine = create(url, connect_args={"timeout": 60, "isolation_level": None})
        sa.event.listen(engine, "connect", _tune_sqlite)
        return engine
    if url.drivername in ("mysql", "mariadb"):
        url = url.set(drivername=f"{url.drivername}+pymysql")
    options: dict[str, Any] = {}
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        url = url.set(drivername="postgresql+psycopg")
        options["client_encoding"] = "utf8"
    try:
        return create(url, pool_pre_ping=True, isolation_level="READ COMMITTED", connect_args=options)
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        if url.drivername == "postgresql+psycopg":
            raise Problem("database_needs_psycopg") from error
        raise DatabaseUnavailable("database_failed", address=url.drivername, reason=error) from error


def _tune_sqlite(connection: Any, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _keep_private(file: Path) -> None:
    """SQLite gives its log the same mode. Closing a file that is in use would drop this process's locks."""
    if not file.exists():
        file.touch(mode=0o600)
    elif file.stat().st_mode & 0o077:
        with suppress(PermissionError):  # `zapiski doctor` will say so
            file.chmod(0o600)


def revisions() -> list[str]:
    """They are numbered by their file names, so an up-to-date start need not import Alembic."""
    return sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def revision_of(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def name_of(database: Database) -> str:
    """Like `Database.name`, but also before it is migrated."""
    with database.transaction(write=False) as connection:
        return connection.scalar(sa.select(schema.installation.c.name)) or ""


def _refuse_if_taken(connection: sa.Connection) -> None:
    if sa.inspect(connection).has_table("alembic_version"):  # our own first migration, cut short
        return
    if taken := set(sa.inspect(connection).get_table_names()) & set(schema.metadata.tables):
        raise DatabaseTaken("database_taken", tables=", ".join(sorted(taken)))


def upgrade(connection: sa.Connection, revision: str) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    if connection.dialect.name in ("mysql", "mariadb"):
        sa.event.listen(connection, "before_execute", _skip_if_made, retval=True)
    command.upgrade(settings, revision)


def _skip_if_made(connection: sa.Connection, statement: Any, *given: Any) -> tuple[Any, ...]:
    """MySQL commits each CREATE by itself, so a migration that was killed has to go on from there."""
    made = False
    if isinstance(statement, sa.schema.CreateTable):
        made = sa.inspect(connection).has_table(statement.element.name)
    elif isinstance(statement, sa.schema.CreateIndex):
        index: Any = statement.element
        made = sa.inspect(connection).has_index(index.table.name, index.name)
    return (sa.text("DO 0") if made else statement, *given[:2])


def _first_rows(connection: sa.Connection) -> str:
    name: str | None = connection.scalar(sa.select(schema.installation.c.name))
    if name is None:
        name = uuid.uuid4().hex[:12]
        connection.execute(schema.installation.insert().values(id=1, name=name, created_at=clock.now()))
        connection.execute(schema.users.insert().values(id=OWNER, created_at=clock.now()))
        counters.raise_to(connection, {"users": OWNER})
    return name
