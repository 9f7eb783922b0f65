"""Text is found by its words at once, whatever keeps its vector waiting."""

import fcntl
import os
import shutil
import socket
import threading
import zlib
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

from memory.archive.imports import ImportedMessage
from memory.search import model as search_model
from memory.search.download import work_folder
from memory.search.encoder import Encoder
from memory.search.model import EmbeddingModel
from memory.search.pieces import Query, spans
from memory.search.vectors import IndexPaused
from tests.tools.library.shelf import DREAMS, MARKETS, Shelf, eventually

START = datetime(2024, 1, 1, tzinfo=UTC)
WALKS = [f"Walk number {n} went along the river" for n in range(600)]
KAYAK = "My kayak is called Marlin"


@pytest.fixture
def encoder(monkeypatch):
    """Quick, and tells what it embedded. It can be missing, or be held up on some texts."""
    state = SimpleNamespace(texts=[], missing=False, holds=lambda text: False, go_on=threading.Event())
    real = EmbeddingModel.get

    def encode(self, text):
        if state.holds(text):
            assert state.go_on.wait(60)
        state.texts.append(text)
        return np.random.default_rng(zlib.crc32(text.encode())).normal(size=self.size).astype(np.float32)

    def unless_missing(self):
        if state.missing:
            raise IndexPaused("embedding_pending", megabytes=1, running=True)
        return real(self)

    monkeypatch.setattr(Encoder, "encode", encode)
    monkeypatch.setattr(EmbeddingModel, "get", unless_missing)
    monkeypatch.setattr("memory.search.engine._neutral_vectors", lambda _: {"en": 0, "ru": 0})
    monkeypatch.setattr("core.worker.RETRY_SECONDS", 0.05)
    yield state
    state.go_on.set()


async def imported(bot, texts):
    await bot.memory.imports.add(
        [ImportedMessage("chat", START + timedelta(n), "user", "", text) for n, text in enumerate(texts)]
    )


async def all_embedded(bot, *kinds):
    async def check():
        return not await bot.memory.index.waiting(*kinds)

    await eventually(check)


async def test_without_the_model_all_works_by_words_and_says_so_once(start, model, encoder, monkeypatch):
    encoder.missing, shelf = True, Shelf(bot := start(), monkeypatch)
    shelf.put("a.txt", DREAMS)
    shelf.put("b.txt", MARKETS)
    await imported(bot, WALKS[:30])
    assert "by words only" in (await bot.say(KAYAK)).remarks
    await bot.say("/new")
    assert not (await bot.say("What is my kayak called?")).remarks and KAYAK in model.last.last_user
    await bot.say("Explain how rainbows form")
    assert "<recalled>" not in model.last.last_user
    found = str(await bot.say("/search speculator"))
    assert MARKETS in found and DREAMS not in found and "Passages left: 2" in found
    encoder.missing = False
    await all_embedded(bot, "message", "passage")  # with no further message
    assert "by words" not in str(await bot.say("/search speculator"))


async def test_the_first_turn_with_the_model_has_the_vectors_of_those_before_it(start, model, encoder):
    encoder.missing = True
    await (bot := start()).say(KAYAK)
    await bot.stop()
    encoder.missing, model.main = False, lambda _: f"Embedded: {KAYAK in encoder.texts}"
    assert (await start().say("What boat do I own?")).answer == "Embedded: True"


async def test_a_backlog_holds_up_neither_a_new_message_nor_a_search(start, model, encoder, monkeypatch):
    bot = start()
    monkeypatch.setattr("memory.search.index.PATIENCE_SECONDS", 0.05)
    encoder.holds = lambda text: text in WALKS
    await imported(bot, WALKS)
    await bot.memory.index.catch_up("message", vectors=False)
    assert "still being indexed" in (await bot.say(KAYAK)).remarks
    assert not bot.rows("SELECT 1 FROM unembedded WHERE priority = 2") and KAYAK in encoder.texts
    await bot.say("/new")
    assert not (await bot.say("What is my kayak called?")).remarks and KAYAK in model.last.last_user
    found = str(await bot.say("/search walk 7"))
    assert WALKS[7] in found and "Left: 600." in found
    encoder.go_on.set()
    await all_embedded(bot, "message")


