"""Dating, listing, correcting and deleting entries."""

import re

import pytest

from assistant.user.incoming import Attachment
from core.events import SILENT
from core.periods import ALL_TIME
from tests.assistant.test_plain_words import running
from tests.assistant.turn.attachments.test_photos import PHOTO, RECEIPT
from tests.standins import OpenAI
from tests.tools.journal.keeping import saved
from tests.tools.journal.test_note import LEASE, entries
from tools.journal.builtin import drop_old_changes
from tools.journal.entries import Entry

NO_MODEL = {"ANTHROPIC_API_KEY": ""}


@pytest.fixture(autouse=True)
def tuesday(time_machine):
    time_machine("2026-03-10T12:00+07:00")


async def written(bot):
    return [(f"{entry.day:%m-%d}", entry.text) for entry in await entries(bot)]


async def undo(bot, reply):
    [command] = [choice.command for choice in reply.choices if choice.label in ("Undo", "Отменить")]
    return await bot.say(command)


async def test_a_note_takes_a_day_and_other_colons_are_text(start):
    bot = start(**NO_MODEL)
    days = {"yesterday": "03-09", "2026-03-01": "03-01", "в пятницу": "03-06", "5 March": "03-05"}
    for words, day in days.items():
        await bot.say(f"/note {words}: idea: tea")
        assert (day, "idea: tea") in await written(bot)
    texts = [
        "Idea: a shed",
        "10:30 woke up",
        "Day 5: no sugar",
        "5: push-ups",
        "Утро: кофе",
        "Morning: tea",
        "9am: up",
        "https://a.example",
    ]
    for text in texts:
        assert "/entry N" not in str(await bot.say(f"/note {text}"))
        assert ("03-10", text) in await written(bot)
    assert "/entry N" in str(await bot.say("/note Plans for Friday: rest"))
    await bot.say("/note yesterday 23:30: owl")
    assert {("03-10", "Plans for Friday: rest"), ("03-09", "yesterday 23:30: owl")} <= set(await written(bot))


@pytest.mark.parametrize(
    ("text", "agreed"),
    [
        ("tomorrow: x", ("03-11", "x")),
        ("yesteday: x", ("03-10", "yesteday: x")),
        ("31 February: x", ("03-10", "31 February: x")),
        ("last week: x", ("03-10", "last week: x")),
    ],
)
async def test_a_future_or_unclear_day_is_questioned(start, text, agreed):
    bot = start(**NO_MODEL)
    assert "?" in (await bot.say(f"/note {text}")).remarks and not await written(bot)
    await bot.say("yes")
    assert await written(bot) == [agreed]


async def test_the_receipt_has_number_day_fields_and_undo_and_a_redelivery_stays_undone(start):
    bot = start()
    reply = await bot.say("/note yesterday: mood 7 #run", key="t:1")
    assert "2026-03-09, as entry 1" in reply.remarks and "mood: 7; tags: run" in reply.remarks
    await undo(bot, reply)
    await bot.say("/note yesterday: mood 7 #run", key="t:1")
    assert await written(bot) == []


@pytest.mark.parametrize(
    ("change", "after"),
    [
        ("on the way home", [("03-10", "on the way home")]),
        ("5 => 6", [("03-10", "Slept 6 hours, woke at 5:15")]),
        ("on yesterday", [("03-09", "Slept 5 hours, woke at 5:15")]),
        ("на 1 марта", [("03-01", "Slept 5 hours, woke at 5:15")]),
        ("-", []),
    ],
)
async def test_each_change_is_made_once_and_can_be_undone(start, change, after):
    bot = start()
    await bot.say("/note Slept 5 hours, woke at 5:15")
    before = await entries(bot)
    reply = await bot.say(f"/entry 1 {change}", key="t:2")
    assert await written(bot) == after
    for _ in range(2):
        await undo(bot, reply)
        await bot.say(f"/entry 1 {change}", key="t:2")
        assert await entries(bot) == before
    await bot.say("/entry 1 undo")
    assert await written(bot) == after


async def test_what_cannot_be_done_changes_nothing(start):
    bot = start(**NO_MODEL)
    await bot.say("/note tea and tea")
    for text in ("2 x", "1 tea => rum", "1 gin => rum", "1 on 31 February", "1 on last week", "1 undo", "x"):
        assert (await bot.say(f"/entry {text}")).failure
    assert "has not come yet" in str(await bot.say("/entry 1 on tomorrow"))
    await bot.say("/private")
    for text in ("1 secret", "1 -"):
        assert "private" in (await bot.say(f"/entry {text}")).failure
    assert await written(bot) == [("03-10", "tea and tea")] and not bot.rows("SELECT * FROM entry_changes")


async def test_a_correction_keeps_what_was_attached(start):
    bot = start()
    await bot.say("/note see", attachments=(LEASE,))
    await bot.say("/entry 1 my lease")
    assert (await entries(bot))[0].text == "my lease\n\n[Attached file: d.txt]\nThe lease ends in May."


