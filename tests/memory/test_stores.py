"""One contract for every back end of a store."""

import asyncio
import contextlib
import itertools
import os
import uuid
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import fakeredis
import pytest
import qdrant_edge as edge
import redis.asyncio
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from core import clock
from core.errors import Problem
from core.messages import Message, ToolCall
from memory.accounts.users import link_accounts
from memory.archive.messages import Archive
from memory.facts import Facts, NewFact
from memory.mining import Mined, Mining
from memory.notes import Notes, current_notes
from memory.queues.leases import Leases
from memory.queues.mailbox import Mailbox
from memory.search.edge import EdgeVectors
from memory.search.vectors import Point, Where
from memory.spending.ledger import Caps, Ledger
from memory.sql import schema
from memory.sql.database import Database
from memory.working import Working
from memory.working.local import LocalCache
from memory.working.redis import RedisCache
from tests.fixtures.databases import BACK_ENDS, empty_database

OWNER, GUEST = 1, 2
DAY = date(2026, 3, 1)


@pytest.fixture(params=BACK_ENDS)
def database(request, tmp_path):
    database = Database(empty_database(request, request.param), tmp_path)
    assert link_accounts(database, "telegram", ["9000000001", "9000000002"]) == {
        "9000000001": 1,
        "9000000002": 2,
    }
    yield database
    database.close()


def test_the_migrations_give_the_schema(database):
    with database.transaction(write=False) as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_database_from_a_newer_version_is_refused(database, tmp_path):
    with database.transaction(write=True) as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Problem, match="newer Zapiski"):
        Database(database.engine.url.render_as_string(hide_password=False), tmp_path)


def test_reordering_the_allow_list_does_not_change_the_owner(database):
    for accounts in (["9000000002", "9000000001"], ["7", "9000000001"], ["9000000002"]):
        with pytest.raises(Problem, match="not the owner's account"):
            link_accounts(database, "telegram", accounts)
    assert link_accounts(database, "telegram", ["8", "9000000002"]) == {"8": OWNER, "9000000002": GUEST}


async def test_messages_come_back_whole(database):
    archive, text = Archive(database, OWNER), "Всё 😀 '%s' \\ " * 20_000
    before = clock.now()
    first = await archive.begin_turn(text, key="все")
    call = ToolCall("c1", "recall", {"query": "ёлка"})
    await archive.add_step(
        first, [Message("assistant", calls=(call,)), Message("tool", "found", call_id="c1")]
    )
    await archive.add_answer(first, "answer")
    turn = await archive.turn(first)
    assert [m.text for m in turn] == [text, "", "found", "answer"]
    assert turn[1].calls == (call,) and before <= turn[0].time <= clock.now()
    assert (await archive.begin_turn("again", key="все")).id == first.id
    assert (await archive.begin_turn("another", key="всё")).id != first.id
    assert await Archive(database, GUEST).get([first.id]) == []


async def test_a_nul_in_a_models_answer_does_not_lose_it(database):
    archive = Archive(database, OWNER)
    first = await archive.begin_turn("Read it out")
    await archive.add_answer(first, "one\0two", {"web": ["a\0b"]})
    assert (await archive.turn(first))[-1].text.replace("\0", "") == "onetwo"


async def test_a_fact_is_superseded_and_not_repeated(database):
    async def record(user, text, day, replaces=()):
        said = await Archive(database, user).begin_turn(text)
        await Mining(database, user).record(
            [said.id], Mined([NewFact("", text, True, said.id, day, replaces)])
        )

    facts = Facts(database, OWNER)
    await record(OWNER, "Lives in Kazan", DAY)
    await record(OWNER, "lives in Kazan.", DAY)
    (kazan,) = await facts.current()
    await record(GUEST, "Lives in Omsk", DAY, [kazan.id])
    assert await facts.current() == [kazan]
    await record(OWNER, "Lives in Perm", DAY + timedelta(9), [kazan.id])
    assert [fact.text for fact in await facts.current()] == ["Lives in Perm"]
    assert str(*await facts.get([kazan.id])) == "Lives in Kazan (2026-03-01 to 2026-03-10, no longer true)"


async def test_notes_are_versioned_and_capped(database):
    notes = Notes(database, OWNER)
    for number, text in ((None, "Be brief"), (None, "No emoji"), (1, "Be very brief"), (2, "")):
        await notes.write(number, text)
    history = await notes.history()
    assert len(history) == 4 and list(map(str, current_notes(history))) == ["1. Be very brief"]
    with pytest.raises(Problem, match="no note 1"):
        await Notes(database, GUEST).write(1, "")
    with pytest.raises(Problem, match="full"):
        for n in range(30):
            await notes.write(None, f"Rule {n} " + "and so on " * 30)


async def test_calls_in_parallel_cannot_pass_the_cap_together(database):
    ledgers = [Ledger(database, user, Caps(1, 50, ZoneInfo("UTC"))) for user in (OWNER, GUEST)] * 5
    results = await asyncio.gather(
        *(each.reserve("m", "chat", 0.3) for each in ledgers), return_exceptions=True
    )
    assert sorted(type(result).__name__ for result in results) == ["CapReached"] * 7 + ["int"] * 3
    await ledgers[0].reserve("local", "chat", 0)


