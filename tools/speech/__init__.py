"""Turns a recording into text, at a provider or on this machine."""

from typing import Protocol

from core.events import Reporter

SUFFIXES = (".ogg", ".oga", ".opus", ".mp3", ".m4a", ".mp4", ".wav", ".flac", ".webm")
LONGEST_MINUTES = 60


class Transcriber(Protocol):
    async def transcribe(self, audio: bytes, seconds: int, reporter: Reporter) -> str:
        """What was said, or nothing. `seconds` is 0 when the length is not known."""
