"""/forget reaches every copy that Zapiski made, and says where the text is when it cannot."""

import asyncio
import json
import subprocess
import sys
import tarfile

import openpyxl
import pytest

import assistant.backups.restore
from assistant.backups import automatic, create
from assistant.user.incoming import Attachment
from core.events import SILENT
from memory.accounts.users import link_accounts
from tests.harness import files_holding
from tests.tools.library.builders import write_pdf

NOTHING = "Nothing that I have stored"


@pytest.fixture
def bot(start, monkeypatch):
    monkeypatch.setattr("tools.library.folder.SETTLE_SECONDS", 0)
    return start()


async def send(bot, caption, name, data, user=1):
    data = data.encode() if isinstance(data, str) else data
    return await bot.say(caption, user, attachments=(Attachment("document", name, data),))


def daily(bot):
    return automatic.keep(bot.runtime.settings, bot.runtime.database, "daily")


def holding(backup, text):
    with tarfile.open(backup) as tar:
        return [member.name for member in tar if text.encode() in tar.extractfile(member).read()]


async def restore(bot, backup):
    await asyncio.to_thread(
        assistant.backups.restore.restore, bot.runtime.settings, backup, lambda: True, SILENT
    )


def texts(bot, table):
    return [text for (text,) in bot.rows(f"SELECT text FROM {table} ORDER BY id")]


@pytest.mark.parametrize(
    ("name", "data", "left"),
    [
        ("d.txt", "Rent is due. Женя has the key.\nEnd.".encode("cp1251"), "Rent is due.\nEnd."),
        ("e.csv", 'кому;сумма\r\nЖене;5,5\r\n\r\n"Дом; дача";7\r\n', 'кому;сумма\n;5,5\n\n"Дом; дача";7\n'),
        ("r.json", json.dumps([{"to": "Женя", "sum": 5}]), '[{"to": "", "sum": 5}]'),
    ],
)
async def test_a_sent_text_or_table_loses_only_what_matches(bot, name, data, left):
    await send(bot, "Keep this", name, data)
    assert name in str(await bot.say("/forget Женя"))
    assert name in str(await bot.say("/yes"))
    assert bot.user.files.find(name).read_text() == left


@pytest.mark.parametrize("name", ["lease.pdf", "sums.xlsx", "axolotl.txt"])
async def test_a_file_that_can_only_go_whole_is_named_and_offered(bot, tmp_path, name):
    path, home = tmp_path / name, bot.runtime.settings.home
    if name.endswith(".pdf"):
        write_pdf(path, ["The tenant keeps an axolotl in the kitchen, and pays for the water."])
    elif name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        book.create_sheet("Pets").append(["axolotl", 5])
        book.save(path)
    else:
        path.write_text("Only its name tells.")
    await send(bot, "Keep this", name, path.read_bytes())
    backup = daily(bot)
    reply = str(await bot.say("/forget axolotl"))
    assert f"/forget --file {name}" in reply and NOTHING not in reply and bot.user.files.names() == [name]
    await bot.say(f"/forget --file {name}")
    await bot.say("/yes")
    with tarfile.open(backup) as tar:
        assert not list(home.rglob(name)) and not [each for each in tar.getnames() if each.endswith(name)]


async def test_a_sent_book_is_offered_and_then_leaves_the_backups_too(bot, tmp_path):
    await send(bot, "", "ponds.txt", "Of ponds.\n\nThe axolotl never grows up, and lives in one lake.")
    await send(bot, "", "bees.txt", "Of bees.\n\nBees dance to tell each other where the flowers are.")
    backup, manual = daily(bot), tmp_path / "manual.tar.gz"
    create.make(bot.runtime.settings, bot.runtime.database, manual)
    reply = str(await bot.say("/forget --yes axolotl"))
    assert "/forget --book 1" in reply and "--book 2" not in reply and holding(backup, "axolotl")
    await bot.say("/forget --yes --book 1")
    assert not holding(backup, "axolotl") and len(holding(backup, "Bees dance")) == 2
    await restore(bot, manual)
    assert not files_holding(bot.runtime.settings.home, "axolotl") and "bees.txt" in str(
        await bot.say("/books")
    )


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("diary.csv", "date,text,mood\n2026-03-01,Long walk. Met Zed.,7\n2026-03-02,Rain.,5\n"),
        ("diary.md", "# 2026-03-01\nLong walk. Met Zed.\n\n# 2026-03-02\nRain.\n"),
    ],
)
async def test_the_stored_copy_of_a_journal_loses_the_sentence(bot, name, data):
    await send(bot, "/myjournal", name, data)
    await bot.say("/forget --yes Zed")
    assert not files_holding(bot.runtime.settings.home, "Zed")
    found = str(await bot.say("/search walk"))
    assert "2026-03-01" in found and "Long walk." in found and ": 2" in str(await bot.say("/myjournal"))


async def test_a_journals_outline_goes_with_it(bot, monkeypatch):
    monkeypatch.setattr("tools.journal.formats.detection.LARGE_BYTES", 0)
    await send(bot, "/myjournal", "diary.csv", "date,text\n2026-03-01,Rain\n")
    [outline] = (bot.runtime.settings.home / "outlines").iterdir()
    await bot.say("/forget --yes --file diary.csv")
    assert not outline.exists()


async def test_a_journal_is_not_cut_where_that_would_misdate_an_entry(bot):
    data = "[2026-03-01 09:00] Rain.\n\n[2026-03-02 09:00] Met Zed. Long walk.\n"
    await send(bot, "/myjournal", "diary.txt", data)
    assert "/forget --file diary.txt" in str(await bot.say("/forget --yes Zed"))
    assert next(bot.runtime.settings.home.rglob("diary.txt")).read_text() == data