async def test_the_list_is_paged_and_the_users_own_source_has_no_numbers(start, tmp_path):
    rows = "date,text\n" + "".join(f"2026-02-{day:02},line {day}\n" for day in range(1, 12))
    bot = start(ZAPISKI_JOURNAL=str(saved(tmp_path, rows, "j.csv")))
    await bot.say("/note tea")
    first = str(await bot.say("/entries"))
    assert "1–10 of 12" in first and "1. 2026-03-10 12:00 — tea" in first and "/entries page 2" in first
    assert "• 2026-02-11 — line 11" in first and "where you keep it" in first
    assert "• 2026-02-01" in str(await bot.say("/entries February page 2"))
    assert "no number" not in str(await bot.say("/entries today"))


async def test_a_page_builds_only_the_entries_of_its_days(start, tmp_path, monkeypatch):
    monkeypatch.setattr("tools.journal.formats.detection.LARGE_BYTES", 0)
    built = []
    monkeypatch.setattr("tools.journal.columns.Entry", lambda *parts: built.append(parts) or Entry(*parts))
    rows = "date,text\n" + "".join(f"2026-02-{n // 3 + 1:02},line {n}\n" for n in range(63))
    bot = start(ZAPISKI_JOURNAL=str(saved(tmp_path, rows, "j.csv")))
    for page, numbers in {2: range(52, 42, -1), 99: range(2, -1, -1)}.items():
        shown = str(await bot.say(f"/entries page {page}"))
        assert "of 63" in shown and re.findall(r"line (\d+)", shown) == list(map(str, numbers))
    assert len(built) == 15


@pytest.mark.parametrize("forgotten", ["axolotl", "salamander"])
async def test_earlier_wordings_obey_forget(start, forgotten):
    bot = start()
    for text in ("/note An axolotl", "/entry 1 A salamander"):
        await bot.say(text)
    assert not (await bot.say(f"/forget --yes {forgotten}")).failure
    assert not bot.rows("SELECT * FROM entry_changes") and (await bot.say("/entry 1 undo")).failure


async def test_a_deleted_entry_leaves_the_index_at_once_and_the_database_in_a_week(start, time_machine):
    bot = start()
    await bot.say("/note A whale")
    await bot.user.journal.search("whale", 1, ALL_TIME, SILENT)
    await bot.say("/entry 1 -")
    assert not bot.rows("SELECT * FROM journal_pieces")
    for day, kept in (("16", [("A whale",)]), ("18", [])):
        time_machine(f"2026-03-{day}T12:00+07:00")
        drop_old_changes(bot.runtime.database)
        assert bot.rows("SELECT text FROM entry_changes") == kept


async def test_the_model_files_a_photo_without_retyping_it(start, model):
    model.seeing = RECEIPT
    bot = start()
    model.main = running("/note Lunch --rest")
    reply = await bot.say("put this in my diary", attachments=(PHOTO,))
    assert "Lunch [Attached photo]" in reply.remarks
    model.main = "Nice."
    await bot.say("", attachments=(PHOTO,))
    model.main = running("/note yesterday: --rest")
    await bot.say("that was yesterday, into the diary")
    photo = f"[Attached photo]\n{RECEIPT}"
    assert await written(bot) == [("03-09", photo), ("03-10", f"Lunch\n\n{photo}")]


async def test_the_model_files_a_voice_note_by_its_first_words(start, model):
    model.main = running("/note Сегодня шел --rest")
    with OpenAI() as service:
        service.hear = lambda recording: "Запиши в дневник: сегодня шёл вдоль реки. Настроение 8."
        bot = start(OPENAI_API_KEY=service.key, OPENAI_BASE_URL=service.url)
        await bot.say("", attachments=(Attachment("voice", "v.ogg", b"OggS" + bytes(99)),))
    [entry] = await entries(bot)
    assert (entry.text, entry.fields) == ("сегодня шёл вдоль реки. Настроение 8.", {"Настроение": "8"})


@pytest.mark.parametrize("command", ["/entries", "/entry 1"])
async def test_the_model_is_told_of_outside_text(start, model, command):
    bot = start()
    await bot.say("/note see", attachments=(LEASE,))
    model.main = running(command, final=False)
    assert "Holds outside text" in (await bot.say("What did I write?")).answer


async def test_changes_and_their_undo_on_mysql(start, mysql_url):
    bot = start(ZAPISKI_DATABASE_URL=mysql_url)
    await bot.say("/note чай 🍵")
    before = await entries(bot)
    for change in ("чай => кофе", "on yesterday", "-"):
        await bot.say(f"/entry 1 {change}")
    assert await entries(bot) == []
    await bot.say("/entry 1 undo 1")
    assert await entries(bot) == before
    await bot.stop()
