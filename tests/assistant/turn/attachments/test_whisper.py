"""Real recordings through a real Whisper model. docs/attachments.md says how to run it."""

import io
import os
import re
import wave
from pathlib import Path

import numpy as np
import pytest

from assistant.turn.attachments import from_path
from assistant.user.incoming import Attachment

MODEL, FOLDER = os.environ.get("TEST_WHISPER_MODEL"), os.environ.get("TEST_SPEECH")
pytestmark = pytest.mark.skipif(not (MODEL and FOLDER), reason="set TEST_WHISPER_MODEL and TEST_SPEECH")
RATE = 48_000


def words(text):
    return re.findall(r"\w+", text.lower().replace("ё", "е"))


def edit_distance(said, heard):
    row = list(range(len(heard) + 1))
    for n, word in enumerate(said, 1):
        above, row = row, [n]
        for m, other in enumerate(heard, 1):
            row.append(min(above[m] + 1, row[-1] + 1, above[m - 1] + (word != other)))
    return row[-1]


def without_speech(kind):
    time = np.arange(8 * RATE) / RATE
    hiss = np.random.default_rng(0).normal(size=len(time))
    samples = {
        "silence": 0 * time,
        "room": 0.003 * hiss,
        "hiss": 0.2 * hiss,
        "wind": np.convolve(hiss, np.ones(200) / 60, "same") * (1 + np.sin(2 * time)) / 2,
        "tune": 0.3 * np.sin(2 * np.pi * 220 * 2 ** (np.floor(3 * time) % 8 / 12) * time),
    }[kind]
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return file.getvalue()


@pytest.fixture
def bot(start, model):
    return start(ZAPISKI_SPEECH_MODEL=f"local:{MODEL}")


@pytest.mark.parametrize("language", ["ru", "en"])
async def test_speech_becomes_the_users_message(bot, language):
    recordings = sorted(Path(FOLDER, language).glob("*.ogg"))
    assert recordings
    errors = total = 0
    for path in recordings:
        assert (await bot.say("", attachments=(from_path(path),))).answer == "OK"
        said = words(path.with_suffix(".txt").read_text(encoding="utf-8"))
        heard = (await bot.memory.archive.latest("user")).own_words
        errors, total = errors + edit_distance(said, words(heard)), total + len(said)
        print(path.name, heard)
    print(f"{language}: {errors} errors in {total} words of {len(recordings)} recordings")
    assert errors / total < 0.25
    assert bot.rows("SELECT id FROM calls WHERE purpose = 'transcription'") == []


@pytest.mark.parametrize("kind", ["silence", "room", "hiss", "wind", "tune"])
async def test_noise_becomes_no_text(bot, kind):
    reply = await bot.say("", attachments=(Attachment("voice", "voice.wav", without_speech(kind)),))
    assert "say it again" in reply.failure
    assert bot.rows("SELECT text FROM messages") == []


async def test_what_is_not_a_recording_is_refused(bot):
    reply = await bot.say("", attachments=(Attachment("voice", "voice.ogg", b"OggS" + bytes(3_000_000)),))
    assert "damaged" in reply.failure
