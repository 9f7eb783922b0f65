"""The library follows its folder."""

import asyncio
import os
import shutil
import threading
from contextlib import asynccontextmanager

import pytest

from assistant.background import book_watcher
from core.errors import BookInterrupted, IndexUnavailable, NeedsOcr, OcrMissing, Problem
from core.events import SILENT
from memory.accounts.users import link_accounts
from memory.search.encoder import Encoder
from memory.search.engine import Engine
from memory.search.pieces import Query
from tests.tools.library.builders import PICTURE, write_pdf
from tests.tools.library.shelf import DREAMS, MARKETS, ROULETTE, Shelf, chapters, eventually
from tools.library import folder, sync
from tools.library.formats import markdown, ocr
from tools.library.formats.isolated import read_isolated


@pytest.fixture
def shelf(start, monkeypatch):
    return Shelf(start(), monkeypatch)


async def in_index(shelf):
    return len(await shelf.library.index.search("passage", Query("anything", 500)))


@pytest.mark.parametrize("database", ["sqlite", "mysql"])
async def test_files_come_move_change_and_go(start, monkeypatch, request, database):
    settings = {"ZAPISKI_DATABASE_URL": request.getfixturevalue("mysql_url")} if database == "mysql" else {}
    shelf = Shelf(start(**settings), monkeypatch)
    for name, text in {
        "a.txt": DREAMS,
        "copy.txt": DREAMS,
        "bad.pdf": "%PDF-1.4 cut",
        "m.txt": MARKETS,
    }.items():
        shelf.put(name, text)
    copy, bad = "library_duplicate", "book_damaged"
    assert await shelf.sync() == {"a.txt": None, "copy.txt": copy, "bad.pdf": bad, "m.txt": None}
    assert sorted(shelf.embedded) == [DREAMS, MARKETS]
    assert await shelf.texts("WILL not, admit", floor=None) == [DREAMS, MARKETS]

    shelf.move("a.txt", "сны/a.txt")
    shelf.move("bad.pdf", "сны/bad.pdf")
    os.utime(shelf.folder / "m.txt")
    assert await shelf.sync() == {"сны/a.txt": None, "copy.txt": copy, "сны/bad.pdf": bad, "m.txt": None}
    assert shelf.read == shelf.embedded == []
    assert "This is a copy of сны/a.txt" in str(await shelf.bot.say("/books"))

    shutil.rmtree(shelf.folder / "сны")
    assert await shelf.sync() == {"copy.txt": None, "m.txt": None} and not shelf.embedded

    shelf.put("copy.txt", ROULETTE)
    (shelf.folder / "m.txt").unlink()
    assert await shelf.sync() == {"copy.txt": None}
    assert await shelf.texts() == [ROULETTE] and await in_index(shelf) == 1
    await shelf.bot.stop()


async def test_a_better_reader_of_one_format_embeds_only_what_it_reads_differently(shelf, monkeypatch):
    shelf.put("a.txt", DREAMS)
    shelf.put(
        "b.md", f"---\n\nNote: {ROULETTE}\n\n---\n\n# Hope\n\n{MARKETS}\n\n# Fear\n\nIt sells too soon."
    )
    with monkeypatch.context() as earlier:
        earlier.setattr(folder, "_REVISED", {})
        earlier.setattr(markdown, "split_front_matter", lambda text: ("", "", text.split("---")[2]))
        await shelf.sync()
    await shelf.sync()
    assert (shelf.read, shelf.embedded) == (["b.md"], [f"Note: {ROULETTE}"])


async def test_a_new_name_gives_a_new_title_but_no_embedding(shelf):
    shelf.put("scan001.txt", DREAMS)
    shelf.put("Hope.md", f"---\ntitle: Hope\n---\n{MARKETS}")
    await shelf.sync()
    shelf.move("scan001.txt", "On Sleep.txt")
    shelf.move("Hope.md", "17.md")
    await shelf.sync()
    assert not shelf.embedded
    assert str(await shelf.bot.say("/books")) == "1. Hope (17.md)\n2. On Sleep (On Sleep.txt)"


