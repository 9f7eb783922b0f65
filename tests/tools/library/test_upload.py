"""A book that is sent is read before it is kept, and before it replaces another."""

import pytest

from assistant.user.incoming import Attachment
from core.errors import OcrMissing
from memory.accounts.users import add_user
from tests.tools.library.shelf import DREAMS, MARKETS, ROULETTE, Shelf
from tools.library import upload
from tools.library.formats import limits

REFUSED = {
    "cut.pdf": (b"%PDF-1.4 cut", "damaged"),
    "blank.txt": (b"", "empty"),
    "bought.azw": (b"\xeaDRMION" + bytes(100), "DRM"),
    "again.txt": (DREAMS.encode(), "already in your library, as Sleep.txt"),
    "wide.txt": (DREAMS.encode("utf-16"), "already in your library, as Sleep.txt"),
    "huge.txt": (bytes(2**20 + 1), "limit of 1 MB"),
}
NO_BOOKS = ("photo.jpg", "costs.xlsx", "costs.csv", "voice.ogg", "talk.mp3", "setup.exe")


def file(name, content):
    return Attachment("document", name, content.encode() if isinstance(content, str) else content)


@pytest.fixture
async def shelf(start, model, monkeypatch):
    """With one book, which was sent. No test may call a model."""
    monkeypatch.setattr(limits, "FILE_MB", 1)
    shelf = Shelf(start(), monkeypatch)
    await shelf.bot.say("", attachments=(file("Sleep.txt", DREAMS),))
    yield shelf
    assert model.server.calls == []


def kept(shelf):
    return {path.name: path.read_text() for path in shelf.library.folders.sent.iterdir()}


@pytest.mark.parametrize("caption", ["", "/books add"])
async def test_each_file_of_a_batch_gets_its_own_verdict(shelf, caption):
    files = [file(name, data) for name, (data, _) in REFUSED.items()]
    reply = await shelf.bot.say(
        caption, attachments=(*files, file("Hope.txt", MARKETS), file("Twin.txt", MARKETS))
    )
    verdicts = dict(line.split(": ", 1) for line in reply.failure.splitlines())
    assert "as Hope.txt" in verdicts.pop("Twin.txt") and verdicts.keys() == REFUSED.keys()
    assert all(reason in verdicts[name] for name, (_, reason) in REFUSED.items())
    assert [notice.partition(". ")[0] for notice in reply.notices] == ["Hope.txt is now in your library"]
    assert kept(shelf) == {"Sleep.txt": DREAMS, "Hope.txt": MARKETS}
    assert shelf.read.count("Hope.txt") == 1 and await shelf.sync() == {"Sleep.txt": None, "Hope.txt": None}


async def test_what_is_no_book_is_refused_unread(shelf):
    files = (*(file(name, "a,b\n1,2") for name in NO_BOOKS), file("note.txt", "Buy milk"))
    reply = await shelf.bot.say("/books add", attachments=files)
    assert [line.partition(":")[0] for line in reply.failure.splitlines()] == [*NO_BOOKS, "note.txt"]
    assert reply.failure.count("not a book") == len(files) and not reply.notices
    assert kept(shelf) == {"Sleep.txt": DREAMS} and shelf.bot.user.files.names() == []
    assert "Attach" in (await shelf.bot.say("/books add")).failure
    assert "neither read nor kept" in str(await shelf.bot.say("/books", attachments=files[:1]))
    await shelf.bot.say("/private on")
    assert "private" in (await shelf.bot.say("/books add", attachments=(file("H.txt", MARKETS),))).failure


async def test_the_blurb_of_a_refused_forward_is_not_answered(shelf):
    reply = await shelf.bot.say("A novel", forwarded_from="A channel", attachments=(file("a.epub", "cut"),))
    assert "damaged" in reply.failure and shelf.bot.rows("SELECT id FROM messages") == []


async def test_a_file_with_the_name_of_a_book_is_kept_beside_it(shelf):
    reply = await shelf.bot.say("/books add", attachments=(file("Sleep.txt", MARKETS),))
    assert "kept both" in str(reply) and "/books remove 1" in str(reply)
    assert kept(shelf) == {"Sleep.txt": DREAMS, "Sleep (2).txt": MARKETS}


async def test_a_refused_replacement_loses_nothing(shelf):
    await shelf.bot.say("", attachments=(file("Hope.txt", MARKETS),))
    for content in ("", bytes(range(9)) * 9, DREAMS, MARKETS):
        reply = await shelf.bot.say("/books replace 1", attachments=(file("Sleep.txt", content),))
        assert "“Sleep” stays as it was" in reply.failure and not reply.notices
    new = file("New.txt", ROULETTE)
    for command, files in (("1", ()), ("1", (new, new)), ("9", (new,)), ("x", (new,))):
        assert (await shelf.bot.say(f"/books replace {command}", attachments=files)).failure
    assert kept(shelf) == {"Sleep.txt": DREAMS, "Hope.txt": MARKETS}
    assert sorted(await shelf.texts()) == [DREAMS, MARKETS]


@pytest.mark.parametrize(
    ("name", "text", "is_gone"),
    [("Sleep.txt", ROULETTE, False), ("Sleep.md", f"{DREAMS}\n", False), ("Sleep.txt", ROULETTE, True)],
    ids=["another text", "another format", "the old file is gone"],
)
async def test_a_book_is_replaced(shelf, name, text, is_gone):
    if is_gone:
        (shelf.library.folders.sent / "Sleep.txt").unlink()
    assert not (await shelf.bot.say("/books replace 1", attachments=(file(name, text),))).failure
    assert list((await shelf.sync()).values()) == [None]
    assert list(kept(shelf).values()) == [text] and await shelf.texts() == [text.strip()]


async def test_replacing_leaves_ones_own_file_and_other_users_books_alone(shelf):
    with shelf.bot.runtime.database.transaction(write=True) as connection:
        add_user(connection)
    shelf.put("Hope.pdf", "cut")
    await shelf.sync()
    new = (file("Hope.txt", MARKETS),)
    assert "no book 2" in (await shelf.bot.say("/books replace 2", user=2, attachments=new)).failure
    assert "your file stays" in str(await shelf.bot.say("/books replace 2", attachments=new))
    assert await shelf.sync() == {"Sleep.txt": None, "Hope.txt": None}
    assert (shelf.folder / "Hope.pdf").read_text() == "cut"


async def test_a_scan_waits_its_turn_unless_it_replaces_a_book(shelf, monkeypatch):
    async def scan(path, progress):
        progress(1, 300)
        raise OcrMissing("book_scan")

    monkeypatch.setattr(upload, "read_isolated", scan)
    monkeypatch.setattr(shelf.bot.user.library_sync, "start", lambda: None)
    files = (file("Scan.pdf", "pictures"),)
    assert "Tesseract" in (await shelf.bot.say("/books replace 1", attachments=files)).failure
    assert kept(shelf) == {"Sleep.txt": DREAMS}
    assert "is a scan" in str(await shelf.bot.say("/books add", attachments=files))
    assert (await shelf.library.catalogue.book(2)).unread
    await shelf.bot.say("/books remove 2 --yes")
    assert kept(shelf) == {"Sleep.txt": DREAMS}
