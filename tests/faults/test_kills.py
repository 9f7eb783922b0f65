"""A real SIGKILL, in a small process that does only the step in question."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from assistant.cli.import_chats import import_history
from core.events import SILENT
from memory.sql.database import Database

DYING = """
import asyncio, os, sys, pathlib, sqlalchemy as sa
from memory.sql.database import Database

@sa.event.listens_for(sa.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if sys.argv[2] in statement:
        os.kill(os.getpid(), 9)

database = Database("", pathlib.Path(sys.argv[1]))
"""


def kill_after(statement, home, code=""):
    done = subprocess.run(
        [sys.executable, "-c", DYING + code, home, statement], capture_output=True, text=True
    )
    assert done.returncode == -signal.SIGKILL, done.stderr


def test_a_kill_during_a_migration_and_then_two_starts_at_once(tmp_path):
    kill_after("CREATE TABLE outbox", tmp_path)
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(lambda _: Database("", tmp_path), range(2))
    assert first.name == second.name
    first.check()
    first.close()
    second.close()


async def test_a_kill_during_an_import_and_a_forget(start, serving, model, tmp_path):
    bot, path = start(), tmp_path / "history.jsonl"
    home = bot.runtime.settings.home
    lines = [{"time": f"2024-05-01T09:0{n}:00Z", "speaker": "user", "text": f"Line {n}"} for n in range(4)]
    path.write_text("\n".join(map(json.dumps, lines[:2])))
    await import_history(bot.user, path, "", SILENT)
    adding = """
from datetime import UTC, datetime
from memory.archive.imports import Imports, ImportedMessage
asyncio.run(Imports(database, 1).add([ImportedMessage("", datetime.now(UTC), "user", "", "Cut short")]))
"""
    kill_after("INSERT INTO messages", home, adding)
    path.write_text("\n".join(map(json.dumps, lines)))
    await import_history(bot.user, path, "", SILENT)
    everything = [(line["text"],) for line in lines]
    assert bot.rows("SELECT text FROM messages ORDER BY id") == everything

    forgetting = """
from memory.forget.erase import Forgetting
from memory.forget.plan import Matches
asyncio.run(Forgetting(database, 1).remove(Matches([1])))
"""
    kill_after("DELETE FROM messages", home, forgetting)
    assert bot.rows("SELECT text FROM messages ORDER BY id") == everything  # all or nothing

    await bot.memory.index.catch_up("message")
    kill_after("never", home, forgetting + "os.kill(os.getpid(), 9)")  # before the index is told
    assert bot.rows("SELECT row_id FROM erasures") == [(1,)]
    bot.user.resume_work()
    await bot.user.finish_work()
    assert not bot.rows("SELECT 1 FROM erasures")
    assert bot.rows("SELECT text FROM messages ORDER BY id") == everything[1:]
