"""A voice note through the installed command and the real Whisper, in its smallest size."""

import tomllib
from pathlib import Path

from core.events import Progress, Reporter
from tests.conftest import ROOT
from tests.harness import words_of
from tools.speech.local import LocalSpeech

RECORDING = Path(__file__).with_name("voice.ogg")  # espeak-ng, saying "Good morning. How are you today?"
# Hides a Whisper that is here only through an extra, which the README's steps do not install.
PLAIN_INSTALL = """
import importlib.metadata, sys
if not any("whisper" in name and "extra" not in name for name in importlib.metadata.requires("zapiski")):
    sys.modules["faster_whisper"] = None
"""


def test_a_plain_install_has_whisper():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert any(name.startswith("faster-whisper") for name in project["dependencies"])
    assert "voice" in project["optional-dependencies"]


def test_with_only_an_anthropic_key_a_voice_note_gets_as_far_as_whispers_download(command, tmp_path):
    offline = {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path / "hub"),
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    (tmp_path / "sitecustomize.py").write_text(PLAIN_INSTALL)
    done = command.run("ask", "--file", str(RECORDING), status=1, PYTHONPATH=str(tmp_path), **offline)
    assert "small could not be downloaded" in done.stdout + done.stderr


def test_a_voice_note_is_answered_with_only_a_key_for_chat(command, model):
    done = command.run("ask", "--file", str(RECORDING), ZAPISKI_SPEECH_MODEL="local:tiny")
    assert "OK" in done.stdout and "how are you today" in words_of(model.last).lower()


async def test_the_model_is_fetched_once_with_progress(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    speech = LocalSpeech("tiny", tmp_path / "lock", tmp_path / "cache")

    async def progress():
        events = []
        heard = await speech.transcribe(RECORDING.read_bytes(), 0, Reporter("en", events.append))
        assert "how are you today" in heard.lower()
        return " ".join(event.text for event in events if isinstance(event, Progress))

    assert "Downloading the speech model tiny, once: 151 of 151 MB" in await progress()
    assert [path.name for path in (tmp_path / "cache").iterdir() if path.is_dir()] == ["whisper-tiny"]
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "Downloading" not in await progress()
