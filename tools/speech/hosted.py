"""Transcription by OpenAI, or by any server that speaks its protocol."""

import asyncio
import re
from dataclasses import dataclass

import openai
from openai.types.audio import Transcription

from core import trace
from core.errors import ModelError, Problem
from core.events import Reporter
from core.messages import Usage
from core.model import SpendTracker, with_retries
from core.providers import Endpoint, broken, explain
from core.providers.openai import open_sdk
from tools.speech.hallucinations import without_hallucinations

LARGEST_MB = 25
_SECONDS = 600
_BYTES_A_SECOND = 4000  # of a voice note; a file of better quality is overestimated, so the caps still hold
# The server goes by the file's extension, and does not know Telegram's `.oga`.
_CONTAINERS = {
    "ogg": rb"OggS",
    "mp4": rb"....ftyp",
    "wav": rb"RIFF....WAVE",
    "flac": rb"fLaC",
    "webm": rb"\x1aE\xdf\xa3",
    "mp3": rb"ID3|\xff[\xe0-\xff]",
}


@dataclass(frozen=True)
class HostedSpeech:
    endpoint: Endpoint
    name: str
    per_minute: float
    spending: SpendTracker

    async def transcribe(self, audio: bytes, seconds: int, reporter: Reporter) -> str:
        if len(audio) > LARGEST_MB * 2**20:
            raise Problem("attachment_too_big", limit=LARGEST_MB)
        container = next((n for n, start in _CONTAINERS.items() if re.match(start, audio, re.DOTALL)), None)
        if container is None:
            raise Problem("speech_damaged")
        return await with_retries(lambda: self._attempt((f"speech.{container}", audio), seconds))

    async def _attempt(self, file: tuple[str, bytes], seconds: float) -> str:
        cost = self.per_minute * (seconds or len(file[1]) / _BYTES_A_SECOND) / 60
        call = await self.spending.reserve(f"openai:{self.name}", "transcription", cost)
        try:
            answer = await self._request(file)
            if isinstance(billed := getattr(answer.usage, "seconds", None), int | float) and billed > 0:
                seconds, cost = billed, self.per_minute * billed / 60
            return without_hallucinations(answer.text, seconds)
        except BaseException as error:
            trace.fail_call(call, error)
            if isinstance(error, ModelError):
                cost = 0  # a request that is cancelled or times out keeps its cost: it may have been served
            raise
        finally:
            await asyncio.shield(self.spending.settle(call, Usage(), cost))

    async def _request(self, file: tuple[str, bytes]) -> Transcription:
        endpoint = self.endpoint
        sdk = await asyncio.to_thread(open_sdk, endpoint, None)
        try:
            async with sdk, asyncio.timeout(_SECONDS):
                answer = await sdk.audio.transcriptions.create(
                    file=file, model=self.name, response_format="json"
                )
        except openai.APIStatusError as error:
            raise explain(endpoint, self.name, error) from error
        except (openai.APIError, ValueError) as error:
            raise broken(endpoint, Usage()) from error
        except TimeoutError:
            raise Problem("speech_too_slow", seconds=_SECONDS) from None
        if not isinstance(getattr(answer, "text", None), str):
            raise ModelError("speech_bad_answer", vendor=endpoint.vendor)
        return answer
