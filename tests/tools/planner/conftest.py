import asyncio
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from assistant.background.scheduler import Scheduler
from core.transcript import Transcript
from memory import presence
from memory.sql.database import Database


@pytest.fixture(autouse=True)
def set_clock(monkeypatch):
    """Stops the clock at a time in Novosibirsk, which is UTC+7. The tests begin on a Wednesday."""

    def stop_at(local):
        moment = datetime.fromisoformat(f"{local}+07:00")
        monkeypatch.setattr("core.clock.now", lambda: moment.astimezone(UTC))

    stop_at("2026-01-14 12:10")
    return stop_at


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    home = tmp_path_factory.mktemp("migrated")
    Database("", home).close()
    return home


@pytest.fixture
def start(start, migrated, environment):
    """Copying a database is much quicker than migrating one. `announced` plays the running scheduler."""
    shutil.copytree(migrated, environment["ZAPISKI_HOME"], dirs_exist_ok=True)
    with presence.running(Path(environment["ZAPISKI_HOME"]), "scheduler"):
        yield start


@pytest.fixture
def bot(start):
    return start()


@pytest.fixture
def announced(set_clock):
    """Goes to a time, lets a scheduler that has been running do its work, and takes what it had to say."""

    async def announced(bot, local, user=1):
        set_clock("2026-01-01 00:00")
        scheduler = Scheduler(bot.runtime.backend)
        set_clock(local)
        assert await scheduler.tick()
        await asyncio.gather(*scheduler.writing.values())
        return [Transcript(events) for events in await bot.runtime.user(user).memory.notifications.take()]

    return announced
