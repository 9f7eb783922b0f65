"""Transcription on this machine. In the sandbox, Whisper can be stopped, and frees its memory."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import AsyncFileLock

from core.errors import Problem
from core.events import Reporter
from tools import sandbox
from tools.speech.hallucinations import without_hallucinations

SECONDS = 1800  # for the model's download, and again for each stretch of speech
# The variables that Whisper needs to download its model and find it again. The bot's keys are left out.
_INHERITED = re.compile(
    r"HOME|USERPROFILE|TMPDIR|XDG_CACHE_HOME|PYTHONPATH|HF_\w+|SSL_CERT_\w+|\w+_CA_BUNDLE|(?:HTTPS?|ALL|NO)_PROXY",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class LocalSpeech:
    model: str  # a size such as `small`, a Hugging Face name, or a folder
    lock: Path  # each run takes all the cores and its own copy of the model, so they take turns
    cache: Path  # where a fetched model is kept
    mirror: str = ""  # of the model hub

    async def transcribe(self, audio: bytes, seconds: int, reporter: Reporter) -> str:
        def show(message: list[Any]) -> None:
            key, values = message
            reporter.progress(key, **values)

        env = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
        env |= {"HF_ENDPOINT": self.mirror} if self.mirror else {}
        job = ("tools.speech.whisper:transcribe", audio, self.model, self.cache)
        try:
            async with AsyncFileLock(self.lock):
                return without_hallucinations(
                    await sandbox.run(*job, seconds=SECONDS, env=env, on_message=show)
                )
        except sandbox.SandboxTimeout:
            raise Problem("speech_too_slow", seconds=SECONDS) from None
        except sandbox.SandboxCrashed:
            raise Problem("speech_crashed") from None
