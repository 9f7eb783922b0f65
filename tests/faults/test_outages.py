"""A server, the disk or the provider fails under a running bot."""

import asyncio
import errno
import socket
import threading
import time
from types import SimpleNamespace

import sqlalchemy as sa

from assistant.channels.terminal.output import Status
from core.errors import DatabaseUnavailable
from core.events import Notice
from memory.queues.mailbox import Mailbox
from memory.search.edge import EdgeVectors
from tests.assistant.channels.telegram.people import OWNER, ask, texts, until
from tests.harness import words_of
from tests.standins import Fail


def failing_once(fault):
    """A model during whose first answer this happens."""
    faults = [fault]

    def respond(call):
        while faults:
            faults.pop()()
        return words_of(call)

    return respond


async def test_mysql_and_redis_stopped_mid_turn_and_idle_overnight(
    mysql_url, redis_url, cable, serving, start, telegram, model, monkeypatch
):
    monkeypatch.setattr("memory.working.redis.LOCK_SECONDS", 2)
    sql, redis = cable(mysql_url), cable(redis_url)
    async with serving(ZAPISKI_DATABASE_URL=sql.url, ZAPISKI_REDIS_URL=redis.url) as bot:
        model.main = failing_once(sql.cut)
        assert "Your message is waiting" in await ask(telegram, OWNER, "one", date=int(time.time()) - 60)
        telegram.write(OWNER, "two")
        await asyncio.sleep(0.3)
        assert telegram.pending  # what cannot be stored is not confirmed
        sql.mend()
        assert (await texts(telegram, 3))[1:] == ["one", "two"]

        model.main = failing_once(redis.cut)
        assert [await ask(telegram, OWNER, word) for word in ("three", "four")] == ["three", "four"]
        redis.mend()
        assert await ask(telegram, OWNER, "five") == "five"
        await bot.user.finish_work()
        said = bot.rows("SELECT text FROM messages WHERE role = 'user' ORDER BY id")
        assert said == [("one",), ("two",), ("three",), ("four",), ("five",)]

    bot = start(ZAPISKI_DATABASE_URL=mysql_url)
    engine = bot.runtime.database.engine
    with engine.connect() as connection:
        connection.exec_driver_sql("SET SESSION wait_timeout = 1")
        idle = connection.exec_driver_sql("SELECT CONNECTION_ID()").scalar()
    await asyncio.sleep(1.5)
    assert str(await bot.say("six")) == "six"
    assert not bot.rows(f"SELECT 1 FROM information_schema.processlist WHERE id = {idle}")


async def test_a_frozen_mysql_is_reported_and_a_slow_query_is_left_alone(
    mysql_url, cable, serving, telegram, model, monkeypatch
):
    monkeypatch.setattr("memory.sql.stalls.SLOW_SECONDS", 0.2)
    monkeypatch.setattr("memory.sql.stalls.CONNECT_SECONDS", 1)
    sql, model.main = cable(mysql_url), words_of
    async with serving(ZAPISKI_DATABASE_URL=sql.url) as bot:
        assert await asyncio.to_thread(bot.rows, "SELECT SLEEP(1.5)") == [(0,)]
        sql.frozen = True
        try:
            assert "Your message is waiting" in await ask(telegram, OWNER, "one")
        finally:
            sql.frozen = False
        assert (await texts(telegram, 2))[1] == "one"


async def test_a_document_waits_for_room(serving, telegram, turns, monkeypatch):
    disk = SimpleNamespace(free=0)
    monkeypatch.setattr(
        "assistant.channels.telegram.downloads.shutil", SimpleNamespace(disk_usage=lambda _: disk)
    )
    async with serving():
        document = telegram.upload(b"a,b") | {"file_name": "a.csv"}
        assert "disk is full" in await ask(telegram, OWNER, document=document) and not turns
        disk.free = 2**30
        assert (await texts(telegram, 2))[1] == "OK" and turns[0].attachments[0].data == b"a,b"


def test_a_log_on_a_full_disk_stops_nothing(monkeypatch):
    written = []

    def write(text):
        written.append(text)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("sys.stderr", SimpleNamespace(write=write, isatty=lambda: False))
    Status()(Notice("Ready"))
    assert written == ["Ready"]


async def test_a_full_disk(serving, telegram, model):
    """SQLite's own SQLITE_FULL, from a cap on its pages."""
    full = threading.Event()

    def cap(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {1 if full.is_set() else 2**30}")

    model.main = lambda call: f"{len(words_of(call))}"
    async with serving() as bot:
        sa.event.listen(bot.runtime.database.engine, "checkout", cap)
        full.set()
        assert "disk is full" in await ask(telegram, OWNER, "я" * 4000)
        assert telegram.pending and not model.calls()
        full.clear()
        assert (await texts(telegram, 2))[1:] == ["4000"]


async def test_what_is_done_is_not_repeated_while_it_cannot_be_recorded(
    serving, telegram, turns, monkeypatch
):
    def failing(method):
        left = [3]

        async def call(*arguments):
            if left[0]:
                left[0] -= 1
                raise DatabaseUnavailable("database_failed", address="", reason="disk is full")
            await method(*arguments)

        return call

    monkeypatch.setattr(Mailbox, "answer", failing(Mailbox.answer))
    monkeypatch.setattr(Mailbox, "sent", failing(Mailbox.sent))
    async with serving() as bot:
        telegram.write(OWNER, "/note Once")
        await until(lambda: len(telegram.sent) > 1 and not bot.rows("SELECT 1 FROM outbox"))
    assert [sent["text"] for sent in telegram.sent][1:] == ["OK"] and len(turns) == 1


async def test_qdrant_unreachable(start, serving, model, monkeypatch, tmp_path):
    """The real client meets a closed port. No server can be had, so Qdrant Edge plays it on its return."""
    monkeypatch.setattr("memory.search.index._REST_SECONDS", 0)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        bot = start(ZAPISKI_QDRANT_URL=f"http://127.0.0.1:{closed.getsockname()[1]}")
        reply = await bot.say("My cat is called Barsik")
    assert reply.answer == "OK" and "index cannot be reached" in reply.remarks
    assert await bot.memory.index.waiting("message") == 2
    bot.runtime._index.close()
    monkeypatch.setattr(
        "memory.search.server.ServerVectors.at",
        lambda *_: EdgeVectors(tmp_path / "index", "back"),
    )
    await bot.say("Hello again")
    assert await bot.memory.index.waiting("message") == 0
    assert "Barsik" in str(await bot.say("/search cat"))


async def test_the_provider_down_for_minutes(serving, telegram, model, time_machine):
    model.main = model.facts = Fail(529)
    async with serving() as bot:
        time_machine("2030-01-01T10:00Z")
        assert "overloaded" in await ask(telegram, OWNER, "I moved to Perm")
        await bot.user.finish_work()
        model.main, model.facts = "Back", '{"facts": []}'
        time_machine("2030-01-01T10:15Z")
        assert (await texts(telegram, 2))[1] == "Back"
        await bot.user.finish_work()
    assert "I moved to Perm" in model.last.text and "I moved to Perm" in model.calls("facts")[-1].text
