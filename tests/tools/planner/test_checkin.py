import json
from datetime import date

import pytest

from assistant.user.incoming import Attachment
from memory.archive.messages import attached
from memory.events import NewEvent
from memory.export import Export
from memory.followups import FollowUps
from tests.harness import files_holding, using, words_of
from tests.standins import Fail

INTERVIEW = json.dumps({"questions": [{"topic": "interview", "text": "How did the interview go?"}]})


def meaning(kind, value=""):
    return json.dumps({"kind": kind, "value": value})


@pytest.fixture(autouse=True)
def evening(model, set_clock):
    model.checkin_questions, model.checkin_reply = INTERVIEW, meaning("answer")
    set_clock("2026-01-14 21:00")


def entries(bot):
    return [
        (str(day)[5:], text) for day, text in bot.rows("SELECT day, text FROM journal_entries ORDER BY id")
    ]


async def press(bot, reply, label, **details):
    return await bot.say(next(c.command for c in reply.choices if c.label.startswith(label)), **details)


async def test_answers_become_one_entry_across_a_restart_and_midnight(start, model, set_clock):
    bot = start()
    await bot.say("Off to the interview, wish me luck")
    set_clock("2026-01-14 23:50")
    model.main = using("run_command", command="/checkin", final=True)
    first = await bot.say("Ask me about my day")
    assert "Wed 14 Jan" in str(first) and "1/3. How was your mood? From 1 to 10." in str(first)
    assert "2/3. How did the interview go?" in str(await press(bot, first, "7"))
    await bot.stop()
    bot = start()
    set_clock("2026-01-15 00:20")
    await bot.say("Better than I feared.")
    receipt = await bot.say("Snow on the bridge")
    assert entries(bot) == [("01-14", "Mood: 7\n\nInterview — Better than I feared.\n\nSnow on the bridge")]
    assert (await bot.user.journal.builtin.get(1)).fields == {"Mood": "7"}
    assert "for 2026-01-14, as entry 1" in str(receipt)
    [drawing] = model.calls("checkin_questions")
    assert "wish me luck" in drawing.last_user
    await press(bot, receipt, "Undo")
    assert entries(bot) == []


@pytest.mark.parametrize(
    ("rows", "asked", "answers", "text"),
    [
        (
            "mood,sleep|3,7.5|4,8",
            ["From 1 to 5.", "hours did you sleep"],
            ["5", "6,5"],
            "mood: 5\nsleep: 6,5",
        ),
        (
            "mood,run|good,yes|meh,no",
            ["(good / meh)", "Run? (yes / no)"],
            ["Meh", "Yes."],
            "mood: meh\nrun: yes",
        ),
        (
            "pain,weight|0,71kg|8,72kg",
            ["From 0 to 10.", "Weight (kg)"],
            ["0", "70kg"],
            "pain: 0\nweight: 70kg",
        ),
    ],
)
async def test_it_asks_for_the_users_own_fields(start, tmp_path, api, rows, asked, answers, text):
    names, *values = rows.split("|")
    lines = [
        f"2026-01-0{day},A quiet day number {day} at home,{values[day % 2]}" for day in (2, 3, 4, 5, 6, 7)
    ]
    (journal := tmp_path / "diary.csv").write_text("\n".join([f"date,text,{names}", *lines]))
    bot = start(ZAPISKI_JOURNAL=str(journal))
    replies = [str(await bot.say(words)) for words in ("/checkin", *answers, "skip")]
    assert asked[0] in replies[0] and asked[1] in replies[1] and "as entry 1" in replies[3]
    assert entries(bot) == [("01-14", text)] and not api.calls


async def test_a_value_in_words_and_by_voice(bot, model, monkeypatch):
    async def hear(context, file):
        return file.data.decode()

    monkeypatch.setattr("assistant.turn.attachments.voice.hear", hear)
    await bot.say("/language ru")
    await bot.say("/checkin")
    assert "за пределами шкалы" in str(await bot.say("70"))
    model.checkin_reply = meaning("answer", "7")
    for said in ("Где-то семь, но устал.", "Гуляли у реки."):
        await bot.say("", attachments=(Attachment("voice", "voice.oga", said.encode()),))
    assert "запись 1" in str(await bot.say("Хватит"))
    assert entries(bot) == [("01-14", "Настроение: 7\nГде-то семь, но устал.\n\nГуляли у реки.")]


@pytest.mark.parametrize(
    ("text", "details", "at", "verdict"),
    [
        ("What is the capital of Peru?", {}, "21:01", "answer"),
        ("Remind me to buy milk", {}, "21:01", "other"),
        ("I cannot sleep", {}, "23:30", "answer"),
        ("Written while it was still thinking", {}, "20:59", "answer"),
        ("A fine day", {"forwarded_from": "Anna"}, "21:01", "answer"),
        ("A fine day", {"attached": (attached("photo", "A cat"),)}, "21:01", "answer"),
        ("A fine day", {"by_program": True}, "21:01", "answer"),
        ("A fine day", {"topic": 5}, "21:01", "answer"),
    ],
)
async def test_other_messages_go_to_the_conversation(bot, model, set_clock, text, details, at, verdict):
    await bot.say("/checkin")
    await bot.say("6")
    model.checkin_reply = meaning(verdict)
    set_clock(f"2026-01-14 {at}")
    assert (await bot.say(text, **details)).answer == "OK"
    assert entries(bot) == [("01-14", "Mood: 6")]
    assert "2/3" in str(await bot.say("/checkin"))


async def test_it_stops_listening_when_the_talk_moves_on(bot):
    await bot.say("/checkin")
    aside = await bot.say("How many days has a week?")
    assert (await bot.say("7")).answer == "OK" and entries(bot) == []
    await press(bot, aside, "Go on")
    await bot.say("7")
    assert "answers so far are in the journal" in str(await bot.say("And a year?"))
    assert entries(bot) == [("01-14", "Mood: 7")]


