"""What the user sees while a turn runs."""

import asyncio

from assistant.channels.telegram import api
from assistant.channels.telegram import draft as drafting
from core.events import Choice, Notice, Progress, Text
from tests.assistant.channels.telegram.people import OWNER, ask, press, replies, texts, until
from tests.harness import using
from tests.standins import Say

REAL_PACE = {
    "api.CHAT_SECONDS": api.CHAT_SECONDS,
    "draft.TICK_SECONDS": drafting.TICK_SECONDS,
    "draft._TYPING_SECONDS": drafting._TYPING_SECONDS,
}


async def showing(telegram, text):
    return await until(lambda: (draft := telegram.showing.get(OWNER)) and draft["text"] == text and draft)


async def test_a_reply_streams_with_progress_and_leaves_no_draft(serving, telegram, turns):
    steps = [asyncio.Event() for _ in range(4)]
    turns.script = [steps[0], Progress("Reading 5 entries…"), steps[1], Text("You **slept**"), steps[2]]
    turns.script += [Text(" well.\n\n" + "😀" * 2048), steps[3]]
    async with serving():
        telegram.write(OWNER, "How did I sleep?")
        for step, text in zip(steps, ("", "Reading 5 entries…", "You slept", None), strict=True):
            await (
                showing(telegram, text)
                if text is not None
                else until(lambda: "😀" in telegram.drafts[-1]["text"])
            )
            step.set()
        assert "".join("".join(await texts(telegram, 2)).split()) == "Yousleptwell." + "😀" * 2048
        await asyncio.sleep(0.1)
    assert len({draft["draft_id"] for draft in telegram.drafts}) == 1 and not telegram.showing
    assert [entity["type"] for entity in telegram.drafts[2]["entities"]] == ["bold"]


async def test_a_draft_is_renewed_before_it_expires(serving, telegram, turns, monkeypatch):
    monkeypatch.setattr("assistant.channels.telegram.draft.RENEW_SECONDS", 0.05)
    turns.script = [Text("So far"), asyncio.Event()]
    async with serving():
        telegram.write(OWNER, "Go")
        await until(lambda: [draft["text"] for draft in telegram.drafts].count("So far") > 2)


async def test_stopping_keeps_what_was_written(serving, telegram, turns):
    turns.script = [Text("Once upon"), asyncio.Event(), Text("never")]
    async with serving():
        telegram.write(OWNER, "A story")
        await showing(telegram, "Once upon")
        telegram.stop(OWNER)
        assert await texts(telegram, 1) == ["Once upon\n\nStopped."]
    assert telegram.sent[0]["reply_markup"] is None  # it never reached the archive, so /retry is not offered


async def test_stopping_ends_the_helpers_work_and_can_be_undone(serving, telegram, model):
    model.main, model.errand = using("ask_helper", task="Look"), Say("Never", delay=60)
    async with serving():
        telegram.write(OWNER, "Look it up")
        await until(lambda: model.calls("errand") and telegram.showing.get(OWNER, {}).get("text"))
        telegram.stop(OWNER)
        assert await texts(telegram, 1) == ["Stopped."] and len(model.calls()) == 1
    async with serving():  # a restart does not take it up again, but the button does
        model.main = "Here it is"
        press(telegram, OWNER, telegram.sent[0])
        assert (await texts(telegram, 2))[1] == "Here it is" and len(model.calls()) == 2


async def test_forgetting_cannot_be_stopped_halfway(serving, telegram, turns):
    turns.script = [asyncio.Event()]
    async with serving():
        telegram.write(OWNER, "/forget --yes Vega")
        assert not (await showing(telegram, ""))["can_stop"]


async def test_a_flood_answer_to_a_draft_leaves_one_complete_reply(serving, telegram, turns):
    turns.script = [Text("Half"), go := asyncio.Event(), Text(" and half")]
    telegram.fail_next("sendMessageDraft", 429, retry_after=1)
    async with serving():
        telegram.write(OWNER, "Go")
        await asyncio.sleep(0.5)
        go.set()
        assert await texts(telegram, 1) == ["Half and half"]


async def test_a_server_without_drafts_shows_typing(serving, telegram, turns):
    turns.script = [Text("Half"), go := asyncio.Event()]
    telegram.fail_next("sendMessageDraft", 404)
    async with serving():
        telegram.write(OWNER, "Go")
        await until(lambda: telegram.actions == [(OWNER, "typing")])
        go.set()
        assert await texts(telegram, 1) == ["Half"] and not telegram.drafts


async def test_a_transcript_comes_first_and_once(serving, telegram, turns):
    turns.script = [Notice("Heard: hello"), go := asyncio.Event(), Notice("Noted."), Choice("Undo", "/no")]
    turns.script += [Text("Hi")]
    async with serving():
        assert await ask(telegram, OWNER, voice=telegram.upload(b"v", duration=1)) == "Heard: hello"
        await until(lambda: telegram.showing)
    go.set()
    async with serving():
        await replies(telegram, 2)
    assert [sent["text"] for sent in telegram.sent] == ["Heard: hello", "Hi\n\nNoted."]


async def test_drafts_and_typing_keep_to_their_own_flood_limit(serving, telegram, turns, monkeypatch):
    """The product's own pace and Telegram's limit, both twenty times as fast."""
    for name, seconds in REAL_PACE.items():
        monkeypatch.setattr(f"assistant.channels.telegram.{name}", seconds / 20)
    monkeypatch.setattr(drafting, "RENEW_SECONDS", 0)  # as if the text changed all the time
    telegram.draft_limits = [(20, 5 / 20), (40, 30 / 20)]
    turns.script = [Text("So far"), asyncio.Event()]
    async with serving():
        telegram.write(OWNER, "Go")
        await until(lambda: len(telegram.drafts) > 40 or telegram.floods)
    assert not telegram.floods
