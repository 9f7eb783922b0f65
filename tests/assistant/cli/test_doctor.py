"""`zapiski doctor`, against the stand-ins."""

import socket

import pytest

from assistant import settings
from assistant.backups import automatic
from assistant.cli.doctor.checks import _open_to_others
from assistant.cli.doctor.run import examine
from tests.standins import Telegram
from tests.standins.ollama_api import Ollama


@pytest.fixture
def doctor(start, environment, capsys):
    async def doctor(well, **overrides):
        """The lines that it prints, with single spaces."""
        assert await examine(settings.load(environment | overrides)) == well
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return doctor


@pytest.fixture
def dead_port():
    """Ours, so that nothing else can be listening there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def telegram():
    with Telegram() as server:
        yield server
    assert server.refused == []


def failures(lines):
    return dict(line.removeprefix("FAIL ").split(": ", 1) for line in lines if line.startswith("FAIL"))


async def test_all_is_well(doctor, start, api, telegram, tmp_path):
    api.respond = lambda call: "OK"
    (tmp_path / "diary.csv").write_text("date,text\n2026-03-01,Spring\n")
    (tmp_path / "books" / "a.txt").write_text("A book")
    bot = start()
    automatic.keep(bot.runtime.settings, bot.runtime.database, "daily")
    lines = await doctor(
        True,
        TELEGRAM_BOT_TOKEN=telegram.token,
        ZAPISKI_TELEGRAM_API_URL=telegram.url,
        ZAPISKI_JOURNAL=str(tmp_path / "diary.csv"),
    )
    for expected in (
        "ok Model: anthropic:claude-opus-5-5 answers.",
        "ok Model: anthropic:claude-haiku-5-5 answers.",
        "ok Telegram: The token is that of @",
        "note Telegram: The bot has no owner yet",
        "ok Search index",
        "ok Journal: Entries: 1, the latest of 2026-03-01.",
        f"ok Books: Files in {tmp_path}/books: 1.",
        "ok Backups: The latest is",
    ):
        assert any(line.startswith(expected) for line in lines), expected
    assert (
        bot.rows("SELECT purpose FROM calls") == [("doctor",)] * 2
        and bot.rows("SELECT id FROM messages") == []
    )


async def test_each_fault_is_named_with_its_remedy_and_no_secret(doctor, api, telegram, tmp_path, dead_port):
    (tmp_path / "backups").write_text("A file is in the way")
    lines = await doctor(
        False,
        ANTHROPIC_API_KEY="sk-ant-hunter2",
        TELEGRAM_BOT_TOKEN="1:hunter2",
        ZAPISKI_TELEGRAM_API_URL=telegram.url,
        ZAPISKI_REDIS_URL=f"redis://:hunter2@127.0.0.1:{dead_port}/0",
        ZAPISKI_QDRANT_URL=f"http://127.0.0.1:{dead_port}",
        ZAPISKI_JOURNAL=str(tmp_path / "no.csv"),
        ZAPISKI_BOOKS=str(tmp_path / "no-books"),
        ZAPISKI_PERSONA=str(tmp_path / "no.md"),
        ZAPISKI_CALENDAR_ID="family",
    )
    api.refused.clear()
    telegram.refused.clear()
    remedies = {
        "Model": "ANTHROPIC_API_KEY",
        "Telegram": "TELEGRAM_BOT_TOKEN",
        "Redis": "ZAPISKI_REDIS_URL",
        "Search index": "ZAPISKI_QDRANT_URL",
        "Journal": "no.csv",
        "Books": "no-books",
        "Persona": "ZAPISKI_PERSONA",
        "Calendar": "ZAPISKI_GOOGLE_KEY_FILE",
        "Backups": "ZAPISKI_BACKUP_FOLDER",
    }
    found = failures(lines)
    assert found.keys() == remedies.keys() and "hunter2" not in str(lines)
    assert [part for part, remedy in remedies.items() if remedy not in found[part]] == []


async def test_a_missing_key_does_not_stop_the_other_checks(doctor):
    lines = await doctor(False, ZAPISKI_MAIN_MODEL="openai:gpt-6-sol")
    assert list(failures(lines)) == ["Keys"] and "OPENAI_API_KEY" in failures(lines)["Keys"]
    assert any(line.startswith("ok Books") for line in lines)


async def test_a_database_that_is_down_or_damaged(doctor, tmp_path, dead_port):
    lines = await doctor(False, ZAPISKI_DATABASE_URL=f"mysql://me:hunter2@127.0.0.1:{dead_port}/zapiski")
    assert "ZAPISKI_DATABASE_URL" in failures(lines)["Database"] and "hunter2" not in str(lines)
    (tmp_path / "home" / "zapiski.db").write_bytes(b"\xff" * 5000)
    assert "zapiski restore ФАЙЛ" in str(await doctor(False, ZAPISKI_LANGUAGE="ru"))


def test_a_file_is_exposed_only_if_others_can_get_to_it(tmp_path, monkeypatch):
    keys = tmp_path / "open" / ".env"
    keys.parent.mkdir()
    keys.touch()
    # The test's own folder is private, so the folders above are left out of account.
    monkeypatch.setattr(type(keys), "parents", property(lambda path: [path.parent]))
    for folder_mode, mode, exposed in ((0o755, 0o644, [keys]), (0o755, 0o600, []), (0o700, 0o644, [])):
        keys.parent.chmod(folder_mode)
        keys.chmod(mode)
        assert list(_open_to_others(keys, tmp_path / "missing", None)) == exposed


async def test_messages_that_gave_no_facts_need_mending(doctor, start, api):
    api.respond = lambda call: "OK"
    await (bot := start()).say("I live in Perm")
    await bot.stop()
    assert "could not extract facts: 1. /memory retry" in failures(await doctor(False))["Facts"]


async def test_it_says_what_transcribes_speech(doctor):
    (line,) = [line for line in await doctor(True) if "Speech: " in line]
    assert "Whisper small, on this machine" in line
    hosted = await doctor(True, ZAPISKI_SPEECH_BASE_URL="http://127.0.0.1:1/v1")
    assert any("Speech: gpt-transcribe, at 127.0.0.1." in line for line in hosted)
    assert "ZAPISKI_SPEECH_BASE_URL" in failures(await doctor(False, ZAPISKI_SPEECH_API_KEY="key"))["Speech"]


async def test_a_small_context_is_pointed_out(doctor):
    with Ollama() as server:
        lines = await doctor(True, ZAPISKI_MAIN_MODEL="ollama:small", OLLAMA_BASE_URL=server.url)
    assert any(line.startswith("note") and "OLLAMA_CONTEXT_LENGTH" in line for line in lines)
