"""Each Telegram topic is a conversation of its own, and they share the memory."""

import asyncio
import json
import re

from assistant import settings
from assistant.background.scheduler import Scheduler
from assistant.backups.create import make
from assistant.backups.restore import restore
from core.events import SILENT
from helper.extraction import summary
from memory.export import Export
from tests.harness import claiming, files_holding, in_order, using

WORK, HOME = 7, 8
KAYAK = "I bought a red kayak at the flea market in Kazan"


def history(call):
    """The request without what recall has brought."""
    return re.sub(r"(?s)<context>\nNow:.*?</context>", "", call.text)


async def test_windows_are_apart_and_recall_crosses_them(start, model):
    bot = start()
    await bot.say(KAYAK, topic=HOME)
    await bot.say("The audit is on Monday", topic=WORK)
    await bot.say("What colour is the kayak that I bought?", topic=WORK)
    assert "audit" in history(model.last) and "flea market" not in history(model.last)
    assert "flea market" in model.last.last_user
    assert "flea market" in str(await bot.say("/why", topic=WORK))
    assert "flea market" not in str(await bot.say("/why", topic=HOME))
    await bot.say("Hello")
    assert "audit" not in history(model.last) and "kayak" not in history(model.last)
    await bot.say("Hello", topic=HOME)
    assert "flea market" in history(model.last) and "audit" not in history(model.last)


async def test_a_new_note_or_fact_reaches_a_topic_whose_prefix_is_frozen(start, model):
    bot = start()
    await bot.say("Hello", topic=WORK)
    frozen = model.last.system
    model.main, model.facts = using("edit_notes", text="Never use emoji"), claiming("Lives in Perm")
    await bot.say("I have moved to Perm. And drop the emoji", topic=HOME)
    model.main, model.facts = "OK", '{"facts": []}'
    await bot.say("Hello again", topic=WORK)
    assert model.last.system == frozen
    assert "Never use emoji" in model.last.last_user and "Lives in Perm" in model.last.last_user


async def test_each_topic_has_its_summary_and_forget_clears_them_all(start, model, monkeypatch, tmp_path):
    monkeypatch.setattr(summary, "MOST_TURNS", 2)
    monkeypatch.setattr(summary, "KEPT_TURNS", 1)
    model.summary = lambda call: " ".join(sorted(set(re.findall("Zanzibar|audit|garden", call.text))))
    bot = start()
    for topic, word in ((WORK, "audit"), (HOME, "garden")):
        for text in ("Think of Zanzibar", f"The {word} waits", f"More on the {word}"):
            await bot.say(text, topic=topic)
    summaries = bot.rows("SELECT topic, summary FROM conversations WHERE topic > 0 ORDER BY topic")
    assert summaries == [(WORK, "Zanzibar audit"), (HOME, "Zanzibar garden")]
    await bot.say("/forget Zanzibar --yes")
    for topic, own, other in ((WORK, "audit", "garden"), (HOME, "garden", "audit")):
        await bot.say("Hello", topic=topic)
        seen = model.last.system + history(model.last)
        assert "Zanzibar" not in seen and own in seen and other not in seen
    assert files_holding(tmp_path / "home", "Zanzibar") == []


async def test_a_cached_window_is_not_taken_for_another_topics_after_forget(start, model):
    bot = start()
    await bot.say("Think of Zanzibar")
    await bot.say("The audit waits", topic=WORK)
    await bot.say("The garden waits", topic=HOME)
    await bot.say("/forget Zanzibar --yes")
    [(work,), (home,)] = bot.rows("SELECT id FROM conversations WHERE topic > 0 ORDER BY topic")
    await bot.memory.working.window(work)
    assert (await bot.memory.working.window(home)).messages[0].text == "The garden waits"


async def test_commands_act_on_their_topic(start, model):
    bot = start()
    model.main = in_order("First.", "Second.", "Third.", "OK")
    await bot.say("The audit waits", topic=WORK)
    await bot.say("The garden waits", topic=HOME)
    nothing = str(await bot.say("/trace"))
    assert "$" in str(await bot.say("/trace", topic=WORK)) and "$" not in nothing
    await bot.say("/again", topic=WORK)
    assert bot.rows("SELECT text FROM messages WHERE role = 'assistant' ORDER BY conversation_id") == [
        ("Third.",),
        ("Second.",),
    ]
    await bot.say("/new", topic=WORK)
    await bot.say("Hello", topic=WORK)
    assert "audit" not in history(model.last)
    await bot.say("Hello", topic=HOME)
    assert "garden" in history(model.last)
    listed = str(await bot.say("/chats", topic=WORK))
    assert "audit" in listed and "garden" not in listed and "audit" not in str(await bot.say("/chats"))
    await bot.say("/chats 1", topic=WORK)
    await bot.say("Hello", topic=WORK)
    assert "audit" in history(model.last)


