import tempfile

import pytest

from assistant.turn import attachments
from assistant.user.incoming import Attachment
from core.errors import Problem
from memory.accounts.users import add_user
from memory.archive.messages import attached
from tests.harness import files_holding, using
from tests.tools.library.builders import write_pdf, write_zip
from tools.files import Files

SENT_BOOKS = "home/users/1/books"
SECRET = "The deposit is returned within forty days of leaving the flat."
FILLER = "\n\n".join(f"Clause {n}. The tenant keeps room number {n} clean and aired." for n in range(500))
LEASE = Attachment("document", "lease.txt", f"{FILLER}\n\n{SECRET}\n\n{FILLER}".encode())
TALE = Attachment("document", "Сказка.txt", "Жил-был старый маяк на краю земли.".encode("cp1251"))


def asking_the_helper(model, tool, **arguments):
    model.main = using("ask_helper", task="See to the file")
    model.errand = using(tool, then=lambda results: "Done.", **arguments)


async def test_a_book_without_a_caption_joins_the_senders_own_library(start, model, tmp_path):
    bot = start()
    with bot.runtime.database.transaction(write=True) as connection:
        assert add_user(connection) == 2
    reply = await bot.say("", user=2, attachments=(TALE,))
    assert "Сказка.txt is now in your library" in str(reply) and not reply.failure
    assert (bot.runtime.user(2).library.folder / "Сказка.txt").read_bytes() == TALE.data
    assert list((tmp_path / "books").iterdir()) == []
    assert "маяк" in str(bot.rows("SELECT text FROM passages WHERE user_id = 2"))
    assert model.server.calls == [] and bot.rows("SELECT id FROM messages") == []
    assert "already in your library" in str(await bot.say("", user=2, attachments=(TALE,)))


async def test_a_forwarded_ebook_joins_the_library_despite_its_blurb(start, model, tmp_path):
    bot = start()
    bot.user.library_sync.start = lambda: None
    novel = "<FictionBook><body><section><p>The lamp was lit.</p></section></body></FictionBook>"
    write_zip(tmp_path / "novel.zip", {"novel.fb2": novel})
    book = Attachment("document", "Маяк.fb2 (1).zip", (tmp_path / "novel.zip").read_bytes())
    await bot.say("A novel, 1961", forwarded_from="A channel", attachments=(book, TALE))
    assert [path.name for path in (tmp_path / SENT_BOOKS).iterdir()] == ["Маяк (1).fb2.zip"]
    assert bot.user.files.names() == ["Сказка.txt"]


async def test_a_books_folder_that_is_gone_is_not_made_anew(start, model, tmp_path):
    bot = start()
    (tmp_path / "books").rmdir()
    await bot.say("", attachments=(TALE,))
    assert (tmp_path / SENT_BOOKS / "Сказка.txt").read_bytes() == TALE.data
    assert not (tmp_path / "books").exists()


async def test_a_document_is_read_by_the_helper_and_stays_out_of_the_main_context(start, model, tmp_path):
    asking_the_helper(model, "read_document", name="lease.txt")
    bot = start()
    reply = await bot.say("Summarise this", attachments=(LEASE,))
    assert "Notes on a part." in reply.answer
    assert any(SECRET in call.text for call in model.calls("read"))
    assert f"[Attached file: lease.txt, {len(LEASE.data) / 1024:.0f} KB]" in model.last.text
    assert not any("Clause" in call.text for call in model.calls())
    assert (await bot.memory.archive.latest("user")).own_words == "Summarise this"
    assert ("outside",) in bot.rows("SELECT origin FROM messages WHERE role = 'tool'")
    assert not (tmp_path / SENT_BOOKS).exists()


async def test_a_dear_reading_waits_for_a_yes(start, model):
    asking_the_helper(model, "read_document", name="lease.txt")
    bot = start(ZAPISKI_CONFIRM_ABOVE="0.0001")
    await bot.say("Summarise this", attachments=(LEASE,))
    assert model.calls("read") == []
    assert "Notes on a part." in (await bot.say("/yes")).answer


