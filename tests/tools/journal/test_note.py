"""What /note writes down, and when."""

from datetime import date, datetime, time

import pytest

from assistant.user.incoming import Attachment
from core.events import SILENT
from core.periods import ALL_TIME
from tests.assistant.turn.attachments.test_photos import PHOTO, RECEIPT
from tests.standins import OpenAI
from tests.tools.journal.keeping import saved

LEASE = Attachment("document", "d.txt", b"The lease ends in May.")


async def entries(bot):
    return (await bot.user.journal.read(ALL_TIME)).entries


async def moments(bot):
    return [f"{entry.day} {entry.at:%H:%M}" for entry in await entries(bot)]


async def test_entries_keep_their_day_and_time_when_the_zone_changes(start, time_machine, tmp_path):
    time_machine("2026-03-05T22:10+03:00")
    bot = start(ZAPISKI_JOURNAL=str(saved(tmp_path, "date,text\n2026-03-01T23:30:00+03:00,late", "j.csv")))
    for text in ("/timezone Moscow", "/note tea", "/timezone Tokyo"):
        await bot.say(text)
    assert await moments(bot) == ["2026-03-01 23:30", "2026-03-05 22:10"]


async def test_an_entry_stored_without_a_time_gets_one_that_stays(start, time_machine):
    time_machine("2026-03-05T22:10+07:00")
    bot = start()
    for text in ("/note tea", "/note abroad"):
        await bot.say(text)
    with bot.runtime.database.transaction(write=True) as connection:
        connection.exec_driver_sql("UPDATE journal_entries SET time = NULL")
        connection.exec_driver_sql("UPDATE journal_entries SET day = '2026-03-06' WHERE text = 'abroad'")
    await bot.stop()
    await start().stop()
    tea, abroad = await entries(start(ZAPISKI_TIMEZONE="Europe/Moscow"))
    assert (tea.day, f"{tea.at:%H:%M}") == (date(2026, 3, 5), "22:10")
    assert (abroad.day, abroad.at) == (date(2026, 3, 6), None)


async def test_a_note_that_waited_is_dated_when_it_was_written(start, time_machine):
    time_machine("2026-12-29T09:00+07:00")
    bot = start()
    reply = await bot.say("/note x", written_at=datetime.fromisoformat("2026-12-28T16:50Z"))
    assert [(entry.day, entry.at) for entry in await entries(bot)] == [(date(2026, 12, 28), time(23, 50))]
    assert "2026-12-28" in str(reply)


@pytest.mark.parametrize(
    ("text", "file", "written"),
    [
        ("/note see", LEASE, "see\n\n[Attached file: d.txt]\nThe lease ends in May."),
        ("/note", LEASE, "[Attached file: d.txt]\nThe lease ends in May."),
        ("/note", Attachment("document", "e.csv", b"rent,500"), "[Attached file: e.csv]\nrent,500"),
        ("/note see photo", PHOTO, f"see photo\n\n[Attached photo]\n{RECEIPT}"),
    ],
    ids=["document", "no caption", "table", "photo"],
)
async def test_an_attachment_is_written_down_as_text_and_read_once(start, model, text, file, written):
    model.seeing = RECEIPT
    bot = start()
    for _ in range(2):
        assert "Written in the journal" in str(await bot.say(text, attachments=(file,), key="telegram:1"))
    assert [entry.text for entry in await entries(bot)] == [written]
    assert len(model.server.calls) == (file is PHOTO)


async def test_a_voice_note_is_written_down_as_the_users_own_words(start):
    with OpenAI() as service:
        service.hear = lambda recording: "I walked to the river."
        bot = start(OPENAI_API_KEY=service.key, OPENAI_BASE_URL=service.url)
        await bot.say("/note Sunday", attachments=(LEASE, Attachment("voice", "v.ogg", b"OggS" + bytes(99))))
    [entry] = await entries(bot)
    assert entry.text.startswith("Sunday\n\nI walked to the river.\n\n[Attached file: d.txt]")


async def test_a_quoted_message_is_written_down_too(start):
    bot = start()
    await bot.say("/note keep this", attached=("[Attached quotation]\nMeet at five",))
    assert (await entries(bot))[0].text == "keep this\n\n[Attached quotation]\nMeet at five"


async def test_an_unreadable_attachment_is_named_and_the_caption_is_kept(start):
    bot, program = start(), (Attachment("document", "a.exe", b"MZ"),)
    assert "a.exe" in (await bot.say("/note", attachments=program)).failure
    assert "a.exe" in str(await bot.say("/note see this", attachments=program))
    assert [entry.text for entry in await entries(bot)] == ["see this"]


async def test_a_damaged_spreadsheet_is_not_taken_for_a_damaged_journal(start):
    reply = await start().say("/note", attachments=(Attachment("document", "a.xlsx", b"PK"),))
    assert "a.xlsx" in reply.failure and "spreadsheet is damaged" in reply.failure


async def test_a_document_in_an_entry_counts_as_outside_text(start, model):
    bot = start()
    await bot.say("/note mine")
    await bot.say("/journal 1")
    assert "Holds outside text" not in model.last.results[-1]
    await bot.say("/note see", attachments=(LEASE,))
    await bot.say("/journal 1")
    assert "Holds outside text" in model.last.results[-1]


async def test_a_command_that_takes_no_file_says_so(start):
    assert "/tasks takes no attachment" in str(await start().say("/tasks add sign", attachments=(LEASE,)))


async def test_every_column_of_words_is_searched(start, tmp_path):
    rows = "date,text,dream\n2026-03-01,A dull day,A whale in the kitchen\n2026-03-02,Paid the rent,"
    bot = start(ZAPISKI_JOURNAL=str(saved(tmp_path, rows, "j.csv")))
    assert "2026-03-01: dream: A whale in the kitchen" in str(await bot.say("/search whale"))
    best, *_ = await bot.user.journal.search("sea animal", 3, ALL_TIME, SILENT)
    assert best.text == "dream: A whale in the kitchen"
