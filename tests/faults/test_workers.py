"""Two workers on real MySQL and Redis. They run in one process, and share neither objects nor a folder."""

import asyncio
import contextlib
import uuid

import pytest
import redis

from assistant.channels.telegram.chat import Chat
from core.events import Notice
from core.texts import say
from memory.working.local import LocalCache
from memory.working.redis import RedisCache
from tests.assistant.channels.telegram.people import GUEST, OWNER, ask, replies, texts, until
from tests.harness import files_holding, words_of
from tests.standins import Say


@pytest.fixture
async def pair(mysql_url, redis_url, cable, worker, tmp_path, model, monkeypatch):
    monkeypatch.setattr("memory.queues.leases.LEASE_SECONDS", 3)
    monkeypatch.setattr("memory.working.redis.LOCK_SECONDS", 3)
    async with contextlib.AsyncExitStack() as stack:
        workers = []
        for name in "ab":
            sql, cache = cable(mysql_url), cable(redis_url)
            stores = {"ZAPISKI_DATABASE_URL": sql.url, "ZAPISKI_REDIS_URL": cache.url}
            no_index = {"ZAPISKI_EMBEDDING_MODEL": str(tmp_path / "books")}
            bot = await stack.enter_async_context(
                worker(ZAPISKI_HOME=str(tmp_path / name), **stores, **no_index)
            )
            bot.cables = (sql, cache)
            workers.append(bot)
        yield workers


def holder(pair):
    """The worker that is answering the owner, and then the other."""
    return sorted(pair, key=lambda bot: not bot.runtime._local_cache._queues[1].locked())


async def test_order_reminders_private_messages_and_stop(pair, telegram, model, tmp_path):
    model.main = lambda call: Say(words_of(call), delay=0.05)
    telegram.proxy = lambda update: pair[update["update_id"] % 2].url
    written = [(GUEST if n % 3 == 2 else OWNER, f"n{n}") for n in range(12)]
    for n, (user, text) in enumerate(written):  # a minute apart, so that each is a turn
        telegram.write(user, text, date=1_800_000_000 + 60 * n)
    got = [(user, text.split()[0]) for user, text in await replies(telegram, 12)]
    assert sorted(got, key=lambda each: each[0]) == sorted(written, key=lambda each: each[0])
    assert len(model.calls()) == 12

    await pair[0].memory.notifications.post([Notice("Call Mum")])
    for bot in pair:
        bot.user.notified.set()
    assert (await texts(telegram, 13))[12] == "Call Mum"

    await ask(telegram, OWNER, "/private")
    for word in ("Southwester", "Northeaster", "Doldrums"):
        assert (await ask(telegram, OWNER, word)).startswith(word)
    assert "Southwester" in model.last.text and "Northeaster" in model.last.text
    assert "Southwester" not in str(
        pair[0].rows("SELECT payload FROM inbox") + pair[0].rows("SELECT text FROM messages")
    )
    assert not files_holding(tmp_path, "Southwester")

    model.main = Say("Never", delay=60)
    telegram.write(OWNER, "A story")
    await until(lambda: len(model.calls()) == 16 and telegram.showing)
    _, other = holder(pair)
    telegram.proxy = lambda update: other.url
    telegram.stop(OWNER)
    assert (await texts(telegram, 18))[17:] == ["Stopped."]


async def test_a_silent_workers_turn_is_taken_over_and_it_sends_nothing_on_its_return(pair, telegram, model):
    model.main = Say("From the first", delay=60)
    telegram.write(OWNER, "one", date=1_800_000_000)
    await until(lambda: model.calls() and not telegram.pending)
    first, second = holder(pair)
    model.main, telegram.proxy = words_of, lambda update: second.url
    for each in first.cables:  # to the servers this is a kill: nothing is released
        each.cut()
    telegram.write(OWNER, "two", date=1_800_000_060)

    def answers():
        """Unlike a dead worker, this one may still say that it has lost its database."""
        return [
            sent["text"].split()[0] for sent in telegram.sent if sent["text"] != say("storage_down", "en")
        ]

    await until(lambda: len(answers()) >= 2)
    for each in first.cables:
        each.mend()
    serving = Chat._serve.__qualname__
    # It learns that the chat was taken over; or, if the cut ended its turn, it finds nothing left to do.
    await until(lambda: all(task.get_coro().__qualname__ != serving for task in asyncio.all_tasks()))
    telegram.proxy = lambda update: first.url
    await ask(telegram, OWNER, "three")
    assert answers() == ["one", "two", "three"] and len(telegram.sent) <= 4
    assert [text for (text,) in second.rows("SELECT text FROM messages ORDER BY id")] == [
        word for word in ("one", "two", "three") for _ in range(2)
    ]


async def test_a_worker_that_has_lost_the_chat_does_not_send_what_it_was_retrying(
    pair, telegram, monkeypatch, caplog
):
    monkeypatch.setattr(
        "memory.queues.leases.LEASE_SECONDS", 600
    )  # so only the check before sending can notice
    for _ in range(1000):
        telegram.fail_next("sendMessage", 502)
    await pair[0].memory.notifications.post([Notice("Call Mum")])
    await until(lambda: "could not be sent yet" in caplog.text)
    with pair[0].runtime.database.transaction(write=True) as connection:
        connection.exec_driver_sql("UPDATE jobs SET holder = 'a third' WHERE kind = 'telegram'")
    await until(lambda: "taken over" in caplog.text, 10)
    telegram.recover()
    await asyncio.sleep(0.3)
    assert not telegram.sent and pair[0].rows("SELECT 1 FROM outbox")


async def test_a_lock_that_redis_lost_in_a_restart_is_taken_again(redis_url, tmp_path, monkeypatch):
    monkeypatch.setattr("memory.working.redis.LOCK_SECONDS", 0.9)
    name = uuid.uuid4().hex
    cache, key = RedisCache.at(redis_url, name, LocalCache(tmp_path)), f"zapiski:{name}:1:lock"
    with redis.Redis.from_url(redis_url) as client:
        async with cache.lock(1):
            assert client.delete(key)
            await until(lambda: client.exists(key), 10)
        assert not client.exists(key)
    await cache.close()


async def test_a_lock_is_not_renewed_for_ever_when_the_client_swallows_a_cancellation(
    redis_url, tmp_path, monkeypatch
):
    renewing = []

    async def reacquire(lock):
        if not renewing:
            renewing.append(asyncio.current_task())
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.Event().wait()

    monkeypatch.setattr("memory.working.redis.LOCK_SECONDS", 0.3)
    monkeypatch.setattr("redis.asyncio.lock.Lock.reacquire", reacquire)
    cache = RedisCache.at(redis_url, tmp_path.name, LocalCache(tmp_path))
    async with cache.lock(1):
        await until(lambda: renewing)
    await until(renewing[0].done)
    await cache.close()
