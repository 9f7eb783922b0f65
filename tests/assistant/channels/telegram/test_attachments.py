# ruff: noqa: F811
from tests.assistant.channels.telegram.people import GUEST, OWNER, ask, until
from tests.assistant.turn.attachments.test_photos import PHOTO, RECEIPT
from tests.assistant.turn.attachments.test_voice import (
    SAID,
    VOICE,
    service,  # noqa: F401
)
from tests.harness import files_holding, words_of


def shown(telegram):
    return "\n".join(sent["text"] for sent in telegram.sent)


async def test_voice_silence_a_photo_and_a_book(serving, telegram, model, service, tmp_path):
    model.seeing = RECEIPT
    async with serving(ZAPISKI_SPEECH_BASE_URL=service.url, ZAPISKI_SPEECH_API_KEY=service.key) as bot:
        service.hear = lambda recording: "Редактор субтитров А.Семкин Корректор А.Егорова"
        assert "say it again" in await ask(telegram, OWNER, voice=telegram.upload(VOICE.data, duration=4))
        assert bot.rows("SELECT id FROM messages") == [] and model.server.calls == []
        assert files_holding(tmp_path, "Семкин") == []

        service.hear = lambda recording: SAID
        video = telegram.upload(b"\0\0\0\x18ftypmp42", duration=4, length=240)
        telegram.write(OWNER, video_note=video)
        await until(lambda: f"🎙 {SAID}" in shown(telegram) and "OK" in shown(telegram))
        assert words_of(model.last) == SAID
        assert [recording.name for recording in service.recordings] == ["speech.ogg", "speech.mp4"]

        telegram.write(OWNER, photo=telegram.photo(PHOTO.data), caption="Сколько вышло?")
        await until(lambda: RECEIPT in model.last.text)
        assert model.calls("seeing")[0].images[0].size == (1280, 960)

        book = telegram.upload(b"A lighthouse stood at the edge of the land.", file_name="Lighthouse.txt")
        assert "now in your library" in await ask(telegram, GUEST, document=book)
        assert (bot.runtime.user(2).library.folder / "Lighthouse.txt").exists()
        assert list((tmp_path / "books").iterdir()) == []
