import sys

import pytest

from assistant import settings
from assistant.turn.attachments.voice import choose_transcriber
from assistant.user.incoming import Attachment
from core.errors import Problem
from core.events import SILENT
from memory.archive.messages import attached
from tests.harness import files_holding, words_of
from tests.standins import Fail, OpenAI
from tools import sandbox
from tools.speech import local
from tools.speech.hallucinations import without_hallucinations

VOICE = Attachment("voice", "voice.oga", b"OggS" + bytes(200), 40)
SAID = "Я переехал в Пермь на прошлой неделе."


@pytest.fixture
def service():
    with OpenAI("sk-speech") as server:
        server.hear = lambda recording: SAID
        yield server
    assert server.refused == []


@pytest.fixture
def listening(start, model, service):
    return lambda **more: start(
        ZAPISKI_SPEECH_BASE_URL=service.url, ZAPISKI_SPEECH_API_KEY=service.key, **more
    )


def paid(bot):
    return [cost for (cost,) in bot.rows("SELECT cost FROM calls WHERE purpose = 'transcription'")]


async def test_speech_is_shown_paid_for_and_becomes_the_users_own_words(listening, model, service):
    bot = listening()
    reply = await bot.say("", attachments=(VOICE,))
    assert reply.answer == "OK" and f"🎙 {SAID}" in reply.notices
    assert words_of(model.last) == SAID and SAID in model.calls("facts")[0].text
    assert [(r.model, r.data) for r in service.recordings] == [("gpt-transcribe", VOICE.data)]
    assert paid(bot) == [pytest.approx(0.003)]
    assert (await bot.memory.profile.get()).language == "ru"


async def test_forwarded_speech_and_sound_files_are_someone_elses_words(listening, model):
    bot = listening()
    await bot.say("", attachments=(VOICE,), forwarded_from="Anna")
    assert f"<forwarded>\nFrom Anna:\n{SAID}" in model.last.text
    await bot.say("Sum up", attachments=(Attachment("document", "call.mp3", b"ID3" + bytes(99)),))
    assert f"[Attached recording: call.mp3]\n{SAID}" in model.last.text
    assert not any(SAID in call.text for call in model.calls("facts"))


async def test_a_long_recording_waits_for_the_helper_and_goes_with_its_message(
    listening, model, service, tmp_path
):
    lecture = " ".join(f"Point {n} is about the harbour." for n in range(300))
    service.hear = lambda recording: lecture
    bot = listening()
    reply = await bot.say("Sum up", attachments=(Attachment("document", "talk.mp3", b"ID3" + bytes(99)),))
    assert "[Attached file: talk.txt" in model.last.text and "harbour" not in model.last.text
    assert bot.user.files.find("talk.txt").read_text() == lecture and len(reply.files) == 1
    [(message,)] = bot.rows("SELECT id FROM messages WHERE role = 'user'")
    await bot.say(f"/forget --yes #{message}")
    assert not files_holding(tmp_path, "harbour")


async def test_speech_gives_no_commands_and_keeps_no_keys(listening, model, service):
    service.hear = lambda recording: "/journal 5 sk-" + "a1" * 20
    await listening().say("", attachments=(VOICE,))
    assert words_of(model.last) == "journal 5 [key removed]" and model.last.results == []


async def test_silence_heard_as_a_subtitle_credit_stores_nothing(listening, model, service):
    service.hear = lambda recording: "Субтитры сделал DimaTorzok"
    bot = listening()
    reply = await bot.say("", attachments=(VOICE,), attached=(attached("quote", "Shall I go on?"),))
    assert str(reply) == "I heard no words in that recording. Please say it again."
    assert bot.rows("SELECT id FROM messages") == [] and model.server.calls == []


async def test_a_second_delivery_is_not_transcribed_again(listening, model, service):
    model.main = Fail(400)
    bot = listening()
    assert (await bot.say("", attachments=(VOICE,), key="telegram:7")).failure
    await bot.stop()
    model.main, bot = "OK", listening()
    reply = await bot.say("", attachments=(VOICE,), key="telegram:7")
    assert reply.answer == "OK" and f"🎙 {SAID}" in reply.notices
    assert len(service.recordings) == len(paid(bot)) == 1
    assert bot.rows("SELECT text FROM messages WHERE role = 'user'") == [(SAID,)]


async def test_the_cap_is_checked_first_and_an_unknown_price_is_not_free(listening, service):
    bot = listening(ZAPISKI_DAILY_CAP="0.01", ZAPISKI_SPEECH_MODEL="openai:new-ears")
    assert "$0.01" in (await bot.say("", attachments=(VOICE,))).failure
    assert service.recordings == []


async def test_only_the_attempt_that_worked_is_paid_and_at_the_reported_length(listening, service):
    replies = [Fail(503), {"text": SAID, "usage": {"type": "duration", "seconds": 120}}]
    service.hear = lambda recording: replies.pop(0)
    bot = listening()
    assert (await bot.say("", attachments=(VOICE,))).answer == "OK"
    assert paid(bot) == [0, pytest.approx(0.009)]