async def test_retry_takes_the_unanswered_message_of_its_topic(start, model):
    bot = start()
    model.main = ""
    await bot.say("The audit waits", topic=WORK)
    model.main = "Answered."
    await bot.say("The garden waits", topic=HOME)
    assert not (await bot.say("/retry", topic=HOME)).answer
    assert (await bot.say("/retry", topic=WORK)).answer == "Answered." and "audit" in history(model.last)


async def test_a_yes_confirms_only_what_its_topic_asked(start, model):
    bot = start()
    await bot.say(KAYAK, topic=HOME)
    await bot.say("/forget kayak", topic=HOME)
    [(number,)] = bot.rows("SELECT id FROM actions")
    for text, topic in (
        ("yes", WORK),
        ("/yes", WORK),
        (f"/yes {number}", WORK),
        ("да", None),
        ("/yes", None),
    ):
        await bot.say(text, topic=topic)
        assert bot.rows("SELECT id FROM messages WHERE text LIKE '%kayak%'"), text
    await bot.say("yes", topic=HOME)
    assert not bot.rows("SELECT id FROM messages WHERE text LIKE '%kayak%'")


async def test_the_button_of_a_question_that_fell_to_the_main_chat_works(start, model):
    bot = start()
    await bot.say(KAYAK, topic=HOME)
    await bot.say((await bot.say("/forget kayak", topic=HOME)).choices[0].command)
    assert not bot.rows("SELECT id FROM messages WHERE text LIKE '%kayak%'")


async def test_a_private_chat_covers_every_topic_and_each_hears_of_its_end(start, model, tmp_path):
    bot = start()
    assert "every topic" in str(await bot.say("/private", in_telegram=True, topic=HOME))
    await bot.say("Think of Zanzibar", in_telegram=True, topic=WORK)
    await bot.say("Think of Timbuktu")
    assert "Zanzibar" not in model.last.text
    await bot.say("Go on", topic=WORK)
    assert "Zanzibar" in model.last.text and "Timbuktu" not in model.last.text
    await bot.say("/private off")
    assert sorted(bot.rows("SELECT topic FROM announcements")) == [(WORK,), (HOME,)]
    await bot.say("/private on")
    await bot.say("Go on", topic=WORK)
    assert "Zanzibar" not in model.last.text
    assert files_holding(tmp_path / "home", "Zanzibar", "Timbuktu") == []


async def test_a_routine_is_run_and_told_in_its_topic(start, model, time_machine):
    time_machine("2026-01-14T12:00+07:00")
    bot = start()
    await bot.say("/routine every day at 13:00 name a bird", topic=HOME)
    time_machine("2026-01-14T13:00+07:00")
    model.main = "A hoopoe."
    scheduler = Scheduler(bot.runtime.backend)
    await scheduler.tick()
    await asyncio.gather(*scheduler.writing.values())
    assert bot.rows("SELECT topic FROM announcements") == [(HOME,)]
    model.main = "OK"
    for topic in (None, HOME):
        await bot.say("Tell me more", topic=topic)
        assert ("hoopoe" in history(model.last)) == (topic == HOME)


async def test_the_model_is_not_told_of_a_reminder_that_went_off_in_another_topic(start, model, time_machine):
    time_machine("2026-01-14T12:00+07:00")
    bot = start()
    await bot.say("/remind at 12:10 tea", topic=HOME)
    time_machine("2026-01-14T12:10+07:00")
    await Scheduler(bot.runtime.backend).tick()
    for topic in (WORK, HOME):
        await bot.say("Move it to tomorrow", topic=topic)
        assert ("Reminder 1 went off" in model.last.last_user) == (topic == HOME)


async def test_a_backup_and_an_export_keep_topics(start, model, environment, tmp_path):
    bot = start()
    await bot.say("The audit waits", topic=WORK)
    await bot.say("/remind tomorrow at 9 tea", topic=WORK)
    await Export(bot.runtime.database, 1).write(tmp_path / "out", bot.memory.zone)
    for name in ("conversations", "reminders"):
        assert WORK in [row["topic"] for row in json.loads((tmp_path / "out" / f"{name}.json").read_text())]
    await asyncio.to_thread(make, bot.runtime.settings, bot.runtime.database, tmp_path / "backup.tar.gz")
    await bot.stop()
    home = {"ZAPISKI_HOME": str(tmp_path / "new")}
    fresh = settings.load(environment | home)
    await asyncio.to_thread(restore, fresh, tmp_path / "backup.tar.gz", lambda: False, SILENT)
    bot = start(**home)
    await bot.say("Hello", topic=WORK)
    assert "audit" in history(model.last) and bot.rows("SELECT topic FROM reminders") == [(WORK,)]
