"""What the user sent is kept until they remove it."""

import asyncio
import os

import pytest

from assistant import settings
from assistant.backups import create, restore
from assistant.user.incoming import Attachment
from core.errors import Problem
from core.events import SILENT
from tests.harness import using
from tests.tools.library.shelf import DREAMS, Shelf
from tools.files import Files
from tools.library.upload import save_book

TABLE = Attachment("document", "e.csv", b"item,amount\nrent,500\nfood,200\n")


async def test_an_old_table_can_still_be_asked_about(start, model):
    bot = start()
    await bot.say("Keep this", attachments=(TABLE,))
    os.utime(bot.user.files.find("e.csv"), (0, 0))
    model.errand = using("look_at_table", file="e.csv")
    await bot.say("helper, sum e.csv")
    assert "rent" in model.calls("errand")[-1].results[0]


def test_only_what_can_be_made_again_expires(tmp_path):
    files = Files(tmp_path)
    sent, chart, draft = files.receive("a.csv", b"1"), files.produce("a.png", b"1"), tmp_path / "sent/.b.part"
    draft.write_text("cut short by a kill")
    for path in (sent, chart, draft):
        os.utime(path, (0, 0))
    fresh = files.produce("b.png", b"2")
    assert (files.sent(), files.made()) == ([sent], [fresh]) and not draft.exists()


async def test_sent_books_and_files_come_back_from_a_backup(start, model, environment, tmp_path, monkeypatch):
    bot = Shelf(start(), monkeypatch).bot
    await bot.say("Keep this", attachments=(TABLE,))
    await bot.say("", attachments=(Attachment("document", "Sleep.txt", DREAMS.encode()),))
    bot.user.files.produce("chart.png", b"1")
    create.make(bot.runtime.settings, bot.runtime.database, tmp_path / "b.tar.gz")
    (tmp_path / "empty").mkdir()
    there = {"ZAPISKI_HOME": str(tmp_path / "new"), "ZAPISKI_BOOKS": str(tmp_path / "empty")}
    where = settings.load(environment | there)
    await asyncio.to_thread(restore.restore, where, tmp_path / "b.tar.gz", lambda: True, SILENT)
    shelf = Shelf(start(**there), monkeypatch)
    assert await shelf.sync() == {"Sleep.txt": None} and not shelf.read and await shelf.texts() == [DREAMS]
    files = shelf.bot.user.files
    assert files.find("e.csv").read_bytes() == TABLE.data and files.made() == []


async def test_files_are_listed_and_removed_after_a_yes(start):
    bot = start()
    files = bot.user.files
    assert "no documents or tables" in str(await bot.say("/files"))
    os.utime(files.receive("my talk.txt", bytes(3 * 2**20)), (0, 1767211200))  # 20:00 UTC on 31 December
    os.utime(files.receive("e.csv", b"1"), (0, 1770000000))
    files.produce("my talk.txt", bytes(3 * 2**20))
    chart = files.produce("chart.png", b"2")
    listed = str(await bot.say("/files")).splitlines()
    assert listed[:2] == ["e.csv (1 KB, 2026-02-02)", "my talk.txt (3.0 MB, 2026-01-01)"]
    assert "Delete my talk.txt (3.0 MB" in str(await bot.say("/files remove my talk"))
    assert len(files.names()) == 2
    assert str(await bot.say("/yes")) == "Deleted my talk.txt."
    assert (files.names(), files.made()) == (["e.csv"], [chart])
    await bot.say("/files remove e.csv")
    for wrong in ("", "--yes", "--yes .csv", "--yes ../made/chart.png"):
        assert (await bot.say(f"/files remove {wrong}")).failure
    assert (await bot.say("/yes")).failure and files.names() == ["e.csv"]
    await bot.say("/files remove --yes e.csv")
    assert (files.names(), files.made()) == ([], [chart])


async def test_hundreds_of_files_fill_neither_the_prompt_nor_the_list(start, model):
    bot = start()
    files = bot.user.files
    os.utime(files.receive("old budget.csv", b"1"), (0, 0))
    for number in range(150):
        files.receive(f"sent-{number}.csv", b"1")
        files.receive(f"sent-{number}.txt", b"1")
    await bot.say("helper, sum the budget")
    assert model.calls("errand")[0].text.count("sent-") == 16
    with pytest.raises(Problem, match=r"nearest names: old budget\.csv$"):
        files.find("Budget")
    with pytest.raises(Problem) as many:
        files.find("sent")
    assert str(many.value).count("sent-") == 8
    assert "and 251 more" in str(await bot.say("/files"))
    assert str(await bot.say("/files budget")).startswith("old budget.csv (1 KB, 1970-01-01)\n\n")


def test_an_export_holds_what_was_sent(command, tmp_path):
    Files(tmp_path / "home/users/1/files").receive("e.csv", TABLE.data)
    Files(tmp_path / "home/users/2/files").receive("another's.csv", b"1")
    save_book(tmp_path / "home/users/1/books", "Sleep.txt", DREAMS.encode())
    command.run("export", "out")
    sent = tmp_path / "out/sent"
    assert {path.relative_to(sent).as_posix(): path.read_bytes() for path in sent.glob("*/*")} == {
        "files/e.csv": TABLE.data,
        "books/Sleep.txt": DREAMS.encode(),
    }