async def test_a_rename_is_not_taken_for_a_deletion_while_it_settles(shelf, monkeypatch):
    shelf.put("a/x.txt", DREAMS)
    shelf.put("b/x.txt", MARKETS)
    await shelf.sync()
    monkeypatch.setattr(folder, "SETTLE_SECONDS", 0.3)
    shelf.move("a/x.txt", "c/x.txt")
    shelf.move("b/x.txt", "a/x.txt")
    assert await shelf.sync() == {"a/x.txt": None, "c/x.txt": None} and not shelf.embedded
    assert await shelf.texts(folder="c") == [DREAMS]


async def test_the_same_text_in_another_encoding_is_a_copy(shelf):
    shelf.put("a.txt", ROULETTE * 3, "cp1251")
    shelf.put("b/b.txt", ROULETTE * 3 + "\r\n", "utf-16")
    assert await shelf.sync() == {"a.txt": None, "b/b.txt": "library_duplicate"}
    assert await shelf.texts(folder="b") == [ROULETTE * 3]
    shelf.put("a.txt", DREAMS)
    assert await shelf.sync() == {"a.txt": None, "b/b.txt": None} and shelf.embedded == [DREAMS]


async def test_an_edit_embeds_only_what_changed(shelf):
    shelf.put("a.md", chapters({"Sleep": DREAMS, "Money": MARKETS}))
    await shelf.sync()
    shelf.put("a.md", chapters({"Игра": ROULETTE, "Риск": "Риск велик.", "Money": MARKETS}))
    await shelf.sync()
    assert sorted(shelf.embedded) == [f"Игра\n\n{ROULETTE}", "Риск\n\nРиск велик."]
    assert await in_index(shelf) == 3
    assert (await shelf.library.search("speculator", 1))[0].number == 3
    shelf.put("a.md", "")
    assert await shelf.sync() == {"a.md": "book_empty"} and await in_index(shelf) == 0


async def test_a_file_being_copied_is_waited_for_while_the_others_go_on(shelf, monkeypatch):
    shelf.put("whole.txt", MARKETS)
    copying = {"slow.txt"}
    monkeypatch.setattr(folder.BookFile, "is_being_copied", lambda file: file.path.name in copying)
    shelf.put("slow.txt", DREAMS[:30])
    syncing = asyncio.create_task(shelf.sync())
    await eventually(shelf.texts)
    assert await shelf.library.unlisted() == ["slow.txt"]
    shelf.put("slow.txt", DREAMS)
    copying.clear()
    await syncing
    assert shelf.embedded == [MARKETS, DREAMS]


async def test_a_file_that_grows_while_it_is_read_is_read_again(shelf, monkeypatch):
    read = sync.read_isolated

    async def overtaken(path, progress, child):
        document = await read(path, progress)
        if len(shelf.read) == 1:
            shelf.put("a.txt", DREAMS)
        return document

    monkeypatch.setattr(sync, "read_isolated", overtaken)
    shelf.put("a.txt", DREAMS[:30])
    await shelf.sync()
    assert shelf.embedded == [DREAMS]


