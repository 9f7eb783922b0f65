"""Transcription on this machine. Whisper is a child process, which can be stopped and frees its memory."""

import asyncio
import json
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import AsyncFileLock

from core.errors import Problem
from core.events import Reporter
from tools.library.formats.environment import bare_environment
from tools.speech import LONGEST_MINUTES
from tools.speech.hallucinations import without_phantoms

CHILD = (sys.executable, "-P", str(Path(__file__).with_name("whisper.py")))
SECONDS = 1800  # for the model's download, and again for each stretch of speech
# Only handed on, so that the model can be downloaded and found again. The bot's keys stay behind.
_INHERITED = re.compile(
    r"HOME|USERPROFILE|TMPDIR|XDG_CACHE_HOME|PYTHONPATH|HF_\w+|SSL_CERT_\w+|\w+_CA_BUNDLE|(?:HTTPS?|ALL|NO)_PROXY",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class LocalSpeech:
    model: str  # a size such as `small`, a Hugging Face name, or a folder
    lock: Path  # each run takes all the cores and its own copy of the model, so they take turns
    cache: Path  # where a fetched model is kept

    async def transcribe(self, audio: bytes, seconds: int, reporter: Reporter) -> str:
        async with AsyncFileLock(self.lock):
            child = await asyncio.create_subprocess_exec(
                *CHILD,
                self.model,
                str(LONGEST_MINUTES * 60),
                str(self.cache),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
                env=bare_environment(**{k: v for k, v in os.environ.items() if _INHERITED.fullmatch(k)}),
            )
            assert child.stdin and child.stdout
            try:
                child.stdin.write(audio)
                child.stdin.close()
                return without_phantoms(await self._receive(child.stdout, reporter))
            except TimeoutError:
                raise Problem("speech_too_slow", seconds=SECONDS) from None
            finally:
                with suppress(ProcessLookupError):
                    child.kill()
                await child.wait()

    async def _receive(self, output: asyncio.StreamReader, reporter: Reporter) -> str:
        said = []
        while line := await asyncio.wait_for(output.readline(), SECONDS):
            match json.loads(line):
                case ["downloading"]:
                    reporter.progress("speech_downloading", model=self.model)
                case ["downloaded", done, total]:
                    reporter.progress("speech_download_progress", name=self.model, done=done, total=total)
                case ["said", text, percent]:
                    said.append(text)
                    reporter.progress("speech_progress", percent=percent)
                case ["problem", key, reason]:
                    raise Problem(key, model=self.model, reason=reason, limit=LONGEST_MINUTES)
                case ["done"]:
                    return " ".join(said)
        raise Problem("speech_crashed")