async def test_the_users_own_files_are_named_and_left_alone(start, tmp_path, monkeypatch):
    monkeypatch.setattr("tools.library.folder.SETTLE_SECONDS", 0)
    (tmp_path / "diary.csv").write_text("date,text\n2026-03-01,Fed the axolotl\n")
    (tmp_path / "books/ponds.txt").write_text("The axolotl never grows up, and lives in one lake.")
    bot = start(ZAPISKI_JOURNAL=str(tmp_path / "diary.csv"))
    await bot.say("/books")
    reply = str(await bot.say("/forget --yes axolotl"))
    assert "2026-03-01" in reply and str(tmp_path / "books/ponds.txt") in reply and NOTHING not in reply
    assert sorted(files_holding(tmp_path, "axolotl"))[:2] == ["diary.csv", "ponds.txt"]


async def test_the_automatic_backups_lose_it_and_restore_the_rest(bot):
    guest = link_accounts(bot.runtime.database, "telegram", ["1", "2"])["2"]
    for text in ("I like rowing. The axolotl is ill.", "/note Walk. Fed the axolotl.", "/tasks add buy oars"):
        await bot.say(text)
    await bot.say("/note A guest’s salamander", guest)
    await send(bot, "Keep this", "d.txt", "Rent is due. No axolotl allowed.")
    backups = [daily(bot), daily(bot)]
    await bot.say("/tasks add buy an axolotl")
    with bot.runtime.database.transaction(write=True) as connection:
        connection.exec_driver_sql("DELETE FROM tasks WHERE id = 1")
    await bot.say("/forget --yes salamander")
    assert "automatic backups (2)" in str(await bot.say("/forget --yes axolotl"))
    assert [holding(backup, "axolotl") for backup in backups] == [[], []]
    bot.user.files.find("d.txt").unlink()
    await restore(bot, backups[0])
    assert texts(bot, "messages")[0] == "I like rowing." and texts(bot, "tasks") == ["buy oars"]
    assert texts(bot, "journal_entries") == ["Walk.", "A guest’s salamander"]
    assert bot.user.files.find("d.txt").read_text().strip() == "Rent is due."


async def test_what_only_a_backup_holds_is_found(bot):
    await send(bot, "Keep this", "d.txt", "No axolotl allowed.")
    backup = daily(bot)
    bot.user.files.find("d.txt").unlink()
    assert "Only the automatic backups" in str(await bot.say("/forget axolotl")) and holding(
        backup, "axolotl"
    )
    await bot.say("/yes")
    assert not holding(backup, "axolotl") and NOTHING in str(await bot.say("/forget axolotl"))


async def test_a_message_forgotten_by_number_leaves_the_backups(bot):
    await bot.say("The axolotl is ill")
    backup = daily(bot)
    await bot.say("/forget --yes #1")
    assert not holding(backup, "axolotl")


async def test_a_backup_that_cannot_be_cleaned_is_named(bot):
    await bot.say("/note The axolotl")
    backup = daily(bot)
    backup.write_bytes(backup.read_bytes()[:-20])
    assert backup.name in str(await bot.say("/forget --yes axolotl")) and texts(bot, "journal_entries") == []


async def test_a_backup_made_by_hand_does_not_bring_a_sentence_back(bot, tmp_path, model):
    model.facts = json.dumps({"facts": [{"message": 1, "quote": "I like rowing", "text": "Likes rowing"}]})
    await bot.say("I like rowing with the axolotl")
    model.facts = '{"facts": []}'
    await bot.say("/note Walk. Fed the axolotl. Met Zed.")
    await send(bot, "Keep this", "d.txt", "Rent is due. No axolotl allowed.")
    await bot.say("/forget --yes Zed")
    create.make(bot.runtime.settings, bot.runtime.database, tmp_path / "manual")
    await bot.say("/forget --yes axolotl")
    await restore(bot, tmp_path / "manual")
    assert not files_holding(bot.runtime.settings.home, "axolotl")
    assert texts(bot, "journal_entries") == ["Walk."] and texts(bot, "facts") == ["Likes rowing"]


@pytest.mark.parametrize("then", ["forget", "start"])
async def test_what_a_killed_backup_left_is_cleared(bot, start, environment, tmp_path, then):
    await bot.say("/note the axolotl")
    script = f"""
import os, pathlib
from assistant import settings
from assistant.backups import automatic, create
where = settings.load({environment!r})
os.fsync = lambda _: os.kill(os.getpid(), 9)
create.make(where, automatic.open_database(where), pathlib.Path({str(tmp_path / "b.tar.gz")!r}))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert len(list(tmp_path.rglob(".backup-*"))) == 2
    if then == "forget":
        await bot.say("/forget --yes axolotl")
    else:
        start()
    assert not list(tmp_path.rglob(".backup-*"))


async def test_a_chart_with_the_word_on_it_goes(bot):
    from tools import charts

    for name, label in (("a.png", "Axolotl"), ("b.png", "Rent")):
        chart = charts.Chart("Spending", [charts.Series("sum", [label], [5], "bars")])
        bot.user.files.produce(name, charts.png([chart], "en"))
    bot.user.files.produce("c.html", b"<style>axolotl{}</style><p>Rent</p>")
    bot.user.files.produce("d.html", b"<meta charset=utf-8><td>The axolotl</td>")
    await bot.say("/forget --yes axolotl")
    assert sorted(path.name for path in bot.runtime.settings.home.glob("users/1/files/made/*")) == [
        "b.png",
        "c.html",
    ]