async def test_short_messages_pass_a_long_one_whose_progress_outlives_a_restart(start, encoder):
    long = " ".join(f"Sentence {n} of a very long letter." for n in range(3000))
    await imported(bot := start(), [KAYAK, long])
    index = bot.memory.index
    await index.catch_up("message", vectors=False)
    assert [hit.start > 90_000 for hit in await index.search("message", Query("2999", 5))] == [True]
    await index.add_vectors("message", 30)
    assert KAYAK in encoder.texts and await index.waiting("message") > 60
    await bot.stop()
    await start().memory.index.catch_up("message")
    assert sorted(encoder.texts) == sorted([KAYAK, *(long[a:b] for a, b in spans(long))])


async def test_what_is_forgotten_while_it_waits_is_never_embedded(start, encoder):
    encoder.missing, bot = True, start()
    await bot.say(KAYAK)
    await bot.say("/forget --yes kayak")
    assert not bot.rows("SELECT 1 FROM unembedded")
    assert await bot.memory.index.search("message", Query("Marlin", 5)) == []


async def test_a_full_disk_pauses_the_indexing_until_there_is_room(start, encoder, monkeypatch):
    bot, disk = start(), SimpleNamespace(free=20_000_000)
    await bot.say(KAYAK)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: disk)
    assert "almost full" in (await bot.say("I bought a paddle")).remarks
    assert not (await bot.say("And a tent")).remarks and await bot.memory.index.waiting("message") == 4
    assert "Marlin" in str(await bot.say("/search kayak"))
    disk.free = 0  # now even reading the index could kill the process
    with pytest.raises(IndexPaused):
        await bot.memory.index.search("message", Query("kayak", 5))
    disk.free = 10**9
    await all_embedded(bot, "message")


@pytest.mark.parametrize(
    ("pattern", "content"),
    [("status.dat", b""), ("chunk_0.mmap", b"\x7f" * 9000), ("*.mappings", b""), ("page_0.dat", b"x")],
    ids=["panic", "vectors", "points", "pages"],
)
async def test_a_damaged_index_is_rebuilt(start, model, pattern, content):
    await (bot := start()).say(KAYAK)
    await bot.say("/new")
    await bot.stop()
    folder = bot.runtime.settings.home / "index"
    for file in folder.rglob(pattern):
        size = file.stat().st_size
        file.write_bytes(content)
        if len(content) > 1:
            os.truncate(file, size)
    assert "rebuilding" in (await start().say("What is my kayak called?")).remarks
    assert KAYAK in model.last.last_user and len(list(folder.iterdir())) == 1


async def test_an_index_that_was_only_copied_is_kept(start, encoder):
    await (bot := start()).say(KAYAK)
    await bot.stop()
    for file in (bot.runtime.settings.home / "index").rglob("*"):
        os.utime(file)
    encoder.texts.clear()
    await (bot := start()).memory.index.catch_up("message")
    assert not encoder.texts and await bot.memory.index.search("message", Query("kayak", 5))


def test_one_download_goes_on_in_the_background_and_its_failure_is_told(tmp_path, monkeypatch):
    """The hub is a local port, which stalls and then has no such model."""
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setattr(search_model, "find_model", lambda *_: None)

    def obstacle(model):
        with pytest.raises(IndexPaused) as raised:
            model.get()
        return raised.value.key, raised.value.values["running"]

    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.settimeout(60)
        address = f"http://127.0.0.1:{hub.getsockname()[1]}"
        first, second = (EmbeddingModel("some/model", tmp_path, address) for _ in range(2))
        assert obstacle(first) == ("embedding_pending", True)
        with hub.accept()[0] as request:
            monkeypatch.setattr("subprocess.Popen", None)  # there is to be no second download
            assert obstacle(second) == ("embedding_pending", True)
            request.recv(10_000)
            request.sendall(b"HTTP/1.1 404 No\r\nX-Error-Code: RepoNotFound\r\nContent-Length: 0\r\n\r\n")
            with (work_folder("some/model", tmp_path) / "download.lock").open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH)
    assert obstacle(first) == ("embedding_download", False)
