"""Backups: by hand, daily and before a migration; and restoring them."""

import asyncio
import errno
import gzip
import io
import json
import os
import shutil
import sqlite3
import tarfile
import zlib
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa

import assistant.backups.restore
from assistant import settings
from assistant.background import daily_backup
from assistant.background.scheduler import Scheduler
from assistant.backups import automatic, create, tarball
from assistant.cli import backup
from core import clock
from core.errors import DatabaseUnavailable, Problem
from core.events import Reporter
from memory.accounts.access import Access
from memory.accounts.tokens import Tokens, holder_of
from memory.accounts.users import all_users, link_accounts
from memory.archive.messages import Archive
from memory.backup import snapshot, tables
from memory.queues.mailbox import Mailbox
from memory.search.pieces import Query
from memory.sql import counters, schema
from memory.sql.database import Database, revision_of, revisions, upgrade
from memory.sql.schema.planner import tasks
from tests.fixtures import make_home
from tests.fixtures.databases import BACK_ENDS, empty_database
from tests.harness import claiming, files_holding, using

SECRET = "Зюйдвест"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "копия.tar.gz"


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    home = tmp_path_factory.mktemp("migrated")
    Database("", home).close()
    return home


@pytest.fixture
def home(migrated, environment):
    """Copying a database is much quicker than migrating one."""
    return Path(shutil.copytree(migrated, environment["ZAPISKI_HOME"]))


def back_up(bot, file):
    create.make(bot.runtime.settings, bot.runtime.database, file)


async def restore(where, file, yes=True):
    """What it printed."""
    said = []
    reporter = Reporter(emit=lambda event: said.append(event.text))
    await asyncio.to_thread(assistant.backups.restore.restore, where, file, lambda: yes, reporter)
    return "\n".join(said)


def texts(bot):
    return [text for (text,) in bot.rows("SELECT text FROM messages WHERE role = 'user' ORDER BY id")]


def contents(database, without=()):
    with database.transaction(write=False) as connection:
        return {
            table.name: [
                {name: value for name, value in row._asdict().items() if name not in without}
                for row in connection.execute(sa.select(table).order_by(table.c.id))
            ]
            for table in schema.metadata.sorted_tables
        }


def members(file):
    with tarfile.open(file) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def packed(named):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as tar:
        for name, data in named.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return stream.getvalue()


def test_the_tables_that_are_left_out_exist():
    assert set(schema.metadata.tables) >= tables.LEFT_OUT


@pytest.mark.parametrize("server", BACK_ENDS[1:])
async def test_everything_moves_to_a_server_and_back(
    start, model, environment, file, tmp_path, request, server, monkeypatch
):
    monkeypatch.setattr("tools.library.folder.SETTLE_SECONDS", 0)
    bot = start(ZAPISKI_BOOKS=f"{tmp_path}/home/books")
    await make_home.fill(bot, model)
    await bot.say("/tasks add the last row")
    await bot.say("/forget --yes the last row")
    (tmp_path / "home" / ".env").write_text("OPENAI_API_KEY=sk-saved\n")
    back_up(bot, file)
    assert sorted(members(file)) == [
        "books/Маяк.txt",
        "models.toml",
        "persona.md",
        "users/1/files/sent/receipt.txt",
        "users/2/books/Bees.txt",
        "users/2/sent-journal/дневник.csv",
        "zapiski-backup.json",
        "zapiski.db",
    ]
    for left_out in (make_home.SERVER_KEY, "Not yet", "Marmalade", "sk-saved"):
        assert left_out.encode() not in b"".join(members(file).values())

    def lasting(database):
        rows = contents(database, without=("indexed", "epoch"))
        with database.transaction(write=False) as connection:
            names = rows.keys() - tables.LEFT_OUT - {"installation"}
            return {name: rows[name] for name in names}, counters.read(connection, names)

    original = lasting(bot.runtime.database)
    for name, url in (("there", empty_database(request, server)), ("back", "")):
        moved = {"ZAPISKI_HOME": str(tmp_path / name), "ZAPISKI_DATABASE_URL": url}
        await restore(settings.load(environment | moved), file, yes=False)
        bot = start(**moved)
        assert lasting(bot.runtime.database) == original
        assert bot.rows("SELECT count(*) FROM outbox") == [(0,)]
        back_up(bot, file)
        await bot.say("/tasks add a new one")
        assert bot.rows("SELECT max(id) FROM tasks") == [(3,)]  # 2 was forgotten
    assert (tmp_path / "back/users/2/books/Bees.txt").read_text().startswith("Bees")


