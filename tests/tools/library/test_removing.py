"""Books that were sent, and taking books out of the library."""

import asyncio
import os
import shutil

import pytest

from assistant.user.incoming import Attachment
from memory.accounts.users import add_user
from memory.search.pieces import Query
from tests.harness import files_holding
from tests.tools.library.shelf import DREAMS, MARKETS, ROULETTE, Shelf, chapters
from tools.library import sync

SLEEP = Attachment("document", "Sleep.txt", DREAMS.encode())


@pytest.fixture
def shelf(start, monkeypatch):
    return Shelf(start(), monkeypatch)


async def said(shelf, text, **details):
    return (await shelf.bot.say(text, **details)).remarks


async def test_a_sent_book_lives_in_the_data_folder_beside_an_own_one_of_its_name(shelf, tmp_path):
    shelf.put("Sleep.txt", MARKETS)
    await shelf.sync()
    await shelf.bot.say("", attachments=(SLEEP,))
    assert (tmp_path / "home/users/1/books/Sleep.txt").read_text() == DREAMS
    assert [path.read_text() for path in shelf.folder.iterdir()] == [MARKETS]
    assert sorted(await shelf.texts()) == [DREAMS, MARKETS]
    assert await said(shelf, "/books") == "1. Sleep (Sleep.txt)\n2. Sleep (Sleep.txt)"


async def test_a_missing_own_folder_keeps_its_books_and_does_not_stop_sent_ones(shelf):
    shelf.put("Hope.txt", MARKETS)
    await shelf.sync()
    shutil.rmtree(shelf.folder)
    assert "now in your library" in await said(shelf, "", attachments=(SLEEP,))
    listed = await said(shelf, "/books")
    assert "ZAPISKI_BOOKS" in listed and listed.endswith("1. Hope (Hope.txt)\n2. Sleep (Sleep.txt)")
    assert sorted(await shelf.texts()) == [DREAMS, MARKETS] and not shelf.folder.exists()


@pytest.mark.parametrize("user", [1, 2])
async def test_a_sent_book_is_deleted_after_a_yes(shelf, tmp_path, user):
    with shelf.bot.runtime.database.transaction(write=True) as connection:
        add_user(connection)
    file = tmp_path / f"home/users/{user}/books/Sleep.txt"
    await shelf.bot.say("", user=user, attachments=(SLEEP,))
    assert "no book 1" in await said(shelf, "/books remove --yes 1", user=3 - user)
    assert "1. Sleep: the file will be deleted" in await said(shelf, "/books remove 1", user=user)
    await shelf.bot.say("/no", user=user)
    assert file.exists()
    await shelf.bot.say("/books remove 1", user=user)
    assert "1. Sleep: the file is deleted" in await said(shelf, "/yes", user=user)
    assert not file.exists() and shelf.bot.rows("SELECT id FROM books UNION SELECT id FROM passages") == []


async def test_an_own_book_keeps_its_file_and_stays_out_until_it_is_restored(shelf, tmp_path):
    shelf.put("Somnolence.txt", DREAMS)
    await shelf.sync()
    reply = await said(shelf, "/books remove 1 --yes")
    assert str(shelf.folder / "Somnolence.txt") in reply and "/books restore 1" in reply
    assert (shelf.folder / "Somnolence.txt").read_text() == DREAMS
    assert await shelf.library.index.search("passage", Query("anything", 5)) == []
    assert shelf.bot.rows("SELECT id FROM wordings") == []
    await asyncio.to_thread(shelf.bot.runtime.database.scrub)
    assert files_holding(tmp_path / "home", "Somnolence", "sleeper") == []
    assert await shelf.sync() == {} and not shelf.read and await shelf.library.unlisted() == []
    assert await said(shelf, "/books") == "1. Somnolence.txt: removed; /books restore 1 brings it back"
    assert await said(shelf, "/books restore 1") == "2. Somnolence (Somnolence.txt)"
    assert await shelf.texts() == [DREAMS]


