import functools
import gc
import os
import ssl
import uuid
from datetime import UTC, datetime
from pathlib import Path

import pytest
import sqlalchemy as sa

from assistant import settings
from memory.search import encoder
from memory.sql import database
from tests.harness import Bot, Command, Script
from tests.standins import Anthropic

ROOT = Path(__file__).parent.parent

# Every client of every test would read all the system's certificates again.
_shared_ssl_context = functools.cache(ssl.create_default_context)


def pytest_collection_finish():
    gc.freeze()  # each full collection would walk all the libraries


def required(variable):
    """Where a real server or program is. Where REQUIRE_SERVERS is set, a missing one fails the test."""
    if url := os.environ.get(variable):
        return url
    if os.environ.get("REQUIRE_SERVERS"):
        pytest.fail(f"{variable} is not set")
    pytest.skip(f"set {variable} to run this")


@pytest.fixture(scope="session")
def shared_data():
    """Real diaries, books and chats, which are not part of the repository."""
    folder = Path(os.environ.get("TEST_DATA") or ROOT.parent / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("set TEST_DATA to the folder of sample data")
    return folder


@pytest.fixture
def mysql_url():
    server = sa.make_url(required("TEST_MYSQL_URL"))
    name = f"test_{uuid.uuid4().hex}"
    engine = sa.create_engine(server, poolclass=sa.NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    yield server.set(database=name).render_as_string(hide_password=False)
    with engine.begin() as connection:
        connection.exec_driver_sql(f"DROP DATABASE {name}")


@pytest.fixture
def redis_url():
    return required("TEST_REDIS_URL")


@pytest.fixture
def api():
    with Anthropic() as server:
        yield server
    assert server.refused == []


@pytest.fixture(scope="session")
def downloaded(encoders):
    """The product does not wait for the search model, so the tests do."""
    defaults = settings.load({})
    encoders(defaults.embedding_model, defaults.model_cache)


@pytest.fixture
def environment(tmp_path, api, downloaded):
    """Settings that keep the product on this machine and inside the test's folder."""
    (tmp_path / "books").mkdir(exist_ok=True)
    return {
        "ZAPISKI_HOME": str(tmp_path / "home"),
        "ZAPISKI_BOOKS": str(tmp_path / "books"),
        "ZAPISKI_BACKUP_FOLDER": str(tmp_path / "backups"),
        "ZAPISKI_TIMEZONE": "Asia/Novosibirsk",
        "ZAPISKI_WEB_SEARCH": "off",
        "ZAPISKI_WEB_PORT": "0",
        "ANTHROPIC_API_KEY": api.key,
        "ANTHROPIC_BASE_URL": api.url,
    }


@pytest.fixture(scope="session")
def encoders():
    """The tests of one process share the real model, which is slow to load, and its vectors."""
    real, shared = encoder.Encoder, []
    encode, remembered = real.encode, functools.lru_cache(20_000)(real.encode)

    @functools.cache
    def load(model, cache):
        shared.append(real(model, cache))
        return shared[-1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            real, "encode", lambda self, text: (remembered if self in shared else encode)(self, text).copy()
        )
        yield load


class CompiledStatements(dict):
    """SQLAlchemy's cache, for many engines: a key begins with the engine's own copy of the dialect."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, statement):
        super().__setitem__((key[0].name, *key[1:]), statement)


@pytest.fixture(scope="session", autouse=True)
def compiled_once():
    """Most tests have a new database, for which every statement would be compiled again."""
    create, statements = database._engine, CompiledStatements()

    def engine(url):
        (made := create(url)).update_execution_options(compiled_cache=statements)
        return made

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "_engine", engine)
        yield


@pytest.fixture(scope="session")
def quick_upgrade():
    """The migrations run once in a process; each new SQLite database then gets the statements they left."""
    upgrade = database.upgrade
    with sa.create_engine("sqlite://", poolclass=sa.NullPool).begin() as connection:
        upgrade(connection, "head")
        made = (
            "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL AND name != 'sqlite_sequence' ORDER BY rowid"
        )
        statements = connection.exec_driver_sql(made).scalars().all()
        statements.append(f"INSERT INTO alembic_version VALUES ('{database.revision_of(connection)}')")

    def quick(connection, revision):
        if (
            connection.dialect.name != "sqlite"
            or revision != "head"
            or sa.inspect(connection).get_table_names()
        ):
            return upgrade(connection, revision)
        for statement in statements:
            connection.exec_driver_sql(statement)
        return None

    return quick


@pytest.fixture
async def start(environment, encoders, quick_upgrade, monkeypatch):
    """Starts the product in this process, with these settings on top of the usual ones."""
    monkeypatch.setattr("core.model.RETRY_PAUSES", (0, 0))
    monkeypatch.setattr(encoder, "Encoder", lambda model, cache, *_: encoders(model, cache))
    monkeypatch.setattr(database, "upgrade", quick_upgrade)
    monkeypatch.setattr(ssl, "create_default_context", _shared_ssl_context)
    monkeypatch.setattr("memory.search.index.PATIENCE_SECONDS", 120)  # so that no result depends on speed
    monkeypatch.setattr("tools.journal.journal._PATIENCE", 120)
    monkeypatch.setattr("memory.search.ipc.POLL_SECONDS", 0.01)
    started = []

    def start(**overrides):
        started.append(Bot(environment | overrides))
        return started[-1]

    yield start
    for bot in started:
        await bot.stop()


@pytest.fixture
def model(api):
    return Script(api)


@pytest.fixture
def time_machine(monkeypatch):
    """Sets the product's clock, which then runs on from there."""

    def travel(moment):
        offset = datetime.fromisoformat(moment) - datetime.now(UTC)
        monkeypatch.setattr("core.clock.now", lambda: datetime.now(UTC) + offset)

    return travel


@pytest.fixture
def command(environment, tmp_path):
    return Command(environment, tmp_path)