async def test_the_caps_follow_the_local_day_and_month(database, time_machine):
    ledger = Ledger(database, OWNER, Caps(5, 8, ZoneInfo("Asia/Novosibirsk")))
    time_machine("2026-03-30T23:00+07:00")
    await ledger.reserve("m", "chat", 4.5)
    time_machine("2026-03-31T00:30+07:00")
    await ledger.reserve("m", "chat", 3)
    with pytest.raises(Problem, match="monthly cap"):
        await ledger.reserve("m", "chat", 1)
    time_machine("2026-04-01T00:30+07:00")
    await ledger.reserve("m", "chat", 1)
    assert await ledger.spent() == (1, 1)


async def test_a_lease_excludes_others_until_it_expires(database, time_machine):
    jobs = Leases(database, OWNER)
    async with jobs.lease("facts"), Leases(database, GUEST).lease("facts"):
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.3), jobs.lease("facts"):
                pass
        time_machine((clock.now() + timedelta(minutes=1)).isoformat())
        async with asyncio.timeout(30), jobs.lease("facts"):
            pass


async def test_an_update_is_answered_once(database):
    mailbox = Mailbox(database, OWNER, "telegram")
    assert await mailbox.receive("1", {"text": "привет"})
    assert await Mailbox(database, GUEST, "telegram").unanswered() == []
    assert [(row.key, row.payload) for row in await mailbox.unanswered()] == [("1", {"text": "привет"})]
    await mailbox.answer("1", [{"text": "a"}, {"text": "b"}])
    assert not await mailbox.receive("1", {"text": "привет"})
    assert await mailbox.unanswered() == []
    await mailbox.sent((await mailbox.unsent())[0][0])
    assert [payload for _, payload in await mailbox.unsent()] == [{"text": "b"}]


@pytest.fixture(params=["local", "fakeredis", "redis", "redis that is down"])
async def caches(request, tmp_path):
    """Two views of one working memory, as two processes would have."""
    name, fake = uuid.uuid4().hex, fakeredis.FakeServer()
    fake.connected = request.param != "redis that is down"

    def open_cache(number):
        if request.param == "local":
            return LocalCache(tmp_path / "locks")
        if request.param == "redis":
            client = redis.asyncio.Redis.from_url(request.getfixturevalue("redis_url"))
        else:
            client = fakeredis.FakeAsyncRedis(server=fake)
        # With Redis up they share no folder, as on two machines.
        return RedisCache(client, name, LocalCache(tmp_path / f"locks{number if fake.connected else ''}"))

    opened = [open_cache(1), open_cache(2)]
    yield opened
    for cache in opened:
        await cache.close()


async def test_a_window_follows_what_any_process_does(caches, tmp_path):
    database = Database("", tmp_path)
    archive = Archive(database, OWNER)
    here, there = (Working(database, OWNER, cache) for cache in caches)
    first = await archive.begin_turn("один")
    await archive.add_step(first, [Message("assistant", calls=(ToolCall("c", "t", {"a": 1}),))])
    window = await here.window(first.conversation)
    assert await here.window(first.conversation) == window == await there.window(first.conversation)
    await archive.begin_turn("two")
    assert [m.text for m in (await here.window(first.conversation)).messages] == ["один", "", "two"]
    await there.evict(window, window.messages, "summary")
    window = await here.window(first.conversation)
    assert (window.summary, [m.text for m in window.messages]) == ("summary", ["two"])
    assert await caches[0].get(GUEST) is None


async def test_a_window_that_redis_lost_or_garbled_comes_back_from_sql(redis_url, tmp_path):
    database, client = Database("", tmp_path), redis.asyncio.Redis.from_url(redis_url)
    cache = RedisCache(client, database.name, LocalCache(tmp_path / "locks"))
    first = await Archive(database, OWNER).begin_turn("один")
    window = await Working(database, OWNER, cache).window(first.conversation)
    (key,) = await client.keys(f"*{database.name}*")
    for spoil in (
        lambda: client.delete(key),
        lambda: client.set(key, b"\xff\0{"),
        lambda: client.set(key, "[1]"),
    ):
        await spoil()
        assert await Working(database, OWNER, cache).window(first.conversation) == window
        assert await cache.get(OWNER) == window
    await cache.close()


async def test_one_turn_at_a_time_for_each_user(caches):
    async with caches[0].lock(OWNER), caches[1].lock(GUEST):
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.3), caches[1].lock(OWNER):
                pass
    async with asyncio.timeout(30), caches[1].lock(OWNER):
        pass


@pytest.fixture(params=["edge", "qdrant-client", *(["qdrant"] if os.environ.get("TEST_QDRANT_URL") else [])])
def open_vectors(request, tmp_path):
    prefix, opened = f"test_{uuid.uuid4().hex}_", []

    def open_vectors(name):
        if opened:
            opened.pop().close()
        if request.param == "edge":
            opened.append(EdgeVectors(tmp_path, name))
        else:
            from qdrant_client import QdrantClient

            from memory.search.server import ServerVectors

            where = (
                {"url": os.environ["TEST_QDRANT_URL"]}
                if request.param == "qdrant"
                else {"path": str(tmp_path)}
            )
            opened.append(ServerVectors(QdrantClient(**where), prefix, name))
        return opened[0]

    yield open_vectors
    opened.pop().close()