async def test_neither_a_copy_nor_a_new_name_brings_a_removed_book_back_but_new_text_does(shelf):
    shelf.put("a.txt", ROULETTE * 3)
    await shelf.sync()
    shelf.put("copy.txt", ROULETTE * 3)
    await shelf.sync()
    assert str(shelf.folder / "copy.txt") in await said(shelf, "/books remove 1")
    await shelf.bot.say("/yes")
    os.utime(shelf.folder / "copy.txt")
    shelf.move("a.txt", "sub/b.txt")
    shelf.put("old.txt", ROULETTE * 3, "cp1251")
    assert await shelf.sync() == {} and await shelf.texts() == []
    assert (await said(shelf, "/books")).count("removed") == 3
    shelf.put("old.txt", DREAMS)
    assert await shelf.sync() == {"old.txt": None}
    await shelf.bot.say("/books restore 1")
    assert sorted(await shelf.texts()) == [DREAMS, ROULETTE * 3] and await shelf.library.excluded() == {}


async def test_a_removed_book_that_is_sent_again_is_taken_in(shelf):
    shelf.put("a.txt", DREAMS)
    await shelf.sync()
    await shelf.bot.say("/books remove 1 --yes")
    assert await shelf.texts() == []
    await shelf.bot.say("", attachments=(SLEEP,))
    assert await shelf.texts() == [DREAMS]


async def test_a_failed_file_or_a_copy_goes_alone(shelf):
    for name, text in (("a.txt", DREAMS), ("copy.txt", DREAMS), ("bad.pdf", "%PDF-1.4 cut")):
        shelf.put(name, text)
        await shelf.sync()
    await shelf.bot.say("/books remove 2 --yes")
    await shelf.bot.say("/books remove 3 --yes")
    os.utime(shelf.folder / "copy.txt")
    shelf.put("a.txt", DREAMS, "utf-16")
    await shelf.bot.say("/books retry")
    assert await shelf.sync() == {"a.txt": None} and len(list(shelf.folder.iterdir())) == 3


async def test_a_file_behind_a_link_in_a_guests_folder_is_never_deleted(shelf):
    with shelf.bot.runtime.database.transaction(write=True) as connection:
        add_user(connection)
    shelf.put("a.txt", DREAMS)
    (shelf.bot.runtime.user(2).library.folder / "shared").symlink_to(shelf.folder)
    await shelf.bot.say("/books", user=2)
    reply = await said(shelf, "/books remove 1 --yes", user=2)
    assert "1. a: the file stays" in reply and str(shelf.folder.parent) not in reply
    assert (shelf.folder / "a.txt").exists() and shelf.bot.rows("SELECT id FROM passages") == []


async def test_a_book_removed_while_it_is_being_read_leaves_nothing(shelf, monkeypatch):
    read = sync.read_isolated

    async def overtaken(path, progress, child):
        await shelf.library.remove(1)
        return await read(path, progress)

    monkeypatch.setattr(sync, "read_isolated", overtaken)
    shelf.put("a.txt", DREAMS)
    assert await shelf.sync() == {} and shelf.bot.rows("SELECT id FROM passages") == []


async def test_a_wrong_number_removes_nothing_and_withdraws_the_earlier_question(shelf):
    await shelf.bot.say("", attachments=(SLEEP,))
    assert (await shelf.bot.say("/books remove 1")).choices
    for wrong in ("remove", "remove Sleep", "remove 1 2", "remove 7", "restore 1", "restore x", "delete 1"):
        assert "/books" in (await shelf.bot.say(f"/books {wrong}")).failure
    assert (await shelf.bot.say("/yes")).failure and await shelf.texts() == [DREAMS]


async def test_the_books_that_hold_a_text_are_found_with_their_copies(shelf):
    texts = {"a.txt": DREAMS, "copy.txt": DREAMS, "sleeper.pdf": "cut", "c.txt": MARKETS}
    for name, text in (texts | {"d.md": chapters({"One": "Rain.", "The sleeper": "Snow."})}).items():
        shelf.put(name, text)
    await shelf.sync()
    found = await shelf.library.holding(lambda text: "sleeper" in text)
    assert sorted(book.path for book in found) == ["a.txt", "copy.txt", "d.md", "sleeper.pdf"]