@pytest.mark.parametrize("back_end", BACK_ENDS)
async def test_a_restore_undoes_no_forgetting_spending_or_removal(
    start, model, file, request, back_end, time_machine
):
    bot = start(ZAPISKI_DATABASE_URL=empty_database(request, back_end))
    where, database = bot.runtime.settings, bot.runtime.database
    access, mailbox = Access(database, "telegram", ()), Mailbox(database, 1, "telegram")
    guest = await access.admit(await access.invite(), "77", "Guest")
    model.facts = claiming("Должен денег за гараж")
    model.main = using("edit_notes", then=lambda results: "Сочувствую с гаражом.", text="Не упоминать гараж")
    await bot.say(f"Я должен денег банку {SECRET}")
    model.facts, model.main = '{"facts": []}', "OK"
    for text in ("I like rowing", f"/note Звонили из {SECRET}а", f"/tasks add позвонить в {SECRET}"):
        await bot.say(text)
    await bot.say("/remind in 5 minutes stretch")
    await mailbox.receive("1", {"text": "Hello"})
    await mailbox.answer("1", [{"text": "sent after the backup"}])
    number, token = await Tokens(database, 1).make("editor")
    with database.transaction(write=True) as connection:
        connection.execute(schema.conversations.update().values(summary=f"Говорили про {SECRET}"))
    back_up(bot, file)

    with database.transaction(write=True) as connection:  # so /forget will meet neither of these
        connection.execute(schema.conversations.update().values(summary=""))
        connection.execute(tasks.delete())
    await bot.say(f"/forget --yes --whole {SECRET}")
    await bot.say("Said after the backup")
    ((later,),) = bot.rows("SELECT max(id) FROM messages")
    await mailbox.sent((await mailbox.unsent())[0][0])
    await access.remove(guest)
    newcomer = await access.admit(await access.invite(), "88", "Newcomer")
    await bot.runtime.user(newcomer.user).ledger.reserve("m", "chat", 1.5)
    await Tokens(database, 1).revoke(number)
    time_machine((clock.now() + timedelta(minutes=6)).isoformat())
    await Scheduler(bot.runtime.backend).tick()
    assert len(await bot.memory.notifications.take()) == 1
    await bot.say("/private")
    spent = contents(database)["calls"]

    for _ in range(2):  # the record of the forgetting outlasts the first
        assert "left out because of a /forget since then: 6" in await restore(where, file)
        assert texts(bot) == ["I like rowing"]
        everything = str(contents(database))
        assert SECRET not in everything and "гараж" not in everything
        assert contents(database)["calls"] == spent
    assert files_holding(where.home, SECRET, "гараж", "after the backup") == []
    await Scheduler(bot.runtime.backend).tick()
    assert await mailbox.unsent() == await bot.memory.notifications.take() == []
    assert holder_of(database, token) is None and sorted(all_users(database)) == [1, newcomer.user]
    assert (await bot.memory.profile.get()).private

    # The process that was running all along follows, with its window and its index.
    await bot.say("/private")
    await bot.say("And now?")
    assert "rowing" in model.last.text and "after the backup" not in model.last.text
    present = {row for (row,) in bot.rows("SELECT id FROM messages")}
    assert {hit.row for hit in await bot.memory.index.search("message", Query("any", 99))} == present
    assert sorted(present)[2] > later

    await restore(where, min(automatic.found(where, database, "before-restore")))
    assert texts(bot) == ["I like rowing", "Said after the backup"]


