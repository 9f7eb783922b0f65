"""/forget gives no false all-clear, names all that goes, and can be repeated after a kill."""

import io
import tarfile
import zipfile

import openpyxl
import pytest
from openpyxl.comments import Comment

from tests.harness import files_holding
from tests.memory.forget.test_copies import NOTHING, daily, holding, restore, send, texts
from tools.library.upload import save_book


@pytest.fixture
def bot(start, monkeypatch):
    monkeypatch.setattr("tools.library.folder.SETTLE_SECONDS", 0)
    return start()


def workbook():
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["rent", 500])
    book.active["A1"].comment = Comment("Owed to Zed", "me")
    book.save(data)
    return data.getvalue()


def vault(name, text):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("2026-03-01.md", "A day.")
        zipped.writestr(name, text)
    return data.getvalue()


def packed(backup):
    with tarfile.open(backup) as tar:
        return " ".join(tar.getnames())


@pytest.mark.parametrize(
    ("caption", "name", "data", "offer"),
    [
        ("/myjournal", "v.zip", vault("People.md", "Zed owes me."), "--file v.zip"),
        ("/myjournal", "v.zip", vault("2026-03-02.md", "---\ndeleted: true\n---\nZed."), "--file v.zip"),
        ("Keep", "x.xlsx", workbook(), "--file x.xlsx"),
        ("", "p.html", "<nav>Account of Zed</nav><main><p>Of ponds and other things.</p></main>", "--book 1"),
        ("", "bad.epub", b"\0 what this holds, nobody can tell", "--book 1"),
    ],
    ids=["undated", "deleted", "comment", "menu", "failed"],
)
async def test_text_that_a_reader_leaves_out_is_found(bot, caption, name, data, offer):
    if name == "bad.epub":  # it is refused now, but an earlier release kept such a file
        save_book(bot.user.library.folders.sent, name, data)
        await bot.say("/books")
    else:
        await send(bot, caption, name, data)
    assert f"/forget {offer}" in str(await bot.say("/forget Zed"))
    assert (NOTHING in str(await bot.say("/forget worksheet"))) == (name != "bad.epub")


async def test_numbers_in_a_file_go_whole_or_stay_as_written(bot):
    table, record = (
        'item,n,amount\nrent,1,%s\ncar,1,"12,500"\nfee,1,0.500\n',
        '{"a": 1.10,\n "big": 12345678901234567890.12, "sum": %s}',
    )
    await send(bot, "Keep", "e.csv", table % 500)
    await send(bot, "Keep", "r.json", record % 500)
    await bot.say("/forget --yes 500")
    assert bot.user.files.find("e.csv").read_text() == table % ""
    assert bot.user.files.find("r.json").read_text() == record % "null"


async def test_our_own_labels_do_not_match(bot):
    await send(bot, "Keep", "e.csv", "item,amount\nrent,500\n")
    await send(bot, "/note The lease", "d.txt", "Rent is due.")
    for word in ("table", "file", "attached", "KB"):
        assert NOTHING in str(await bot.say(f"/forget --yes {word}"))


async def test_a_file_that_goes_with_its_message_is_not_also_offered(bot):
    await send(bot, "", "Zed.csv", "item,amount\nrent,500\n")
    receipt = str(await bot.say("/forget --yes Zed"))
    assert "File Zed.csv" in receipt and "--file" not in receipt and not bot.user.files.names()


async def test_what_was_written_after_the_preview_is_mentioned(bot):
    for text in ("/note Met Zed.", "/forget Zed", "/note Zed again."):
        await bot.say(text)
    assert "after the preview" in str(await bot.say("/yes")) and texts(bot, "journal_entries") == [
        "Zed again."
    ]


@pytest.mark.parametrize("live", [False, True])
async def test_what_only_the_backups_hold_is_named_and_counted(bot, live):
    await send(bot, "Keep", "x.xlsx", workbook())
    await bot.say("/tasks add call Zed")
    backup = daily(bot)
    await bot.say("/files remove x.xlsx --yes")
    with bot.runtime.database.transaction(write=True) as connection:
        connection.exec_driver_sql("DELETE FROM tasks")
    await bot.say("/note Met Zed" if live else "/note Rain")
    for command in ("/forget Zed", "/yes"):
        assert "x.xlsx" in packed(backup)
        reply = str(await bot.say(command))
        assert "File x.xlsx, all of it" in reply and "Task 1" in reply and "files: 1, other items: 1" in reply
    assert "x.xlsx" not in packed(backup)


async def test_only_what_was_forgotten_after_a_backup_is_kept_out_of_it(bot):
    await send(bot, "Keep", "d.txt", "Rent is due.")
    await bot.say("/forget --yes --file d.txt")
    await send(bot, "Keep after all", "d.txt", "Rent is due.")
    backup = daily(bot)
    by_hand = backup.with_name("by-hand")
    by_hand.write_bytes(backup.read_bytes())
    for command in ("/files remove d.txt --yes", "/note Met Zed", "/forget --yes Zed"):
        await bot.say(command)
    await restore(bot, backup)
    assert bot.user.files.names() == ["d.txt"]
    await bot.say("/forget --yes --file d.txt")
    await restore(bot, by_hand)
    assert bot.user.files.names() == []


@pytest.mark.parametrize(
    ("caption", "removal", "rest"),
    [("Keep", "/files remove d.txt", "/forget --file d.txt"), ("", "/books remove 1", "/forget --book 1")],
)
async def test_a_removed_file_or_book_can_be_taken_out_of_the_backups(bot, caption, removal, rest):
    await send(bot, caption, "d.txt", "Of ponds.\n\nThe axolotl never grows up, and lives in one lake.")
    backup = daily(bot)
    assert rest in str(await bot.say(f"{removal} --yes"))
    assert not files_holding(bot.runtime.settings.home, "axolotl") and holding(backup, "axolotl")
    assert "d.txt" in str(await bot.say(rest))
    await bot.say("/yes")
    assert not holding(backup, "axolotl") and (await bot.say(rest)).failure


@pytest.mark.parametrize("backed_up", [False, True])
@pytest.mark.parametrize(
    "step",
    [
        "assistant.backups.forget_files.delete",
        "memory.forget.erase.erase",
        "memory.sql.database.Database.scrub",
        "assistant.commands.forget.ForgetItems.counts",
    ],
)
async def test_a_repeat_finishes_a_forget_that_was_stopped_midway(bot, monkeypatch, step, backed_up):
    await send(bot, "The axolotl costs this", "e.csv", "item,amount\nbloodworms,500\n")
    await bot.say("/note The axolotl is ill")
    backups = [daily(bot)] if backed_up else []
    with monkeypatch.context() as patched:
        patched.setattr(step, lambda *_: 1 / 0)
        assert (await bot.say("/forget --yes --whole axolotl")).failure
    await bot.say("/forget --yes --whole axolotl")
    assert not files_holding(bot.runtime.settings.home, "axolotl", "bloodworms")
    assert not any(holding(backup, word) for backup in backups for word in ("axolotl", "bloodworms"))