@pytest.mark.filterwarnings("ignore:Payload indexes have no effect", "ignore:Local mode performs exact")
def test_vectors(open_vectors):
    vectors, mine, big = open_vectors("a"), Where("1:message"), 2**62 + 3
    identity = vectors.identity()
    vectors.upsert(
        [
            Point(1, [1, 0], {7: 1.0, 8: 1.0}, "1:message", "en", 10, 100),
            Point(2, [0.6, 0.8], {7: 1.0}, "1:message", "ru", 20, 200),
            Point(big, [0, 1], {}, "1:message", "ru", 20, 300),
        ]
    )
    by_words = vectors.nearest({7: 1.0, 8: 1.0}, mine, 9)
    assert list(by_words) == [1, 2] and by_words[1] > 2 * by_words[2]
    vectors.upsert([Point(4, [1, 0], {8: 1.0}, "2:message", "en", 10, 100)])
    assert (
        vectors.nearest({7: 1.0, 8: 1.0}, mine, 9) == by_words
    )  # another user's words do not even shift scores
    assert vectors.nearest([1.0, 0.0], mine, 9) == pytest.approx({1: 1, 2: 0.6, big: 0})
    for limits, expected in (
        ({"language": "ru"}, [2, big]),
        ({"rows": [10]}, [1]),
        ({"without_rows": [10]}, [2, big]),
        ({"ids": [big, 4]}, [big]),
        ({"between": (150, 300)}, [2]),
    ):
        assert list(vectors.nearest([1.0, 0.0], Where("1:message", **limits), 9)) == expected
    assert list(vectors.nearest([0.0, 1.0], Where("1:message", without_rows=[20, 99]), 1)) == [1]
    assert list(vectors.nearest([1.0, 0.0], Where("1:message", "ru", without_rows=[10]), 1)) == [2]
    assert vectors.sample(mine, 1) == [[1, 0]]
    vectors.delete(Where("1:message", rows=[10]))
    vectors = open_vectors("a")
    assert (vectors.identity(), vectors.count(mine), vectors.count(Where("2:message"))) == (identity, 2, 1)
    vectors = open_vectors("b")
    assert vectors.identity() != identity and vectors.count(mine) == 0


@pytest.mark.filterwarnings("ignore:Payload indexes have no effect", "ignore:Local mode performs exact")
def test_words_come_before_vectors(open_vectors):
    vectors, mine = open_vectors("a"), Where("1:message")
    vectors.identity()
    bare = [Point(n, None, {7: 1.0}, "1:message", "en", n, 100) for n in (1, 2)]
    vectors.insert(bare)
    assert set(vectors.nearest({7: 1.0}, mine, 9)) == {1, 2} and vectors.sample(mine, 9) == []
    vectors = open_vectors("a")
    vectors.upsert([Point(2, [0, 1], {7: 1.0}, "1:message", "en", 2, 100)])
    vectors.insert(bare)  # as a second process might, which must not cost the vector
    vectors = open_vectors("a")
    assert vectors.nearest([0.0, 1.0], mine, 9) == {2: 1} and vectors.sample(mine, 1) == [[0, 1]]
    assert set(vectors.nearest({7: 1.0}, mine, 9)) == {1, 2}


def test_an_embedded_index_without_sections_is_kept(tmp_path):
    """Made as the first release made it."""
    (tmp_path / "a").mkdir()
    config = edge.EdgeConfig(
        vectors={"dense": edge.EdgeVectorParams(2, edge.Distance.Dot)},
        sparse_vectors={"words": edge.EdgeSparseVectorParams(modifier=edge.Modifier.Idf)},
    )
    shard, kinds = edge.EdgeShard.create(str(tmp_path / "a"), config), edge.PayloadSchemaType
    fields = {"shelf": kinds.Keyword, "language": kinds.Keyword, "row": kinds.Integer, "time": kinds.Float}
    for field, kind in fields.items():
        shard.update(edge.UpdateOperation.create_field_index(field, kind))
    places = dict(enumerate(itertools.product(("1:message", "1:passage", "2:message"), ("en", "ru")), 1))
    vectors = {"dense": [1, 0], "words": edge.SparseVector([7], [1.0])}
    points = [
        edge.Point(n, vectors, {"shelf": shelf, "language": language, "row": n, "time": 0.0})
        for n, (shelf, language) in places.items()
    ]
    shard.update(edge.UpdateOperation.upsert_points([edge.Point(0, {}, {"identity": "old"}), *points]))
    shard.close()
    for _ in range(2):
        with contextlib.closing(EdgeVectors(tmp_path, "a")) as vectors:
            assert vectors.identity() == "old"
            for number, place in places.items():
                assert vectors.nearest([1.0, 0.0], Where(*place), 9) == {number: 1}