async def test_a_backup_from_elsewhere_is_not_mixed_up_with_the_people_here(start, home, file, tmp_path):
    there, here = start(ZAPISKI_HOME=str(tmp_path / "there")), start()
    for bot, accounts in ((there, ["1", "2"]), (here, ["1", "3"])):
        link_accounts(bot.runtime.database, "telegram", accounts)
        await bot.memory.archive.begin_turn(f"A word with {accounts[1]}")
        await bot.user.ledger.reserve("m", "chat", 1)
    back_up(there, file)
    await here.say("/forget --yes #1")
    _, token = await Tokens(here.runtime.database, 2).make("editor")
    mailbox = Mailbox(here.runtime.database, 2, "telegram")
    await mailbox.receive("1", {"text": "Hello"})
    await mailbox.answer("1", [{"text": "For 3 alone"}])
    assert await mailbox.unsent()
    here.runtime.user(2).files.receive("diary.txt", b"Of 3")
    await restore(here.runtime.settings, file)
    assert texts(here) == ["A word with 2"] and await here.user.ledger.spent() == (2, 2)
    assert here.rows("SELECT user_id, external_id FROM identities ORDER BY id") == [(1, "1"), (2, "2")]
    assert holder_of(here.runtime.database, token) is None and here.rows("SELECT id FROM outbox") == []
    assert here.runtime.user(2).files.names() == [] and files_holding(tmp_path / "home", "Of 3")


async def test_what_a_forget_never_saw_is_pointed_out(start, home, file, tmp_path):
    bot = start()
    await bot.memory.archive.begin_turn(f"{SECRET} once")
    back_up(bot, tmp_path / "early")
    await bot.memory.archive.begin_turn(f"{SECRET} twice")
    back_up(bot, file)
    await restore(bot.runtime.settings, tmp_path / "early")
    await bot.say(f"/forget --yes {SECRET}")
    assert "were not here when /forget was used (1)" in await restore(bot.runtime.settings, file)


def with_a_wrong_bit(packed, at):
    """There or just after: some bits only choose among runs of zeros, and change nothing."""
    damaged = packed[:at] + bytes([packed[at] ^ 1]) + packed[at + 1 :]
    try:
        gzip.decompress(damaged)  # which checks the content's sum
    except (OSError, EOFError, zlib.error):
        return damaged
    return with_a_wrong_bit(packed, at + 1)