async def test_a_subfolder_that_cannot_be_listed_keeps_its_books(shelf, monkeypatch):
    shelf.put("nas/a.txt", DREAMS)
    await shelf.sync()

    def refusing(path, scandir=os.scandir):
        if str(path).endswith("nas"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert await shelf.sync() == {"nas/a.txt": None}


async def test_indexing_resumes_and_books_shows_how_far_it_is(shelf, start, monkeypatch):
    monkeypatch.setattr("memory.search.backlog._CHARACTERS_AT_ONCE", 32 * len("Day 00\n\nRain."))
    shelf.put("a.md", chapters({f"Day {n:02}": "Rain." for n in range(40)}))
    add = Engine.add

    def failing(engine, *arguments):
        if shelf.embedded:
            raise Problem("index_busy")
        add(engine, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Engine, "add", failing)
        assert (await shelf.bot.say("/books")).notices[-1].endswith("(a.md): 80% indexed")
    await shelf.bot.stop()
    shelf.library = start().user.library
    await shelf.sync()
    assert not shelf.read and len(shelf.embedded) == 8 and await in_index(shelf) == 40


async def test_an_unchanged_library_does_not_load_the_model_but_a_lost_index_is_rebuilt(
    shelf, start, monkeypatch, tmp_path
):
    shelf.put("a.txt", DREAMS)
    await shelf.sync()
    await shelf.bot.stop()
    with monkeypatch.context() as patch:
        for name in ("warm_up", "_embed"):
            patch.setattr(Engine, name, lambda *_: pytest.fail("the model was used"))
        bot = start()
        shelf.library = bot.user.library
        assert await shelf.sync() == {"a.txt": None} and not shelf.read
        await bot.stop()
    shutil.rmtree(tmp_path / "home/index")
    shelf.library = start().user.library
    await shelf.sync()
    assert shelf.embedded == [DREAMS] and not shelf.read


async def test_failures_are_tried_again_when_asked_and_scans_once_tesseract_is_there(shelf, monkeypatch):
    async def scan(path, progress, child):
        raise OcrMissing("book_scan") if path.name == "scan.txt" else RecursionError()

    shelf.put("scan.txt", DREAMS)
    shelf.put("crash.txt", MARKETS)
    with monkeypatch.context() as patch:
        patch.setattr(sync, "read_isolated", scan)
        patch.setattr(shutil, "which", lambda name: None)
        listed = str(await shelf.bot.say("/books"))
    assert "scan.txt. This is a scan" in listed and "(RecursionError)" in listed and "/books retry" in listed
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(ocr, "installed_languages", lambda: ["eng"])
    assert await shelf.sync() == {"scan.txt": None, "crash.txt": "book_unreadable"}
    assert str(await shelf.bot.say("/books retry")) == "1. crash (crash.txt)\n2. scan (scan.txt)"


async def test_a_failure_that_is_not_the_files_is_retried_once_its_cause_may_be_gone(shelf, monkeypatch):
    installed, tried = [], []
    failures = {
        "scan.txt": OcrMissing("book_scan"),
        "ocr.txt": NeedsOcr("book_ocr_failed", reason="-9"),
        "stopped.txt": BookInterrupted("book_interrupted"),
        "blurred.txt": Problem("book_scan_illegible"),
    }

    async def fail(path, progress, child):
        tried.append(path.name)
        raise failures[path.name]

    async def retried():
        tried.clear()
        await shelf.sync()
        return sorted(tried)

    monkeypatch.setattr(sync, "read_isolated", fail)
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(ocr, "installed_languages", lambda: installed)
    for name in failures:
        shelf.put(name, name)
    assert len(await retried()) == 4 and await retried() == ["stopped.txt"]
    installed.append("eng")
    failures["scan.txt"] = NeedsOcr("book_scan_language", language="rus")
    assert await retried() == ["ocr.txt", "scan.txt"] and await retried() == []
    installed.append("rus")
    assert await retried() == ["scan.txt"] and await retried() == []


async def test_a_book_with_scanned_pages_says_so_until_they_are_read(shelf, monkeypatch):
    write_pdf(shelf.folder / "mixed.pdf", [*[PICTURE] * 3, DREAMS, MARKETS, "The end."])
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert "(mixed.pdf): 3 pages are pictures" in str(await shelf.bot.say("/books"))
    assert DREAMS in await shelf.texts()
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(ocr, "installed_languages", lambda: ["eng"])
    monkeypatch.setattr(ocr, "read_pages", lambda *_: {0: ocr.OcrResult(["A scanned preface."], 90)})
    assert await shelf.sync() == {"mixed.pdf": None} and len(shelf.embedded) == 1
    assert "pictures" not in str(await shelf.bot.say("/books"))


async def test_the_chat_is_indexed_and_searched_while_a_book_is_stuck(shelf, model, monkeypatch):
    stuck, go_on, encode = threading.Event(), threading.Event(), Encoder.encode

    def slow(encoder, text):
        if "Rain." in text:
            stuck.set()
            go_on.wait(60)
        return encode(encoder, text)

    monkeypatch.setattr(Encoder, "encode", slow)
    shelf.put("a.md", chapters({f"Day {n}": "Rain." for n in range(8)}))
    syncing = asyncio.create_task(shelf.sync())
    try:
        await asyncio.to_thread(stuck.wait, 60)
        await shelf.bot.say("My bicycle is green")
        assert "green" in (await shelf.bot.memory.recall.search("bicycle", 200)).text and not shelf.embedded
    finally:
        go_on.set()
        await syncing


@asynccontextmanager
async def serving(shelf, monkeypatch):
    monkeypatch.setattr(book_watcher, "LOOK_SECONDS", 0.05)
    task = asyncio.create_task(book_watcher.watch_books(shelf.bot.runtime.backend, SILENT))
    await shelf.library.activity.started.wait()
    await asyncio.sleep(0.3)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def told(person):
    await asyncio.wait_for(person.notified.wait(), 60)
    person.notified.clear()
    return [event.text for events in await person.memory.notifications.take() for event in events]


async def test_serve_tells_of_each_batch_once_in_the_users_language(shelf, monkeypatch):
    person, runtime = shelf.bot.user, shelf.bot.runtime
    shelf.put("old.txt", "Read before serve started.")
    await shelf.sync()
    monkeypatch.setattr(book_watcher, "RESCAN_SECONDS", 600)
    async with serving(shelf, monkeypatch):
        for name, text in {"sub/Sleep.txt": DREAMS, "Hope.txt": MARKETS, "empty.txt": ""}.items():
            shelf.put(name, text)
        assert await told(person) == [
            "Now in the library:\n• Hope\n• Sleep\n\n"
            "Not added to the library:\n• empty.txt: There is no text in the file."
        ]
        shelf.move("Hope.txt", "sub/Hope.txt")
        guest = runtime.user(link_accounts(runtime.database, "telegram", ["1", "2"])["2"])
        await guest.memory.profile.set_language("ru")
        monkeypatch.setattr(sync, "read_isolated", read_isolated)
        (guest.library.folder / "Игра.txt").write_text(ROULETTE)
        guest.library_sync.start()
        assert await told(guest) == ["Теперь в библиотеке:\n• Игра"]

        async def has_moved():
            return "sub/Hope.txt" in [book.path for book in await shelf.library.catalogue.books()]

        await eventually(has_moved)
        assert await shelf.texts(folder="sub", book="Hope")
        assert not await person.memory.notifications.waiting() and ROULETTE not in await shelf.texts()


async def test_a_folder_that_cannot_be_watched_is_rescanned(shelf, monkeypatch):
    monkeypatch.setattr(book_watcher, "RESCAN_SECONDS", 0.5)
    shelf.folder.rmdir()
    async with serving(shelf, monkeypatch):
        shelf.put("Sleep.txt", DREAMS)
        assert await told(shelf.bot.user) == ["Now in the library:\n• Sleep"]


async def test_serve_says_once_that_indexing_cannot_go_on(shelf, monkeypatch):
    def failing(*_):
        raise IndexUnavailable("index_failed", reason="disk full")

    monkeypatch.setattr(Engine, "add", failing)
    async with serving(shelf, monkeypatch):
        shelf.put("Sleep.txt", DREAMS)
        (message,) = await told(shelf.bot.user)
        assert "cannot be indexed just now" in message and "disk full" in message
        shelf.bot.user.library_sync.start()
        await asyncio.sleep(0.4)
        assert not await shelf.bot.memory.notifications.waiting()
