"""Replacing a connected file, and a source that cannot be read."""

import shutil
from datetime import timedelta

import pytest

from assistant.user.incoming import Attachment
from core import clock
from core.periods import ALL_TIME
from tests.harness import files_holding, using
from tests.helper.test_every import picking
from tools.journal.estimates import EstimatedField


def send(bot, text, name="diary.csv", command="/myjournal"):
    data = f"date,text\n2026-03-01,{text}\n".encode()
    return bot.say(command, attachments=(Attachment("document", name, data),))


async def connected(bot):
    return [entry.text for entry in (await bot.user.journal.read(ALL_TIME)).entries]


@pytest.mark.parametrize("name", ["diary.csv", "other.csv"])
async def test_a_second_file_waits_for_a_yes_even_over_a_restart_and_can_be_undone(start, tmp_path, name):
    bot = start()
    assert not (await send(bot, "Heron")).choices and not (await send(bot, "Heron")).choices
    assert "Replace it?" in str(await send(bot, "Walrus", name)) and await connected(bot) == ["Heron"]
    await bot.say("no")
    assert await connected(bot) == ["Heron"] and not files_holding(tmp_path, "Walrus")
    assert (await bot.say("/myjournal undo")).failure

    await send(bot, "Walrus", name)
    await bot.stop()
    bot = start()
    [undo] = (await bot.say("/yes")).choices
    for text in ("Walrus", "Heron", "Walrus"):
        assert await connected(bot) == [text]
        await bot.say(undo.command)
    await send(bot, "Quokka", name, "/myjournal --yes")
    assert await connected(bot) == ["Quokka"] and not files_holding(tmp_path, "Walrus")
    await bot.say("/myjournal off")
    assert not files_holding(tmp_path, "Heron", "Quokka")


async def test_a_yes_is_for_the_file_that_it_was_asked_about(start, tmp_path, time_machine):
    bot = start()
    await send(bot, "Heron")
    first = (await send(bot, "Walrus")).choices[0]
    await bot.say(
        "/myjournal",
        attachments=(Attachment("document", "diary.csv", b"date,text\n2026-03-01,Quokka"),),
        topic=5,
    )
    assert "send the file again" in (await bot.say(first.command)).failure
    time_machine((clock.now() + timedelta(hours=2)).isoformat())
    assert await connected(bot) == ["Heron"] and not files_holding(tmp_path, "Walrus", "Quokka")


@pytest.mark.parametrize("name", ["diary.csv", "other.csv"])
async def test_an_undo_that_is_cut_short_loses_neither_file(start, monkeypatch, time_machine, name):
    def cut_short(source, copy):
        copy.write_bytes(source.read_bytes()[:5])
        raise OSError("No space left")

    bot = start()
    await send(bot, "Heron")
    await send(bot, "Walrus", name, "/myjournal --yes")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copy2", cut_short)
        assert (await bot.say("/myjournal undo")).failure
    time_machine((clock.now() + timedelta(hours=2)).isoformat())
    for text in ("Walrus", "Heron", "Walrus"):
        assert await connected(bot) == [text]
        assert not (await bot.say("/myjournal undo")).failure


async def test_forget_reaches_the_previous_file_and_the_waiting_one(start, tmp_path):
    bot = start()
    await send(bot, "Rain. Zed came.")
    await send(bot, "Sun. Zed left.", command="/myjournal --yes")
    await send(bot, "Snow. Zed wrote.")
    await bot.say("/forget --yes Zed")
    assert await connected(bot) == ["Sun."] and not files_holding(tmp_path, "Zed")
    await bot.say("/forget --yes --file diary.csv")
    assert not list((bot.user.folder / "sent-journal").iterdir())


@pytest.mark.parametrize(
    "data", [b"", b"Once upon a time.", b"a,b\n1,2\n", b"\x89PNG\0\0\0\1\2\3", b"PK\3\4"]
)
async def test_what_is_no_journal_fails_with_no_question_and_no_model(start, model, data):
    bot = start()
    await send(bot, "Heron")
    said = await bot.say("/myjournal", attachments=(Attachment("document", "thing", data),))
    assert said.failure and not (said.notices or said.choices or bot.rows("SELECT id FROM calls"))
    assert await connected(bot) == ["Heron"]


async def test_with_the_source_away_commands_show_the_rest_and_drop_nothing(
    start, model, tmp_path, time_machine
):
    time_machine("2026-03-10T12:00+07:00")
    (path := tmp_path / "diary.csv").write_text("date,text\n2026-03-01,Walrus\n")
    bot = start(ZAPISKI_JOURNAL=str(path))
    journal = bot.user.journal
    await journal.estimates.add(
        [((await journal.read(ALL_TIME)).entries[0], EstimatedField("mood", "scale"), "4")]
    )
    await bot.say("/note 2026-03-03: A heron")
    await journal.update_index(0)
    pieces = bot.rows("SELECT id FROM journal_pieces")
    path.unlink()
    model.every, model.main = picking("heron"), lambda call: "A heron" * ("A heron" in call.text)
    for command in (
        "/entries",
        "/search heron",
        "/onthisday",
        "/onthisday whole 3 March",
        "/journal 30",
        "/every birds",
    ):
        said = await bot.say(command)
        assert "A heron" in str(said) and "diary.csv" in said.remarks and not said.failure, command
    assert "diary.csv" in (await bot.say("/weekly now")).remarks
    model.main = using("ask_helper", task="Find the heron")
    model.errand = using("search_journal", lambda results: "Done.", query="heron")
    said = await bot.say("/new") and await bot.say("Find the heron")
    assert "A heron" in said.answer and "diary.csv" in said.remarks
    await bot.say("/entry 1 Two herons")
    assert bot.rows("SELECT id FROM journal_pieces") == pieces and bot.rows(
        "SELECT id FROM journal_estimates"
    )
    assert "diary.csv" in (await bot.say("/entries January")).failure  # not "there are none"