async def test_a_bad_backup_or_a_failure_halfway_changes_nothing(start, home, file, tmp_path, monkeypatch):
    bot = start()
    (home / "persona.md").write_text("Old")
    back_up(bot, file)
    (home / "persona.md").write_text("New")
    await bot.say("/note Stays")
    good, named, before = file.read_bytes(), members(file), contents(bot.runtime.database)
    manifest, database = json.loads(named[tarball.MANIFEST]), named["zapiski.db"]

    async def refused(data, key, yes=True):
        file.write_bytes(data)
        with pytest.raises(Problem) as caught:
            await restore(bot.runtime.settings, file, yes)
        assert caught.value.key == key
        assert contents(bot.runtime.database) == before and (home / "persona.md").read_text() == "New"

    for data in (
        b"",
        database,
        good[: len(good) // 2],
        good[:-3],
        *(with_a_wrong_bit(good, at) for at in (len(good) // 2, len(good) - 6)),
        packed({"notes.txt": b"Another archive"}),
        packed({tarball.MANIFEST: named[tarball.MANIFEST]}),
        packed(named | {tarball.MANIFEST: b"[]"}),
        packed(named | {"zapiski.db": b""}),
        packed(named | {"zapiski.db": database[:20_000]}),
        *(packed(named | {name: b"x"}) for name in (".env", "users/../../outside", f"{tmp_path}/outside")),
    ):
        await refused(data, "backup_damaged")
    for newer in ({"revision": "9999"}, {"format": 2}):
        await refused(
            packed(named | {tarball.MANIFEST: json.dumps(manifest | newer).encode()}), "backup_newer"
        )
    await refused(good, "restore_not_empty", yes=False)

    def fail(*_):
        raise DatabaseUnavailable("database_failed", address="", reason="the disk is full")

    monkeypatch.setattr("memory.backup.restore.count_messages", fail)  # when all the rows have been swapped
    await refused(good, "database_failed")
    assert not (tmp_path / "outside").exists() and not list(home.glob(".backup-*"))


@pytest.mark.parametrize("lost", ["messages", "everything"])
async def test_a_damaged_database_is_set_aside_and_salvaged(start, home, file, lost):
    bot = start()
    where = bot.runtime.settings
    for text in ("Stays", SECRET):
        await bot.memory.archive.begin_turn(text)
    back_up(bot, file)
    await bot.say(f"/forget --yes {SECRET}")
    await bot.user.ledger.reserve("m", "chat", 2)
    ((page,),) = bot.rows("SELECT rootpage FROM sqlite_master WHERE name = 'messages'")
    await bot.stop()
    with (where.home / "zapiski.db").open("r+b") as damaged:
        damaged.seek((page - 1) * 4096 if lost == "messages" else 0)
        damaged.write(b"\xff" * 4096)
    with pytest.raises(Problem, match="--yes"):
        await restore(where, file, yes=False)
    said, bot = await restore(where, file), start()
    assert len(list(where.backup_folder.glob("*-damaged/zapiski.db"))) == 1
    if lost == "messages":
        assert texts(bot) == ["Stays"] and await bot.user.ledger.spent() == (2, 2)
    assert ("repeat any /forget" in said) == (lost == "everything") and "Stays" in texts(bot)


@pytest.mark.parametrize("server", BACK_ENDS[1:])
def test_a_server_is_copied_as_it_was_at_one_moment(request, server, tmp_path):
    with closing(Database(empty_database(request, server), tmp_path)) as database:

        def write():
            user = link_accounts(database, "telegram", ["1", str(len(all_users(database)) + 1)])
            asyncio.run(Archive(database, max(user.values())).begin_turn("Meanwhile"))

        write()
        assert snapshot.take(database, tmp_path / "copy", checkpoint=write).messages == 1
        assert len(contents(database)["messages"]) > 3
    with closing(sqlite3.connect(tmp_path / "copy")) as copy:
        assert copy.execute("SELECT count(*) FROM identities").fetchall() == [(2,)]


@pytest.mark.parametrize("back_end", BACK_ENDS)
async def test_a_migration_waits_for_a_backup_which_a_later_version_restores(
    environment, start, request, back_end, tmp_path
):
    environment["ZAPISKI_DATABASE_URL"] = url = empty_database(request, back_end)
    where = settings.load(environment)
    where.home.mkdir()
    engine = sa.create_engine(url or f"sqlite:///{where.home}/zapiski.db", poolclass=sa.NullPool)
    with engine.begin() as connection:
        upgrade(connection, "0001")
        for statement in (
            "installation (id, created_at, name) VALUES (1, '2026-01-01 00:00:00', 'old')",
            "users (id, created_at, private, language) VALUES (1, '2026-01-01 00:00:00', false, 'ru')",
        ):
            connection.exec_driver_sql(f"INSERT INTO {statement}")

    where.backup_folder.write_text("A file is in the way")
    with pytest.raises(Problem, match="could not be backed up first"):
        automatic.open_database(where)
    where.backup_folder.unlink()
    for expected in ("0001", revisions()[-1]):
        with engine.connect() as connection:
            assert revision_of(connection) == expected
        automatic.open_database(where).close()
    (kept,) = where.backup_folder.iterdir()
    assert json.loads(members(kept)[tarball.MANIFEST])["revision"] == "0001"
    elsewhere = {"ZAPISKI_HOME": str(tmp_path / "new"), "ZAPISKI_DATABASE_URL": ""}
    await restore(settings.load(environment | elsewhere), kept, yes=False)
    assert (await start(**elsewhere).memory.profile.get()).language == "ru"


async def run_daily(bot, monkeypatch, looks=2):
    """Lets `serve`'s task look so many times whether a backup is due."""
    left = iter(range(looks - 1))

    async def pause():
        if next(left, None) is None:
            raise asyncio.CancelledError

    monkeypatch.setattr(daily_backup, "_pause", pause)
    await asyncio.wait([asyncio.create_task(daily_backup.run(bot.runtime.backend))])


async def test_one_backup_a_day_and_the_last_few_are_kept(start, home, time_machine, monkeypatch):
    bot = start(ZAPISKI_BACKUPS_KEPT="2")
    where, name = bot.runtime.settings, bot.runtime.database.name
    where.backup_folder.mkdir()
    stay = ["2020-01-01-000000-daily-another.tar.gz", f"2026-02-20-000000-before-upgrade-{name}.tar.gz"]
    for other in (*stay, f"2026-01-01-000000-before-upgrade-{name}.tar.gz"):
        (where.backup_folder / other).touch()
    for moment in ("01T09:00", "01T23:00", "02T00:30", "04T12:00"):
        time_machine(f"2026-03-{moment}+07:00")
        await run_daily(bot, monkeypatch)
    names = sorted(path.name for path in where.backup_folder.iterdir())
    assert names[:2] == stay and [name[:15] for name in names[2:]] == ["2026-03-02-0030", "2026-03-04-1200"]


async def test_a_full_disk_keeps_the_old_backups_and_tells_the_owner_once(
    start, home, time_machine, monkeypatch
):
    bot = start(ZAPISKI_BACKUPS_KEPT="1")
    await run_daily(bot, monkeypatch)
    before = list(bot.runtime.settings.backup_folder.iterdir())

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    time_machine((clock.now() + timedelta(days=1)).isoformat())
    await run_daily(bot, monkeypatch, looks=3)
    ((notice,),) = await bot.memory.notifications.take()
    assert "daily backup failed" in notice.text and "No space left" in notice.text
    assert list(bot.runtime.settings.backup_folder.iterdir()) == before and len(before) == 1


async def test_they_can_be_turned_off_and_are_beside_the_data_folder_by_default(
    start, home, monkeypatch, tmp_path
):
    bot = start(ZAPISKI_BACKUP_FOLDER="", ZAPISKI_BACKUPS_KEPT="0")
    await run_daily(bot, monkeypatch)
    assert bot.runtime.settings.backup_folder == tmp_path / "home-backups"
    assert not bot.runtime.settings.backup_folder.exists()


def test_what_a_killed_backup_left_is_cleared_but_not_one_in_progress(tmp_path):
    left = tmp_path / ".backup-killed"
    left.mkdir()
    (left / "zapiski.db").write_text("A diary")
    with tarball.scratch_in(tmp_path) as running, tarball.scratch_in(tmp_path):
        assert running.exists() and not left.exists()


def test_the_commands(command, home, tmp_path):
    (home / "users/1").mkdir(parents=True)
    (home / "users/1/journal.csv").symlink_to(tmp_path / "diary.csv")
    (home / "books").mkdir()
    (home / "books" / os.fsdecode("книга.txt".encode("cp1251"))).write_text("An odd name")
    (home / "persona.md").write_text("Old")
    said = command.run("backup", "b.tgz").stdout
    assert "files: 2" in said and "Left out: keys" in said and f"yourself: {home}/users/1/journal.csv" in said
    where = settings.load(command.environment)
    with pytest.raises(Problem, match="already exists"):
        backup.back_up(where, tmp_path / "b.tgz", yes=False)
    (home / "persona.md").write_text("New")
    shutil.rmtree(home / "books")
    with pytest.raises(Problem, match="Add --yes"):
        backup.restore_backup(where, tmp_path / "b.tgz", yes=False)
    command.run("restore", "b.tgz", "--yes")
    assert (home / "persona.md").read_text() == "Old"
    written = [tmp_path / "b.tgz", home / "zapiski.db", *home.glob("books/*"), *tmp_path.glob("backups/*")]
    assert [path.stat().st_mode & 0o777 for path in written] == [0o600] * 4


async def test_no_room_for_the_copy_is_not_blamed_on_the_database(start, tmp_path):
    def full(*_):
        with closing(sqlite3.connect(":memory:")) as small:
            small.executescript("PRAGMA max_page_count = 1; CREATE TABLE t (c)")

    runtime = start().runtime
    sa.event.listen(runtime.database.engine, "do_execute", full)
    try:
        with pytest.raises(Problem, match="No space left") as raised:
            create.make(runtime.settings, runtime.database, tmp_path / "copy.tar.gz")
    finally:
        sa.event.remove(runtime.database.engine, "do_execute", full)
    assert not isinstance(raised.value, DatabaseUnavailable) and not (tmp_path / "copy.tar.gz").exists()