async def test_a_search_gives_the_passage_with_its_page_and_reads_nothing_else(start, model, tmp_path):
    write_pdf(tmp_path / "lease.pdf", ["The tenant keeps the flat clean.", SECRET])
    asking_the_helper(model, "read_document", name="lease.pdf", find="deposit")
    reply = await start().say("When?", attachments=(attachments.from_path(tmp_path / "lease.pdf"),))
    assert f"[lease.pdf, p. 2]\n{SECRET}" in reply.answer and "clean" not in reply.answer
    assert model.calls("read") == []


async def test_a_document_can_join_the_library_afterwards(start, model, tmp_path):
    bot = start()
    assert "add it to my library" in str(await bot.say("What is this?", attachments=(TALE,)))
    asking_the_helper(model, "add_to_library", name="Сказка.txt")
    await bot.say("Summarise it")
    await bot.say("Add it to your library", forwarded_from="A channel")
    assert not (tmp_path / SENT_BOOKS).exists()
    await bot.say("Add it to my library")
    assert (tmp_path / SENT_BOOKS / "Сказка.txt").read_bytes() == TALE.data
    assert "маяк" in str(bot.rows("SELECT text FROM passages"))


async def test_a_table_waits_for_the_helper_even_without_a_caption(start, model):
    bot = start()
    await bot.say("", attachments=(Attachment("document", "../[trades].CSV", b"day,profit\n1,777\n"),))
    assert bot.user.files.names() == ["__trades_.CSV"]
    assert "[Attached table: __trades_.CSV, 1 KB]" in model.last.text and "777" not in model.last.text


async def test_a_bad_file_loses_neither_the_caption_nor_the_others(start, model):
    bot = start()
    bad = Attachment("document", "slides.key", b"..."), Attachment("document", "blank.txt", b"")
    reply = await bot.say("Compare these", attachments=(*bad, TALE))
    assert reply.answer == "OK" and bot.user.files.names() == ["Сказка.txt"]
    assert "slides.key: I cannot read this format" in str(reply)
    assert "blank.txt: The file is empty." in str(reply)
    assert "Compare these" in model.last.text and "slides.key, which could not be read" in model.last.text
    assert ".epub" in (await bot.say("", attachments=bad[:1])).failure
    await bot.say("", attachments=bad, attached=(attached("message forwarded from Anna", "See you at six"),))
    assert "See you at six" in model.last.text


async def test_a_private_chat_leaves_nothing_on_disk(start, model, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    model.read = "The deposit comes back in forty days."
    bot = start()
    await bot.say("/private on")
    await bot.say("When do I get the deposit?", attachments=(LEASE,))
    assert "forty days" in model.last.text and "Clause" not in model.last.text
    assert "adds nothing to the library" in (await bot.say("", attachments=(LEASE,))).failure
    table = Attachment("document", "lease.csv", LEASE.data)
    assert "saves nothing" in (await bot.say("", attachments=(table,))).failure
    assert files_holding(tmp_path, "deposit", "Clause 7", "lease.txt") == []
    assert list(tmp_path.rglob("lease*")) == []


@pytest.mark.parametrize(
    ("name", "kind"), [("a.OGG", "voice"), ("a.jpeg", "photo"), ("a.pdf", "document"), ("a.mp3", "document")]
)
def test_a_path_tells_its_kind(tmp_path, name, kind):
    (tmp_path / name).write_bytes(b"data")
    assert attachments.from_path(tmp_path / name) == Attachment(kind, name, b"data")


def test_a_path_that_is_missing_or_too_big_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(attachments, "FILE_MB", 1)
    with pytest.raises(Problem, match="No such file"):
        attachments.from_path(tmp_path / "big.txt")
    (tmp_path / "big.txt").write_bytes(bytes(2**20 + 1))
    with pytest.raises(Problem, match=r"big\.txt: .* 1 MB"):
        attachments.from_path(tmp_path / "big.txt")


def test_a_file_is_found_as_a_model_names_it(tmp_path):
    files = Files(tmp_path)
    path = files.receive("Маи\u0306.csv", b"1")
    assert files.find("Май.csv") == files.find("май") == path


async def test_a_private_chat_stores_no_chart(start, model):
    bot = start()
    bot.user.files.receive("t.csv", b"day,profit\n1,777\n")
    await bot.say("/private on")
    asking_the_helper(model, "list_plans")
    await bot.say("Draw it")
    offered = str(model.calls("errand")[0].body["tools"])
    assert "query_table" in offered and "draw_chart" not in offered and "build_dashboard" not in offered