@pytest.mark.parametrize(
    ("answer", "sentence"),
    [(Fail(401), "ZAPISKI_SPEECH_API_KEY"), ({"ok": 1}, "not answer with a transcript")],
)
async def test_a_failed_transcription_keeps_the_caption(listening, model, service, answer, sentence):
    service.hear = lambda recording: answer
    reply = await listening().say("Here is my plan", attachments=(VOICE,))
    assert reply.answer == "OK" and sentence in str(reply)
    assert "Here is my plan" in model.last.text and "voice, which could not be read" in model.last.text


async def test_private_speech_is_not_stored(listening, model, tmp_path):
    bot = listening()
    await bot.say("/private on")
    await bot.say("", attachments=(VOICE,), key="telegram:8")
    assert SAID in model.last.text and files_holding(tmp_path, "Пермь") == []


OPENAI = {"OPENAI_API_KEY": "openai-key"}
OWN, GATEWAY = "http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (OPENAI, ("https://api.openai.com/v1", "openai-key", 0.0045)),
        (OPENAI | {"OPENAI_BASE_URL": GATEWAY}, (GATEWAY, "openai-key", 0.0045)),
        (OPENAI | {"ZAPISKI_SPEECH_BASE_URL": OWN, "ZAPISKI_SPEECH_MODEL": "openai:w"}, (OWN, "", 0)),
        (OPENAI | {"ZAPISKI_SPEECH_API_KEY": "other-key"}, "speech_key_needs_url"),
        (OPENAI | {"ZAPISKI_SPEECH_MODEL": "local:base"}, "base"),
        ({"ZAPISKI_SPEECH_MODEL": "openai:gpt-transcribe"}, "model_needs_key"),
        ({"ANTHROPIC_API_KEY": "key"}, "small"),
    ],
)
def test_the_choice_of_transcriber_and_where_each_key_goes(tmp_path, given, expected):
    try:
        found = choose_transcriber(settings.load(given | {"ZAPISKI_HOME": str(tmp_path)}), None)
    except Problem as problem:
        assert problem.key == expected
    else:
        is_local = isinstance(found, local.LocalSpeech)
        assert expected == (
            found.model if is_local else (found.endpoint.url, found.endpoint.key, found.per_minute)
        )


@pytest.mark.parametrize(
    ("script", "key"), [("exit(1)", "speech_crashed"), ("while 1: time.sleep(1)", "speech_too_slow")]
)
async def test_a_whisper_that_crashes_or_hangs_is_reported(tmp_path, monkeypatch, script, key):
    monkeypatch.setattr(sandbox, "CHILD", (sys.executable, "-Sc", f"import time\n{script}"))
    monkeypatch.setattr(local, "SECONDS", 0.2 if key == "speech_too_slow" else 30)
    with pytest.raises(Problem) as caught:
        await local.LocalSpeech("small", tmp_path / "lock", tmp_path).transcribe(bytes(2**20), 0, SILENT)
    assert caught.value.key == key


async def test_whisper_gets_no_keys(tmp_path, monkeypatch):
    script = "import json, os; print(json.dumps(['result', ' '.join(os.environ)]))"
    monkeypatch.setattr(sandbox, "CHILD", (sys.executable, "-Sc", script))
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    names = await local.LocalSpeech("small", tmp_path / "lock", tmp_path).transcribe(b"", 0, SILENT)
    assert "HF_HOME" in names and "OPENAI_API_KEY" not in names


@pytest.mark.parametrize(
    "text",
    [
        " ... ",
        "Редактор субтитров А.Семкин Корректор А.Егорова",
        "Субтитры создавал DimaTorzok.",
        "Продолжение следует...",
        "Спасибо за просмотр! Подписывайтесь на наш канал.",
        "ДИНАМИЧНАЯ МУЗЫКА",
        "Subtitles by the Amara.org community",
        "Thank you for watching!",
        "Thank you.",
        "you",
        "[BLANK_AUDIO] (wind blowing) ♪♪",
        "I'm sorry. " * 20,
    ],
)
def test_what_is_written_for_silence_is_dropped(text):
    assert without_hallucinations(text, seconds=10) == ""


@pytest.mark.parametrize(
    "text",
    [
        "Да.",
        "Спасибо.",
        "Нет, нет, нет!",
        "Сегодня день был тяжёлый. Продолжение следует.",
        "Субтитры сделал вчера, а озвучку не успел.",
        "Thanks for watching my cat last week.",
        "Find out who owns amara.org",
        "Я устал (очень).",
    ],
)
def test_real_speech_that_resembles_it_is_kept(text):
    assert without_hallucinations(text, seconds=2) == text


def test_a_credit_after_real_speech_is_cut_off():
    assert without_hallucinations("Купи хлеба. Субтитры сделал DimaTorzok") == "Купи хлеба."