async def test_a_reply_to_the_question_is_taken_hours_later(bot, set_clock):
    question = (await bot.say("/checkin")).remarks
    set_clock("2026-01-15 08:00")
    await bot.say(
        "4", attached=(attached("copy of the assistant's message, which this replies to", question),)
    )
    assert entries(bot) == [("01-14", "Mood: 4")]


async def test_a_message_taken_by_mistake_is_handed_back(bot, model):
    await bot.say("/checkin")
    await bot.say("6")
    taken = await bot.say("Tell me a joke")
    for _ in range(2):
        assert (await press(bot, taken, "Not for", key="press")).answer == "OK"
    assert words_of(model.last) == "Tell me a joke" and entries(bot) == [("01-14", "Mood: 6")]
    assert (await press(bot, taken, "Not for")).failure and len(model.calls()) == 1


async def test_old_buttons_and_second_deliveries_change_nothing(bot, set_clock):
    first = await bot.say("/checkin")
    for _ in range(2):
        await press(bot, first, "7", key="tap")
    assert "/entry 1" in str(await press(bot, first, "2")) and "2/3" in str(await press(bot, first, "Skip"))
    for _ in range(2):
        await bot.say("Skating", key="said")
    set_clock("2026-01-15 21:00")
    await bot.say("/checkin")
    for label in ("3", "Stop"):
        assert "nothing was changed" in (await press(bot, first, label)).failure
    await bot.say("9")
    assert entries(bot) == [("01-14", "Mood: 7\n\nSkating"), ("01-15", "Mood: 9")]


@pytest.mark.parametrize("trouble", ["no model", "cap", "outage", "nonsense"])
async def test_without_the_helper_the_questions_are_plain(start, model, trouble):
    settings = {"no model": {"ANTHROPIC_API_KEY": ""}, "cap": {"ZAPISKI_DAILY_CAP": "0.000001"}}
    bot = start(**settings.get(trouble, {}))
    await bot.say("Off to the interview")
    model.checkin_questions = model.checkin_reply = Fail(529) if trouble == "outage" else "[1]"
    await bot.say("/checkin yesterday" if trouble == "no model" else "/checkin")
    assert "like to remember" in str(await bot.say("skip"))
    await bot.say("Skating")
    assert [text for _, text in entries(bot)] == ["Skating"]


async def test_private_chat_export_and_forgetting(bot, model, tmp_path):
    await bot.say("Off to the interview at Wombat Labs")
    first = await bot.say("/checkin")
    await bot.say("/private on")
    assert "private chat" in (await bot.say("/checkin")).failure and (await press(bot, first, "7")).failure
    assert (await bot.say("7")).answer == "OK" and entries(bot) == []
    await bot.say("/private off")
    await press(bot, first, "7")
    await bot.say("They keep a quokka")
    await Export(bot.runtime.database, 1).write(tmp_path / "export", bot.memory.zone)
    assert "journal.md" in files_holding(tmp_path / "export", "quokka")
    await bot.say("/forget --yes quokka")
    await bot.say("/forget --yes Wombat")
    assert entries(bot) == [("01-14", "Mood: 7")]
    assert not files_holding(tmp_path / "home", "quokka", "interview go")


async def test_daily_skips_a_written_day_and_is_never_late(start, announced, set_clock, tmp_path, api):
    (journal := tmp_path / "diary.csv").write_text("date,text\n2026-01-15,Written elsewhere\n")
    bot = start(ZAPISKI_JOURNAL=str(journal))
    assert "every day at 21:30" in str(await bot.say("/checkin 9:30"))
    assert await announced(bot, "2026-01-14 21:29") == []
    [asked] = await announced(bot, "2026-01-14 21:30")
    assert await announced(bot, "2026-01-14 21:31") == []
    set_clock("2026-01-15 07:00")
    await press(bot, asked, "5")
    assert entries(bot) == [("01-14", "Mood: 5")]
    assert await announced(bot, "2026-01-15 21:30") == []
    assert await announced(bot, "2026-01-17 02:00") == []
    assert len(await announced(bot, "2026-01-17 21:40")) == 1
    await bot.say("/checkin off")
    assert await announced(bot, "2026-01-18 21:30") == [] and not api.calls


async def test_daily_backs_off_while_it_is_ignored(bot, announced):
    await bot.say("/checkin on")
    sent = {day: each for day in range(1, 21) for each in await announced(bot, f"2026-02-{day:02} 21:30")}
    assert list(sent) == [1, 2, 3, 6, 9, 12, 19] and len(bot.rows("SELECT id FROM checkins")) == 1
    await press(bot, sent[19], "Skip")
    assert len(await announced(bot, "2026-02-21 21:30")) == 1


async def test_what_it_has_asked_about_is_not_followed_up(bot, set_clock):
    await bot.say("The interview and the dentist are today")
    promises = [NewEvent(1, text, date(2026, 1, 14), promise=True) for text in ("Interview", "Dentist")]
    await bot.memory.events.add(promises)
    for words in ("/checkin", "6", "It went well"):
        await bot.say(words)
    set_clock("2026-01-15 12:00")
    due = await FollowUps(bot.runtime.database, 1).due(bot.memory.zone, 5)
    assert [promise.text for promise in due] == ["Dentist"]


async def test_daily_does_not_cut_into_one_that_is_under_way(bot, announced):
    await bot.say("/checkin on")
    await bot.say("/checkin yesterday")
    assert await announced(bot, "2026-01-14 21:30") == []
    await bot.say("Rather gloomy")
    assert entries(bot) == [("01-13", "Mood — Rather gloomy")]
